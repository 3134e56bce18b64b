//! Small changes to a set-up that are likely to help.

use fastrand::Rng;
use forge_asset::avatar::{ColliderForm, SpringCollider, VrmVersion};
use forge_asset::geometry::nearest_on_segment;
use glam::{DAffine3, DVec3};

use super::unit::{SetUp, Unit};

/// Smaller colliders are jumped over between two frames. In metres.
const SMALLEST_RADIUS: f64 = 0.012;
/// Runtimes test every collider of a chain against every joint, in every frame.
const MOST_MADE_PER_JOINT: usize = 4;
const MOST_MADE: usize = 32;

/// A place where the unit clips.
pub struct Fault {
    pub depth: f64,
    /// The bone that the body moves with there, and its world matrix at that moment.
    pub bone: usize,
    pub world: DAffine3,
    pub outward: DVec3,
    /// The joint that could lift the vertex, and where its tail is.
    pub joint: usize,
    pub tail: DVec3,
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
        let made =
            current.colliders.iter().filter(|collider| collider.authored_entry.is_none()).count();
        let is_full = made >= (MOST_MADE_PER_JOINT * current.hit_radii.len()).clamp(8, MOST_MADE);
        let chosen = self.choose(current, fault);
        match (self.random.u32(..100), chosen) {
            (0..30, Some(index)) => self.nudge(&mut set_up.colliders[index]),
            (30..40, _) => self.change_hit_radii(&mut set_up, fault.joint),
            (40..48, Some(_)) => _ = self.remove_any(&mut set_up),
            (kind, _) => {
                if is_full {
                    self.remove_any(&mut set_up);
                }
                let added = if kind < 60 {
                    self.on_flesh(fault)
                } else {
                    Vec::from_iter(self.patch(current, fault))
                };
                set_up.colliders.extend(added);
            }
        }
        self.clear_of_rest(current, set_up)
    }

    /// Mostly a collider near the fault.
    fn choose(&mut self, set_up: &SetUp, fault: &Fault) -> Option<usize> {
        let solid = (0..set_up.colliders.len()).filter(|&index| set_up.colliders[index].is_solid());
        let solid: Vec<usize> = solid.collect();
        let on_bone =
            solid.iter().copied().filter(|&index| set_up.colliders[index].node == fault.bone);
        let near = self.random.choice(Vec::from_iter(on_bone)).filter(|_| self.random.u32(..3) > 0);
        near.or_else(|| self.random.choice(solid))
    }

    fn remove_any(&mut self, set_up: &mut SetUp) -> Option<SpringCollider> {
        let solid = (0..set_up.colliders.len()).filter(|&index| set_up.colliders[index].is_solid());
        self.random.choice(Vec::from_iter(solid)).map(|index| set_up.colliders.remove(index))
    }

    /// A sphere that just lifts the tail far enough.
    fn patch(&mut self, set_up: &SetUp, fault: &Fault) -> Option<SpringCollider> {
        let radius = self.unit.largest_radius(fault.bone)? * self.between(0.6, 1.3).min(1.0);
        let lift = fault.depth * self.between(0.4, 1.8) + 0.002;
        let outward = (fault.outward + self.offset(0.4)).normalize_or_zero();
        let centre = fault.tail + outward * (lift - radius - set_up.hit_radii[fault.joint]);
        let offset = fault.world.inverse().transform_point3(centre);
        Some(made(fault.bone, offset, offset, radius))
    }

    /// The bone's flesh as a capsule or, in 0.x, a row of spheres.
    fn on_flesh(&mut self, fault: &Fault) -> Vec<SpringCollider> {
        let Some(flesh) = self.unit.flesh.get(&fault.bone) else { return Vec::new() };
        let to_local = self.unit.rig.bones[fault.bone].world.as_daffine3().inverse();
        let shift = fault.world.inverse().transform_vector3(fault.outward)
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
                let [from, to] = [collider.offset, collider.tail]
                    .map(|end| worlds[collider.node].transform_point3(end));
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
