//! S4: `VRMC_node_constraint`, as its specification gives it.

use forge_asset::avatar::{Constraint, ConstraintKind};

use super::rotation::arc;
use super::{FinalPose, LocalRotation, Pose};

pub fn constrain(mut pose: Pose) -> FinalPose {
    for constraint in &pose.rig.avatar.constraints {
        let rest = pose.rig.bones[constraint.node].rotation;
        let rotation = rest.toward(target(&pose, constraint), constraint.weight as f32);
        pose.set_rotation(constraint.node, rotation);
    }
    FinalPose::of(pose)
}

fn target(pose: &Pose, &Constraint { node, source, kind, .. }: &Constraint) -> LocalRotation {
    let rest = pose.rig.bones[node].rotation;
    let (source_rest, source_now) =
        (pose.rig.bones[source].rotation.quat(), pose.rotation(source).quat());
    match kind {
        ConstraintKind::Rotation => rest.then(source_rest.inverse() * source_now),
        ConstraintKind::Roll(axis) => {
            let change = rest.quat().inverse() * source_now * source_rest.inverse() * rest.quat();
            let swing = arc(axis.as_vec3(), change * axis.as_vec3());
            rest.then(swing.inverse() * change)
        }
        ConstraintKind::Aim(axis) => {
            let parent = pose.parent_orientation(node);
            let at_rest = parent * rest;
            let toward_source = pose.position(source) - pose.position(node);
            at_rest.turned(arc(at_rest.quat() * axis.as_vec3(), toward_source)).under(parent)
        }
    }
}
