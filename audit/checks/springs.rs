//! `clipping`, `arm_clipping`, `collider_size` and `rest_drift`: an avatar's springs against its body.
//!
//! [`forge_sim::skin`] plays the motions and measures. This sets the budgets, and says what to mend.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::avatar::Chain;
use forge_asset::measure::percentile;
use forge_asset::{Asset, readable};
use forge_sim::pose::Rig;
use forge_sim::skin::{Clipping, Flesh, Played, Skinned, Survey, Take, rest_drift};

use crate::budgets::Brief;
use crate::check::{Check, DefaultBudget, Release};
use crate::finding::{Finding, Moment, Site};
use crate::inspection::Inspection;

impl Check {
    pub const CLIPPING: Self = Self::of_springs("clipping");
    pub const ARM_CLIPPING: Self = Self {
        since: Release(0, 2),
        older_form: Some(&Self::CLIPPING),
        ..Self::of_springs("arm_clipping")
    };
    pub const COLLIDER_SIZE: Self = Self::of_springs("collider_size");
    pub const REST_DRIFT: Self = Self::of_springs("rest_drift");

    const fn of_springs(name: &'static str) -> Self {
        Self {
            family: "springs",
            budget: DefaultBudget::Own,
            is_sampled: true,
            ..Self::new(name, Release(0, 1))
        }
    }
}

// Lengths are in metres. All are by judgement of what shows on an avatar of human size.
/// Twice the depth at which a vertex counts as clipped.
const CLIPPING_BUDGET: f64 = 0.01;
const DRIFT_BUDGET: f64 = 0.002;
/// An authored collider may be this many times as thick as its flesh, to make room for clothes.
const AUTHORED_TO_FLESH: f64 = 2.0;
/// A collider whose surface is within this of the body's is meant for that place.
const NEARBY: f64 = 0.03;
/// A collider that the chain is linked to is blamed first, unless another is this much nearer.
const LINKED_LEAD: f64 = 0.01;

const FIX_SIZE: &str =
    "shrink the collider, which holds hair away from the body, or waive it in forge.toml";
const FIX_ARMS: &str = "an arm passes through it, and a collider there would push it into the body: hold the arms farther out in this motion, or make it narrower";
const FIX_DRIFT: &str = "the chain overlaps a collider at rest: shrink the collider or the hit radius, or waive it if it is meant";

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let Inspection { asset, brief, .. } = *inspection;
    let Some(rig) = Rig::new(asset).ok().filter(|rig| !rig.avatar.chains.is_empty()) else {
        return Vec::new();
    };
    let skinned = Skinned::new(asset, &rig);
    let springs = Springs { asset, brief, flesh: skinned.flesh(&rig), skinned, rig };
    [
        springs.clipping().unwrap_or_else(|error| not_evaluable(Check::CLIPPING, &error)),
        springs.collider_sizes(),
        springs.drift().unwrap_or_else(|error| not_evaluable(Check::REST_DRIFT, &error)),
    ]
    .concat()
}

#[derive(Debug, thiserror::Error)]
enum SpringError {
    #[error(transparent)]
    Simulation(#[from] forge_sim::Error),
    #[error("there is no body to test against; export the skinned mesh too")]
    NoBody,
}

fn not_evaluable(check: Check, error: &SpringError) -> Vec<Finding> {
    vec![Finding::not_evaluable("springs", check, 0.0, &error.to_string())]
}

struct Springs<'a> {
    asset: &'a Asset,
    brief: &'a Brief<'a>,
    rig: Rig,
    skinned: Skinned,
    flesh: BTreeMap<usize, Flesh>,
}

