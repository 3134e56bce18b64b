//! Where hair and cloth come to hang in a pose that is held.

use forge_asset::avatar::Chain;
use forge_asset::clip::Clip;
use glam::{DVec3, Vec3A};

use super::take::Take;
use crate::error::Result;
use crate::pose::{FinalPose, Rig};

/// What `measure` finds in the last frame of a take of the pose.
pub fn settled<T: Default>(
    rig: &Rig,
    pose: &Clip,
    segments: bool,
    measure: impl Fn(&FinalPose) -> T,
) -> Result<T> {
    let take = Take::of_pose(rig, pose);
    let mut found = T::default();
    take.play(rig, segments, |frame, pose| {
        if frame == take.frames {
            found = measure(pose);
        }
    })?;
    Ok(found)
}

/// Of each chain, in the rest pose.
fn settled_tails(rig: &Rig, segments: bool) -> Result<Vec<Vec<Vec3A>>> {
    settled(rig, &Clip::default(), segments, |pose| {
        rig.avatar.chains.iter().map(|chain| tails(chain, pose)).collect()
    })
}

fn tails(chain: &Chain, pose: &FinalPose) -> Vec<Vec3A> {
    let joints = chain.joints.iter();
    joints.map(|joint| pose.world(joint.node).transform_point3a(joint.tail.as_vec3a())).collect()
}

/// For each chain: how far colliders push a tail in the rest pose, and where that tail then is.
pub fn rest_drift(rig: &Rig, segments: bool) -> Result<Vec<(f64, DVec3)>> {
    let pushed = settled_tails(rig, segments)?;
    let free = settled_tails(&rig.without_colliders(), segments)?;
    let drift = |(at, free): (&Vec3A, &Vec3A)| (f64::from(at.distance(*free)), at.as_dvec3());
    let farthest = |(pushed, free): (&Vec<Vec3A>, &Vec<Vec3A>)| {
        let drifts = pushed.iter().zip(free).map(drift);
        drifts.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    };
    Ok(pushed.iter().zip(&free).map(farthest).collect())
}
