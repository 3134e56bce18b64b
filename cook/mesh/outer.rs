//! Tells the open edges at which a tile may end from those of the panels and trim inside a model.
//!
//! A loop of open edges is outer if it reaches the mesh's 26-sided bounding polytope (a k-DOP: Klosowski
//! et al. 1998). So is every hole in a sheet that has an outer loop and no overhang, since a hole in the
//! ground may be left for another tile.

use forge_geometry::{Mesh, UnionFind};
use glam::{DVec3, IVec3};

use super::facing::is_against;

/// Keeps those of the `open` edges that are outer. Points within `slack` of the polytope reach it.
pub fn retain_outer(open: &mut Vec<[u32; 2]>, mesh: &Mesh, up: DVec3, slack: f64) {
    if open.is_empty() {
        return;
    }
    let count = mesh.vertices.len();
    let mut loops = UnionFind::new(count);
    open.iter().for_each(|&[a, b]| loops.join(a as usize, b as usize));
    let mut islands = UnionFind::new(count);
    for &[a, b, c] in &mesh.faces {
        islands.join(a as usize, b as usize);
        islands.join(a as usize, c as usize);
    }

    // Both by the root of the set. An island is ground if it has an outer loop and no overhang.
    let mut is_loop_outer = vec![false; count];
    let mut is_ground = vec![false; count];
    for direction in directions() {
        let extent = mesh.vertices.iter().map(|v| v.dot(direction)).fold(f64::MIN, f64::max);
        for vertex in open.iter().flatten().map(|&vertex| vertex as usize) {
            if mesh.vertices[vertex].dot(direction) >= extent - slack {
                is_loop_outer[loops.root(vertex)] = true;
                is_ground[islands.root(vertex)] = true;
            }
        }
    }
    for &face in mesh.faces.iter().filter(|&&face| is_against(mesh.triangle(face).normal(), up)) {
        is_ground[islands.root(face[0] as usize)] = false;
    }
    open.retain(|&[end, _]| {
        is_loop_outer[loops.root(end as usize)] || is_ground[islands.root(end as usize)]
    });
}

/// Towards the faces, edges and corners of a cube.
fn directions() -> impl Iterator<Item = DVec3> {
    let cells = (0..27).map(|cell| IVec3::new(cell % 3, cell / 3 % 3, cell / 9) - 1);
    cells.filter_map(|cell| cell.as_dvec3().try_normalize())
}
