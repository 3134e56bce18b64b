//! An avatar's skeleton at rest, in f32.

use std::collections::BTreeMap;

use forge_asset::avatar::{Avatar, VrmVersion};
use forge_asset::{Asset, Node};
use glam::{Affine3A, DVec3, Quat, Vec3};

use super::rotation::LocalRotation;
use super::runtime::Runtime;
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Rig {
    pub avatar: Avatar,
    pub bones: Vec<Bone>,
    pub hips: usize,
    pub runtime: Runtime,
    /// The nodes that no spring moves, parents first.
    pub(crate) posed: Vec<usize>,
    /// Spring joints and all below them, parents first.
    pub swaying: Vec<usize>,
}

/// Any node of the file, at rest.
#[derive(Clone)]
pub struct Bone {
    pub label: String,
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub rotation: LocalRotation,
    pub scale: Vec3,
    pub local: Affine3A,
    pub world: Affine3A,
    /// In world space.
    pub orientation: Quat,
}

impl Bone {
    fn new(node: &Node, label: String) -> Self {
        let translation = node.local.translation.as_vec3();
        let rotation = node.local.rotation.as_quat();
        let scale = node.local.scale.as_vec3();
        Self {
            label,
            parent: node.parent,
            translation,
            rotation: LocalRotation::new(rotation),
            scale,
            local: Affine3A::from_scale_rotation_translation(scale, rotation, translation),
            world: node.world.as_affine3a(),
            orientation: node.orientation.as_quat(),
        }
    }
}

impl Rig {
    pub fn new(asset: &Asset) -> Result<Self> {
        Ok(Self::of_avatar(asset, asset.avatar.clone().ok_or(Error::NotAnAvatar)?))
    }

    /// For an asset that does not say which its bones are.
    pub(crate) fn of_avatar(asset: &Asset, avatar: Avatar) -> Self {
        let bone = |(index, node)| Bone::new(node, asset.label(index));
        let mut sways = vec![false; asset.nodes.len()];
        avatar.joints().for_each(|joint| sways[joint.node] = true);
        let order = asset.top_down();
        for &node in &order {
            sways[node] |= asset.nodes[node].parent.is_some_and(|parent| sways[parent]);
        }
        let (swaying, posed) = order.into_iter().partition(|&node| sways[node]);
        Self {
            bones: asset.nodes.iter().enumerate().map(bone).collect(),
            hips: avatar.hips(),
            runtime: Runtime::default(),
            avatar,
            posed,
            swaying,
        }
    }

    /// The node, then its ancestors.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&below| self.bones[below].parent)
    }

    /// The node itself if it is a humanoid bone, else the nearest ancestor that is.
    pub fn humanoid_above(&self, node: usize) -> Option<usize> {
        self.lineage(node).find(|above| self.avatar.humanoid.values().any(|bone| bone == above))
    }

    /// From a humanoid bone to the next, at rest. Zero for the head and for a last bone.
    pub fn bone_span(&self, bone: usize) -> DVec3 {
        if Some(bone) == self.avatar.bone("head") {
            return DVec3::ZERO;
        }
        let at_rest = |node: usize| self.bones[node].world.translation.as_dvec3();
        let is_next = |&node: &usize| {
            self.bones[node].parent.and_then(|parent| self.humanoid_above(parent)) == Some(bone)
        };
        let next = self.avatar.humanoid.values().copied().filter(is_next);
        let spans = next.map(|node| at_rest(node) - at_rest(bone));
        // Of several, the one on the body's midline carries this one on.
        spans.min_by(|a, b| a.x.abs().total_cmp(&b.x.abs())).unwrap_or_default()
    }

    /// The node itself if no spring moves it, else the nearest such ancestor.
    pub fn posed_above(&self, node: usize) -> Option<usize> {
        self.lineage(node).find(|above| !self.swaying.contains(above))
    }

    /// The height of the hips, as a share of an adult's. Lengths that suit an adult are multiplied by it.
    pub fn stature(&self) -> f32 {
        const ADULT_HIPS: f32 = 0.9;
        let at = |bone: &str| Some(self.bones[self.avatar.bone(bone)?].world.translation);
        let hips = self.bones[self.hips].world.translation;
        // A figure with stubby legs is as wide as its trunk is long.
        let trunk = at("head").map_or(0.0, |head| head.distance(hips));
        (hips.y.abs().max(1.5 * trunk) / ADULT_HIPS).max(1e-3)
    }

    pub fn played_in(&self, runtime: Runtime) -> Self {
        Self { runtime, ..self.clone() }
    }

    /// What the runtime multiplies the radius of a collider on `node` by.
    pub fn collider_scale(&self, node: usize) -> f32 {
        let axes = self.bones[node].world.matrix3;
        let greatest = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        if self.runtime == Runtime::UniVrm { greatest } else { 1.0 }
    }

    /// Likewise for the hit radius of a joint.
    pub fn hit_scale(&self, node: usize) -> f32 {
        if self.avatar.version == VrmVersion::Zero { self.collider_scale(node) } else { 1.0 }
    }

    /// Whether the node is a forearm, or below one.
    pub fn is_on_forearm(&self, node: usize) -> bool {
        let forearms = ["leftLowerArm", "rightLowerArm"].map(|name| self.avatar.bone(name));
        self.lineage(node).any(|above| forearms.contains(&Some(above)))
    }

    /// Adds a copy of `root` and of all that is under it, in the same place at rest, as swaying nodes under `bone`.
    /// Returns the copy of each.
    pub fn add_swaying_copy(&mut self, root: usize, bone: usize) -> BTreeMap<usize, usize> {
        let mut copies = BTreeMap::new();
        let is_copied = |&node: &usize| self.lineage(node).any(|above| above == root);
        for node in Vec::from_iter(self.swaying.iter().copied().filter(is_copied)) {
            let mut copy = self.bones[node].clone();
            copy.parent =
                copy.parent.and_then(|parent| copies.get(&parent).copied()).or(Some(bone));
            if node == root {
                copy.local = self.bones[bone].world.inverse() * copy.world;
                let (scale, rotation, translation) = copy.local.to_scale_rotation_translation();
                (copy.scale, copy.rotation, copy.translation) =
                    (scale, LocalRotation::new(rotation), translation);
            }
            copies.insert(node, self.bones.len());
            self.swaying.push(self.bones.len());
            self.bones.push(copy);
        }
        copies
    }

    pub fn without_colliders(&self) -> Self {
        let mut rig = self.clone();
        rig.avatar.chains.iter_mut().for_each(|chain| chain.colliders.clear());
        rig
    }

    /// Every humanoid, constrained and spring node, ascending.
    pub fn traced_nodes(&self) -> Vec<usize> {
        let mut nodes: Vec<usize> = self.avatar.humanoid.values().copied().collect();
        nodes.extend(self.avatar.constraints.iter().map(|constraint| constraint.node));
        nodes.extend(
            self.avatar.joints().flat_map(|joint| [Some(joint.node), joint.tail_node]).flatten(),
        );
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }
}
