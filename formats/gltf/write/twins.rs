//! Adds spring chains to an avatar, as copies of its own that hang from other bones.

use std::collections::BTreeMap;

use forge_asset::Asset;
use forge_asset::additions::TwinChain;
use forge_asset::avatar::{Avatar, TWIN_PREFIX, VrmVersion};
use forge_geometry::Transform;
use serde_json::{Value, json};

use super::Output;
use super::json::{member, place};
use super::output::Holder;
use super::springs::{V0, V1};
use crate::gltf::document::{MARK, entries};

impl Output {
    /// Appends the nodes and a spring, and returns the new node for each of the original's. `None` if the twin
    /// cannot be placed under its bone without shear.
    pub fn add_twin_chain(
        &mut self,
        asset: &Asset,
        avatar: &Avatar,
        twin: TwinChain,
    ) -> Option<BTreeMap<usize, usize>> {
        let chain = &avatar.chains[twin.chain];
        let root = chain.joints[0].node;
        let under_bone = asset.nodes[twin.bone].world.inverse() * asset.nodes[root].world;
        let mut pending = vec![(root, twin.bone, Transform::of(under_bone)?)];
        let mut copies = BTreeMap::new();
        while let Some((original, parent, local)) = pending.pop() {
            // Unity finds bones by name, so the index keeps each one's its own.
            let name = format!("{TWIN_PREFIX}{}_{}", self.count_nodes(), asset.label(original));
            let mut node = json!({"name": name});
            place(&mut node, &local);
            let copy = self.attach(node, Holder::Node(parent));
            copies.insert(original, copy);
            let children = asset.nodes[original].children.iter().rev();
            pending.extend(children.map(|&child| (child, copy, asset.nodes[child].local)));
        }

        let list = spring_list(avatar.version);
        let mut spring = member(&mut self.json, &list)[chain.entry].clone();
        match avatar.version {
            VrmVersion::Zero => spring["bones"] = json!([copies[&root]]),
            VrmVersion::One => {
                let copied = |joint: &Value| {
                    let mut joint = joint.clone();
                    joint["node"] = json!(copies.get(&(joint["node"].as_f64()? as usize))?);
                    Some(joint)
                };
                spring["joints"] = entries(&spring["joints"]).iter().filter_map(copied).collect();
            }
        }
        spring["extras"] = json!({MARK: {"twin_of": chain.entry}});
        self.push(&list, spring);
        Some(copies)
    }

    /// Says whether there were any. Their nodes stay.
    pub(super) fn remove_twin_springs(&mut self) -> bool {
        let mut had_any = false;
        for version in [VrmVersion::Zero, VrmVersion::One] {
            let pointer = format!("/{}", spring_list(version).join("/"));
            if let Some(Value::Array(springs)) = self.json.pointer_mut(&pointer) {
                let count = springs.len();
                springs.retain(|spring| !spring["extras"][MARK]["twin_of"].is_number());
                had_any |= springs.len() < count;
            }
        }
        had_any
    }
}

fn spring_list(version: VrmVersion) -> Vec<&'static str> {
    match version {
        VrmVersion::Zero => [&V0[..], &["boneGroups"]].concat(),
        VrmVersion::One => [&V1[..], &["springs"]].concat(),
    }
}
