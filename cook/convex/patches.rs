//! Flat regions of a mesh, and how wide they are.

use forge_geometry::{Mesh, UnionFind};

/// Neighbours whose normals are within 0.01° lie in one plane: about what f32 leaves of a flat wall.
pub const COPLANAR_COSINE: f64 = 1.0 - 1e-8;

/// Coplanar faces that are joined by their edges.
pub struct Patch {
    pub faces: Vec<usize>,
    /// Four times the area over the perimeter: the side of a square, or twice the width of a strip.
    pub width: f64,
}

/// In the order of their first faces.
pub fn flat_patches(mesh: &Mesh) -> Vec<Patch> {
    let triangle = |face: usize| mesh.triangle(mesh.faces[face]);
    let perimeter =
        |face: usize| triangle(face).edges().iter().map(|[from, to]| from.distance(*to)).sum();
    let mut outer_lengths: Vec<f64> = (0..mesh.faces.len()).map(perimeter).collect();
    let mut sets = UnionFind::new(mesh.faces.len());
    for uses in mesh.edge_uses().chunk_by(|a, b| a.ends == b.ends) {
        let [first, second] = uses else { continue };
        let faces = [first.face, second.face].map(|face| face as usize);
        if triangle(faces[0]).normal().dot(triangle(faces[1]).normal()) > COPLANAR_COSINE {
            let [from, to] = first.ends.map(|end| mesh.vertices[end as usize]);
            sets.join(faces[0], faces[1]);
            faces.iter().for_each(|&face| outer_lengths[face] -= from.distance(to));
        }
    }
    let patch = |faces: Vec<usize>| {
        let area: f64 = faces.iter().map(|&face| triangle(face).area()).sum();
        let perimeter: f64 = faces.iter().map(|&face| outer_lengths[face]).sum();
        Patch { faces, width: 4.0 * area / perimeter }
    };
    sets.groups().into_iter().map(patch).collect()
}
