//! The gap between two convex shapes, by Gilbert, Johnson and Keerthi, "A fast procedure for computing the distance
//! between complex objects in three-dimensional space" (1988).
//!
//! Parry's gives a distance to within its tolerance. What is needed here is a sure lower bound, and every direction gives one. So the
//! simplex stays a triangle, and shapes that overlap just stop making progress. Their depth comes from pulling them apart and
//! asking again, which is the projection of Je et al., "PolyDepth" (2012).

use forge_asset::Shape;
use forge_geometry::{Aabb, Plane, Primitive, Triangle};
use glam::{DAffine3, DVec3};

/// How far the facets of a round shape may sag, as a share of its half diagonal.
const SAG_SHARE: f64 = 2e-4;
/// Polytopes take some ten steps, and finely faceted ones a few dozen.
const MOST_STEPS: usize = 100;
/// Each ends on a face of the Minkowski difference, or nearer to one.
const MOST_PROJECTIONS: usize = 8;
/// Of the depth: how far past touching the shapes are pulled apart, so that their gap has a direction.
const PULLED_SHARE: f64 = 0.01;
/// Stands for the reach of a plane, in metres.
const ENDLESS: f64 = 1e9;

#[derive(Clone)]
pub enum Convex {
    /// The hull of the points, grown by a radius.
    Solid { points: Vec<DVec3>, radius: f64, bounds: Aabb },
    /// All that is behind the plane.
    Ground(Plane),
}

/// A shape under a map that keeps lengths, and may mirror.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    shape: &'a Convex,
    world: DAffine3,
}

/// From the first shape to the second, along `direction`. It is negative where they overlap.
#[derive(Clone, Copy)]
pub struct Gap {
    pub width: f64,
    pub direction: DVec3,
}

impl Convex {
    /// `None` for a triangle mesh.
    pub fn of(shape: &Shape, place: DAffine3) -> Option<Self> {
        let (points, radius) = match shape {
            Shape::Hull(hull) => (hull.boundary.vertices.clone(), 0.0),
            Shape::Primitive(primitive) => match primitive.placed(place.matrix3) {
                Some((Primitive::Sphere { radius }, _)) => (vec![DVec3::ZERO], radius),
                Some((Primitive::Capsule { radius_top, .. }, _)) => {
                    let half = primitive.half_extents();
                    (vec![DVec3::Y * (half.x - half.y), DVec3::Y * (half.y - half.x)], radius_top)
                }
                _ => {
                    let (mesh, sag) =
                        primitive.tessellate(SAG_SHARE * primitive.half_extents().length());
                    (mesh.vertices, sag)
                }
            },
            Shape::Plane { .. } => {
                return Some(Self::Ground(Plane::through(place.translation, place.matrix3.y_axis)));
            }
            Shape::Mesh(_) => return None,
        };
        let points = points.into_iter().map(|point| place.transform_point3(point));
        Some(Self::around(points.collect(), radius))
    }

    pub fn around(points: Vec<DVec3>, radius: f64) -> Self {
        let bounds = Aabb::around(points.iter().copied()).grown(radius);
        Self::Solid { points, radius, bounds }
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Solid { bounds, .. } => *bounds,
            Self::Ground(_) => Aabb::around([DVec3::ZERO]).grown(ENDLESS),
        }
    }

    pub fn at(&self, world: DAffine3) -> Placed<'_> {
        Placed { shape: self, world }
    }
}

impl Placed<'_> {
    fn bounds(&self) -> Aabb {
        self.shape.bounds().transformed(self.world)
    }

    fn ground_normal(&self) -> Option<DVec3> {
        let Convex::Ground(plane) = self.shape else { return None };
        Some(self.world.transform_vector3(plane.normal))
    }

    /// Its farthest point along a direction, without its radius. For the ground, that must be its normal.
    fn support(&self, direction: DVec3) -> DVec3 {
        let own = self.world.matrix3.transpose() * direction;
        let point = match self.shape {
            Convex::Solid { points, .. } => {
                let heights = points.iter().map(|&point| (point.dot(own), point));
                heights.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
            }
            Convex::Ground(plane) => -plane.normal * plane.height(DVec3::ZERO),
        };
        self.world.transform_point3(point)
    }

    /// How far it reaches along a direction.
    pub fn reach(&self, direction: DVec3) -> f64 {
        let radius = match self.shape {
            Convex::Solid { radius, .. } => *radius,
            Convex::Ground(_) => 0.0,
        };
        self.support(direction).dot(direction) + radius
    }

    fn gap_along(&self, other: &Self, direction: DVec3) -> Gap {
        Gap { width: -other.reach(-direction) - self.reach(direction), direction }
    }

    /// At most the true distance, and all but equal to it for shapes that are apart. It stops once it has `enough`.
    fn gap_to(&self, other: &Self, enough: f64) -> Gap {
        if let Some(normal) = self.ground_normal().or(other.ground_normal().map(|it| -it)) {
            return self.gap_along(other, normal);
        }
        // The point of the Minkowski difference that lies least far along a direction.
        let least = |direction: DVec3| other.support(-direction) - self.support(direction);
        let start = (other.bounds().centre() - self.bounds().centre()).normalize_or(DVec3::Z);
        let mut best = self.gap_along(other, start);
        let mut simplex = [least(start); 3];
        let mut nearest = simplex[0];
        for _ in 0..MOST_STEPS {
            let direction = nearest.try_normalize().filter(|_| best.width < enough);
            let Some(direction) = direction else { break };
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

    pub fn is_apart(&self, other: &Self, by: f64) -> bool {
        !self.bounds().grown(by).overlaps(&other.bounds()) || self.gap_to(other, by).width >= by
    }

    /// Their gap if it is under `reach`. Where they overlap, it is along the shortest way out that was found.
    pub fn gap_within(&self, other: &Self, reach: f64) -> Option<Gap> {
        if !self.bounds().grown(reach).overlaps(&other.bounds()) {
            return None;
        }
        let gap = Some(self.gap_to(other, reach)).filter(|gap| gap.width < reach)?;
        if gap.width >= 0.0 || self.ground_normal().or(other.ground_normal()).is_some() {
            return Some(gap);
        }
        let axes = [self, other].map(|it| [0, 1, 2].map(|axis| it.world.matrix3.col(axis)));
        let directions = axes.into_iter().flatten().flat_map(|axis| [axis, -axis]);
        let mut best = directions.map(|it| self.gap_along(other, it)).fold(gap, wider);
        for _ in 0..MOST_PROJECTIONS {
            let pull = best.direction * -best.width * (1.0 + PULLED_SHARE);
            let pulled = Self { world: DAffine3::from_translation(pull) * other.world, ..*other };
            let next = self.gap_along(other, self.gap_to(&pulled, f64::MAX).direction);
            let has_settled = next.width <= best.width * (1.0 - PULLED_SHARE);
            best = wider(best, next);
            if has_settled || best.width >= 0.0 {
                break;
            }
        }
        Some(best).filter(|gap| gap.width < reach)
    }
}

fn wider(a: Gap, b: Gap) -> Gap {
    if b.width > a.width { b } else { a }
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
        for gap in [0.5, 1e-3, 1e-6, -0.01] {
            let above = cube(DVec3::Y, SQRT_2 + gap);
            let [below, above] = [&below, &above].map(|it| it.at(DAffine3::IDENTITY));
            assert!((below.gap_within(&above, 1.0).unwrap().width - gap).abs() < 1e-9);
        }
    }
}
