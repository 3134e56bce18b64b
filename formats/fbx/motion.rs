//! The skins and the takes of an FBX file.

use forge_asset::{OrInvalid, Result};
use glam::{DAffine3, DQuat};

use super::load::{affine, vec3};
use crate::convert::{Animation, Budget, Channel, Joint, Keys};

/// Two sets of four, which is the most that Godot takes.
const MOST_INFLUENCES: usize = 8;
/// In seconds: a longer take is a damaged one, and would be sampled without end.
const LONGEST_TAKE: f64 = 3600.0;

#[derive(Default)]
pub struct Skin {
    pub joints: Vec<Joint>,
    /// By vertex.
    pub influences: Vec<Vec<(u16, f32)>>,
}

/// Empty for a mesh that no bone moves. A vertex without a weight follows the mesh's own node, as in FBX.
pub fn skin(node: &ufbx::Node, mesh: &ufbx::Mesh) -> Skin {
    let mut skin = Skin { joints: Vec::new(), influences: vec![Vec::new(); mesh.num_vertices] };
    let clusters = mesh.skin_deformers.iter().take(1).flat_map(|it| it.clusters.iter());
    for cluster in clusters.take(usize::from(u16::MAX)) {
        let Some(bone) = cluster.bone_node.as_deref() else { continue };
        let node_id = bone.element.typed_id;
        let joint = skin.joint(node_id, affine(&cluster.geometry_to_bone));
        for (&vertex, &weight) in cluster.vertices.iter().zip(cluster.weights.iter()) {
            let own = skin.influences.get_mut(vertex as usize);
            let own = own.filter(|it| it.iter().all(|(known, _)| *known != joint));
            if let Some(own) = own.filter(|_| (weight as f32).is_normal() && weight > 0.0) {
                own.push((joint, weight as f32));
            }
        }
    }
    if skin.influences.iter().all(Vec::is_empty) {
        return Skin::default();
    }
    if skin.influences.iter().any(Vec::is_empty) {
        let own = skin.joint(node.element.typed_id, affine(&node.geometry_to_node));
        skin.influences.iter_mut().filter(|it| it.is_empty()).for_each(|it| it.push((own, 1.0)));
    }
    for own in &mut skin.influences {
        own.sort_by(|a, b| b.1.total_cmp(&a.1));
        own.truncate(MOST_INFLUENCES);
        let total: f32 = own.iter().map(|(_, weight)| weight).sum();
        own.iter_mut().for_each(|(_, weight)| *weight /= total);
    }
    skin
}

impl Skin {
    /// Its index. glTF lets a bone be a joint only once.
    fn joint(&mut self, node_id: u32, mesh_to_bone: DAffine3) -> u16 {
        let known = self.joints.iter().position(|joint| joint.node_id == node_id);
        known.unwrap_or_else(|| {
            self.joints.push(Joint { node_id, mesh_to_bone });
            self.joints.len() - 1
        }) as u16
    }
}

/// ufbx samples the curves where they are not straight. Exporters key all that stands still too, which would make scenery kinematic,
/// so a key that never changes is kept only for a bone.
pub fn animations(file: &ufbx::Scene, budget: &mut Budget) -> Result<Vec<Animation>> {
    let mut animations = Vec::new();
    let is_sound = |curve: &ufbx::AnimCurve| curve.max_time - curve.min_time <= LONGEST_TAKE;
    for take in file.anim_stacks.iter().filter(|_| file.anim_curves.iter().all(|it| is_sound(it))) {
        let options = ufbx::BakeOpts { trim_start_time: true, ..Default::default() };
        let baked = ufbx::bake_anim(file, &take.anim, options).ok().or_invalid(|| {
            format!("the take `{}` is damaged; export it again", take.element.name)
        })?;
        let mut channels = Vec::new();
        for node in baked.nodes.iter() {
            let is_bone = file.nodes[node.typed_id as usize].bone.is_some();
            let vectors =
                |keys: &[ufbx::BakedVec3]| rising(keys.iter().map(|it| (it.time, vec3(it.value))));
            let rotations =
                node.rotation_keys.iter().map(|ufbx::BakedQuat { time, value, .. }| {
                    (*time, DQuat::from_xyzw(value.x, value.y, value.z, value.w))
                });
            let (translations, rotations, scales) =
                (vectors(&node.translation_keys), rising(rotations), vectors(&node.scale_keys));
            for (is_constant, times, keys) in [
                (node.constant_translation, translations.0, Keys::Translation(translations.1)),
                (node.constant_rotation, rotations.0, Keys::Rotation(rotations.1)),
                (node.constant_scale, scales.0, Keys::Scale(scales.1)),
            ] {
                if !times.is_empty() && (is_bone || !is_constant) {
                    budget.spend(times.len() * size_of::<[f32; 5]>())?;
                    channels.push(Channel { node_id: node.typed_id, times, keys });
                }
            }
        }
        animations.push(Animation { name: take.element.name.to_string(), channels });
    }
    animations.retain(|animation| !animation.channels.is_empty());
    Ok(animations)
}

/// Without the keys before the start, and those that f32 cannot tell from the one before.
fn rising<T>(keys: impl Iterator<Item = (f64, T)>) -> (Vec<f32>, Vec<T>) {
    let mut keys = Vec::from_iter(keys.map(|(time, value)| (time.max(0.0) as f32, value)));
    keys.reverse();
    keys.dedup_by_key(|(time, _)| *time);
    keys.into_iter().rev().unzip()
}
