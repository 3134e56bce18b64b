//! A route made exact: its centre line lies midway between the feet of its walls.
//!
//! In: a route on the grid, and the surface. Out: stations along the floor, each with its cross-section.
//!
//! It is a fixed-point iteration, much as an active contour is. Each round resamples and smooths the
//! line, drops it onto the floor, cuts the surface across it at each knot, and moves the knot to the
//! middle of the cut. Part way through, the ends are carried on to where the floor ends.

use forge_geometry::Surface;
use glam::DVec3;

use super::polyline::{Knot, heading_at, resampled, smoothed};
use super::routes::Waypoint;
use super::section::{Border, Section, Slice, Wall};

/// The cosine of 30°. A wall that is turned farther from the lane belongs to another.
const LEAST_ALIGNMENT: f64 = 0.866;
/// The sine of 70°: along a lane, a floor ends where it rises or falls this steeply. That is past the
/// steepest chute.
const END_SLOPE: f64 = 0.94;
/// In radii of the ball: how far inside a port its section is cut, to be clear of the end's own faces.
const INSET: f64 = 0.02;
/// In radii of the ball: this near a dead end, the section is the end's and not the lane's.
const DEAD_END: f64 = 2.0;
/// Two give headings that are good enough to find the ends by, and two more settle the line with them.
const ROUNDS_BEFORE_ENDS: usize = 2;
const ROUNDS_AFTER_ENDS: usize = 2;
/// Of the floor's width. Where lanes part, the middle of both is the middle of neither, so a knot that
/// would move farther stays.
const LARGEST_SHIFT: f64 = 0.2;
/// The cosine of 60°: an edge whose normal is turned farther from the lane is its side, not its port.
const LEAST_PORT_ALIGNMENT: f64 = 0.5;
/// The tangent of 72°. Bounds the extrapolation to a port, where two stations may be nearly in a column.
const STEEPEST_GRADE: f64 = 3.0;

