//! Which art a collider stands for, by its place in the tree of nodes alone.

use crate::Node;

/// The nodes with art that are at or below one node.
#[derive(Clone, Copy, PartialEq)]
enum ArtBelow {
    None,
    One(usize),
    Several,
}

pub struct Ancestry<'a> {
    nodes: &'a [Node],
    // For each node.
    has_art: Vec<bool>,
    art_below: Vec<ArtBelow>,
}

impl<'a> Ancestry<'a> {
    /// `with_art` may name a node more than once.
    pub fn new(nodes: &'a [Node], with_art: impl IntoIterator<Item = usize>) -> Self {
        let mut has_art = vec![false; nodes.len()];
        with_art.into_iter().for_each(|node| has_art[node] = true);
        let mut art_below = vec![ArtBelow::None; nodes.len()];
        for node in (0..nodes.len()).filter(|&node| has_art[node]) {
            for above in lineage(nodes, node) {
                art_below[above] = match art_below[above] {
                    ArtBelow::None => ArtBelow::One(node),
                    ArtBelow::One(_) => ArtBelow::Several,
                    ArtBelow::Several => break,
                };
            }
        }
        Self { nodes, has_art, art_below }
    }

    pub fn has_art_below(&self, node: usize) -> bool {
        self.art_below[node] != ArtBelow::None
    }

    /// The nearest ancestor that has art decides. A plain group of several meshes names no one.
    pub fn owner(&self, collider: usize, is_body: impl Fn(usize) -> bool) -> Option<usize> {
        let node = lineage(self.nodes, collider).find(|&node| self.has_art_below(node))?;
        match self.art_below[node] {
            ArtBelow::One(only) => Some(only),
            _ => (self.has_art[node] || is_body(node) || node == collider).then_some(node),
        }
    }
}

/// The node, and then its ancestors.
pub fn lineage(nodes: &[Node], node: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(node), |&node| nodes[node].parent)
}
