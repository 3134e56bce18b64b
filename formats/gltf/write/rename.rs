//! Changes the few names that an engine would take a wrong meaning from, and records what they were.

use std::collections::BTreeSet;

use forge_asset::Target;
use forge_asset::additions::NewBody;
use forge_asset::naming::{Hint, Suffix, without_hint};
use serde_json::{Value, json};

use super::Output;
use super::named::{unreal_key, unreal_name};
use crate::Imported;
use crate::gltf::document::{MARK, entries};

/// Returns a record of each change.
pub fn for_engines(
    output: &mut Output,
    asset: &Imported,
    bodies: &[NewBody],
    target: Target,
) -> Vec<Value> {
    let art: BTreeSet<usize> = bodies.iter().flat_map(|body| body.art.iter().copied()).collect();
    let mut renamer = Renamer { output, records: Vec::new() };
    for &node in &art {
        renamer.remove_hints(asset, node);
    }
    if target == Target::Unreal {
        renamer.make_distinct(asset, &art);
        renamer.name_node_and_mesh_alike(asset, &art);
    }
    renamer.records
}

/// The records go on the first node that the cook added.
pub fn record(output: &mut Output, asset: &Imported, records: Vec<Value>) {
    if !records.is_empty() {
        output.json["nodes"][asset.nodes.len()]["extras"][MARK]["renamed"] = records.into();
    }
}

/// A name that someone has changed since stays as it is.
pub fn undo(output: &mut Output) {
    let nodes = entries(&output.json["nodes"]).iter();
    let records: Vec<Value> =
        nodes.flat_map(|node| entries(&node["extras"][MARK]["renamed"])).cloned().collect();
    for record in records.iter().rev() {
        for (key, table) in [("node", "nodes"), ("mesh", "meshes")] {
            let entry = output.json.pointer_mut(&format!("/{table}/{}", record[key]));
            if let Some(Value::Object(entry)) = entry.filter(|entry| entry["name"] == record["to"])
            {
                match &record["from"] {
                    Value::Null => entry.shift_remove("name"),
                    name => entry.insert("name".into(), name.clone()),
                };
            }
        }
    }
}

struct Renamer<'a> {
    output: &'a mut Output,
    records: Vec<Value>,
}

impl Renamer<'_> {
    /// Godot's editor would give `Stone_Col_01` or `Crate-rigid` a second body beside the cooked one, and
    /// let all that is under `Toy_Vehicle` fall.
    fn remove_hints(&mut self, asset: &Imported, art: usize) {
        for node in asset.lineage(art) {
            let name = self.name("nodes", node);
            let is_harmful = |suffix: Suffix| match suffix.hint {
                Hint::Vehicle => suffix.is_incidental,
                _ => node == art && suffix.makes_body(),
            };
            if Suffix::of_node(&name).is_some_and(is_harmful) {
                self.rename("node", "nodes", node, without_hint(&name));
            }
        }
        if let Some(mesh) =
            self.output.json["nodes"][art]["mesh"].as_u64().map(|mesh| mesh as usize)
        {
            let name = self.name("meshes", mesh);
            if Suffix::of_mesh(&name).is_some() {
                self.rename("mesh", "meshes", mesh, without_hint(&name));
            }
        }
    }

    /// Unreal matches hulls to art by name alone, so each of `art` needs one that no other mesh has.
    fn make_distinct(&mut self, asset: &Imported, art: &BTreeSet<usize>) {
        let all: BTreeSet<usize> = asset.pieces.iter().map(|piece| piece.node).collect();
        let key = |node: &usize| unreal_key(unreal_name(&self.output.json, *node));
        let mut in_use: BTreeSet<String> = all.iter().map(key).collect();
        let mut claimed: BTreeSet<String> = all.difference(art).map(key).collect();
        for &node in art {
            let name = unreal_name(&self.output.json, node).to_owned();
            if name.is_empty() || !claimed.insert(unreal_key(&name)) {
                let mut new = format!("{}_n{node}", if name.is_empty() { "Mesh" } else { &name });
                while !in_use.insert(unreal_key(&new)) {
                    new.push('n');
                }
                self.rename("node", "nodes", node, new);
            }
        }
    }

    /// Interchange matches by the node's name if Bake Meshes is on, and by the mesh's if it is off. A mesh that several nodes
    /// share takes the name of the first.
    fn name_node_and_mesh_alike(&mut self, asset: &Imported, art: &BTreeSet<usize>) {
        let art = Vec::from_iter(art.iter().copied().filter(|&it| asset.piece_at(it).is_some()));
        for &node in &art {
            let name = unreal_name(&self.output.json, node).to_owned();
            if self.name("nodes", node) != name {
                self.rename("node", "nodes", node, name);
            }
        }
        let mut named = BTreeSet::new();
        for node in art {
            let name = self.name("nodes", node);
            let mesh = self.output.json["nodes"][node]["mesh"].as_u64().map(|it| it as usize);
            let is_due = |&mesh: &usize| named.insert(mesh) && self.name("meshes", mesh) != name;
            if let Some(mesh) = mesh.filter(is_due) {
                self.rename("mesh", "meshes", mesh, name);
            }
        }
    }

    fn name(&self, table: &str, index: usize) -> String {
        self.output.json[table][index]["name"].as_str().unwrap_or_default().into()
    }

    fn rename(&mut self, key: &str, table: &str, index: usize, to: String) {
        let from =
            std::mem::replace(&mut self.output.json[table][index]["name"], to.as_str().into());
        self.records.push(json!({key: index, "from": from, "to": to}));
    }
}
