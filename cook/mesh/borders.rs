//! Constrains the borders along which a mesh may meet another tile: its outer open edges and its caps'
//! outlines.
//!
//! In: a welded mesh and its verticals. Out: the degrees of freedom of each vertex.
//!
//! The neighbour may be of another size, turned, mirrored, or one of two along the same border, so the
//! only line on which both can agree is the art's. Each chain of border edges is split into runs that are
//! straight to f32 rounding (Douglas and Peucker 1973). A run's ends stay, and the vertices between them
//! may only slide along it. A level cap has no floor that crosses it, and only keeps its plane.

use std::sync::Arc;

use forge_geometry::{Mesh, Plane, nearest_on_segment};
use glam::DVec3;
use smallvec::SmallVec;

use super::caps::caps;
use super::outer::retain_outer;

/// In roundings: how far from flat a cap may be. Its plane is fitted to rounded corners, and an exporter
/// may have rounded them several times. Chosen by judgement.
const CAP_FLATNESS: f64 = 16.0;
/// A cap within 1° of the horizontal is level. Chosen by judgement.
const LEVEL_COSINE: f64 = 0.99985;

/// Where a vertex may go.
#[derive(Clone)]
pub enum Freedom {
    Free,
    InPlane(Arc<Plane>),
    /// On a straight run of a border, between these ends.
    OnRun(Arc<[DVec3; 2]>),
    Fixed,
}

impl Freedom {
    /// The dimension of the set in which the vertex may move.
    pub fn degrees(&self) -> u8 {
        match self {
            Self::Free => 3,
            Self::InPlane(_) => 2,
            Self::OnRun(_) => 1,
            Self::Fixed => 0,
        }
    }

    /// Whether the vertex may move to `point`.
    pub fn admits(&self, point: DVec3, rounding: f64) -> bool {
        match self {
            Self::Free => true,
            Self::InPlane(plane) => plane.height(point).abs() <= CAP_FLATNESS * rounding,
            Self::OnRun(ends) => {
                nearest_on_segment(ends[0], ends[1], point).distance(point) <= rounding
            }
            Self::Fixed => false,
        }
    }
}

/// The freedom of each vertex. `ups` are the verticals of the mesh's instances.
pub fn freedoms(mesh: &Mesh, ups: &[DVec3], rounding: f64, with_caps: bool) -> Vec<Freedom> {
    let flatness = CAP_FLATNESS * rounding;
    let uses = mesh.edge_uses();
    let open = uses.chunk_by(|a, b| a.ends == b.ends).filter(|edge| edge.len() == 1);
    let mut edges: Vec<[u32; 2]> = open.map(|edge| edge[0].ends).collect();
    retain_outer(&mut edges, mesh, ups[0], flatness);
    let mut freedoms = vec![Freedom::Free; mesh.vertices.len()];
    let caps = if with_caps { caps(mesh, &uses, flatness) } else { Vec::new() };
    for cap in caps {
        let is_level = ups.iter().all(|up| up.dot(cap.plane.normal).abs() >= LEVEL_COSINE);
        if is_level {
            let in_plane = Freedom::InPlane(Arc::new(cap.plane));
            for &vertex in cap.outline.iter().flatten() {
                freedoms[vertex as usize] = in_plane.clone();
            }
        } else {
            edges.extend(cap.outline);
        }
    }
    edges.sort_unstable();
    edges.dedup();
    for chain in chains(mesh, &edges) {
        constrain_runs(mesh, &chain, rounding, &mut freedoms);
    }
    freedoms
}

/// The paths between the vertices at which other than two edges meet, and then the loops.
fn chains(mesh: &Mesh, edges: &[[u32; 2]]) -> Vec<Vec<u32>> {
    let mut unwalked = vec![SmallVec::<[u32; 2]>::new(); mesh.vertices.len()];
    for &[a, b] in edges {
        unwalked[a as usize].push(b);
        unwalked[b as usize].push(a);
    }
    let is_junction: Vec<bool> = unwalked.iter().map(|others| others.len() != 2).collect();
    // A loop starts at its lexicographically least point, which cannot be inside a straight run.
    let mut starts: Vec<u32> = edges.iter().flatten().copied().collect();
    let key =
        |vertex: u32| (!is_junction[vertex as usize], mesh.vertices[vertex as usize].to_array());
    starts.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap_or(a.cmp(&b)));

    let mut chains = Vec::new();
    for start in starts {
        while !unwalked[start as usize].is_empty() {
            let mut chain = vec![start];
            let mut at = start;
            while let Some(next) = unwalked[at as usize].pop() {
                unwalked[next as usize].retain(|other| *other != at);
                chain.push(next);
                at = next;
                if is_junction[at as usize] {
                    break;
                }
            }
            chains.push(chain);
        }
    }
    chains
}

/// Douglas–Peucker: a run is split at the vertex farthest from its chord, until none is off by more than
/// `rounding`.
fn constrain_runs(mesh: &Mesh, chain: &[u32], rounding: f64, freedoms: &mut [Freedom]) {
    let position = |vertex: u32| mesh.vertices[vertex as usize];
    let mut pending = vec![chain];
    while let Some(run) = pending.pop() {
        let &[first, ref inner @ .., last] = run else { continue };
        let [from, to] = [first, last].map(position);
        let offset = |&vertex: &u32| {
            nearest_on_segment(from, to, position(vertex)).distance(position(vertex))
        };
        let offsets = (1..).zip(inner.iter().map(offset));
        match offsets.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((farthest, offset)) if offset > rounding => {
                pending.extend([&run[..=farthest], &run[farthest..]]);
            }
            _ => {
                let on_run = Freedom::OnRun(Arc::new([from, to]));
                inner.iter().for_each(|&vertex| freedoms[vertex as usize] = on_run.clone());
                freedoms[first as usize] = Freedom::Fixed;
                freedoms[last as usize] = Freedom::Fixed;
            }
        }
    }
}
