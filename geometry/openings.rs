//! Ways straight through a surface: holes, doors, handles and bores.
//!
//! In: a surface, and a slab of it. Out: the widest cylinders that pass through the slab and touch nothing.
//!
//! The slab's triangles are projected along Y, into a *shadow*. A clear cylinder is then an empty circle:
//! a local maximum of the distance to the shadow. Maxima are found by *compass search* (see Kolda, Lewis
//! and Torczon 2003, "Optimization by direct search"), from the peaks of a grid. It has sixteen directions
//! in place of four, because the distance has ridges along the medial axis on which four would stall.
//! This is sampling, so an opening that is narrower than the grid may be missed. The constants are by
//! judgement, and trade that chance against time.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles, dvec2, dvec3};

use crate::{Aabb, Plane, Polygon, Surface, Triangle};

/// The number of directions.
const SPOKES: usize = 16;
/// Openings are looked for from a grid of this many points a side.
const SEEDS: usize = 40;
/// The search ends when its step is this share of the first.
const LAST_STEP: f64 = 1e-5;
/// A move must gain this share of its step, or the search would creep along a ridge.
const SUFFICIENT_GAIN: f64 = 0.01;

/// What stands between two heights, seen from above. Points in it are (x, z).
pub struct Shadow<'a> {
    /// The shadows of the triangles at which the whole may end. From outside it, one of them is the nearest.
    rim: Surface,
    /// What casts it.
    surface: &'a Surface,
    to_world: DAffine3,
    region: Aabb,
}

/// The widest clear cylinder of a hole, door or bore.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub axis: DVec2,
    pub radius: f64,
}

impl<'a> Shadow<'a> {
    pub fn of(surface: &'a Surface, region: Aabb) -> Self {
        Self::in_frame(surface, DAffine3::IDENTITY, region)
    }

    /// `region` and all results are in a frame that `to_world` places.
    pub fn in_frame(surface: &'a Surface, to_world: DAffine3, region: Aabb) -> Self {
        let [floor, ceiling] = [region.min, region.max].map(|at| Plane::through(at, DVec3::Y));
        let to_frame = to_world.inverse();
        let mut shadows = Vec::new();
        let sides = sides_shown(surface, to_world, region);
        for (&slot, &side) in sides.slots.iter().zip(&sides.of_each) {
            let continues = |edge| {
                surface.neighbours().across(slot, edge).is_some_and(|other| sides.of(other) == side)
            };
            if side != Side::Cut && (0..3).all(continues) {
                continue;
            }
            let corners = surface.triangles()[slot].0.map(|at| to_frame.transform_point3(at));
            let [_, above] = Polygon::from(Triangle(corners)).split(&floor);
            let [between, _] = above.split(&ceiling);
            shadows.extend(between.triangles().map(|t| Triangle(t.0.map(|at| at.with_y(0.0)))));
        }
        Self { rim: Surface::new(shadows), surface, to_world, region }
    }

    /// Unit vectors, evenly all round.
    pub fn spokes() -> impl Iterator<Item = DVec2> {
        (0..SPOKES).map(|spoke| DVec2::from_angle(TAU * spoke as f64 / SPOKES as f64))
    }

    /// The radius of the upright cylinder about `axis` that touches nothing.
    pub fn clearance(&self, axis: DVec2) -> f64 {
        if self.covers(axis) {
            0.0
        } else if self.rim.is_empty() {
            f64::INFINITY
        } else {
            self.rim.nearest(dvec3(axis.x, 0.0, axis.y), 0).distance
        }
    }

    /// As [`Self::clearance`] where that is over `least`. Otherwise it is zero, which is found sooner.
    fn clearance_over(&self, axis: DVec2, least: f64) -> f64 {
        let point = dvec3(axis.x, 0.0, axis.y);
        let is_near =
            |slot: usize| self.rim.triangles()[slot].distance_squared(point) <= least * least;
        if least > 0.0 && self.rim.any_near(point, least, is_near) {
            0.0
        } else {
            self.clearance(axis)
        }
    }

    fn covers(&self, axis: DVec2) -> bool {
        let [low, high] = [self.region.min.y, self.region.max.y]
            .map(|y| self.to_world.transform_point3(dvec3(axis.x, y, axis.y)));
        let (direction, reach) = (high - low).normalize_and_length();
        let is_in_region = |slot: usize| {
            self.surface.triangles()[slot]
                .bounds()
                .overlaps(&self.region.transformed(self.to_world))
        };
        self.surface.cast(low, direction, reach).is_some_and(|hit| is_in_region(hit.slot))
    }

    /// The widest opening that can be reached from `start` without narrowing. `None` where it
    /// outgrows `most`.
    pub fn widest(&self, start: DVec2, first_step: f64, most: f64) -> Option<Opening> {
        compass_search(|axis, least| self.clearance_over(axis, least), start, first_step, most)
    }

    /// Whether something stands on that side of the opening, within half its radius.
    pub fn is_beside(&self, Opening { axis, radius }: Opening, spoke: DVec2) -> bool {
        // Circles as wide as their spacing, so that no thin wall lies between two.
        let mut distances = (0..=8).map(|step| radius * (1.0 + f64::from(step) / 16.0));
        distances.any(|distance| self.clearance(axis + spoke * distance) < radius / 16.0)
    }

