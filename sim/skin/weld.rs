//! Joins an avatar's visible meshes into one, so that parts which an exporter split at seams of texture or
//! material are connected again. Vertices are snapped to a grid, and the first in a cell stands for all.

use std::collections::BTreeSet;

use forge_asset::{Asset, Influences, Piece, Skin};
use glam::{DVec3, I64Vec3};
use rustc_hash::FxHashMap;

use super::vertex::{Influence, Vertex};

/// In metres. By judgement: well above the rounding of an f32 at an avatar's size, and below any detail.
const WELD_STEP: f64 = 1e-5;

pub struct Welded {
    /// The used vertices of the default scene, once each.
    pub vertices: Vec<Vertex>,
    /// The same, with the weights that their author gave them.
    pub authored: Vec<Vertex>,
    /// As [`Skinned::welded`](super::Skinned::welded).
    pub indices: Vec<Vec<Option<u32>>>,
    /// Each distinct triangle.
    pub faces: Vec<[u32; 3]>,
}

pub fn weld(asset: &Asset) -> Welded {
    let (mut vertices, mut authored) = (Vec::new(), Vec::new());
    let mut by_cell = FxHashMap::<I64Vec3, u32>::default();
    let mut welded = |piece: &Piece, index: usize| {
        let rest = piece.world.transform_point3(piece.mesh.vertices[index]);
        let cell = (rest / WELD_STEP).round().as_i64vec3();
        *by_cell.entry(cell).or_insert_with(|| {
            vertices.push(vertex(piece, index, rest, |skin| &skin.influences));
            authored.push(vertex(piece, index, rest, |skin| {
                skin.authored_influences.as_ref().unwrap_or(&skin.influences)
            }));
            vertices.len() as u32 - 1
        })
    };
    let mut indices = vec![Vec::new(); asset.pieces.len()];
    let mut faces = Vec::new();
    let mut seen = BTreeSet::new();
    for (piece, own) in asset.pieces.iter().zip(&mut indices).filter(|it| asset.is_shown(it.0.node))
    {
        own.resize(piece.mesh.vertices.len(), None);
        for face in &piece.mesh.faces {
            let face = face
                .map(|index| index as usize)
                .map(|index| *own[index].get_or_insert_with(|| welded(piece, index)));
            let mut sorted = face;
            sorted.sort_unstable();
            let is_degenerate = sorted[0] == sorted[1] || sorted[1] == sorted[2];
            if !is_degenerate && seen.insert(sorted) {
                faces.push(face);
            }
        }
    }
    Welded { vertices, authored, indices, faces }
}

/// One that has no skin is bound to its node alone.
fn vertex(piece: &Piece, index: usize, rest: DVec3, weights: fn(&Skin) -> &[Influences]) -> Vertex {
    let mut vertex = Vertex { rest: rest.as_vec3a(), influences: Default::default() };
    let Some(skin) = &piece.skin else {
        let point = piece.mesh.vertices[index];
        let local =
            piece.instance.map_or(point, |(_, at)| at.affine().transform_point3(point)).as_vec3a();
        vertex.influences.push(Influence { node: piece.node, weight: 1.0, local });
        return vertex;
    };
    vertex.influences.extend(weights(skin)[index].iter().map(|&(joint, weight)| {
        let (node, inverse_bind) = skin.joints[joint as usize];
        Influence {
            node,
            weight,
            local: inverse_bind.transform_point3(skin.bind_positions[index]).as_vec3a(),
        }
    }));
    vertex.influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    vertex
}
