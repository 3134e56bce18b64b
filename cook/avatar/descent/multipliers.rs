//! Keeps the limits of `objective` during a descent, by an augmented Lagrangian whose multipliers follow running means.

use std::array::from_fn;

use crate::avatar::objective::CostTerms;
use crate::avatar::objective::{Objective, Verdict};
/// The weight of the augmenting term, and the price of an edge's overstretch for each unit of its multiplier. Tuned.
const AUGMENTATION: f32 = 2.0;
const STRETCH_PRICE: f32 = 20.0;

#[derive(Clone)]
pub struct Multipliers {
    /// For each recording, the scaled terms of its last estimate: the rigging's, and the author's.
    latest: Vec<[CostTerms<f32>; 2]>,
    /// In the order of [`Objective::excesses`].
    values: [f32; 4],
    excesses: [f32; 4],
}

impl Multipliers {
    pub fn new(objective: &Objective) -> Self {
        let latest = objective.trials.iter().map(|it| [it.authored.times(it.scales); 2]).collect();
        Self { latest, values: [0.0; 4], excesses: [0.0; 4] }
    }

    pub fn hear(&mut self, trial: usize, terms: [CostTerms<f32>; 2]) {
        self.latest[trial] = terms;
    }

    /// A step of dual ascent.
    pub fn ascend(&mut self, objective: &Objective, rate: f32) {
        self.excesses = objective.excesses(Verdict::of(&self.latest));
        for (value, excess) in self.values.iter_mut().zip(self.excesses) {
            *value = (*value + rate * excess).max(0.0);
        }
    }

    /// Of the unscaled terms in one recording. One that is worse than the author's counts twice.
    pub fn prices(&self, objective: &Objective, trial: usize) -> CostTerms<f32> {
        let [too_still, too_lively, jitter, stretch] =
            from_fn(|at| (self.values[at] + AUGMENTATION * self.excesses[at]).max(0.0));
        let [own, authored] = self.latest[trial];
        let prices = CostTerms {
            sunk: if own.sunk > authored.sunk { 2.0 } else { 1.0 },
            strayed: 1.0,
            sway: too_lively - too_still,
            jitter,
            overstretch: STRETCH_PRICE * stretch,
            overstretched: 0.0,
        };
        prices.times(objective.trials[trial].scales)
    }
}
