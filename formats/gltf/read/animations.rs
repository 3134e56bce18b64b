//! The animations of a plain glTF file, as clips or node by node.

use std::collections::BTreeMap;

use forge_asset::animation::{self, NodeAnimation};
use forge_asset::clip::Clip;
use forge_asset::skeleton::{BoneNames, Skeleton, SkeletonAnimation};
use forge_asset::{Locate, Result};

use super::nodes;
use super::sampler::{Sampler, track};
use crate::Imported;
use crate::gltf::document::{Document, entries};

pub fn clips(document: &Document, bones: &BoneNames) -> Result<Vec<Clip>> {
    let nodes = nodes::read(document)?.nodes;
    let name = |entry: &serde_json::Value| entry["name"].as_str().unwrap_or_default().to_owned();
    let skeleton = Skeleton {
        names: entries(&document.json["nodes"]).iter().map(name).collect(),
        parents: nodes.iter().map(|node| node.parent).collect(),
        rest: nodes.iter().map(|node| node.world).collect(),
    };
    let clip = |(index, animation)| {
        let (tracks, [start, end]) = tracks(document, index, nodes.len())?;
        let local =
            &|node: usize, time: f64| tracks[node].sample(nodes[node].local, start + time).affine();
        let name = Some(name(animation)).filter(|it| !it.is_empty()).unwrap_or(index.to_string());
        skeleton.clip(&SkeletonAnimation { name, duration: end - start, local }, bones)
    };
    entries(&document.json["animations"]).iter().enumerate().map(clip).collect()
}

impl Imported {
    /// They are read on demand, so that a fault in one keeps no other work from being done.
    pub fn own_animations(&self) -> Result<Vec<animation::Animation>> {
        all(&self.document, self.nodes.len())
    }
}

fn all(document: &Document, nodes: usize) -> Result<Vec<animation::Animation>> {
    let read = |(index, written): (usize, &serde_json::Value)| {
        let (tracks, span) = tracks(document, index, nodes)?;
        let name = written["name"].as_str().filter(|name| !name.is_empty());
        let moved = tracks.into_iter().enumerate().filter(|(_, tracks)| !tracks.is_empty());
        let nodes = moved.map(|(node, tracks)| (node, NodeAnimation { end: span[1], ..tracks }));
        let name = name.map_or(index.to_string(), String::from);
        Ok(animation::Animation { name, span, nodes: nodes.collect() })
    };
    entries(&document.json["animations"]).iter().enumerate().map(read).collect()
}

/// For each node that any animation moves, the first that does.
pub fn by_node(document: &Document, nodes: usize) -> Result<BTreeMap<usize, NodeAnimation>> {
    let last_first = all(document, nodes)?.into_iter().rev();
    Ok(last_first.flat_map(|animation| animation.nodes).collect())
}

/// For each node, with the times of the first and the last key.
fn tracks(
    document: &Document,
    animation: usize,
    nodes: usize,
) -> Result<(Vec<NodeAnimation>, [f64; 2])> {
    let mut all = vec![NodeAnimation::default(); nodes];
    let mut span: Option<[f64; 2]> = None;
    for channel in entries(&document.json["animations"][animation]["channels"]) {
        let node = channel["target"]["node"].as_u64().and_then(|node| all.get_mut(node as usize));
        let Some(tracks) = node else { continue };
        let pointer = format!("/animations/{animation}/samplers/{}", channel["sampler"]);
        let sampler: Sampler = document.parse(&pointer)?;
        let times = document.table(sampler.input, 1)?.values;
        let Some((&first, &last)) = times.first().zip(times.last()) else { continue };
        span = Some(span.map_or([first, last], |[start, end]| [start.min(first), end.max(last)]));
        let vector = |row: &[f64]| glam::DVec3::from_slice(row).as_vec3();
        let vectors = |times| track(document, &sampler, times, 3, vector).at(|| &pointer);
        match channel["target"]["path"].as_str() {
            Some("translation") => tracks.translation = Some(vectors(times)?),
            Some("scale") => tracks.scale = Some(vectors(times)?),
            Some("rotation") => {
                let turn = |row: &[f64]| glam::DQuat::from_slice(row).as_quat();
                let turns = track(document, &sampler, times, 4, turn).at(|| &pointer)?;
                tracks.rotation = Some(turns.mapped(|turn| turn, None));
            }
            _ => {}
        }
    }
    Ok((all, span.unwrap_or_default()))
}
