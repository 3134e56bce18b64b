//! Finds the art that each collider stands for.

use forge_asset::naming::NamedCollider;
use forge_asset::physics::Body;
use forge_asset::{Ancestry, Piece, Provenance};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::nodes::NodeTree;

pub struct Owners<'a> {
    tree: &'a NodeTree,
    bodies: &'a [Body],
    /// For each node that has art, the middle of that.
    centres: Vec<Option<DVec3>>,
    ancestry: Ancestry<'a>,
    /// Nodes with art, by their name and parent; `None` where that is ambiguous.
    by_place: FxHashMap<(&'a str, Option<usize>), Option<usize>>,
    by_name: FxHashMap<&'a str, Option<usize>>,
}

impl<'a> Owners<'a> {
    pub fn new(tree: &'a NodeTree, pieces: &[Piece], bodies: &'a [Body]) -> Self {
        let mut centres = vec![None; tree.nodes.len()];
        pieces.iter().for_each(|piece| centres[piece.node] = Some(piece.bounds.centre()));
        let mut by_place = FxHashMap::default();
        let mut by_name = FxHashMap::default();
        for index in (0..centres.len()).filter(|&index| centres[index].is_some()) {
            let parent = tree.nodes[index].parent;
            let name = tree.written[index].name_or_mesh_name();
            // `UCX_Rock` is the collider of `Rock_LOD0`.
            let stem = name.strip_suffix("_LOD0");
            for name in [name].into_iter().chain(stem) {
                by_place.entry((name, parent)).and_modify(|n| *n = None).or_insert(Some(index));
                by_name.entry(name).and_modify(|n| *n = None).or_insert(Some(index));
            }
        }
        let ancestry = Ancestry::new(&tree.nodes, pieces.iter().map(|piece| piece.node));
        Self { tree, bodies, centres, ancestry, by_place, by_name }
    }

    /// A node with art, or one that holds several. `centre` is the middle of the collider.
    pub fn of(&self, collider: usize, centre: DVec3, cooked: Option<&Provenance>) -> Option<usize> {
        match cooked {
            Some(Provenance { merged: true, .. }) => None,
            Some(Provenance { shared: true, .. }) => {
                self.by_body(collider).or_else(|| self.by_ancestry(collider))
            }
            Some(Provenance { owner: None, .. }) => self.by_ancestry(collider),
            Some(&Provenance { owner: Some(art), .. }) if self.is_named_after(collider, art) => {
                Some(art)
            }
            _ => self.by_naming(collider, centre).or_else(|| self.by_ancestry(collider)),
        }
    }

    /// The node that the collider's body stands for.
    fn by_body(&self, collider: usize) -> Option<usize> {
        let parent = self.tree.nodes[collider].parent?;
        let body = &self.bodies[self.bodies.binary_search_by_key(&parent, |it| it.node).ok()?];
        Some(body.subject).filter(|&subject| self.ancestry.has_art_below(subject))
    }

    /// An index goes stale when another tool reorders the nodes. A name does not.
    fn is_named_after(&self, collider: usize, art: usize) -> bool {
        let has_art = self.centres.get(art).is_some_and(Option::is_some);
        let name = &self.tree.written[collider].name;
        has_art && self.tree.nodes[art].name.split('$').all(|part| name.contains(part))
    }

    /// `Wall-colonly.001` may belong to `Wall.001`, or be a second collider of `Wall`: the nearer has it.
    fn by_naming(&self, collider: usize, centre: DVec3) -> Option<usize> {
        let names = NamedCollider::parse(&self.tree.written[collider].name)?.art_names;
        let parent = self.tree.nodes[collider].parent;
        let distance = |art: &usize| self.centres[*art].map_or(f64::MAX, |at| at.distance(centre));
        let nearer = |a: &usize, b: &usize| distance(a).total_cmp(&distance(b));
        let siblings =
            names.iter().filter_map(|name| *self.by_place.get(&(name.as_str(), parent))?);
        let namesakes = names.iter().filter_map(|name| *self.by_name.get(name.as_str())?);
        siblings.min_by(nearer).or_else(|| namesakes.min_by(nearer))
    }

    fn by_ancestry(&self, collider: usize) -> Option<usize> {
        let is_body = |node: usize| self.bodies.binary_search_by_key(&node, |it| it.node).is_ok();
        self.ancestry.owner(collider, is_body)
    }
}
