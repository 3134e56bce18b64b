//! Meshes that hang from a bone without a skin: the parts of a robot, a helmet, or a sword.

use std::sync::Arc;

use forge_asset::{Asset, Piece, Skin};
use forge_geometry::{Aabb, Mesh, spread_of};
use glam::DAffine3;
use smallvec::smallvec;

use super::region::Regions;

// By judgement. A sword is five times as long as a hand, and a helmet hardly larger than a head.
const CARRIED_SIZE_RATIO: f64 = 2.0;
/// Of its length: the most that a blade, a rifle or a shield is thick.
const CARRIED_THICKNESS: f64 = 0.2;

/// The nearest joint at or above a piece that has no skin.
fn bone_above(asset: &Asset, piece: &Piece) -> Option<usize> {
    asset
        .lineage(piece.node)
        .find(|&node| asset.nodes[node].is_joint)
        .filter(|_| piece.skin.is_none())
}

/// As a skinned piece, all of whose weight is on its bone.
pub fn skinned(asset: &Asset, piece: &Piece) -> Option<Piece> {
    let bone = bone_above(asset, piece)?;
    let inverse_bind = Some(asset.nodes[bone].world.inverse()).filter(DAffine3::is_finite)?;
    let mesh = Mesh::clone(&piece.mesh).transformed(piece.world);
    // A skin's last entry is no joint of it, so a mesh that is on its bone's own node needs another there.
    let own_node = if piece.node == bone {
        asset.nodes[bone].parent.unwrap_or((bone + 1) % asset.nodes.len())
    } else {
        piece.node
    };
    let skin = Skin {
        joints: vec![(bone, inverse_bind), (own_node, DAffine3::IDENTITY)],
        bind_positions: mesh.vertices.clone(),
        influences: vec![smallvec![(0, 1.0)]; mesh.vertices.len()],
        authored_influences: None,
        primitive_vertices: Vec::new(),
    };
    Some(Piece {
        mesh: Arc::new(mesh),
        world: DAffine3::IDENTITY,
        skin: Some(Arc::new(skin)),
        ..piece.clone()
    })
}

/// Whether a skinned figure merely holds the piece: it is thin, and far larger than the skin that holds it.
pub fn is_carried(asset: &Asset, piece: &Piece, skin: &Regions) -> bool {
    let points = Vec::from_iter(piece.mesh.used_vertices());
    let (_, axes) = spread_of(&points);
    let size = Aabb::around(points.iter().map(|&point| axes.transpose() * point)).size();
    let skin_under = |holder: usize| {
        let regions =
            skin.iter().filter(|(bone, _)| asset.lineage(**bone).any(|above| above == holder));
        Some(Aabb::around(regions.flat_map(|(_, region)| region.points.iter().copied())))
            .filter(|it| *it != Aabb::EMPTY)
    };
    let holder = asset.lineage(piece.node).find_map(skin_under);
    size.min_element() < CARRIED_THICKNESS * size.max_element()
        && holder.is_some_and(|holder| {
            size.max_element() > CARRIED_SIZE_RATIO * holder.size().max_element()
        })
}
