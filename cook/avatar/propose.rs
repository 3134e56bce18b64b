//! The moves of the search: random small changes to a set-up.
//!
//! In: a set-up, and mostly a place where it clips. Out: another that keeps to the limits on size and
//! count, and whose new colliders touch no joint in a still pose. Whether it is better is for the
//! simulation to say.
//!
//! | Chance | Move against a penetration |
//! | --- | --- |
//! | 25% | Shift, stretch or resize a collider near it |
//! | 10% | Change a hit radius |
//! | 5% | Remove a collider near it |
//! | 20% | Link a shared collider near it |
//! | 6% | Add the mirror image of a shared collider |
//! | 34% | Add a collider of the size of the flesh there, under the skin or under a joint's tail |
//!
//! A new collider pushes along the way out of the body, and no other. Those that deflect a joint in any
//! direction cure the training motions, and ruin others.
//!
//! These chances, and the ranges from which sizes are drawn, are tuned in the sense of `cost`. They
//! decide how soon a good set-up is met, and not what counts as good. Lengths are in metres.

use fastrand::Rng;
use forge_asset::avatar::{ColliderForm, SpringCollider, VrmVersion};
use glam::{DAffine3, DVec3};

use super::evaluate::SampledPose;
use super::group::{SetUp, SpringGroup};

/// Joints jump over smaller colliders between two frames. Tuned.
const SMALLEST_RADIUS: f64 = 0.012;
/// A hit radius may grow to this even on a thin card, since it is the one thing that a spring has to itself.
const FREE_HIT_RADIUS: f64 = 0.04;
/// A link to a shared collider costs this share of a collider of one's own. By judgement.
const LINK_PRICE: f32 = 0.15;
/// Added to a collider's gap before its inverse square is taken, so that those that touch weigh alike.
const GAP_SOFTENING: f32 = 0.04;
/// How far a new sphere may stand out of the skin. Most stand out far less.
const MOST_PROTRUSION: f64 = 0.04;
/// The share of new spheres that are placed by a joint's tail, and not by the skin. Tuned: skirts gain from
/// more, long hair from fewer.
const LIFTING_CHANCE: f32 = 0.3;
/// The least step of a perturbation. It is doubled up to three times.
const LEAST_STEP: f64 = 0.003;

/// A probe that is inside the body.
pub struct Penetration<'a> {
    pub point: DVec3,
    pub depth: f64,
    pub outward: DVec3,
    /// The bone that the body moves with there.
    pub bone: usize,
    /// The joint that mostly moves the probe.
    pub joint: usize,
    pub pose: SampledPose<'a>,
}

impl Penetration<'_> {
    fn world(&self, node: usize) -> DAffine3 {
        self.pose.world(node).as_daffine3()
    }
}

/// The end of a still pose, as authored.
pub struct SettledPose {
    /// For each node.
    worlds: Vec<DAffine3>,
    /// For each joint.
    tails: Vec<DVec3>,
}

impl SettledPose {
    pub fn new(group: &SpringGroup, pose: &SampledPose) -> Self {
        let nodes = 0..group.rig.bones.len();
        let worlds: Vec<DAffine3> = nodes.map(|node| pose.world(node).as_daffine3()).collect();
        let tails = group.joints().map(|joint| worlds[joint.node].transform_point3(joint.tail));
        Self { tails: tails.collect(), worlds }
    }
}

/// What a group may link in one round.
pub struct Allowance<'a> {
    pub shared: &'a [SpringCollider],
    /// The most colliders that are not among those.
    pub most_own: usize,
    /// What one of them must cure to be worth its place in the budget.
    pub price: f32,
}

impl Allowance<'_> {
    pub fn own<'s>(&self, set_up: &'s SetUp) -> impl Iterator<Item = &'s SpringCollider> {
        set_up.made().filter(|collider| !self.shared.contains(collider))
    }

    pub fn price_of(&self, set_up: &SetUp) -> f32 {
        self.price * (self.own(set_up).count() as f32 + LINK_PRICE * set_up.made().count() as f32)
    }
}

