//! Quadric error metrics (Garland and Heckbert 1997, "Surface simplification using quadric error metrics").
//!
//! In: planes `n·x = d` with unit normals, each with a weight `w`. Out: the weighted sum of the squared
//! distances from a point to them, and the point at which that is least:
//!
//! ```text
//! Q(x) = Σ w (n·x − d)² = xᵀAx − 2bᵀx + c        A = Σ w nnᵀ    b = Σ w d n    c = Σ w d²
//! ```
//!
//! Quadrics order collapses and place vertices; they bound nothing. Two things differ from the paper. The
//! sum is divided by `Σ w`, so that it is a squared length that can be compared with a tolerance. And where
//! the paper falls back on the edge when `A` is singular, the system is regularised instead.

use std::ops::{Add, AddAssign};

use forge_geometry::Triangle;
use glam::{DMat3, DVec3, dvec3};

use super::progressive::ProgressiveMesh;

/// A border's plane weighs this many times the square of the edge's length, where a face's weighs its area.
/// Chosen by judgement: more keeps borders straighter, and leaves the faces beside them a worse fit.
const BORDER_WEIGHT: f64 = 4.0;
/// `λ` of [`Quadric::minimum`], as a share of `Σ w`. Planes that are within about `√λ`, a hundredth of a
/// radian, of each other then count as parallel, and do not send the point to where they meet.
const REGULARISATION: f64 = 1e-4;

#[derive(Clone, Copy, Default)]
pub struct Quadric {
    /// The xx, yy and zz of `A`.
    diagonal: DVec3,
    /// Its xy, yz and zx.
    off_diagonal: DVec3,
    b: DVec3,
    c: f64,
    /// `Σ w`.
    weight: f64,
}

impl Quadric {
    fn of_plane(point: DVec3, normal: DVec3, weight: f64) -> Self {
        let offset = normal.dot(point);
        let weighted = normal * weight;
        Self {
            diagonal: weighted * normal,
            off_diagonal: weighted * dvec3(normal.y, normal.z, normal.x),
            b: weighted * offset,
            c: weight * offset * offset,
            weight,
        }
    }

    /// The plane of a face that has a corner at `point`.
    pub fn of_face(point: DVec3, face: &Triangle) -> Self {
        let (normal, twice_area) = face.scaled_normal().normalize_and_length();
        Self::of_plane(point, normal, twice_area / 2.0)
    }

    /// The plane square to a face, on its open `edge` from `point`.
    pub fn of_border(point: DVec3, edge: DVec3, face: &Triangle) -> Self {
        let outward = edge.cross(face.normal()).normalize_or_zero();
        Self::of_plane(point, outward, BORDER_WEIGHT * edge.length_squared())
    }

    /// For points that are given relative to `origin`: the planes of the vertex's faces, and a plane square to the face on
    /// each of its border edges.
    pub fn of_vertex(mesh: &ProgressiveMesh, vertex: u32, origin: DVec3) -> Self {
        let from = mesh.position(vertex);
        let mut quadric = Self::default();
        for &face in mesh.around(vertex) {
            quadric += Self::of_face(from - origin, &mesh.triangle(face));
        }
        if mesh.is_regular(vertex) {
            return quadric;
        }
        for border in mesh.neighbours(vertex).iter().filter(|edge| edge.is_border()) {
            let edge = mesh.position(border.vertex) - from;
            for face in mesh.faces_on_edge(vertex, border.vertex) {
                quadric += Self::of_border(from - origin, edge, &mesh.triangle(face));
            }
        }
        quadric
    }

    /// `Q(point) / Σ w`.
    #[inline]
    pub fn mean_square(&self, point: DVec3) -> f64 {
        let square_terms = self.diagonal.dot(point * point);
        let cross_terms = self.off_diagonal.dot(point * dvec3(point.y, point.z, point.x));
        let sum = square_terms + 2.0 * (cross_terms - self.b.dot(point)) + self.c;
        (sum / self.weight).max(0.0)
    }

    /// The best point, held to `near` in the directions that the planes leave free. It minimises
    /// `Q(x) + λ|x − near|²`, and so solves `(A + λI) x = b + λ near`.
    #[inline]
    pub fn minimum(&self, near: DVec3) -> DVec3 {
        let lambda = REGULARISATION * self.weight;
        let [xx, yy, zz] = (self.diagonal + lambda).to_array();
        let [xy, yz, zx] = self.off_diagonal.to_array();
        // The adjugate, which is symmetric too.
        let first = dvec3(yy * zz - yz * yz, zx * yz - xy * zz, xy * yz - zx * yy);
        let second = dvec3(first.y, xx * zz - zx * zx, zx * xy - xx * yz);
        let third = dvec3(first.z, second.z, xx * yy - xy * xy);
        let determinant = first.dot(dvec3(xx, xy, zx));
        let solution =
            DMat3::from_cols(first, second, third) * (self.b + near * lambda) * determinant.recip();
        if solution.is_finite() { solution } else { near }
    }
}

impl Add for Quadric {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            off_diagonal: self.off_diagonal + other.off_diagonal,
            b: self.b + other.b,
            c: self.c + other.c,
            weight: self.weight + other.weight,
        }
    }
}

impl AddAssign for Quadric {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
