//! Springs laid out for stepping.
//!
//! In: a skeleton, some of its chains, and their colliders. Out: flat lists that a step goes through once,
//! parents first. Every matrix that a step needs has a *slot*: first the *anchors*, which the pose gives, then
//! the *links*, which are the nodes that springs move. A link is a joint, or is carried along by one.

use forge_asset::avatar::{Chain, ColliderForm, SpringCollider, SpringJoint, VrmVersion};
use glam::{Affine3A, Quat, Vec3};

use crate::pose::{FinalPose, Rig, Runtime};

/// A joint with a shorter tail has no direction, and stays as it is. In metres: about the least length
/// that [`TINY`](super::thresholds::TINY) leaves alone.
const SHORTEST_TAIL: f32 = 1e-6;

pub struct SpringRig {
    anchors: Vec<Option<usize>>,
    external_count: usize,
    /// Parents first.
    pub(super) links: Vec<Link>,
    pub(super) joints: Vec<JointRig>,
    pub(super) colliders: Vec<ColliderRig>,
    pub(super) runtime: Runtime,
    /// As the file has it.
    pub tuning: Tuning,
}

pub(super) struct Link {
    pub parent_slot: usize,
    /// In its parent's axes.
    pub rest: Affine3A,
    pub joint: Option<usize>,
    /// The colliders that move with it.
    pub carries: Vec<usize>,
}

pub(super) struct JointRig {
    pub node: usize,
    /// The tail in the joint's axes, its direction, and an axis at right angles for a half turn.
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
pub enum ExternalCollider {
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

impl SpringRig {
    /// For any of the rig's chains, whose collider indices point into `colliders`.
    pub fn new(rig: &Rig, chains: &[Chain], colliders: &[SpringCollider]) -> Self {
        Self::with_external(rig, chains, colliders, &[])
    }

    /// Every joint collides with the `external` ones as well. Their anchors follow the rig's own in each frame.
    pub fn with_external(
        rig: &Rig,
        chains: &[Chain],
        colliders: &[SpringCollider],
        external: &[ExternalCollider],
    ) -> Self {
        let slots = Slots::new(rig, chains, colliders, external.len());
        let mut springs = Self {
            anchors: slots.anchors.clone(),
            external_count: external.len(),
            links: Vec::new(),
            joints: Vec::new(),
            colliders: Vec::new(),
            runtime: rig.runtime,
            tuning: Tuning { colliders: Vec::new(), hit_radii: Vec::new() },
        };
        springs.add_links(rig, chains, &slots);
        for collider in colliders {
            springs.add_collider(rig, collider, &slots);
        }
        for (slot, &collider) in (slots.anchors.len()..).zip(external) {
            springs.add_external(collider, slot);
        }
        springs
    }

    fn add_links(&mut self, rig: &Rig, chains: &[Chain], slots: &Slots) {
        // By node: the index of its chain, and its joint.
        let mut joint_at: Vec<Option<(usize, &SpringJoint)>> = vec![None; rig.bones.len()];
        for (index, chain) in chains.iter().enumerate() {
            chain.joints.iter().for_each(|joint| joint_at[joint.node] = Some((index, joint)));
        }
        for &node in &slots.link_nodes {
            let bone = &rig.bones[node];
            let mut link = Link {
                parent_slot: slots.of(bone.parent),
                rest: bone.local,
                joint: None,
                carries: Vec::new(),
            };
            if let Some((chain, joint)) = joint_at[node]
                && rest_length(rig, joint) > SHORTEST_TAIL
            {
                let is_in_chain =
                    |&above: &usize| joint_at[above].is_some_and(|(it, _)| it == chain);
                let mut above = rig.lineage(node).skip(1).filter(is_in_chain);
                let previous = above.find_map(|node| self.links[slots.link_of[node]?].joint);
                link.joint = Some(self.joints.len());
                self.joints.push(JointRig::new(rig, &chains[chain], joint, previous, slots));
                self.tuning.hit_radii.push(joint.hit_radius as f32 * rig.hit_scale(node));
            }
            self.links.push(link);
        }
    }

    fn add_collider(&mut self, rig: &Rig, collider: &SpringCollider, slots: &Slots) {
        if let Some(link) = slots.link_of[collider.node] {
            self.links[link].carries.push(self.colliders.len());
        }
        self.colliders
            .push(ColliderRig { slot: slots.of(Some(collider.node)), form: collider.form });
        self.tuning.colliders.push(ColliderSize {
            offset: collider.offset.as_vec3(),
            tail: collider.tail.as_vec3(),
            radius: collider.radius as f32 * rig.collider_scale(collider.node),
        });
    }

