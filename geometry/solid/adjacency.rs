//! Which faces continue one another as the skin of a solid, also where more than two meet at an edge.

use std::f64::consts::TAU;

use glam::DVec3;
use smallvec::SmallVec;

use crate::{EdgeUse, Mesh, UnionFind};

/// Faces round an edge that are within this many radians of each other lie on each other.
const COINCIDENT_ANGLE: f64 = 1e-4;
/// Of the cube of the diagonal: a space with less volume is rounding.
const LEAST_VOLUME_SHARE: f64 = 1e-10;

/// For each face: those that it is joined to, and whether the two are wound against each other.
/// Partitions are joined only to each other, where the other faces make a skin without them.
pub fn neighbours(
    mesh: &Mesh,
    edges: &[EdgeUse],
    is_partition: &[bool],
) -> Vec<SmallVec<[(u32, bool); 3]>> {
    let mut neighbours = vec![SmallVec::new(); mesh.faces.len()];
    let mut join = |a: &EdgeUse, b: &EdgeUse| {
        let is_against = a.is_forward == b.is_forward;
        neighbours[a.face as usize].push((b.face, is_against));
        neighbours[b.face as usize].push((a.face, is_against));
    };
    for uses in edges.chunk_by(|a, b| a.ends == b.ends) {
        match uses {
            [_] => {}
            [a, b] => join(a, b),
            _ => {
                let (inner, outer): (Vec<_>, Vec<_>) =
                    uses.iter().partition(|edge| is_partition[edge.face as usize]);
                let groups =
                    if balances(&outer) { [outer, inner] } else { [uses.to_vec(), vec![]] };
                for group in groups {
                    pair_round_edge(mesh, &group).iter().for_each(|(a, b)| join(a, b));
                }
            }
        }
    }
    neighbours
}

/// Whether as many faces run one way along an edge as the other, as those of a closed skin do.
fn balances(uses: &[EdgeUse]) -> bool {
    uses.iter().map(|edge| if edge.is_forward { 1 } else { -1 }).sum::<i32>() == 0
}

/// For each face, whether it has a closed space on both sides. An extrusion often leaves such a face behind.
/// At its edges it looks just like a fin that stands on the solid.
///
/// The two sides that look at each other across each wedge round an edge bound the same space. Where the
/// sides of one space are wound to face it, their signed volume is negative if they close it in.
pub fn partitions(mesh: &Mesh, edges: &[EdgeUse]) -> Vec<bool> {
    if edges.chunk_by(|a, b| a.ends == b.ends).all(|uses| uses.len() <= 2 || balances(uses)) {
        return vec![false; mesh.faces.len()];
    }
    let side = |edge: &EdgeUse, is_front: bool| 2 * edge.face as usize + usize::from(is_front);
    let mut spaces = UnionFind::new(2 * mesh.faces.len());
    for uses in edges.chunk_by(|a, b| a.ends == b.ends) {
        let order = by_angle(mesh, uses);
        for (earlier, later) in order.iter().zip(order.iter().cycle().skip(1)) {
            spaces.join(side(earlier, earlier.is_forward), side(later, !later.is_forward));
        }
    }
    let bounds = mesh.bounds();
    let mut volumes = vec![0.0; 2 * mesh.faces.len()];
    for (index, &face) in mesh.faces.iter().enumerate() {
        let triangle = mesh.triangle(face);
        let volume = triangle.scaled_normal().dot(triangle.0[0] - bounds.centre()) / 6.0;
        volumes[spaces.root(2 * index)] -= volume;
        volumes[spaces.root(2 * index + 1)] += volume;
    }
    let least = LEAST_VOLUME_SHARE * bounds.diagonal().powi(3);
    let mut is_closed = |side: usize| volumes[spaces.root(side)] < -least;
    (0..mesh.faces.len()).map(|face| is_closed(2 * face) && is_closed(2 * face + 1)).collect()
}

/// The faces round an edge, anticlockwise about it. One that runs forward looks toward the next.
fn by_angle(mesh: &Mesh, uses: &[EdgeUse]) -> Vec<EdgeUse> {
    if uses.len() <= 2 {
        return uses.to_vec();
    }
    let [from, to] = uses[0].ends.map(|end| mesh.vertices[end as usize]);
    let (across, around) = (to - from).normalize_or(DVec3::Y).any_orthonormal_pair();
    // Of two that lie on each other, the forward one is put first, so that there is no solid between them.
    let angle_of = |edge: &EdgeUse| {
        let away = mesh.triangle(mesh.faces[edge.face as usize]).centre() - from;
        let lead = if edge.is_forward { 0.0 } else { COINCIDENT_ANGLE };
        (libm::atan2(away.dot(around), away.dot(across)) + lead).rem_euclid(TAU)
    };
    let mut order: Vec<(f64, EdgeUse)> = uses.iter().map(|edge| (angle_of(edge), *edge)).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    order.into_iter().map(|(_, edge)| edge).collect()
}

/// Where more than two faces meet, as between flush boxes or in art that is there twice, a face is
/// joined to the next one round the edge on its back side: those two bound one wedge of solid.
fn pair_round_edge(mesh: &Mesh, uses: &[EdgeUse]) -> Vec<(EdgeUse, EdgeUse)> {
    let order = by_angle(mesh, uses);
    let mut pairs = Vec::new();
    let mut is_paired = vec![false; order.len()];
    for start in 0..order.len() {
        let end = (start + 1) % order.len();
        if !order[start].is_forward && order[end].is_forward {
            pairs.push((order[start], order[end]));
            is_paired[start] = true;
            is_paired[end] = true;
        }
    }
    let left: Vec<usize> = (0..order.len()).filter(|&place| !is_paired[place]).collect();
    if let [a, b] = left[..] {
        pairs.push((order[a], order[b]));
    }
    pairs
}
