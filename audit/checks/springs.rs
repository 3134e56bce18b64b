//! `clipping`, `collider_size` and `rest_drift`: an avatar's springs against its body.

use std::collections::BTreeSet;

use anyhow::Result;
use forge_asset::avatar::{Chain, SpringCollider};
use forge_asset::geometry::nearest_on_segment;
use forge_asset::measure::percentile;
use forge_asset::{Asset, readable};

use forge_sim::pose::Rig;
use forge_sim::skin::{Clipping, Skinned, Survey, Take, rest_drift};

use crate::{Brief, Check, Finding, Inspection};

/// In metres.
const CLIPPING_BUDGET: f64 = 0.01;
const DRIFT_BUDGET: f64 = 0.002;
/// An authored collider may be this many times as thick as its flesh, to make room for clothes.
const AUTHORED_TO_FLESH: f64 = 2.0;
/// A collider whose surface is within this of the body's is meant for that place. In metres.
const NEARBY: f64 = 0.03;

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let Inspection { asset, brief, .. } = *inspection;
    let Some(rig) = Rig::new(asset).ok().filter(|rig| !rig.avatar.chains.is_empty()) else {
        return Vec::new();
    };
    let rig = brief.as_played(rig);
    let springs = Springs { asset, brief, skinned: Skinned::new(asset, &rig), rig };
    let or_blocked = |check, findings: Result<Vec<Finding>>| {
        findings.unwrap_or_else(|error| {
            vec![Finding::not_evaluable("springs", check, 0.0, &error.to_string())]
        })
    };
    let clipping = or_blocked(Check::Clipping, springs.clipping());
    [clipping, springs.collider_sizes(), or_blocked(Check::RestDrift, springs.drift())].concat()
}

struct Springs<'a> {
    asset: &'a Asset,
    brief: &'a Brief<'a>,
    rig: Rig,
    skinned: Skinned,
}

