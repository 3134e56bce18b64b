//! A pose in the making, and a finished one. Both hold local rotations, and give world transforms by
//! forward kinematics.

use std::ops::{Deref, DerefMut};

use glam::{Affine3A, Quat, Vec3};

use super::rig::Rig;
use super::rotation::{LocalRotation, WorldRotation};

/// A frame before S4. It holds no constraint's output, so no earlier stage can read one.
#[derive(Clone)]
pub struct Pose<'a> {
    pub rig: &'a Rig,
    rotations: Vec<LocalRotation>,
    /// In the axes of the hips' parent.
    hips: Vec3,
    root: Root,
}

/// Where the whole file stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Root {
    pub position: Vec3,
    pub rotation: Quat,
}

impl<'a> Pose<'a> {
    pub fn rest(rig: &'a Rig) -> Self {
        Self::sampled(rig, rig.bones[rig.hips].translation)
    }

    /// The start of S0, which is the one stage that gives the hips a translation of their own.
    pub(crate) fn sampled(rig: &'a Rig, hips: Vec3) -> Self {
        let rotations = rig.bones.iter().map(|bone| bone.rotation).collect();
        Self { rig, rotations, hips, root: Root::default() }
    }

    pub fn rotation(&self, node: usize) -> LocalRotation {
        self.rotations[node]
    }

    pub fn set_rotation(&mut self, node: usize, rotation: LocalRotation) {
        self.rotations[node] = rotation;
    }

    pub(crate) fn root(&self) -> Root {
        self.root
    }

    /// Turns a node about the world's axes.
    pub(crate) fn turn(&mut self, node: usize, turn: Quat) {
        self.set_orientation(node, self.orientation(node).turned(turn));
    }

    pub(crate) fn set_orientation(&mut self, node: usize, orientation: WorldRotation) {
        self.set_rotation(node, orientation.under(self.parent_orientation(node)));
    }

    /// In world space.
    pub fn position(&self, node: usize) -> Vec3 {
        let below_root = |point, at| self.local(at).transform_point3(point);
        self.root.position
            + self.root.rotation * self.rig.lineage(node).fold(Vec3::ZERO, below_root)
    }

    pub fn orientation(&self, node: usize) -> WorldRotation {
        let in_parent = |below, at: usize| self.rotations[at].quat() * below;
        let in_root = self.rig.lineage(node).fold(Quat::IDENTITY, in_parent);
        WorldRotation::IDENTITY.turned(self.root.rotation * in_root)
    }

    pub fn parent_orientation(&self, node: usize) -> WorldRotation {
        let root = WorldRotation::IDENTITY.turned(self.root.rotation);
        self.rig.bones[node].parent.map_or(root, |parent| self.orientation(parent))
    }

    /// From the node's axes to its parent's.
    #[inline]
    fn local(&self, node: usize) -> Affine3A {
        let bone = &self.rig.bones[node];
        let rotation = self.rotations[node];
        let translation = if node == self.rig.hips { self.hips } else { bone.translation };
        if rotation == bone.rotation {
            return Affine3A { translation: translation.into(), ..bone.local };
        }
        Affine3A::from_scale_rotation_translation(bone.scale, rotation.quat(), translation)
    }
}

/// A pose whose root and hips may still move. Only the owner of a pose can make one, so a stage that is lent
/// a `&mut Pose` can turn bones and nothing else.
pub struct MovablePose<'a>(Pose<'a>);

impl<'a> MovablePose<'a> {
    pub fn new(pose: Pose<'a>, root: Root) -> Self {
        Self(Pose { root, ..pose })
    }

    /// `by` is in world space.
    pub fn move_root(&mut self, by: Vec3) {
        self.0.root.position += by;
    }

    /// `by` is in world space.
    pub fn move_hips(&mut self, by: Vec3) {
        let pose = &mut self.0;
        let ancestors = pose.rig.lineage(pose.rig.hips).skip(1);
        let parent_to_root = ancestors.fold(Affine3A::IDENTITY, |below, at| pose.local(at) * below);
        pose.hips += parent_to_root.inverse().transform_vector3(pose.root.rotation.inverse() * by);
    }

    pub fn into_pose(self) -> Pose<'a> {
        self.0
    }
}

impl<'a> Deref for MovablePose<'a> {
    type Target = Pose<'a>;

    fn deref(&self) -> &Pose<'a> {
        &self.0
    }
}

impl<'a> DerefMut for MovablePose<'a> {
    fn deref_mut(&mut self) -> &mut Pose<'a> {
        &mut self.0
    }
}

/// A frame after S4. Only springs can still change it.
pub struct FinalPose<'a> {
    pose: Pose<'a>,
    /// Of swaying nodes, valid only after [`FinalPose::sway`].
    world: Vec<Affine3A>,
}

impl<'a> FinalPose<'a> {
    /// The file as it is.
    pub fn rest(rig: &'a Rig) -> Self {
        Self::unconstrained(Pose::rest(rig))
    }

    pub(crate) fn unconstrained(pose: Pose<'a>) -> Self {
        let mut rest = Self::of(pose);
        rest.sway([]);
        rest
    }

    pub(super) fn of(pose: Pose<'a>) -> Self {
        let rig = pose.rig;
        let mut finished = Self { world: vec![Affine3A::IDENTITY; rig.bones.len()], pose };
        finished.place(&rig.posed);
        finished
    }

    /// Turns each of the given joints from its rest, and places all swaying nodes.
    pub fn sway(&mut self, turns: impl IntoIterator<Item = (usize, Quat)>) {
        let rig = self.pose.rig;
        for (node, turn) in turns {
            self.pose.set_rotation(node, rig.bones[node].rotation.then(turn));
        }
        self.place(&rig.swaying);
    }

    pub fn world(&self, node: usize) -> Affine3A {
        self.world[node]
    }

    /// For every node.
    pub fn worlds(&self) -> &[Affine3A] {
        &self.world
    }

    /// From the node's rest, in its own axes.
    pub fn turn(&self, node: usize) -> Quat {
        self.pose.rig.bones[node].rotation.quat().inverse() * self.pose.rotations[node].quat()
    }

    /// What nodes without a parent hang from.
    pub fn root(&self) -> Affine3A {
        Affine3A::from_rotation_translation(self.pose.root.rotation, self.pose.root.position)
    }

    /// For every node.
    pub fn orientations(&self) -> Vec<WorldRotation> {
        let Pose { rig, rotations, root, .. } = &self.pose;
        let root = WorldRotation::IDENTITY.turned(root.rotation);
        let mut all = vec![root; rig.bones.len()];
        for &node in rig.posed.iter().chain(&rig.swaying) {
            all[node] = rig.bones[node].parent.map_or(root, |parent| all[parent]) * rotations[node];
        }
        all
    }

    fn place(&mut self, nodes: &[usize]) {
        let root = self.root();
        for &node in nodes {
            let above =
                self.pose.rig.bones[node].parent.map_or(&root, |parent| &self.world[parent]);
            self.world[node] = *above * self.pose.local(node);
        }
    }
}
