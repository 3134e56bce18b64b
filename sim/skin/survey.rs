//! Measures clipping: plays motions, and finds where each chain's vertices sink into the body.
//!
//! In: a rig, its skinned mesh and some takes. Out: for each chain and sampled frame, its deepest vertex and
//! how many are clipped, and for each chain how much it moves. It tests vertices and not joints, as one skirt was 51 mm inside a thigh with
//! every joint outside. Inside and depth are those of [`Surface`](forge_asset::geometry::Surface).

use std::collections::BTreeSet;

use forge_asset::geometry::Surface;
use glam::DVec3;
use rayon::prelude::*;

use super::liveliness::Liveliness;
use super::mesh::{Skinned, way_out};
use super::take::Take;
use crate::error::Result;
use crate::pose::{FinalPose, Rig, Runtime};

/// Deeper than this, a vertex counts as clipped. In metres. By judgement: cloth that lies on the skin
/// grazes it by less.
pub const CLIPPED: f64 = 0.005;

pub struct Survey<'a> {
    pub rig: &'a Rig,
    pub skinned: &'a Skinned,
    pub runtimes: &'a [Runtime],
    pub segments: bool,
    /// 1 tests every driven vertex; more tests every so many.
    pub vertex_stride: usize,
    pub tests_arms: bool,
}

/// One take in one runtime.
pub struct Played {
    pub take: usize,
    pub runtime: Runtime,
    pub chains: Vec<PlayedChain>,
}

#[derive(Clone, Default)]
pub struct PlayedChain {
    /// For each sampled frame.
    pub into_body: Vec<Clipping>,
    pub into_arms: Vec<Clipping>,
    pub liveliness: Liveliness,
}

/// One chain in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clipping {
    pub frame: u64,
    /// Of the deepest vertex, in metres; zero if none is inside.
    pub depth: f64,
    pub point: DVec3,
    /// That vertex, in [`Skinned::vertices`].
    pub vertex: usize,
    /// The node that mostly moves the body there.
    pub bone: usize,
    pub clipped: u64,
    pub tested: u64,
}

impl PlayedChain {
    /// Vertex samples, in the body.
    pub fn clipped(&self) -> u64 {
        self.into_body.iter().map(|frame| frame.clipped).sum()
    }

    /// In the body; the first of equally deep frames.
    pub fn deepest(&self) -> Clipping {
        let deepest = self.into_body.iter().rev().max_by(|a, b| a.depth.total_cmp(&b.depth));
        deepest.copied().unwrap_or_default()
    }
}

impl Survey<'_> {
    /// Each take in each runtime, in that order.
    pub fn run(&self, takes: &[Take]) -> Result<Vec<Played>> {
        let rigs = Vec::from_iter(self.runtimes.iter().map(|&runtime| self.rig.played_in(runtime)));
        let plays = (0..takes.len()).flat_map(|take| rigs.iter().map(move |rig| (take, rig)));
        let play = |(take, rig): (usize, &Rig)| {
            Ok(Played { take, runtime: rig.runtime, chains: self.play(rig, &takes[take])? })
        };
        Vec::from_iter(plays).into_par_iter().with_max_len(1).map(play).collect()
    }

    fn play(&self, rig: &Rig, take: &Take) -> Result<Vec<PlayedChain>> {
        let Skinned { vertices, body, arms, driven, .. } = self.skinned;
        let influences = driven.iter().flat_map(|driven| &vertices[driven.vertex].influences);
        let moves_mesh = BTreeSet::from_iter(influences.map(|influence| influence.node));
        let mut joints = Vec::new();
        for (index, chain) in rig.avatar.chains.iter().enumerate() {
            let nodes = chain.joints.iter().map(|joint| joint.node);
            joints.extend(
                nodes
                    .filter(|node| moves_mesh.contains(node))
                    .map(|node| (index, node, Vec::new())),
            );
        }

        let mut chains = vec![PlayedChain::default(); rig.avatar.chains.len()];
        take.play(rig, self.segments, |frame, pose| {
            if frame >= Take::FIRST_SAMPLE {
                joints.iter_mut().for_each(|(_, node, turns)| turns.push(pose.turn(*node)));
            }
            if !take.samples(frame) {
                return;
            }
            for (chain, found) in chains.iter_mut().zip(self.against(body, pose, frame)) {
                chain.into_body.push(found);
            }
            if self.tests_arms && !arms.is_empty() {
                for (chain, found) in chains.iter_mut().zip(self.against(arms, pose, frame)) {
                    chain.into_arms.push(found);
                }
            }
        })?;
        for (chain, _, turns) in joints {
            chains[chain].liveliness += Liveliness::of(turns.iter());
        }
        Ok(chains)
    }

    /// For each chain.
    fn against(&self, faces: &[[u32; 3]], pose: &FinalPose, frame: u64) -> Vec<Clipping> {
        let Skinned { vertices, driven, .. } = self.skinned;
        let flesh: Surface = self.skinned.surface(faces, pose);
        let mut chains =
            vec![Clipping { frame, ..Clipping::default() }; self.rig.avatar.chains.len()];
        for driven in driven.iter().step_by(self.vertex_stride) {
            let chain = &mut chains[driven.chain];
            chain.tested += 1;
            let point = vertices[driven.vertex].position(pose).as_dvec3();
            let Some(exit) = way_out(&flesh, point) else { continue };
            chain.clipped += u64::from(exit.distance > CLIPPED);
            if exit.distance > chain.depth {
                let [corner, ..] = faces[flesh.source_index(exit.slot)];
                let bone = vertices[corner as usize].influences[0].node;
                *chain =
                    Clipping { depth: exit.distance, point, vertex: driven.vertex, bone, ..*chain };
            }
        }
        chains
    }
}
