//! Convex polyhedra with polygonal faces, so that a hull rests on a whole side and not on one triangle.
//!
//! In: a triangulated hull. Out: its faces. Each grows from the largest triangle that is left, over
//! neighbours that are coplanar with that one, and is outlined by Andrew's monotone chain.

use forge_geometry::Mesh;
use glam::DVec3;
use rustc_hash::FxHashMap;

/// Triangles whose normals agree to this cosine are one face: about 0.1°. By judgement: it allows for
/// vertices that were rounded to f32, and bends a face of 1 m by 2 mm, which is under the slop.
const COPLANAR: f64 = 0.999_998;

pub struct Polyhedron {
    pub vertices: Vec<DVec3>,
    pub faces: Vec<Face>,
}

pub struct Face {
    /// Outward.
    pub normal: DVec3,
    /// Anticlockwise from outside.
    pub corners: Vec<u32>,
}

impl Polyhedron {
    /// `hull` is closed and faces outward, or is flat.
    pub fn of(hull: Mesh) -> Self {
        let mut merger = FaceMerger::new(&hull);
        let mut faces: Vec<Face> =
            merger.largest_first().into_iter().filter_map(|seed| merger.grow(seed)).collect();
        // A flat hull needs a back.
        if let [Face { normal, corners }] = &faces[..] {
            faces.push(Face { normal: -normal, corners: corners.iter().rev().copied().collect() });
        }
        Self { vertices: hull.vertices, faces }
    }

    /// Of a point over a face's plane.
    fn height(&self, face: &Face, point: DVec3) -> f64 {
        (point - self.vertices[face.corners[0] as usize]).dot(face.normal)
    }

    /// The mean of its vertices, which is inside it.
    pub fn centre(&self) -> DVec3 {
        self.vertices.iter().sum::<DVec3>() / self.vertices.len().max(1) as f64
    }

    /// How far a point inside it is from its surface.
    pub fn depth(&self, point: DVec3) -> f64 {
        self.faces.iter().map(|face| -self.height(face, point)).reduce(f64::min).unwrap_or(0.0)
    }

    /// Whether a segment that starts outside meets it, by Cyrus–Beck clipping. A flat hull, which has no
    /// faces at its rim, is never entered.
    pub fn is_entered(&self, from: DVec3, to: DVec3) -> bool {
        let (mut entry, mut exit) = (0.0_f64, 1.0_f64);
        for face in &self.faces {
            let [start, end] = [from, to].map(|point| self.height(face, point));
            match (start > 0.0, end > 0.0) {
                (true, true) => return false,
                (true, false) => entry = entry.max(start / (start - end)),
                (false, true) => exit = exit.min(start / (start - end)),
                (false, false) => {}
            }
        }
        self.faces.len() > 2 && entry > 0.0 && entry <= exit
    }
}

struct FaceMerger<'a> {
    hull: &'a Mesh,
    /// For each triangle. Zero if it has no area.
    normals: Vec<DVec3>,
    is_taken: Vec<bool>,
    /// The triangle of each directed edge.
    owners: FxHashMap<[u32; 2], usize>,
}

impl<'a> FaceMerger<'a> {
    fn new(hull: &'a Mesh) -> Self {
        let owned = |(index, &triangle)| edges(triangle).map(|edge| (edge, index));
        Self {
            hull,
            normals: hull.faces.iter().map(|&face| hull.triangle(face).normal()).collect(),
            is_taken: vec![false; hull.faces.len()],
            owners: hull.faces.iter().enumerate().flat_map(owned).collect(),
        }
    }

    fn largest_first(&self) -> Vec<usize> {
        let area = |&index: &usize| self.hull.triangle(self.hull.faces[index]).area();
        let mut order: Vec<usize> =
            (0..self.normals.len()).filter(|&index| self.normals[index] != DVec3::ZERO).collect();
        order.sort_by(|a, b| area(b).total_cmp(&area(a)));
        order
    }

    /// `None` if the seed is in a face already.
    fn grow(&mut self, seed: usize) -> Option<Face> {
        let normal = self.normals[seed];
        let mut pending = vec![seed];
        let mut corners = Vec::new();
        while let Some(index) = pending.pop() {
            if !self.is_taken[index] && self.normals[index].dot(normal) > COPLANAR {
                self.is_taken[index] = true;
                let triangle = self.hull.faces[index];
                corners.extend(triangle);
                pending
                    .extend(edges(triangle).iter().filter_map(|&[a, b]| self.owners.get(&[b, a])));
            }
        }
        (!corners.is_empty())
            .then(|| Face { normal, corners: outline(corners, normal, &self.hull.vertices) })
    }
}

fn edges([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The convex hull of corners in a plane, anticlockwise about `normal`.
fn outline(mut corners: Vec<u32>, normal: DVec3, vertices: &[DVec3]) -> Vec<u32> {
    let (u, v) = normal.any_orthonormal_pair();
    let at = |corner: u32| vertices[corner as usize];
    let order_along = |axis: DVec3, a, b| at(a).dot(axis).total_cmp(&at(b).dot(axis));
    corners.sort_by(|&a, &b| order_along(u, a, b).then(order_along(v, a, b)));
    corners.dedup();
    let half_hull = |corners: &mut dyn Iterator<Item = u32>| {
        let mut chain: Vec<u32> = Vec::new();
        for next in corners {
            while let [.., a, b] = chain[..]
                && (at(b) - at(a)).cross(at(next) - at(b)).dot(normal) <= 0.0
            {
                chain.pop();
            }
            chain.push(next);
        }
        // The other half starts there.
        chain.pop();
        chain
    };
    let lower = half_hull(&mut corners.iter().copied());
    let upper = half_hull(&mut corners.iter().rev().copied());
    [lower, upper].concat()
}
