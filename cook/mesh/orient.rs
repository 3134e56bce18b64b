//! Chooses a front for triangles that the art holds twice, wound both ways. Many engines collide with
//! the front alone.
//!
//! In: a welded mesh that has each such triangle once, and which they are. Out: the same mesh, wound
//! consistently. The winding spreads breadth first across manifold edges: two faces agree if they run along
//! their shared edge in opposite directions.

use forge_geometry::Mesh;
use glam::DVec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A part is a sheet that lies flat if its net area, seen from above, is this share of its whole area. A closed
/// part has none. Chosen by judgement: it takes in slopes of up to 78°.
const LYING_SHARE: f64 = 0.2;

type FacesByEdge = FxHashMap<[u32; 2], SmallVec<[u32; 2]>>;

/// Each agrees with its one-sided neighbours. Without any, a closed part faces out and a sheet up.
pub fn orient_two_sided(mesh: &mut Mesh, mut undecided: Vec<bool>) {
    let mut by_edge = FacesByEdge::default();
    for (index, face) in mesh.faces.iter().enumerate() {
        for [a, b] in Mesh::edges_of(*face) {
            by_edge.entry([a.min(b), a.max(b)]).or_default().push(index as u32);
        }
    }
    let decided = (0..mesh.faces.len()).filter(|&face| !undecided[face]).collect();
    spread(mesh, &by_edge, &mut undecided, decided);
    for seed in 0..mesh.faces.len() {
        if std::mem::take(&mut undecided[seed]) {
            let part = spread(mesh, &by_edge, &mut undecided, vec![seed]);
            if faces_away(&mesh.part(part.iter().copied())) {
                part.iter().for_each(|&face| mesh.faces[face].swap(1, 2));
            }
        }
    }
}

/// Turns the neighbours of `faces` to agree with them, and so on. Returns all that it reached.
fn spread(
    mesh: &mut Mesh,
    by_edge: &FacesByEdge,
    undecided: &mut [bool],
    mut faces: Vec<usize>,
) -> Vec<usize> {
    let mut next = 0;
    while let Some(&face) = faces.get(next) {
        next += 1;
        for [a, b] in Mesh::edges_of(mesh.faces[face]) {
            let &[one, other] = by_edge[&[a.min(b), a.max(b)]].as_slice() else { continue };
            let neighbour = if one as usize == face { other } else { one } as usize;
            if std::mem::take(&mut undecided[neighbour]) {
                if Mesh::edges_of(mesh.faces[neighbour]).contains(&[a, b]) {
                    mesh.faces[neighbour].swap(1, 2);
                }
                faces.push(neighbour);
            }
        }
    }
    faces
}

/// Whether a sheet faces down, or a closed part inward.
fn faces_away(part: &Mesh) -> bool {
    let net: DVec3 = part.triangles().map(|triangle| triangle.scaled_normal() / 2.0).sum();
    let area: f64 = part.triangles().map(|triangle| triangle.area()).sum();
    if net.y.abs() > LYING_SHARE * area { net.y < 0.0 } else { part.volume() < 0.0 }
}
