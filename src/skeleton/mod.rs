//! Turns an animation of anyone's skeleton into a [`Clip`], which belongs to none.
//!
//! `names` finds the humanoid bones. `stance` finds, for each, the rotation A that takes it from a T-pose
//! that faces +Z to the pose in which the skeleton rests. With W₀ the bone's world rotation there, W(t) that in
//! the animation, and G the axes of the animation's stage, its normalised world rotation is
//!
//! ```text
//! G⁻¹ W(t) W₀⁻¹ A
//! ```
//!
//! Only world rotations are used, so helper bones between the humanoid ones do no harm. The hips' path is
//! scaled by their height, so the file's unit does not matter.

mod names;
mod stance;

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat, DVec3};

use crate::clip::{Clip, HipsTrack, Track};
use crate::error::{OrInvalid, Result};
use crate::{limits, require};
use stance::{Pose, RestStance};

pub use names::{BONES, BoneNames};

/// Keys a second: the rate at which audits and fits play.
const KEY_RATE: f64 = 60.0;
/// In metres: the height that the hips of every clip are scaled to.
const HIP_HEIGHT: f64 = 0.9;

pub struct Skeleton {
    pub names: Vec<String>,
    pub parents: Vec<Option<usize>>,
    /// In world space, with Y up if the format says which way that is.
    pub rest: Vec<DAffine3>,
}

pub struct SkeletonAnimation<'a> {
    pub name: String,
    /// In seconds.
    pub duration: f64,
    /// A joint in its parent's axes, at a time.
    pub local: &'a dyn Fn(usize, f64) -> DAffine3,
}

impl Skeleton {
    pub fn clip(&self, animation: &SkeletonAnimation, given: &BoneNames) -> Result<Clip> {
        let joints = names::find(&self.names, given)?;
        require!(animation.duration >= 0.0, "its length is not a time");
        limits::CLIP_SECONDS.check(animation.duration.ceil() as u64)?;
        let last_key = (animation.duration * KEY_RATE).round() as u32;
        let times = Vec::from_iter((0..=last_key).map(|key| f64::from(key) / KEY_RATE));
        let poses = Vec::from_iter(times.iter().map(|&time| self.pose(&joints, animation, time)));
        let is_finite = poses.iter().flat_map(Pose::values).all(DAffine3::is_finite);
        require!(is_finite, "it moves a bone by a number that is not finite; export it again");

        // Some BVH files rest with every bone along one axis, which is no pose.
        let rest: Pose = joints.iter().map(|(&bone, &joint)| (bone, self.rest[joint])).collect();
        let stance = RestStance::of(rest).filter(RestStance::is_upright);
        let stance =
            stance.or_else(|| RestStance::of(poses[0].clone()).map(RestStance::straightened));
        let stance = stance
            .or_invalid(|| "its bones make no human figure; check the [bones] of forge.toml")?;
        let from_stage = stance.stage(&poses).inverse();

        let mut clip = Clip {
            name: animation.name.clone(),
            duration: f64::from(last_key) / KEY_RATE,
            ..Clip::default()
        };
        for &bone in joints.keys() {
            let parent = std::iter::successors(names::parent(bone), |&it| names::parent(it));
            let parent = parent.into_iter().find(|parent| joints.contains_key(parent));
            let local = |pose: &Pose| {
                let above = parent.map_or(from_stage, |it| stance.rotation(it, pose).inverse());
                (above * stance.rotation(bone, pose)).normalize().as_quat()
            };
            clip.rotations.push((
                bone.into(),
                Track::linear(times.iter().copied().zip(poses.iter().map(local))),
            ));
        }
        let path = hips_path(&poses, from_stage, stance.hip_height(&poses, from_stage));
        let positions = Track::linear(times.iter().copied().zip(path.map(|at| at.as_vec3())));
        clip.hips = Some(HipsTrack { positions, rest_height: Some(HIP_HEIGHT as f32) });
        Ok(clip)
    }

    fn pose(
        &self,
        joints: &BTreeMap<&'static str, usize>,
        animation: &SkeletonAnimation,
        time: f64,
    ) -> Pose {
        let mut known = BTreeMap::<usize, DAffine3>::new();
        let mut world = |joint: usize| {
            let lineage = std::iter::successors(Some(joint), |&below| self.parents[below]);
            let unknown: Vec<usize> = lineage.take_while(|it| !known.contains_key(it)).collect();
            for &next in unknown.iter().rev() {
                let above = self.parents[next].map_or(DAffine3::IDENTITY, |parent| known[&parent]);
                known.insert(next, above * (animation.local)(next, time));
            }
            known[&joint]
        };
        joints.iter().map(|(&bone, &joint)| (bone, world(joint))).collect()
    }
}

/// In metres, starting over the origin.
fn hips_path(poses: &[Pose], from_stage: DQuat, height: f64) -> impl Iterator<Item = DVec3> {
    let place = move |pose: &Pose| from_stage * pose["hips"].translation * (HIP_HEIGHT / height);
    let start = place(&poses[0]).with_y(0.0);
    poses.iter().map(move |pose| place(pose) - start)
}
