//! Names for colliders that Godot's editor and Unreal know by their names.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::Output;
use crate::Imported;

/// Numbers the colliders of each stem.
pub struct ColliderNames {
    /// Of the nodes that have art.
    taken: FxHashSet<String>,
    counts: FxHashMap<String, usize>,
}

impl ColliderNames {
    pub fn new(output: &Output, asset: &Imported) -> Self {
        let taken =
            asset.pieces.iter().map(|piece| unreal_key(unreal_name(&output.json, piece.node)));
        Self { taken: taken.collect(), counts: FxHashMap::default() }
    }

    /// Passes over `Wall_01` where a mesh has that name, since `UCX_Wall_01` would be its hull too.
    pub fn next(&mut self, stem: &str) -> String {
        let count = self.counts.entry(stem.into()).or_default();
        loop {
            let name = format!("{stem}_{count:02}");
            *count += 1;
            if !self.taken.contains(&unreal_key(&name)) {
                return name;
            }
        }
    }
}

/// Unreal's names ignore case, and have an underscore for each character that they cannot hold.
pub fn unreal_key(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '-', "_")
}

/// An unnamed node is meant to go by its mesh's name. Unreal makes one up for it, so a cook names it.
pub fn unreal_name(document: &Value, node: usize) -> &str {
    let node = &document["nodes"][node];
    let of_mesh = || document["meshes"][node["mesh"].as_u64()? as usize]["name"].as_str();
    node["name"].as_str().filter(|name| !name.is_empty()).or_else(of_mesh).unwrap_or_default()
}
