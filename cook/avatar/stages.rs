//! The fit of one garment, lever by lever.
//!
//! 1. Colliders and hit radii, from the author's and from the body alone. The better goes on.
//! 2. Skin weights, toward the bones that it sinks into.
//! 3. Twins of its chains on those bones, with weights again.
//! 4. `center`, stiffness and drag, one at a time.
//!
//! A result is kept only if it costs clearly less than the best so far. So a lever never leaves a garment worse than it is
//! without it, and the art changes no more than it must.

use forge_asset::avatar::{Chain, SpringCollider};

use super::budget::Allowance;
use super::colliders::{self, Sizes};
use super::descent::{Descent, Multipliers, Schedule};
use super::objective::{Objective, Recording};
use super::rigging::Rigging;
use super::still::Stillness;
use super::weights::{self, Blend};
use crate::error::Result;

/// A lever must cure this share of what is left to be worth its change to the art. By judgement.
const LEAST_GAIN: f32 = 0.08;
/// What each made collider adds to the cost, in which the author's sinking is 1. By judgement.
const COLLIDER_PRICE: f32 = 0.001;
/// No more are made at once than so many, and one for each joint. More get in each other's way.
const FEWEST_AT_ONCE: usize = 4;
/// A garment is cured once its cost is under this share of the author's. By judgement.
const CURED: f32 = 0.04;
/// Of the colliders that may be made, this share is for the body's spheres. Tuned, as are the schedules, whose shares of the
/// work add up to one.
const BODY_SHARE: f32 = 0.4;
const FROM_START: Schedule = Schedule { share: 0.1, vigour: 1.0, collider_price: Some(0.001) };
const POLISH: Schedule = Schedule { share: 0.05, vigour: 0.5, collider_price: None };
const WITH_WEIGHTS: [Schedule; 2] = [
    Schedule { share: 0.17, vigour: 1.0, collider_price: Some(0.0005) },
    Schedule { share: 0.15, vigour: 0.7, collider_price: None },
];
const FOR_CLIPS: Schedule = Schedule { share: 0.3, vigour: 0.6, collider_price: None };
/// Of the authored stiffness, and added to the authored drag. By judgement.
const STIFFNESS_FACTORS: [f64; 4] = [0.5, 0.7, 1.4, 2.0];
const DRAG_CHANGES: [f64; 4] = [-0.2, -0.1, 0.1, 0.2];

pub struct Stages<'a> {
    objective: &'a Objective<'a>,
    start: &'a Rigging,
    still: Stillness,
    body: &'a [SpringCollider],
    allowance: Allowance,
    /// Hears of each share of the avatar's stages that is done.
    progress: &'a (dyn Fn(f64) + Sync),
}

/// The results that were kept, from the start on. Each costs less than the one before.
pub struct Kept(pub Vec<Solution>);

#[derive(Clone)]
pub struct Solution {
    /// As it is to be written.
    pub rigging: Rigging,
    /// What its weights came from, with the rigging that still has all the twins of that.
    blend: Option<(Blend, Rigging)>,
    cost: f32,
}

impl Solution {
    fn or_better(self, other: Self) -> Self {
        if other.cost < self.cost { other } else { self }
    }

    /// What a descent goes on from.
    fn parts(&self) -> (Option<Blend>, Rigging) {
        self.blend
            .clone()
            .map_or((None, self.rigging.clone()), |(blend, rigging)| (Some(blend), rigging))
    }
}

impl Kept {
    pub fn top(&self) -> &Solution {
        &self.0[self.0.len() - 1]
    }
}

impl<'a> Stages<'a> {
    pub fn new(
        objective: &'a Objective<'a>,
        start: &'a Rigging,
        body: &'a [SpringCollider],
        allowance: Allowance,
        progress: &'a (dyn Fn(f64) + Sync),
    ) -> Result<Self> {
        let still = Stillness::of(start, &objective.subject.skinned, objective.garment)?;
        Ok(Self { objective, start, still, body, allowance, progress })
    }

