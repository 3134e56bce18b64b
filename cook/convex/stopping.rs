//! Where on the ladder the search stops: at a budget, at a tolerance, or where a prop is near enough.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::cutting::{halves, is_divisible};
use super::form::{Form, Solidity};
use super::ladder::Ladder;
use super::merging::Partition;
use super::parameters::TUNED;
use super::part::{self, Part, Parts};
use super::problem::Problem;
use super::proof::{Proven, broken_rule};
use super::shaping::{self, with_twin, wrap};

/// After this many, the samples have evidently missed something, which only a proof of each part will find.
const MOST_FAILED_PROOFS: usize = 2;
/// A search gives up when it has, or foresees, this many atoms for each part that it may have, and at least the next.
const ATOMS_PER_PART: usize = 4;
const LEAST_ATOMS: usize = 256;

impl<'a> Ladder<'a> {
    /// The least error with at most `most` shapes. `None` if so few cannot keep out of the ball's way.
    pub fn best(&mut self, most: usize) -> Option<Proven> {
        let problem = self.problem;
        let parts = self.parts(most);
        let shaped = shaping::least_error(problem, &parts);
        let forms =
            shaped.forms.into_iter().flat_map(|(part, form)| with_twin(problem, part, form));
        Proven::of(problem.art, forms.collect(), problem.terms.ball, shaped.sampled)
    }

    /// Failing that, one shape round all the art, whatever passages it closes.
    pub fn best_or_blocking(&mut self, most: usize) -> Option<Proven> {
        let problem = self.problem;
        let expected = self.whole.misfit.worst;
        self.best(most).or_else(|| {
            Proven::of(problem.art, vec![wrap(problem, &self.whole)?], problem.terms.ball, expected)
        })
    }

    /// The fewest parts, up to `most`, that are near enough for a prop that moves. Art that a few more make exact gets those.
    pub fn near_enough(&mut self, most: usize) -> usize {
        let problem = self.problem;
        let is_near = |count: usize, rung: &Parts| {
            let worst = part::worst(rung) / problem.diagonal;
            let is_close = worst <= TUNED.near_worst && part::cost(rung).mean <= TUNED.near_mean;
            is_close || (count >= TUNED.usual_parts && worst <= TUNED.large_opening)
        };
        let fewest = (1..most).find(|&count| is_near(count, &self.rung(count))).unwrap_or(most);

        let generous = (2 * fewest + 2).min(TUNED.usual_parts).min(most);
        let is_exact = |parts: &Parts| part::worst(parts) <= problem.exact();
        let may_be_exact = !is_exact(&self.rung(fewest)) && is_exact(&self.atoms(fewest).parts);
        if may_be_exact && is_exact(&self.rung(generous)) { generous } else { fewest }
    }

    /// The fewest shapes that hold the tolerance, if at most `most` do.
    pub fn fewest_within(&mut self, tolerance: f64, most: usize) -> Option<Proven> {
        // Primitives are not fitted and are dear to gauge, so a walk along the rungs would take long and gain little.
        let few = if self.problem.terms.solidity == Solidity::Hulls { TUNED.tiers[1].0 } else { 1 };
        self.lowest_rung_within(tolerance, most.min(few))
            .or_else(|| self.each_within(tolerance, most))
    }

    /// The least budget, of those near the estimate, whose shapes hold it. So no budget is worse than the tolerance that gives as many parts.
    fn lowest_rung_within(&mut self, tolerance: f64, most: usize) -> Option<Proven> {
        let hopeful = TUNED.hopeful_estimate * tolerance;
        let is_hopeful = |&count: &usize| {
            (count == 1 || part::worst(&self.atoms(count).parts) <= hopeful)
                && part::worst(&self.rung(count)) <= hopeful
        };
        let guess = (1..=most).find(is_hopeful)?;
        // Twins come two at a time, so one number may fail where the next lower holds.
        let (mut below, mut lowest) = (Vec::new(), guess);
        for count in (1..=guess).rev() {
            if let Some(forms) =
                (count + 2 >= lowest).then(|| self.seemingly_within(count, tolerance)).flatten()
            {
                below.insert(0, forms);
                lowest = count;
            }
        }

        let problem = self.problem;
        let counts = std::iter::successors(Some(guess), |count| Some(count + 1 + count / 12));
        let above = counts
            .skip(1)
            .take_while(|&count| count <= most)
            .filter_map(|count| self.seemingly_within(count, tolerance));
        let mut tried = below.into_iter().chain(above).take(MOST_FAILED_PROOFS + 1);
        tried.find_map(|forms| Proven::within(problem.art, forms, problem.terms.ball, tolerance))
    }

