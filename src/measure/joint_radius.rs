//! How thick the mesh on each spring joint is: the hit radius that would stand for it.
//!
//! A joint's *span* runs from its head to its tail. Its radius is a percentile of the distance to the
//! span, in the rest pose, over the vertices that it mostly moves. The constants are by judgement.

use std::collections::BTreeMap;

use forge_geometry::nearest_on_segment;
use glam::DVec3;

use crate::avatar::Avatar;
use crate::{Asset, Piece};
use forge_geometry::percentile;

/// Over the median, to take in most of a hair card, and low enough to pass over stray tips.
const PERCENTILE: f64 = 0.65;
/// A percentile of fewer says little.
const FEWEST_VERTICES: usize = 8;
/// In metres. A wide panel of cloth is not that thick.
const LARGEST_RADIUS: f64 = 0.05;
/// A ball that is wider than this share of its span would swallow the next joint.
const LARGEST_SHARE: f64 = 0.75;

struct Span {
    head: DVec3,
    tail: DVec3,
    /// Of the joint's vertices.
    distances: Vec<f64>,
}

/// By node. A joint with too few vertices takes its parent's, and a first joint its authored radius.
pub fn joint_radii(asset: &Asset, avatar: &Avatar) -> BTreeMap<usize, f64> {
    let mut spans = BTreeMap::new();
    for joint in avatar.joints() {
        let world = asset.nodes[joint.node].world;
        let tail = world.transform_point3(joint.tail);
        spans.insert(joint.node, Span { head: world.translation, tail, distances: Vec::new() });
    }
    for piece in asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)) {
        add_distances(piece, &mut spans);
    }

    let mut radii = BTreeMap::new();
    for joint in avatar.joints() {
        let Some(Span { head, tail, distances }) = spans.get_mut(&joint.node) else { continue };
        let radius = if distances.len() >= FEWEST_VERTICES {
            percentile(distances, PERCENTILE)
        } else {
            let inherited = asset.lineage(joint.node).find_map(|above| radii.get(&above).copied());
            inherited.unwrap_or(joint.hit_radius)
        };
        let capped = radius.min(LARGEST_RADIUS).min(LARGEST_SHARE * head.distance(*tail));
        radii.insert(joint.node, capped);
    }
    radii
}

fn add_distances(piece: &Piece, spans: &mut BTreeMap<usize, Span>) {
    let mut is_used = vec![false; piece.mesh.vertices.len()];
    piece.mesh.faces.iter().flatten().for_each(|&vertex| is_used[vertex as usize] = true);
    for vertex in (0..is_used.len()).filter(|&vertex| is_used[vertex]) {
        if let Some(span) = main_node(piece, vertex).and_then(|node| spans.get_mut(&node)) {
            let point = piece.world.transform_point3(piece.mesh.vertices[vertex]);
            span.distances.push(nearest_on_segment(span.head, span.tail, point).distance(point));
        }
    }
}

/// The node that has over half of the vertex's weight.
fn main_node(piece: &Piece, vertex: usize) -> Option<usize> {
    let Some(skin) = &piece.skin else { return Some(piece.node) };
    let &(joint, _) = skin.influences[vertex].iter().find(|(_, weight)| *weight > 0.5)?;
    Some(skin.joints[joint as usize].0)
}
