//! A rig as the shader reads it.

use forge_asset::avatar::ColliderForm;
use glam::{Vec3, Vec4};

use crate::spring::rig::{Link, SpringRig};
use crate::spring::thresholds::{HALF_TURN, TINY};

/// The shader's `Run`, as words. Zeros pad it to a multiple of 16 bytes.
pub fn uniforms(rig: &SpringRig, segments: bool, instances: usize, frames: usize) -> Vec<u32> {
    let counts = [
        instances,
        frames,
        rig.anchor_count(),
        rig.links.len(),
        rig.joints.len(),
        rig.colliders.len(),
    ];
    let mut words = Vec::from(counts.map(|count| count as u32));
    words.push(segments.into());
    words.extend([TINY, HALF_TURN, 1.0, 0.0, 0.0].map(f32::to_bits));
    words
}

/// The shader's `links` and `lists`, as words.
pub fn links_and_lists(rig: &SpringRig, dt: f32) -> (Vec<u32>, Vec<u32>) {
    let code = |form| match form {
        ColliderForm::Sphere => 0,
        ColliderForm::Capsule => 1,
        ColliderForm::Container => 2,
        ColliderForm::Plane => 3,
    };
    let mut lists: Vec<u32> = rig
        .colliders
        .iter()
        .flat_map(|collider| [collider.slot as u32, code(collider.form)])
        .collect();
    let mut links = Vec::new();
    for link in &rig.links {
        describe_link(rig, link, dt, &mut links, &mut lists);
    }
    // A buffer cannot be empty.
    lists.push(0);
    (links, lists)
}

/// Appends one of the shader's `Link`s, field by field, and the lists that it points to.
fn describe_link(
    rig: &SpringRig,
    link: &Link,
    dt: f32,
    words: &mut Vec<u32>,
    lists: &mut Vec<u32>,
) {
    let joint = link.joint.map(|joint| &rig.joints[joint]);
    // A `vec3f` takes four words, and a number after it takes the fourth.
    let rest = link.rest.to_cols_array_2d().map(|column| Vec3::from(column).extend(0.0));
    let settings = joint.map_or([Vec4::ZERO; 3], |joint| {
        [
            joint.axis.extend(joint.length),
            joint.across.extend(joint.stiffness * dt),
            (joint.gravity * dt).extend(joint.inertia),
        ]
    });
    words.extend(rest.iter().chain(&settings).flat_map(|it| it.to_array().map(f32::to_bits)));

    let [center, previous] = joint.map_or([None; 2], |joint| [joint.center_slot, joint.previous]);
    let index = |index: Option<usize>| index.map_or(u32::MAX, |index| index as u32);
    words.extend([Some(link.parent_slot), link.joint, center, previous].map(index));

    for list in [joint.map_or(&[][..], |joint| &joint.colliders), &link.carries] {
        words.push(lists.len() as u32);
        lists.extend(list.iter().map(|&collider| collider as u32));
        words.push(lists.len() as u32);
    }
}