    /// The shapes of a budget, if no sample of them is beyond the tolerance.
    fn seemingly_within(&mut self, count: usize, tolerance: f64) -> Option<Vec<Form>> {
        let problem = self.problem;
        let parts = Some(self.parts(count))
            .filter(|parts| part::worst(parts) <= TUNED.hopeless_estimate * tolerance)?;
        let shaped = shaping::least_error(problem, &parts);
        let keeps_rules =
            |(part, form): &(&Part, Form)| broken_rule(problem, part, form, tolerance).is_none();
        let holds = shaped.sampled <= tolerance
            && shaped.forms.len() == parts.len()
            && shaped.forms.iter().all(keeps_rules);
        holds.then(|| {
            shaped
                .forms
                .into_iter()
                .flat_map(|(part, form)| with_twin(problem, part, form))
                .collect()
        })
    }

    /// Among many parts, some estimate is always too low, and a higher rung would mend it only by chance. So the art is cut and
    /// merged with the tolerance as the limit, and each part is proven on its own, and cut again if it fails. Then parts are merged, or
    /// shared out among their neighbours, for as long as the result is proven.
    fn each_within(&mut self, tolerance: f64, most: usize) -> Option<Proven> {
        let problem = self.problem;
        let trusted = TUNED.trusted_estimate * tolerance;
        let mut atoms = self.atoms(2).clone();
        let most_atoms = (ATOMS_PER_PART * most.min(TUNED.most_parts / 2))
            .max(LEAST_ATOMS)
            .max(2 * part::count(&atoms.parts));
        for cuts in (6..).map(|doublings| 1 << doublings) {
            if atoms.parts.iter().map(|atom| atoms_foreseen(atom, tolerance)).sum::<usize>()
                > most_atoms
            {
                return None;
            }
            if !atoms.cut(problem, cuts, trusted) {
                break;
            }
        }
        let mut partition = Partition::new(problem, atoms.parts);
        partition.limit = trusted;
        while partition.merge(&|_| true) {}

        let (mut pending, mut holding) = (partition.parts(), Vec::new());
        while !pending.is_empty() {
            if part::count(&holding) + part::count(&pending) > most_atoms {
                return None;
            }
            let (held, failed): (Parts, Parts) =
                pending.into_par_iter().partition(|part| proven(problem, part, tolerance).is_ok());
            holding.extend(held);
            let halved = |part: &Arc<Part<'a>>| {
                let point = proven(problem, part, tolerance).as_ref().err()?;
                is_divisible(problem, part).then(|| halves(problem, part, *point))
            };
            pending = failed.par_iter().map(halved).collect::<Option<Vec<Parts>>>()?.concat();
        }

        let mut partition = Partition::new(problem, holding);
        partition.limit = TUNED.hopeless_estimate * tolerance;
        let holds = |union: &Part| proven(problem, union, tolerance).is_ok();
        while partition.merge(&holds) {}
        partition.dissolve(&holds);
        while partition.merge(&holds) {}

        let mut forms = Vec::new();
        for part in partition.parts() {
            forms.extend(with_twin(
                problem,
                &part,
                proven(problem, &part, tolerance).clone().ok()?,
            ));
        }
        (forms.len() <= most)
            .then(|| Proven::within(problem.art, forms, problem.terms.ball, tolerance))?
    }
}

/// It is remembered, so the tolerance must not change.
fn proven<'a>(problem: &Problem, part: &'a Part, tolerance: f64) -> &'a Result<Form, DVec3> {
    part.proven.get_or_init(|| shaping::within(problem, part, tolerance))
}

/// A low guess. The error of a patch of curved wall falls as its area does, and flat-sided art is exact by the time that
/// each part has only a few faces.
fn atoms_foreseen(part: &Part, tolerance: f64) -> usize {
    part.copies * ((part.misfit.worst / tolerance) as usize).min(part.facets().count() / 2).max(1)
}
