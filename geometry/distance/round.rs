//! Spheres, capsules and cylinders in closed form, for two questions that branch and bound takes seconds over: whether art is
//! within one, and how much air one holds.
//!
//! Such a shape, made smaller, is a *core*, and all of the shape is within some `depth` of that. If no face of a solid meets
//! the core, and its axis is in the solid, the whole core is. No air in the shape is then farther than `depth` from the solid.

use glam::{DAffine3, DVec3};

use crate::{Aabb, Plane, Polygon, Primitive, Surface, Triangle, nearest_on_segment};

/// In depths: what a cylinder's core lacks of its radius, and at each end. Their squares add up to under one. Most goes to
/// the radius, since art has flat ends and only its side is in facets.
const SIDE_SHARE: f64 = 0.95;
const END_SHARE: f64 = 0.3;

pub struct RoundShape {
    /// Of its axis.
    ends: [DVec3; 2],
    radius: f64,
    has_flat_ends: bool,
}

impl RoundShape {
    /// `None` for another shape, for one that tapers, or for one that `world` stretches out of round.
    pub fn of(primitive: &Primitive, world: DAffine3) -> Option<Self> {
        let (placed, rotation) = primitive.placed(world.matrix3)?;
        let (height, radius) = match placed {
            Primitive::Sphere { radius } => (0.0, radius),
            Primitive::Capsule { height, radius_bottom, radius_top }
            | Primitive::Cylinder { height, radius_bottom, radius_top } => {
                (height, (radius_bottom == radius_top).then_some(radius_top)?)
            }
            Primitive::Box { .. } => return None,
        };
        let half = rotation * DVec3::Y * height / 2.0;
        let has_flat_ends = matches!(placed, Primitive::Cylinder { .. });
        Some(Self {
            ends: [world.translation - half, world.translation + half],
            radius,
            has_flat_ends,
        })
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.ends).grown(self.radius)
    }

    /// Whether all of the triangle is within `margin` of the shape. That is convex, so the corners decide.
    pub fn holds(&self, triangle: &Triangle, margin: f64) -> bool {
        triangle.0.iter().all(|&corner| self.distance(corner) <= margin)
    }

    fn distance(&self, point: DVec3) -> f64 {
        let [from, to] = self.ends;
        let offset = point - nearest_on_segment(from, to, point);
        let axis = if self.has_flat_ends { (to - from).normalize() } else { DVec3::ZERO };
        let past_end = offset.dot(axis);
        let past_side = ((offset - axis * past_end).length() - self.radius).max(0.0);
        (past_end * past_end + past_side * past_side).sqrt()
    }

    /// False where that is not known. `solid` must be watertight.
    pub fn has_no_air_past(&self, solid: &Surface, depth: f64) -> bool {
        let Some(core) = self.core(depth) else { return false };
        let is_clear = |slot: usize| core.is_clear_of(&solid.triangles()[slot]);
        solid.encloses(core.ends[0].midpoint(core.ends[1]))
            && solid.slots_in(core.bounds()).all(is_clear)
    }

    /// `None` for a cylinder that is too short to have one.
    fn core(&self, depth: f64) -> Option<Self> {
        if !self.has_flat_ends {
            return Some(Self { radius: (self.radius - depth).max(0.0), ..*self });
        }
        let ([from, to], cut) = (self.ends, END_SHARE * depth);
        (from.distance(to) > 3.0 * cut).then(|| Self {
            ends: [from.move_towards(to, cut), to.move_towards(from, cut)],
            radius: (self.radius - SIDE_SHARE * depth).max(0.0),
            has_flat_ends: true,
        })
    }

    fn is_clear_of(&self, face: &Triangle) -> bool {
        let [from, to] = self.ends;
        if from == to {
            return face.distance_squared(from).sqrt() > self.radius;
        }
        let is_clear = |face: Triangle| face.nearest_to_segment(self.ends).1 > self.radius;
        if !self.has_flat_ends {
            return is_clear(*face);
        }
        // Between the planes of its ends, a cylinder is the same as a capsule.
        let axis = (to - from).normalize();
        let [_, above] = Polygon::from(*face).split(&Plane::through(from, axis));
        let [between, _] = above.split(&Plane::through(to, axis));
        between.triangles().all(is_clear)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cylinder_round_a_prism_has_no_air_past_the_sag_of_its_facets() {
        let cylinder = Primitive::Cylinder { height: 2.0, radius_bottom: 1.0, radius_top: 1.0 };
        let (prism, sag) = cylinder.tessellate(0.01);
        let (shape, solid) = (
            RoundShape::of(&cylinder, DAffine3::IDENTITY).unwrap(),
            Surface::new(prism.triangles()),
        );
        assert!(
            shape.has_no_air_past(&solid, 1.1 * sag) && !shape.has_no_air_past(&solid, 0.9 * sag)
        );
        assert!(prism.triangles().all(|face| shape.holds(&face, 1e-9)));

        let shorter = prism.clone().transformed(DAffine3::from_scale(DVec3::new(1.0, 0.9, 1.0)));
        assert!(!shape.has_no_air_past(&Surface::new(shorter.triangles()), 0.09));
        let longer = prism.transformed(DAffine3::from_scale(DVec3::new(1.0, 1.1, 1.0)));
        assert!(longer.triangles().all(|face| !shape.holds(&face, 0.09)));
    }

    #[test]
    fn a_ball_in_a_cube_has_air_as_deep_as_it_sticks_out() {
        let cube = Surface::new(Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0.triangles());
        let ball = |at: DVec3| {
            RoundShape::of(&Primitive::Sphere { radius: 0.6 }, DAffine3::from_translation(at))
                .unwrap()
        };
        assert!(ball(DVec3::ZERO).has_no_air_past(&cube, 0.101));
        assert!(!ball(DVec3::ZERO).has_no_air_past(&cube, 0.099));
        assert!(!ball(DVec3::X * 3.0).has_no_air_past(&cube, 0.5));
    }
}
