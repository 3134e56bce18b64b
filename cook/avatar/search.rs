//! Stochastic local search for one spring group's set-up.
//!
//! In: a group, the training motions, and for each round some work and some colliders. Out: the set-up of
//! least `cost` that was met.
//!
//! A round is a walk by *threshold accepting* (Dueck and Scheuer 1990), a relative of simulated annealing. A step:
//!
//! 1. draws a sampled frame, and a probe in it, in proportion to their clipping;
//! 2. proposes [`LANES`] moves against that penetration, and screens them in that take alone;
//! 3. evaluates the best in all the training motions, and accepts it if its cost is under a threshold.
//!
//! A share of the steps, [`UNTARGETED_SHARE`], makes any move in place of 2.
//!
//! It departs from the paper in that the threshold is random, and relative to the current cost. With t
//! running from 0 to 1 over the walk, and u uniform in [0, 1):
//!
//! ```text
//! threshold = cost · (1 + UPHILL_SHARE · max(1 − 1.25 t, 0) · u²)
//! ```
//!
//! Work is counted from estimates in nanoseconds and never timed, so that the bytes repeat. For what
//! *tuned* means, see `cost`.

use std::sync::Arc;

use fastrand::Rng;
use glam::Affine3A;

use super::cost::{CostTerm, Score, depth_penalty};
use super::evaluate::{Evaluation, Evaluator};
use super::group::{SetUp, SpringGroup};
use super::propose::{Allowance, Penetration, Proposer, SettledPose, draw_weighted};
use super::training::{Kind, LANES, TrainingMotions};
use crate::error::Result;

/// The highest threshold. A greedy search stalls with hair that still passes through the chest. Tuned.
const UPHILL_SHARE: f32 = 0.02;
/// The user's clips together weigh this many times as much as the built-in motions. Tuned.
const CLIP_PRIORITY: f32 = 20.0;
/// Of the allowances, when no clip is given. Tuned: at 0.8, sway and jitter overshot in the real motions.
const LEEWAY_WITHOUT_CLIPS: f32 = 0.7;
/// The share of moves that aim at no penetration. Tuned.
const UNTARGETED_SHARE: f32 = 0.15;
/// An estimate of drawing and proposing, in nanoseconds.
const STEP_WORK: u64 = 100_000;
/// Many moves come to nothing, for want of a collider or of room.
const TRIES_PER_LANE: usize = 4;
/// In metres. A probe is not every vertex, so this is well inside the 2 mm that a fit may drift.
const MOST_DRIFT: f32 = 0.0012;
/// Putting authored colliders back may raise the cost by this factor in all. By judgement.
const RESTORING_SLACK: f32 = 1.01;

const KINDS: [Kind; 2] = [Kind::Clips, Kind::BuiltIn];

/// Every node's world matrix, as `[batch][sample][node]`.
pub type SampledWorlds = Vec<Vec<Vec<Affine3A>>>;

pub struct Search<'a> {
    pub group: &'a SpringGroup<'a>,
    motions: &'a TrainingMotions,
    /// For each batch that moves.
    evaluators: Vec<Evaluator<'a>>,
    stills: Vec<Evaluator<'a>>,
    /// For each of [`KINDS`].
    pub terms: [CostTerm; 2],
    proposer: Proposer<'a>,
    best: Candidate,
}

#[derive(Clone)]
struct Candidate {
    set_up: SetUp,
    /// For each evaluator.
    evaluations: Vec<Arc<Evaluation>>,
}

