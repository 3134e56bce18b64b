//! The step of `reference.rs`, for many lanes at once, on a flat block of rows. `springs.wgsl` uses the
//! same rows.

use forge_asset::avatar::ColliderForm;
use glam::Affine3A;

use super::lanes::{Frame, Lanes, Vector};
use super::reference::Instance;
use super::rig::JointRig;
use super::{HALF_TURN, SpringRig, Stepping, TINY};

pub const SLOT_ROWS: usize = 12;
/// The tail now, the tail before, and the hit radius.
const JOINT_ROWS: usize = 7;
/// Offset, tail and radius; then in world space the start, the axis, the middle and the extent.
const COLLIDER_ROWS: usize = 17;

/// Where each part of an instance begins. The slots come first.
#[derive(Clone, Copy)]
pub struct Layout {
    pub joints: usize,
    pub colliders: usize,
    /// The last step's turns.
    pub turns: usize,
    pub rows: usize,
}

impl Layout {
    pub fn of(rig: &SpringRig) -> Self {
        let joints = SLOT_ROWS * (rig.anchor_count() + rig.links.len());
        let colliders = joints + JOINT_ROWS * rig.joints.len();
        let turns = colliders + COLLIDER_ROWS * rig.colliders.len();
        Self { joints, colliders, turns, rows: turns + 4 * rig.joints.len() }
    }

    /// `[row][lane]`. Lanes past the instances repeat the last one.
    pub fn pack(&self, instances: &[Instance], width: usize) -> Vec<f32> {
        let mut block = vec![0.0; self.rows * width];
        for lane in 0..width {
            let Instance { slots, tails, tuning, .. } = &instances[lane.min(instances.len() - 1)];
            let mut rows: Vec<f32> = slots.iter().flat_map(Affine3A::to_cols_array).collect();
            for ([current, previous], &radius) in tails.iter().zip(&tuning.hit_radii) {
                rows.extend(
                    current.to_array().into_iter().chain(previous.to_array()).chain([radius]),
                );
            }
            for size in &tuning.colliders {
                rows.extend(
                    size.offset
                        .to_array()
                        .into_iter()
                        .chain(size.tail.to_array())
                        .chain([size.radius]),
                );
                rows.extend([0.0; COLLIDER_ROWS - 7]);
            }
            rows.into_iter().enumerate().for_each(|(row, value)| block[row * width + lane] = value);
        }
        block
    }
}

pub struct Kernel<'a, L: Lanes> {
    pub token: L::Token,
    pub rig: &'a SpringRig,
    pub layout: Layout,
    pub stepping: Stepping,
    pub block: &'a mut [f32],
}

/// The tail of the joint that is being stepped.
struct Swing<L> {
    head: Vector<L>,
    tail: Vector<L>,
    length: L,
}

impl<L: Lanes> Swing<L> {
    #[inline(always)]
    fn push(&mut self, mask: L::Mask, push: Vector<L>) {
        let pushed = self.head + (self.tail + push - self.head).with_length(self.length);
        self.tail = Vector::pick(mask, pushed, self.tail);
    }

    #[inline(always)]
    fn push_out(&mut self, away: Vector<L>, reach: L, share: Option<L>) {
        let reach = reach.at_least(reach.of(0.0));
        let hit = away.dot(away).below(reach * reach);
        if L::any(hit) {
            let push = away.with_length(reach) - away;
            self.push(hit, if let Some(share) = share { push * share } else { push });
        }
    }
}

