//! Static balance: where the centre of mass stands over the support. It only ever reads a pose.
//!
//! The body is six point masses. The support polygon is simplified to a stadium round the line between the
//! ankles, and the margin is the signed distance to its edge.

use forge_geometry::nearest_on_segment;
use glam::Vec3;

use super::physique::Physique;
use crate::pose::Pose;

/// Shares of the body's mass. They are near to Dempster's segment masses, and sum to 1.003.
const TRUNK: f32 = 0.5;
const HEAD: f32 = 0.085;
const ARM: f32 = 0.049;
const LEG: f32 = 0.16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Balance {
    /// On the ground plane.
    pub centre: Vec3,
    /// From the middle line of the support to the centre.
    pub offset: Vec3,
    /// How far the centre is inside the support; negative outside.
    pub margin: f32,
}

impl Balance {
    /// The support is all within `width` of the line between two ankles, which may be the same.
    pub fn over(centre: Vec3, ankles: [Vec3; 2], width: f32) -> Self {
        let [from, to] = ankles.map(|ankle| ankle.with_y(0.0).as_dvec3());
        let offset = centre - nearest_on_segment(from, to, centre.as_dvec3()).as_vec3();
        Self { centre, offset, margin: width - offset.length() }
    }
}

/// On the ground plane.
pub fn centre_of_mass(pose: &Pose, physique: &Physique) -> Vec3 {
    let trunk = pose.position(pose.rig.hips).midpoint(pose.position(physique.neck));
    let mut sum = trunk * TRUNK + physique.head_centre(pose) * HEAD;
    for (limbs, share) in [(physique.arms, ARM), (physique.legs, LEG)] {
        for [root, middle, end] in limbs.map(|limb| limb.joints(pose)) {
            // The middles of its two bones, weighed alike.
            sum += root.midpoint(end).midpoint(middle) * share;
        }
    }
    (sum / (TRUNK + HEAD + 2.0 * (ARM + LEG))).with_y(0.0)
}
