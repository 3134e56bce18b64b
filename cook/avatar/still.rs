//! Where a garment comes to hang when the avatar stands still, which a fit must not change.
//!
//! A chain that hangs inside the body is no standard, and nothing is held to it.

use forge_asset::avatar::{SpringCollider, SpringJoint};
use forge_sim::pose::Rig;
use forge_sim::skin::{Garment, SUNK, Skinned, way_out};
use glam::{Affine3A, Vec3A};

use super::rigging::{Rigging, Weights, placed};
use crate::error::Result;

/// A chain hangs inside the body if this share of its samples is sunk in a still pose. By judgement.
const SUNK_SHARE: f32 = 0.1;

pub struct Stillness {
    /// Every node's matrix, for each still pose and runtime.
    worlds: Vec<Vec<Affine3A>>,
    /// By node: whether it is moved by a chain that hangs inside the body.
    is_excused: Vec<bool>,
}

impl Stillness {
    /// In metres: a tail this near to a collider rests on it.
    pub const TOUCHING: f32 = 0.001;
    /// In metres: the farthest that a fit may move a vertex in a still pose.
    pub const MOST_DRIFT: f32 = 0.0048;

    pub fn of(authored: &Rigging, skinned: &Skinned, garment: &Garment) -> Result<Self> {
        let worlds = authored.settled()?;
        let mut is_excused = vec![false; authored.rig.bones.len()];
        for worlds in &worlds {
            let body = skinned.surface(&skinned.body, worlds);
            for (&index, chain) in garment.chains.iter().zip(authored.chains()) {
                let samples = garment.samples.iter().filter(|sample| sample.chain == index);
                let points = samples.map(|it| it.position(&skinned.vertices, worlds).as_dvec3());
                let sunk = points
                    .clone()
                    .filter(|&it| way_out(&body, it).is_some_and(|it| it.distance > SUNK));
                if sunk.count() as f32 > SUNK_SHARE * points.count() as f32 {
                    let rig = &authored.rig;
                    let moved = rig
                        .swaying
                        .iter()
                        .filter(|&&it| rig.lineage(it).any(|it| it == chain.joints[0].node));
                    moved.for_each(|&node| is_excused[node] = true);
                }
            }
        }
        Ok(Self { worlds, is_excused })
    }

    /// For a rigging that has gained twins, which hang where their originals do.
    pub fn with_twins(&self, rigging: &Rigging) -> Self {
        let mut original = Vec::from_iter(0..rigging.rig.bones.len());
        for (&node, &copy) in rigging.twins.iter().flat_map(|twin| &twin.copies) {
            original[copy] = node;
        }
        let known = || original.iter().map(|&node| node.min(self.is_excused.len() - 1));
        Self {
            worlds: self.worlds.iter().map(|all| known().map(|node| all[node]).collect()).collect(),
            is_excused: known().map(|node| self.is_excused[node]).collect(),
        }
    }

    /// False if any chain hangs inside the body.
    pub fn is_standard(&self) -> bool {
        !self.is_excused.contains(&true)
    }

    /// The skinning matrices of each still pose.
    pub fn skinning(&self, rig: &Rig) -> Vec<Vec<Affine3A>> {
        self.worlds.iter().map(|worlds| skinning(rig, worlds)).collect()
    }

    /// How far a vertex that rests at `rest` would hang from its place with the `authored` weights, if it had `weights`.
    /// `skinning` is from [`Self::skinning`].
    pub fn drift(
        &self,
        skinning: &[Vec<Affine3A>],
        rest: Vec3A,
        authored: &Weights,
        weights: &Weights,
    ) -> f32 {
        let poses = skinning.iter().filter(|_| !self.excuses(authored));
        poses
            .map(|it| placed(weights, rest, it).distance(placed(authored, rest, it)))
            .fold(0.0, f32::max)
    }

    /// Whether every vertex hangs within [`Self::MOST_DRIFT`] of its place, once the springs of `rigging` have settled.
    pub fn is_kept_by(
        &self,
        authored: &Rigging,
        rigging: &Rigging,
        skinned: &Skinned,
    ) -> Result<bool> {
        let after =
            Vec::from_iter(rigging.settled()?.iter().map(|worlds| skinning(&rigging.rig, worlds)));
        let before = self.skinning(&authored.rig);
        let stays = |(vertex, old): (&u32, &Weights)| {
            let rest = skinned.vertices[*vertex as usize].rest;
            let drift = |(before, after): (&Vec<_>, &Vec<_>)| {
                placed(old, rest, before).distance(placed(&rigging.weights[vertex], rest, after))
            };
            self.excuses(old)
                || before.iter().zip(&after).all(|pose| drift(pose) <= Self::MOST_DRIFT)
        };
        Ok(authored.weights.iter().all(stays))
    }

    fn excuses(&self, weights: &Weights) -> bool {
        weights.iter().any(|&(node, _)| self.is_excused[node])
    }

    /// The joint's tail in each still pose, in the axes of `node`. Nothing for a joint that is excused.
    pub fn tails_seen_from(&self, node: usize, joint: &SpringJoint) -> impl Iterator<Item = Vec3A> {
        let poses = self.worlds.iter().filter(|_| !self.is_excused[joint.node]);
        poses.map(move |all| {
            (all[node].inverse() * all[joint.node]).transform_point3a(joint.tail.as_vec3a())
        })
    }

    /// From the collider's surface to the joint's tail, at the least. Zero for a plane or a container.
    pub fn gap(&self, collider: &SpringCollider, joint: &SpringJoint) -> f32 {
        let gap = |all: &Vec<Affine3A>| {
            let tail = all[joint.node].transform_point3(joint.tail.as_vec3()).as_dvec3();
            let gap =
                collider.distance_to_axis(all[collider.node].as_daffine3(), tail) - collider.radius;
            if collider.is_solid() { gap as f32 } else { 0.0 }
        };
        self.worlds
            .iter()
            .filter(|_| !self.is_excused[joint.node])
            .map(gap)
            .fold(f32::MAX, f32::min)
    }
}

fn skinning(rig: &Rig, worlds: &[Affine3A]) -> Vec<Affine3A> {
    worlds.iter().zip(&rig.bones).map(|(now, bone)| *now * bone.world.inverse()).collect()
}
