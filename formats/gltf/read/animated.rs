//! Which nodes the file's animations move.

use forge_asset::{Animated, Node, Result};
use forge_geometry::Transform;
use glam::{DQuat, DVec3};
use serde_json::Value;

use super::nodes::unit;
use crate::gltf::document::{Document, entries};

/// Exporters sample still nodes too. A key within f32's rounding of the rest pose moves nothing.
const ROUNDING: f64 = 1e-6;

pub fn read(document: &Document, nodes: &mut [Node]) {
    for animation in entries(&document.json["animations"]) {
        for channel in entries(&animation["channels"]) {
            let Some((index, property)) = target(&channel["target"]) else { continue };
            let Some(node) = nodes.get_mut(index) else { continue };
            let Animated { translation, rotation, scale } = &mut node.animated;
            let is_moved = match property {
                "translation" => translation,
                "rotation" => rotation,
                "scale" => scale,
                _ => continue,
            };
            let sampler = channel["sampler"].as_f64().map(|at| &animation["samplers"][at as usize]);
            let Some(sampler) = sampler.filter(|_| !*is_moved) else { continue };
            // Keys that cannot be read are no reason to refuse the model, or to trust that it is still.
            *is_moved = leaves_rest(document, sampler, property, &node.local).unwrap_or(true);
        }
    }
}

/// The node and the property of a channel, also by `KHR_animation_pointer`.
pub fn target(target: &Value) -> Option<(usize, &str)> {
    match target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) => {
            let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            Some((node.parse().ok()?, property))
        }
        None => {
            let node = target["node"].as_f64().filter(|&node| node >= 0.0)?;
            Some((node as usize, target["path"].as_str()?))
        }
    }
}

fn leaves_rest(
    document: &Document,
    sampler: &Value,
    property: &str,
    rest: &Transform,
) -> Result<bool> {
    let output = sampler["output"].as_f64().map_or(usize::MAX, |accessor| accessor as usize);
    let keys = document.table(output, if property == "rotation" { 4 } else { 3 })?;
    let differs = |key: DVec3, rest: DVec3| key.distance(rest) > ROUNDING * rest.length().max(1.0);
    let is_away = |key: &[f64]| match property {
        "translation" => differs(DVec3::from_slice(key), rest.translation),
        "scale" => differs(DVec3::from_slice(key), rest.scale),
        _ => (unit(DQuat::from_slice(key)) * rest.rotation.inverse()).xyz().length() > ROUNDING,
    };
    // A cubic key is a value between its two tangents.
    let is_cubic = sampler["interpolation"] == "CUBICSPLINE";
    Ok(keys.rows().enumerate().any(|(row, key)| match is_cubic && row % 3 != 1 {
        true => key.iter().any(|slope| slope.abs() > ROUNDING),
        false => is_away(key),
    }))
}
