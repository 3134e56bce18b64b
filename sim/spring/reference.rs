//! The spring step of `VRMC_springBone` 1.0, as plainly as it can be written. The other paths repeat its
//! arithmetic operation for operation, which is why it finds the nearest point of a capsule itself, in f32 and without branches.
//!
//! It is Verlet integration of each joint's *tail*, with constraints met by projection. From root to tip,
//! for a joint at the *head* h, with the length l, the rest direction d, and its tail at x and before at x′:
//!
//! ```text
//! x ← x + (1 − drag) (x − x′) + dt stiffness d + dt gravity      the first two terms in `center` space
//! x ← h + l (x − h) / |x − h|                                    the length constraint
//! for each collider in order: push x out of it, and apply the length constraint again
//! turn the joint by the shortest arc from d to x − h
//! ```
//!
//! As in the specification, the forces are scaled by dt and not by its square, and drag is per step.
//! Containers and planes are those of `VRMC_springBone_extended_collider`. Three options depart from it:
//!
//! - With *segments*, the whole span from h to x is kept out of spheres and capsules.
//! - With *lagging lengths*, l is measured to where the child was in the frame before, as three-vrm does.
//! - As in UniVRM, a capsule may stand for its one sphere that is nearest to h.

use forge_asset::avatar::ColliderForm;
use glam::{Affine3A, Mat3A, Quat, Vec3A};

use super::batch::{Batch, Stepping};
use super::rig::{JointRig, SpringRig, Tuning};
use super::thresholds::{HALF_TURN, TINY};
use crate::error::Result;
use crate::pose::Runtime;

pub struct ReferenceBatch<'a> {
    pub rig: &'a SpringRig,
    pub instances: Vec<Instance>,
    pub stepping: Stepping,
}

impl Batch for ReferenceBatch<'_> {
    fn run(&mut self, drives: &[&[Affine3A]], frames: usize, turns: &mut Vec<Quat>) -> Result<()> {
        turns.clear();
        let anchors = self.rig.anchor_count();
        for (instance, drive) in self.instances.iter_mut().zip(drives) {
            for frame in 0..frames {
                instance.step(self.rig, &drive[frame * anchors..][..anchors], self.stepping, turns);
            }
        }
        Ok(())
    }
}

pub struct Instance {
    /// The world matrices of the anchors, then of the links.
    pub slots: Vec<Affine3A>,
    /// Each joint's tail now and one step ago, in its `center`'s axes.
    pub tails: Vec<[Vec3A; 2]>,
    pub tuning: Tuning,
    colliders: Vec<WorldCollider>,
}

#[derive(Clone, Copy)]
struct WorldCollider {
    form: ColliderForm,
    start: Vec3A,
    /// To a capsule's other end, or a plane's normal.
    axis: Vec3A,
    radius: f32,
}

/// The joint that is being stepped, in world space.
struct Span {
    head: Vec3A,
    tail: Vec3A,
    length: f32,
}

impl Instance {
    pub fn new(rig: &SpringRig, tuning: &Tuning, anchors: &[Affine3A]) -> Self {
        let mut slots = anchors[..rig.anchor_count()].to_vec();
        for link in &rig.links {
            slots.push(slots[link.parent_slot] * link.rest);
        }
        let links = rig.links.iter().zip(&slots[rig.anchor_count()..]);
        let tails = links.filter_map(|(link, world)| {
            let joint = &rig.joints[link.joint?];
            let tail = world.transform_point3a(joint.tail.into());
            Some([joint.center_slot.map_or(tail, |center| local_point(&slots[center], tail)); 2])
        });
        let colliders =
            (0..rig.colliders.len()).map(|index| WorldCollider::new(rig, tuning, &slots, index));
        Self {
            tails: tails.collect(),
            colliders: colliders.collect(),
            slots,
            tuning: tuning.clone(),
        }
    }

    fn step(
        &mut self,
        rig: &SpringRig,
        anchors: &[Affine3A],
        stepping: Stepping,
        turns: &mut Vec<Quat>,
    ) {
        self.slots[..anchors.len()].copy_from_slice(anchors);
        (0..rig.colliders.len()).for_each(|collider| self.place_collider(rig, collider));
        for (index, link) in rig.links.iter().enumerate() {
            let mut world = self.slots[link.parent_slot] * link.rest;
            if let Some(joint) = link.joint {
                let tail = self.step_tail(rig, joint, &world, stepping);
                let turn = turn_toward(&rig.joints[joint], &world, tail);
                world.matrix3 *= Mat3A::from_quat(turn);
                turns.push(turn);
            }
            self.slots[anchors.len() + index] = world;
            link.carries.iter().for_each(|&collider| self.place_collider(rig, collider));
        }
    }

