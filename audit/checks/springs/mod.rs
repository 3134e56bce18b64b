//! `sunk_area`, `clipping`, `arm_clipping`, `collider_size` and `rest_drift`: an avatar's springs against its body.
//!
//! [`forge_sim::skin`] plays the motions and measures. This sets the budgets, and says what to mend.

mod advice;
mod sinking;

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::avatar::Chain;
use forge_asset::{Asset, readable};
use forge_sim::pose::Rig;
use forge_sim::skin::{Flesh, Skinned, rest_drift};

use crate::budgets::Brief;
use crate::check::{Check, DefaultBudget, Prominence, Release, Unit};
use crate::finding::{Finding, Severity, Site};
use crate::inspection::Inspection;

impl Check {
    pub const SUNK_AREA: Self = Self {
        since: Release(0, 3),
        unit: Unit::SquareMetres,
        prominence: Prominence::First,
        ..Self::of_springs("sunk_area")
    };
    pub const CLIPPING: Self = Self::of_springs("clipping");
    pub const ARM_CLIPPING: Self = Self {
        since: Release(0, 2),
        parent: Some(&Self::CLIPPING),
        ..Self::of_springs("arm_clipping")
    };
    pub const COLLIDER_SIZE: Self =
        Self { prominence: Prominence::Last, ..Self::of_springs("collider_size") };
    pub const REST_DRIFT: Self =
        Self { prominence: Prominence::Last, ..Self::of_springs("rest_drift") };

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
/// The author saw the chain hang so, and makers of avatars push hair aside by 4 cm on purpose.
const DRIFT_BUDGET: f64 = 0.05;
/// An authored collider may be this many times as thick as its flesh, to make room for clothes.
const AUTHORED_TO_FLESH: f64 = 2.0;
const FIX_SIZE: &str =
    "shrink the collider, which holds hair away from the body, or waive it in forge.toml";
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
        let budgets = (self.brief.budgets)(&forge_asset::NodeName::alone(subject), None);
        budgets.of_check(check).map_or(default, |length| length.metres(height))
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
                .at_most(Severity::Medium)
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
            (shows[root] && !chain.is_twin).then(|| Finding {
                point: Some(point),
                site: Some(Arc::new(Site::Chain { chain: index, moment: None })),
                aliases: vec![chain.name.clone(), chain.older_subject.clone()],
                samples: chain.joints.len() as u64,
                context: format!(
                    "rest, in {}; chain from {}",
                    runtime.name(),
                    self.asset.label(root)
                ),
                ..Finding::measured(&chain.subject, Check::REST_DRIFT, drift, budget, FIX_DRIFT)
                    .at_most(Severity::Medium)
            })
        };
        Ok(self.rig.avatar.chains.iter().enumerate().filter_map(judge).collect())
    }
}
