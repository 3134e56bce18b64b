//! Upright cuts through a surface, and the floor, walls and rims in them.

use glam::{DVec2, DVec3, dvec2};

use super::STEEPEST_FLOOR;
use crate::geometry::{Aabb, Plane, Surface};

/// The sine of 45°, less rounding: a wall's foot is where the slope passes this.
const FOOT_SLOPE: f64 = 0.707;
/// The sine of 15°: a wall has ended where the slope falls under this.
const RIM_SLOPE: f64 = 0.26;
/// In radii of the ball. A lower step is part of the floor.
const LOWEST_WALL: f64 = 0.15;

/// The lines in which an upright plane cuts a surface, as (distance along `heading`, height) from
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
    pub fn of(surface: &Surface, origin: DVec3, heading: DVec3, reach: f64) -> Self {
        let plane = Plane::through(origin, heading.cross(DVec3::Y));
        let mut region = Aabb::around([origin - heading * reach, origin + heading * reach]);
        (region.min.y, region.max.y) = (origin.y - 3.0 * reach, f64::MAX);
        let line = |slot: usize| {
            let triangle = &surface.triangles()[slot];
            let flat = |end: DVec3| dvec2((end - origin).dot(heading), end.y - origin.y);
            Some((triangle.crossing(&plane)?.map(flat), triangle.normal()))
        };
        let lines =
            surface.slots_across(plane, region.grown(1e-6 * reach)).filter_map(line).collect();
        Self { origin, heading, reach, lines }
    }

    pub fn lift(&self, point: DVec2) -> DVec3 {
        self.origin + self.heading * point.x + DVec3::Y * point.y
    }

    /// Follows the floor from the origin until the sine of its slope passes `steepest`, up or down.
    pub(super) fn border(&self, steepest: f64, ball: f64) -> Option<Border> {
        let (mut at, mut heading) = (DVec2::ZERO, None);
        let mut wall: Option<(DVec2, DVec3)> = None;
        let finished = |(foot, normal): (DVec2, DVec3), rim: Option<DVec2>| {
            let facing = normal.with_y(0.0).normalize_or(self.heading);
            let facing = facing * -facing.dot(self.heading).signum();
            let rim = rim.map(|rim| self.lift(rim));
            Some(Border::Wall(Wall { foot: self.lift(foot), rim, facing }))
        };
        for _ in 0..2 * self.lines.len() + 1 {
            let next = self.onward(at, heading, 2e-4 * ball);
            let slope = next.map_or(dvec2(0.0, -1.0), |(to, _)| (to - at).normalize());
            match wall {
                Some(foot) if at.x < 0.0 || (slope.x < -0.5 && slope.y < -RIM_SLOPE) => {
                    return finished(foot, None);
                }
                Some(foot) if slope.y < RIM_SLOPE && slope.x > -0.5 => {
                    if at.y - foot.0.y >= LOWEST_WALL * ball {
                        // A cut through the corner of a junction goes on along another wall.
                        let is_corner = next.is_some_and(|(_, n)| {
                            n.y.abs() < STEEPEST_FLOOR && slope.y > -FOOT_SLOPE
                        });
                        return finished(foot, Some(at).filter(|_| !is_corner));
                    }
                    wall = None;
                }
                None if at.x > self.reach => return None,
                None if slope.y >= steepest => wall = next.map(|(_, normal)| (at, normal)),
                _ => {}
            }
            let drop = next.map_or(f64::MAX, |(to, _)| at.y - to.y);
            if wall.is_none() && slope.y <= -steepest && drop >= LOWEST_WALL * ball {
                return Some(Border::Edge(self.lift(at)));
            }
            (at, heading) = (next?.0, Some(slope));
        }
        None
    }

    /// The next corner of the outline, with the open air kept to the left. Lines may cross and
    /// overlap, and ends within `gap` of each other meet.
    fn onward(&self, at: DVec2, heading: Option<DVec2>, gap: f64) -> Option<(DVec2, DVec3)> {
        let touches = |[from, to]: [DVec2; 2], point: DVec2| {
            let share = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            from.lerp(to, share).distance(point) <= gap
        };
        let here = self.lines.iter().filter(|(line, _)| touches(*line, at));
        let ways = here.flat_map(|&(line, normal)| line.map(|end| (end, normal)));
        let turn = |end: DVec2| heading.unwrap_or(DVec2::X).angle_to(end - at);
        let sharpest = if heading.is_some() { 2.9 } else { 1.5 };
        let ways =
            ways.filter(|(end, _)| end.distance(at) > 2.0 * gap && turn(*end).abs() < sharpest);
        let (end, normal) = ways.max_by(|a, b| turn(a.0).total_cmp(&turn(b.0)))?;

        let (way, length) = (end - at).normalize_and_length();
        let meeting = |&([from, to], _): &([DVec2; 2], DVec3)| {
            let [a, b] = [from, to].map(|end| way.perp_dot(end - at));
            let rises = a.max(b) > 2.0 * gap && a.min(b) <= gap;
            let point = from.lerp(to, (a / (a - b)).clamp(0.0, 1.0));
            Some(way.dot(point - at)).filter(|&along| rises && along > 2.0 * gap)
        };
        let length = self.lines.iter().filter_map(meeting).fold(length, f64::min);
        Some((at + way * length, normal))
    }
}
