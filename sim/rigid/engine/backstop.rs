//! Continuous collision detection, as a last resort behind the speculative contacts.
//!
//! Those are made for the speeds at the start of a tick, and take a turn for a straight move. So they can miss a
//! body that is struck, squeezed, or spun by its own landing. As in Box2D 3, a core of each shape is therefore swept
//! against the static colliders; here the core is one point, the shape's centre. A body whose centre would cross
//! a surface makes only a part of its move. It keeps its velocity, which the next tick's contacts take.

use forge_geometry::Aabb;
use glam::DVec3;

use super::body::Body;
use super::broad_phase::BroadPhase;
use super::colliders::Colliders;
use super::math::{Pose, Real, rotation_f64, vector_f64};
use crate::rigid::scene::Geometry;

/// The shares of a move that are tried, before the body is left where it was.
const SHARES: [Real; 5] = [1.0, 0.5, 0.25, 0.1, 0.02];

pub struct Backstop<'a> {
    pub colliders: &'a Colliders<'a>,
    pub broad_phase: &'a BroadPhase,
}

impl Backstop<'_> {
    /// `body` has moved from `before`. `index` is its place in the world.
    pub fn hold_back(&self, index: usize, before: Pose, body: &mut Body) {
        let after = body.pose;
        if after == before {
            return;
        }
        let part_way = |share: Real| match share {
            1.0 => after,
            _ => Pose::from_parts(
                before.translation.lerp(after.translation, share),
                before.rotation.lerp(after.rotation, share),
            ),
        };
        let own = &self.colliders.of_body[index];
        let is_clear = |pose: &Pose| !own.iter().any(|&it| self.crosses(it, [&before, pose]));
        body.pose = SHARES.into_iter().map(part_way).find(is_clear).unwrap_or(before);
    }

    /// Whether a collider's centre meets a static surface, on the straight way between two poses of its body.
    fn crosses(&self, collider: usize, poses: [&Pose; 2]) -> bool {
        let part = &self.colliders.parts[collider];
        let in_body = part.position + part.rotation * self.colliders.shapes[collider].centre;
        let path = poses.map(|it| vector_f64(it.translation) + rotation_f64(it.rotation) * in_body);
        let mut near = self.broad_phase.fixed_in(Aabb::around(path));
        near.any(|other| {
            self.meets(other, path) && self.colliders.scene.may_collide([collider, other])
        })
    }

    fn meets(&self, fixed: usize, path: [DVec3; 2]) -> bool {
        let part = &self.colliders.parts[fixed];
        let shape = &self.colliders.shapes[fixed];
        let [from, to] = path.map(|point| part.rotation.inverse() * (point - part.position));
        if from == to || !shape.bounds.overlaps(&Aabb::around([from, to])) {
            return false;
        }
        // A centre that starts on a surface, or in a solid, is free to leave.
        match &part.geometry {
            Geometry::Mesh(surface) => surface
                .cast(from, (to - from).normalize(), from.distance(to))
                .is_some_and(|hit| hit.distance > 0.0),
            Geometry::Plane { double_sided } => {
                (from.y > 0.0 && to.y <= 0.0) || (*double_sided && from.y < 0.0 && to.y >= 0.0)
            }
            Geometry::Hull(hull) => hull.is_entered(from, to),
            Geometry::Primitive(primitive) => shape.inscribed(primitive).is_entered(from, to),
        }
    }
}
