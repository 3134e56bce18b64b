//! Takes out what an earlier cook added, and puts back what it changed, without moving any other index.

use forge_asset::Result;
use forge_geometry::Transform;
use glam::{DAffine3, DMat4};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::json::{TRANSFORM_KEYS, marked, objects_at, place, replace_transform};
use super::output::Holder;
use super::{Output, rename, retire};
use crate::gltf::document::{MARK, entries, is_marked};
use crate::gltf::read::nodes::WrittenNode;
use crate::{Files, Imported};

const SHAPE_LISTS: [&str; 2] =
    ["/extensions/OMI_physics_shape/shapes", "/extensions/KHR_implicit_shapes/shapes"];
const SUBSTANCE_LISTS: [&str; 5] = [
    "/extensions/KHR_physics_rigid_bodies/physicsJoints",
    "/extensions/KHR_physics_rigid_bodies/physicsMaterials",
    "/extensions/KHR_physics_rigid_bodies/collisionFilters",
    "/extensions/OMI_physics_body/physicsMaterials",
    "/extensions/OMI_physics_body/collisionFilters",
];
const PHYSICS: [&str; 4] =
    ["OMI_physics_body", "OMI_physics_shape", "KHR_physics_rigid_bodies", "KHR_implicit_shapes"];

impl Imported {
    /// The asset as it was before its colliders were cooked. `None` if they never were.
    pub fn without_cooked_colliders(&self, files: &dyn Files) -> Result<Option<Self>> {
        if !entries(&self.document.json["nodes"]).iter().any(is_marked) {
            return Ok(None);
        }
        let mut output = Output::of(self, files)?;
        retire::undo(&mut output);
        rename::undo(&mut output);
        output.restore_skeleton_roots();
        output.dissolve_cooked_nodes(self);
        output.remove_cooked_extensions();
        let [omi, khr] = SHAPE_LISTS;
        output.remove_cooked_entries(&[
            "/nodes",
            omi,
            khr,
            "/meshes",
            "/accessors",
            "/bufferViews",
        ]);
        output.remove_cooked_substances();
        output.undeclare_unused_physics();
        Self::from_gltf(&output.finish()?, files).map(Some)
    }
}

impl Output {
    /// Entries at the end of their list go. One that another tool has appended after stays, unused.
    pub(super) fn remove_cooked_entries(&mut self, lists: &[&str]) {
        let mut is_clear = true;
        for &pointer in lists {
            let Some(Value::Array(list)) = self.json.pointer_mut(pointer) else { continue };
            let kept = list.iter().rposition(|entry| !is_marked(entry)).map_or(0, |last| last + 1);
            // What stays may refer to any entry of the later lists.
            if !is_clear {
                continue;
            }
            let removed = list.split_off(kept);
            is_clear = pointer == "/nodes" || !list.iter().any(is_marked);
            let start = |view: &Value| view["byteOffset"].as_u64().filter(|_| view["buffer"] == 0);
            if pointer == "/bufferViews"
                && let Some(cut) = removed.iter().filter_map(start).min()
                && list.iter().filter_map(start).all(|other| other < cut)
            {
                self.binary.truncate(cut as usize);
            }
        }
    }

    /// A ragdoll's group stood in as the root of its skins.
    fn restore_skeleton_roots(&mut self) {
        let nodes = entries(&self.json["nodes"]).iter();
        let records = nodes.flat_map(|node| entries(&node["extras"][MARK]["skins"]));
        for record in Vec::from_iter(records.cloned()) {
            let pointer = format!("/skins/{}/skeleton", record["skin"]);
            if let Some(root) = self.json.pointer_mut(&pointer) {
                *root = record["skeleton"].clone();
            }
        }
    }

    fn remove_cooked_substances(&mut self) {
        for pointer in SUBSTANCE_LISTS {
            let Some(Value::Array(list)) = self.json.pointer_mut(pointer) else { continue };
            while list.pop_if(|entry| is_marked(entry)).is_some() {}
        }
        if let Some(Value::Object(extensions)) = self.json.get_mut("extensions") {
            extensions.retain(|name, extension| {
                let is_physics = PHYSICS.contains(&name.as_str());
                let Some(lists) = extension.as_object_mut().filter(|_| is_physics) else {
                    return true;
                };
                lists.retain(|_, list| *list != json!([]));
                !lists.is_empty()
            });
        }
    }