pub struct Lane {
    pub stations: Vec<Station>,
    /// At its start and its end; `None` at a dead end.
    pub ports: [Option<Port>; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Station {
    /// Metres from the start.
    pub distance: f64,
    /// Level, and of unit length.
    pub heading: DVec3,
    /// How far to each side a wall is looked for.
    pub reach: f64,
    /// Its walls are the lane's own: a junction has none.
    pub section: Section,
}

#[derive(Clone, Copy, Debug)]
pub struct Port {
    /// The middle of the floor's edge.
    pub point: DVec3,
    /// Level, and of unit length.
    pub outward: DVec3,
    /// As its station's.
    pub reach: f64,
}

impl Station {
    /// The walls that another surface has here. `None` if it has no floor.
    pub fn walls_in(&self, surface: &Surface, ball: f64) -> Option<[Option<Wall>; 2]> {
        let floor = surface.cast(self.section.floor + DVec3::Y * ball, DVec3::NEG_Y, 2.0 * ball)?;
        Some(Section::at(surface, floor.point, self.heading, self.reach, ball).walls)
    }
}

impl Lane {
    /// `None` unless the route runs between two walls somewhere.
    pub(super) fn along(route: &[Waypoint], surface: &Surface, ball: f64) -> Option<Self> {
        let ground = Ground { surface, ball };
        // Half a radius, or in a wide lane an eighth of its width.
        let least_clearance = route.iter().map(|at| at.clearance).fold(f64::MAX, f64::min);
        let spacing = (ball / 2.0).max((least_clearance + ball) / 4.0);

        let mut knots: Vec<Knot> = route.iter().filter_map(|at| ground.knot_under(at)).collect();
        for _ in 0..ROUNDS_BEFORE_ENDS {
            knots = ground.recentred(&knots, spacing, [None; 2])?;
        }
        let mut ports = [None; 2];
        for end in [1, 0] {
            ports[end] = ground.extend_to_end(&mut knots);
            knots.reverse();
        }
        for _ in 0..ROUNDS_AFTER_ENDS {
            knots = ground.recentred(&knots, spacing, ports)?;
        }

        let mut lane = Self { stations: ground.stations(&knots, ports, route)?, ports };
        lane.extend_to_ports(INSET * ball);
        lane.clear_dead_ends(DEAD_END * ball);
        let is_walled = |station: &Station| station.section.walls.iter().all(Option::is_some);
        lane.stations.iter().any(is_walled).then_some(lane)
    }

    pub fn length(&self) -> f64 {
        self.stations.last().map_or(0.0, |station| station.distance)
    }

    /// Whether both ends of `other` lie on this lane: `within` of a station, or a quarter of its reach.
    pub(super) fn covers(&self, other: &Self, within: f64) -> bool {
        let is_on_lane = |end: &Station| {
            self.stations.iter().any(|own| {
                own.section.floor.distance(end.section.floor) <= within.max(own.reach / 4.0)
            })
        };
        [other.stations.first(), other.stations.last()].into_iter().flatten().all(is_on_lane)
    }

    fn clear_dead_ends(&mut self, reach: f64) {
        let length = self.length();
        let [start_is_dead, end_is_dead] = self.ports.map(|port| port.is_none());
        for Station { distance, section, .. } in &mut self.stations {
            if (start_is_dead && *distance < reach) || (end_is_dead && length - *distance < reach) {
                section.walls = [None; 2];
            }
        }
    }

    /// The stations at ports were cut a little inside them, but stand for the ports themselves.
    fn extend_to_ports(&mut self, inset: f64) {
        let last = self.stations.len() - 1;
        for (end, [outer, inner]) in [[0, 1], [last, last - 1]].into_iter().enumerate() {
            let Some(port) = &mut self.ports[end] else { continue };
            let way = self.stations[outer].section.floor - self.stations[inner].section.floor;
            let grade = (way.y / way.with_y(0.0).length()).clamp(-STEEPEST_GRADE, STEEPEST_GRADE);
            let beyond = (port.outward + DVec3::Y * grade) * inset;
            port.point = self.stations[outer].section.floor + beyond;
            // At the start all later stations move along; at the end, the last alone.
            for station in &mut self.stations[outer.max(1)..] {
                station.distance += beyond.length();
            }
        }
    }
}

struct Ground<'a> {
    surface: &'a Surface,
    ball: f64,
}

impl Ground<'_> {
    /// The floor from one radius over the point to two under it.
    fn under(&self, point: DVec3) -> Option<DVec3> {
        let hit = self.surface.cast(point + DVec3::Y * self.ball, DVec3::NEG_Y, 3.0 * self.ball);
        hit.map(|hit| hit.point)
    }

    /// A wall is the clearance and one radius away. The reach is half as much again, and a radius more.
    fn knot_under(&self, waypoint: &Waypoint) -> Option<Knot> {
        let point = self.under(waypoint.centre - DVec3::Y * self.ball)?;
        Some(Knot { point, reach: 1.5 * waypoint.clearance + 2.5 * self.ball })
    }

    /// One round of the iteration.
    fn recentred(
        &self,
        knots: &[Knot],
        spacing: f64,
        ports: [Option<Port>; 2],
    ) -> Option<Vec<Knot>> {
        let mut knots = smoothed(&resampled(knots, spacing)?);
        for knot in &mut knots {
            knot.point = self.under(knot.point).unwrap_or(knot.point);
        }
        let headings = headings(&knots, ports)?;
        for (knot, heading) in knots.iter_mut().zip(headings) {
            knot.point = self.middle(*knot, heading).unwrap_or(knot.point);
        }
        Some(knots)
    }

    fn stations(
        &self,
        knots: &[Knot],
        ports: [Option<Port>; 2],
        route: &[Waypoint],
    ) -> Option<Vec<Station>> {
        let mut stations: Vec<Station> = Vec::new();
        for (&knot, heading) in knots.iter().zip(headings(knots, ports)?) {
            let distance = match stations.last() {
                Some(before) => before.distance + before.section.floor.distance(knot.point),
                None => 0.0,
            };
            let mut section = self.section(knot, heading);
            // Centring can draw a route along a gentle wall down into the lane beside it.
            let is_near = |at: &Waypoint| {
                (at.centre - knot.point).with_y(0.0).length() <= self.ball + at.clearance / 2.0
            };
            if !route.iter().any(is_near) {
                section.walls = [None; 2];
            }
            stations.push(Station { distance, heading, reach: knot.reach, section });
        }
        Some(stations)
    }

