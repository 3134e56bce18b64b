//! Runs an avatar: poses, then springs, many frames at a time.

use anyhow::{Result, ensure};
use forge_asset::Asset;
use glam::{Affine3A, Quat};
use rayon::prelude::*;

use crate::motion::Motion;
use crate::pose::{Crowd, FinalPose, Rig};
use crate::spring::{Backend, SpringRig, Stepping};
use crate::{NodePose, Observer};

/// Poses that are made before the springs run on them. Memory grows with this, not with the frames.
const POSES_AT_ONCE: usize = 256;

pub struct AvatarPlay<'a> {
    pub asset: &'a Asset,
    pub rig: &'a Rig,
    pub motion: &'a Motion,
    pub frames: u64,
    pub hz: f64,
    pub segments: bool,
    pub backend: &'a Backend,
}

pub struct AvatarSummary {
    pub joints: usize,
    pub colliders: usize,
    /// The farthest that a spring joint turned from its rest, in radians.
    pub widest_swing: f32,
}

impl AvatarPlay<'_> {
    pub fn run(&self, mut observer: Option<Observer>) -> Result<AvatarSummary> {
        let Self { asset, rig, motion, hz, .. } = *self;
        let springs = SpringRig::new(rig, &rig.avatar.chains, &rig.avatar.colliders);
        let mut crowd = Crowd::new(rig, motion, hz);
        let start = crowd.start();
        let anchors = |poses: &[FinalPose]| -> Vec<Affine3A> {
            poses.iter().flat_map(|pose| springs.anchors_in(pose)).collect()
        };
        let drives: Vec<_> = start.chunks(1).map(anchors).collect();
        let stepping = Stepping { dt: (1.0 / hz) as f32, segments: self.segments };
        let tunings = vec![springs.tuning.clone(); start.len()];
        let mut batch = self.backend.start(&springs, &tunings, &slices(&drives), stepping)?;
        let (joints, traced) = (springs.joint_count(), rig.traced_nodes());
        let mut shown = Vec::new();
        if let Some(observer) = &mut observer {
            start
                .iter()
                .enumerate()
                .for_each(|(member, pose)| show(pose, member, &traced, &mut shown));
            observer(0, &shown)?;
        }

        let (mut done, mut least_cosine, mut turns) = (0, 1.0_f32, Vec::<Quat>::new());
        while done < self.frames {
            let count =
                (self.frames - done).min((POSES_AT_ONCE / start.len()).max(4) as u64) as usize;
            let mut poses: Vec<Vec<FinalPose>> =
                start.iter().map(|_| Vec::with_capacity(count)).collect();
            for _ in 0..count {
                poses.iter_mut().zip(crowd.step()).for_each(|(member, pose)| member.push(pose));
            }
            let drives: Vec<_> =
                poses.par_iter().with_min_len(16).map(|member| anchors(member)).collect();
            batch.run(&slices(&drives), count, &mut turns)?;
            for (index, turn) in turns.iter().enumerate() {
                let name = || asset.label(springs.joint_node(index % joints));
                ensure!(
                    turn.is_finite(),
                    "the spring on {} blew up; check its scale and settings",
                    name()
                );
                least_cosine = least_cosine.min(turn.w);
            }
            if let Some(observer) = &mut observer {
                for frame in 0..count {
                    shown.clear();
                    for (member, poses) in poses.iter_mut().enumerate() {
                        springs.apply(
                            &turns[(member * count + frame) * joints..][..joints],
                            &mut poses[frame],
                        );
                        show(&poses[frame], member, &traced, &mut shown);
                    }
                    observer(done + frame as u64 + 1, &shown)?;
                }
            }
            done += count as u64;
        }
        let widest_swing = 2.0 * libm::acosf(least_cosine);
        Ok(AvatarSummary { joints, colliders: rig.avatar.colliders.len(), widest_swing })
    }
}

fn slices(drives: &[Vec<Affine3A>]) -> Vec<&[Affine3A]> {
    drives.iter().map(Vec::as_slice).collect()
}

fn show(pose: &FinalPose, instance: usize, nodes: &[usize], shown: &mut Vec<NodePose>) {
    let rotations = pose.orientations();
    shown.extend(nodes.iter().map(|&node| NodePose {
        instance,
        node,
        position: pose.world(node).translation.as_dvec3(),
        rotation: rotations[node].quat().as_dquat(),
    }));
}