    /// Each gives way to the source nodes under it, which go back to where they were.
    fn dissolve_cooked_nodes(&mut self, asset: &Imported) {
        let written = entries(&asset.document.json["nodes"]);
        let origins = written.iter().flat_map(|node| entries(&node["extras"][MARK]["moved"]));
        let origins: FxHashMap<u64, &Value> =
            origins.filter_map(|origin| Some((origin["node"].as_u64()?, origin))).collect();
        let is_cooked = |node: usize| is_marked(&written[node]);

        let mut stand_ins: FxHashMap<usize, Vec<Value>> = FxHashMap::default();
        let mut returning = Vec::new();
        for node in asset.top_down().into_iter().filter(|&node| !is_cooked(node)) {
            let Some(outermost) =
                asset.lineage(node).skip(1).take_while(|&above| is_cooked(above)).last()
            else {
                continue;
            };
            let origin = origins.get(&(node as u64)).copied().unwrap_or(&Value::Null);
            let in_place = asset.nodes[outermost].parent;
            let old_parent = origin["parent"].as_u64().map(|parent| parent as usize);
            let elsewhere = old_parent
                .filter(|&old| old < written.len() && !is_cooked(old) && old_parent != in_place);
            match elsewhere {
                Some(parent) => returning.push((node, parent)),
                None => stand_ins.entry(outermost).or_default().push(node.into()),
            }
            let parent = elsewhere
                .or(in_place)
                .map_or(DAffine3::IDENTITY, |parent| asset.nodes[parent].world);
            restore_transform(
                &mut self.json["nodes"][node],
                origin,
                parent,
                asset.nodes[node].world,
            );
        }

        let update = |list: Option<&mut Value>| {
            let Some(Value::Array(list)) = list else { return };
            let replaced = |entry: Value| match entry.as_u64().map(|node| node as usize) {
                Some(node) if node < written.len() && is_cooked(node) => {
                    stand_ins.get(&node).cloned().unwrap_or_default()
                }
                _ => vec![entry],
            };
            *list = std::mem::take(list).into_iter().flat_map(replaced).collect();
        };
        for node in objects_at(&mut self.json, "/nodes") {
            match is_marked(node) {
                true => *node = marked(json!({})),
                false => update(node.get_mut("children")),
            }
        }
        objects_at(&mut self.json, "/scenes").for_each(|scene| update(scene.get_mut("nodes")));
        for (node, parent) in returning {
            self.children_of(Holder::Node(parent))
                .into_iter()
                .for_each(|list| list.push(node.into()));
        }
    }

    /// Motions on source nodes, and the channels that moved cooked bodies.
    fn remove_cooked_extensions(&mut self) {
        for node in objects_at(&mut self.json, "/nodes") {
            if let Some(Value::Object(extensions)) = node.get_mut("extensions") {
                extensions.retain(|_, extension| !is_marked(extension));
            }
        }
        for animation in objects_at(&mut self.json, "/animations") {
            if let Some(Value::Array(channels)) = animation.get_mut("channels") {
                channels.retain(|channel| !is_marked(channel));
            }
            if let Some(Value::Array(samplers)) = animation.get_mut("samplers") {
                while samplers.pop_if(|sampler| is_marked(sampler)).is_some() {}
            }
        }
    }

    fn undeclare_unused_physics(&mut self) {
        for name in PHYSICS {
            let is_on = |holder: &Value| !holder["extensions"][name].is_null();
            if !is_on(&self.json) && !entries(&self.json["nodes"]).iter().any(is_on) {
                self.undeclare(name);
            }
        }
    }

    /// glTF forbids empty lists.
    pub(super) fn remove_empty_lists(&mut self) {
        let prune = |value: &mut Value| {
            if let Value::Object(members) = value {
                members.retain(|key, member| match member {
                    Value::Array(items) => !items.is_empty() || key == "extras",
                    Value::Object(inner) => !inner.is_empty() || key != "extensions",
                    _ => true,
                });
            }
        };
        if let Some(Value::Object(extensions)) = self.json.get_mut("extensions") {
            extensions.retain(|_, extension| extension["shapes"] != Value::Array(Vec::new()));
        }
        objects_at(&mut self.json, "/nodes").for_each(prune);
        objects_at(&mut self.json, "/scenes").for_each(prune);
        prune(&mut self.json);
    }
}

/// To the one that is recorded in `origin`, unless someone has moved the cooked body since.
fn restore_transform(node: &mut Value, origin: &Value, parent: DAffine3, world: DAffine3) {
    replace_transform(node, &Transform::IDENTITY);
    let recorded = serde_json::from_value::<WrittenNode>(origin.clone()).ok();
    // A cook may drop a shear of a millionth, which is the rounding of an f32 matrix.
    let within =
        1e-5 * (world.translation.length() + forge_geometry::axis_lengths(world.matrix3).length());
    let is_unmoved =
        recorded.is_some_and(|old| (parent * old.placement().0).abs_diff_eq(world, within));
    let local = parent.inverse() * world;
    if is_unmoved || !local.is_finite() {
        for key in TRANSFORM_KEYS.into_iter().filter(|key| origin.get(key).is_some()) {
            node[key] = origin[key].clone();
        }
    } else if let Some(local) = Transform::of(local) {
        place(node, &local);
    } else {
        node["matrix"] = json!(DMat4::from(local).to_cols_array());
    }
}
