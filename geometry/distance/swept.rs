//! A quick bound on the air in a sphere or a capsule, which branch and bound takes seconds over.
//!
//! Such a shape is a segment swept by a ball. With its radius less by `depth`, it is a *core*, and all of the
//! shape is within `depth` of that. If no face of a solid meets the core, and the segment is in the solid, the
//! whole core is. No air in the shape is then farther than `depth` from the solid.

use glam::{DAffine3, DVec3};

use crate::{Aabb, Primitive, Surface};

pub struct SweptSphere {
    ends: [DVec3; 2],
    radius: f64,
}

impl SweptSphere {
    /// `None` for another shape, or for one that `world` stretches out of round.
    pub fn of(primitive: &Primitive, world: DAffine3) -> Option<Self> {
        let (placed, rotation) = primitive.placed(world.matrix3)?;
        let (height, radius) = match placed {
            Primitive::Sphere { radius } => (0.0, radius),
            Primitive::Capsule { height, radius_bottom, radius_top } => {
                (height, (radius_bottom == radius_top).then_some(radius_top)?)
            }
            Primitive::Box { .. } | Primitive::Cylinder { .. } => return None,
        };
        let half = rotation * DVec3::Y * height / 2.0;
        Some(Self { ends: [world.translation - half, world.translation + half], radius })
    }

    /// False where that is not known. `solid` must be watertight.
    pub fn has_no_air_past(&self, solid: &Surface, depth: f64) -> bool {
        let core = (self.radius - depth).max(0.0);
        let is_clear = |slot: usize| {
            let face = solid.triangles()[slot];
            let gap = match self.ends {
                [centre, other] if centre == other => face.distance_squared(centre).sqrt(),
                ends => face.nearest_to_segment(ends).1,
            };
            gap > core
        };
        solid.encloses(self.ends[0])
            && solid.slots_in(Aabb::around(self.ends).grown(core)).all(is_clear)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ball_in_a_cube_has_air_as_deep_as_it_sticks_out() {
        let cube = Surface::new(Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0.triangles());
        let ball = |at: DVec3| {
            SweptSphere::of(&Primitive::Sphere { radius: 0.6 }, DAffine3::from_translation(at))
                .unwrap()
        };
        assert!(ball(DVec3::ZERO).has_no_air_past(&cube, 0.101));
        assert!(!ball(DVec3::ZERO).has_no_air_past(&cube, 0.099));
        assert!(!ball(DVec3::X * 3.0).has_no_air_past(&cube, 0.5));
    }
}
