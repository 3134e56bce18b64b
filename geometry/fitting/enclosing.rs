//! Primitives round a hull. The least box has no closed form, so a few frames are tried.

use glam::{DMat3, DVec3, Vec3Swizzles};

use crate::{Aabb, Mesh, Moments, Primitive, Triangle, principal_axes};

/// Boxes are tried flush with this many of the largest faces: three sides of a box, as triangles.
const FACES: usize = 6;

/// The hull's own axes, its axes of inertia, and those of its largest faces and their edges.
pub fn likely_frames(hull: &Mesh) -> Vec<DMat3> {
    let moments = Moments::of(hull.triangles());
    let mut frames =
        vec![DMat3::IDENTITY, principal_axes(moments.inertia_about(moments.centre())).1];
    let mut faces: Vec<Triangle> = hull.triangles().collect();
    faces.sort_by(|a, b| b.area().total_cmp(&a.area()));
    for face in faces.iter().take(FACES) {
        frames.extend(face.edges().map(|[from, to]| {
            let along = (to - from).normalize();
            DMat3::from_cols(along, face.normal(), along.cross(face.normal()))
        }));
    }
    frames.iter_mut().filter(|frame| !frame.is_finite()).for_each(|frame| *frame = DMat3::IDENTITY);
    frames
}

/// A sphere, a capsule and a cylinder, each with its volume over π and its centre, and sunk `inset` into the points.
pub fn enclosing_about_y(points: &[DVec3], inset: f64) -> [(f64, Primitive, DVec3); 3] {
    let bounds = Aabb::around(points.iter().copied());
    let (centre, length) = (bounds.centre(), bounds.size().y);
    let most = |of: &dyn Fn(DVec3) -> f64| {
        points.iter().map(|&point| of(point - centre)).fold(0.0, f64::max)
    };
    let sunk = |radius: f64| (radius - inset).max(radius / 2.0);
    let ball = sunk(most(&DVec3::length));
    let radius = most(&|point| point.xz().length());
    // The caps reach the ends, and then the radius grows until the shoulders are in.
    let half = (length / 2.0 - radius).max(1e-3 * radius);
    let rounded = sunk(most(&|point| point.distance(DVec3::Y * point.y.clamp(-half, half))));
    let capsule =
        Primitive::Capsule { height: 2.0 * half, radius_bottom: rounded, radius_top: rounded };
    let radius = sunk(radius);
    let cylinder =
        Primitive::Cylinder { height: length, radius_bottom: radius, radius_top: radius };
    [
        (4.0 / 3.0 * ball.powi(3), Primitive::Sphere { radius: ball }, centre),
        (rounded * rounded * (2.0 * half + 4.0 / 3.0 * rounded), capsule, centre),
        (radius * radius * length, cylinder, centre),
    ]
}
