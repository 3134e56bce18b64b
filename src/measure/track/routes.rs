//! The middle ways across one floor, as cheapest paths that shun its walls.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use glam::DVec3;

use super::floor::{Beside, Floor};

/// With more ports than this, each is joined to the first alone and not to every other.
const MOST_PAIRED_PORTS: usize = 4;

/// The ball's centre at each step, and how far it could move before it met a wall.
pub type Route = Vec<(DVec3, f64)>;

pub fn across(floor: &Floor, region: &[usize]) -> Vec<Route> {
    let is_wall = |beside: &Beside| matches!(beside, Beside::Wall(_));
    let at_wall = |place: &usize| floor.cells[region[*place]].beside.iter().any(is_wall);
    let walls: Vec<usize> = (0..region.len()).filter(at_wall).collect();
    if walls.is_empty() {
        return Vec::new();
    }
    let mut map = Map { floor, region, room: Vec::new() };
    map.room = map.spread(&walls, |_| 1.0).0;

    let mut ends: Vec<usize> =
        floor.openings(region).iter().map(|cells| map.middle(cells)).collect();

    if ends.is_empty() {
        // Otherwise it is a hollow in a shell, which no ball can enter.
        if !region.iter().any(|&cell| floor.cells[cell].is_under_sky) {
            return Vec::new();
        }
        ends.push(map.farthest(&[0]));
    }
    if let [only] = ends[..] {
        ends.push(map.farthest(&[only]));
    }
    let starts = if ends.len() > MOST_PAIRED_PORTS { 1 } else { ends.len() - 1 };
    let mut routes = Vec::new();
    for (index, &start) in ends[..starts].iter().enumerate() {
        let (_, previous) = map.spread(&[start], |place| (map.room[place] + floor.pitch).powi(-4));
        for &end in &ends[index + 1..] {
            let mut places: Vec<usize> = successors(Some(end), |&place| previous[place]).collect();
            places.reverse();
            if !map.is_on_bank(&places) {
                routes.push(
                    places.iter().map(|&place| (map.centre(place), map.room[place])).collect(),
                );
            }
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

    /// Whether a path runs or ends across a slope of over 40°: along a wall that is gentle enough to be a chute.
    fn is_on_bank(&self, path: &[usize]) -> bool {
        let lean = |near: &[usize]| {
            let side =
                (self.centre(near[2]) - self.centre(near[0])).cross(DVec3::Y).normalize_or_zero();
            let normal = self.floor.cells[self.region[near[1]]].rest.normal;
            normal.dot(side).abs() / normal.y
        };
        let leans: Vec<bool> = path.windows(3).map(|near| lean(near) > 0.84).collect();
        let is_mostly =
            |leans: &[bool]| 2 * leans.iter().filter(|&&leans| leans).count() >= leans.len();
        let end = leans.len().min(5);
        [&leans[..], &leans[..end], &leans[leans.len() - end..]].into_iter().any(is_mostly)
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
