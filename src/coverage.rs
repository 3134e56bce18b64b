//! Which colliders answer for which art.

use std::collections::BTreeMap;

use crate::parts::stands_for;
use crate::{Asset, Collider, Piece};

pub struct Coverage<'a> {
    asset: &'a Asset,
    /// By owner, and by GPU instance where forge cooked one collider for each.
    owned: BTreeMap<(usize, Option<usize>), Vec<&'a Collider>>,
    /// By scene.
    strays: BTreeMap<usize, Vec<&'a Collider>>,
}

impl<'a> Coverage<'a> {
    pub fn new(asset: &'a Asset, colliders: impl IntoIterator<Item = &'a Collider>) -> Self {
        let mut coverage = Self { asset, owned: BTreeMap::new(), strays: BTreeMap::new() };
        for collider in colliders {
            let instance = collider.provenance.as_ref().and_then(|cooked| cooked.instance);
            match collider.owner {
                Some(owner) => coverage.owned.entry((owner, instance)).or_default().push(collider),
                None => coverage.strays.entry(collider.scene).or_default().push(collider),
            }
        }
        coverage
    }

    /// The colliders that belong to the piece itself.
    pub fn own(&self, piece: &Piece) -> Vec<&'a Collider> {
        let instance = piece.instance.map(|(number, _)| (piece.node, Some(number)));
        let keys = instance.into_iter().chain([(piece.node, None)]);
        let material = self.asset.first_material(piece);
        let is_for_part = |collider: &&Collider| {
            collider.provenance.as_ref().is_none_or(|it| stands_for(&it.materials, material))
        };
        keys.filter_map(|key| self.owned.get(&key)).flatten().copied().filter(is_for_part).collect()
    }

    /// The nodes above the piece whose colliders may stand for it as well, nearest first. Those that
    /// were cooked for a node's own mesh do not.
    pub fn compound_owners(&self, piece: &Piece) -> impl Iterator<Item = usize> {
        let may_be_shared = |collider: &&Collider| collider.is_authored() || collider.is_shared();
        let is_compound = move |node: &usize| match self.of_node(*node) {
            [] => false,
            colliders => {
                self.asset.piece_at(*node).is_none() || colliders.iter().any(may_be_shared)
            }
        };
        self.asset.lineage(piece.node).skip(1).filter(is_compound)
    }

    /// Whether the piece is part of a body that has colliders and no mesh of its own.
    pub fn is_in_compound_body(&self, piece: &Piece) -> bool {
        self.compound_owners(piece).any(|node| self.asset.piece_at(node).is_none())
    }

    pub fn of_node(&self, node: usize) -> &[&'a Collider] {
        self.owned.get(&(node, None)).map_or(&[], Vec::as_slice)
    }

    /// The colliders of `scene` that belong to no visible node.
    pub fn strays(&self, scene: usize) -> &[&'a Collider] {
        self.strays.get(&scene).map_or(&[], Vec::as_slice)
    }

    /// The piece's own colliders, or else those that it shares.
    pub fn holding(&self, piece: &Piece) -> Vec<&'a Collider> {
        Some(self.own(piece)).filter(|own| !own.is_empty()).unwrap_or_else(|| self.shared(piece))
    }

    /// The first of [`Self::holding`], which tells the terms of a cook. A level may have thousands of strays.
    pub fn first_holding(&self, piece: &Piece) -> Option<&'a Collider> {
        let above = || self.compound_owners(piece).find_map(|node| self.of_node(node).first());
        let stray = || self.strays(self.asset.scene_of(piece)).first();
        self.own(piece).first().or_else(above).or_else(stray).copied()
    }

    /// The piece that a collider stands for, or the first of several.
    pub fn art_of(&self, collider: &Collider) -> Option<&'a Piece> {
        let cooked = collider.provenance.as_ref();
        let mut rest = self.asset.pieces_at(collider.owner?);
        while let [first, ..] = rest {
            let run;
            (run, rest) = rest.split_at(rest.partition_point(|piece| piece.part == first.part));
            if cooked.is_none_or(|it| stands_for(&it.materials, self.asset.first_material(first))) {
                return run.get(cooked.and_then(|it| it.instance).unwrap_or(0));
            }
        }
        None
    }

    /// What may hold a piece that has no collider of its own.
    pub fn shared(&self, piece: &Piece) -> Vec<&'a Collider> {
        let above = self.compound_owners(piece).flat_map(|node| self.of_node(node));
        above.chain(self.strays(self.asset.scene_of(piece))).copied().collect()
    }
}