impl<L: Lanes> Kernel<'_, L> {
    /// The anchors' slots must hold this frame's matrices.
    #[inline(always)]
    pub fn step(&mut self) {
        let rig = self.rig;
        for collider in 0..rig.colliders.len() {
            self.place(collider);
        }
        for (index, link) in rig.links.iter().enumerate() {
            let mut world = self.frame(link.parent_slot).child(self.token, &link.rest);
            if let Some(joint) = link.joint {
                let tail = self.swing(joint, &world);
                let (v, w) = self.turn_toward(&rig.joints[joint], &world, tail);
                world = world.turned(v, w);
                self.set_vector(self.layout.turns + 4 * joint, v);
                self.set(self.layout.turns + 4 * joint + 3, w);
            }
            let row = SLOT_ROWS * (rig.anchor_count() + index);
            self.set_vector(row, world.x);
            self.set_vector(row + 3, world.y);
            self.set_vector(row + 6, world.z);
            self.set_vector(row + 9, world.origin);
            for &collider in &link.carries {
                self.place(collider);
            }
        }
    }

    #[inline(always)]
    fn place(&mut self, collider: usize) {
        let (row, rig) =
            (self.layout.colliders + COLLIDER_ROWS * collider, &self.rig.colliders[collider]);
        let (world, offset, tail, radius) =
            (self.frame(rig.slot), self.vector(row), self.vector(row + 3), self.get(row + 6));
        let start = world.point(offset);
        let (mut middle, mut extent) = (start, radius);
        if rig.form == ColliderForm::Plane {
            self.set_vector(row + 10, world.cofactors().0.vector(tail).with_length(radius.of(1.0)));
        } else if rig.form != ColliderForm::Sphere {
            let axis = world.vector(tail - offset);
            (middle, extent) =
                (start + axis * radius.of(0.5), radius + axis.dot(axis).root() * radius.of(0.5));
            self.set_vector(row + 10, axis);
        }
        self.set_vector(row + 7, start);
        self.set_vector(row + 13, middle);
        self.set(row + 16, extent);
    }

    #[inline(always)]
    fn swing(&mut self, index: usize, world: &Frame<L>) -> Vector<L> {
        let (token, dt, joint) = (self.token, self.stepping.dt, &self.rig.joints[index]);
        let row = self.layout.joints + JOINT_ROWS * index;
        let (current, previous, hit_radius) =
            (self.vector(row), self.vector(row + 3), self.get(row + 6));
        let mut carried = current + (current - previous) * L::splat(token, joint.inertia);
        if let Some(center) = joint.center_slot {
            carried = self.frame(center).point(carried);
        }
        let stiffness = world
            .vector(Vector::splat(token, joint.axis))
            .with_length(L::splat(token, joint.stiffness * dt));
        let (head, mut length) = (world.origin, L::splat(token, joint.length));
        if let Some(slot) = joint.lag_slot {
            let span = self.frame(slot).point(Vector::splat(token, joint.tail)) - head;
            length = span.dot(span).root();
        }
        let free = carried + stiffness + Vector::splat(token, joint.gravity * dt);
        let mut swing = Swing { head, tail: head + (free - head).with_length(length), length };

        let mut span_radius = hit_radius;
        if let Some(previous) = joint.previous.filter(|_| self.stepping.segments) {
            span_radius =
                hit_radius.at_least(self.get(self.layout.joints + JOINT_ROWS * previous + 6));
        }
        // With room for rounding, so that passing a collider over never changes a bit.
        let sweep = length * length.of(1.01) + span_radius + length.of(1e-3);
        for &collider in &joint.colliders {
            self.collide(collider, joint, &mut swing, [hit_radius, span_radius, sweep]);
        }
        let kept = if let Some(center) = joint.center_slot {
            self.frame(center).local(swing.tail)
        } else {
            swing.tail
        };
        self.set_vector(row, kept);
        self.set_vector(row + 3, current);
        swing.tail
    }

    #[inline(always)]
    fn collide(
        &self,
        collider: usize,
        joint: &JointRig,
        swing: &mut Swing<L>,
        [hit_radius, span_radius, sweep]: [L; 3],
    ) {
        let (row, form) =
            (self.layout.colliders + COLLIDER_ROWS * collider, self.rig.colliders[collider].form);
        let rows = &self.block[row * L::WIDTH..][..COLLIDER_ROWS * L::WIDTH];
        let (radius, start) =
            (L::load(self.token, &rows[6 * L::WIDTH..]), load_vector(self.token, rows, 7));
        if form == ColliderForm::Sphere && !self.stepping.segments {
            return swing.push_out(swing.tail - start, radius + hit_radius, None);
        }
        let (axis, zero) = (load_vector::<L>(self.token, rows, 10), radius.of(0.0));
        if form == ColliderForm::Plane {
            let depth = hit_radius - (swing.tail - start).dot(axis);
            return swing.push(zero.below(depth), axis * depth);
        }
        if form == ColliderForm::Container {
            let (away, room) = (away_from(start, axis, swing.tail), radius - hit_radius);
            let allowed = L::pick(room.below(zero), room, room * room);
            return swing.push(allowed.below(away.dot(away)), away.with_length(room) - away);
        }
        let gap = load_vector(self.token, rows, 13) - swing.head;
        let reach = (L::load(self.token, &rows[16 * L::WIDTH..]) + sweep).at_least(zero);
        if !L::any(gap.dot(gap).below(reach * reach)) {
            return;
        }
        let is_sphere = form == ColliderForm::Sphere;
        let away = if is_sphere { swing.tail - start } else { away_from(start, axis, swing.tail) };
        swing.push_out(away, radius + hit_radius, None);
        if self.stepping.segments {
            let span = swing.tail - swing.head;
            let share =
                nearest_share(start - swing.head, (!is_sphere).then_some(axis), span, joint.length);
            let point = swing.head + span * share;
            let away = if is_sphere { point - start } else { away_from(start, axis, point) };
            swing.push_out(away, radius + span_radius, joint.previous.and(Some(share)));
        }
    }

    #[inline(always)]
    fn turn_toward(&self, joint: &JointRig, world: &Frame<L>, tail: Vector<L>) -> (Vector<L>, L) {
        let (axis, one) = (Vector::<L>::splat(self.token, joint.axis), L::splat(self.token, 1.0));
        let toward = world.local(tail).with_length(one);
        let w = one + axis.dot(toward);
        let is_half_turn = w.below(w.of(HALF_TURN));
        let v =
            Vector::pick(is_half_turn, Vector::splat(self.token, joint.across), axis.cross(toward));
        let w = L::pick(is_half_turn, w.of(0.0), w);
        let scale = one / (v.dot(v) + w * w).root();
        (v * scale, w * scale)
    }

    #[inline(always)]
    fn get(&self, row: usize) -> L {
        L::load(self.token, &self.block[row * L::WIDTH..])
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
        let (token, rows) =
            (self.token, &self.block[slot * SLOT_ROWS * L::WIDTH..][..SLOT_ROWS * L::WIDTH]);
        let (x, y) = (load_vector(token, rows, 0), load_vector(token, rows, 3));
        Frame { x, y, z: load_vector(token, rows, 6), origin: load_vector(token, rows, 9) }
    }
}