impl<'a> Search<'a> {
    /// Starts from the authored set-up. Its terms lack the avatar's part.
    pub fn new(group: &'a SpringGroup, motions: &'a TrainingMotions) -> Result<Self> {
        let [mut evaluators, mut stills] = [Vec::new(), Vec::new()];
        let mut evaluations = Vec::new();
        let mut settled = Vec::new();
        for batch in &motions.batches {
            let (evaluator, evaluation) = Evaluator::new(group, batch)?;
            if batch.kind == Kind::Stills {
                let poses =
                    (0..batch.samples.len()).map(|sample| evaluator.pose(&evaluation, sample));
                settled.extend(poses.map(|pose| SettledPose::new(group, &pose)));
                stills.push(evaluator);
            } else {
                evaluators.push(evaluator);
                evaluations.push(Arc::new(evaluation));
            }
        }
        let best = Candidate { set_up: group.authored.clone(), evaluations };
        // Seeded by the group's place in the file, so that threads do not matter.
        let proposer = Proposer { group, settled, random: Rng::with_seed(group.entry() as u64) };
        let terms = cost_terms(motions, scores_by_kind(&evaluators, &best));
        Ok(Self { group, motions, evaluators, stills, terms, proposer, best })
    }

    pub fn set_up(&self) -> &SetUp {
        &self.best.set_up
    }

    /// Of the best set-up, without the price of its colliders.
    pub fn cost(&self) -> f32 {
        self.cost_of(&self.best)
    }

    /// Of the best set-up, for each of [`KINDS`].
    pub fn scores(&self) -> [Score; 2] {
        scores_by_kind(&self.evaluators, &self.best)
    }

    /// What is left to cure.
    pub fn clipping(&self) -> f32 {
        self.terms
            .iter()
            .zip(self.scores())
            .map(|(term, score)| term.weight * (score.clipping + score.harm))
            .sum()
    }

    /// Goes on from this set-up, whatever it costs.
    pub fn restart_from(&mut self, set_up: SetUp) -> Result<()> {
        let evaluate = |evaluator: &mut Evaluator| Ok(Arc::new(evaluator.evaluate(&set_up, None)?));
        let evaluations = self.evaluators.iter_mut().map(evaluate).collect::<Result<_>>()?;
        self.best = Candidate { set_up, evaluations };
        Ok(())
    }

    /// What another set-up would cost. Endless if it drifts.
    pub fn cost_with(&mut self, set_up: SetUp) -> Result<f32> {
        let evaluated = self.evaluate_under(f32::MAX, set_up, &self.best.clone(), 0, &|_| 0.0)?;
        Ok(evaluated.map_or(f32::INFINITY, |candidate| self.cost_of(&candidate)))
    }

    /// Writes where the best set-up puts the group's nodes.
    pub fn publish(&self, worlds: &mut SampledWorlds) {
        for ((evaluator, evaluation), samples) in
            self.evaluators.iter().zip(&self.best.evaluations).zip(worlds)
        {
            for (sample, worlds) in samples.iter_mut().enumerate() {
                let moved = self.group.nodes.iter().zip(evaluator.pose(evaluation, sample).moved);
                moved.for_each(|(&node, world)| worlds[node] = world);
            }
        }
    }

    /// The panels of a skirt hang between springs, so each must know what has become of its neighbours.
    pub fn follow(&mut self, worlds: &SampledWorlds) -> Result<()> {
        let mut others = self.group.probes.iter().flat_map(|probe| &probe.other);
        if !others.any(|influence| self.group.rig.swaying.contains(&influence.node)) {
            return Ok(());
        }
        for (evaluator, samples) in self.evaluators.iter_mut().zip(worlds) {
            evaluator.follow(|sample| &samples[sample]);
        }
        self.restart_from(self.best.set_up.clone())
    }

