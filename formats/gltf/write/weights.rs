//! Writes new skin weights. The authored accessors stay in the file, and each changed primitive and skin names
//! them in its `extras`.

use std::collections::BTreeMap;
use std::ops::Range;

use forge_asset::additions::VertexWeights;
use forge_asset::{Asset, Influences, Skin};
use glam::{DAffine3, DMat4};
use serde_json::{Value, json};

use super::Output;
use super::json::{objects_at, replace, restore};
use super::shapes::VERTEX_DATA;
use crate::Imported;
use crate::gltf::document::entries;

const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;

impl Imported {
    /// Whether no other node shows the mesh of `node`, so that its weights can change for this node alone.
    pub fn uses_its_mesh_alone(&self, node: usize) -> bool {
        let nodes = entries(&self.document.json["nodes"]);
        nodes.iter().filter(|other| other["mesh"] == nodes[node]["mesh"]).count() == 1
    }
}

impl Output {
    /// Every joint that moves one of the vertices must put it in the same place at rest.
    pub fn set_skin_weights(&mut self, asset: &Asset, changes: &[VertexWeights]) {
        let mut by_piece = BTreeMap::<usize, Vec<&VertexWeights>>::new();
        changes.iter().for_each(|change| by_piece.entry(change.piece).or_default().push(change));
        // By the skin's index, since meshes may share one: its joints, and how many of them are the author's.
        let mut skins = BTreeMap::<usize, (Vec<(usize, DAffine3)>, usize)>::new();
        for (piece, changes) in by_piece {
            let piece = &asset.pieces[piece];
            let index = |key: &str| Some(self.json["nodes"][piece.node][key].as_f64()? as usize);
            let (Some(skin), Some(skin_index), Some(mesh)) =
                (&piece.skin, index("skin"), index("mesh"))
            else {
                continue;
            };
            let authored = &skin.joints[..skin.joints.len() - 1];
            let (joints, _) =
                skins.entry(skin_index).or_insert_with(|| (authored.to_vec(), authored.len()));
            let mut influences = skin.influences.clone();
            // glTF has no joint for a vertex that stays with its mesh.
            influences.iter_mut().for_each(|it| it.retain(|it| (it.0 as usize) < authored.len()));
            for change in &changes {
                let (old_node, old_bind) =
                    skin.joints[skin.influences[change.vertex][0].0 as usize];
                let at_rest = asset.nodes[old_node].world * old_bind;
                let mut joint_of = |node: usize| {
                    joints.iter().position(|it| it.0 == node).unwrap_or_else(|| {
                        joints.push((node, asset.nodes[node].world.inverse() * at_rest));
                        joints.len() - 1
                    })
                };
                let weights = change.weights.iter();
                influences[change.vertex] =
                    weights.map(|&(node, weight)| (joint_of(node) as u32, weight)).collect();
            }
            self.replace_influences(mesh, skin, &influences, &changes);
        }
        for (index, (joints, authored_count)) in skins {
            if joints.len() > authored_count {
                self.extend_skin(asset, index, &joints, authored_count);
            }
        }
    }

    /// Primitives that share their vertices go on sharing them, as UniVRM's importer wants.
    fn replace_influences(
        &mut self,
        mesh: usize,
        skin: &Skin,
        influences: &[Influences],
        changes: &[&VertexWeights],
    ) {
        let mut written = BTreeMap::new();
        let is_changed =
            |vertices: &Range<usize>| changes.iter().any(|it| vertices.contains(&it.vertex));
        let primitives = skin.primitive_vertices.iter().enumerate();
        for (number, vertices) in primitives.filter(|(_, vertices)| is_changed(vertices)) {
            let accessors = written
                .entry(vertices.start)
                .or_insert_with(|| self.add_influences(&influences[vertices.clone()]));
            let primitive = &mut self.json["meshes"][mesh]["primitives"][number];
            let mut attributes = primitive["attributes"].as_object().cloned().unwrap_or_default();
            attributes
                .retain(|name, _| !name.starts_with("JOINTS_") && !name.starts_with("WEIGHTS_"));
            attributes.extend(accessors.iter().cloned());
            replace(primitive, "attributes", attributes.into());
        }
    }

    /// Returns the attributes, in as many sets of four as the author's vertices need.
    fn add_influences(&mut self, vertices: &[Influences]) -> Vec<(String, Value)> {
        let sets = vertices.iter().map(|it| it.len().div_ceil(4)).max().unwrap_or(1);
        let mut attributes = Vec::new();
        for set in 0..sets {
            let slots = vertices.iter().flat_map(|vertex| {
                (4 * set..4 * set + 4).map(|slot| vertex.get(slot).copied().unwrap_or_default())
            });
            let joints = Vec::from_iter(slots.clone().flat_map(|it| (it.0 as u16).to_le_bytes()));
            let weights = Vec::from_iter(slots.flat_map(|it| it.1.to_le_bytes()));
            for (name, component, bytes) in
                [("JOINTS", UNSIGNED_SHORT, joints), ("WEIGHTS", FLOAT, weights)]
            {
                let accessor =
                    json!({"componentType": component, "count": vertices.len(), "type": "VEC4"});
                let index = self.add_accessor(accessor, &bytes, Some(VERTEX_DATA));
                attributes.push((format!("{name}_{set}"), index.into()));
            }
        }
        attributes
    }

    fn extend_skin(
        &mut self,
        asset: &Asset,
        index: usize,
        joints: &[(usize, DAffine3)],
        authored_count: usize,
    ) {
        let floats = joints.iter().flat_map(|it| DMat4::from(it.1).as_mat4().to_cols_array());
        let bytes = Vec::from_iter(floats.flat_map(f32::to_le_bytes));
        let accessor = json!({"componentType": FLOAT, "count": joints.len(), "type": "MAT4"});
        let inverse_binds = self.add_accessor(accessor, &bytes, None);
        let skin = &mut self.json["skins"][index];
        let added = joints[authored_count..].iter().map(|it| it.0.into());
        let nodes = entries(&skin["joints"]).iter().cloned().chain(added).collect();
        replace(skin, "joints", nodes);
        replace(skin, "inverseBindMatrices", inverse_binds.into());
        // A skin's root must be above all its joints, and glTF lets it do without one.
        let is_above = |root: u64| {
            joints.iter().all(|joint| asset.lineage(joint.0).any(|node| node as u64 == root))
        };
        if !skin["skeleton"].as_u64().is_none_or(is_above) {
            replace(skin, "skeleton", Value::Null);
        }
    }

    /// Puts back what the author wrote.
    pub(super) fn remove_skin_weights(&mut self) {
        let mut had_any = false;
        for mesh in objects_at(&mut self.json, "/meshes") {
            objects_at(mesh, "/primitives").for_each(|primitive| had_any |= restore(primitive));
        }
        objects_at(&mut self.json, "/skins").for_each(|skin| _ = restore(skin));
        if had_any {
            self.remove_cooked_entries(&["/accessors", "/bufferViews"]);
        }
    }
}