    fn add_external(&mut self, collider: ExternalCollider, slot: usize) {
        let (form, tail, radius) = match collider {
            ExternalCollider::Sphere(radius) => (ColliderForm::Sphere, Vec3::ZERO, radius),
            ExternalCollider::Capsule(radius) => (ColliderForm::Capsule, Vec3::Y, radius),
        };
        self.joints.iter_mut().for_each(|joint| joint.colliders.push(self.colliders.len()));
        self.colliders.push(ColliderRig { slot, form });
        self.tuning.colliders.push(ColliderSize { offset: Vec3::ZERO, tail, radius });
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
        self.anchors.len() + self.external_count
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

impl JointRig {
    fn new(
        rig: &Rig,
        chain: &Chain,
        joint: &SpringJoint,
        previous: Option<usize>,
        slots: &Slots,
    ) -> Self {
        let axis = joint.tail.normalize().as_vec3();
        let lags = rig.runtime == Runtime::ThreeVrm && joint.tail_node.is_some();
        let is_in_unity = rig.runtime == Runtime::UniVrm && rig.avatar.version == VrmVersion::Zero;
        Self {
            node: joint.node,
            tail: joint.tail.as_vec3(),
            axis,
            across: axis.any_orthonormal_vector(),
            length: rest_length(rig, joint),
            lag_slot: lags.then(|| slots.of(Some(joint.node))),
            stiffness: joint.stiffness as f32,
            inertia: (1.0 - joint.drag) as f32,
            gravity: joint.gravity.as_vec3()
                * if is_in_unity { Vec3::new(1.0, 1.0, -1.0) } else { Vec3::ONE },
            center_slot: chain.center.map(|center| slots.of(Some(center))),
            previous,
            colliders: chain.colliders.clone(),
        }
    }
}

/// In world space.
fn rest_length(rig: &Rig, joint: &SpringJoint) -> f32 {
    rig.bones[joint.node].world.transform_vector3(joint.tail.as_vec3()).length()
}

/// Which node has which slot.
struct Slots {
    /// Ascending.
    anchors: Vec<Option<usize>>,
    /// Past the anchors of the rig and of the external colliders.
    first_link: usize,
    link_nodes: Vec<usize>,
    /// By node.
    link_of: Vec<Option<usize>>,
}

impl Slots {
    fn new(rig: &Rig, chains: &[Chain], colliders: &[SpringCollider], external: usize) -> Self {
        let centers = chains.iter().filter_map(|chain| chain.center);
        let read: Vec<usize> = colliders.iter().map(|it| it.node).chain(centers).collect();
        let link_nodes = link_order(rig, chains, &read);
        let mut link_of = vec![None; rig.bones.len()];
        link_nodes.iter().enumerate().for_each(|(link, &node)| link_of[node] = Some(link));

        // The pose must give whatever is needed and is no link.
        let parents = link_nodes.iter().map(|&node| rig.bones[node].parent);
        let mut anchors: Vec<Option<usize>> = parents.chain(read.into_iter().map(Some)).collect();
        anchors.retain(|anchor| anchor.is_none_or(|node| link_of[node].is_none()));
        anchors.sort_unstable();
        anchors.dedup();
        Self { first_link: anchors.len() + external, anchors, link_nodes, link_of }
    }

    /// `None` is the avatar's root.
    fn of(&self, node: Option<usize>) -> usize {
        match node.and_then(|node| self.link_of[node]) {
            Some(link) => self.first_link + link,
            None => self.anchors.partition_point(|anchor| *anchor < node),
        }
    }
}

/// Why a node is stepped, the first to be stepped first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// It is on the way to a collider or a `center`, which other chains should meet where it is now.
    Read,
    /// It is on the way to a joint.
    SpringJoint,
    Unneeded,
}

/// The swaying nodes on the way to a joint or to a node that is `read`, parents first.
fn link_order(rig: &Rig, chains: &[Chain], read: &[usize]) -> Vec<usize> {
    let mut needs = vec![Need::Unneeded; rig.bones.len()];
    chains
        .iter()
        .flat_map(|chain| &chain.joints)
        .for_each(|joint| needs[joint.node] = Need::SpringJoint);
    read.iter().for_each(|&node| needs[node] = Need::Read);
    for &node in rig.swaying.iter().rev() {
        if let Some(parent) = rig.bones[node].parent {
            needs[parent] = needs[parent].min(needs[node]);
        }
    }
    let mut order = rig.swaying.clone();
    order.retain(|&node| needs[node] != Need::Unneeded);
    order.sort_by_key(|&node| needs[node]);
    order
}
