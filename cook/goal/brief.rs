//! What a cook is asked to do with a whole file.

use forge_asset::clip::Clip;
use forge_asset::physics::Substance;
use forge_asset::{Asset, NodeName, Piece, Target};

use super::asked::Asked;
use super::recipe::Recipe;
use super::shape::ShapeChoice;
use crate::error::Result;

/// By the name of a visible node or a spring, and the label of one of the node's materials.
pub trait Rules: Sync {
    /// `None` for what is to be left as it is.
    fn asked(&self, node: &NodeName, material: Option<&str>) -> Option<Asked>;
    fn substance(&self, node: &NodeName, material: Option<&str>) -> Substance;

    /// Whether the node's mesh is an artist's collider, and no art.
    fn is_collider(&self, _node: &NodeName) -> bool {
        false
    }
}

pub struct Brief<'a> {
    pub rules: &'a dyn Rules,
    /// Motions to fit an avatar to, beside the built-in ones.
    pub clips: &'a [Clip],
    pub target: Target,
    /// Hears of each share of the work that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Brief<'_> {
    /// Refuses settings that cannot be followed. [`Self::recipe`] has none for such a piece.
    pub(crate) fn check(&self, asset: &Asset) -> Result<()> {
        let mut all = asset.first_instances().filter_map(|piece| self.asked(asset, piece));
        all.try_for_each(|asked| asked.check(self.target))
    }

    /// For the piece as a rigid thing. Where shapes are to follow bones, a character and what it carries have none, and
    /// the rest is scenery.
    pub(crate) fn recipe(&self, asset: &Asset, piece: &Piece) -> Option<Recipe> {
        let recipe = self.asked(asset, piece)?.resolve(self.target).ok()?;
        if recipe.shape != ShapeChoice::Bones {
            return Some(recipe);
        }
        let is_carried = asset.lineage(piece.node).any(|node| asset.nodes[node].is_joint);
        (piece.skin.is_none() && !is_carried).then_some(recipe.as_scenery())
    }

    pub(crate) fn asked(&self, asset: &Asset, piece: &Piece) -> Option<Asked> {
        let asked = self.rules.asked(&asset.name_of(piece.node), asset.first_material(piece));
        asked.filter(|_| !asset.nodes[piece.node].is_coarser_level)
    }

    pub(crate) fn substance(&self, asset: &Asset, piece: &Piece) -> Substance {
        self.rules.substance(&asset.name_of(piece.node), asset.first_material(piece))
    }

    /// With a piece for each group of a node's materials that the rules treat alike, which knows what they say
    /// that it holds. `None` if that changes nothing.
    pub(crate) fn divide(&self, asset: &Asset) -> Option<Asset> {
        let recast = asset.with_colliders_by_role(|node| self.rules.is_collider(node));
        let asset = recast.as_ref().unwrap_or(asset);
        let divided = asset.divided(|node, material| {
            let node = asset.name_of(node);
            Some((self.rules.asked(&node, material)?, self.rules.substance(&node, material)))
        });
        let asset = divided.as_ref().unwrap_or(asset);
        asset.with_insides(|piece| self.asked(asset, piece)?.inside).or(divided).or(recast)
    }
}
