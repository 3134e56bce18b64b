//! Makes one indexed mesh of loose triangles, in which those that meet share their edges.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Face;
use crate::{Aabb, Bvh, Junctions, Mesh, UnionFind, position_key};

/// A crack up to this share of a piece's diagonal is closed. Positions quantised to 12 bits leave such.
const CRACK_SHARE: f64 = 3e-4;
/// A vertex moves by at most this share of its shortest open edge, so that no such edge closes up.
const EDGE_SHARE: f64 = 0.25;

pub struct Stitched {
    pub mesh: Mesh,
    /// For each face, the index of the one that it came from.
    pub sources: Vec<u32>,
}

pub fn stitch(faces: &[Face]) -> Stitched {
    let (mut stitched, cracks) = weld_equal_points(faces);
    let border = stitched.border();
    if !border.is_empty() {
        stitched.close_cracks(&border, &cracks);
        stitched.split_junctions(&cracks);
    }
    stitched.drop_repeats();
    stitched
}

/// Within each piece, so that closed pieces which touch stay apart. Also returns, for each vertex, the
/// widest crack that may be closed there.
fn weld_equal_points(faces: &[Face]) -> (Stitched, Vec<f64>) {
    let mut mesh = Mesh::default();
    let mut cracks = Vec::new();
    for piece in faces.chunk_by(|a, b| a.piece == b.piece) {
        let mut known = FxHashMap::with_capacity_and_hasher(piece.len(), Default::default());
        for face in piece {
            let corners = face.triangle.0.map(|corner| {
                *known.entry(position_key(corner)).or_insert_with(|| {
                    mesh.vertices.push(corner);
                    mesh.vertices.len() as u32 - 1
                })
            });
            mesh.faces.push(corners);
        }
        let bounds = Aabb::around(mesh.vertices[cracks.len()..].iter().copied());
        cracks.resize(mesh.vertices.len(), CRACK_SHARE * bounds.diagonal());
    }
    (Stitched { mesh, sources: (0..faces.len() as u32).collect() }, cracks)
}

impl Stitched {
    /// The edges that have an odd number of faces, each with one of them.
    fn border(&self) -> Vec<([u32; 2], u32)> {
        let edges = self.mesh.edge_uses();
        let runs = edges.chunk_by(|a, b| a.ends == b.ends);
        runs.filter(|run| run.len() % 2 == 1).map(|run| (run[0].ends, run[0].face)).collect()
    }

    fn close_cracks(&mut self, border: &[([u32; 2], u32)], cracks: &[f64]) {
        let points = &self.mesh.vertices;
        let mut reach = cracks.to_vec();
        for &([a, b], _) in border {
            let length = points[a as usize].distance(points[b as usize]);
            for end in [a, b] {
                reach[end as usize] = reach[end as usize].min(EDGE_SHARE * length);
            }
        }
        let loose = distinct_ends(border);
        let tree = Bvh::new(loose.len(), |index| Aabb::around([points[loose[index]]]));
        let mut sets = UnionFind::new(points.len());
        for &vertex in &loose {
            let near = tree.items_in(Aabb::around([points[vertex]]).grown(reach[vertex]));
            for other in near.map(|index| loose[index]) {
                if points[vertex].distance(points[other]) <= reach[vertex].min(reach[other]) {
                    sets.join(vertex, other);
                }
            }
        }
        for corner in self.mesh.faces.iter_mut().flatten() {
            *corner = sets.root(*corner as usize) as u32;
        }
    }

    /// Splits the faces on the border where another border's vertex lies on their edge.
    fn split_junctions(&mut self, cracks: &[f64]) {
        let border = self.border();
        let junctions = Junctions::among(&self.mesh, distinct_ends(&border));
        let open_edges: FxHashSet<[u32; 2]> = border.iter().map(|&(ends, _)| ends).collect();
        let mut open_faces: Vec<u32> = border.iter().map(|&(_, face)| face).collect();
        open_faces.sort_unstable();
        open_faces.dedup();
        let gap = |[from, to]: [u32; 2], length: f64| {
            let is_open = open_edges.contains(&[from.min(to), from.max(to)]);
            is_open.then(|| cracks[from as usize].min(0.01 * length))
        };
        for face in open_faces {
            junctions.split(&mut self.mesh, face as usize, gap);
            self.sources.resize(self.mesh.faces.len(), self.sources[face as usize]);
        }
    }

    /// Drops faces that have closed up, and copies with the same winding. One that is wound the other
    /// way is a face of its own.
    fn drop_repeats(&mut self) {
        let mut seen = FxHashSet::with_capacity_and_hasher(self.sources.len(), Default::default());
        let is_new = |&(mut corners, _): &([u32; 3], u32)| {
            let lowest = (0..3).min_by_key(|&corner| corners[corner]).unwrap_or(0);
            corners.rotate_left(lowest);
            let [a, b, c] = corners;
            a != b && b != c && c != a && seen.insert(corners)
        };
        let faces = self.mesh.faces.iter().copied().zip(self.sources.iter().copied());
        (self.mesh.faces, self.sources) = faces.filter(is_new).unzip();
    }
}

fn distinct_ends(border: &[([u32; 2], u32)]) -> Vec<usize> {
    let mut ends: Vec<usize> =
        border.iter().flat_map(|(ends, _)| ends.map(|end| end as usize)).collect();
    ends.sort_unstable();
    ends.dedup();
    ends
}
