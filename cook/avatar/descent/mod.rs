//! Stochastic gradient descent on a garment's colliders, hit radii and skin weights together.
//!
//! A step plays two recordings with a population of perturbed sizes. Springs are chaotic, so the gradient in the sizes is
//! estimated from mirrored pairs of the population (Salimans et al. 2017, "Evolution strategies as a scalable alternative
//! to reinforcement learning"). That also smooths the cost, so that no set-up wins by a lucky bounce. The gradient in
//! the weights is exact.

mod adam;
mod multipliers;

use std::array::from_fn;

use fastrand::Rng;
use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use crate::avatar::colliders::Sizes;
use crate::avatar::objective::CostTerms;
use crate::avatar::objective::Player;
use crate::avatar::objective::{BATCHES, Objective};
use crate::avatar::objective::{POPULATION, Population, to_lanes};
use crate::avatar::rigging::Rigging;
use crate::avatar::weights::Blend;
use crate::error::Result;
use adam::Adam;
pub use multipliers::Multipliers;

/// Recordings in a step, which is as many threads as it can use.
const TRIALS_PER_STEP: usize = 2;
/// A collider's worth is found by leaving it out of this many lanes. With more, its neighbours would too often be gone too.
const MISSING_LANES: usize = 3;
/// An estimate for one probe of a population through a recording, in nanoseconds.
const PROBE_WORK: u64 = 8000;
/// However little or much work there is. Past the second, a small garment gains nothing.
const STEPS: [usize; 2] = [20, 200];

// All of these are tuned. Lengths are in metres on an adult. The rates are those of the first step, and fall evenly to nothing.
const SIZE_RATE: f32 = 0.004;
const SHARE_RATE: f32 = 0.04;
const SMOOTHING_RATE: f32 = 0.02;
/// The population's spread is the first, and so much more at the first step.
const SPREAD: [f32; 2] = [0.003, 0.008];
/// The sum of the dual rates over a descent, and the most for one step.
const DUAL_RATE: [f32; 2] = [20.0, 0.1];
/// The most that a pair's difference in cost counts for. A chain that flips in one lane would drown all the others.
const MOST_RISE: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Schedule {
    /// Of the garment's work.
    pub share: f32,
    /// Scales the rates.
    pub vigour: f32,
    /// Afterward, it is tried without the made colliders that cure less than this.
    pub collider_price: Option<f32>,
}

pub struct Descent<'a> {
    objective: &'a Objective<'a>,
    rigging: &'a Rigging,
    sizes: &'a Sizes,
    player: Player<'a>,
    /// For each size, the patches that it acts on.
    patches: Vec<Vec<usize>>,
    /// The unknowns, which start as the rigging has them.
    values: Vec<f32>,
    blend: Option<&'a mut Blend>,
    multipliers: &'a mut Multipliers,
}

/// A population in one recording.
struct Rollout {
    /// Scaled: the population's mean, and the author's.
    terms: [CostTerms<f32>; 2],
    /// For each patch and lane.
    costs: Vec<[f32; POPULATION]>,
    in_shares: Vec<f32>,
}

impl<'a> Descent<'a> {
    pub fn new(
        objective: &'a Objective<'a>,
        rigging: &'a Rigging,
        sizes: &'a Sizes,
        blend: Option<&'a mut Blend>,
        multipliers: &'a mut Multipliers,
    ) -> Self {
        let mut values = sizes.start.clone();
        sizes.project(&mut values);
        let patches =
            sizes.springs.iter().map(|springs| objective.patches.moved_by(springs)).collect();
        let player = Player::new(objective.recorder, rigging);
        Self { objective, rigging, sizes, player, patches, values, blend, multipliers }
    }

