//! A convex mesh with the planes of its faces.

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

    pub fn area(&self) -> f64 {
        (0..self.planes.len()).map(|face| self.triangle(face).area()).sum()
    }

    /// That of a slab with its volume and its area.
    pub fn thickness(&self) -> f64 {
        2.0 * self.mesh.volume() / self.area()
    }

    /// The nearest point of the boundary, and its face.
    pub fn nearest_on_boundary(&self, point: DVec3) -> (usize, DVec3) {
        let (face, height) = self.highest_over(point);
        // Rounding may put a point of one face over a far coplanar one, and just under its own.
        let least = height.min(-height) - 1e-6 * self.planes[face].offset.abs();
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