    /// Threshold accepting, until `work` is spent or nothing clips.
    pub fn walk(&mut self, allowance: &Allowance, work: u64) -> Result<()> {
        let price = &|set_up: &SetUp| allowance.price_of(set_up);
        let priced = |search: &Self, it: &Candidate| search.cost_of(it) + price(&it.set_up);
        let mut current = self.best.clone();
        let end = self.work_done() + work;
        let mut steps = 0;
        // A step that proposes nothing does no counted work.
        while let Some(work_left) = end.checked_sub(self.work_done() + steps * STEP_WORK) {
            steps += 1;
            let Some((batch, sample)) = self.draw_sample(&current) else { break };
            let Some(set_up) = self.propose(&current, allowance, batch, sample)? else { continue };
            let threshold =
                threshold(priced(self, &current), work_left, work, &mut self.proposer.random);
            let Some(accepted) = self.evaluate_under(threshold, set_up, &current, batch, price)?
            else {
                continue;
            };
            if priced(self, &accepted) < priced(self, &self.best) {
                self.best = accepted.clone();
            }
            current = accepted;
        }
        Ok(())
    }

    /// Puts back the colliders of `start` that do no harm: they may serve in a motion that was not played.
    pub fn restore_colliders(&mut self, start: &SetUp) -> Result<()> {
        let threshold = RESTORING_SLACK * self.cost() + f32::MIN_POSITIVE;
        for unit in start.colliders.chunk_by(|a, b| a.goes_with(b)).rev() {
            if self.best.set_up.colliders.contains(&unit[0]) {
                continue;
            }
            let mut set_up = self.best.set_up.clone();
            set_up.colliders.splice(0..0, unit.iter().copied());
            if let Some(restored) =
                self.evaluate_under(threshold, set_up, &self.best.clone(), 0, &|_| 0.0)?
            {
                self.best = restored;
            }
        }
        Ok(())
    }

    fn work_done(&self) -> u64 {
        self.evaluators.iter().chain(&self.stills).map(|evaluator| evaluator.work).sum()
    }

    /// A batch and a sample of it, drawn in proportion to its weighted clipping.
    fn draw_sample(&mut self, current: &Candidate) -> Option<(usize, usize)> {
        let terms = &self.terms;
        let batches = self.evaluators.iter().zip(&current.evaluations).enumerate();
        let samples = batches.flat_map(|(batch, (evaluator, evaluation))| {
            let weight = terms[usize::from(evaluator.batch.kind != KINDS[0])].weight;
            let scores = evaluation.by_sample.iter().enumerate();
            scores.map(move |(sample, score)| ((batch, sample), weight * score.clipping))
        });
        draw_weighted(samples, &mut self.proposer.random)
    }

    /// Mostly the best of many moves that aim at a penetration in the sample.
    fn propose(
        &mut self,
        current: &Candidate,
        allowance: &Allowance,
        batch: usize,
        sample: usize,
    ) -> Result<Option<SetUp>> {
        if self.proposer.random.f32() < UNTARGETED_SHARE {
            return Ok(self.proposer.untargeted_move(&current.set_up, allowance));
        }
        let Some(target) = self.draw_penetration(current, batch, sample) else { return Ok(None) };
        let moves = (0..TRIES_PER_LANE * LANES)
            .filter_map(|_| self.proposer.targeted_move(&current.set_up, &target, allowance));
        let mut set_ups = Vec::from_iter(moves.take(LANES));
        if set_ups.is_empty() {
            return Ok(None);
        }
        let price =
            self.terms[usize::from(self.evaluators[batch].batch.kind != KINDS[0])].floating_price;
        let chosen =
            self.evaluators[batch].screen(&set_ups, sample, &current.evaluations[batch], price)?;
        Ok(chosen.map(|index| set_ups.swap_remove(index)))
    }

    /// One of the sample's probes, drawn in proportion to its clipping.
    fn draw_penetration(
        &mut self,
        current: &Candidate,
        batch: usize,
        sample: usize,
    ) -> Option<Penetration<'a>> {
        let group = self.group;
        let evaluator = &mut self.evaluators[batch];
        let pose = evaluator.pose(&current.evaluations[batch], sample);
        let probes = evaluator.probes(&pose, sample).into_iter().zip(&group.probes);
        let weighted = probes.map(|((point, body), probe)| {
            ((point, body, probe.joint), probe.weight * depth_penalty(-body.distance))
        });
        let (point, body, joint) = draw_weighted(weighted, &mut self.proposer.random)?;

