//! What an engine makes of each mesh node: art, a collider, or something that is neither.

use forge_asset::naming::{Hint, NamedCollider, Suffix};
use serde_json::Value;

use super::nodes::NodeTree;
use crate::gltf::document::Document;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Art,
    /// Its name makes it a collider and nothing else.
    Collider,
    /// Hidden, a trigger, a navigation mesh, an occluder, or left out of the import.
    NotArt,
}

/// For each node, whether or not it has a mesh.
pub fn read(document: &Document, tree: &NodeTree) -> Vec<Role> {
    let mut roles = vec![Role::Art; tree.nodes.len()];
    let mut is_hidden = vec![false; tree.nodes.len()];
    let mut is_in_trigger = vec![false; tree.nodes.len()];
    for &node in &tree.order {
        let inherited =
            |flags: &[bool]| tree.nodes[node].parent.is_some_and(|parent| flags[parent]);
        let extensions = &document.json["nodes"][node]["extensions"];
        let written = &tree.written[node];
        let hint = Suffix::of_node(&written.name).map(|suffix| suffix.hint);

        is_hidden[node] = inherited(&is_hidden)
            || extensions["KHR_node_visibility"]["visible"] == false
            || hint == Some(Hint::NoImport)
            || (hint == Some(Hint::OccluderOnly) && written.mesh.is_some());
        is_in_trigger[node] = !is_solid(extensions)
            && (inherited(&is_in_trigger) || is_trigger(document, extensions));

        if NamedCollider::parse(&written.name).is_some() {
            roles[node] = Role::Collider;
        } else if is_hidden[node] || is_in_trigger[node] || hint == Some(Hint::NavigationMesh) {
            roles[node] = Role::NotArt;
        }
    }
    roles
}

fn has_physics(extensions: &Value, key: &str) -> bool {
    let families = ["KHR_physics_rigid_bodies", "OMI_physics_body"];
    families.iter().any(|family| extensions[family][key].is_object())
}

fn is_solid(extensions: &Value) -> bool {
    let is_trigger_body = extensions["OMI_physics_body"]["motion"]["type"] == "trigger";
    has_physics(extensions, "collider") || (has_physics(extensions, "motion") && !is_trigger_body)
}

fn is_trigger(document: &Document, extensions: &Value) -> bool {
    let body = &extensions["OMI_physics_body"];
    let old = &extensions["OMI_collider"];
    let listed = &document.json["extensions"]["OMI_collider"]["colliders"];
    let old_shape = old["collider"].as_f64().map_or(old, |index| &listed[index as usize]);
    has_physics(extensions, "trigger")
        || body["type"] == "trigger"
        || body["motion"]["type"] == "trigger"
        || old_shape["isTrigger"] == true
}
