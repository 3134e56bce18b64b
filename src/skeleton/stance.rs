//! The pose that an animation is measured from, and how each bone got there from a T-pose.

use std::collections::BTreeMap;

use forge_geometry::unit_axes;
use glam::{DAffine3, DMat3, DQuat, DVec3};

/// The world matrix of each humanoid bone that the skeleton has.
pub type Pose = BTreeMap<&'static str, DAffine3>;

/// The cosine of 45°: in a figure that stands, each leg points this nearly away from the head.
const UPRIGHT_COSINE: f64 = 0.7;
/// An ankle's height, as a share of that from it to the hips. By judgement.
const ANKLE_SHARE: f64 = 0.09;
/// Ankles that are within this share of the legs' length from the origin's height stand on the ground.
const GROUND_SHARE: f64 = 0.25;

pub struct RestStance {
    pose: Pose,
    /// From the axes of a T-pose: +X to the left, +Y up, +Z in front.
    body: DQuat,
    /// For the bones of limbs, in place of `body`.
    limbs: BTreeMap<String, DQuat>,
}

impl RestStance {
    /// `None` if the bones give no up and no left.
    pub fn of(pose: Pose) -> Option<Self> {
        let trunk = trunk(&pose).try_normalize()?;
        Self::with_up(pose, nearest_axis(trunk))
    }

    /// For a frame of the animation, in which the trunk may lean.
    pub fn straightened(self) -> Self {
        Self::with_up(self.pose.clone(), trunk(&self.pose).normalize()).unwrap_or(self)
    }

    /// Each limb is turned, bone by bone, by the shortest arc, so an A-pose does as well as a T-pose.
    fn with_up(pose: Pose, up: DVec3) -> Option<Self> {
        let body = axes(&pose, up)?;
        let mut limbs = BTreeMap::new();
        for (side, outward) in [("left", DVec3::X), ("right", DVec3::NEG_X)] {
            let arm = (["UpperArm", "LowerArm", "Hand"], outward);
            let leg = (["UpperLeg", "LowerLeg", "Foot"], DVec3::NEG_Y);
            for (bones, along) in [arm, leg] {
                let bones = bones.map(|bone| format!("{side}{bone}"));
                let mut turn = body;
                for pair in bones.windows(2) {
                    let span = pose[&*pair[1]].translation - pose[&*pair[0]].translation;
                    turn = DQuat::from_rotation_arc(turn * along, span.try_normalize()?) * turn;
                    limbs.insert(pair[0].clone(), turn);
                }
                // A hand goes on as its forearm does, and a foot stays flat.
                limbs.insert(bones[2].clone(), if along == outward { turn } else { body });
            }
        }
        Some(Self { pose, body, limbs })
    }

    pub fn is_upright(&self) -> bool {
        ["left", "right"].into_iter().all(|side| {
            let [hip, foot] =
                ["UpperLeg", "Foot"].map(|it| self.pose[&*format!("{side}{it}")].translation);
            (hip - foot).normalize_or_zero().dot(trunk(&self.pose).normalize()) > UPRIGHT_COSINE
        })
    }

    /// From the T-pose's axes to those of the bone in `pose`.
    pub fn rotation(&self, bone: &str, pose: &Pose) -> DQuat {
        let moved = pose[bone].matrix3 * self.pose[bone].matrix3.inverse();
        let moved =
            if moved.is_finite() { DQuat::from_mat3(&unit_axes(moved)) } else { DQuat::IDENTITY };
        moved * *self.limbs.get(bone).unwrap_or(&self.body)
    }

    /// The axes of the stage on which `poses` are played. Up is Y or as the figure rests, whichever it keeps to.
    pub fn stage(&self, poses: &[Pose]) -> DQuat {
        let usual: DVec3 = poses.iter().map(trunk).sum();
        let at_rest = nearest_axis(self.body * DVec3::Y);
        let stage = match usual.dot(at_rest) >= usual.y {
            true => axes(&self.pose, at_rest),
            false => axes(&poses[0], DVec3::Y),
        };
        stage.unwrap_or_default()
    }

    /// Over the ground, when it stands straight. The ground is at the origin's height, at rest or else in `poses`.
    pub fn hip_height(&self, poses: &[Pose], from_stage: DQuat) -> f64 {
        let at = |bone: &str| self.pose[bone].translation;
        let up = self.body * DVec3::Y;
        let leg = at("leftUpperLeg").distance(at("leftLowerLeg"))
            + at("leftLowerLeg").distance(at("leftFoot"));
        let over_ankles = leg + (at("hips") - at("leftUpperLeg")).dot(up).max(-leg / 2.0);
        let at_rest = at("leftFoot").dot(nearest_axis(up));
        let in_motion = poses
            .iter()
            .map(|pose| (from_stage * pose["leftFoot"].translation).y)
            .fold(f64::MAX, f64::min);
        let ankle = [at_rest, in_motion]
            .into_iter()
            .find(|height| (0.0..GROUND_SHARE * leg).contains(height));
        over_ankles + ankle.unwrap_or(ANKLE_SHARE * over_ankles)
    }
}

fn trunk(pose: &Pose) -> DVec3 {
    pose["head"].translation - pose["hips"].translation
}

fn axes(pose: &Pose, up: DVec3) -> Option<DQuat> {
    let left = pose["leftUpperLeg"].translation - pose["rightUpperLeg"].translation;
    let left = left.reject_from_normalized(up).try_normalize()?;
    Some(DQuat::from_mat3(&DMat3::from_cols(left, up, left.cross(up))))
}

fn nearest_axis(direction: DVec3) -> DVec3 {
    let axis = direction.abs().max_position();
    DVec3::AXES[axis] * direction[axis].signum()
}
