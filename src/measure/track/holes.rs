//! Holes in floors: how wide they are, and lids that let a lane be followed over them.
//!
//! In: a surface and its floor. Wherever the ball can fall off the floor, the largest empty circle
//! beyond that edge is sought in a thin level slab (see [`Shadow`]). It is a hole if it is hemmed in on
//! all sides; otherwise the edge is a port.

use forge_geometry::{Aabb, Opening, Shadow, Surface, Triangle};
use glam::{DVec2, DVec3, Vec3Swizzles, dvec3};

use super::floor::{Beside, Floor};

/// In radii of the ball: half the thickness of the slab in which a hole's mouth is measured.
const MOUTH_SLAB: f64 = 0.1;
/// In radii of the ball: a narrower hole barely dips it.
const NARROWEST_HOLE: f64 = 0.3;
/// In radii of the ball: a shallow hole that is wider than this is a lane.
const WIDEST_CUP: f64 = 4.0;
/// In radii of the hole: where its lid looks for the floor, nearest first. The inscribed circle falls
/// short of a polygon's corners, by √2 for a square.
const LID_RADII: [f64; 3] = [1.05, 1.25, 1.45];

/// A hole that the ball can fall through.
#[derive(Clone, Copy, Debug)]
pub struct Bore {
    /// On its axis, level with the floor.
    pub mouth: DVec3,
    /// The height at which it ends.
    pub bottom: f64,
    pub radius: f64,
}

/// A bore or a cup, as it is at the height of the floor.
struct Mouth {
    centre: DVec3,
    radius: f64,
}

/// The bores, and lids for them and for shallower cups.
pub fn find(art: &Surface, floor: &Floor) -> (Vec<Bore>, Vec<Triangle>) {
    let openings = floor.regions().into_iter().flat_map(|region| floor.openings(&region));
    let mouths = openings.filter_map(|opening| mouth_beyond(art, floor, &opening)).collect();
    let mouths = lowest_of_each(mouths, floor.ball);
    let bores = mouths.iter().filter_map(|mouth| bore(art, mouth, floor.ball)).collect();
    let lids = mouths.iter().flat_map(|mouth| lid(art, mouth, floor.ball)).collect();
    (bores, lids)
}

/// A rim looks down on the same hole as its floor does, and sees it wider. Mouths that are a ball's
/// height apart are on different levels.
fn lowest_of_each(mut mouths: Vec<Mouth>, ball: f64) -> Vec<Mouth> {
    mouths.sort_by(|a, b| a.centre.y.total_cmp(&b.centre.y));
    let mut kept: Vec<Mouth> = Vec::new();
    for mouth in mouths {
        let is_same = |lower: &Mouth| {
            let apart = lower.centre.xz().distance(mouth.centre.xz());
            apart < mouth.radius.max(lower.radius) && mouth.centre.y - lower.centre.y < 2.0 * ball
        };
        if !kept.iter().any(is_same) {
            kept.push(mouth);
        }
    }
    kept
}

/// What the ball falls into from the cells of `opening`, if it is a hole.
fn mouth_beyond(art: &Surface, floor: &Floor, opening: &[usize]) -> Option<Mouth> {
    let ball = floor.ball;
    let contact = |cell: usize| floor.cells[cell].rest.contact(ball);
    let lowest = opening.iter().copied().min_by(|&a, &b| contact(a).y.total_cmp(&contact(b).y))?;
    let level = contact(lowest).y;
    let side = floor.cells[lowest].beside.iter().position(|beside| *beside == Beside::Open)?;
    let start = floor.cells[lowest].rest.centre + floor.step(side);

    let extent = Aabb::around(opening.iter().map(|&cell| contact(cell)));
    let largest_radius = extent.size().xz().length() + 2.0 * ball;
    let mut slab = extent.grown(2.0 * largest_radius);
    slab.min.y = level - MOUTH_SLAB * ball;
    slab.max.y = level + MOUTH_SLAB * ball;
    let shadow = Shadow::of(art, slab);
    let circle = shadow.widest(start.xz(), floor.pitch, largest_radius)?;
    let centre = dvec3(circle.axis.x, level, circle.axis.y);

    // A closed lane is a pit as seen from its rim, but there the ball comes to lie in the open.
    let is_shallow = art.cast(centre, DVec3::NEG_Y, 2.0 * ball).is_some();
    let is_lane = is_shallow && circle.radius > WIDEST_CUP * ball;
    let is_hole = circle.radius > NARROWEST_HOLE * ball
        && !is_lane
        && Shadow::spokes().all(|spoke| shadow.is_beside(circle, spoke));
    is_hole.then_some(Mouth { centre, radius: circle.radius })
}

/// The clear cylinder under a mouth. It ends a ball's height over whatever lies beneath. `None` for a
/// cup, and for a hole that is too narrow.
fn bore(art: &Surface, mouth: &Mouth, ball: f64) -> Option<Bore> {
    let Mouth { centre, radius } = *mouth;
    let landing = art.cast(centre, DVec3::NEG_Y, f64::MAX).map(|landing| landing.point.y);
    let bottom = landing.map_or(art.bounds().min.y, |landing| landing + 2.0 * ball);
    if landing.is_some() && bottom >= centre.y {
        return None;
    }
    let mut shaft = Aabb::around([centre]).grown(3.0 * radius);
    // A little lower, so that a face at the very bottom counts.
    shaft.min.y = bottom - 0.01 * ball;
    shaft.max.y = centre.y + MOUTH_SLAB * ball;
    let Opening { axis, radius } =
        Shadow::of(art, shaft).widest(centre.xz(), radius / 4.0, 2.0 * radius)?;
    (radius >= ball).then_some(Bore { mouth: dvec3(axis.x, centre.y, axis.y), bottom, radius })
}

/// A fan that meets the floor all round the hole, and sags to the floor's lowest line across it.
fn lid(art: &Surface, mouth: &Mouth, ball: f64) -> Vec<Triangle> {
    let on_floor = |spoke: DVec2| {
        let at = |radii: f64| mouth.centre + dvec3(spoke.x, 0.0, spoke.y) * (radii * mouth.radius);
        let floor_at = |radii| art.cast(at(radii) + DVec3::Y * ball, DVec3::NEG_Y, 1.5 * ball);
        LID_RADII.into_iter().find_map(floor_at).map_or(at(LID_RADII[0]), |floor| floor.point)
    };
    let ring: Vec<DVec3> = Shadow::spokes().map(on_floor).collect();
    let count = ring.len();
    let across = (0..count / 2).map(|spoke| ring[spoke].y.midpoint(ring[spoke + count / 2].y));
    let hub = mouth.centre.with_y(across.fold(f64::MAX, f64::min));
    (0..count).map(|spoke| Triangle([hub, ring[(spoke + 1) % count], ring[spoke]])).collect()
}
