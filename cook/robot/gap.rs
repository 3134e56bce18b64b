//! The gap between two convex shapes, by Gilbert, Johnson and Keerthi, "A fast procedure for computing the distance
//! between complex objects in three-dimensional space" (1988).
//!
//! Parry's gives a distance to within its tolerance. What is needed here is a sure lower bound, and every direction gives one. So the simplex stays a triangle, and shapes that
//! overlap just stop making progress.

use forge_asset::Shape;
use forge_geometry::{Aabb, Mesh, Plane, Primitive, Triangle};
use glam::{DAffine3, DVec3};

/// How far the facets of a round shape may sag, as a share of its half diagonal.
const SAG_SHARE: f64 = 2e-4;
/// Polytopes take some ten steps, and finely faceted ones a few dozen.
const MOST_STEPS: usize = 100;
/// Stands for the reach of a plane, in metres.
const ENDLESS: f64 = 1e9;

/// In world space.
pub enum Convex {
    /// The hull of the mesh's vertices, grown by a radius.
    Solid(Mesh, f64),
    /// All that is behind the plane.
    Ground(Plane),
}

/// From the first shape to the second, along `direction`. It is negative where they overlap.
#[derive(Clone, Copy)]
pub struct Gap {
    pub width: f64,
    pub direction: DVec3,
}

impl Convex {
    /// `None` for a triangle mesh.
    pub fn of(shape: &Shape, world: DAffine3) -> Option<Self> {
        let (mesh, radius) = match shape {
            Shape::Hull(hull) => (hull.boundary.clone(), 0.0),
            Shape::Primitive(primitive) => match primitive.placed(world.matrix3) {
                Some((Primitive::Sphere { radius }, _)) => (points(&[DVec3::ZERO]), radius),
                Some((Primitive::Capsule { height, radius_top, .. }, _)) => {
                    (points(&[-0.5, 0.5].map(|end| end * height * DVec3::Y)), radius_top)
                }
                _ => primitive.tessellate(SAG_SHARE * primitive.half_extents().length()),
            },
            Shape::Plane { .. } => {
                return Some(Self::Ground(Plane::through(world.translation, world.matrix3.y_axis)));
            }
            Shape::Mesh(_) => return None,
        };
        Some(Self::Solid(mesh.transformed(world), radius))
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Solid(mesh, radius) => Aabb::around(mesh.vertices.iter().copied()).grown(*radius),
            Self::Ground(_) => Aabb::around([DVec3::ZERO]).grown(ENDLESS),
        }
    }

    /// How far it reaches along a direction. For the ground, that must be its normal.
    pub fn reach(&self, direction: DVec3) -> f64 {
        match self {
            Self::Solid(mesh, radius) => support(mesh, direction).dot(direction) + radius,
            Self::Ground(plane) => -plane.height(DVec3::ZERO),
        }
    }

    fn gap_along(&self, other: &Self, direction: DVec3) -> Gap {
        Gap { width: -other.reach(-direction) - self.reach(direction), direction }
    }

    /// At most the true distance, and all but equal to it for shapes that are apart.
    pub fn gap_to(&self, other: &Self) -> Gap {
        let (own, others) = match (self, other) {
            (Self::Ground(plane), _) => return self.gap_along(other, plane.normal),
            (_, Self::Ground(plane)) => return self.gap_along(other, -plane.normal),
            (Self::Solid(own, _), Self::Solid(others, _)) => (own, others),
        };
        // The point of the Minkowski difference that lies least far along a direction.
        let least = |direction: DVec3| support(others, -direction) - support(own, direction);
        let start = (other.bounds().centre() - self.bounds().centre()).normalize_or(DVec3::Z);
        let mut best = self.gap_along(other, start);
        let mut simplex = [least(start); 3];
        let mut nearest = simplex[0];
        for _ in 0..MOST_STEPS {
            let Some(direction) = nearest.try_normalize() else { break };
            best = wider(best, self.gap_along(other, direction));
            let corner = least(direction);
            let faces = Triangle(simplex).edges().map(|[a, b]| Triangle([a, b, corner]));
            let found = faces.map(|face| (face.0, face.nearest(DVec3::ZERO)));
            match found.into_iter().min_by(|a, b| a.1.length().total_cmp(&b.1.length())) {
                Some((face, point)) if point.length() < nearest.length() => {
                    (simplex, nearest) = (face, point)
                }
                _ => break,
            }
        }
        best
    }

    /// For shapes that may overlap: the normals of their faces are tried too.
    pub fn least_overlap(&self, other: &Self) -> Gap {
        let gap = self.gap_to(other);
        let (Self::Solid(own, _), Self::Solid(others, _)) = (self, other) else { return gap };
        let normals =
            own.triangles().map(|it| it.normal()).chain(others.triangles().map(|it| -it.normal()));
        normals.map(|normal| self.gap_along(other, normal)).fold(gap, wider)
    }
}

fn wider(a: Gap, b: Gap) -> Gap {
    if b.width > a.width { b } else { a }
}

fn points(vertices: &[DVec3]) -> Mesh {
    Mesh { vertices: vertices.into(), faces: Vec::new() }
}

fn support(mesh: &Mesh, direction: DVec3) -> DVec3 {
    let vertices = mesh.vertices.iter().copied();
    vertices.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{FRAC_PI_4, SQRT_2};

    use glam::DQuat;

    use super::*;

    #[test]
    fn crossed_edges_have_their_gap_and_their_overlap() {
        let cube = |axis: DVec3, height: f64| {
            let place = DAffine3::from_rotation_translation(
                DQuat::from_axis_angle(axis, FRAC_PI_4),
                DVec3::new(0.1, 0.2, 1.0) * height,
            );
            Convex::of(&Shape::Primitive(Primitive::Box { size: DVec3::ONE }), place).unwrap()
        };
        let below = cube(DVec3::X, 0.0);
        for gap in [0.5, 1e-3, 1e-6] {
            assert!((below.gap_to(&cube(DVec3::Y, SQRT_2 + gap)).width - gap).abs() < 1e-9);
        }
        assert!(below.least_overlap(&cube(DVec3::Y, SQRT_2 - 0.01)).width <= -0.01 + 1e-9);
    }
}