    /// Those within `outline` whose radius is over `least`, and that lie between two sides.
    /// The outline stands for the ground under a door.
    pub fn openings(&self, outline: Aabb, least: f64) -> Vec<Opening> {
        let low = outline.min.xz();
        let size = outline.size().xz();
        let clearance = |at: DVec2, least: f64| {
            let to_outline = (at - low).min(low + size - at).min_element();
            if to_outline <= least {
                to_outline
            } else {
                to_outline.min(self.clearance_over(at, least))
            }
        };
        let seed = |index: usize| {
            let cell = dvec2((index % SEEDS) as f64, (index / SEEDS) as f64);
            low + size * (cell + 0.5) / SEEDS as f64
        };
        let grid: Vec<f64> = (0..SEEDS * SEEDS).map(|index| clearance(seed(index), 0.0)).collect();

        let mut found: Vec<Opening> = Vec::new();
        // A seed lies off its opening's axis, so half the radius is enough.
        for peak in peaks(&grid, least / 2.0) {
            if found.iter().all(|known| known.axis.distance(seed(peak)) > known.radius) {
                found.extend(compass_search(clearance, seed(peak), grid[peak] / 2.0, f64::MAX));
            }
        }
        found.retain(|&opening| opening.radius > least && self.is_flanked(opening));
        found
    }

    fn is_flanked(&self, opening: Opening) -> bool {
        Self::spokes().any(|way| self.is_beside(opening, way) && self.is_beside(opening, -way))
    }

    /// How much of its radius an opening of another shadow has lost in this one.
    pub fn loss(&self, opening: Opening) -> f64 {
        let Opening { axis, radius } = opening;
        // A cylinder that has to leave the opening to get wider is no longer in it.
        let clearance = |at: DVec2, least: f64| {
            self.clearance_over(at, least).min(2.0 * radius - at.distance(axis))
        };
        let left = compass_search(clearance, axis, radius / 4.0, radius);
        left.map_or(0.0, |left| radius - left.radius)
    }
}

/// What a triangle shows from above. A shadow can end only where neighbours differ in that.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Front,
    Back,
    Edge,
    /// It is not wholly between the heights.
    Cut,
}

/// The triangles that reach into a region.
struct Sides {
    /// Ascending.
    slots: Vec<usize>,
    of_each: Vec<Side>,
}

impl Sides {
    fn of(&self, slot: usize) -> Side {
        // Where the region takes in all the triangles, each is in its own place.
        let place = if self.slots.get(slot) == Some(&slot) {
            Ok(slot)
        } else {
            self.slots.binary_search(&slot)
        };
        place.map_or(Side::Cut, |place| self.of_each[place])
    }
}

fn sides_shown(surface: &Surface, to_world: DAffine3, region: Aabb) -> Sides {
    let to_frame = to_world.inverse();
    let height = Plane { normal: to_frame.matrix3.row(1), offset: -to_frame.translation.y };
    let side = |&slot: &usize| {
        let triangle = &surface.triangles()[slot];
        let (low, high) = height.span(&triangle.0);
        let facing = triangle.scaled_normal().dot(to_world.matrix3.y_axis);
        match facing {
            _ if low <= region.min.y || high >= region.max.y => Side::Cut,
            0.0 => Side::Edge,
            0.0.. => Side::Front,
            _ => Side::Back,
        }
    };
    let slots = Vec::from_iter(surface.slots_in(region.transformed(to_world)));
    Sides { of_each: slots.iter().map(side).collect(), slots }
}

/// The indices of the local maxima over `least` in a grid of seeds, the highest first.
fn peaks(grid: &[f64], least: f64) -> Vec<usize> {
    let is_peak = |&index: &usize| {
        let beside = [index.wrapping_sub(1), index + 1, index.wrapping_sub(SEEDS), index + SEEDS];
        let mut values = beside.into_iter().filter_map(|other| grid.get(other));
        grid[index] > least && values.all(|&other| other <= grid[index])
    };
    let mut peaks: Vec<usize> = (0..grid.len()).filter(is_peak).collect();
    peaks.sort_by(|&a, &b| grid[b].total_cmp(&grid[a]));
    peaks
}

/// A local maximum of `clearance`. `None` if it is over `most`. That is also given the value to beat, and need not be exact under it.
fn compass_search(
    clearance: impl Fn(DVec2, f64) -> f64,
    start: DVec2,
    first_step: f64,
    most: f64,
) -> Option<Opening> {
    let spokes = Vec::from_iter(Shadow::spokes());
    let mut best = Opening { axis: start, radius: clearance(start, 0.0) };
    let mut step = first_step;
    while step > LAST_STEP * first_step && best.radius <= most {
        let centre = best.axis;
        let mut to_beat = best.radius + SUFFICIENT_GAIN * step;
        for axis in spokes.iter().rev().map(|&spoke| centre + spoke * step) {
            let radius = clearance(axis, to_beat);
            if radius > to_beat {
                best = Opening { axis, radius };
                to_beat = radius;
            }
        }
        if best.axis == centre {
            step /= 2.0;
        }
    }
    (best.radius <= most).then_some(best)
}
