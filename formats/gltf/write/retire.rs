//! Takes authored colliders out of play once a moving body holds their shapes, and records what they were.

use forge_asset::Convention;
use forge_asset::naming::without_hint;
use serde_json::{Value, json};

use super::Output;
use crate::Imported;
use crate::gltf::document::{MARK, entries};

const CHANGED_KEYS: [&str; 3] = ["name", "mesh", "extensions"];

/// The nodes stay, so that no index moves. The records go on the first node that the cook added.
pub fn colliders(output: &mut Output, asset: &Imported, nodes: impl Iterator<Item = usize>) {
    let mut records = Vec::new();
    for index in nodes {
        let Some(node) = output.json["nodes"][index].as_object_mut() else { continue };
        let old = node.iter().filter(|(key, _)| CHANGED_KEYS.contains(&key.as_str()));
        records.push(json!({"node": index, "was": Value::from_iter(old.map(|(key, it)| (key.clone(), it.clone())))}));

        // A node that the file itself does not call a collider is one by a rule, and its mesh is its shape.
        let found = asset.colliders.binary_search_by_key(&index, |collider| collider.node);
        if found.ok().is_none_or(|at| asset.colliders[at].convention == Convention::Named) {
            node.shift_remove("mesh");
            node.entry("name")
                .and_modify(|name| *name = without_hint(&asset.nodes[index].name).into());
        } else if let Some(Value::Object(extensions)) = node.get_mut("extensions") {
            extensions.retain(|name, extension| match (name.as_str(), extension) {
                ("KHR_physics_rigid_bodies" | "OMI_physics_body", Value::Object(members)) => {
                    members.shift_remove("collider");
                    !members.is_empty()
                }
                (name, _) => name != "OMI_collider",
            });
        }
    }
    if !records.is_empty() {
        output.json["nodes"][asset.nodes.len()]["extras"][MARK]["retired"] = records.into();
    }
}

pub fn undo(output: &mut Output) {
    let nodes = entries(&output.json["nodes"]).iter();
    let records =
        Vec::from_iter(nodes.flat_map(|node| entries(&node["extras"][MARK]["retired"])).cloned());
    for record in records {
        let node = output.json.pointer_mut(&format!("/nodes/{}", record["node"]));
        if let (Some(Value::Object(node)), Value::Object(old)) = (node, &record["was"]) {
            node.extend(
                old.clone().into_iter().filter(|(key, _)| CHANGED_KEYS.contains(&key.as_str())),
            );
        }
    }
}
