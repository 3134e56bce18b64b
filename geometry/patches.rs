//! Gathers the triangles of a soup into connected patches. Each patch lists its triangles by their indices.

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::neighbours::Neighbours;
use crate::{Triangle, UnionFind, position_key};

/// Of half a degree, which is more than a compressed mesh bends by where it is meant to be flat.
const FLAT_COSINE: f64 = 0.99996;

/// Triangles that share a corner are connected.
pub fn touching_patches(faces: &[Triangle]) -> Vec<Vec<usize>> {
    let mut patches = UnionFind::new(faces.len());
    let mut first_at = FxHashMap::default();
    for (index, face) in faces.iter().enumerate() {
        for corner in face.0 {
            patches.join(index, *first_at.entry(position_key(corner)).or_insert(index));
        }
    }
    patches.groups()
}

/// Triangles that share an edge, and do not bend at it, are connected.
pub fn flat_patches(faces: &[Triangle]) -> Vec<Vec<usize>> {
    let neighbours = Neighbours::of(faces);
    let normals = Vec::from_iter(faces.iter().map(Triangle::normal));
    let mut patches = UnionFind::new(faces.len());
    for face in 0..faces.len() {
        let across = (0..3).filter_map(|edge| neighbours.across(face, edge));
        for other in across.filter(|&other| normals[other].dot(normals[face]) >= FLAT_COSINE) {
            patches.join(face, other);
        }
    }
    patches.groups()
}

/// The edges that no other triangle runs back along.
pub fn open_edges(faces: &[Triangle]) -> Vec<[DVec3; 2]> {
    let neighbours = Neighbours::of(faces);
    let sides = (0..faces.len()).flat_map(|face| (0..3).map(move |edge| (face, edge)));
    let open = sides.filter(|&(face, edge)| neighbours.across(face, edge).is_none());
    open.map(|(face, edge)| faces[face].edges()[edge]).collect()
}
