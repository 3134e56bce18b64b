//! Meshes that a rule calls colliders, as in a studio whose own loader knows them by a tag.

use std::collections::BTreeMap;

use crate::{Asset, Collider, NodeName, Piece};

impl Asset {
    /// A copy in which those meshes are authored colliders and no art. `None` if there is none.
    pub fn with_colliders_by_role(&self, is_collider: impl Fn(&NodeName) -> bool) -> Option<Self> {
        let runs = self
            .instance_runs()
            .partition::<Vec<&[Piece]>, _>(|run| is_collider(&self.name_of(run[0].node)));
        let (tagged, art) = Some(runs).filter(|(tagged, _)| !tagged.is_empty())?;
        let mut asset = self.with_pieces(art.concat());
        if self.has_adopted_colliders {
            return Some(asset);
        }

        // For each node that has art at or below it: that art's node, or `None` if there are several.
        let mut art_below = BTreeMap::<usize, Option<usize>>::new();
        for node in art.iter().map(|run| run[0].node) {
            for above in self.lineage(node) {
                let only = art_below.entry(above).or_insert(Some(node));
                *only = only.filter(|&known| known == node);
            }
        }
        // As for any collider, the nearest ancestor that has art decides, and a plain group of several meshes names no one.
        let owner_of = |node: usize| {
            let (above, only) =
                self.lineage(node).find_map(|above| Some((above, *art_below.get(&above)?)))?;
            only.or((asset.piece_at(above).is_some() || self.body_at.contains_key(&above))
                .then_some(above))
        };
        let colliders = tagged.into_iter().flatten().flat_map(|piece| {
            let owner = owner_of(piece.node);
            self.colliders_from(piece)
                .into_iter()
                .map(move |collider| Collider { owner, ..collider })
        });
        let colliders = Vec::from_iter(colliders);
        asset.colliders.extend(colliders);
        asset.colliders.sort_by_key(|collider| collider.node);
        Some(asset)
    }
}
