//! Lowers the greatest error of a partition without adding to its parts, by local search.
//!
//! A bad part is mended in one of two ways:
//!
//! - *Split and merge*: it is cut in two, and the cheapest pair anywhere is merged. That may hand one half to
//!   a neighbour, or move a hull to where it is needed more.
//! - *Recut*: it is joined with a neighbour, and the union is cut by a better plane.

use std::sync::Arc;

use forge_geometry::Plane;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::part::{Part, estimate};
use super::partition::{PartId, Partition};
use super::split;

/// This many parts are tried, if they have this share of the worst error. Twice as many, down to 0.6, give
/// props 1% less error in a quarter more time.
const MOST_MENDED: usize = 3;
const NEARLY_WORST: f64 = 0.85;
/// A part is recut with this many neighbours: those whose union with it fits best. By judgement.
const MOST_NEIGHBOURS: usize = 4;
/// A move must lower the error of its parts to this share, or the search would crawl.
const GAIN: f64 = 0.97;

pub struct Improver {
    /// Parts that no cut of their own has mended, and pairs that no recut has.
    tried: FxHashSet<(PartId, PartId)>,
    /// The number of plane searches that may still be made.
    pub effort: usize,
}

impl Improver {
    pub fn new(effort: usize) -> Self {
        Self { tried: FxHashSet::default(), effort }
    }

    /// Goes on until the error is within `enough`, no move helps, or the effort is spent.
    pub fn improve(&mut self, partition: &mut Partition, enough: f64) {
        while self.effort > 0 {
            let worst = partition.error();
            if worst <= enough {
                return;
            }
            // Mending a part that is nearly as bad makes room for the worst.
            let mut bad: Vec<(PartId, f64)> =
                partition.iter().map(|(id, part)| (id, part.error)).collect();
            bad.retain(|&(_, error)| error > NEARLY_WORST * worst);
            bad.sort_by(|a, b| b.1.total_cmp(&a.1));
            if !bad.into_iter().take(MOST_MENDED).any(|(id, _)| self.mend(partition, id)) {
                return;
            }
        }
    }

    fn mend(&mut self, partition: &mut Partition, id: PartId) -> bool {
        let Some(part) = partition.get(id).cloned().filter(|part| !part.is_round) else {
            return false;
        };
        let goal = GAIN * part.error;
        self.split_and_merge(partition, id, &part, goal) || self.recut(partition, id, &part, goal)
    }

    fn may_try(&mut self, a: PartId, b: PartId) -> bool {
        let is_new = self.effort > 0 && self.tried.insert((a.min(b), a.max(b)));
        self.effort -= usize::from(is_new);
        is_new
    }

    fn split_and_merge(
        &mut self,
        partition: &mut Partition,
        id: PartId,
        part: &Part,
        goal: f64,
    ) -> bool {
        if !self.may_try(id, id) {
            return false;
        }
        let Some(halves) = split::by_error(partition.problem, part, &[], goal) else {
            return false;
        };
        // Pairs that are priced before the copy is made stay priced if it is dropped.
        if let Some((pair, _)) = partition.take_cheapest(goal) {
            partition.restore(pair);
        }
        let mut trial = partition.clone();
        trial.replace(&[id], halves);
        if trial.count() > partition.count() {
            let Some((pair, union)) = trial.take_cheapest(goal) else { return false };
            trial.replace(&pair.ids, [union]);
        }
        *partition = trial;
        true
    }

    fn recut(
        &mut self,
        partition: &mut Partition,
        id: PartId,
        part: &Arc<Part>,
        goal: f64,
    ) -> bool {
        let problem = partition.problem;
        let union_error = |other: PartId| {
            let neighbour =
                partition.get(other).filter(|it| it.error <= part.error && !it.is_round)?;
            let points = [&part.points[..], &neighbour.points].concat();
            Some((
                estimate(problem, &points, &part.witnesses, goal, f64::MAX),
                other,
                neighbour.clone(),
            ))
        };
        let untried = |other: &PartId| !self.tried.contains(&(id.min(*other), id.max(*other)));
        let mut neighbours: Vec<_> = partition
            .near(id, part.error)
            .into_iter()
            .filter(untried)
            .filter_map(union_error)
            .collect();
        neighbours.sort_by(|a, b| a.0.total_cmp(&b.0));
        let passed_over = neighbours.split_off(neighbours.len().min(MOST_NEIGHBOURS));
        self.tried.extend(passed_over.iter().map(|&(_, other, _)| (id.min(other), id.max(other))));

        // Two at a time, whatever the number of threads.
        for some in neighbours.chunks(2) {
            let some: Vec<_> =
                some.iter().filter(|(_, other, _)| self.may_try(id, *other)).collect();
            let recut = |(_, other, neighbour): &&(f64, PartId, Arc<Part>)| {
                let union = Part::union(problem, part, neighbour)?;
                Some((*other, split::by_error(problem, &union, &borders(part, neighbour), goal)?))
            };
            let error = |halves: &[Arc<Part>]| halves.iter().map(|it| it.error).fold(0.0, f64::max);
            let found: Vec<_> = some.par_iter().filter_map(recut).collect();
            if let Some((other, halves)) =
                found.into_iter().min_by(|a, b| error(&a.1).total_cmp(&error(&b.1)))
            {
                partition.replace(&[id, other], halves);
                return true;
            }
        }
        false
    }
}

/// The earlier cut that best parts the two, if any does.
fn borders(a: &Part, b: &Part) -> Vec<Plane> {
    let overlap = |plane: &Plane| {
        let (a_low, a_high) = plane.span(&a.points);
        let (b_low, b_high) = plane.span(&b.points);
        (a_high.abs() + b_low.abs()) / (a_high.max(b_high) - a_low.min(b_low))
    };
    let sides = a.cells.iter().flat_map(|cell| cell.region.planes());
    let best = sides.map(|plane| (overlap(plane), *plane)).min_by(|a, b| a.0.total_cmp(&b.0));
    Vec::from_iter(best.map(|(_, plane)| plane))
}
