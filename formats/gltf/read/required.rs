//! Refuses a file that requires an extension which may change its geometry in a way unknown to forge.

use forge_asset::{Result, decline};

use crate::gltf::document::{Document, entries};

/// Extensions that forge reads.
const READ: [&str; 10] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_implicit_shapes",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_physics_rigid_bodies",
    "OMI_collider",
    "VRM",
];

/// Families that forge reads, or whose other members add only behaviour to what it reads.
const READ_FAMILIES: [&str; 3] = ["OMI_physics_", "OMI_vehicle_", "VRMC_"];

/// Extensions of Khronos, OMI and Godot that leave the triangles at rest as they are, and whose
/// names have none of the [`HARMLESS_WORDS`].
const HARMLESS: [&str; 20] = [
    "AGI_articulations",
    "CESIUM_primitive_outline",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "FB_geometry_metadata",
    "GODOT_single_root",
    "GRIFFEL_bim_data",
    "KHR_animation_pointer",
    "KHR_blend",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "MSFT_lod",
    "MSFT_packing_normalRoughnessMetallic",
    "MSFT_packing_occlusionRoughnessMetallic",
    "OMI_link",
    "OMI_personality",
    "OMI_seat",
    "OMI_spawn_point",
];

/// An extension is named `VENDOR_scope_feature`. These words mark one about looks, sound or metadata.
const HARMLESS_WORDS: [&str; 19] = [
    "audio",
    "camera",
    "environment",
    "image",
    "images",
    "light",
    "lightmap",
    "lights",
    "material",
    "materials",
    "metadata",
    "shader",
    "shaders",
    "sound",
    "technique",
    "techniques",
    "texture",
    "textures",
    "xmp",
];

/// Parts of a name that outweigh a harmless word, as in `ACME_materials_displacement`.
const SHAPING_STEMS: [&str; 5] = ["displace", "geometry", "mesh", "subdiv", "tessellat"];

pub fn check(document: &Document) -> Result<()> {
    let mut nodes = entries(&document.json["nodes"]).iter();
    if let Some(node) = nodes.position(|node| !node["externalAsset"].is_null()) {
        decline!(
            "/nodes/{node} refers to another model by glTF 2.1's `externalAsset`, which forge does not read; \
             export all of it as one glTF 2.0 file"
        );
    }
    let mut unknown = document.required_extensions();
    unknown.retain(|name| may_change_geometry(name));
    if unknown.is_empty() {
        return Ok(());
    }
    decline!(
        "it requires {}, which forge does not know and which may change its geometry; \
         export it without that",
        unknown.join(" and ")
    );
}

fn may_change_geometry(name: &str) -> bool {
    let is_read = READ.contains(&name) || READ_FAMILIES.iter().any(|start| name.starts_with(start));
    !is_read && !HARMLESS.contains(&name) && !is_named_as_harmless(name)
}

fn is_named_as_harmless(name: &str) -> bool {
    let Some((_vendor, subject)) = name.split_once('_') else { return false };
    let subject = subject.to_ascii_lowercase();
    subject.split('_').any(|word| HARMLESS_WORDS.contains(&word))
        && !SHAPING_STEMS.iter().any(|stem| subject.contains(stem))
}
