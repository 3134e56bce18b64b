//! Holes in floors: how wide they are, and lids that let a lane be followed over them.

use glam::{DVec2, DVec3, Vec3Swizzles, dvec3};

use super::floor::{Beside, Floor};
use crate::geometry::{Aabb, Surface, Triangle};
use crate::measure::{Opening, Shadow};

/// A hole that the ball can fall through.
#[derive(Clone, Copy, Debug)]
pub struct Bore {
    /// On its axis, level with the floor.
    pub mouth: DVec3,
    /// The height at which it ends.
    pub bottom: f64,
    pub radius: f64,
}

/// The bores, and lids for them and for shallower cups.
pub fn find(art: &Surface, floor: &Floor) -> (Vec<Bore>, Vec<Triangle>) {
    let (ball, mut holes) = (floor.ball, Vec::<Bore>::new());
    let mut mouths: Vec<(DVec3, f64)> = Vec::new();
    for opening in floor.regions().iter().flat_map(|region| floor.openings(region)) {
        mouths.extend(mouth_beyond(art, floor, &opening));
    }
    // A rim looks down on the same hole as its floor does, and sees it wider.
    mouths.sort_by(|a, b| a.0.y.total_cmp(&b.0.y));
    for (mouth, radius) in mouths {
        let is_known = |hole: &Bore| {
            let drop = mouth.y - hole.mouth.y;
            hole.mouth.xz().distance(mouth.xz()) < radius.max(hole.radius) && drop < 2.0 * ball
        };
        if !holes.iter().any(is_known) {
            holes.push(Bore { mouth, bottom: mouth.y, radius });
        }
    }
    let lids = holes.iter().flat_map(|hole| lid(art, hole, ball)).collect();
    (holes.iter().filter_map(|hole| bore(art, hole, ball)).collect(), lids)
}

/// The centre and radius of the hole that the ball falls into from `opening`, if it is a hole.
fn mouth_beyond(art: &Surface, floor: &Floor, opening: &[usize]) -> Option<(DVec3, f64)> {
    let ball = floor.ball;
    let contact =
        |cell: usize| floor.cells[cell].rest.centre - floor.cells[cell].rest.normal * ball;
    let lowest = opening.iter().copied().min_by(|&a, &b| contact(a).y.total_cmp(&contact(b).y))?;
    let side = floor.cells[lowest].beside.iter().position(|beside| *beside == Beside::Open)?;
    let start = floor.cells[lowest].rest.centre + floor.step(side);
    let extent = Aabb::around(opening.iter().map(|&cell| contact(cell)));
    let (level, most) = (contact(lowest).y, extent.size().xz().length() + 2.0 * ball);
    let mut region = extent.grown(2.0 * most);
    (region.min.y, region.max.y) = (level - 0.1 * ball, level + 0.1 * ball);
    let shadow = Shadow::of(art, region);
    let found @ Opening { axis, radius } = shadow.widest(start.xz(), floor.pitch, most)?;
    let is_walled = |spoke: DVec2| shadow.is_beside(found, spoke);
    let mouth = dvec3(axis.x, level, axis.y);
    // A closed lane is a pit as seen from its rim, but there the ball comes to lie in the open.
    let is_pit = art.cast(mouth, DVec3::NEG_Y, 2.0 * ball).is_some() && radius > 4.0 * ball;
    (radius > 0.3 * ball && !is_pit && Shadow::spokes().all(is_walled)).then_some((mouth, radius))
}

fn bore(art: &Surface, hole: &Bore, ball: f64) -> Option<Bore> {
    let Bore { mouth, radius, .. } = *hole;
    let landing = art.cast(mouth, DVec3::NEG_Y, f64::MAX).map(|landing| landing.point.y);
    let bottom = landing.map_or(art.bounds().min.y, |landing| landing + 2.0 * ball);
    if landing.is_some() && bottom >= mouth.y {
        return None;
    }
    let mut region = Aabb::around([mouth]).grown(3.0 * radius);
    (region.min.y, region.max.y) = (bottom - 0.01 * ball, mouth.y + 0.1 * ball);
    let Opening { axis, radius } =
        Shadow::of(art, region).widest(mouth.xz(), radius / 4.0, 2.0 * radius)?;
    (radius >= ball).then_some(Bore { mouth: dvec3(axis.x, mouth.y, axis.y), bottom, radius })
}

/// A fan that meets the floor all round the hole, and sags to the floor's lowest line across it.
fn lid(art: &Surface, hole: &Bore, ball: f64) -> Vec<Triangle> {
    let on_floor = |spoke: DVec2| {
        let at = |share: f64| hole.mouth + dvec3(spoke.x, 0.0, spoke.y) * (share * hole.radius);
        let below = |share| art.cast(at(share) + DVec3::Y * ball, DVec3::NEG_Y, 1.5 * ball);
        [1.05, 1.25, 1.45].into_iter().find_map(below).map_or(at(1.05), |floor| floor.point)
    };
    let ring: Vec<DVec3> = Shadow::spokes().map(on_floor).collect();
    let count = ring.len();
    let across = (0..count / 2).map(|spoke| ring[spoke].y.midpoint(ring[spoke + count / 2].y));
    let centre = hole.mouth.with_y(across.fold(f64::MAX, f64::min));
    (0..count).map(|spoke| Triangle([centre, ring[(spoke + 1) % count], ring[spoke]])).collect()
}