    /// With only the walls that run along `heading`.
    fn section(&self, knot: Knot, heading: DVec3) -> Section {
        let Section { floor, walls } =
            Section::at(self.surface, knot.point, heading, knot.reach, self.ball);
        let is_own = |wall: &Wall| wall.facing.cross(heading).length() >= LEAST_ALIGNMENT;
        Section { floor, walls: walls.map(|wall| wall.filter(is_own)) }
    }

    /// The point of the floor that is midway between the walls' feet.
    fn middle(&self, knot: Knot, heading: DVec3) -> Option<DVec3> {
        let [left, right] = self.section(knot, heading).walls;
        let [left, right] = [left?.foot, right?.foot];
        let middle = left.midpoint(right).with_y(knot.point.y);
        let is_near = middle.distance(knot.point) <= LARGEST_SHIFT * left.distance(right);
        self.under(middle).filter(|_| is_near)
    }

    fn border_ahead(&self, from: Knot, heading: DVec3) -> Option<Border> {
        Slice::of(self.surface, from.point, heading, 2.0 * from.reach).border(END_SLOPE, self.ball)
    }

    /// Where the floor falls away ahead, if it does.
    fn edge_ahead(&self, from: Knot, heading: DVec3) -> Option<DVec3> {
        match self.border_ahead(Knot { point: self.under(from.point)?, ..from }, heading)? {
            Border::Edge(point) => Some(point),
            Border::Wall(_) => None,
        }
    }

    /// The level normal of the edge ahead, from a point of it to either side.
    fn edge_normal(&self, from: Knot, heading: DVec3) -> Option<DVec3> {
        let aside = DVec3::Y.cross(heading) * (self.ball / 4.0);
        let left = self.edge_ahead(Knot { point: from.point + aside, ..from }, heading)?;
        let right = self.edge_ahead(Knot { point: from.point - aside, ..from }, heading)?;
        let normal = (left - right).cross(DVec3::Y).normalize_or_zero();
        (normal.dot(heading) > LEAST_PORT_ALIGNMENT).then_some(normal)
    }

    /// Carries the last knot to the end of the floor. Returns the port, if there is one.
    fn extend_to_end(&self, knots: &mut Vec<Knot>) -> Option<Port> {
        let from_last = |count: usize| knots[knots.len().saturating_sub(count + 1)];
        // The last knot may be over the edge already.
        let from = from_last(1);
        let heading = (from_last(0).point - from_last(3).point).with_y(0.0).try_normalize()?;
        let (end, outward, is_open) = match self.border_ahead(from, heading)? {
            Border::Wall(wall) => (wall.foot, heading, false),
            Border::Edge(ahead) => {
                let outward = self.edge_normal(from, heading).unwrap_or(heading);
                (self.edge_ahead(from, outward).unwrap_or(ahead), outward, true)
            }
        };

        let inset = INSET * self.ball;
        let mut last = Knot { point: self.under(end - outward * inset)?, ..from };
        last.point = self.middle(last, outward).unwrap_or(last.point);
        let is_past = |knot: &Knot| (knot.point - last.point).dot(outward) > -inset;
        while knots.len() > 1 && knots.last().is_some_and(is_past) {
            knots.pop();
        }
        knots.push(last);
        is_open.then_some(Port { point: last.point, outward, reach: last.reach })
    }
}

/// A lane leaves a port squarely.
fn headings(knots: &[Knot], [start, end]: [Option<Port>; 2]) -> Option<Vec<DVec3>> {
    let last = knots.len() - 1;
    let heading = |index: usize| match (start, end) {
        (Some(start), _) if index == 0 => Some(-start.outward),
        (_, Some(end)) if index == last => Some(end.outward),
        _ => heading_at(knots, index),
    };
    (0..=last).map(heading).collect()
}