    fn place_collider(&mut self, rig: &SpringRig, index: usize) {
        self.colliders[index] = WorldCollider::new(rig, &self.tuning, &self.slots, index);
    }

    /// Moves the tail of a joint that would rest at `world`, and returns where it ends.
    fn step_tail(
        &mut self,
        rig: &SpringRig,
        index: usize,
        world: &Affine3A,
        stepping: Stepping,
    ) -> Vec3A {
        let joint = &rig.joints[index];
        let mut span = self.integrate(joint, self.tails[index], world, stepping.dt);

        let radii = &self.tuning.hit_radii;
        let hit_radius = radii[index];
        let span_radius = joint.previous.map_or(hit_radius, |before| hit_radius.max(radii[before]));
        for collider in joint.colliders.iter().map(|&collider| &self.colliders[collider]) {
            let correction = match (collider.form, rig.runtime) {
                (ColliderForm::Capsule, Runtime::UniVrm) => {
                    let offset = span.tail - span.head + collider.offset_from_axis(span.head);
                    push_out(offset, collider.radius + hit_radius)
                }
                _ => collider.tail_correction(span.tail, hit_radius),
            };
            span.push(correction);
            if stepping.segments {
                span.push(collider.span_correction(&span, joint, span_radius));
            }
        }

        let [current, _] = self.tails[index];
        let next = joint
            .center_slot
            .map_or(span.tail, |center| local_point(&self.slots[center], span.tail));
        self.tails[index] = [next, current];
        span.tail
    }

    /// The Verlet step and the length constraint.
    fn integrate(
        &self,
        joint: &JointRig,
        [current, previous]: [Vec3A; 2],
        world: &Affine3A,
        dt: f32,
    ) -> Span {
        let mut coasted = current + (current - previous) * joint.inertia;
        if let Some(center) = joint.center_slot {
            coasted = self.slots[center].transform_point3a(coasted);
        }
        let stiffness = with_length(world.matrix3 * Vec3A::from(joint.axis), joint.stiffness * dt);
        let free = coasted + stiffness + Vec3A::from(joint.gravity * dt);

        let head = world.translation;
        let length = joint.lag_slot.map_or(joint.length, |slot| {
            let to_old_child = self.slots[slot].transform_point3a(joint.tail.into()) - head;
            to_old_child.dot(to_old_child).sqrt()
        });
        Span { head, tail: head + with_length(free - head, length), length }
    }
}

impl Span {
    /// Moves the tail, and restores the length.
    fn push(&mut self, correction: Option<Vec3A>) {
        if let Some(correction) = correction {
            self.tail = self.head + with_length(self.tail + correction - self.head, self.length);
        }
    }
}

impl WorldCollider {
    /// Its radius is not scaled, as in three-vrm.
    fn new(rig: &SpringRig, tuning: &Tuning, slots: &[Affine3A], index: usize) -> Self {
        let form = rig.colliders[index].form;
        let world = &slots[rig.colliders[index].slot];
        let size = tuning.colliders[index];
        let axis = match form {
            ColliderForm::Sphere => Vec3A::ZERO,
            ColliderForm::Plane => {
                let (normal_matrix, _) = cofactors(&world.matrix3);
                with_length(normal_matrix * Vec3A::from(size.tail), 1.0)
            }
            ColliderForm::Capsule | ColliderForm::Container => {
                world.matrix3 * Vec3A::from(size.tail - size.offset)
            }
        };
        Self { form, start: world.transform_point3a(size.offset.into()), axis, radius: size.radius }
    }

    /// The least move that clears a ball at `tail`. `None` if it is clear.
    fn tail_correction(&self, tail: Vec3A, hit_radius: f32) -> Option<Vec3A> {
        match self.form {
            ColliderForm::Sphere | ColliderForm::Capsule => {
                push_out(self.offset_from_axis(tail), self.radius + hit_radius)
            }
            ColliderForm::Container => {
                push_in(self.offset_from_axis(tail), self.radius - hit_radius)
            }
            ColliderForm::Plane => {
                let depth = hit_radius - (tail - self.start).dot(self.axis);
                (depth > 0.0).then(|| self.axis * depth)
            }
        }
    }

