//! The meshes that Unreal and Unity know for colliders by a prefix. Each engine fits its box, sphere or capsule to the vertices.

use std::f64::consts::{FRAC_PI_2, TAU};

use forge_asset::Shape;
use forge_geometry::{Mesh, Primitive, convex_hull};
use glam::{DAffine3, DMat3, DVec3};

/// Round the axis, and from a tip to the equator. The first is a multiple of four, so that a sphere's box is exact.
const MERIDIANS: u32 = 16;
const PARALLELS: u32 = 4;
/// Of its half diagonal: how far the hull of a primitive that has no prefix may sag.
const SAG_SHARE: f64 = 1e-3;

/// The prefix, and the mesh under `place`. A primitive that this would shear or stretch is a hull.
pub fn mesh_of(shape: &Shape, place: DAffine3) -> (&'static str, Mesh) {
    let primitive = match shape {
        Shape::Primitive(primitive) => primitive,
        Shape::Hull(hull) => return ("UCX", Mesh::clone(&hull.written).transformed(place)),
        Shape::Mesh(mesh) => return ("UCX", Mesh::clone(mesh).transformed(place)),
        Shape::Plane { .. } => {
            let size = shape.bounds().size();
            return ("UCX", Mesh::rectangle(size.x, size.z).transformed(place));
        }
    };
    let faceted = || primitive.tessellate(SAG_SHARE * primitive.half_extents().length()).0;
    let round = |(prefix, shape, turn): (&'static str, Primitive, DMat3)| {
        let place = DAffine3::from_mat3_translation(turn, place.translation);
        Some((prefix, capsule(shape.half_extents())?.transformed(place)))
    };
    let named = match primitive.placed(place.matrix3) {
        Some((Primitive::Box { .. }, _)) => Some(("UBX", faceted().transformed(place))),
        Some((it @ Primitive::Sphere { .. }, _)) => round(("USP", it, DMat3::IDENTITY)),
        Some((it @ Primitive::Capsule { .. }, turn)) => round(("UCP", it, DMat3::from_quat(turn))),
        _ => None,
    };
    named.unwrap_or_else(|| ("UCX", faceted().transformed(place)))
}

/// Along Y, with a vertex at each tip. A sphere is one without a middle.
fn capsule(half: DVec3) -> Option<Mesh> {
    let mut points = Vec::new();
    for side in [-1.0, 1.0] {
        points.push(DVec3::Y * side * half.y);
        for parallel in 0..PARALLELS {
            let (up, out) = libm::sincos(FRAC_PI_2 * f64::from(parallel) / f64::from(PARALLELS));
            points.extend((0..MERIDIANS).map(|meridian| {
                let (z, x) = libm::sincos(TAU * f64::from(meridian) / f64::from(MERIDIANS));
                DVec3::new(x * out, side * up, z * out) * half.x
                    + DVec3::Y * side * (half.y - half.x)
            }));
        }
    }
    convex_hull(&points)
}
