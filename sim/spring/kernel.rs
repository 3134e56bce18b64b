//! The step of `reference.rs`, whose equations and names it shares, for a block of instances at once.
//!
//! Each SIMD lane is one instance, so a branch on a value becomes a masked select. It adds one thing: a
//! collider is passed over when its bounding sphere is out of the span's reach in every lane. Every function
//! is inlined, and no closure does arithmetic, so that all is compiled for the instructions chosen at run time.

use forge_asset::avatar::ColliderForm;
use forge_geometry::lanes::{Frame, Lanes, Vector};

use super::batch::Stepping;
use super::layout::{Layout, SLOT_ROWS, TURN_ROWS, collider_row, joint_row};
use super::rig::{JointRig, SpringRig};
use super::thresholds::{HALF_TURN, TINY};
use crate::pose::Runtime;

/// A span's reach is overstated by 1% and 1 mm, which is far more than rounding, so that passing a collider
/// over never changes a bit.
const REACH_FACTOR: f32 = 1.01;
const REACH_MARGIN: f32 = 1e-3;

pub struct Kernel<'a, L: Lanes> {
    pub token: L::Token,
    pub rig: &'a SpringRig,
    pub layout: Layout,
    pub stepping: Stepping,
    pub block: &'a mut [f32],
}

/// The joint that is being stepped, in world space.
struct Span<L> {
    head: Vector<L>,
    tail: Vector<L>,
    length: L,
}

#[derive(Clone, Copy)]
struct Radii<L> {
    /// Of the ball at the tail.
    hit: L,
    /// Of the span, with segments.
    span: L,
    /// Of a sphere about the head that holds both, however the joint turns.
    reach: L,
}

impl<L: Lanes> Span<L> {
    /// In the lanes of `mask`, moves the tail and restores the length.
    #[inline(always)]
    fn push(&mut self, mask: L::Mask, correction: Vector<L>) {
        let pushed = self.head + (self.tail + correction - self.head).with_length(self.length);
        self.tail = Vector::select(mask, pushed, self.tail);
    }

    /// By the move that makes `offset` at least `reach` long, or by a `share` of it.
    #[inline(always)]
    fn push_out(&mut self, offset: Vector<L>, reach: L, share: Option<L>) {
        let reach = reach.at_least(reach.constant(0.0));
        let is_hit = offset.dot(offset).less_than(reach * reach);
        if L::any(is_hit) {
            let push = offset.with_length(reach) - offset;
            self.push(is_hit, if let Some(share) = share { push * share } else { push });
        }
    }

    /// By the move that makes `offset` at most `room` long.
    #[inline(always)]
    fn push_in(&mut self, offset: Vector<L>, room: L) {
        // Where there is no room, every offset is too long.
        let allowed = L::select(room.less_than(room.constant(0.0)), room, room * room);
        self.push(allowed.less_than(offset.dot(offset)), offset.with_length(room) - offset);
    }
}

