//! The middle ways across one floor, as cheapest paths that shun its walls.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use super::floor::{Beside, Floor};

/// With more ports than this, each is joined to the first alone and not to every other.
const MOST_PAIRED_PORTS: usize = 4;

pub struct Route {
    /// The ball's centre, and how far it could move before it met a wall.
    pub path: Vec<(DVec3, f64)>,
    /// Whether each end is a port, and not a dead end.
    pub is_open: [bool; 2],
}

pub fn across(floor: &Floor, region: &[usize]) -> Vec<Route> {
    let is_wall = |beside: &Beside| matches!(beside, Beside::Wall(_));
    let at_wall = |place: &usize| floor.cells[region[*place]].beside.iter().any(is_wall);
    let walls: Vec<usize> = (0..region.len()).filter(at_wall).collect();
    if walls.is_empty() {
        return Vec::new();
    }
    let mut map = Map { floor, region, room: Vec::new() };
    map.room = map.spread(&walls, |_| 1.0).0;

    let ports: Vec<usize> = floor.openings(region).iter().map(|cells| map.middle(cells)).collect();
    let mut ends: Vec<(usize, bool)> = ports.iter().map(|&port| (port, true)).collect();
    if ports.is_empty() {
        // Otherwise it is a hollow in a shell, which no ball can enter.
        if !region.iter().any(|&cell| floor.cells[cell].is_under_sky) {
            return Vec::new();
        }
        ends.push((map.farthest(&[0]), false));
    }
    if let [(only, _)] = ends[..] {
        ends.push((map.farthest(&[only]), false));
    }
    let starts = if ends.len() > MOST_PAIRED_PORTS { 1 } else { ends.len() - 1 };
    let mut routes = Vec::new();
    for (index, &(start, is_open)) in ends[..starts].iter().enumerate() {
        let (_, previous) = map.spread(&[start], |place| (map.room[place] + floor.pitch).powi(-4));
        for &(end, is_end_open) in &ends[index + 1..] {
            let back = std::iter::successors(Some(end), |&place| previous[place]);
            let mut path: Vec<_> = back.map(|place| (map.centre(place), map.room[place])).collect();
            path.reverse();
            routes.push(Route { path, is_open: [is_open, is_end_open] });
        }
    }
    routes
}

/// A *place* is an index into `region`.
struct Map<'a> {
    floor: &'a Floor,
    region: &'a [usize],
    /// Each place's distance from the walls.
    room: Vec<f64>,
}

impl Map<'_> {
    fn centre(&self, place: usize) -> DVec3 {
        self.floor.cells[self.region[place]].rest.centre
    }

    fn place(&self, cell: usize) -> usize {
        self.region.partition_point(|&other| other < cell)
    }

    /// Dijkstra's search: each place's cost, and the place before it.
    fn spread(
        &self,
        from: &[usize],
        price: impl Fn(usize) -> f64,
    ) -> (Vec<f64>, Vec<Option<usize>>) {
        let (mut costs, mut previous) =
            (vec![f64::MAX; self.region.len()], vec![None; self.region.len()]);
        from.iter().for_each(|&place| costs[place] = 0.0);
        // Floats that are not negative sort as their bits do.
        let mut pending: BinaryHeap<_> = from.iter().map(|&place| Reverse((0, place))).collect();
        while let Some(Reverse((bits, place))) = pending.pop() {
            if bits > costs[place].to_bits() {
                continue;
            }
            for next in self.floor.neighbours(self.region[place]).map(|cell| self.place(cell)) {
                let run = (self.centre(next) - self.centre(place)).with_y(0.0).length();
                let cost = costs[place] + run * price(next);
                if cost < costs[next] {
                    (costs[next], previous[next]) = (cost, Some(place));
                    pending.push(Reverse((cost.to_bits(), next)));
                }
            }
        }
        (costs, previous)
    }

    /// The place of an opening that is farthest from the walls.
    fn middle(&self, opening: &[usize]) -> usize {
        let places = || opening.iter().map(|&cell| self.place(cell));
        let mean = places().map(|place| self.centre(place)).sum::<DVec3>() / opening.len() as f64;
        let merit = |place: usize| self.room[place] - 0.5 * self.centre(place).distance(mean);
        places().max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or_default()
    }

    /// The middle of the far end, and not one of its corners.
    fn farthest(&self, from: &[usize]) -> usize {
        let (distance, _) = self.spread(from, |_| 1.0);
        let merit = |place: usize| match distance[place] {
            f64::MAX => 0.0,
            distance => distance + 2.0 * self.room[place],
        };
        (0..self.region.len()).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or_default()
    }
}
