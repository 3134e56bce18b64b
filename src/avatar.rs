//! VRM 0.x and 1.0 in one model. Everything is in the file's own axes.

use std::collections::BTreeMap;

use forge_geometry::nearest_on_segment;
use glam::{DAffine3, DVec3};

/// How the name of a node starts that forge has added to hold VRM 0.x colliders.
pub const HOLDER_PREFIX: &str = "forge_colliders_";
/// Likewise for a joint that forge has added.
pub const TWIN_PREFIX: &str = "forge_joint_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VrmVersion {
    /// Faces −Z.
    Zero,
    /// Faces +Z.
    One,
}

#[derive(Clone, Debug)]
pub struct Avatar {
    pub version: VrmVersion,
    /// Nodes by their VRM 1.0 bone names. `hips` is always there.
    pub humanoid: BTreeMap<String, usize>,
    /// No node is a joint twice.
    pub chains: Vec<Chain>,
    pub colliders: Vec<SpringCollider>,
    /// Each comes after those whose results it reads.
    pub constraints: Vec<Constraint>,
    /// Whether forge has changed its spring colliders.
    pub is_fitted: bool,
}

impl Avatar {
    pub fn bone(&self, name: &str) -> Option<usize> {
        self.humanoid.get(name).copied()
    }

    pub fn hips(&self) -> usize {
        self.humanoid["hips"]
    }

    /// The sign of Z in front, and of X to the left.
    pub fn facing(&self) -> f64 {
        if self.version == VrmVersion::Zero { -1.0 } else { 1.0 }
    }

    /// A made collider is held to the larger of the flesh on its bone and 1.25 times the authored one.
    pub fn largest_made_radius(&self, node: usize, flesh: f64) -> f64 {
        let authored = self
            .colliders
            .iter()
            .filter(|c| c.node == node && c.is_solid() && c.authored_entry.is_some());
        authored.map(|collider| 1.25 * collider.radius).fold(flesh, f64::max)
    }

    pub fn joints(&self) -> impl Iterator<Item = &SpringJoint> {
        self.chains.iter().flat_map(|chain| &chain.joints)
    }
}

/// A 1.0 spring, or all that sways under one root of a 0.x bone group.
#[derive(Clone, Debug)]
pub struct Chain {
    /// The spring's or bone group's name, or else its index.
    pub name: String,
    /// What people know it by: its name or its first joint's, and what tells it from others of that name.
    pub subject: String,
    /// Its subject in release 0.2, by which stored waivers and records may know it.
    pub older_subject: String,
    /// Whether forge added it.
    pub is_twin: bool,
    /// The index of the spring or bone group.
    pub entry: usize,
    /// Parents before children; never empty.
    pub joints: Vec<SpringJoint>,
    /// Motion of this node gives the chain no inertia.
    pub center: Option<usize>,
    /// Indices into [`Avatar::colliders`], in the order in which they push.
    pub colliders: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct SpringJoint {
    pub node: usize,
    /// Its index among a 1.0 spring's `joints`.
    pub entry: usize,
    /// `None` for a 0.x leaf.
    pub tail_node: Option<usize>,
    /// In the joint's axes.
    pub tail: DVec3,
    pub hit_radius: f64,
    /// The hit radius before any fit.
    pub authored_radius: f64,
    pub stiffness: f64,
    pub drag: f64,
    /// Direction times power, in world space.
    pub gravity: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpringCollider {
    pub node: usize,
    pub form: ColliderForm,
    /// In the node's axes.
    pub offset: DVec3,
    /// A capsule's other end, a sphere's `offset`, or a plane's normal.
    pub tail: DVec3,
    /// In world space, unless the runtime scales it.
    pub radius: f64,
    /// Its index among a 1.0 file's colliders, or that of its group in 0.x; `None` for one that forge made.
    pub authored_entry: Option<usize>,
}

impl SpringCollider {
    /// Whether it keeps joints out of a sphere or a capsule.
    pub fn is_solid(&self) -> bool {
        matches!(self.form, ColliderForm::Sphere | ColliderForm::Capsule)
    }

    /// Whether no spring can link one without the other.
    pub fn goes_with(&self, other: &Self) -> bool {
        self == other
            || (self.authored_entry.is_some() && self.authored_entry == other.authored_entry)
    }

    /// A total order, in which those on one node are together.
    pub fn rank(&self) -> (usize, [u64; 3], [u64; 3], u64) {
        let bits = |point: DVec3| point.to_array().map(f64::to_bits);
        (self.node, bits(self.offset), bits(self.tail), self.radius.to_bits())
    }

    /// Both ends of its axis, given its node's world matrix.
    pub fn ends(&self, world: DAffine3) -> [DVec3; 2] {
        [self.offset, self.tail].map(|end| world.transform_point3(end))
    }

    /// From `point` to a sphere's centre or a capsule's axis, when its node is at `world`.
    pub fn distance_to_axis(&self, world: DAffine3, point: DVec3) -> f64 {
        let [from, to] = self.ends(world);
        nearest_on_segment(from, to, point).distance(point)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColliderForm {
    Sphere,
    Capsule,
    /// A sphere or capsule that keeps joints in.
    Container,
    Plane,
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub node: usize,
    pub source: usize,
    pub kind: ConstraintKind,
    pub weight: f64,
}

/// Axes are the constrained node's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstraintKind {
    Roll(DVec3),
    Aim(DVec3),
    Rotation,
}
