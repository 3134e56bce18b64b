//! How a hull must be cut back to let the ball pass.

use forge_geometry::{Leg, Passages, Plane, nearest_on_segment};
use glam::DVec3;

use super::ground::Ground;
use super::hull::ConvexMesh;
use super::problem::Problem;

/// Far more than a hull needs that can be cleared at all.
const MOST_SWEEPS: usize = 64;

/// A cut leaves this share of the ball's radius more than is needed, against rounding to f32.
const MARGIN_SHARE: f64 = 1e-4;

pub fn blocks_ball(passages: &Passages, hull: &ConvexMesh) -> bool {
    deepest_intrusion(passages, hull, 0.0).is_some()
}

/// Moves the points out of the ball's way, however much art that leaves bare, by projecting them into half-spaces in turn
/// (Kaczmarz 1937). Returns their hull, or `None` if nothing is left of it.
pub fn cleared(
    problem: &Problem,
    points: &mut [DVec3],
    hull_of: impl Fn(&[DVec3]) -> Option<ConvexMesh>,
) -> Option<ConvexMesh> {
    let over = |ground: &Ground| {
        let lowest = ground.plane.span(points).0.min(0.0);
        Plane { offset: ground.plane.offset + lowest, ..ground.plane }.reversed()
    };
    let mut half_spaces: Vec<Plane> = problem.grounds.iter().map(over).collect();
    for _ in 0..MOST_SWEEPS {
        let hull = hull_of(points)?;
        // The deepest intrusion first, since its cut often ends the others.
        let Some((plane, _)) = deepest_intrusion(problem.terms.passages, &hull, 0.0) else {
            return Some(hull);
        };
        half_spaces.push(plane);
        for point in points.iter_mut() {
            for _ in 0..MOST_SWEEPS {
                let before = *point;
                half_spaces
                    .iter()
                    .for_each(|plane| *point -= plane.normal * plane.height(*point).max(0.0));
                if *point == before {
                    break;
                }
            }
        }
    }
    None
}

/// Where the hull is deepest in the ball's way, if that is by more than `least`: a plane that it must stay under, and how far
/// it now reaches over that. Of the planes that would do, it is the one that cuts off least.
pub fn deepest_intrusion(
    passages: &Passages,
    hull: &ConvexMesh,
    least: f64,
) -> Option<(Plane, f64)> {
    let mut deepest = None;
    for leg in passages.near(hull.mesh.bounds()) {
        deepest = intrusion(leg, hull, deepest.map_or(least, |(_, depth)| depth)).or(deepest);
    }
    deepest
}

fn intrusion(leg: &Leg, hull: &ConvexMesh, to_beat: f64) -> Option<(Plane, f64)> {
    let radius = (1.0 + MARGIN_SHARE) * leg.kept_radius();
    let [from, to] = leg.ends();
    let tangent = |normal| Plane { normal, offset: from.dot(normal).min(to.dot(normal)) - radius };
    let along_faces = hull.planes.iter().map(|face| {
        let cut = tangent(face.normal);
        (cut, face.offset - cut.offset)
    });
    let least = |a: (Plane, f64), b: (Plane, f64)| if b.1 < a.1 { b } else { a };
    if along_faces.clone().any(|(_, depth)| depth <= to_beat) {
        return None;
    }
    let best = along_faces.reduce(least)?;

    // Past an edge or a corner, the best plane is square to the shortest line between the two.
    let is_seen = |&face: &usize| hull.planes[face].span(&[from, to]).1 > 0.0;
    let seen = (0..hull.planes.len()).filter(is_seen).map(|face| hull.triangle(face));
    let nearest =
        seen.map(|face| face.nearest_to_segment([from, to])).min_by(|a, b| a.1.total_cmp(&b.1));
    let away = nearest.and_then(|(at, _)| (nearest_on_segment(from, to, at) - at).try_normalize());
    let toward = away.map(tangent);
    let best = toward.map_or(best, |cut| least(best, (cut, hull.top_over(&cut))));
    (best.1 > to_beat.max(0.5 * MARGIN_SHARE * radius)).then_some(best)
}
