//! Ways straight through a surface, found in its shadow.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles, dvec2, dvec3};

use crate::geometry::{Aabb, Plane, Polygon, Surface, Triangle};

const SPOKES: usize = 16;
/// Openings are looked for from a grid of this many points a side.
const SEEDS: usize = 40;

/// What stands between two heights, seen from above.
pub struct Shadow(Surface);

/// The widest clear cylinder of a hole, door or bore.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub axis: DVec2,
    pub radius: f64,
}

impl Shadow {
    pub fn of(surface: &Surface, region: Aabb) -> Self {
        Self::in_frame(surface, DAffine3::IDENTITY, region)
    }

    /// `region` and all results are in a frame that `to_world` places.
    pub fn in_frame(surface: &Surface, to_world: DAffine3, region: Aabb) -> Self {
        let [floor, ceiling] = [region.min, region.max].map(|at| Plane::through(at, DVec3::Y));
        let (to_frame, mut shadows) = (to_world.inverse(), Vec::new());
        for slot in surface.slots_in(region.transformed(to_world)) {
            let triangle =
                Triangle(surface.triangles()[slot].0.map(|p| to_frame.transform_point3(p)));
            let [_, above] = Polygon::from(triangle).split(&floor);
            let [between, _] = above.split(&ceiling);
            shadows.extend(between.triangles().map(|t| Triangle(t.0.map(|p| p.with_y(0.0)))));
        }
        Self(Surface::new(shadows))
    }

    pub fn spokes() -> impl Iterator<Item = DVec2> {
        (0..SPOKES).map(|spoke| DVec2::from_angle(TAU * spoke as f64 / SPOKES as f64))
    }

    /// The radius of the upright cylinder about `axis` that touches nothing.
    pub fn clearance(&self, axis: DVec2) -> f64 {
        match self.0.is_empty() {
            true => f64::INFINITY,
            false => self.0.nearest(dvec3(axis.x, 0.0, axis.y), 0).distance,
        }
    }

    /// The widest opening that can be reached from `start` without narrowing. `None` where it
    /// outgrows `most`.
    pub fn widest(&self, start: DVec2, first_step: f64, most: f64) -> Option<Opening> {
        climb(|axis| self.clearance(axis), start, first_step, most)
    }

    /// Whether something stands close by on that side of the opening.
    pub fn is_beside(&self, Opening { axis, radius }: Opening, spoke: DVec2) -> bool {
        let mut out = (0..=8).map(|step| radius * (1.0 + f64::from(step) / 16.0));
        out.any(|reach| self.clearance(axis + spoke * reach) < radius / 16.0)
    }

    /// Those within `outline` that are wider than `least`, and lie between two sides.
    /// The outline stands for the ground under a door.
    pub fn openings(&self, outline: Aabb, least: f64) -> Vec<Opening> {
        let (low, size) = (outline.min.xz(), outline.size().xz());
        let room =
            |at: DVec2| (at - low).min(low + size - at).min_element().min(self.clearance(at));
        let seed = |index: usize| {
            low + size * (dvec2((index % SEEDS) as f64, (index / SEEDS) as f64) + 0.5)
                / SEEDS as f64
        };
        let rooms: Vec<f64> = (0..SEEDS * SEEDS).map(|index| room(seed(index))).collect();
        let mut order: Vec<usize> =
            (0..rooms.len()).filter(|&index| rooms[index] > least / 2.0).collect();
        order.sort_by(|&a, &b| rooms[b].total_cmp(&rooms[a]));
        let mut found: Vec<Opening> = Vec::new();
        for index in order {
            let near =
                [1, SEEDS].into_iter().flat_map(|step| [index.wrapping_sub(step), index + step]);
            let is_peak =
                near.filter_map(|other| rooms.get(other)).all(|&other| other <= rooms[index]);
            if is_peak && found.iter().all(|known| known.axis.distance(seed(index)) > known.radius)
            {
                found.extend(climb(room, seed(index), rooms[index] / 2.0, f64::MAX));
            }
        }
        let is_flanked = |opening: &Opening| {
            Self::spokes()
                .any(|spoke| self.is_beside(*opening, spoke) && self.is_beside(*opening, -spoke))
        };
        found.retain(|opening| opening.radius > least && is_flanked(opening));
        found
    }

    /// How much of its radius an opening of another shadow has lost in this one.
    pub fn loss(&self, opening: Opening) -> f64 {
        let Opening { axis, radius } = opening;
        // A cylinder that has to leave the opening to get wider is no longer in it.
        let room = |at: DVec2| self.clearance(at).min(2.0 * radius - at.distance(axis));
        climb(room, axis, radius / 4.0, radius).map_or(0.0, |left| radius - left.radius)
    }
}

fn climb(room: impl Fn(DVec2) -> f64, start: DVec2, first_step: f64, most: f64) -> Option<Opening> {
    let at = |axis: DVec2| Opening { axis, radius: room(axis) };
    let (mut best, mut step) = (at(start), first_step);
    while step > 1e-5 * first_step && best.radius <= most {
        let tries = Shadow::spokes().map(|spoke| at(best.axis + spoke * step));
        match tries.max_by(|a, b| a.radius.total_cmp(&b.radius)) {
            Some(wider) if wider.radius > best.radius + 0.01 * step => best = wider,
            _ => step /= 2.0,
        }
    }
    (best.radius <= most).then_some(best)
}