#[inline(always)]
fn load_vector<L: Lanes>(token: L::Token, block: &[f32], row: usize) -> Vector<L> {
    let rows = &block[row * L::WIDTH..][..3 * L::WIDTH];
    Vector(
        L::load(token, rows),
        L::load(token, &rows[L::WIDTH..]),
        L::load(token, &rows[2 * L::WIDTH..]),
    )
}

#[inline(always)]
fn away_from<L: Lanes>(start: Vector<L>, axis: Vector<L>, point: Vector<L>) -> Vector<L> {
    let offset = point - start;
    offset - axis * (offset.dot(axis) / (axis.dot(axis) + axis.0.of(TINY))).unit_range()
}

#[inline(always)]
fn nearest_share<L: Lanes>(
    offset: Vector<L>,
    axis: Option<Vector<L>>,
    span: Vector<L>,
    length: f32,
) -> L {
    let span_offset = span.dot(offset);
    let (tiny, inverse) = (span_offset.of(TINY), span_offset.of(1.0 / (length * length)));
    let Some(axis) = axis else { return (span_offset * inverse).unit_range() };
    let (axis_axis, span_axis, axis_offset) =
        (axis.dot(axis) + tiny, span.dot(axis), axis.dot(offset));
    let skew = (tiny.of(length * length) * axis_axis - span_axis * span_axis).at_least(tiny);
    let guess = ((span_offset * axis_axis - span_axis * axis_offset) / skew).unit_range();
    let on_axis = ((span_axis * guess - axis_offset) / axis_axis).unit_range();
    ((span_axis * on_axis + span_offset) * inverse).unit_range()
}