        let triangle = evaluator.batch.samples[sample].body.source_index(body.slot);
        let bone = self.motions.bones[triangle];
        let with_flesh = group.rig.lineage(bone).find(|node| group.flesh.contains_key(node));
        Some(Penetration {
            point: point.as_dvec3(),
            depth: f64::from(-body.distance),
            outward: body.outward.as_dvec3(),
            bone: with_flesh.unwrap_or(bone),
            joint,
            pose,
        })
    }

    /// The set-up, evaluated, if it costs less than `threshold` with its price, and does not drift. Batch `first` is
    /// where it should gain, and batches that are yet to be played count as in `current`: once the gain is lost, it
    /// gives up.
    fn evaluate_under(
        &mut self,
        threshold: f32,
        set_up: SetUp,
        current: &Candidate,
        first: usize,
        price: &dyn Fn(&SetUp) -> f32,
    ) -> Result<Option<Candidate>> {
        let [old_price, new_price] = [&current.set_up, &set_up].map(price);
        let mut candidate = Candidate { set_up, evaluations: current.evaluations.clone() };
        let count = self.evaluators.len();
        for (done, batch) in (first..count).chain(0..first).enumerate() {
            let earlier = &current.evaluations[batch];
            let evaluation = self.evaluators[batch].evaluate(&candidate.set_up, Some(earlier))?;
            candidate.evaluations[batch] = Arc::new(evaluation);
            // A move that is of use in every batch pays for itself a share at a time.
            let paid = (done + 1) as f32 / count as f32;
            let price = new_price.min(old_price + paid * (new_price - old_price));
            if self.cost_of(&candidate) + price >= threshold {
                return Ok(None);
            }
        }
        for still in &mut self.stills {
            if still.drift(&candidate.set_up)? > MOST_DRIFT {
                return Ok(None);
            }
        }
        Ok(Some(candidate))
    }

    fn cost_of(&self, candidate: &Candidate) -> f32 {
        let scores = scores_by_kind(&self.evaluators, candidate);
        self.terms.iter().zip(scores).map(|(term, score)| term.cost(score, self.group.levers)).sum()
    }
}

/// Falls to `cost` after four fifths of a walk, so that the last fifth is greedy.
fn threshold(cost: f32, work_left: u64, work: u64, random: &mut Rng) -> f32 {
    let temperature = (1.25 * work_left as f32 / work as f32 - 0.25).max(0.0);
    cost * (1.0 + UPHILL_SHARE * temperature * random.f32().powi(2))
}

/// Each weight makes a mean over sampled frames.
fn cost_terms(motions: &TrainingMotions, authored: [Score; 2]) -> [CostTerm; 2] {
    let batches = |kind| motions.batches.iter().filter(move |batch| batch.kind == kind);
    let [in_clips, in_built_in] =
        KINDS.map(|kind| batches(kind).map(|it| it.samples.len()).sum::<usize>());
    let has_clips = in_clips > 0;
    let clips = CostTerm {
        weight: if has_clips { CLIP_PRIORITY / in_clips as f32 } else { 0.0 },
        leeway: 1.0,
        authored: authored[0],
        ..CostTerm::default()
    };
    let built_in = CostTerm {
        weight: 1.0 / in_built_in as f32,
        leeway: if has_clips { 1.0 } else { LEEWAY_WITHOUT_CLIPS },
        authored: authored[1],
        ..CostTerm::default()
    };
    [clips, built_in]
}

fn scores_by_kind(evaluators: &[Evaluator], candidate: &Candidate) -> [Score; 2] {
    KINDS.map(|kind| {
        let pairs = evaluators.iter().zip(&candidate.evaluations);
        pairs.filter(|(evaluator, _)| evaluator.batch.kind == kind).map(|(_, it)| it.total).sum()
    })
}
