//! Convex polyhedra whose coplanar triangles are joined into faces.

use forge_asset::geometry::Mesh;
use glam::DVec3;
use rustc_hash::FxHashMap;

/// Triangles whose normals agree to this cosine are one face: about 0.1°.
const COPLANAR: f64 = 0.999_998;

pub struct Polytope {
    pub vertices: Vec<DVec3>,
    /// Each face's outward normal and its corners, anticlockwise.
    pub faces: Vec<(DVec3, Vec<u32>)>,
}

impl Polytope {
    /// `hull` is closed and faces outward, or is flat.
    pub fn of(hull: Mesh) -> Self {
        let normals: Vec<DVec3> =
            hull.faces.iter().map(|&face| hull.triangle(face).normal()).collect();
        let edges =
            |face: usize| [0, 1, 2].map(|k| [hull.faces[face][k], hull.faces[face][(k + 1) % 3]]);
        let owners: FxHashMap<[u32; 2], usize> =
            (0..normals.len()).flat_map(|face| edges(face).map(|edge| (edge, face))).collect();
        let mut by_area: Vec<usize> =
            (0..normals.len()).filter(|&face| normals[face] != DVec3::ZERO).collect();
        let area = |face: &usize| hull.triangle(hull.faces[*face]).area();
        by_area.sort_by(|a, b| area(b).total_cmp(&area(a)));

        let (mut faces, mut is_taken) = (Vec::new(), vec![false; normals.len()]);
        for seed in by_area {
            let (normal, mut pending, mut corners) = (normals[seed], vec![seed], Vec::new());
            while let Some(face) = pending.pop() {
                if normals[face].dot(normal) > COPLANAR
                    && !std::mem::replace(&mut is_taken[face], true)
                {
                    corners.extend(hull.faces[face]);
                    pending.extend(edges(face).iter().filter_map(|&[a, b]| owners.get(&[b, a])));
                }
            }
            if !corners.is_empty() {
                faces.push((normal, wound(corners, normal, &hull.vertices)));
            }
        }
        if let [(normal, corners)] = &faces[..] {
            faces.push((-normal, corners.iter().rev().copied().collect()));
        }
        Self { vertices: hull.vertices, faces }
    }
}

/// The outline of the corners, by Andrew's monotone chain.
fn wound(mut corners: Vec<u32>, normal: DVec3, vertices: &[DVec3]) -> Vec<u32> {
    let (u, v) = normal.any_orthonormal_pair();
    let at = |corner: u32| vertices[corner as usize];
    corners.sort_by(|&a, &b| {
        at(a).dot(u).total_cmp(&at(b).dot(u)).then(at(a).dot(v).total_cmp(&at(b).dot(v)))
    });
    corners.dedup();
    let chain = |corners: &mut dyn Iterator<Item = u32>| {
        let mut chain: Vec<u32> = Vec::new();
        for next in corners {
            while let [.., a, b] = chain[..]
                && (at(b) - at(a)).cross(at(next) - at(b)).dot(normal) <= 0.0
            {
                chain.pop();
            }
            chain.push(next);
        }
        chain.pop();
        chain
    };
    [chain(&mut corners.iter().copied()), chain(&mut corners.iter().rev().copied())].concat()
}
