//! A convex mesh with the planes of its faces.

use std::ops::Range;

use forge_geometry::{Mesh, Plane, Triangle};
use glam::DVec3;

#[derive(Clone)]
pub struct ConvexMesh {
    pub mesh: Mesh,
    /// For each face. The normals are unit vectors and point outward.
    pub planes: Vec<Plane>,
}

impl ConvexMesh {
    pub fn new(mesh: Mesh) -> Self {
        let planes = mesh.faces.iter().map(|&face| mesh.triangle(face).plane()).collect();
        Self { mesh, planes }
    }

    pub fn triangle(&self, face: usize) -> Triangle {
        self.mesh.triangle(self.mesh.faces[face])
    }

    /// The face whose plane the point is highest over, and that height, which is negative inside.
    pub fn highest_over(&self, point: DVec3) -> (usize, f64) {
        let heights = self.planes.iter().map(|plane| plane.height(point)).enumerate();
        heights.fold((0, f64::MIN), |best, next| if next.1 > best.1 { next } else { best })
    }

    /// The farthest distance along a ray, of those in `range`, at which it is in the hull.
    pub fn last_within(&self, origin: DVec3, direction: DVec3, range: Range<f64>) -> Option<f64> {
        let Range { start: mut first, end: mut last } = range;
        for plane in &self.planes {
            let height = plane.height(origin);
            let approach = plane.normal.dot(direction);
            match (height + approach * first > 0.0, height + approach * last > 0.0) {
                (true, true) => return None,
                (true, false) => first = -height / approach,
                (false, true) => last = -height / approach,
                (false, false) => {}
            }
        }
        Some(last)
    }

    /// The nearest point of the boundary, and its face.
    pub fn nearest_on_boundary(&self, point: DVec3) -> (usize, DVec3) {
        let (face, height) = self.highest_over(point);
        if height <= 0.0 {
            return (face, point - self.planes[face].normal * height);
        }
        // Rounding may put a point of one face over a far coplanar one, and just under its own.
        let least = -height - 1e-9 * self.planes[face].offset.abs();
        let seen = (0..self.planes.len()).filter(|&face| self.planes[face].height(point) >= least);
        let feet = seen.map(|face| (face, self.triangle(face).nearest(point)));
        let nearest =
            feet.min_by(|a, b| a.1.distance_squared(point).total_cmp(&b.1.distance_squared(point)));
        nearest.unwrap_or((face, point))
    }

    /// Zero inside.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        match self.highest_over(point) {
            (_, height) if height <= 0.0 => 0.0,
            _ => self.nearest_on_boundary(point).1.distance(point),
        }
    }

    /// How far a ray from inside runs before it leaves.
    pub fn exit(&self, origin: DVec3, direction: DVec3) -> f64 {
        let mut run = f64::MAX;
        for plane in &self.planes {
            let approach = plane.normal.dot(direction);
            let room = -plane.height(origin);
            if approach > 1e-9 && room < run * approach {
                run = room / approach;
            }
        }
        run
    }

    /// The greatest height of a vertex over the plane.
    pub fn top_over(&self, plane: &Plane) -> f64 {
        plane.span(&self.mesh.vertices).1
    }
}
