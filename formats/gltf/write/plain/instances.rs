//! GPU instances as child nodes.

use std::collections::BTreeMap;
use std::ops::Range;

use forge_asset::{Locate, Result, limits, require};
use forge_geometry::Transform;
use glam::{DQuat, DVec3, DVec4};
use serde_json::{Value, json};

use super::edit::{index_in, remove_extension};
use crate::Imported;
use crate::gltf::document::{Document, entries};
use crate::gltf::write::Output;
use crate::gltf::write::json::{list_in, objects_at, place};

pub const EXTENSION: &str = "EXT_mesh_gpu_instancing";
/// The keys of a node that go with its mesh.
const MESH_KEYS: [&str; 3] = ["mesh", "skin", "weights"];
/// Where a channel of `KHR_animation_pointer` says what it animates.
const ANIMATED_POINTER: &str = "/target/extensions/KHR_animation_pointer/pointer";

/// By instancing node, the nodes of its instances.
type Expanded = BTreeMap<usize, Range<usize>>;

/// Whether any node instances a mesh.
pub fn are_drawn(document: &Document) -> bool {
    entries(&document.json["nodes"])
        .iter()
        .any(|node| node["extensions"][EXTENSION].is_object() && index_in(&node["mesh"]).is_some())
}

impl Output {
    pub(super) fn expand_instances(&mut self, asset: &Imported, source: &Document) -> Result<()> {
        let mut expanded = Expanded::new();
        for node in 0..entries(&self.json["nodes"]).len() {
            let written = &self.json["nodes"][node];
            if !written["extensions"][EXTENSION].is_object() {
                continue;
            }
            let pointer = format!("/nodes/{node}");
            if index_in(&written["mesh"]).is_some() {
                let children = self.expand_node(source, node, asset.label(node));
                expanded.insert(node, children.at(|| &pointer)?);
            }
            remove_extension(self.object_at(&pointer)?, EXTENSION);
        }
        for animation in objects_at(&mut self.json, "/animations") {
            if let Some(Value::Array(channels)) = animation.get_mut("channels") {
                retarget_weights(channels, &expanded, source)?;
            }
        }
        Ok(())
    }

    /// Moves the node's mesh to a child for each instance. They take its label as their name, so that
    /// a rule or a waiver for the node holds for them.
    fn expand_node(
        &mut self,
        source: &Document,
        node: usize,
        label: String,
    ) -> Result<Range<usize>> {
        let placements = placements(source, node)?;
        let first = self.list(&["nodes"]).len();
        let children = first..first + placements.len();
        limits::NODES.check(children.end as u64)?;
        let parent = self.object_at(&format!("/nodes/{node}"))?;
        let mut unplaced = json!({"name": label});
        for key in MESH_KEYS {
            if let Some(value) = parent.shift_remove(key) {
                unplaced[key] = value;
            }
        }
        reserve_copies(source, &unplaced, placements.len())?;
        for placement in &placements {
            let mut child = unplaced.clone();
            place(&mut child, placement);
            self.push(&["nodes"], child);
        }
        let parent = &mut self.json["nodes"][node];
        list_in(parent, &["children"]).extend(children.clone().map(Value::from));
        Ok(children)
    }
}

/// Each instance's place under the node. The asset's pieces have these only for nodes that are art.
fn placements(source: &Document, node: usize) -> Result<Vec<Transform>> {
    let pointer = format!("/nodes/{node}/extensions/{EXTENSION}/attributes");
    let attributes: BTreeMap<String, usize> = source.parse_optional(&pointer)?.unwrap_or_default();
    let mut placements: Option<Vec<Transform>> = None;
    for (name, width) in [("TRANSLATION", 3), ("ROTATION", 4), ("SCALE", 3)] {
        let Some(&accessor) = attributes.get(name) else { continue };
        let table = source.table(accessor, width)?;
        let count = table.rows().len();
        limits::INSTANCES.check(count as u64)?;
        let placements = placements.get_or_insert_with(|| vec![Transform::IDENTITY; count]);
        require!(placements.len() == count, "its instancing attributes differ in length");
        for (placement, row) in placements.iter_mut().zip(table.rows()) {
            match name {
                "TRANSLATION" => placement.translation = DVec3::from_slice(row),
                "ROTATION" => {
                    let unit = DVec4::from_slice(row).normalize_or(DVec4::W);
                    placement.rotation = DQuat::from_vec4(unit);
                }
                _ => placement.scale = DVec3::from_slice(row),
            }
        }
    }
    Ok(placements.unwrap_or_else(|| vec![Transform::IDENTITY]))
}

/// A channel that animates an instancing node's morph weights becomes one for each instance. The first
/// takes its place, and the others are appended.
fn retarget_weights(
    channels: &mut Vec<Value>,
    expanded: &Expanded,
    source: &Document,
) -> Result<()> {
    for index in 0..channels.len() {
        let channel = channels[index].clone();
        let Some(node) = morphed_node(&channel) else { continue };
        let Some(children) = expanded.get(&node) else { continue };
        reserve_copies(source, &channel, children.len())?;
        let mut copies = children.clone().map(|child| retargeted(&channel, node, child));
        if let Some(first) = copies.next() {
            channels[index] = first;
        }
        channels.extend(copies);
    }
    Ok(())
}

/// The node whose morph weights the channel animates.
fn morphed_node(channel: &Value) -> Option<usize> {
    if channel["target"]["path"] == "weights" {
        return index_in(&channel["target"]["node"]);
    }
    let pointer = channel.pointer(ANIMATED_POINTER)?.as_str()?;
    let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    node.parse().ok().filter(|_| property.split('/').next() == Some("weights"))
}

fn retargeted(channel: &Value, node: usize, child: usize) -> Value {
    let mut copy = channel.clone();
    if let Some(Value::String(pointer)) = copy.pointer_mut(ANIMATED_POINTER) {
        *pointer = pointer.replacen(&format!("/nodes/{node}/"), &format!("/nodes/{child}/"), 1);
    } else if let Some(target) = copy.pointer_mut("/target/node") {
        *target = child.into();
    }
    copy
}

/// Counts copies of an entry against the limit on decoded data, by the length of its text.
fn reserve_copies(source: &Document, entry: &Value, copies: usize) -> Result<()> {
    source.reserve((entry.to_string().len() as u64).saturating_mul(copies as u64))
}
