//! The search for one unit's set-up, within a counted number of trials.

use anyhow::Result;
use forge_asset::export::SpringFit;

use super::propose::{Fault, Proposer, Still};
use super::rehearsal::Rehearsal;
use super::trial::{Outcome, Stage, penalty};
use super::unit::{SetUp, Unit};

/// For the whole avatar, and for one unit.
const TRIALS: f32 = 8000.0;
const MOST_TRIALS: f32 = 3000.0;
/// At first a change is kept if it costs up to this share more, which leads out of dead ends.
const LENIENCE: f32 = 0.06;
/// The given clips together count this many times as much as the built-in motions.
const CLIP_PRIORITY: f32 = 16.0;
/// In metres. A probe is not every vertex, so this is well inside the 2 mm that a fit may drift.
const MOST_DRIFT: f32 = 0.0012;
/// Of all vertex samples. The aim is a 95th percentile, and no unit uses all of its part.
const FLOATING_SHARE: f32 = 0.05;
/// The change that is allowed in the squares of sway and of jitter.
const LIVELINESS_SHARE: f32 = 0.18;
/// A collider must cure this share of the unit's clipping to be worth its place.
const COLLIDER_PRICE: f32 = 0.003;

pub struct Search<'a> {
    pub trials: u32,
    unit: &'a Unit<'a>,
    rehearsal: &'a Rehearsal,
    /// Long takes, varied ones, unfitted ones.
    stages: [Stage<'a>; 3],
    /// As authored.
    base: [Outcome; 3],
    /// For the long and the varied takes.
    allowances: [Allowance; 2],
    weights: [f32; 2],
}

/// The unit's part of what the avatar may pay for less clipping.
#[derive(Clone, Copy, Default)]
struct Allowance {
    floating: f32,
    sway: f32,
    jitter: f32,
}

#[derive(Clone)]
struct Candidate {
    set_up: SetUp,
    outcomes: [Outcome; 2],
    cost: f32,
}

