//! Bytes to [`Asset`]. Everything is validated here, once.

pub(crate) mod animated;
mod animations;
mod art;
mod bodies;
pub(crate) mod clip;
mod colliders;
mod levels_of_detail;
mod looks;
mod mechanisms;
pub(crate) mod meshes;
pub(crate) mod nodes;
mod owners;
mod required;
mod roles;
mod sampler;
mod shapes;
mod skin;
mod vrm;

use std::sync::OnceLock;

use forge_asset::{Asset, Collider, Piece, Result};
use rustc_hash::FxHashSet;

use super::Imported;
use crate::Files;
use crate::gltf::document::Document;
use roles::Role;

impl Imported {
    /// Reads a `.glb`, `.gltf` or `.vrm`.
    pub fn from_gltf(bytes: &[u8], files: &dyn Files) -> Result<Self> {
        let document = Document::read(bytes, files)?;
        required::check(&document)?;
        let mut warnings = Vec::new();
        let mut tree = nodes::read(&document)?;
        animated::read(&document, &mut tree.nodes);
        levels_of_detail::read(&document, &mut tree);
        let roles = roles::read(&document, &tree);
        let mut meshes = meshes::Meshes::new(&document);
        let mut pieces = art::read(&document, &tree, &roles, &mut meshes)?;
        let bodies = bodies::read(&document, &tree)?;
        let mut reader = colliders::ColliderReader {
            document: &document,
            tree: &tree,
            roles: &roles,
            meshes: &mut meshes,
            warnings: &mut warnings,
        };
        let mut colliders = reader.read(&pieces, &bodies)?;
        if drop_what_is_not_art(&mut pieces, &roles, &colliders) {
            // Who owns a collider depends on what else is near it in the hierarchy.
            colliders = reader.read(&pieces, &bodies)?;
            warnings.dedup();
        }
        let authored_triggers = colliders::authored_triggers(&document, &tree, &mut meshes);
        let avatar = vrm::read(&document, &tree.nodes, &mut warnings)?;
        let triggers = colliders.extract_if(.., |shape| shape.is_trigger).collect();
        let nodes::NodeTree { nodes, default_scene, .. } = tree;
        let mut asset = Asset {
            nodes,
            pieces,
            materials: meshes::materials(&document),
            colliders,
            triggers,
            authored_triggers,
            body_at: bodies::by_node(&bodies),
            bodies,
            joints: Vec::new(),
            animations: Default::default(),
            avatar,
            warnings,
            unsimulated: Vec::new(),
            is_robot: false,
            states_unit: true,
            converted_unit: None,
            states_up: true,
            has_adopted_colliders: false,
            default_scene,
            piece_tree: OnceLock::new(),
        };
        asset.unsimulated = bodies::unsimulated(&document, &asset);
        mechanisms::read(&document, &mut asset);
        Ok(Self { asset, robot: None, conversion: None, document })
    }
}

/// A mesh that is not art stays if it has a collider, as an invisible wall does, so that the collider is
/// held to it. Release 0.1 merged such meshes too. Returns whether any was dropped.
fn drop_what_is_not_art(pieces: &mut Vec<Piece>, roles: &[Role], colliders: &[Collider]) -> bool {
    let mut cooked = colliders.iter().filter_map(|collider| collider.provenance.as_ref());
    if cooked.any(|provenance| provenance.merged && provenance.release.is_none()) {
        return false;
    }
    let held: FxHashSet<usize> = colliders.iter().filter_map(|collider| collider.owner).collect();
    let count = pieces.len();
    pieces.retain(|piece| roles[piece.node] == Role::Art || held.contains(&piece.node));
    pieces.len() < count
}