    /// Returns the sizes, and then the pruned ones if they differ. It leaves the weights in the blend. `work` is the garment's,
    /// in nanoseconds.
    pub fn run(mut self, schedule: Schedule, work: f32) -> Result<Vec<Vec<f32>>> {
        let objective = self.objective;
        let trial_work = self.player.work() + PROBE_WORK * objective.batch(0).len() as u64;
        let steps = (schedule.share * work) as usize / (TRIALS_PER_STEP * trial_work as usize);
        let steps = steps.clamp(STEPS[0], STEPS[1]);

        let mut random = Rng::with_seed(self.values.len() as u64);
        let mut order = Vec::new();
        let mut on_sizes = Adam::new(self.values.len());
        let mut on_shares = Adam::new(self.blend.as_ref().map_or(0, |it| it.shares.len()));
        for step in 0..steps {
            let left = schedule.vigour * (1.0 - step as f32 / steps as f32);
            let draw = |_| {
                if order.is_empty() {
                    order.extend(0..objective.trials.len());
                    random.shuffle(&mut order);
                }
                (order.pop().unwrap_or(0), random.fork())
            };
            let drawn = Vec::from_iter((0..TRIALS_PER_STEP).map(draw));
            let spread = objective.stature * (SPREAD[0] + SPREAD[1] * left);
            let estimate =
                |(trial, random): &(usize, Rng)| self.estimate(*trial, spread, random.clone());
            let estimates: Vec<_> = drawn.par_iter().map(estimate).collect::<Result<_>>()?;

            let in_sizes = sum(estimates.iter().map(|(_, in_sizes)| &in_sizes[..]));
            on_sizes.step(&mut self.values, &in_sizes, SIZE_RATE * objective.stature * left);
            self.sizes.project(&mut self.values);
            if let Some(blend) = &mut self.blend {
                let in_shares = sum(estimates.iter().map(|(outcome, _)| &outcome.in_shares[..]));
                on_shares.step(&mut blend.shares, &in_shares, SHARE_RATE * left);
                blend.relax(SMOOTHING_RATE * left);
            }
            for ((trial, _), (outcome, _)) in drawn.iter().zip(&estimates) {
                self.multipliers.hear(*trial, outcome.terms);
            }
            self.multipliers.ascend(objective, (DUAL_RATE[0] / steps as f32).min(DUAL_RATE[1]));
        }
        let pruned = schedule.collider_price.map(|price| self.pruned(price)).transpose()?;
        let pruned = pruned.filter(|pruned| *pruned != self.values);
        Ok([self.values].into_iter().chain(pruned).collect())
    }

    /// With the gradient in the sizes, up to a factor.
    fn estimate(&self, trial: usize, spread: f32, mut random: Rng) -> Result<(Rollout, Vec<f32>)> {
        let mut sign = |_| if random.bool() { 1.0 } else { -1.0 };
        let directions: [Vec<f32>; POPULATION / 2] =
            from_fn(|_| self.values.iter().map(&mut sign).collect());
        let member = |lane: usize| {
            let by = if lane.is_multiple_of(2) { spread } else { -spread };
            let mut moved = Vec::from_iter(
                self.values
                    .iter()
                    .zip(&directions[lane / 2])
                    .map(|(value, sign)| value + by * sign),
            );
            self.sizes.project(&mut moved);
            moved
        };
        let outcome = self.play(trial, from_fn(member), random.u32(..BATCHES as u32) as usize)?;
        let derivative = |at: usize| {
            let costs = self.costs_of(at, &outcome);
            let rises = costs
                .as_chunks()
                .0
                .iter()
                .map(|[ahead, behind]| (ahead - behind).clamp(-MOST_RISE, MOST_RISE));
            rises.zip(&directions).map(|(rise, direction)| rise * direction[at]).sum()
        };
        let in_sizes = (0..self.values.len()).map(derivative).collect();
        Ok((outcome, in_sizes))
    }

