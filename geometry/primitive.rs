//! The implicit shapes of glTF physics, centred on the origin with Y as their axis.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DMat3, DQuat, DVec2, DVec3, dvec2, dvec3};

use crate::Mesh;

/// Bounds a tessellation at about half a million triangles.
const MOST_SEGMENTS: f64 = 720.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Primitive {
    Box {
        size: DVec3,
    },
    Sphere {
        radius: f64,
    },
    /// `height` is between the centres of the two balls.
    Capsule {
        height: f64,
        radius_bottom: f64,
        radius_top: f64,
    },
    Cylinder {
        height: f64,
        radius_bottom: f64,
        radius_top: f64,
    },
}

impl Primitive {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Box { .. } => "box",
            Self::Sphere { .. } => "sphere",
            Self::Capsule { .. } => "capsule",
            Self::Cylinder { .. } => "cylinder",
        }
    }

    /// Of the box about the origin that holds it.
    pub fn half_extents(&self) -> DVec3 {
        match *self {
            Self::Box { size } => size / 2.0,
            Self::Sphere { radius } => DVec3::splat(radius),
            Self::Capsule { height, radius_bottom, radius_top } => {
                DVec3::splat(radius_bottom.max(radius_top)) + DVec3::Y * height / 2.0
            }
            Self::Cylinder { height, radius_bottom, radius_top } => {
                DVec3::splat(radius_bottom.max(radius_top)).with_y(height / 2.0)
            }
        }
    }

    /// The primitive that `linear` makes of this one, and its rotation. `None` if it is sheared, or
    /// stretched out of round.
    pub fn placed(&self, linear: DMat3) -> Option<(Self, DQuat)> {
        let scale = DVec3::from([0, 1, 2].map(|axis| linear.col(axis).length()));
        let mut axes = linear * DMat3::from_diagonal(scale.recip());
        // Every primitive is its own mirror image in X.
        axes.x_axis *= axes.determinant().signum();
        let is_like_x = |other: f64| (other / scale.x - 1.0).abs() < 1e-5;
        let placed = match *self {
            _ if !(axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, 1e-5) => return None,
            Self::Box { size } => Self::Box { size: size * scale },
            Self::Cylinder { height, radius_bottom, radius_top } if is_like_x(scale.z) => {
                Self::Cylinder {
                    height: height * scale.y,
                    radius_bottom: radius_bottom * scale.x,
                    radius_top: radius_top * scale.x,
                }
            }
            _ if !(is_like_x(scale.y) && is_like_x(scale.z)) => return None,
            Self::Capsule { height, radius_bottom, radius_top } => Self::Capsule {
                height: height * scale.x,
                radius_bottom: radius_bottom * scale.x,
                radius_top: radius_top * scale.x,
            },
            _ => Self::Sphere { radius: self.half_extents().x * scale.x },
        };
        Some((placed, DQuat::from_mat3(&axes).normalize()))
    }

    /// A closed inscribed mesh, and the farthest that it strays from the shape: at most `wanted`,
    /// unless that would take too many triangles.
    pub fn tessellate(&self, wanted: f64) -> (Mesh, f64) {
        let (height, bottom, top) = match *self {
            Self::Box { size } => return (cuboid(size), 0.0),
            Self::Sphere { radius } => (0.0, radius, radius),
            Self::Capsule { height, radius_bottom, radius_top }
            | Self::Cylinder { height, radius_bottom, radius_top } => {
                (height, radius_bottom, radius_top)
            }
        };
        let is_cylinder = matches!(self, Self::Cylinder { .. });
        // A chord across an angle a sags by r a² / 8 at most; a ball is curved in two directions.
        let sag_per_angle = bottom.max(top) / if is_cylinder { 8.0 } else { 4.0 };
        let segments = (TAU * (sag_per_angle / wanted).sqrt()).ceil().clamp(8.0, MOST_SEGMENTS);
        let step = TAU / segments;
        let half = height / 2.0;
        let profile = if is_cylinder {
            vec![dvec2(0.0, -half), dvec2(bottom, -half), dvec2(top, half), dvec2(0.0, half)]
        } else {
            let tangent =
                if height > 0.0 { (bottom - top) / height } else { (bottom - top) * 1e30 };
            let latitude = libm::asin(tangent.clamp(-1.0, 1.0));
            let lower = arc(-half, bottom, -FRAC_PI_2, latitude, step);
            lower.chain(arc(half, top, latitude, FRAC_PI_2, step)).collect()
        };
        (Mesh::revolved(&profile, segments as u32), sag_per_angle * step * step)
    }
}

/// Points (radius, y) of a ball's outline between two latitudes.
fn arc(y: f64, radius: f64, from: f64, to: f64, step: f64) -> impl Iterator<Item = DVec2> {
    let steps = ((to - from) / step).ceil();
    let count = if steps > 0.0 { steps as u32 + 1 } else { 0 };
    (0..count).map(move |index| {
        let latitude = from + (to - from) * f64::from(index) / steps;
        let (sine, cosine) = libm::sincos(latitude);
        dvec2(if cosine < 1e-9 { 0.0 } else { radius * cosine }, y + radius * sine)
    })
}

fn cuboid(size: DVec3) -> Mesh {
    let corner =
        |i: u32| (dvec3((i & 1).into(), (i >> 1 & 1).into(), (i >> 2).into()) - 0.5) * size;
    let sides =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let faces = sides.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh { vertices: (0..8).map(corner).collect(), faces }
}

impl Mesh {
    /// Centred on the origin, facing +Y.
    pub fn rectangle(size_x: f64, size_z: f64) -> Self {
        let corners = [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)];
        let vertices = corners.iter().map(|(x, z)| dvec3(x * size_x, 0.0, z * size_z)).collect();
        Self { vertices, faces: vec![[0, 1, 2], [0, 2, 3]] }
    }

    /// Turns a profile of points (radius, y) about Y. It faces outward where the profile climbs.
    pub fn revolved(profile: &[DVec2], segments: u32) -> Self {
        let mut mesh = Self::default();
        for point in profile {
            mesh.vertices.extend((0..segments).map(|segment| {
                let (sine, cosine) = libm::sincos(TAU * f64::from(segment) / f64::from(segments));
                dvec3(point.x * cosine, point.y, point.x * sine)
            }));
        }
        for ring in 1..profile.len() as u32 {
            for segment in 0..segments {
                let [a, b] = [segment, (segment + 1) % segments].map(|s| (ring - 1) * segments + s);
                for face in [[a, a + segments, b], [b, a + segments, b + segments]] {
                    if mesh.triangle(face).has_area() {
                        mesh.faces.push(face);
                    }
                }
            }
        }
        mesh
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn tessellations_face_outward_and_fill_their_shapes() {
        for (shape, volume) in [
            (Primitive::Box { size: dvec3(1.0, 2.0, 3.0) }, 6.0),
            (Primitive::Sphere { radius: 1.0 }, 4.0 * PI / 3.0),
            (
                Primitive::Capsule { height: 2.0, radius_bottom: 1.0, radius_top: 1.0 },
                10.0 * PI / 3.0,
            ),
            (
                Primitive::Capsule { height: 0.1, radius_bottom: 1.0, radius_top: 0.2 },
                4.0 * PI / 3.0,
            ),
            (Primitive::Cylinder { height: 3.0, radius_bottom: 1.0, radius_top: 0.0 }, PI),
        ] {
            let (mesh, slack) = shape.tessellate(1e-3);
            assert!(slack <= 1e-3);
            assert!((mesh.volume() / volume - 1.0).abs() < 3e-3, "{shape:?}");
        }
    }
}
