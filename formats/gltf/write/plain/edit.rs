//! What the rewrites share: the extensions that may stay, and ways into the JSON.

use serde_json::{Map, Value};

use crate::gltf::document::entries;

/// What `GLTFDocument.get_supported_gltf_extensions` gives in Godot 4.6. It refuses a file that
/// requires any other.
pub const GODOT_READS: [&str; 13] = [
    "EXT_texture_webp",
    "GODOT_single_root",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "OMI_collider",
    "OMI_physics_body",
    "OMI_physics_shape",
];

/// Each primitive, with its JSON pointer.
pub fn primitives(json: &Value) -> impl Iterator<Item = (String, &Value)> {
    entries(&json["meshes"]).iter().enumerate().flat_map(|(mesh, written)| {
        let numbered = entries(&written["primitives"]).iter().enumerate();
        numbered.map(move |(number, entry)| (format!("/meshes/{mesh}/primitives/{number}"), entry))
    })
}

/// An index, which some exporters write as `3.0`, and as `-1` for none.
pub fn index_in(value: &Value) -> Option<usize> {
    value.as_f64().filter(|&index| index >= 0.0).map(|index| index as usize)
}

pub fn remove_extension(holder: &mut Map<String, Value>, name: &str) {
    let Some(Value::Object(extensions)) = holder.get_mut("extensions") else { return };
    if extensions.shift_remove(name).is_some() && extensions.is_empty() {
        holder.shift_remove("extensions");
    }
}
