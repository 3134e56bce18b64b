//! The made colliders and the hit radii of a rigging, as one vector of lengths for the descent to change.
//!
//! Every vector is projected before it is played, so that no made collider touches a tail in a still pose and no hit
//! radius changes where the author's colliders do. A garment therefore hangs as its author saw it.

use std::collections::BTreeSet;

use forge_asset::avatar::{SpringCollider, VrmVersion};
use forge_sim::spring::Tuning;
use glam::{Affine3A, Vec3, Vec3A};

use crate::avatar::objective::Player;
use crate::avatar::rigging::Rigging;
use crate::avatar::still::Stillness;
use crate::avatar::subject::Subject;

/// In metres on an adult. Joints jump over a smaller collider between two frames, so it is left out.
const SMALLEST_RADIUS: f32 = 0.008;
/// A hit radius may grow to this even on a thin card.
const FREE_HIT_RADIUS: f32 = 0.04;
/// The radius that switches a collider off: no hit radius makes the sum of the two positive.
const ABSENT: f32 = -1e3;
/// For each sphere: its centre in world space at rest, and its radius.
const PER_SPHERE: usize = 4;

pub struct Sizes {
    spheres: Vec<Sphere>,
    hit_radii: Vec<HitRadius>,
    /// By node: the index among `hit_radii` of the joint on it.
    hit_radius_of: Vec<usize>,
    smallest: f32,
    /// The rigging's own.
    pub start: Vec<f32>,
    /// For each value, the springs that it acts on, as in [`Rigging::spring_of_nodes`].
    pub springs: Vec<BTreeSet<usize>>,
}

struct Sphere {
    /// Its index among the rigging's colliders.
    collider: usize,
    to_bone: Affine3A,
    largest: f32,
    /// The tails that it must keep clear of, as its bone sees them in the still poses, each with its hit radius.
    tails: Vec<(Vec3A, usize)>,
}

/// That of one joint in VRM 1.0, and of a whole bone group in 0.x.
struct HitRadius {
    least: f32,
    most: f32,
}

impl Sizes {
    pub fn of(subject: &Subject, rigging: &Rigging, still: &Stillness) -> Self {
        let rig = &rigging.rig;
        let mut hit_radii = Vec::new();
        let mut hit_radius_of = vec![0; rig.bones.len()];
        let mut radii = Vec::new();
        let spring_of = rigging.spring_of_nodes();
        for chains in rigging.springs() {
            let joints = Vec::from_iter(chains.iter().flat_map(|chain| &chain.joints));
            let shared_by = if rig.avatar.version == VrmVersion::Zero { joints.len() } else { 1 };
            let authored = chains[0].colliders.iter().map(|&it| &rigging.colliders()[it]);
            let authored = Vec::from_iter(authored.filter(|it| it.authored_entry.is_some()));
            for joints in joints.chunks(shared_by) {
                let now = joints[0].hit_radius as f32;
                let gaps =
                    joints.iter().flat_map(|joint| authored.iter().map(|it| still.gap(it, joint)));
                let room = gaps.fold(f32::MAX, f32::min);
                let free =
                    (FREE_HIT_RADIUS * rig.stature()).max(1.5 * joints[0].authored_radius as f32);
                let is_held =
                    room < now + Stillness::TOUCHING || rigging.frozen.contains(&chains[0].entry);
                let (least, most) = if is_held {
                    (now, now)
                } else {
                    (0.0, free.min(room - Stillness::TOUCHING).max(now))
                };
                joints.iter().for_each(|joint| hit_radius_of[joint.node] = hit_radii.len());
                hit_radii.push(HitRadius { least, most });
                radii.push((now, BTreeSet::from_iter(spring_of[joints[0].node])));
            }
        }

        let mut spheres = Vec::new();
        let mut values = Vec::new();
        let made =
            rigging.colliders().iter().enumerate().filter(|(_, it)| it.authored_entry.is_none());
        for (index, collider) in made {
            let world = rig.bones[collider.node].world;
            let users = rigging.chains().iter().filter(|chain| chain.colliders.contains(&index));
            let springs =
                BTreeSet::from_iter(users.clone().filter_map(|it| spring_of[it.joints[0].node]));
            let tails = users.flat_map(|chain| &chain.joints).flat_map(|joint| {
                let own = hit_radius_of[joint.node];
                still
                    .tails_seen_from(collider.node, joint)
                    .map(move |tail| (world.transform_point3a(tail), own))
            });
            let largest = subject.largest_radius(collider.node) as f32;
            spheres.push(Sphere {
                collider: index,
                to_bone: world.inverse(),
                largest,
                tails: tails.collect(),
            });
            let own =
                world.transform_point3(collider.offset.as_vec3()).extend(collider.radius as f32);
            values.extend(own.to_array().map(|value| (value, springs.clone())));
        }
        let (start, springs) = values.into_iter().chain(radii).unzip();
        Self {
            spheres,
            hit_radii,
            hit_radius_of,
            smallest: SMALLEST_RADIUS * rig.stature(),
            start,
            springs,
        }
    }

