//! A route made exact: its centre line lies midway between the feet of its walls.

use glam::DVec3;

use super::routes::Route;
use super::section::{Border, Section, Slice, Wall};
use crate::geometry::Surface;

/// The cosine of 30°. A wall that is turned farther from the lane belongs to another.
const LEAST_ALIGNMENT: f64 = 0.866;
/// The sine of 70°: along a lane, a floor ends where it rises or falls this steeply.
const END_SLOPE: f64 = 0.94;
/// In radii of the ball: how far inside a port its section is cut.
const INSET: f64 = 0.02;
/// In radii of the ball: this near a dead end, the section is the end's and not the lane's.
const DEAD_END: f64 = 2.0;
const CENTRING_ROUNDS: usize = 4;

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
    pub outward: DVec3,
    pub reach: f64,
}

/// A point of the floor, and how far from it a wall is looked for.
type Stop = (DVec3, f64);

struct Ground<'a> {
    surface: &'a Surface,
    ball: f64,
}

impl Station {
    /// The walls that another surface has here. `None` if it has no floor.
    pub fn walls_in(&self, surface: &Surface, ball: f64) -> Option<[Option<Wall>; 2]> {
        let floor =
            surface.cast(self.section.floor + DVec3::Y * ball, DVec3::NEG_Y, 2.0 * ball)?.point;
        Some(Section::at(surface, floor, self.heading, self.reach, ball).walls)
    }
}

impl Lane {
    /// `None` unless the route runs between two walls somewhere.
    pub(super) fn along(route: &Route, surface: &Surface, ball: f64) -> Option<Self> {
        let ground = Ground { surface, ball };
        let narrowest = route.iter().map(|(_, room)| *room).fold(f64::MAX, f64::min);
        let spacing = (ball / 2.0).max((narrowest + ball) / 4.0);
        let stop = |&(centre, room): &(DVec3, f64)| {
            Some((ground.under(centre - DVec3::Y * ball)?, 1.5 * room + 2.5 * ball))
        };
        let mut stops: Vec<Stop> = route.iter().filter_map(stop).collect();
        let mut ports: [Option<Port>; 2] = [None; 2];
        for round in 0..CENTRING_ROUNDS {
            stops = ground.settled(&smoothed(&resampled(&stops, spacing)?));
            let headings = headings(&stops, ports)?;
            for (stop, heading) in stops.iter_mut().zip(&headings) {
                stop.0 = ground.centred(*stop, *heading).unwrap_or(stop.0);
            }
            if round == 1 {
                for end in [1, 0] {
                    ports[end] = ground.finish(&mut stops);
                    stops.reverse();
                }
            }
        }

        let mut stations: Vec<Station> = Vec::new();
        for (&(floor, reach), heading) in stops.iter().zip(headings(&stops, ports)?) {
            let past = |before: &Station| before.distance + before.section.floor.distance(floor);
            let distance = stations.last().map_or(0.0, past);
            let mut section = ground.section((floor, reach), heading);
            // Centring can draw a route along a gentle wall down into the lane beside it.
            let is_near = |&(centre, room): &(DVec3, f64)| {
                (centre - floor).with_y(0.0).length() <= ball + room / 2.0
            };
            if !route.iter().any(is_near) {
                section.walls = [None; 2];
            }
            stations.push(Station { distance, heading, reach, section });
        }
        let mut lane = Self { stations, ports };
        lane.extend_to_ports(INSET * ball);
        lane.clear_dead_ends(DEAD_END * ball);
        let is_walled = |station: &Station| station.section.walls.iter().all(Option::is_some);
        lane.stations.iter().any(is_walled).then_some(lane)
    }

    pub fn length(&self) -> f64 {
        self.stations.last().map_or(0.0, |station| station.distance)
    }

    /// Whether both ends of `other` lie on this lane.
    pub(super) fn holds(&self, other: &Self, within: f64) -> bool {
        [other.stations.first(), other.stations.last()].into_iter().flatten().all(|end| {
            self.stations.iter().any(|own| {
                own.section.floor.distance(end.section.floor) <= within.max(own.reach / 4.0)
            })
        })
    }

    fn clear_dead_ends(&mut self, reach: f64) {
        let (length, [start, end]) = (self.length(), self.ports);
        for Station { distance, section, .. } in &mut self.stations {
            if (start.is_none() && *distance < reach)
                || (end.is_none() && length - *distance < reach)
            {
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
            let rise = way.y / way.with_y(0.0).length();
            let beyond = (port.outward + DVec3::Y * rise.clamp(-3.0, 3.0)) * inset;
            port.point = self.stations[outer].section.floor + beyond;
            let moved = &mut self.stations[outer.max(1)..];
            moved.iter_mut().for_each(|station| station.distance += beyond.length());
        }
    }
}

impl Ground<'_> {
    /// The floor under, or a little over, the point.
    fn under(&self, point: DVec3) -> Option<DVec3> {
        let hit = self.surface.cast(point + DVec3::Y * self.ball, DVec3::NEG_Y, 3.0 * self.ball);
        hit.map(|hit| hit.point)
    }

