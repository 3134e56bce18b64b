//! Bakes motion into the file.

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use super::Output;
use super::json::{list_in, place};
use crate::gltf::document::entries;

/// One node's local pose at every frame.
pub struct BakedNode {
    pub node: usize,
    pub translations: Vec<Vec3>,
    pub rotations: Vec<Quat>,
}

impl Output {
    /// Adds a copy of every node and skin to the default scene, without their extensions. Returns what to add
    /// to a node's index to get its copy's.
    pub fn add_double(&mut self, asset: &crate::Imported) -> usize {
        let source = &asset.document.json;
        let [nodes, skins] = ["nodes", "skins"].map(|list| self.list(&[list]).len());
        let shift = |index: &mut Value, by: usize| {
            *index = index.as_u64().map_or(index.take(), |index| (index + by as u64).into());
        };
        let shift_all = |entry: &mut Value, key: &str| {
            entry
                .get_mut(key)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(|index| shift(index, nodes));
        };
        for mut node in entries(&source["nodes"]).iter().cloned() {
            node.as_object_mut().and_then(|node| node.shift_remove("extensions"));
            shift_all(&mut node, "children");
            node.get_mut("skin").into_iter().for_each(|skin| shift(skin, skins));
            self.push(&["nodes"], node);
        }
        for mut skin in entries(&source["skins"]).iter().cloned() {
            shift_all(&mut skin, "joints");
            skin.get_mut("skeleton").into_iter().for_each(|node| shift(node, nodes));
            self.push(&["skins"], skin);
        }
        let roots = (0..asset.nodes.len())
            .filter(|&node| asset.is_shown(node) && asset.nodes[node].parent.is_none());
        if let Some(scene) = self.json.pointer_mut(&format!("/scenes/{}", asset.default_scene)) {
            list_in(scene, &["nodes"]).extend(roots.map(|node| Value::from(node + nodes)));
        }
        nodes
    }

    /// Frame k is at k / `hz` seconds.
    pub fn add_animation(
        &mut self,
        asset: &crate::Imported,
        name: &str,
        hz: f64,
        nodes: &[BakedNode],
    ) {
        let Some(frames) = nodes.first().map(|baked| baked.rotations.len()) else { return };
        let times: Vec<f32> = (0..frames).map(|frame| (frame as f64 / hz) as f32).collect();
        let input = self.add_floats(&times, "SCALAR", frames);
        self.json["accessors"][input]["min"] = json!([0]);
        self.json["accessors"][input]["max"] = json!([times.last()]);
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for BakedNode { node, translations, rotations } in nodes {
            // glTF does not let an animated node have a matrix.
            let written = &mut self.json["nodes"][node];
            if written.as_object_mut().and_then(|node| node.shift_remove("matrix")).is_some() {
                place(written, &asset.nodes[*node % asset.nodes.len()].local);
            }
            let translations: Vec<f32> = translations.iter().flat_map(Vec3::to_array).collect();
            let rotations: Vec<f32> =
                rotations.iter().flat_map(|rotation| rotation.to_array()).collect();
            for (path, kind, values) in
                [("translation", "VEC3", translations), ("rotation", "VEC4", rotations)]
            {
                channels.push(
                    json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}),
                );
                samplers.push(
                    json!({"input": input, "output": self.add_floats(&values, kind, frames)}),
                );
            }
        }
        self.push(
            &["animations"],
            json!({"name": name, "channels": channels, "samplers": samplers}),
        );
    }

    pub(super) fn add_floats(&mut self, values: &[f32], kind: &str, count: usize) -> usize {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let view: Value = self.store(&bytes);
        let view = self.push(&["bufferViews"], view);
        self.push(
            &["accessors"],
            json!({"bufferView": view, "componentType": 5126, "count": count, "type": kind}),
        )
    }
}