    pub fn run(&self) -> Result<Kept> {
        let cost = self.cost(self.objective, self.start)?;
        let mut kept = Kept(vec![Solution { rigging: self.start.clone(), blend: None, cost }]);
        if self.allowance.work == 0.0 {
            return Ok(kept);
        }
        let fitted = self.fit_colliders()?;
        self.offer(&mut kept, fitted.clone(), 0.0);

        let fitted = fitted.rigging;
        let levers = self.start.levers;
        let is_cured = |kept: &Kept| kept.top().cost < CURED * cost;
        let bones =
            weights::bones_sunk_into(&fitted, &colliders::penetrations(self.objective, &fitted)?);
        if levers.weights && !is_cured(&kept) {
            self.offer(&mut kept, self.fit_weights(fitted.clone(), &bones)?, LEAST_GAIN);
        }
        if levers.joints && !is_cured(&kept) {
            let twinned = weights::with_twins(self.objective, fitted, &bones);
            if !twinned.twins.is_empty() {
                let solution =
                    self.fit_weights(twinned, if levers.weights { &bones } else { &[] })?;
                self.offer(&mut kept, solution, LEAST_GAIN);
            }
        }
        if !is_cured(&kept) {
            self.try_dynamics(&mut kept)?;
        }
        Ok(kept)
    }

    /// Goes on from `solution` in the user's clips, beside as many of the built-in motions.
    pub fn refined_for(&self, solution: &Solution, clips: &[Recording]) -> Result<Solution> {
        let Objective { subject, recorder, garment, ref trials, .. } = *self.objective;
        if self.allowance.work == 0.0 {
            return Ok(solution.clone());
        }
        let built_in = trials.iter().map(|trial| trial.recording).step_by(3);
        let repeated = clips.iter().cycle().take(clips.len().max(built_in.len()));
        let objective = Objective::new(
            subject,
            recorder,
            garment,
            self.start,
            &Vec::from_iter(built_in.chain(repeated)),
        )?;
        let solution =
            Solution { cost: self.cost(&objective, &solution.rigging)?, ..solution.clone() };
        let (blend, rigging) = solution.parts();
        let rigging = self.with_more_colliders(&objective, rigging, 1.0)?;
        let refined =
            self.descend(&objective, rigging, blend, &mut Multipliers::new(&objective), FOR_CLIPS)?;
        Ok(solution.or_better(refined))
    }

    fn fit_colliders(&self) -> Result<Solution> {
        let objective = self.objective;
        let most_of_body = (BODY_SHARE * self.allowance.colliders as f32) as usize;
        let fit = |start: &Rigging| -> Result<_> {
            let rigging =
                colliders::with_body(objective, start, &self.still, self.body, most_of_body)?;
            let rigging = self.with_more_colliders(objective, rigging, 0.5)?;
            let mut multipliers = Multipliers::new(objective);
            Ok((self.descend(objective, rigging, None, &mut multipliers, FROM_START)?, multipliers))
        };
        let authored = fit(self.start)?;
        let bare =
            colliders::without_authored(self.start, &self.still).as_ref().map(fit).transpose()?;
        let (first, mut multipliers) =
            bare.filter(|bare| bare.0.cost < authored.0.cost).unwrap_or(authored);

        let more = self.with_more_colliders(objective, first.rigging.clone(), 1.0)?;
        let second = self.descend(objective, more, None, &mut multipliers, FROM_START)?;
        let polished =
            self.descend(objective, second.rigging.clone(), None, &mut multipliers, POLISH)?;
        Ok(first.or_better(second).or_better(polished))
    }

    fn fit_weights(&self, rigging: Rigging, bones: &[usize]) -> Result<Solution> {
        let objective = self.objective;
        let blend =
            weights::blend_toward(objective, &rigging, &self.still.with_twins(&rigging), bones);
        let mut multipliers = Multipliers::new(objective);
        let first =
            self.descend(objective, rigging, Some(blend), &mut multipliers, WITH_WEIGHTS[0])?;
        let (blend, rigging) = first.parts();
        Ok(first.or_better(self.descend(
            objective,
            rigging,
            blend,
            &mut multipliers,
            WITH_WEIGHTS[1],
        )?))
    }

