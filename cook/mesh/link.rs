//! Whether an edge can be collapsed without a change of topology.
//!
//! This is the link condition (Dey, Edelsbrunner, Guha and Nekhayev 1999, "Topology preserving edge
//! contraction"). The *link* of a vertex or an edge is the rim of the faces round it. Collapsing `ab` keeps
//! the topology if `Lk a ∩ Lk b = Lk ab`. As in the paper, borders are handled as if each border edge had a
//! face to one imaginary vertex. Unlike there, an edge with three or more faces is simply a border too.

use smallvec::SmallVec;

use super::progressive::{Neighbour, ProgressiveMesh, Star};

/// False if the collapse would close a hole, pinch the surface or remove a part. `star` is that of the edge.
pub fn keeps_topology(mesh: &ProgressiveMesh, [a, b]: [u32; 2], star: &Star) -> bool {
    if mesh.is_regular(a) && mesh.is_regular(b) {
        let of_a = SmallVec::<[u32; 16]>::from_iter(mesh.ring(a));
        let shared_vertices = mesh.ring(b).filter(|vertex| of_a.contains(vertex)).count();
        return star.lost.len() == 2 && shared_vertices == 2 && star.moved.len() > 2;
    }

    let of_a = mesh.neighbours(a);
    let of_b = mesh.neighbours(b);
    let mut shared_vertices = 0;
    for from_a in &of_a {
        if let Some(from_b) = of_b.iter().find(|from_b| from_b.vertex == from_a.vertex) {
            shared_vertices += 1;
            // Both links hold the edge from this vertex to the imaginary one.
            if from_a.is_border() && from_b.is_border() {
                return false;
            }
        }
    }
    // The link of the edge has one vertex for each face on it.
    if star.lost.is_empty() || shared_vertices != star.lost.len() {
        return false;
    }
    // Both links hold the imaginary vertex, and that of an inner edge does not.
    let is_on_border = |neighbours: &[Neighbour]| neighbours.iter().any(|edge| edge.is_border());
    let pinches = star.lost.len() == 2 && is_on_border(&of_a) && is_on_border(&of_b);
    !pinches && !links_share_edge(mesh, a, star)
}

/// Whether a face at `a` and one at the other end have the same far edge, as in a tetrahedron. The collapse
/// would lay them on each other.
fn links_share_edge(mesh: &ProgressiveMesh, a: u32, star: &Star) -> bool {
    let is_on_lost_face =
        |corner: &u32| star.lost.iter().any(|&lost| mesh.corners(lost).contains(corner));
    let (at_a, at_b) = star.moved.split_at(star.moved_at_first);
    // The ends of a shared edge are shared vertices, which are all on lost faces.
    let mut candidates =
        at_a.iter().map(|&face| mesh.corners(face)).filter(|face| face.iter().all(is_on_lost_face));
    candidates.any(|first| {
        at_b.iter().any(|&face| {
            let second = mesh.corners(face);
            first.iter().all(|corner| *corner == a || second.contains(corner))
        })
    })
}
