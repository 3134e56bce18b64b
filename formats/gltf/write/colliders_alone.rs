//! A cooked file without its art. Every node keeps its index, its name and its place, so the colliders still say what they are for.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use forge_asset::{Collider, Convention, Result};
use serde_json::{Map, Value};

use super::Output;
use crate::Imported;
use crate::gltf::document::entries;
use crate::gltf::read::meshes::Meshes;

/// The families of extensions that hold shapes, bodies and joints.
const PHYSICS: [&str; 4] = ["KHR_implicit_shapes", "KHR_physics_", "OMI_physics_", "OMI_collider"];

fn is_physics(name: &str) -> bool {
    PHYSICS.iter().any(|family| name.starts_with(family))
}

fn keep_physics(holder: &mut Map<String, Value>) {
    if let Some(Value::Object(extensions)) = holder.get_mut("extensions") {
        extensions.retain(|name, _| is_physics(name));
    }
    holder.retain(|key, value| {
        key != "extensions" || value.as_object().is_some_and(|it| !it.is_empty())
    });
}

/// Calls `visit` on each index of a mesh, which nodes and all the physics extensions keep under this key.
fn each_mesh(value: &mut Value, visit: &mut dyn FnMut(&mut Value) -> Result<()>) -> Result<()> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| each_mesh(item, visit)),
        Value::Object(members) => {
            members.iter_mut().try_for_each(|(key, member)| match key.as_str() {
                "mesh" if member.is_u64() => visit(member),
                "extras" => Ok(()),
                _ => each_mesh(member, visit),
            })
        }
        _ => Ok(()),
    }
}

impl Imported {
    pub fn colliders_alone(&self) -> Result<Vec<u8>> {
        let source = &self.document.json;
        let mut kept = Map::new();
        for key in ["asset", "scene", "scenes", "nodes", "extensions"] {
            kept.extend(source.get(key).map(|value| (key.into(), value.clone())));
        }
        keep_physics(&mut kept);
        let collides_itself = |node: usize| {
            let is_by_suffix =
                |it: &Collider| matches!(it.convention, Convention::ArtSuffix { .. });
            let own = self.colliders.partition_point(|it| it.node < node);
            self.colliders.get(own).is_some_and(|it| it.node == node && is_by_suffix(it))
        };
        let nodes = kept.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
        for (index, node) in nodes.enumerate() {
            let Value::Object(node) = node else { continue };
            let is_art = self.piece_at(index).is_some() && !collides_itself(index);
            if is_art && node.get("name").is_none() {
                node.insert("name".into(), super::unreal_name(source, index).into());
            }
            node.retain(|key, _| match key.as_str() {
                "skin" | "camera" | "weights" => false,
                "mesh" => !is_art,
                _ => true,
            });
            keep_physics(node);
        }

        let mut output = Output::empty();
        let (mut meshes, mut indices) = (Meshes::new(&self.document), BTreeMap::new());
        let mut kept = Value::Object(kept);
        each_mesh(&mut kept, &mut |index| {
            let old = index.as_u64().unwrap_or_default() as usize;
            if let Entry::Vacant(vacant) = indices.entry(old) {
                let new = output.add_mesh(&*meshes.mesh(old)?);
                if let Some(name) = source["meshes"][old].get("name") {
                    output.json["meshes"][new]["name"] = name.clone();
                }
                vacant.insert(new);
            }
            *index = indices[&old].into();
            Ok(())
        })?;
        for (key, value) in kept.as_object().into_iter().flatten() {
            output.json[key] = value.clone();
        }
        let used = entries(&source["extensionsUsed"]).iter().filter_map(Value::as_str);
        used.filter(|name| is_physics(name)).for_each(|name| output.declare(name));
        crate::gltf::stamp::unstamp(&mut output.json);
        output.finish()
    }
}
