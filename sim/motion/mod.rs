//! S0: clips and named poses, retargeted to one rig.

mod generated;
mod poses;

use forge_asset::clip::{Clip, Track};
use glam::{Affine3A, Quat, Vec3};

pub use generated::{Activity, generate};
pub use poses::{POSE_NAMES, named_pose};

use crate::pose::{LocalRotation, Pose, Rig};

/// The time that a named pose, or an eased clip, takes to leave the rest pose.
pub const EASE_SECONDS: f64 = 0.5;

pub struct Motion {
    pub name: String,
    /// Each node's local rotation.
    rotations: Vec<(usize, Track<Quat>)>,
    /// In the axes of the hips' parent.
    hips: Option<Track<Vec3>>,
    /// The time after which it starts again.
    period: Option<f64>,
    is_eased: bool,
}

impl Motion {
    /// From its first frame, over and over.
    pub fn looping(rig: &Rig, clip: &Clip) -> Self {
        Self {
            period: Some(clip.duration).filter(|&duration| duration > 0.0),
            ..Self::held(rig, clip)
        }
    }

    /// Blends from rest into the clip's first frame. Then it loops, or holds its end if that is not
    /// where it began.
    pub fn eased(rig: &Rig, clip: &Clip) -> Self {
        let motion =
            if clip.is_cyclic() { Self::looping(rig, clip) } else { Self::held(rig, clip) };
        Self { is_eased: true, ..motion }
    }

    /// Once, and then its last frame stays.
    pub fn held(rig: &Rig, clip: &Clip) -> Self {
        let facing = rig.avatar.facing() as f32;
        let retarget = |(bone, track): &(String, Track<Quat>)| {
            let node = rig.avatar.bone(bone)?;
            let (local, world) = (rig.bones[node].rotation.quat(), rig.bones[node].orientation);
            let faced = |n: Quat| Quat::from_xyzw(facing * n.x, n.y, facing * n.z, n.w);
            Some((node, track.mapped(|n| local * world.inverse() * faced(n) * world, None)))
        };
        let hips = clip.hips.as_ref().map(|hips| {
            let bone = &rig.bones[rig.hips];
            let to_parent =
                bone.parent.map_or(Affine3A::IDENTITY, |parent| rig.bones[parent].world.inverse());
            // The clip plays where the file has put the avatar.
            let top = rig.lineage(rig.hips).skip(1).last();
            let stand = top.map_or(Vec3::ZERO, |top| rig.bones[top].world.translation.into());
            let stand = stand.with_y(0.0);
            let ratio = hips.rest_height.map_or(1.0, |height| bone.world.translation.y / height);
            let linear = |position: Vec3| {
                to_parent.transform_vector3(position * Vec3::new(facing, 1.0, facing) * ratio)
            };
            let shift = match hips.rest_height {
                Some(_) => to_parent.transform_point3(stand),
                None => bone.translation - linear(hips.positions.values[0]),
            };
            hips.positions.mapped(linear, Some(shift))
        });
        let rotations = clip.rotations.iter().filter_map(retarget).collect();
        Self { name: clip.name.clone(), rotations, hips, period: None, is_eased: false }
    }

    pub fn sample<'a>(&self, rig: &'a Rig, seconds: f64) -> Pose<'a> {
        let (time, progress) = match self.is_eased {
            true => ((seconds - EASE_SECONDS).max(0.0), (seconds / EASE_SECONDS).min(1.0) as f32),
            false => (seconds, 1.0),
        };
        let time = self.period.map_or(time, |period| time % period);
        let weight = (progress < 1.0).then_some(progress * progress * (3.0 - 2.0 * progress));
        let rest = rig.bones[rig.hips].translation;
        let hips = self.hips.as_ref().map_or(rest, |track| track.sample(time));
        let mut pose = Pose::sampled(rig, weight.map_or(hips, |weight| rest.lerp(hips, weight)));
        for (node, track) in &self.rotations {
            let (rest, rotation) =
                (rig.bones[*node].rotation, LocalRotation::new(track.sample(time)));
            pose.set_rotation(
                *node,
                weight.map_or(rotation, |weight| rest.toward(rotation, weight)),
            );
        }
        pose
    }
}
