//! Skins, and skinned meshes at rest.

use forge_asset::{Influences, Node, Result, Skin, lineage, reject, require};
use glam::{DAffine3, DMat4};
use serde::Deserialize;

use super::meshes::Geometry;
use super::nodes::check_range;
use crate::gltf::document::Document;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenSkin {
    #[serde(default)]
    joints: Vec<i64>,
    inverse_bind_matrices: Option<usize>,
}

/// Binds `geometry`, on `node`, to the skin `index`.
pub fn read(
    document: &Document,
    nodes: &[Node],
    node: usize,
    index: usize,
    geometry: &Geometry,
) -> Result<Skin> {
    let written: WrittenSkin = document.parse(&format!("/skins/{index}"))?;
    let count = written.joints.len();
    let inverse_binds: Vec<DAffine3> = match written.inverse_bind_matrices {
        Some(accessor) => {
            let affine = |row: &[f64]| DAffine3::from_mat4(DMat4::from_cols_slice(row));
            document.table(accessor, 16)?.rows().map(affine).collect()
        }
        None => vec![DAffine3::IDENTITY; count],
    };
    let found = inverse_binds.len();
    require!(
        found >= count,
        "/skins/{index} has {count} joints but only {found} inverse bind matrices"
    );
    // A vertex without a joint stays with the mesh's own node.
    let unskinned = (node, DAffine3::IDENTITY);
    let mut joints = Vec::with_capacity(count + 1);
    for (&joint, inverse_bind) in written.joints.iter().zip(inverse_binds) {
        check_range(&inverse_bind)?;
        joints.push(match usize::try_from(joint) {
            Ok(joint) if joint < nodes.len() => (joint, inverse_bind),
            Ok(_) => reject!("/skins/{index} has node {joint} as a joint, which does not exist"),
            Err(_) => unskinned,
        });
    }
    joints.push(unskinned);
    let bind_positions = geometry.mesh.vertices.clone();
    document.reserve(bind_positions.len() as u64 * 96 + geometry.mesh.faces.len() as u64 * 12)?;
    let complete = |given: &Vec<Influences>| {
        let mut influences = given.clone();
        influences.resize(bind_positions.len(), Influences::new());
        for vertex in &mut influences {
            if let Some((joint, _)) = vertex.iter().find(|(joint, _)| *joint as usize >= count) {
                reject!("a vertex uses joint {joint}, but /skins/{index} has {count} joints");
            }
            if vertex.is_empty() {
                vertex.push((count as u32, 1.0));
            }
        }
        Ok(influences)
    };
    Ok(Skin {
        joints,
        influences: complete(&geometry.influences)?,
        authored_influences: geometry.authored_influences.as_ref().and_then(|it| complete(it).ok()),
        bind_positions,
        primitive_vertices: geometry.primitive_vertices.clone(),
    })
}

/// The nearest node above all of the skeleton, if there is one.
pub fn anchor(nodes: &[Node], skin: &Skin) -> Option<usize> {
    let mut joints = skin.joint_nodes();
    let mut common: Vec<usize> = lineage(nodes, joints.next()?).collect();
    for joint in joints {
        let meeting = lineage(nodes, joint)
            .find_map(|above| common.iter().position(|&node| node == above))?;
        common.drain(..meeting);
    }
    common.into_iter().find(|&node| !nodes[node].is_joint)
}