/// Gives more trials, and more of each allowance, to the units that clip more.
pub fn share_out(searches: &mut [Search]) {
    let needs: Vec<f32> =
        searches.iter().map(|search| libm::powf(search.clipping(&search.base), 0.7)).collect();
    let whole = needs.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let vertices: f32 =
        searches.iter().flat_map(|search| &search.unit.probes).map(|probe| probe.weight).sum();
    for set in 0..2 {
        let total = |of: fn(&Outcome) -> f32| {
            searches.iter().map(|search| of(&search.base[set])).sum::<f32>()
        };
        let (sway, jitter) = (total(|outcome| outcome.sway), total(|outcome| outcome.jitter));
        for (search, share) in searches.iter_mut().zip(needs.iter().map(|need| need / whole)) {
            // Without clips, no trial is turned down early, so each costs twice as much.
            let pace = if search.weights[0] > 0.0 { 1.0 } else { 0.5 };
            search.trials = (pace * (TRIALS * share).min(MOST_TRIALS)) as u32;
            search.allowances[set] = Allowance {
                floating: FLOATING_SHARE * share * vertices * search.base[set].shots.len() as f32,
                sway: LIVELINESS_SHARE * share * sway,
                jitter: LIVELINESS_SHARE * share * jitter,
            };
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(unit: &'a Unit, rehearsal: &'a Rehearsal) -> Result<Self> {
        let mut stages = [&rehearsal.long, &rehearsal.varied, &rehearsal.unfitted]
            .map(|set| Stage::new(unit, set));
        let mut base = <[Outcome; 3]>::default();
        let springs = || unit.springs(&unit.authored);
        for ((stage, base), springs) in
            stages.iter_mut().zip(&mut base).zip([springs(), springs(), springs().pinned()])
        {
            stage.take_as_reference(&springs)?;
            *base = stage.run(&springs, None)?;
        }
        let given = rehearsal.long.samples.iter().filter(|sample| !sample.is_settled).count();
        let priority = if given > 0 { CLIP_PRIORITY / given as f32 } else { 0.0 };
        let weights = [priority, 1.0 / rehearsal.varied.samples.len() as f32];
        Ok(Self {
            trials: 0,
            unit,
            rehearsal,
            stages,
            base,
            allowances: Default::default(),
            weights,
        })
    }

    /// `None` if nothing does better than the authored set-up, on unfitted motions too.
    pub fn run(mut self) -> Result<Option<SpringFit>> {
        let unit = self.unit;
        let outcomes = [self.base[0].clone(), self.base[1].clone()];
        let mut current = Candidate {
            cost: self.cost(&unit.authored, &outcomes),
            set_up: unit.authored.clone(),
            outcomes,
        };
        let (mut proposer, mut best) = (self.proposer(&current), None);

        let mut least = current.cost;
        for trial in 0..self.trials {
            let Some(fault) = self.fault(&current, &mut proposer.random) else { break };
            let set_up = proposer.vary(&current.set_up, &fault);
            let early = (1.0 - 1.25 * trial as f32 / self.trials as f32).max(0.0);
            let most = current.cost * (1.0 + LENIENCE * early * proposer.random.f32().powi(2));
            if set_up != current.set_up
                && let Some(kept) = self.try_out(set_up, &current, most)?
            {
                current = kept;
                if current.cost < least && self.holds_when_unfitted(&current.set_up)? {
                    (best, least) = (Some(current.clone()), current.cost);
                }
            }
        }
        best.map(|best| Ok(unit.fit(self.with_authored_colliders(best)?))).transpose()
    }

    /// In other motions, and in a runtime that keeps to the specification.
    fn holds_when_unfitted(&mut self, set_up: &SetUp) -> Result<bool> {
        let outcome =
            self.stages[2].run(&self.unit.springs(set_up).pinned(), Some(&self.base[2]))?;
        let [before, after] = [&self.base[2], &outcome]
            .map(|o| (o.sum(|shot| shot.clipping), o.most(|shot| shot.deepest)));
        Ok(after.0 <= before.0 && after.1 <= before.1.max(0.005))
    }

    /// Puts back each authored collider that does no harm: it may serve in a motion that was not played.
    fn with_authored_colliders(&mut self, mut fitted: Candidate) -> Result<SetUp> {
        let most = 1.01 * fitted.cost + f32::MIN_POSITIVE;
        for collider in self.unit.authored.colliders.iter().rev() {
            let mut set_up = fitted.set_up.clone();
            if !set_up.colliders.contains(collider) {
                set_up.colliders.insert(0, *collider);
                match self.try_out(set_up, &fitted, most)? {
                    Some(kept) if self.holds_when_unfitted(&kept.set_up)? => fitted = kept,
                    _ => {}
                }
            }
        }
        Ok(fitted.set_up)
    }

    fn proposer(&self, hanging: &Candidate) -> Proposer<'a> {
        let (unit, stage) = (self.unit, &self.stages[0]);
        let still = |sample: usize| {
            let worlds = stage.worlds(&unit.springs(&hanging.set_up), &hanging.outcomes[0], sample);
            let worlds: Vec<_> =
                (0..unit.rig.bones.len()).map(|node| worlds.of(node).as_daffine3()).collect();
            Still {
                tails: unit
                    .joints()
                    .map(|joint| worlds[joint.node].transform_point3(joint.tail))
                    .collect(),
                worlds,
            }
        };
        let settled =
            (0..stage.set.samples.len()).filter(|&sample| stage.set.samples[sample].is_settled);
        Proposer {
            unit,
            stills: settled.map(still).collect(),
            random: fastrand::Rng::with_seed(unit.chains[0].entry as u64),
        }
    }

    /// The set-up with its outcomes, if it costs less than `most`.
    fn try_out(
        &mut self,
        set_up: SetUp,
        rival: &Candidate,
        most: f32,
    ) -> Result<Option<Candidate>> {
        let springs = self.unit.springs(&set_up);
        let long = self.stages[0].run(&springs, Some(&rival.outcomes[0]))?;
        let is_far_worse = self.part_cost(0, &long)
            > self.part_cost(0, &rival.outcomes[0]) + most - 0.98 * rival.cost;
        if long.most(|shot| shot.drift) > MOST_DRIFT || is_far_worse {
            return Ok(None);
        }
        let outcomes = [long, self.stages[1].run(&springs, Some(&rival.outcomes[1]))?];
        let cost = self.cost(&set_up, &outcomes);
        Ok((cost < most).then_some(Candidate { set_up, outcomes, cost }))
    }

    fn clipping(&self, outcomes: &[Outcome]) -> f32 {
        outcomes
            .iter()
            .zip(self.weights)
            .map(|(outcome, weight)| weight * outcome.sum(|shot| shot.clipping))
            .sum()
    }

    fn cost(&self, set_up: &SetUp, [long, varied]: &[Outcome; 2]) -> f32 {
        let made =
            set_up.colliders.iter().filter(|collider| collider.authored_entry.is_none()).count();
        (self.part_cost(0, long) + self.part_cost(1, varied)) * (1.0 + COLLIDER_PRICE * made as f32)
    }

    /// Clipping, and a steep price for passing an allowance.
    fn part_cost(&self, set: usize, outcome: &Outcome) -> f32 {
        let (allowed, base) = (self.allowances[set], &self.base[set]);
        let past = |used: f32, allowed: f32| (used / (allowed + 1e-6) - 1.0).max(0.0);
        let excess = past(outcome.sum(|shot| shot.floating), allowed.floating)
            + past((outcome.sway - base.sway).abs(), allowed.sway)
            + past(outcome.jitter - base.jitter, allowed.jitter);
        self.weights[set]
            * (outcome.sum(|shot| shot.clipping) + excess * base.sum(|shot| shot.clipping))
    }

    /// A clipped probe, drawn in proportion to its cost.
    fn fault(&mut self, current: &Candidate, random: &mut fastrand::Rng) -> Option<Fault> {
        let shots = (0..2).flat_map(|set| {
            current.outcomes[set].shots.iter().enumerate().map(move |(at, shot)| (set, at, shot))
        });
        let (set, sample) = draw(
            shots.map(|(set, at, shot)| ((set, at), self.weights[set] * shot.clipping)),
            random,
        )?;
        let (unit, stage) = (self.unit, &mut self.stages[set]);
        let worlds = stage.worlds(&unit.springs(&current.set_up), &current.outcomes[set], sample);
        let probes = stage.probes(&worlds, sample).zip(&unit.probes);
        let weighted = probes.map(|((_, known), probe)| {
            ((known, probe.joint), 1e-9 + probe.weight * penalty(-known.distance))
        });
        let (known, joint) = draw(weighted, random)?;
        // A vertex near a joint's head is lifted by the joint before.
        let joint = if random.u32(..4) == 0 { joint.saturating_sub(1) } else { joint };
        let (lever, bone) =
            (unit.joints().nth(joint)?, self.rehearsal.bones[known.triangle as usize]);
        let bone =
            unit.rig.lineage(bone).find(|node| unit.flesh.contains_key(node)).unwrap_or(bone);
        Some(Fault {
            depth: f64::from(-known.distance),
            bone,
            world: worlds.of(bone).as_daffine3(),
            outward: known.outward.as_dvec3(),
            joint,
            tail: worlds.of(lever.node).as_daffine3().transform_point3(lever.tail),
        })
    }
}

/// One item, by weight, in a single pass. `None` if all weights are zero.
fn draw<T>(items: impl Iterator<Item = (T, f32)>, random: &mut fastrand::Rng) -> Option<T> {
    let mut total = 0.0;
    items.filter(|(_, weight)| *weight > 0.0).fold(None, |chosen, (item, weight)| {
        total += weight;
        if random.f32() * total < weight { Some(item) } else { chosen }
    })
}
