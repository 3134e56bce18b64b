//! Convex shapes as a core and a rounding radius, each with its support points and features.

use forge_asset::geometry::Primitive;
use smallvec::{SmallVec, smallvec};

use super::parry::shape::SupportMap;
use super::{Pose, Real, Vector, vector};
use crate::rigid::polytope::Polytope;

/// The corners of a cylinder's cap, as cosine and sine.
const OCTAGON: [(Real, Real); 8] = {
    let d = std::f64::consts::FRAC_1_SQRT_2 as Real;
    [(1.0, 0.0), (d, d), (0.0, 1.0), (-d, d), (-1.0, 0.0), (-d, -d), (0.0, -1.0), (d, -d)]
};

pub struct Convex {
    pub core: Core,
    pub rounding: Real,
}

pub enum Core {
    Point,
    /// The hull of two balls on the Y axis: each one's height and radius.
    Balls([(Real, Real); 2]),
    /// The hull of two discs about the Y axis, the lower first.
    Discs([(Real, Real); 2]),
    /// Its half extents.
    Cuboid(Vector),
    Hull {
        vertices: Vec<Vector>,
        faces: Vec<(Vector, Vec<u32>)>,
    },
    Triangle([Vector; 3]),
}

/// The point, edge or face of a core that is turned most toward a direction.
pub struct Feature {
    /// Anticlockwise from outside.
    pub corners: SmallVec<[Vector; 8]>,
    /// Outward, for a face.
    pub normal: Option<Vector>,
}

impl Convex {
    pub fn sharp(core: Core) -> Self {
        Self { core, rounding: 0.0 }
    }

    pub fn of_primitive(primitive: &Primitive) -> Self {
        let ends = |height: f64, bottom: f64, top: f64| {
            [(-height / 2.0, bottom), (height / 2.0, top)].map(|(y, r)| (y as Real, r as Real))
        };
        match *primitive {
            Primitive::Box { size } => Self::sharp(Core::Cuboid(vector(size / 2.0))),
            Primitive::Sphere { radius } => Self { core: Core::Point, rounding: radius as Real },
            Primitive::Capsule { height, radius_bottom, radius_top } => {
                let least = radius_bottom.min(radius_top);
                Self {
                    core: Core::Balls(ends(height, radius_bottom - least, radius_top - least)),
                    rounding: least as Real,
                }
            }
            Primitive::Cylinder { height, radius_bottom, radius_top } => {
                Self::sharp(Core::Discs(ends(height, radius_bottom, radius_top)))
            }
        }
    }

    pub fn of_polytope(hull: &Polytope) -> Self {
        let vertices = hull.vertices.iter().copied().map(vector).collect();
        let faces =
            hull.faces.iter().map(|(normal, corners)| (vector(*normal), corners.clone())).collect();
        Self::sharp(Core::Hull { vertices, faces })
    }
}

impl Core {
    /// `toward` has unit length.
    pub fn feature(&self, toward: Vector) -> Feature {
        let (corners, normal) = match self {
            Self::Point => (smallvec![Vector::ZERO], None),
            Self::Balls(ends) => {
                (ends.iter().map(|&(y, radius)| Vector::Y * y + toward * radius).collect(), None)
            }
            Self::Discs(ends) => return cylinder_feature(ends, toward),
            Self::Cuboid(half) => {
                let axis = toward.abs().max_position();
                let side = toward[axis].signum();
                let [normal, u, v] = [0, 1, 2].map(|next| Vector::AXES[(axis + next) % 3]);
                let corner = |(a, b): (Real, Real)| (normal * side + u * a * side + v * b) * half;
                (
                    [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
                        .into_iter()
                        .map(corner)
                        .collect(),
                    Some(normal * side),
                )
            }
            Self::Hull { vertices, faces } => {
                match faces.iter().max_by(|a, b| a.0.dot(toward).total_cmp(&b.0.dot(toward))) {
                    Some((normal, corners)) => {
                        (corners.iter().map(|&c| vertices[c as usize]).collect(), Some(*normal))
                    }
                    None => (smallvec![self.local_support_point(toward)], None),
                }
            }
            &Self::Triangle([a, b, c]) => match (b - a).cross(c - a).normalize_or(toward) {
                normal if normal.dot(toward) >= 0.0 => (smallvec![a, b, c], Some(normal)),
                normal => (smallvec![a, c, b], Some(-normal)),
            },
        };
        Feature { corners, normal }
    }
}

fn cylinder_feature(ends: &[(Real, Real); 2], toward: Vector) -> Feature {
    let [(low, bottom), (high, top)] = *ends;
    let outward = toward.with_y(0.0).normalize_or(Vector::X);
    let side = (outward * (high - low) + Vector::Y * (bottom - top)).normalize_or(outward);
    let (y, radius) = ends[usize::from(toward.y > 0.0)];
    if toward.y.abs() <= side.dot(toward) || radius == 0.0 {
        return Feature {
            corners: ends.iter().map(|&(y, r)| Vector::Y * y + outward * r).collect(),
            normal: None,
        };
    }
    // A level cap keeps its corners still. A tilted one has a corner at its lowest point.
    let (normal, first) =
        (Vector::Y * toward.y.signum(), if toward.y.abs() > 0.99995 { Vector::X } else { outward });
    let corner = |&(cosine, sine): &(Real, Real)| {
        Vector::Y * y + (first * cosine + normal.cross(first) * sine) * radius
    };
    Feature { corners: OCTAGON.iter().map(corner).collect(), normal: Some(normal) }
}

impl Feature {
    pub fn moved(mut self, by: &Pose) -> Self {
        self.corners.iter_mut().for_each(|corner| *corner = by.transform_point(*corner));
        Self { normal: self.normal.map(|normal| by.rotation * normal), ..self }
    }
}

impl SupportMap for Core {
    fn local_support_point(&self, toward: Vector) -> Vector {
        let farthest = |points: &[Vector]| {
            points
                .iter()
                .copied()
                .reduce(|a, b| if b.dot(toward) > a.dot(toward) { b } else { a })
                .unwrap_or_default()
        };
        match self {
            Self::Point => Vector::ZERO,
            Self::Balls(ends) => {
                farthest(&ends.map(|(y, r)| Vector::Y * y + toward.normalize_or_zero() * r))
            }
            Self::Discs(ends) => farthest(
                &ends.map(|(y, r)| Vector::Y * y + toward.with_y(0.0).normalize_or_zero() * r),
            ),
            Self::Cuboid(half) => half.copysign(toward),
            Self::Hull { vertices, .. } => farthest(vertices),
            Self::Triangle(corners) => farthest(corners),
        }
    }
}