    /// Switches off the made colliders that cure less than `price`. Each is missing from some lanes of every recording, and is
    /// worth what those cost more than the others.
    fn pruned(&self, price: f32) -> Result<Vec<f32>> {
        let radii = Vec::from_iter(self.sizes.sphere_radii());
        let of_trial = |trial: usize| {
            let mut random = Rng::with_seed(trial as u64);
            let mut members: [Vec<f32>; POPULATION] = from_fn(|_| self.values.clone());
            for &at in &radii {
                (0..MISSING_LANES)
                    .for_each(|_| members[random.u32(..POPULATION as u32) as usize][at] = 0.0);
            }
            let outcome = self.play(trial, members.clone(), trial % BATCHES)?;
            let worth = |&at: &usize| {
                let costs = self.costs_of(at, &outcome);
                let mean = |is_missing: bool| {
                    let own =
                        (0..POPULATION).filter(|&lane| (members[lane][at] == 0.0) == is_missing);
                    own.clone().map(|lane| costs[lane]).sum::<f32>() / own.count().max(1) as f32
                };
                mean(true) - mean(false)
            };
            Ok(Vec::from_iter(radii.iter().map(worth)))
        };
        let trials = self.objective.trials.len();
        let worths: Vec<_> = (0..trials).into_par_iter().map(of_trial).collect::<Result<_>>()?;
        let mut pruned = self.values.clone();
        for (&at, worth) in radii.iter().zip(sum(worths.iter().map(Vec::as_slice))) {
            if worth < price * trials as f32 {
                pruned[at] = 0.0;
            }
        }
        Ok(pruned)
    }

    /// For each lane, the cost of all that one size acts on.
    fn costs_of(&self, size: usize, outcome: &Rollout) -> [f32; POPULATION] {
        let add = |sum: [f32; POPULATION], &patch: &usize| {
            from_fn(|lane| sum[lane] + outcome.costs[patch][lane])
        };
        self.patches[size].iter().fold([0.0; _], add)
    }

    fn play(&self, trial: usize, members: [Vec<f32>; POPULATION], batch: usize) -> Result<Rollout> {
        dispatch!(Level::new(), simd => self.play_with(simd, trial, members, batch))
    }

    fn play_with<S: Simd>(
        &self,
        simd: S,
        index: usize,
        members: [Vec<f32>; POPULATION],
        batch: usize,
    ) -> Result<Rollout> {
        let objective = self.objective;
        let trial = &objective.trials[index];
        let tunings =
            members.map(|values| self.sizes.tuning(&values, &self.player, trial.recording.runtime));
        let performance = self.player.play::<Population<S>>(simd, trial.recording, &tunings)?;

        let probes = objective.batch(batch);
        let weights = Vec::from_iter(probes.iter().map(|(_, probe)| match &self.blend {
            Some(blend) => probe.sample.face.map(|vertex| blend.weights(vertex)),
            None => probe.weights(self.rigging),
        }));
        let prices = self.multipliers.prices(objective, index);
        let measurement = objective.measurement(trial, &self.player, &performance);
        let (by_patch, in_weights) =
            measurement.of(&probes, &weights, self.blend.as_ref().map(|_| prices));

        let corners = probes
            .iter()
            .zip(&in_weights)
            .flat_map(|((_, probe), it)| probe.sample.face.into_iter().zip(it));
        Ok(Rollout {
            terms: [CostTerms::sum(&by_patch).mean(), trial.authored_by_batch[batch]]
                .map(|it| it.times(trial.scales)),
            costs: by_patch.iter().map(|terms| to_lanes(terms.cost(prices))).collect(),
            in_shares: self.blend.as_ref().map_or(Vec::new(), |blend| blend.gradient(corners)),
        })
    }
}

/// Of vectors of one length.
fn sum<'v>(mut vectors: impl Iterator<Item = &'v [f32]>) -> Vec<f32> {
    let mut sum = vectors.next().unwrap_or_default().to_vec();
    vectors.for_each(|vector| sum.iter_mut().zip(vector).for_each(|(sum, part)| *sum += part));
    sum
}