    /// Where the spheres' radii are among the values.
    pub fn sphere_radii(&self) -> impl Iterator<Item = usize> {
        (0..self.spheres.len()).map(|sphere| PER_SPHERE * sphere + 3)
    }

    /// Lowers the hit radii that keep a sphere from its size, as far as they may go.
    pub fn make_room(&self, values: &mut [f32]) {
        let (spheres, radii) = values.split_at_mut(PER_SPHERE * self.spheres.len());
        for (sphere, values) in self.spheres.iter().zip(spheres.chunks(PER_SPHERE)) {
            for &(tail, own) in &sphere.tails {
                let room = tail.distance(Vec3A::from_slice(values)) - values[3];
                radii[own] = radii[own].min(room).max(self.hit_radii[own].least);
            }
        }
    }

    pub fn project(&self, values: &mut [f32]) {
        let (spheres, radii) = values.split_at_mut(PER_SPHERE * self.spheres.len());
        for (radius, limits) in radii.iter_mut().zip(&self.hit_radii) {
            *radius = radius.clamp(limits.least, limits.most);
        }
        let starts = self.start.chunks(PER_SPHERE);
        for ((sphere, values), start) in
            self.spheres.iter().zip(spheres.chunks_mut(PER_SPHERE)).zip(starts)
        {
            let home = Vec3A::from_slice(start);
            let mut centre =
                home + (Vec3A::from_slice(values) - home).clamp_length_max(sphere.largest);
            // It gives way to each tail by half, and shrinks by what is left.
            for &(tail, own) in &sphere.tails {
                let reach = values[3].min(sphere.largest) + radii[own];
                if tail.distance_squared(centre) < reach * reach {
                    centre = centre.lerp(tail + (centre - tail).normalize_or_zero() * reach, 0.5);
                }
            }
            let rooms = sphere.tails.iter().map(|&(tail, own)| tail.distance(centre) - radii[own]);
            let radius = rooms.fold(values[3].min(sphere.largest), f32::min).max(0.0);
            values.copy_from_slice(&centre.extend(radius).to_array());
        }
    }

    pub fn tuning(&self, values: &[f32], player: &Player, runtime: usize) -> Tuning {
        let (rig, springs) = (&player.rigs[runtime], &player.springs[runtime]);
        let (spheres, radii) = values.split_at(PER_SPHERE * self.spheres.len());
        let mut tuning = springs.tuning.clone();
        for (sphere, values) in self.spheres.iter().zip(spheres.chunks(PER_SPHERE)) {
            let size = &mut tuning.colliders[sphere.collider];
            let scale = rig.collider_scale(rig.avatar.colliders[sphere.collider].node);
            size.offset = sphere.to_bone.transform_point3(Vec3::from_slice(values));
            size.radius = if values[3] < self.smallest { ABSENT } else { values[3] * scale };
        }
        for (joint, radius) in tuning.hit_radii.iter_mut().enumerate() {
            let node = springs.joint_node(joint);
            *radius = radii[self.hit_radius_of[node]] * rig.hit_scale(node);
        }
        tuning
    }

    /// `rigging` must be the one that these sizes are of.
    pub fn applied(&self, values: &[f32], rigging: &Rigging) -> Rigging {
        let mut rigging = rigging.clone();
        let (spheres, radii) = values.split_at(PER_SPHERE * self.spheres.len());
        let avatar = &mut rigging.rig.avatar;
        for (sphere, values) in self.spheres.iter().zip(spheres.chunks(PER_SPHERE)) {
            let collider = &mut avatar.colliders[sphere.collider];
            let offset =
                sphere.to_bone.transform_point3(Vec3::from_slice(values)).as_dvec3().map(rounded);
            *collider = SpringCollider {
                offset,
                tail: offset,
                radius: rounded(values[3].into()),
                ..*collider
            };
        }
        for joint in avatar.chains.iter_mut().flat_map(|chain| &mut chain.joints) {
            let radius = radii[self.hit_radius_of[joint.node]];
            if radius != joint.hit_radius as f32 {
                joint.hit_radius = rounded(radius.into());
            }
        }
        let is_kept =
            |it: &SpringCollider| it.authored_entry.is_some() || it.radius >= self.smallest.into();
        let kept = Vec::from_iter(avatar.colliders.iter().map(is_kept));
        rigging.keep_links(|_, collider| kept[collider]);
        rigging
    }
}

/// Down to a micrometre, which reads well. The first factor keeps the rounding of an f32 from passing a limit.
fn rounded(metres: f64) -> f64 {
    (metres * (1.0 - f64::from(f32::EPSILON)) * 1e6).floor() / 1e6
}
