//! What only a simulation needs: joints, and the animations that move kinematic bodies.
//!
//! A fault in them keeps no file from being cooked or audited. It is noted, for the simulation to report.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::joint::{Joint, JointSettings};
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Result, require};
use serde::Deserialize;

use super::animations;
use crate::gltf::document::Document;

/// Each extension, and where a node's joint is in it.
const FAMILIES: [(&str, &str); 2] =
    [("KHR_physics_rigid_bodies", "/joint"), ("OMI_physics_joint", "")];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    connected_node: usize,
    joint: usize,
    #[serde(default)]
    enable_collision: bool,
}

pub fn read(document: &Document, asset: &mut Asset) {
    let mut settings = BTreeMap::new();
    for node in 0..asset.nodes.len() {
        match joint(document, node, &mut settings) {
            Ok(joint) => asset.joints.extend(joint),
            Err(error) => asset
                .unsimulated
                .push(format!("the joint on {} is not simulated: {error}", asset.label(node))),
        }
    }
    let mut kinematic = asset.bodies.iter().filter(|body| body.kind == BodyKind::Kinematic);
    if kinematic.any(|body| asset.animated_above(body.node).is_some()) {
        match animations::by_node(document, asset.nodes.len()) {
            Ok(animations) => asset.animations = Arc::new(animations),
            Err(error) => asset.unsimulated.push(format!("animations are not played: {error}")),
        }
    }
}

/// `known` holds the settings that have been read, by their pointers.
fn joint(
    document: &Document,
    node: usize,
    known: &mut BTreeMap<String, Arc<JointSettings>>,
) -> Result<Option<Joint>> {
    let extensions = &document.json["nodes"][node]["extensions"];
    for (family, key) in FAMILIES.into_iter().filter(|(family, _)| extensions[family].is_object()) {
        let pointer = format!("/nodes/{node}/extensions/{family}{key}");
        let Some(written) = document.parse_optional::<Attachment>(&pointer)? else { continue };
        let other = written.connected_node;
        require!(
            other < document.count("nodes"),
            "{pointer} is connected to node {other}, which does not exist"
        );
        let pointer = format!("/extensions/{family}/physicsJoints/{}", written.joint);
        if !known.contains_key(&pointer) {
            known.insert(pointer.clone(), Arc::new(settings(document, &pointer)?));
        }
        let settings = known[&pointer].clone();
        return Ok(Some(Joint {
            nodes: [node, other],
            settings,
            has_collision: written.enable_collision,
        }));
    }
    Ok(None)
}

fn settings(document: &Document, pointer: &str) -> Result<JointSettings> {
    let mut settings: JointSettings = document.parse(pointer)?;
    if pointer.contains("OMI_physics_joint") {
        // There a negative stiffness stands for an infinite one.
        settings.limits.iter_mut().for_each(|it| it.stiffness = it.stiffness.filter(|&k| k >= 0.0));
    }
    let JointSettings { limits, drives } = &settings;
    let limited = limits.iter().flat_map(|it| it.linear_axes.iter().chain(&it.angular_axes));
    let mut axes = limited.chain(drives.iter().map(|drive| &drive.axis));
    require!(axes.all(|&axis| axis < 3), "{pointer} names an axis other than 0, 1 and 2");
    let mut ranges = limits.iter().filter_map(|limit| limit.min.zip(limit.max));
    require!(ranges.all(|(min, max)| min <= max), "{pointer} has a `min` above its `max`");
    let of_limits = limits.iter().flat_map(|it| [it.stiffness.unwrap_or(0.0), it.damping]);
    let of_drives =
        drives.iter().flat_map(|it| [it.stiffness, it.damping, it.max_force.unwrap_or(0.0)]);
    require!(
        of_limits.chain(of_drives).all(|value| value >= 0.0),
        "{pointer} has a negative stiffness, damping or force"
    );
    Ok(settings)
}
