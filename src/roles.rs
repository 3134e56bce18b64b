//! Meshes that a rule calls colliders, as in a studio whose own loader knows them by a tag.

use crate::{Ancestry, Asset, Collider, NodeName, Piece};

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

        let ancestry = Ancestry::new(&self.nodes, art.iter().map(|run| run[0].node));
        let colliders = tagged.into_iter().flatten().flat_map(|piece| {
            let owner = ancestry.owner(piece.node, |node| self.body_at.contains_key(&node));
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
