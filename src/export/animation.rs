//! Bakes motion into the file.

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use super::Output;

/// One node's local pose at every frame.
pub struct BakedNode {
    pub node: usize,
    pub translations: Vec<Vec3>,
    pub rotations: Vec<Quat>,
}

impl Output {
    /// Frame k is at k / `hz` seconds.
    pub fn add_animation(
        &mut self,
        asset: &crate::Asset,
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
                super::place(written, &asset.nodes[*node].local);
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

    fn add_floats(&mut self, values: &[f32], kind: &str, count: usize) -> usize {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let view: Value = self.store(&bytes);
        let view = self.push(&["bufferViews"], view);
        self.push(
            &["accessors"],
            json!({"bufferView": view, "componentType": 5126, "count": count, "type": kind}),
        )
    }
}
