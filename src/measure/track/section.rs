//! Upright cuts through a surface, and the floor, walls and rims in them.
//!
//! In: a point of the floor and a level direction. Out: the wall or the edge that ends the floor that way.
//!
//! A plane cuts the triangles in loose segments, which may cross and overlap. Their outline is traced
//! from the point by wall following: at each meeting, take the segment that turns most to the left,
//! which keeps the open air on that side. Slopes along the outline then say where a wall has its *foot*,
//! and its *rim*.

use forge_geometry::{Aabb, Plane, Surface};
use glam::{DVec2, DVec3, dvec2};

use super::drop_cutter::STEEPEST_FLOOR;
use super::floor::LOWEST_WALL;

/// The sine of 45°, less rounding: a wall's foot is where the slope passes this.
const FOOT_SLOPE: f64 = 0.707;
/// The sine of 15°: a wall has ended where the slope falls under this.
const RIM_SLOPE: f64 = 0.26;
/// The cosine of 120°: an outline that runs back toward the lane more than this is an overhang.
const OVERHANG: f64 = -0.5;
/// In radii of the ball: ends of segments that are this near meet. It covers f32 rounding in the art.
const GAP: f64 = 2e-4;
/// In radians, a little under π: a sharper turn leads back along the segment that was just followed.
const SHARPEST_TURN: f64 = 2.9;
/// In radians, a little under π / 2: the first step must lead forward.
const SHARPEST_FIRST_TURN: f64 = 1.5;
/// In reaches: how far under its origin a slice goes. Enough for a floor that falls at 70°.
const DEPTH: f64 = 3.0;

/// The segments in which an upright plane cuts a surface, as (distance along `heading`, height) from
/// `origin`.
pub struct Slice {
    origin: DVec3,
    heading: DVec3,
    reach: f64,
    /// Each with the normal of its triangle.
    pub lines: Vec<([DVec2; 2], DVec3)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Wall {
    pub foot: DVec3,
    /// Its inner edge. `None` where the wall turns into a roof.
    pub rim: Option<DVec3>,
    /// Level, of unit length, and toward the lane.
    pub facing: DVec3,
}

/// What ends a floor in one direction.
pub(super) enum Border {
    Wall(Wall),
    Edge(DVec3),
}

/// A lane cut across.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub floor: DVec3,
    /// To the left and to the right.
    pub walls: [Option<Wall>; 2],
}

/// A corner of an outline, with the normal of a triangle beside it.
#[derive(Clone, Copy)]
struct Corner {
    point: DVec2,
    normal: DVec3,
}

impl Section {
    /// `floor` must be on the surface, and `heading` level.
    pub fn at(surface: &Surface, floor: DVec3, heading: DVec3, reach: f64, ball: f64) -> Self {
        let wall =
            |side: DVec3| match Slice::of(surface, floor, side, reach).border(FOOT_SLOPE, ball) {
                Some(Border::Wall(wall)) => Some(wall),
                _ => None,
            };
        let left = DVec3::Y.cross(heading);
        Self { floor, walls: [left, -left].map(wall) }
    }
}

impl Slice {
    /// Holds at least what is within `reach` of the origin along `heading`, at any height over it.
    pub fn of(surface: &Surface, origin: DVec3, heading: DVec3, reach: f64) -> Self {
        let plane = Plane::through(origin, heading.cross(DVec3::Y));
        let mut region = Aabb::around([origin - heading * reach, origin + heading * reach]);
        region.min.y = origin.y - DEPTH * reach;
        region.max.y = f64::MAX;
        let project = |end: DVec3| dvec2((end - origin).dot(heading), end.y - origin.y);
        let line = |slot: usize| {
            let triangle = &surface.triangles()[slot];
            Some((triangle.crossing(&plane)?.map(project), triangle.normal()))
        };
        // A cut along an axis has a region without thickness.
        let slots = surface.slots_across(plane, region.grown(1e-6 * reach));
        Self { origin, heading, reach, lines: slots.filter_map(line).collect() }
    }

    /// From the slice's plane back into the world.
    pub fn lift(&self, point: DVec2) -> DVec3 {
        self.origin + self.heading * point.x + DVec3::Y * point.y
    }

