//! Springs laid out for stepping.
//!
//! Every matrix that a step needs has a *slot*: first the anchors, which the pose gives, then the links,
//! which springs move.

use forge_asset::avatar::{Chain, ColliderForm, Joint, SpringCollider};
use glam::{Affine3A, Quat, Vec3};

use crate::pose::{FinalPose, Rig};

/// A joint with a shorter tail has no direction, and stays as it is. In metres.
const SHORTEST_TAIL: f32 = 1e-6;

pub struct SpringRig {
    anchors: Vec<Option<usize>>,
    guests: usize,
    /// Parents first.
    pub(super) links: Vec<Link>,
    pub(super) joints: Vec<JointRig>,
    pub(super) colliders: Vec<ColliderRig>,
    /// As the file has it.
    pub tuning: Tuning,
}

pub(super) struct Link {
    pub parent_slot: usize,
    pub rest: Affine3A,
    pub joint: Option<usize>,
    /// The colliders that move with it.
    pub carries: Vec<usize>,
}

pub(super) struct JointRig {
    pub node: usize,
    /// The tail in the joint's axes, its direction, and one at right angles to that.
    pub tail: Vec3,
    pub axis: Vec3,
    pub across: Vec3,
    /// In world space.
    pub length: f32,
    /// Its own slot, if its length is measured to where that held its tail in the frame before.
    pub lag_slot: Option<usize>,
    pub stiffness: f32,
    /// One minus the drag.
    pub inertia: f32,
    pub gravity: Vec3,
    pub center_slot: Option<usize>,
    /// The joint before it in its chain.
    pub previous: Option<usize>,
    pub colliders: Vec<usize>,
}

pub(super) struct ColliderRig {
    pub slot: usize,
    pub form: ColliderForm,
}

/// A collider that is no part of the avatar, by its radius. A capsule lies along its anchor's unit Y.
#[derive(Clone, Copy)]
pub enum Guest {
    Sphere(f32),
    Capsule(f32),
}

/// What may differ between the instances of a batch, beside their motion.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub colliders: Vec<ColliderSize>,
    /// For each joint.
    pub hit_radii: Vec<f32>,
}

/// As in [`SpringCollider`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColliderSize {
    pub offset: Vec3,
    pub tail: Vec3,
    pub radius: f32,
}

impl From<&SpringCollider> for ColliderSize {
    fn from(collider: &SpringCollider) -> Self {
        Self {
            offset: collider.offset.as_vec3(),
            tail: collider.tail.as_vec3(),
            radius: collider.radius as f32,
        }
    }
}

impl SpringRig {
    /// For any of the rig's chains, whose collider indices point into `colliders`.
    pub fn new(rig: &Rig, chains: &[Chain], colliders: &[SpringCollider]) -> Self {
        Self::with_guests(rig, chains, colliders, &[])
    }