    fn try_dynamics(&self, kept: &mut Kept) -> Result<()> {
        let rig = &kept.top().rigging.rig.clone();
        // VRM asks that a center be above its chain.
        let center = |chain: &mut Chain, _| {
            if rig.lineage(chain.joints[0].node).skip(1).any(|it| it == rig.hips) {
                chain.center = Some(rig.hips);
            }
        };
        let stiffness = |chain: &mut Chain, factor| {
            chain.joints.iter_mut().for_each(|it| it.stiffness *= factor)
        };
        let drag = |chain: &mut Chain, by: f64| {
            chain.joints.iter_mut().for_each(|it| it.drag = (it.drag + by).clamp(0.0, 1.0))
        };
        type Change<'c> = &'c dyn Fn(&mut Chain, f64);
        let levers = self.start.levers;
        let changes: [(bool, Change, &[f64]); 3] = [
            (levers.center, &center, &[0.0]),
            (levers.stiffness, &stiffness, &STIFFNESS_FACTORS),
            (levers.drag, &drag, &DRAG_CHANGES),
        ];
        for (_, change, amounts) in changes.into_iter().filter(|(is_allowed, ..)| *is_allowed) {
            let base = kept.top().clone();
            for &amount in amounts {
                let mut solution = base.clone();
                let riggings =
                    [Some(&mut solution.rigging), solution.blend.as_mut().map(|it| &mut it.1)];
                riggings
                    .into_iter()
                    .flatten()
                    .flat_map(Rigging::free_chains)
                    .for_each(|it| change(it, amount));
                solution.cost = self.cost(self.objective, &solution.rigging)?;
                self.offer(kept, solution, LEAST_GAIN);
            }
        }
        Ok(())
    }

    /// With new ones where it still sinks, on `share` of the room that is left.
    fn with_more_colliders(
        &self,
        objective: &Objective,
        mut rigging: Rigging,
        share: f32,
    ) -> Result<Rigging> {
        let penetrations = colliders::penetrations(objective, &rigging)?;
        let room = self.allowance.colliders.saturating_sub(rigging.count_made());
        let count = ((share * room as f32).ceil() as usize)
            .min(FEWEST_AT_ONCE + rigging.rig.avatar.joints().count());
        let still = self.still.with_twins(&rigging);
        colliders::add_against(objective.subject, &mut rigging, &penetrations, &still, count);
        Ok(rigging)
    }

    fn descend(
        &self,
        objective: &Objective,
        mut rigging: Rigging,
        mut blend: Option<Blend>,
        multipliers: &mut Multipliers,
        schedule: Schedule,
    ) -> Result<Solution> {
        let still = self.still.with_twins(&rigging);
        let sizes = Sizes::of(objective.subject, &rigging, &still);
        let descent = Descent::new(objective, &rigging, &sizes, blend.as_mut(), multipliers);
        let results = descent.run(schedule, self.allowance.work)?;
        (self.progress)((schedule.share * self.allowance.share).into());

        if let Some(blend) = &blend {
            let fitted = sizes.applied(&results[0], &rigging);
            rigging.weights = weights::sparsified(objective, blend, &still, self.start, &fitted)?;
        }
        let solution = |values: &Vec<f32>| {
            self.solution(objective, sizes.applied(values, &rigging), blend.clone())
        };
        let whole = solution(&results[0])?;
        let pruned = results.get(1).map(solution).transpose()?;
        Ok(pruned.into_iter().fold(whole, Solution::or_better))
    }

    /// Finishes a rigging, which loses what it does not use.
    fn solution(
        &self,
        objective: &Objective,
        mut rigging: Rigging,
        blend: Option<Blend>,
    ) -> Result<Solution> {
        let blend = blend.map(|blend| (blend, rigging.clone()));
        rigging.drop_idle_twins();
        Ok(Solution { cost: self.cost(objective, &rigging)?, rigging, blend })
    }

    /// Endless for a rigging that hangs otherwise than the author's.
    fn cost(&self, objective: &Objective, rigging: &Rigging) -> Result<f32> {
        let hangs_alike = self.still.is_kept_by(self.start, rigging, &objective.subject.skinned)?;
        let verdict = objective.judge(rigging)?;
        Ok(if hangs_alike {
            objective.cost(verdict, self.still.is_standard())
                + COLLIDER_PRICE * rigging.count_made() as f32
        } else {
            f32::INFINITY
        })
    }

    fn offer(&self, kept: &mut Kept, solution: Solution, least_gain: f32) {
        if solution.cost < (1.0 - least_gain) * kept.top().cost {
            kept.0.push(solution);
        }
    }
}
