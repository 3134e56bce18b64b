//! How a hull must be cut back to let the ball pass.

use forge_geometry::{Leg, Passages, Plane, nearest_on_segment};

use super::hull::ConvexMesh;

/// A cut leaves this share of the ball's radius more than is needed, against rounding to f32.
const MARGIN_SHARE: f64 = 1e-4;

/// For each stretch of the ball's way that the hull intrudes on: a plane that it must stay under, and how
/// far it now reaches over that. Of the planes that would do, it is the one that cuts off least.
pub fn intrusions<'a>(
    passages: &'a Passages,
    hull: &'a ConvexMesh,
) -> impl Iterator<Item = (Plane, f64)> + 'a {
    passages.near(hull.mesh.bounds()).filter_map(|leg| intrusion(leg, hull, 0.0))
}

pub fn blocks_ball(passages: &Passages, hull: &ConvexMesh) -> bool {
    intrusions(passages, hull).next().is_some()
}

/// The deepest intrusion, if it is deeper than `least`. That is far quicker than to list them.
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
