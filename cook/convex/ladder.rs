//! The parts that the search finds for each number of them.
//!
//! The numbers are taken in *tiers*: 2 to 8, 9 to 32, and then by doubling. For a tier, the art is cut into several times as
//! many atoms as it has parts. Those are merged down through the tier, and each partition on the way is a *rung*. Cutting too
//! far and merging back finds what a greedy cut cannot, such as the one top of a table.
//!
//! What a number gives does not depend on what else was asked. So a budget, a tolerance and a curve all read the same parts.

use std::sync::Arc;

use rayon::prelude::*;

use super::cutting::Atoms;
use super::merging::Partition;
use super::objective::cheapest;
use super::parameters::TUNED;
use super::part::{self, Part, Parts};
use super::problem::Problem;
use super::refining::refined;
use super::skin::Group;

/// In the objective: fewer parts are taken if more gain no more than this.
const LEAST_GAIN: f64 = 0.002;

pub struct Ladder<'a> {
    pub problem: &'a Problem<'a>,
    /// All of the art as one part.
    pub whole: Arc<Part<'a>>,
    /// Before any cut, and then for each tier so far.
    atoms: Vec<Atoms<'a>>,
    /// For each tier that has been merged, by rising number of parts.
    rungs: Vec<Option<Vec<Parts<'a>>>>,
}

impl<'a> Ladder<'a> {
    /// `None` if the art has no extent.
    pub fn new(problem: &'a Problem<'a>, groups: &'a [Group<'a>]) -> Option<Self> {
        let atoms = Atoms::of(problem, groups);
        let spans = problem.mirror.is_some();
        let whole = match &atoms.parts[..] {
            [only] if only.copies == 1 => only.clone(),
            all => Part::new(
                problem,
                all.iter().flat_map(|atom| &atom.cells).cloned().collect(),
                spans,
                &[],
            )?,
        };
        Some(Self { problem, whole, atoms: vec![atoms], rungs: Vec::new() })
    }

    /// Those from which `count` parts are merged. No rung of theirs has a lower estimate.
    pub fn atoms(&mut self, count: usize) -> &Atoms<'a> {
        let tier = tier_of(count);
        while self.atoms.len() <= tier + 1 {
            let mut atoms = self.atoms[self.atoms.len() - 1].clone();
            atoms.cut(self.problem, terms_of(self.atoms.len() - 1).1, self.problem.exact());
            self.atoms.push(atoms);
        }
        &self.atoms[tier + 1]
    }

    /// The best rung with at most `most` parts.
    pub fn rung(&mut self, most: usize) -> Parts<'a> {
        let (problem, whole) = (self.problem, vec![self.whole.clone()]);
        if most == 1 || self.whole.misfit.worst <= problem.exact() {
            return whole;
        }
        let tier = tier_of(most);
        let atoms = self.atoms(most).parts.clone();
        self.rungs.resize(self.rungs.len().max(tier + 1), None);
        let rungs = self.rungs[tier].get_or_insert_with(|| merged_down(problem, atoms, tier));

        let few_enough = rungs.iter().filter(|rung| part::count(rung) <= most);
        let priced = [&whole]
            .into_iter()
            .chain(few_enough)
            .map(|rung| (part::cost(rung).objective(problem), rung));
        cheapest(priced, |_| LEAST_GAIN).map_or(whole.clone(), |(_, rung)| rung.clone())
    }

    /// Those of a budget. Merges alone may leave parts that are no better than fewer, as on a ring, so the fullest rung is refined as well
    /// as the best.
    pub fn parts(&mut self, most: usize) -> Parts<'a> {
        let (problem, best) = (self.problem, self.rung(most));
        if most == 1 || part::worst(&best) <= problem.exact() {
            return best;
        }
        let rungs = self.rungs[tier_of(most)].iter().flatten();
        let fullest = rungs
            .rev()
            .find(|rung| part::count(rung) <= most)
            .filter(|rung| part::count(rung) > part::count(&best));
        let starts = Vec::from_iter([best].into_iter().chain(fullest.cloned()));
        let refined: Vec<Parts> =
            starts.into_par_iter().map(|start| refined(problem, start, most)).collect();
        let priced =
            refined.into_iter().map(|parts| (part::cost(&parts).objective(problem), parts));
        cheapest(priced, |_| LEAST_GAIN).map(|(_, parts)| parts).unwrap_or_default()
    }
}

fn merged_down<'a>(problem: &'a Problem<'a>, atoms: Parts<'a>, tier: usize) -> Vec<Parts<'a>> {
    let bottom = tier.checked_sub(1).map_or(2, |below| terms_of(below).0 + 1);
    let (top, _) = terms_of(tier);
    let mut partition = Partition::new(problem, atoms);
    let mut rungs = Vec::new();
    loop {
        rungs.extend((partition.count() <= top).then(|| partition.parts()));
        // What costs nothing is merged, however few parts that leaves.
        partition.limit = if partition.count() > bottom { f64::MAX } else { problem.exact() };
        if !partition.merge(&|_| true) {
            rungs.reverse();
            return rungs;
        }
    }
}

fn tier_of(count: usize) -> usize {
    (0..).find(|&tier| terms_of(tier).0 >= count.min(TUNED.most_parts)).unwrap_or(0)
}

/// A tier's greatest number of parts, and its number of cuts.
fn terms_of(tier: usize) -> (usize, usize) {
    let [_, (top, cuts)] = TUNED.tiers;
    let doubled = || (top << (tier - 1), cuts + 2 * ((top << (tier - 1)) - top));
    TUNED.tiers.get(tier).copied().unwrap_or_else(doubled)
}