impl Springs<'_> {
    /// A percentage is of the avatar's height, which is taken to be twice that of its hips.
    fn budget(&self, subject: &str, check: Check, default: f64) -> f64 {
        let height = 2.0 * self.asset.nodes[self.rig.hips].world.translation.y.abs();
        let budgets = (self.brief.budgets)(subject, None);
        let own = |check: Check| budgets.by_check.get(&check);
        own(check)
            .or_else(|| own(check.older_form()?))
            .map_or(default, |length| length.metres(height))
    }

    fn clipping(&self) -> Result<Vec<Finding>, SpringError> {
        if self.skinned.body.is_empty() {
            return Err(SpringError::NoBody);
        }
        let takes = self.brief.takes(&self.rig);
        let survey = Survey {
            rig: &self.rig,
            skinned: &self.skinned,
            runtimes: self.brief.runtimes(),
            segments: self.brief.segments,
            vertex_stride: 1,
            tests_arms: true,
        };
        let plays = survey.run(&takes)?;
        let mut findings = Vec::new();
        for check in [Check::CLIPPING, Check::ARM_CLIPPING] {
            for chain in 0..self.rig.avatar.chains.len() {
                findings.extend(self.clipping_of(check, chain, &plays, &takes)?);
            }
        }
        Ok(findings)
    }

    /// `None` for a chain that moves flesh, or no visible vertex, and so has nothing to clip.
    fn clipping_of(
        &self,
        check: Check,
        index: usize,
        plays: &[Played],
        takes: &[Take],
    ) -> Result<Option<Finding>, SpringError> {
        let chain = &self.rig.avatar.chains[index];
        let mut frames = Vec::new();
        for played in plays {
            let own = &played.chains[index];
            let own = if check == Check::CLIPPING { &own.into_body } else { &own.into_arms };
            frames.extend(own.iter().map(|frame| (played, frame)));
        }
        // Backward, so that the first of equally deep frames wins.
        let worst = frames.iter().rev().max_by(|a, b| a.1.depth.total_cmp(&b.1.depth));
        let Some(&(played, worst)) = worst.filter(|(_, worst)| worst.tested > 0) else {
            return Ok(None);
        };
        let moment = Moment { take: played.take, runtime: played.runtime, frame: worst.frame };
        let take = &takes[played.take];
        let budget = self.budget(&chain.name, check, CLIPPING_BUDGET);
        let fix = match check {
            _ if worst.depth <= budget => String::new(),
            Check::ARM_CLIPPING => FIX_ARMS.into(),
            _ => self.fix(chain, &self.gaps(take, moment, worst)?, worst),
        };
        let mut depths: Vec<f64> = frames.iter().map(|(_, frame)| frame.depth).collect();
        Ok(Some(Finding {
            point: (worst.depth > 0.0).then_some(worst.point),
            site: Some(Arc::new(Site::Chain { chain: index, moment: Some(moment) })),
            spring: Some(chain.name.clone()),
            samples: frames.iter().map(|(_, frame)| frame.tested).sum(),
            context: format!(
                "{} frame {}, in {}; 95th percentile {}; chain from {}",
                take.motion.name,
                worst.frame,
                played.runtime.name(),
                readable(percentile(&mut depths, 0.95)),
                self.asset.label(chain.joints[0].node),
            ),
            ..Finding::measured(&chain.subject, check, worst.depth, budget, &fix)
        }))
    }

    /// By the collider that is nearest to the worst point, if any collider could help.
    fn fix(&self, chain: &Chain, gaps: &[(usize, f64)], worst: &Clipping) -> String {
        if let Some(advice) = self.skinned.incurable(&self.rig, &self.flesh, chain, worst) {
            return advice;
        }
        if self.rig.avatar.is_fitted {
            let bone = self.asset.label(worst.bone);
            let clip = if self.brief.clips.is_empty() { "" } else { "this --clip or " };
            return format!(
                "the fit found no collider on {bone} that cures this and keeps the look: add joints there, or waive it; if its cook lacked {clip}--vary center,stiffness,drag, that may lessen it"
            );
        }
        let is_linked = |index: usize| chain.colliders.contains(&index);
        let rank =
            |&(index, gap): &(usize, f64)| gap + if is_linked(index) { 0.0 } else { LINKED_LEAD };
        let nearby = gaps.iter().copied().filter(|&(_, gap)| gap < NEARBY);
        let nearest = nearby.min_by(|a, b| rank(a).total_cmp(&rank(b)));
        let bone = |index: usize| self.asset.label(self.rig.avatar.colliders[index].node);
        let cause = match nearest {
            None => {
                format!("there is no collider on {} here: add one", self.asset.label(worst.bone))
            }
            Some((index, _)) if is_linked(index) => format!(
                "a radius is too small: raise the chain's hit radius or the collider on {}",
                bone(index)
            ),
            Some((index, _)) => format!(
                "the collider group on {} is not linked to this chain: link it",
                bone(index)
            ),
        };
        format!("{cause}; `forge cook` may lessen it")
    }

    /// Each solid collider's index, and its signed distance from the worst point in that frame.
    fn gaps(
        &self,
        take: &Take,
        moment: Moment,
        worst: &Clipping,
    ) -> Result<Vec<(usize, f64)>, SpringError> {
        let mut gaps = Vec::new();
        take.play(&self.rig.played_in(moment.runtime), self.brief.segments, |frame, pose| {
            for (index, collider) in self.rig.avatar.colliders.iter().enumerate() {
                if frame == worst.frame && collider.is_solid() {
                    let world = pose.world(collider.node).as_daffine3();
                    let gap = collider.distance_to_axis(world, worst.point) - collider.radius;
                    gaps.push((index, gap));
                }
            }
        })?;
        Ok(gaps)
    }

    /// Of the solid colliders that some chain uses, on bones that have flesh.
    fn collider_sizes(&self) -> Vec<Finding> {
        let avatar = &self.rig.avatar;
        let solid = self
            .rig
            .colliders_in_use()
            .into_iter()
            .filter(|&index| avatar.colliders[index].is_solid());
        let judge = |index: usize| {
            let bone = self.rig.humanoid_above(avatar.colliders[index].node)?;
            Some(self.collider_size(index, self.flesh.get(&bone)?.radius))
        };
        solid.filter_map(judge).collect()
    }

    fn collider_size(&self, index: usize, flesh: f64) -> Finding {
        let collider = &self.rig.avatar.colliders[index];
        let (origin, allowed) = match collider.authored_entry {
            Some(_) => ("authored", AUTHORED_TO_FLESH * flesh),
            None => ("fitted", self.rig.avatar.largest_made_radius(collider.node, flesh)),
        };
        let subject = self.asset.label(collider.node);
        let budget = self.budget(&subject, Check::COLLIDER_SIZE, allowed);
        Finding {
            point: Some(self.asset.nodes[collider.node].world.transform_point3(collider.offset)),
            site: Some(Arc::new(Site::SpringCollider(index))),
            samples: 1,
            context: format!("{origin} collider {index}; flesh {}", readable(flesh)),
            ..Finding::measured(&subject, Check::COLLIDER_SIZE, collider.radius, budget, FIX_SIZE)
        }
    }

    /// Of each chain that moves a vertex, in the runtime in which it drifts most.
    fn drift(&self) -> Result<Vec<Finding>, SpringError> {
        let mut by_runtime = Vec::new();
        for &runtime in self.brief.runtimes() {
            by_runtime
                .push((runtime, rest_drift(&self.rig.played_in(runtime), self.brief.segments)?));
        }
        let influences = self.skinned.vertices.iter().flat_map(|vertex| &vertex.influences);
        let mut shows = vec![false; self.rig.bones.len()];
        influences.for_each(|influence| shows[influence.node] |= influence.weight > 0.0);
        for &node in self.rig.swaying.iter().rev() {
            if let Some(parent) = self.rig.bones[node].parent {
                shows[parent] |= shows[node];
            }
        }
        let judge = |(index, chain): (usize, &Chain)| {
            let drifts = by_runtime.iter().rev().map(|(runtime, drifts)| (runtime, drifts[index]));
            let (runtime, (drift, point)) = drifts.max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
            let budget = self.budget(&chain.name, Check::REST_DRIFT, DRIFT_BUDGET);
            let root = chain.joints[0].node;
            shows[root].then(|| Finding {
                point: Some(point),
                site: Some(Arc::new(Site::Chain { chain: index, moment: None })),
                spring: Some(chain.name.clone()),
                samples: chain.joints.len() as u64,
                context: format!(
                    "rest, in {}; chain from {}",
                    runtime.name(),
                    self.asset.label(root)
                ),
                ..Finding::measured(&chain.subject, Check::REST_DRIFT, drift, budget, FIX_DRIFT)
            })
        };
        Ok(self.rig.avatar.chains.iter().enumerate().filter_map(judge).collect())
    }
}
