//! Small changes to a set-up that are likely to help.

use fastrand::Rng;
use forge_asset::avatar::{ColliderForm, SpringCollider, VrmVersion};
use forge_asset::geometry::nearest_on_segment;
use glam::{DAffine3, DVec3};

use super::trial::Worlds;
use super::unit::{SetUp, Unit};

/// Smaller colliders are jumped over between two frames. In metres.
const SMALLEST_RADIUS: f64 = 0.012;
/// Runtimes test every collider of a chain against every joint, in every frame.
const MOST_MADE_PER_JOINT: usize = 4;
const MOST_MADE: usize = 32;

/// A place where the unit clips.
pub struct Fault<'a> {
    pub point: DVec3,
    pub depth: f64,
    pub outward: DVec3,
    /// The bone that the body moves with there.
    pub bone: usize,
    /// The joint that mostly moves the vertex.
    pub joint: usize,
    pub worlds: Worlds<'a>,
}

/// A still pose, settled: every node's world matrix, and each joint's tail.
pub struct Still {
    pub worlds: Vec<DAffine3>,
    pub tails: Vec<DVec3>,
}

pub struct Proposer<'a> {
    pub unit: &'a Unit<'a>,
    pub stills: Vec<Still>,
    pub random: Rng,
}

impl Proposer<'_> {
    pub fn vary(&mut self, current: &SetUp, fault: &Fault) -> SetUp {
        let mut set_up = current.clone();
        let is_full = current.made_count()
            >= (MOST_MADE_PER_JOINT * current.hit_radii.len()).clamp(8, MOST_MADE);
        let chosen = self.choose(current, fault);
        match (self.random.u32(..100), chosen) {
            (0..25, Some(index)) => {
                let mut collider = set_up.colliders.remove(index);
                self.nudge(&mut collider);
                set_up.colliders.push(collider)
            }
            (25..32, _) => {
                let joint = self.lever(fault);
                self.change_hit_radii(&mut set_up, joint)
            }
            (32..37, Some(index)) => _ = set_up.colliders.remove(index),
            (kind, _) => {
                if is_full {
                    self.remove_any(&mut set_up);
                }
                let added = if kind < 50 {
                    self.on_flesh(fault)
                } else {
                    Vec::from_iter(self.patch(current, fault))
                };
                set_up.colliders.extend(added);
            }
        }
        self.clear_of_rest(current, set_up)
    }

    /// A change that aims at no fault, and may make room for others.
    pub fn tidy(&mut self, current: &SetUp) -> SetUp {
        let mut set_up = current.clone();
        if let Some(mut collider) = self.remove_any(&mut set_up)
            && self.random.bool()
        {
            self.nudge(&mut collider);
            set_up.colliders.push(collider);
        }
        self.clear_of_rest(current, set_up)
    }

    /// Mostly a collider near the fault.
    fn choose(&mut self, set_up: &SetUp, fault: &Fault) -> Option<usize> {
        let gap = |collider: &SpringCollider| {
            let [from, to] = collider.ends(fault.worlds.of(collider.node).as_daffine3());
            (nearest_on_segment(from, to, fault.point).distance(fault.point) - collider.radius)
                .max(0.0)
        };
        let solid = set_up.colliders.iter().enumerate().filter(|(_, collider)| collider.is_solid());
        draw(
            solid.map(|(index, collider)| (index, (gap(collider) as f32 + 0.04).powi(-2))),
            &mut self.random,
        )
    }

    /// The fault's joint, or one above it that can lift the vertex too.
    fn lever(&mut self, fault: &Fault) -> usize {
        let unit = self.unit;
        let above = unit
            .joints()
            .nth(fault.joint)
            .into_iter()
            .flat_map(|joint| unit.rig.lineage(joint.node));
        let above = above.filter_map(|node| unit.joint_at(node));
        above
            .reduce(|lower, upper| if self.random.u32(..4) == 0 { upper } else { lower })
            .unwrap_or(fault.joint)
    }

    fn remove_any(&mut self, set_up: &mut SetUp) -> Option<SpringCollider> {
        let solid = (0..set_up.colliders.len()).filter(|&index| set_up.colliders[index].is_solid());
        self.random.choice(Vec::from_iter(solid)).map(|index| set_up.colliders.remove(index))
    }

    /// A sphere that turns a joint just far enough, out of the body or back toward its rest.
    fn patch(&mut self, set_up: &SetUp, fault: &Fault) -> Option<SpringCollider> {
        let (unit, index) = (self.unit, self.lever(fault));
        let joint = unit.joints().nth(index)?;
        let world = |node: usize| fault.worlds.of(node).as_daffine3();
        let (head, tail) =
            (world(joint.node).translation, world(joint.node).transform_point3(joint.tail));
        let (arm, root) = (fault.point - head, unit.rig.humanoid_above(joint.node)?);
        let turned = arm.cross(fault.outward).cross(tail - head) / arm.length_squared().max(1e-6);
        let at_rest = world(root)
            * unit.rig.bones[root].world.as_daffine3().inverse()
            * unit.rig.bones[joint.node].world.as_daffine3();
        let push = match self.random.u32(..10) {
            0..4 => fault.outward * fault.depth * self.between(0.4, 1.8),
            4..8 => turned.clamp_length(0.5, 2.0) * fault.depth * self.between(0.4, 1.8),
            _ => (at_rest.transform_point3(joint.tail) - tail) * self.between(0.1, 0.8),
        };
        let bone = match self.random.u32(..10) {
            0 | 1 => root,
            2 => unit.rig.bones[fault.bone]
                .parent
                .and_then(|parent| unit.rig.humanoid_above(parent))
                .unwrap_or(fault.bone),
            _ => fault.bone,
        };
        let radius = unit.largest_radius(bone)? * self.between(0.5, 1.4).min(1.0);
        let direction = (push.normalize_or_zero() + self.offset(0.4)).normalize_or_zero();
        let centre = tail + direction * (push.length() + 0.002 - radius - set_up.hit_radii[index]);
        let stretch = match unit.rig.avatar.version {
            VrmVersion::One if self.random.bool() => {
                self.offset(0.06).reject_from_normalized(direction)
            }
            _ => DVec3::ZERO,
        };
        let [from, to] = [centre - stretch, centre + stretch]
            .map(|end| world(bone).inverse().transform_point3(end));
        Some(made(bone, from, to, radius))
    }

    /// The bone's flesh as a capsule or, in 0.x, a row of spheres.
    fn on_flesh(&mut self, fault: &Fault) -> Vec<SpringCollider> {
        let Some(flesh) = self.unit.flesh.get(&fault.bone) else { return Vec::new() };
        let to_local = self.unit.rig.bones[fault.bone].world.as_daffine3().inverse();
        let shift =
            fault.worlds.of(fault.bone).as_daffine3().inverse().transform_vector3(fault.outward)
                * self.between(-0.2, 0.5)
                * flesh.radius;
        let [from, to] = flesh.ends.map(|end| to_local.transform_point3(end) + shift);
        let radius = self.unit.largest_radius(fault.bone).unwrap_or(flesh.radius)
            * self.between(0.7, 1.2).min(1.0);
        if self.unit.rig.avatar.version == VrmVersion::One {
            return vec![made(fault.bone, from, to, radius)];
        }
        let count = (flesh.ends[0].distance(flesh.ends[1]) / (1.2 * radius)).ceil().clamp(1.0, 5.0);
        let centres = (0..count as u32).map(|step| from.lerp(to, (f64::from(step) + 0.5) / count));
        centres.map(|centre| made(fault.bone, centre, centre, radius)).collect()
    }

    fn nudge(&mut self, collider: &mut SpringCollider) {
        let Some(largest) = self.unit.largest_radius(collider.node) else { return };
        let step = 0.003 * f64::from(1 << self.random.u32(..4));
        let scale = f64::from(self.unit.rig.bones[collider.node].world.x_axis.length());
        let (shift, mut radius) = (self.offset(step / scale), collider.radius);
        let (mut from, mut to) = (collider.offset + shift, collider.tail + shift);
        match self.random.u32(..4) {
            0 => {
                (from, to, radius) =
                    (collider.offset, collider.tail, radius + self.between(-step, step))
            }
            1 if self.unit.rig.avatar.version == VrmVersion::One => {
                (from, to) = (collider.offset, to + 2.0 * shift)
            }
            1 | 2 => radius += self.between(0.0, step),
            _ => {}
        }
        *collider = made(collider.node, from, to, radius.min(largest));
    }

    /// Between nothing and the larger of the measured and the authored radius.
    fn change_hit_radii(&mut self, set_up: &mut SetUp, joint: usize) {
        let Unit { measured_radii, authored, rig, .. } = self.unit;
        let largest = measured_radii[joint].max(authored.hit_radii[joint]);
        let nudged = set_up.hit_radii[joint] + self.between(-0.006, 0.01);
        let radius = rounded(if self.random.u32(..4) == 0 {
            measured_radii[joint]
        } else {
            nudged.min(largest).max(0.0)
        });
        match rig.avatar.version {
            VrmVersion::Zero => set_up.hit_radii.fill(radius),
            VrmVersion::One => set_up.hit_radii[joint] = radius,
        }
    }

    /// Shrinks each collider that the change has brought against a tail in a still pose.
    fn clear_of_rest(&self, before: &SetUp, mut set_up: SetUp) -> SetUp {
        let SetUp { colliders, hit_radii } = &mut set_up;
        colliders.retain_mut(|collider| {
            let mut room = f64::MAX;
            for Still { worlds, tails } in self.stills.iter().filter(|_| collider.is_solid()) {
                let [from, to] = collider.ends(worlds[collider.node]);
                let is_new = |joint: usize| {
                    !before.colliders.contains(collider)
                        || hit_radii[joint] > before.hit_radii[joint]
                };
                for (joint, &tail) in tails.iter().enumerate().filter(|(joint, _)| is_new(*joint)) {
                    room = room
                        .min(nearest_on_segment(from, to, tail).distance(tail) - hit_radii[joint]);
                }
            }
            if room < collider.radius {
                let largest = self.unit.largest_radius(collider.node).unwrap_or(room);
                *collider = made(collider.node, collider.offset, collider.tail, room.min(largest));
            }
            collider.authored_entry.is_some() || collider.radius >= SMALLEST_RADIUS
        });
        set_up
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random.f64()
    }

    fn offset(&mut self, most: f64) -> DVec3 {
        DVec3::new(self.between(-most, most), self.between(-most, most), self.between(-most, most))
    }
}

fn made(node: usize, from: DVec3, to: DVec3, radius: f64) -> SpringCollider {
    let form = if from == to { ColliderForm::Sphere } else { ColliderForm::Capsule };
    let (offset, tail) = (from.map(rounded), to.map(rounded));
    SpringCollider { node, form, offset, tail, radius: rounded(radius), authored_entry: None }
}

/// Down to a micrometre, which reads well and never passes a limit.
fn rounded(metres: f64) -> f64 {
    (metres * 1e6).floor() / 1e6
}

/// One item, by weight, in a single pass. `None` if all weights are zero.
pub fn draw<T>(items: impl Iterator<Item = (T, f32)>, random: &mut Rng) -> Option<T> {
    let mut total = 0.0;
    items.filter(|(_, weight)| *weight > 0.0).fold(None, |chosen, (item, weight)| {
        total += weight;
        if random.f32() * total < weight { Some(item) } else { chosen }
    })
}
