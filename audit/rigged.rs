//! The skinned characters of an asset that have colliders on their bones.

use forge_asset::{Asset, Collider, Piece};
use forge_sim::character::Character;

use crate::Brief;

pub struct Rigged<'a> {
    pub character: Character<'a>,
    /// Each with its bone. There is at least one.
    pub hitboxes: Vec<(usize, &'a Collider)>,
}

impl<'a> Rigged<'a> {
    pub fn all(asset: &'a Asset, brief: &Brief) -> Vec<Self> {
        let shapes = || asset.colliders.iter().chain(&asset.triggers);
        if shapes().next().is_none() {
            return Vec::new();
        }
        let is_judged = |piece: &&Piece| {
            !asset.nodes[piece.node].is_coarser_level
                && !(brief.budgets)(&asset.name_of(piece.node), asset.first_material(piece))
                    .is_exempt
        };
        let with_hitboxes = |character: Character<'a>| {
            let hitboxes =
                Vec::from_iter(shapes().filter_map(|it| Some((character.bone_of(it)?, it))));
            (!hitboxes.is_empty()).then_some(Self { character, hitboxes })
        };
        let characters = Character::all(asset, asset.first_instances().filter(is_judged));
        characters.into_iter().filter_map(with_hitboxes).collect()
    }
}