impl<L: Lanes> Kernel<'_, L> {
    /// The anchors' slots must hold this frame's matrices.
    #[inline(always)]
    pub fn step(&mut self) {
        let rig = self.rig;
        for collider in 0..rig.colliders.len() {
            self.place_collider(collider);
        }
        for (index, link) in rig.links.iter().enumerate() {
            let mut world = self.frame(link.parent_slot).child(self.token, &link.rest);
            if let Some(joint) = link.joint {
                let tail = self.step_tail(joint, &world);
                let (v, w) = self.turn_toward(&rig.joints[joint], &world, tail);
                world = world.turned(v, w);
                let row = self.layout.turns + TURN_ROWS * joint;
                self.set_vector(row, v);
                self.set(row + 3, w);
            }
            self.set_frame(rig.anchor_count() + index, world);
            for &collider in &link.carries {
                self.place_collider(collider);
            }
        }
    }

    #[inline(always)]
    fn place_collider(&mut self, index: usize) {
        let row = self.layout.collider(index);
        let collider = &self.rig.colliders[index];
        let world = self.frame(collider.slot);
        let offset = self.vector(row + collider_row::OFFSET);
        let start = world.point(offset);
        self.set_vector(row + collider_row::START, start);
        if collider.form == ColliderForm::Sphere && !self.stepping.segments {
            return;
        }

        let tail = self.vector(row + collider_row::TAIL);
        let radius = self.get(row + collider_row::RADIUS);
        let mut bounding_centre = start;
        let mut bounding_radius = radius;
        if collider.form == ColliderForm::Plane {
            let (normal_matrix, _) = world.cofactors();
            let normal = normal_matrix.vector(tail).with_length(radius.constant(1.0));
            self.set_vector(row + collider_row::AXIS, normal);
        } else if collider.form != ColliderForm::Sphere {
            let axis = world.vector(tail - offset);
            let half = radius.constant(0.5);
            bounding_centre = start + axis * half;
            bounding_radius = radius + axis.dot(axis).sqrt() * half;
            self.set_vector(row + collider_row::AXIS, axis);
        }
        self.set_vector(row + collider_row::BOUNDING_CENTRE, bounding_centre);
        self.set(row + collider_row::BOUNDING_RADIUS, bounding_radius);
    }

    #[inline(always)]
    fn step_tail(&mut self, index: usize, world: &Frame<L>) -> Vector<L> {
        let joint = &self.rig.joints[index];
        let row = self.layout.joint(index);
        let current = self.vector(row + joint_row::TAIL);
        let previous = self.vector(row + joint_row::PREVIOUS_TAIL);
        let mut span = self.integrate(joint, current, previous, world);

        let radii = self.radii(index, joint, span.length);
        for &collider in &joint.colliders {
            self.collide(collider, joint, &mut span, radii);
        }

        let next = match joint.center_slot {
            Some(center) => self.frame(center).local_point(span.tail),
            None => span.tail,
        };
        self.set_vector(row + joint_row::TAIL, next);
        self.set_vector(row + joint_row::PREVIOUS_TAIL, current);
        span.tail
    }

    /// The Verlet step and the length constraint.
    #[inline(always)]
    fn integrate(
        &self,
        joint: &JointRig,
        current: Vector<L>,
        previous: Vector<L>,
        world: &Frame<L>,
    ) -> Span<L> {
        let token = self.token;
        let dt = self.stepping.dt;
        let mut coasted = current + (current - previous) * L::splat(token, joint.inertia);
        if let Some(center) = joint.center_slot {
            coasted = self.frame(center).point(coasted);
        }
        let rest_direction = world.vector(Vector::splat(token, joint.axis));
        let stiffness = rest_direction.with_length(L::splat(token, joint.stiffness * dt));
        let free = coasted + stiffness + Vector::splat(token, joint.gravity * dt);

        let head = world.origin;
        let mut length = L::splat(token, joint.length);
        if let Some(slot) = joint.lag_slot {
            let to_old_child = self.frame(slot).point(Vector::splat(token, joint.tail)) - head;
            length = to_old_child.dot(to_old_child).sqrt();
        }
        Span { head, tail: head + (free - head).with_length(length), length }
    }

    #[inline(always)]
    fn radii(&self, index: usize, joint: &JointRig, length: L) -> Radii<L> {
        let hit = self.get(self.layout.joint(index) + joint_row::HIT_RADIUS);
        let mut span = hit;
        if let Some(previous) = joint.previous.filter(|_| self.stepping.segments) {
            span = hit.at_least(self.get(self.layout.joint(previous) + joint_row::HIT_RADIUS));
        }
        let reach = length * length.constant(REACH_FACTOR) + span + length.constant(REACH_MARGIN);
        Radii { hit, span, reach }
    }

    /// The hot loop. It loads no row before it needs it, and a plain sphere costs less than its culling.
    #[inline(always)]
    fn collide(&self, collider: usize, joint: &JointRig, span: &mut Span<L>, radii: Radii<L>) {
        let token = self.token;
        let form = self.rig.colliders[collider].form;
        let rows = &self.block[self.layout.collider(collider) * L::WIDTH..]
            [..collider_row::COUNT * L::WIDTH];
        let radius = load::<L>(token, rows, collider_row::RADIUS);
        let start = load_vector(token, rows, collider_row::START);
        let is_sphere = form == ColliderForm::Sphere;
        if is_sphere && !self.stepping.segments {
            return span.push_out(span.tail - start, radius + radii.hit, None);
        }
        let axis = load_vector::<L>(token, rows, collider_row::AXIS);
        let zero = radius.constant(0.0);
        if form == ColliderForm::Plane {
            let depth = radii.hit - (span.tail - start).dot(axis);
            return span.push(zero.less_than(depth), axis * depth);
        }
        if form == ColliderForm::Container {
            return span.push_in(offset_from_axis(start, axis, span.tail), radius - radii.hit);
        }

        let to_centre = load_vector(token, rows, collider_row::BOUNDING_CENTRE) - span.head;
        let reach =
            (load::<L>(token, rows, collider_row::BOUNDING_RADIUS) + radii.reach).at_least(zero);
        if !L::any(to_centre.dot(to_centre).less_than(reach * reach)) {
            return;
        }
        let offset = match self.rig.runtime {
            _ if is_sphere => span.tail - start,
            Runtime::UniVrm => span.tail - span.head + offset_from_axis(start, axis, span.head),
            _ => offset_from_axis(start, axis, span.tail),
        };
        span.push_out(offset, radius + radii.hit, None);
        if self.stepping.segments {
            let direction = span.tail - span.head;
            let share = nearest_share(
                start - span.head,
                (!is_sphere).then_some(axis),
                direction,
                joint.length,
            );
            let point = span.head + direction * share;
            let offset =
                if is_sphere { point - start } else { offset_from_axis(start, axis, point) };
            span.push_out(offset, radius + radii.span, joint.previous.and(Some(share)));
        }
    }

    /// A quaternion's vector part and its scalar part.
    #[inline(always)]
    fn turn_toward(&self, joint: &JointRig, world: &Frame<L>, tail: Vector<L>) -> (Vector<L>, L) {
        let axis = Vector::<L>::splat(self.token, joint.axis);
        let one = L::splat(self.token, 1.0);
        let toward = world.local_point(tail).with_length(one);
        let w = one + axis.dot(toward);
        let is_half_turn = w.less_than(w.constant(HALF_TURN));
        let v = Vector::select(
            is_half_turn,
            Vector::splat(self.token, joint.across),
            axis.cross(toward),
        );
        let w = L::select(is_half_turn, w.constant(0.0), w);
        let scale = one / (v.dot(v) + w * w).sqrt();
        (v * scale, w * scale)
    }

    #[inline(always)]
    fn get(&self, row: usize) -> L {
        load(self.token, self.block, row)
    }

    #[inline(always)]
    fn set(&mut self, row: usize, value: L) {
        value.store(&mut self.block[row * L::WIDTH..]);
    }

    #[inline(always)]
    fn vector(&self, row: usize) -> Vector<L> {
        load_vector(self.token, self.block, row)
    }

    #[inline(always)]
    fn set_vector(&mut self, row: usize, Vector(x, y, z): Vector<L>) {
        let rows = &mut self.block[row * L::WIDTH..][..3 * L::WIDTH];
        x.store(rows);
        y.store(&mut rows[L::WIDTH..]);
        z.store(&mut rows[2 * L::WIDTH..]);
    }

    #[inline(always)]
    fn frame(&self, slot: usize) -> Frame<L> {
        let rows = &self.block[slot * SLOT_ROWS * L::WIDTH..][..SLOT_ROWS * L::WIDTH];
        Frame {
            x: load_vector(self.token, rows, 0),
            y: load_vector(self.token, rows, 3),
            z: load_vector(self.token, rows, 6),
            origin: load_vector(self.token, rows, 9),
        }
    }

    #[inline(always)]
    fn set_frame(&mut self, slot: usize, frame: Frame<L>) {
        let row = SLOT_ROWS * slot;
        self.set_vector(row, frame.x);
        self.set_vector(row + 3, frame.y);
        self.set_vector(row + 6, frame.z);
        self.set_vector(row + 9, frame.origin);
    }
}

