//! The visible meshes of a file, each copy in its place.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::{Locate, Piece, Result, limits, require};
use forge_geometry::{Mesh, Transform};
use glam::{DAffine3, DQuat, DVec3};

use super::meshes::Meshes;
use super::nodes::{NodeTree, check_range, unit};
use super::roles::Role;
use super::skin;
use crate::gltf::document::Document;

/// Every mesh that is not a collider by its name, art or not.
pub fn read(
    document: &Document,
    tree: &NodeTree,
    roles: &[Role],
    meshes: &mut Meshes,
) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut triangles = 0;
    for (node, written) in tree.written.iter().enumerate() {
        let is_wanted = roles[node] != Role::Collider && tree.nodes[node].scene.is_some();
        let Some(mesh) = written.mesh.filter(|_| is_wanted) else { continue };
        let mut add = || -> Result<()> {
            let placed = pieces_of(document, tree, node, mesh, meshes)?;
            triangles += placed.iter().map(|piece| piece.mesh.faces.len() as u64).sum::<u64>();
            // One node may hold nearly all the pieces, and a copy of them would double the peak.
            if pieces.is_empty() {
                pieces = placed
            } else {
                pieces.extend(placed)
            }
            limits::INSTANCES.check(pieces.len() as u64)?;
            limits::PLACED_TRIANGLES.check(triangles)
        };
        add().at(|| format!("/nodes/{node}"))?;
    }
    Ok(pieces)
}

fn pieces_of(
    document: &Document,
    tree: &NodeTree,
    node: usize,
    mesh: usize,
    meshes: &mut Meshes,
) -> Result<Vec<Piece>> {
    let written = &tree.written[node];
    let geometry = meshes.geometry(mesh, written.weights.as_deref())?;
    let materials = meshes.materials(mesh, &geometry);
    let skin = written.skin.filter(|_| !geometry.influences.is_empty());
    let skin = skin.map(|skin| skin::read(document, &tree.nodes, node, skin, &geometry));
    let skin = skin.transpose()?.map(Arc::new);
    let (mesh, bounds, node_world, anchor) = match &skin {
        None => (geometry.mesh.clone(), geometry.bounds, tree.nodes[node].world, Some(node)),
        Some(skin) => {
            let vertices = skin.positions(|joint| tree.nodes[joint].world).collect();
            let at_rest = Mesh { vertices, faces: geometry.mesh.faces.clone() };
            let bounds = at_rest.bounds();
            (Arc::new(at_rest), bounds, DAffine3::IDENTITY, skin::anchor(&tree.nodes, skin))
        }
    };
    let place = |instance: Option<(usize, Transform)>| {
        let world = instance.map_or(node_world, |(_, at)| node_world * at.affine());
        check_range(&world)?;
        Ok(Piece {
            node,
            part: None,
            instance,
            mesh: mesh.clone(),
            double_sided: geometry.double_sided.clone(),
            materials: materials.clone(),
            world,
            bounds: bounds.transformed(world),
            anchor,
            diagonal: Piece::diagonal_of(&bounds, &world),
            skin: skin.clone(),
            is_morphed: geometry.is_morphed,
            inside: None,
        })
    };
    instances(document, node)?.into_iter().map(place).collect()
}

/// The node's `EXT_mesh_gpu_instancing`, or one `None` for a plain node.
fn instances(document: &Document, node: usize) -> Result<Vec<Option<(usize, Transform)>>> {
    let pointer = format!("/nodes/{node}/extensions/EXT_mesh_gpu_instancing/attributes");
    let attributes: BTreeMap<String, usize> =
        document.parse_optional(&pointer)?.unwrap_or_default();
    let mut transforms: Option<Vec<Transform>> = None;
    for (name, width) in [("TRANSLATION", 3), ("ROTATION", 4), ("SCALE", 3)] {
        let Some(&accessor) = attributes.get(name) else { continue };
        let table = document.table(accessor, width)?;
        limits::INSTANCES.check(table.rows().len() as u64)?;
        let transforms = transforms.get_or_insert(Vec::new());
        require!(
            transforms.is_empty() || transforms.len() == table.rows().len(),
            "its instancing attributes differ in length"
        );
        transforms.resize(table.rows().len(), Transform::IDENTITY);
        for (transform, row) in transforms.iter_mut().zip(table.rows()) {
            match name {
                "TRANSLATION" => transform.translation = DVec3::from_slice(row),
                "ROTATION" => transform.rotation = unit(DQuat::from_slice(row)),
                _ => transform.scale = DVec3::from_slice(row),
            }
        }
    }
    Ok(transforms.map_or(vec![None], |all| all.into_iter().enumerate().map(Some).collect()))
}
