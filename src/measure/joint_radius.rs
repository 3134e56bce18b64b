//! How thick the mesh on each spring joint is.

use std::collections::BTreeMap;

use super::{Measurement, percentile};
use crate::Asset;
use crate::avatar::Avatar;
use crate::geometry::nearest_on_segment;

const FEWEST_VERTICES: usize = 8;
/// In metres.
const LARGEST_RADIUS: f64 = 0.05;
/// A ball that is wider than this share of its span would swallow the next joint.
const LARGEST_SHARE: f64 = 0.75;

/// By node: the 65th percentile of the distance to the joint's span, over the vertices that it mostly
/// moves. A joint with too few takes its parent's, and a first joint its authored radius.
pub fn joint_radii(asset: &Asset, avatar: &Avatar) -> BTreeMap<usize, f64> {
    let mut spans = BTreeMap::new();
    for joint in avatar.joints() {
        let world = asset.nodes[joint.node].world;
        spans.insert(
            joint.node,
            (world.translation, world.transform_point3(joint.tail), Vec::new()),
        );
    }
    for piece in asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)) {
        let mut is_used = vec![false; piece.mesh.vertices.len()];
        piece.mesh.faces.iter().flatten().for_each(|&vertex| is_used[vertex as usize] = true);
        for vertex in (0..is_used.len()).filter(|&vertex| is_used[vertex]) {
            let owner = piece.skin.as_ref().map_or(Some(piece.node), |skin| {
                let mostly = skin.influences[vertex].iter().find(|(_, weight)| *weight > 0.5);
                mostly.map(|&(joint, _)| skin.joints[joint as usize].0)
            });
            if let Some((head, tail, distances)) = owner.and_then(|node| spans.get_mut(&node)) {
                let point = piece.world.transform_point3(piece.mesh.vertices[vertex]);
                distances.push(nearest_on_segment(*head, *tail, point).distance(point));
            }
        }
    }
    let mut radii = BTreeMap::new();
    for joint in avatar.joints() {
        let Some((head, tail, distances)) = spans.get_mut(&joint.node) else { continue };
        let radius = match distances.len() {
            FEWEST_VERTICES.. => percentile(distances, 0.65),
            _ => asset
                .lineage(joint.node)
                .find_map(|above| radii.get(&above).copied())
                .unwrap_or(joint.hit_radius),
        };
        radii.insert(
            joint.node,
            radius.min(LARGEST_RADIUS).min(LARGEST_SHARE * head.distance(*tail)),
        );
    }
    radii
}

pub fn joint_measurements(asset: &Asset) -> Vec<Measurement> {
    let Some(avatar) = &asset.avatar else { return Vec::new() };
    let radii = joint_radii(asset, avatar);
    let rows = avatar.joints().flat_map(|joint| {
        let values =
            [("joint_radius", radii[&joint.node]), ("authored_radius", joint.authored_radius)];
        values
            .map(|(quantity, value)| Measurement::length(&asset.label(joint.node), quantity, value))
    });
    rows.collect()
}