    fn settled(&self, stops: &[Stop]) -> Vec<Stop> {
        stops.iter().map(|&(point, reach)| (self.under(point).unwrap_or(point), reach)).collect()
    }

    fn section(&self, (floor, reach): Stop, heading: DVec3) -> Section {
        let Section { floor, walls } = Section::at(self.surface, floor, heading, reach, self.ball);
        let is_own = |wall: &Wall| wall.facing.cross(heading).length() >= LEAST_ALIGNMENT;
        Section { floor, walls: walls.map(|wall| wall.filter(is_own)) }
    }

    fn centred(&self, stop: Stop, heading: DVec3) -> Option<DVec3> {
        let [left, right] = self.section(stop, heading).walls;
        let (left, right) = (left?.foot, right?.foot);
        let middle = left.midpoint(right).with_y(stop.0.y);
        // Where lanes part, the middle of both is the middle of neither.
        let is_near = middle.distance(stop.0) <= 0.2 * left.distance(right);
        self.under(middle).filter(|_| is_near)
    }

    fn border(&self, (from, reach): Stop, heading: DVec3) -> Option<Border> {
        Slice::of(self.surface, from, heading, 2.0 * reach).border(END_SLOPE, self.ball)
    }

    /// Carries the last stop to the end of the floor. Returns the port, if there is one.
    fn finish(&self, stops: &mut Vec<Stop>) -> Option<Port> {
        let inset = INSET * self.ball;
        let back = |count: usize| stops[stops.len().saturating_sub(count + 1)];
        let (from, reach) = back(1);
        let heading = (back(0).0 - back(3).0).with_y(0.0).try_normalize()?;
        let edge =
            |from: DVec3, heading: DVec3| match self.border((self.under(from)?, reach), heading)? {
                Border::Edge(point) => Some(point),
                Border::Wall(_) => None,
            };
        let (end, outward, is_open) = match self.border((from, reach), heading)? {
            Border::Wall(wall) => (wall.foot, heading, false),
            Border::Edge(ahead) => {
                let aside = DVec3::Y.cross(heading) * (self.ball / 4.0);
                let along_edge = edge(from + aside, heading).zip(edge(from - aside, heading));
                let square = along_edge
                    .map(|(left, right)| (left - right).cross(DVec3::Y).normalize_or_zero());
                let outward = square.filter(|square| square.dot(heading) > 0.5).unwrap_or(heading);
                (edge(from, outward).unwrap_or(ahead), outward, true)
            }
        };
        let inside = self.under(end - outward * inset)?;
        let inside = self.centred((inside, reach), outward).unwrap_or(inside);
        while stops.len() > 1 && stops.last().is_some_and(|s| (s.0 - inside).dot(outward) > -inset)
        {
            stops.pop();
        }
        stops.push((inside, reach));
        is_open.then_some(Port { point: inside, outward, reach })
    }
}

/// Evenly spaced, at most `spacing` apart, with the same ends.
fn resampled(stops: &[Stop], spacing: f64) -> Option<Vec<Stop>> {
    let length: f64 = stops.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum();
    let count = (length / spacing).ceil().max(2.0);
    let (mut even, mut passed) = (vec![*stops.first()?], 0.0);
    for pair in stops.windows(2) {
        let span = pair[0].0.distance(pair[1].0);
        while (even.len() as f64) < count && even.len() as f64 * length / count < passed + span {
            let share = (even.len() as f64 * length / count - passed) / span;
            even.push((pair[0].0.lerp(pair[1].0, share), pair[0].1.max(pair[1].1)));
        }
        passed += span;
    }
    even.push(*stops.last()?);
    (length > 0.0).then_some(even)
}

fn smoothed(stops: &[Stop]) -> Vec<Stop> {
    let mut smooth = stops.to_vec();
    for (stop, near) in smooth[1..].iter_mut().zip(stops.windows(3)) {
        stop.0 = near[0].0.midpoint(near[2].0).midpoint(near[1].0);
    }
    smooth
}

fn headings(stops: &[Stop], ports: [Option<Port>; 2]) -> Option<Vec<DVec3>> {
    let last = stops.len() - 1;
    let heading = |index: usize| match (index, ports) {
        (0, [Some(start), _]) => Some(-start.outward),
        (_, [_, Some(end)]) if index == last => Some(end.outward),
        _ => {
            let span = index.min(last - index).clamp(1, 2);
            let (behind, ahead) =
                (stops[index.saturating_sub(span)], stops[last.min(index + span)]);
            (ahead.0 - behind.0).with_y(0.0).try_normalize()
        }
    };
    (0..=last).map(heading).collect()
}
