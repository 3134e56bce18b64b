//! Finds the nodes that draw another node's art more coarsely: by `MSFT_lod`, or by names such as `Rock_LOD1`.

use forge_asset::naming::level_of_detail;
use rustc_hash::FxHashMap;

use super::nodes::NodeTree;
use crate::gltf::document::{Document, entries};

pub fn read(document: &Document, tree: &mut NodeTree) {
    let pairs = by_extension(document, tree).into_iter().chain(by_name(tree));
    for (finest, coarser) in pairs.collect::<Vec<_>>() {
        tree.nodes[coarser].is_coarser_level = true;
        tree.nodes[finest].coarser_levels.push(coarser);
    }
    for &node in &tree.order {
        let inherits = tree.nodes[node].parent.is_some_and(|it| tree.nodes[it].is_coarser_level);
        tree.nodes[node].is_coarser_level |= inherits;
    }
}

/// Each coarser node, after its finest. Most files keep the coarser ones out of their scenes.
fn by_extension(document: &Document, tree: &NodeTree) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for (finest, node) in entries(&document.json["nodes"]).iter().enumerate() {
        let listed = entries(&node["extensions"]["MSFT_lod"]["ids"]).iter();
        let listed = listed.filter_map(|id| id.as_u64()).map(|id| id as usize);
        let is_shown_too = |&coarser: &usize| {
            let scene = tree.nodes.get(coarser).and_then(|node| node.scene);
            coarser != finest && scene.is_some() && scene == tree.nodes[finest].scene
        };
        pairs.extend(listed.filter(is_shown_too).map(|coarser| (finest, coarser)));
    }
    pairs
}

/// Levels are siblings, or children of the finest. One that has no finer level is art like any other.
fn by_name(tree: &NodeTree) -> Vec<(usize, usize)> {
    let has_mesh = has_mesh_below(tree);
    let level = |node: usize| {
        level_of_detail(tree.written[node].name_or_mesh_name()).filter(|_| has_mesh[node])
    };
    let mut families = FxHashMap::<_, Vec<(u32, usize)>>::default();
    let mut pairs = Vec::new();
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some((stem, number)) = level(index) else { continue };
        let is_finer =
            |parent: &usize| level(*parent).is_some_and(|it| it.0 == stem && it.1 < number);
        match node.parent.filter(is_finer) {
            Some(parent) => pairs.push((parent, index)),
            None => {
                families.entry((node.scene, node.parent, stem)).or_default().push((number, index))
            }
        }
    }
    for mut family in families.into_values() {
        family.sort_unstable();
        let (finest, coarser) = family.split_at(family.partition_point(|it| it.0 == family[0].0));
        // The copies of a prop may all be siblings, and then only their places tell them apart.
        let place = |node: usize| tree.nodes[node].world.translation.to_array().map(f64::to_bits);
        let at: FxHashMap<_, usize> = finest.iter().map(|&(_, node)| (place(node), node)).collect();
        let pair =
            |&(_, node): &(u32, usize)| (*at.get(&place(node)).unwrap_or(&finest[0].1), node);
        pairs.extend(coarser.iter().map(pair));
    }
    pairs.sort_unstable();
    pairs
}

/// For each node, whether it or one under it has a mesh.
fn has_mesh_below(tree: &NodeTree) -> Vec<bool> {
    let mut has_mesh: Vec<bool> = tree.written.iter().map(|node| node.mesh.is_some()).collect();
    for &node in tree.order.iter().rev() {
        if let Some(parent) = tree.nodes[node].parent {
            has_mesh[parent] |= has_mesh[node];
        }
    }
    has_mesh
}