    /// The same for the span's nearest point. The tail takes that point's share of it, or all of it on a
    /// chain's first span, whose head cannot yield.
    fn span_correction(&self, span: &Span, joint: &JointRig, span_radius: f32) -> Option<Vec3A> {
        if !matches!(self.form, ColliderForm::Sphere | ColliderForm::Capsule) {
            return None;
        }
        let direction = span.tail - span.head;
        let share = self.nearest_share(span.head, direction, joint.length);
        let push = push_out(
            self.offset_from_axis(span.head + direction * share),
            self.radius + span_radius,
        )?;
        Some(if joint.previous.is_some() { push * share } else { push })
    }

    /// From the nearest point of the axis, or a sphere's centre, to `point`.
    fn offset_from_axis(&self, point: Vec3A) -> Vec3A {
        let offset = point - self.start;
        if self.form == ColliderForm::Sphere {
            return offset;
        }
        offset - self.axis * saturate(offset.dot(self.axis) / (self.axis.dot(self.axis) + TINY))
    }

    /// How far along the span its nearest point to the axis is, from 0 to 1 (Ericson, Real-Time Collision
    /// Detection, 5.1.9, without the branches). `a_b` is the dot product of a and b.
    fn nearest_share(&self, head: Vec3A, span: Vec3A, length: f32) -> f32 {
        let offset = self.start - head;
        let span_span = length * length;
        let span_offset = span.dot(offset);
        if self.form == ColliderForm::Sphere {
            return saturate(span_offset * (1.0 / span_span));
        }
        let axis_axis = self.axis.dot(self.axis) + TINY;
        let span_axis = span.dot(self.axis);
        let axis_offset = self.axis.dot(offset);
        let determinant = (span_span * axis_axis - span_axis * span_axis).max(TINY);
        let between_lines =
            saturate((span_offset * axis_axis - span_axis * axis_offset) / determinant);
        let on_axis = saturate((span_axis * between_lines - axis_offset) / axis_axis);
        saturate((span_axis * on_axis + span_offset) * (1.0 / span_span))
    }
}

/// The move that makes `offset` at least `reach` long.
fn push_out(offset: Vec3A, reach: f32) -> Option<Vec3A> {
    (offset.dot(offset) < reach * reach && reach > 0.0).then(|| with_length(offset, reach) - offset)
}

/// The move that makes `offset` at most `room` long.
fn push_in(offset: Vec3A, room: f32) -> Option<Vec3A> {
    (room * room < offset.dot(offset) || room < 0.0).then(|| with_length(offset, room) - offset)
}

/// The shortest arc that points the joint at `tail`, in its own axes: (a × b, 1 + a · b), normalised.
fn turn_toward(joint: &JointRig, world: &Affine3A, tail: Vec3A) -> Quat {
    let axis = Vec3A::from(joint.axis);
    let toward = with_length(local_point(world, tail), 1.0);
    let w = 1.0 + axis.dot(toward);
    let (v, w) = if w < HALF_TURN { (joint.across.into(), 0.0) } else { (axis.cross(toward), w) };
    Quat::from_xyzw(v.x, v.y, v.z, w) * (1.0 / (v.dot(v) + w * w).sqrt())
}

/// By Cramer's rule, so that it holds under any scale or shear.
fn local_point(frame: &Affine3A, point: Vec3A) -> Vec3A {
    let (rows, inverse_determinant) = cofactors(&frame.matrix3);
    let offset = point - frame.translation;
    Vec3A::new(rows.x_axis.dot(offset), rows.y_axis.dot(offset), rows.z_axis.dot(offset))
        * inverse_determinant
}

/// The inverse transpose times the determinant's size, and one over that size.
fn cofactors(matrix: &Mat3A) -> (Mat3A, f32) {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = *matrix;
    let determinant = x.dot(y.cross(z));
    let sign = if determinant < 0.0 { -1.0 } else { 1.0 };
    let cofactors = Mat3A::from_cols(y.cross(z) * sign, z.cross(x) * sign, x.cross(y) * sign);
    (cofactors, 1.0 / (determinant * sign + TINY))
}

fn with_length(vector: Vec3A, length: f32) -> Vec3A {
    vector * (length / (vector.dot(vector) + TINY).sqrt())
}

/// Clamps to the range from 0 to 1. A NaN gives 0, as on the other paths.
fn saturate(share: f32) -> f32 {
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}