#[inline(always)]
fn load<L: Lanes>(token: L::Token, block: &[f32], row: usize) -> L {
    L::load(token, &block[row * L::WIDTH..])
}

#[inline(always)]
fn load_vector<L: Lanes>(token: L::Token, block: &[f32], row: usize) -> Vector<L> {
    // One bounds check for the three.
    let rows = &block[row * L::WIDTH..][..3 * L::WIDTH];
    Vector(load(token, rows, 0), load(token, rows, 1), load(token, rows, 2))
}

#[inline(always)]
fn offset_from_axis<L: Lanes>(start: Vector<L>, axis: Vector<L>, point: Vector<L>) -> Vector<L> {
    let offset = point - start;
    offset - axis * (offset.dot(axis) / (axis.dot(axis) + axis.0.constant(TINY))).saturate()
}

/// `offset` is from the head to the collider's start. A sphere has no `axis`.
#[inline(always)]
fn nearest_share<L: Lanes>(
    offset: Vector<L>,
    axis: Option<Vector<L>>,
    span: Vector<L>,
    length: f32,
) -> L {
    let span_offset = span.dot(offset);
    let inverse_span_span = span_offset.constant(1.0 / (length * length));
    let Some(axis) = axis else { return (span_offset * inverse_span_span).saturate() };
    let tiny = span_offset.constant(TINY);
    let span_span = span_offset.constant(length * length);
    let axis_axis = axis.dot(axis) + tiny;
    let span_axis = span.dot(axis);
    let axis_offset = axis.dot(offset);
    let determinant = (span_span * axis_axis - span_axis * span_axis).at_least(tiny);
    let between_lines =
        ((span_offset * axis_axis - span_axis * axis_offset) / determinant).saturate();
    let on_axis = ((span_axis * between_lines - axis_offset) / axis_axis).saturate();
    ((span_axis * on_axis + span_offset) * inverse_span_span).saturate()
}