    /// Follows the floor from the origin until the sine of its slope passes `steepest`, up or down, by
    /// more than a low step. `None` if that is not within reach.
    pub(super) fn border(&self, steepest: f64, ball: f64) -> Option<Border> {
        let mut at = DVec2::ZERO;
        let mut arriving = None;
        // Of the wall that is being climbed.
        let mut foot: Option<Corner> = None;
        // An outline may be a loop, so the steps are bounded.
        for _ in 0..2 * self.lines.len() + 1 {
            let next = self.next_corner(at, arriving, GAP * ball);
            // Where the outline ends, the ball drops.
            let slope = next.map_or(DVec2::NEG_Y, |next| (next.point - at).normalize());
            let is_roof = at.x < 0.0 || (slope.x < OVERHANG && slope.y < -RIM_SLOPE);
            let is_top = slope.y < RIM_SLOPE && slope.x > OVERHANG;
            match foot {
                Some(foot) if is_roof => return Some(self.wall(foot, None)),
                Some(foot) if is_top && at.y - foot.point.y >= LOWEST_WALL * ball => {
                    // A cut through the corner of a junction goes on along another wall.
                    let is_on_wall = next.is_some_and(|next| next.normal.y.abs() < STEEPEST_FLOOR);
                    let is_rim = !(is_on_wall && slope.y > -FOOT_SLOPE);
                    return Some(self.wall(foot, is_rim.then_some(at)));
                }
                Some(_) if is_top => foot = None,
                None if at.x > self.reach => return None,
                None if slope.y >= steepest => foot = next.map(|next| Corner { point: at, ..next }),
                _ => {}
            }
            let drop = next.map_or(f64::MAX, |next| at.y - next.point.y);
            if foot.is_none() && slope.y <= -steepest && drop >= LOWEST_WALL * ball {
                return Some(Border::Edge(self.lift(at)));
            }
            at = next?.point;
            arriving = Some(slope);
        }
        None
    }

    fn wall(&self, foot: Corner, rim: Option<DVec2>) -> Border {
        // The art may be wound either way.
        let normal = foot.normal.with_y(0.0).normalize_or(self.heading);
        let facing = normal * -normal.dot(self.heading).signum();
        Border::Wall(Wall { foot: self.lift(foot.point), rim: rim.map(|at| self.lift(at)), facing })
    }

    /// One step along the outline, with the normal of the segment that was followed.
    fn next_corner(&self, at: DVec2, arriving: Option<DVec2>, gap: f64) -> Option<Corner> {
        let end = self.leftmost_end(at, arriving, gap)?;
        let (way, length) = (end.point - at).normalize_and_length();
        // A segment that rises out of this one on the side of the air cuts it short.
        let meeting = |&([from, to], _): &([DVec2; 2], DVec3)| {
            let [a, b] = [from, to].map(|end| way.perp_dot(end - at));
            let rises = a.max(b) > 2.0 * gap && a.min(b) <= gap;
            let point = from.lerp(to, (a / (a - b)).clamp(0.0, 1.0));
            let along = way.dot(point - at);
            (rises && along > 2.0 * gap).then_some(along)
        };
        let length = self.lines.iter().filter_map(meeting).fold(length, f64::min);
        Some(Corner { point: at + way * length, ..end })
    }

    /// Of the segments through `at`, the far end that lies most to the left.
    fn leftmost_end(&self, at: DVec2, arriving: Option<DVec2>, gap: f64) -> Option<Corner> {
        let passes_through = |[from, to]: [DVec2; 2]| {
            let share = ((at - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            from.lerp(to, share).distance(at) <= gap
        };
        let turn = |end: &Corner| arriving.unwrap_or(DVec2::X).angle_to(end.point - at);
        let sharpest = if arriving.is_some() { SHARPEST_TURN } else { SHARPEST_FIRST_TURN };
        self.lines
            .iter()
            .filter(|(line, _)| passes_through(*line))
            .flat_map(|&(line, normal)| line.map(|point| Corner { point, normal }))
            .filter(|end| end.point.distance(at) > 2.0 * gap && turn(end).abs() < sharpest)
            .max_by(|a, b| turn(a).total_cmp(&turn(b)))
    }
}
