//! The skins and the animations of a [`Scene`], as glTF.

use glam::DMat4;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::buffer::Buffer;
use super::scene::{Channel, Keys, Scene};

/// The index in the glTF of each node that has an id.
pub type NodeIndices = FxHashMap<u32, usize>;

/// Also gives each node of a skinned mesh its skin.
pub fn skins(
    scene: &Scene,
    indices: &NodeIndices,
    nodes: &mut [Value],
    buffer: &mut Buffer,
) -> Vec<Value> {
    let mut skins = Vec::new();
    let mut skin_of_mesh = vec![None; scene.meshes.len()];
    for (mesh, skin) in scene.meshes.iter().zip(&mut skin_of_mesh) {
        let joints: Option<Vec<usize>> =
            mesh.joints.iter().map(|joint| indices.get(&joint.node_id).copied()).collect();
        let Some(joints) = joints.filter(|joints| !joints.is_empty()) else { continue };
        let matrices = mesh.joints.iter().map(|it| DMat4::from(it.mesh_to_bone).as_mat4());
        let matrices =
            buffer.add_data("MAT4", joints.len(), matrices.flat_map(|it| it.to_cols_array()));
        *skin = Some(skins.len());
        skins.push(json!({"joints": joints, "inverseBindMatrices": matrices}));
    }
    for node in nodes {
        if let Some(skin) = node["mesh"].as_u64().and_then(|mesh| skin_of_mesh[mesh as usize]) {
            node["skin"] = skin.into();
        }
    }
    skins
}

pub fn animations(scene: &Scene, indices: &NodeIndices, buffer: &mut Buffer) -> Vec<Value> {
    let mut animations = Vec::new();
    for animation in &scene.animations {
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for channel in &animation.channels {
            let Some(node) = indices.get(&channel.node_id) else { continue };
            let (path, sampler) = sampler(channel, buffer);
            channels
                .push(json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}));
            samplers.push(sampler);
        }
        if !channels.is_empty() {
            animations
                .push(json!({"name": animation.name, "channels": channels, "samplers": samplers}));
        }
    }
    animations
}

/// With the property that it moves.
fn sampler(Channel { times, keys, .. }: &Channel, buffer: &mut Buffer) -> (&'static str, Value) {
    let input = buffer.add_data("SCALAR", times.len(), times.iter().copied());
    buffer.accessors[input]["min"] = json!([times.first()]);
    buffer.accessors[input]["max"] = json!([times.last()]);
    let (path, kind, values): (_, _, Vec<f64>) = match keys {
        Keys::Translation(keys) => {
            ("translation", "VEC3", keys.iter().flat_map(|it| it.to_array()).collect())
        }
        Keys::Rotation(keys) => {
            ("rotation", "VEC4", keys.iter().flat_map(|it| it.to_array()).collect())
        }
        Keys::Scale(keys) => ("scale", "VEC3", keys.iter().flat_map(|it| it.to_array()).collect()),
    };
    let output = buffer.add_data(kind, times.len(), values.into_iter().map(|it| it as f32));
    (path, json!({"input": input, "output": output}))
}
