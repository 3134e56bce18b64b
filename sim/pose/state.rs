//! A pose in the making, and a finished one.

use glam::{Affine3A, Quat, Vec3};

use super::root::RootKey;
use super::{LocalRotation, Rig, WorldRotation};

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

    pub(super) fn root(&self) -> Root {
        self.root
    }

    pub(super) fn set_root(&mut self, root: Root, _: &RootKey) {
        self.root = root;
    }

    /// `by` is in world space.
    pub(super) fn move_hips(&mut self, by: Vec3, _: &RootKey) {
        let above = self
            .rig
            .lineage(self.rig.hips)
            .skip(1)
            .fold(Affine3A::IDENTITY, |below, at| self.local(at) * below);
        self.hips += above.inverse().transform_vector3(self.root.rotation.inverse() * by);
    }

    /// Turns a node about the world's axes.
    pub(super) fn turn(&mut self, node: usize, turn: Quat) {
        self.set_orientation(node, self.orientation(node).turned(turn));
    }

    pub(super) fn set_orientation(&mut self, node: usize, orientation: WorldRotation) {
        self.set_rotation(node, orientation.under(self.parent_orientation(node)));
    }

    pub fn position(&self, node: usize) -> Vec3 {
        let below_root = |point, at| self.local(at).transform_point3(point);
        self.root.position
            + self.root.rotation * self.rig.lineage(node).fold(Vec3::ZERO, below_root)
    }

    pub fn orientation(&self, node: usize) -> WorldRotation {
        let in_root = self
            .rig
            .lineage(node)
            .fold(Quat::IDENTITY, |below, at| self.rotations[at].quat() * below);
        WorldRotation::IDENTITY.turned(self.root.rotation * in_root)
    }

    pub fn parent_orientation(&self, node: usize) -> WorldRotation {
        let root = WorldRotation::IDENTITY.turned(self.root.rotation);
        self.rig.bones[node].parent.map_or(root, |parent| self.orientation(parent))
    }

    #[inline]
    fn local(&self, node: usize) -> Affine3A {
        let (bone, rotation) = (&self.rig.bones[node], self.rotations[node]);
        let translation = if node == self.rig.hips { self.hips } else { bone.translation };
        if rotation == bone.rotation {
            return Affine3A { translation: translation.into(), ..bone.local };
        }
        Affine3A::from_scale_rotation_translation(bone.scale, rotation.quat(), translation)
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

    pub(super) fn unconstrained(pose: Pose<'a>) -> Self {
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
