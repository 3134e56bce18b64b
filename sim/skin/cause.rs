//! Clipping that no collider can cure, since colliders only push the tails of joints.

use std::collections::BTreeMap;

use forge_asset::avatar::{Chain, Joint};
use forge_asset::readable;

use super::flesh::Flesh;
use super::mesh::Skinned;
use super::survey::Clipping;
use crate::pose::Rig;

/// The sine of 35°. By judgement: a chain that is pushed farther than that from where it hangs looks wrong.
const MOST_SWING: f32 = 0.57;

impl Skinned {
    /// What the artist should change, if colliders cannot get the vertex out.
    pub fn incurable(
        &self,
        rig: &Rig,
        flesh: &BTreeMap<usize, Flesh>,
        chain: &Chain,
        found: &Clipping,
    ) -> Option<String> {
        let vertex = &self.vertices[found.vertex];
        let bone = rig.humanoid_above(found.bone)?;
        let [root, part] = [chain.joints[0].node, bone].map(|node| &rig.bones[node]);
        let swaying = vertex.influences.iter().filter(|it| rig.swaying.contains(&it.node));
        let weight: f32 = swaying.map(|influence| influence.weight).sum();
        let reach = MOST_SWING * weight * vertex.rest.distance(root.world.translation);
        if f64::from(reach) < found.depth {
            return Some(format!(
                "it sinks in next to its root, where no collider can move it: start the chain higher up, or weight that part to {}",
                part.label
            ));
        }
        let gap_to = |joint: &Joint| {
            vertex
                .rest
                .distance(rig.bones[joint.node].world.transform_point3a(joint.tail.as_vec3a()))
        };
        let gap = f64::from(rig.avatar.joints().map(gap_to).fold(f32::MAX, f32::min));
        (gap > flesh.get(&bone)?.radius).then(|| {
            format!(
                "it sinks in {} from the nearest joint, so {} passes between joints and no collider can stop it: add joints or chains there",
                readable(gap), part.label
            )
        })
    }
}