impl Springs<'_> {
    fn budget(&self, subject: &str, check: Check, default: f64) -> f64 {
        let height = 2.0 * self.asset.nodes[self.rig.hips].world.translation.y.abs();
        (self.brief.budgets)(subject)
            .by_check
            .get(&check)
            .map_or(default, |length| length.metres(height))
    }

    /// A chain that moves flesh, or no visible vertex, has nothing to clip.
    fn clipping(&self) -> Result<Vec<Finding>> {
        let (rig, skinned, takes) = (&self.rig, &self.skinned, self.brief.takes(&self.rig));
        anyhow::ensure!(
            !skinned.body.is_empty(),
            "there is no body to test against; export the skinned mesh too"
        );
        let survey = Survey {
            rig,
            skinned,
            segments: self.brief.segments,
            vertex_stride: 1,
            frame_stride: Take::STRIDE,
        };
        let mut findings = Vec::new();
        for (chain, frames) in rig.avatar.chains.iter().zip(survey.run(&takes)?) {
            let worst = frames.iter().rev().max_by(|a, b| a.depth.total_cmp(&b.depth));
            let Some(worst) = worst.filter(|worst| worst.tested > 0) else { continue };
            let budget = self.budget(&chain.name, Check::Clipping, CLIPPING_BUDGET);
            let take = &takes[worst.take];
            let cause =
                if worst.depth > budget { self.cause(chain, take, worst)? } else { String::new() };
            let typical =
                percentile(&mut Vec::from_iter(frames.iter().map(|frame| frame.depth)), 0.95);
            let (motion, root) = (&take.motion.name, self.asset.label(chain.joints[0].node));
            findings.push(Finding {
                point: (worst.depth > 0.0).then_some(worst.point),
                moment: Some((worst.take, worst.frame)),
                samples: frames.iter().map(|frame| frame.tested).sum(),
                context: format!(
                    "{motion} frame {}; 95th percentile {}; chain from {root}",
                    worst.frame,
                    readable(typical)
                ),
                ..Finding::measured(&chain.name, Check::Clipping, worst.depth, budget, &cause)
            });
        }
        Ok(findings)
    }

    fn cause(&self, chain: &Chain, take: &Take, worst: &Clipping) -> Result<String> {
        let (avatar, mut gaps) = (&self.rig.avatar, Vec::new());
        take.play(&self.rig, self.brief.segments, |frame, pose| {
            for (index, collider) in avatar
                .colliders
                .iter()
                .enumerate()
                .filter(|(_, c)| frame == worst.frame && c.is_solid())
            {
                let [from, to] = collider.ends(pose.world(collider.node).as_daffine3());
                gaps.push((
                    nearest_on_segment(from, to, worst.point).distance(worst.point)
                        - collider.radius,
                    index,
                ));
            }
        })?;
        // Among equals, a linked collider is the one that failed.
        let rank = |&(gap, index): &(f64, usize)| {
            gap + if chain.colliders.contains(&index) { 0.0 } else { 0.01 }
        };
        let nearest = gaps
            .into_iter()
            .filter(|(gap, _)| *gap < NEARBY)
            .min_by(|a, b| rank(a).total_cmp(&rank(b)));
        let bone = |index: usize| self.asset.label(avatar.colliders[index].node);
        let cause = match nearest {
            None => {
                format!("there is no collider on {} here: add one", self.asset.label(worst.bone))
            }
            Some((_, index)) if chain.colliders.contains(&index) => {
                format!(
                    "a radius is too small: raise the chain's hit radius or the collider on {}",
                    bone(index)
                )
            }
            Some((_, index)) => format!(
                "the collider group on {} is not linked to this chain: link it",
                bone(index)
            ),
        };
        Ok(format!("{cause}, or run `forge cook`"))
    }

    /// Of the colliders that some chain uses, on bones that have flesh.
    fn collider_sizes(&self) -> Vec<Finding> {
        let (avatar, flesh) = (&self.rig.avatar, self.skinned.flesh(&self.rig));
        let used: BTreeSet<usize> =
            avatar.chains.iter().flat_map(|chain| chain.colliders.clone()).collect();
        let judge = |index: usize| {
            let collider: &SpringCollider =
                Some(&avatar.colliders[index]).filter(|collider| collider.is_solid())?;
            let flesh = flesh.get(&self.rig.humanoid_above(collider.node)?)?.radius;
            let (subject, is_made) =
                (self.asset.label(collider.node), collider.authored_entry.is_none());
            let allowed = if is_made {
                avatar.largest_made_radius(collider.node, flesh)
            } else {
                AUTHORED_TO_FLESH * flesh
            };
            let budget = self.budget(&subject, Check::ColliderSize, allowed);
            let fix = "shrink the collider, which holds hair away from the body, or waive it in forge.toml";
            Some(Finding {
                point: Some(
                    self.asset.nodes[collider.node].world.transform_point3(collider.offset),
                ),
                samples: 1,
                context: format!(
                    "{} collider {index}; flesh {}",
                    if is_made { "fitted" } else { "authored" },
                    readable(flesh)
                ),
                ..Finding::measured(&subject, Check::ColliderSize, collider.radius, budget, fix)
            })
        };
        used.into_iter().filter_map(judge).collect()
    }

    fn drift(&self) -> Result<Vec<Finding>> {
        let chains = self.rig.avatar.chains.iter().zip(rest_drift(&self.rig, self.brief.segments)?);
        let judge = |(chain, (drift, point)): (&Chain, _)| {
            let budget = self.budget(&chain.name, Check::RestDrift, DRIFT_BUDGET);
            let fix = "the chain overlaps a collider at rest: shrink the collider or the hit radius, or waive it if it is meant";
            Finding {
                point: Some(point),
                samples: chain.joints.len() as u64,
                context: format!("rest; chain from {}", self.asset.label(chain.joints[0].node)),
                ..Finding::measured(&chain.name, Check::RestDrift, drift, budget, fix)
            }
        };
        Ok(chains.map(judge).collect())
    }
}