pub struct Proposer<'a> {
    pub group: &'a SpringGroup<'a>,
    pub settled: Vec<SettledPose>,
    pub random: Rng,
}

impl Proposer<'_> {
    /// `None` if the move that was drawn comes to nothing.
    pub fn targeted_move(
        &mut self,
        current: &SetUp,
        target: &Penetration,
        allowance: &Allowance,
    ) -> Option<SetUp> {
        let mut set_up = current.clone();
        match self.random.u32(..100) {
            0..25 => {
                let collider = self.draw_nearby(&current.colliders, target)?;
                self.perturb(&mut set_up, collider)?;
            }
            25..35 => {
                let joint = self.draw_joint(target);
                self.change_hit_radius(&mut set_up, joint);
            }
            35..40 => set_up.remove(&self.draw_nearby(&current.colliders, target)?),
            40..60 => {
                let unlinked = allowance.shared.iter().filter(|it| !current.colliders.contains(it));
                let drawn = self.draw_nearby(unlinked, target)?;
                set_up.colliders.extend(allowance.shared.iter().filter(|it| drawn.goes_with(it)));
            }
            60..66 => {
                let mirrored =
                    Vec::from_iter(allowance.shared.iter().filter_map(|it| self.mirrored(it)));
                set_up.colliders.push(
                    self.draw_nearby(&mirrored, target)
                        .filter(|it| !current.colliders.contains(it))?,
                );
            }
            _ => set_up.colliders.push(self.flesh_collider(current, target)?),
        }
        self.finish(current, set_up, allowance)
    }

    /// Pulls a lever, or removes or perturbs any collider, which may make room for others.
    pub fn untargeted_move(&mut self, current: &SetUp, allowance: &Allowance) -> Option<SetUp> {
        let group = self.group;
        let mut set_up = current.clone();
        let any = |random: &mut Rng| random.choice(Vec::from_iter(current.made().copied()));
        match self.random.u32(..if group.levers.are_any() { 6 } else { 4 }) {
            0 => set_up.remove(&any(&mut self.random)?),
            1 | 2 => {
                let collider = any(&mut self.random)?;
                self.perturb(&mut set_up, collider)?
            }
            3 => {
                let joint = self.random.u32(..set_up.hit_radii.len() as u32) as usize;
                self.change_hit_radius(&mut set_up, joint)
            }
            _ => {
                set_up.dynamics =
                    group.levers.pull(current.dynamics, group.hips_above(), &mut self.random)
            }
        }
        self.finish(current, set_up, allowance)
    }

    /// Holds the move to the still poses and to the quota, for which an older collider may have to go.
    fn finish(
        &mut self,
        current: &SetUp,
        mut set_up: SetUp,
        allowance: &Allowance,
    ) -> Option<SetUp> {
        for collider in set_up.colliders.iter_mut().filter(|it| !current.colliders.contains(it)) {
            let room = self.room_for(collider, &set_up.hit_radii);
            if room < collider.radius {
                let may_shrink = collider.authored_entry.is_none() && room >= SMALLEST_RADIUS;
                collider.radius = may_shrink.then(|| rounded(room))?;
            }
        }
        if allowance.own(&set_up).count() > allowance.most_own {
            let older = allowance.own(&set_up).filter(|it| current.colliders.contains(it));
            let older = self.random.choice(Vec::from_iter(older.copied()))?;
            set_up.remove(&older);
        }
        set_up.sort();
        (set_up != *current).then_some(set_up)
    }

    /// By the inverse square of its gap to the penetration. The author's colliders on the forearms are not
    /// touched, since the search cannot see what they are for.
    fn draw_nearby<'c>(
        &mut self,
        among: impl IntoIterator<Item = &'c SpringCollider>,
        target: &Penetration,
    ) -> Option<SpringCollider> {
        let rig = self.group.rig;
        let weight = |collider: &SpringCollider| {
            let world = target.world(collider.node);
            let gap = (collider.distance_to_axis(world, target.point) - collider.radius).max(0.0);
            (gap as f32 + GAP_SOFTENING).powi(-2)
        };
        let movable = among.into_iter().filter(|it| it.is_solid() && !rig.is_on_forearm(it.node));
        draw_weighted(movable.map(|collider| (*collider, weight(collider))), &mut self.random)
    }

    /// The probe's joint or, with a chance of a quarter for each, one above it that can lift it too.
    fn draw_joint(&mut self, target: &Penetration) -> usize {
        let group = self.group;
        let Some(joint) = group.joints().nth(target.joint) else { return target.joint };
        let upward = group.rig.lineage(joint.node).filter_map(|node| group.joint_at(node));
        let drawn = upward.reduce(|lower, upper| if self.one_in(4) { upper } else { lower });
        drawn.unwrap_or(target.joint)
    }

    /// A made collider's image on the other side of the body.
    fn mirrored(&self, collider: &SpringCollider) -> Option<SpringCollider> {
        let rig = self.group.rig;
        let (name, _) = rig.avatar.humanoid.iter().find(|(_, node)| **node == collider.node)?;
        let twin = rig.avatar.bone(&match name.strip_prefix("left") {
            Some(bone) => format!("right{bone}"),
            None => name.replace("right", "left"),
        })?;
        let middle = f64::from(rig.bones[rig.hips].world.translation.x);
        let to_twin = rig.bones[twin].world.as_daffine3().inverse();
        let ends = collider.ends(rig.bones[collider.node].world.as_daffine3());
        let [from, to] = ends.map(|end| to_twin.transform_point3(end.with_x(2.0 * middle - end.x)));
        let radius = collider.radius.min(self.group.largest_radius(twin)?);
        collider.authored_entry.is_none().then(|| made_collider(twin, from, to, radius))
    }

    /// The penetrated bone's flesh, shifted along the way out: a capsule, or a sphere under the penetration.
    fn flesh_collider(&mut self, set_up: &SetUp, target: &Penetration) -> Option<SpringCollider> {
        let group = self.group;
        let bone = target.bone;
        let flesh = group.flesh.get(&bone)?;
        let radius = group.largest_radius(bone)? * self.between(0.7, 1.3).min(1.0);
        let to_bone = target.world(bone).inverse();
        if self.has_capsules() && self.random.bool() {
            let shift =
                to_bone.transform_vector3(target.outward) * self.between(-0.2, 0.5) * flesh.radius;
            let rest_to_bone = group.rig.bones[bone].world.as_daffine3().inverse();
            let [from, to] = flesh.ends.map(|end| rest_to_bone.transform_point3(end) + shift);
            return Some(made_collider(bone, from, to, radius));
        }
        let top = if self.random.f32() < LIFTING_CHANCE {
            // Just high enough to lift the joint's tail by about the depth.
            let index = self.draw_joint(target);
            let joint = group.joints().nth(index)?;
            let tail = target.world(joint.node).transform_point3(joint.tail);
            tail + target.outward
                * (target.depth * self.between(0.3, 1.5) - set_up.hit_radii[index])
        } else {
            let protrusion = MOST_PROTRUSION * self.random.f64().powi(2);
            target.point + target.outward * (target.depth + protrusion) + self.in_cube(0.02)
        };
        let centre = top - (target.outward + self.in_cube(0.3)).normalize_or_zero() * radius;
        let centre = to_bone.transform_point3(centre);
        Some(made_collider(bone, centre, centre, radius))
    }

    /// An authored collider stays, beside its changed copy.
    fn perturb(&mut self, set_up: &mut SetUp, collider: SpringCollider) -> Option<()> {
        let SpringCollider { node, offset, tail, radius, .. } = collider;
        let largest = self.group.largest_radius(node)?;
        let step = LEAST_STEP * f64::from(1 << self.random.u32(..4));
        let scale = f64::from(self.group.rig.bones[node].world.x_axis.length());
        let shift = self.in_cube(step / scale);
        let (from, to, radius) = match self.random.u32(..4) {
            0 => (offset, tail, radius + self.between(-step, step)),
            1 if self.has_capsules() => (offset, tail + 3.0 * shift, radius),
            1 | 2 => (offset + shift, tail + shift, radius + self.between(0.0, step)),
            _ => (offset + shift, tail + shift, radius),
        };
        if collider.authored_entry.is_none() {
            set_up.remove(&collider);
        }
        set_up.colliders.push(made_collider(node, from, to, radius.min(largest)));
        (radius >= SMALLEST_RADIUS).then_some(())
    }

    /// No farther than brings a tail against a collider in a still pose.
    fn change_hit_radius(&mut self, set_up: &mut SetUp, joint: usize) {
        let group = self.group;
        let joints = match group.rig.avatar.version {
            // A bone group has one for all its joints.
            VrmVersion::Zero => 0..set_up.hit_radii.len(),
            VrmVersion::One => joint..joint + 1,
        };
        let solids = || set_up.colliders.iter().filter(|collider| collider.is_solid());
        let gaps = joints.clone().flat_map(|joint| solids().map(move |it| (it, joint)));
        let room = gaps
            .map(|(it, joint)| self.settled_gap(it, joint) - it.radius)
            .fold(f64::MAX, f64::min);
        let now = set_up.hit_radii[joint];
        let largest = group.measured_radii[joint]
            .max(1.5 * group.authored.hit_radii[joint])
            .max(FREE_HIT_RADIUS);
        let nudged = now + self.between(-0.008, 0.012);
        set_up.hit_radii[joints].fill(rounded(nudged.min(largest).min(room.max(now)).max(0.0)));
    }

    /// The largest radius at which the collider touches no settled tail.
    fn room_for(&self, collider: &SpringCollider, hit_radii: &[f64]) -> f64 {
        let room = |(joint, radius): (usize, &f64)| self.settled_gap(collider, joint) - radius;
        hit_radii.iter().enumerate().map(room).fold(f64::MAX, f64::min)
    }

    /// From the collider's axis to the joint's tail, at the least in any still pose.
    fn settled_gap(&self, collider: &SpringCollider, joint: usize) -> f64 {
        let gap = |pose: &SettledPose| {
            collider.distance_to_axis(pose.worlds[collider.node], pose.tails[joint])
        };
        self.settled.iter().map(gap).fold(f64::MAX, f64::min)
    }

    fn has_capsules(&self) -> bool {
        self.group.rig.avatar.version == VrmVersion::One
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.random.f64()
    }

    /// Uniform, with each coordinate within `most` of zero.
    fn in_cube(&mut self, most: f64) -> DVec3 {
        DVec3::new(self.between(-most, most), self.between(-most, most), self.between(-most, most))
    }
}

/// `from` and `to` are in the node's axes.
fn made_collider(node: usize, from: DVec3, to: DVec3, radius: f64) -> SpringCollider {
    SpringCollider {
        node,
        form: if from == to { ColliderForm::Sphere } else { ColliderForm::Capsule },
        offset: from.map(rounded),
        tail: to.map(rounded),
        radius: rounded(radius),
        authored_entry: None,
    }
}

/// Down to a micrometre, which reads well and never passes a limit.
fn rounded(metres: f64) -> f64 {
    (metres * 1e6).floor() / 1e6
}

/// Weighted reservoir sampling of one item (Chao 1982). `None` if all weights are zero.
pub fn draw_weighted<T>(items: impl Iterator<Item = (T, f32)>, random: &mut Rng) -> Option<T> {
    let mut total = 0.0;
    let mut chosen = None;
    for (item, weight) in items.filter(|(_, weight)| *weight > 0.0) {
        total += weight;
        if random.f32() * total < weight {
            chosen = Some(item);
        }
    }
    chosen
}
