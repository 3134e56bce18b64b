//! The visible meshes of a file, each copy in its place.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3};

use super::meshes::Meshes;
use super::naming::NamedCollider;
use super::nodes::{Tree, check_range, unit};
use super::skin;
use crate::document::Document;
use crate::geometry::Mesh;
use crate::{Piece, Transform, limits};

pub fn read(document: &Document, tree: &Tree, meshes: &mut Meshes) -> Result<Vec<Piece>> {
    let (mut pieces, mut triangles) = (Vec::new(), 0);
    for (index, (node, written)) in tree.nodes.iter().zip(&tree.written).enumerate() {
        let is_visible = NamedCollider::parse(&node.name).is_none_or(|named| named.is_visible);
        let Some(mesh) = written.mesh.filter(|_| is_visible && node.scene.is_some()) else {
            continue;
        };
        let mut add = || -> Result<()> {
            let geometry = meshes.geometry(mesh, written.weights.as_deref())?;
            let (mut mesh, mut bounds) = (geometry.mesh.clone(), geometry.bounds);
            let skin = written.skin.filter(|_| !geometry.influences.is_empty());
            let skin = skin.map(|skin| skin::read(document, &tree.nodes, index, skin, &geometry));
            let skin = skin.transpose()?.map(Arc::new);
            let to_local = node.world.inverse();
            if let Some(skin) = skin.as_ref().filter(|_| to_local.is_finite()) {
                let at_rest = skin.positions(|joint| tree.nodes[joint].world);
                let vertices =
                    at_rest.map(|position| to_local.transform_point3(position)).collect();
                mesh = Arc::new(Mesh { vertices, faces: mesh.faces.clone() });
                bounds = mesh.bounds();
            }
            let instances = instances(document, index)?;
            triangles += (instances.len() * mesh.faces.len()) as u64;
            limits::INSTANCES.check((pieces.len() + instances.len()) as u64)?;
            limits::PLACED_TRIANGLES.check(triangles)?;
            for instance in instances {
                let world = instance.map_or(node.world, |(_, at)| node.world * at.affine());
                check_range(&world)?;
                let diagonal = Piece::diagonal_of(&bounds, &world);
                let (mesh, skin, is_morphed) = (mesh.clone(), skin.clone(), geometry.is_morphed);
                pieces.push(Piece {
                    node: index,
                    instance,
                    mesh,
                    world,
                    diagonal,
                    skin,
                    is_morphed,
                });
            }
            Ok(())
        };
        add().with_context(|| format!("/nodes/{index}"))?;
    }
    Ok(pieces)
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
        ensure!(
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