    /// Every joint collides with the `guests` as well. Their anchors follow the rig's own in each frame.
    pub fn with_guests(
        rig: &Rig,
        chains: &[Chain],
        colliders: &[SpringCollider],
        guests: &[Guest],
    ) -> Self {
        let mut joint_at: Vec<Option<(&Chain, &Joint)>> = vec![None; rig.bones.len()];
        for chain in chains {
            chain.joints.iter().for_each(|joint| joint_at[joint.node] = Some((chain, joint)));
        }
        let read = colliders
            .iter()
            .map(|collider| collider.node)
            .chain(chains.iter().filter_map(|c| c.center));
        let read: Vec<usize> = read.collect();
        let moved = link_order(rig, chains, &read);
        let parents = moved.iter().map(|&node| rig.bones[node].parent);
        let mut anchors: Vec<Option<usize>> =
            parents.chain(read.iter().copied().map(Some)).collect();
        let mut link_of = vec![None; rig.bones.len()];
        moved.iter().enumerate().for_each(|(link, &node)| link_of[node] = Some(link));
        anchors.retain(|anchor| anchor.is_none_or(|node| link_of[node].is_none()));
        anchors.sort_unstable();
        anchors.dedup();
        let slot = |node: Option<usize>| match node.and_then(|node| link_of[node]) {
            Some(link) => anchors.len() + guests.len() + link,
            None => anchors.partition_point(|anchor| *anchor < node),
        };

        let (mut links, mut joints, mut hit_radii) = (Vec::<Link>::new(), Vec::new(), Vec::new());
        for &node in &moved {
            let bone = &rig.bones[node];
            let mut link = Link {
                parent_slot: slot(bone.parent),
                rest: bone.local,
                joint: None,
                carries: vec![],
            };
            let length =
                |joint: &Joint| bone.world.transform_vector3(joint.tail.as_vec3()).length();
            if let Some((chain, joint)) =
                joint_at[node].filter(|(_, joint)| length(joint) > SHORTEST_TAIL)
            {
                let in_chain = |above: &usize| {
                    joint_at[*above].is_some_and(|(other, _)| std::ptr::eq(other, chain))
                };
                let previous = rig
                    .lineage(node)
                    .skip(1)
                    .filter(in_chain)
                    .find_map(|above| links[link_of[above]?].joint);
                let axis = joint.tail.normalize().as_vec3();
                link.joint = Some(joints.len());
                hit_radii.push(joint.hit_radius as f32);
                joints.push(JointRig {
                    node,
                    tail: joint.tail.as_vec3(),
                    axis,
                    across: axis.any_orthonormal_vector(),
                    length: length(joint),
                    lag_slot: joint
                        .tail_node
                        .filter(|_| rig.has_lagging_lengths)
                        .map(|_| slot(Some(node))),
                    stiffness: joint.stiffness as f32,
                    inertia: (1.0 - joint.drag) as f32,
                    gravity: joint.gravity.as_vec3(),
                    center_slot: chain.center.map(|center| slot(Some(center))),
                    previous,
                    colliders: chain
                        .colliders
                        .iter()
                        .copied()
                        .chain((colliders.len()..).take(guests.len()))
                        .collect(),
                });
            }
            links.push(link);
        }
        for (index, collider) in colliders.iter().enumerate() {
            link_of[collider.node].into_iter().for_each(|link| links[link].carries.push(index));
        }
        let mut tuning =
            Tuning { colliders: colliders.iter().map(ColliderSize::from).collect(), hit_radii };
        let mut colliders: Vec<ColliderRig> = colliders
            .iter()
            .map(|c| ColliderRig { slot: slot(Some(c.node)), form: c.form })
            .collect();
        for (slot, guest) in (anchors.len()..).zip(guests) {
            let (form, tail, radius) = match *guest {
                Guest::Sphere(radius) => (ColliderForm::Sphere, Vec3::ZERO, radius),
                Guest::Capsule(radius) => (ColliderForm::Capsule, Vec3::Y, radius),
            };
            colliders.push(ColliderRig { slot, form });
            tuning.colliders.push(ColliderSize { offset: Vec3::ZERO, tail, radius });
        }
        Self { anchors, guests: guests.len(), links, joints, colliders, tuning }
    }

    /// With every bone at its rest length.
    pub fn pinned(mut self) -> Self {
        self.joints.iter_mut().for_each(|joint| joint.lag_slot = None);
        self
    }

    pub fn joint_count(&self) -> usize {
        self.joints.len()
    }

    pub fn joint_node(&self, joint: usize) -> usize {
        self.joints[joint].node
    }

    /// Each anchor's node, or `None` for the avatar's root.
    pub fn anchors(&self) -> &[Option<usize>] {
        &self.anchors
    }

    pub fn anchor_count(&self) -> usize {
        self.anchors.len() + self.guests
    }

    /// One frame of a drive.
    pub fn anchors_in(&self, pose: &FinalPose) -> impl Iterator<Item = Affine3A> {
        self.anchors
            .iter()
            .map(|anchor| anchor.map_or_else(|| pose.root(), |node| pose.world(node)))
    }

    /// Gives the pose one frame of turns.
    pub fn apply(&self, turns: &[Quat], pose: &mut FinalPose) {
        pose.sway(self.joints.iter().map(|joint| joint.node).zip(turns.iter().copied()));
    }
}

/// The swaying nodes on the way to a joint or to a node that is `read`. Those on the way to the latter
/// come first, so that other chains meet their colliders where they are now.
fn link_order(rig: &Rig, chains: &[Chain], read: &[usize]) -> Vec<usize> {
    let mut urgency = vec![0_u8; rig.bones.len()];
    chains.iter().flat_map(|chain| &chain.joints).for_each(|joint| urgency[joint.node] = 1);
    read.iter().for_each(|&node| urgency[node] = 2);
    for &node in rig.swaying.iter().rev() {
        if let Some(parent) = rig.bones[node].parent {
            urgency[parent] = urgency[parent].max(urgency[node]);
        }
    }
    let mut order: Vec<usize> =
        rig.swaying.iter().copied().filter(|&node| urgency[node] > 0).collect();
    order.sort_by_key(|&node| std::cmp::Reverse(urgency[node]));
    order
}
