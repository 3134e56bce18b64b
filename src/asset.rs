//! The immutable model that every command starts from: in metres, with every index in range.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use smallvec::SmallVec;

use crate::Collider;
use crate::avatar::Avatar;
use crate::document::Document;
use crate::geometry::{Aabb, Mesh};
use crate::physics::Body;

pub struct Asset {
    pub nodes: Vec<Node>,
    /// The visible meshes of all scenes, in node order.
    pub pieces: Vec<Piece>,
    pub colliders: Vec<Collider>,
    /// In node order.
    pub bodies: Vec<Body>,
    pub avatar: Option<Avatar>,
    /// What was skipped or repaired on the way in.
    pub warnings: Vec<String>,
    pub(crate) default_scene: usize,
    pub(crate) document: Document,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// Empty where the node has none.
    pub name: String,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub local: Transform,
    pub world: DAffine3,
    /// The product of the rotations down to the node.
    pub orientation: DQuat,
    /// The default scene if that holds the node, else the first that does.
    pub scene: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Transform {
    pub const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// This transform after `inner`. Together they must not shear.
    pub fn holding(&self, inner: &Self) -> Self {
        if *inner == Self::IDENTITY {
            return *self;
        }
        let (scale, rotation, translation) =
            (self.affine() * inner.affine()).to_scale_rotation_translation();
        Self { translation, rotation: rotation.normalize(), scale }
    }

    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// One placed copy of a visible mesh.
#[derive(Clone)]
pub struct Piece {
    pub node: usize,
    /// Its number among the node's GPU instances, and its place under the node.
    pub instance: Option<(usize, Transform)>,
    /// At rest, in the piece's own axes. Copies of one mesh share the allocation.
    pub mesh: Arc<Mesh>,
    pub world: DAffine3,
    /// Of the box round the used vertices, in the piece's own axes, at its world scale.
    pub diagonal: f64,
    pub skin: Option<Arc<Skin>>,
    pub is_morphed: bool,
}

impl Piece {
    pub(crate) fn diagonal_of(bounds: &Aabb, world: &DAffine3) -> f64 {
        let scale = DVec3::from([0, 1, 2].map(|axis| world.matrix3.col(axis).length()));
        (bounds.size() * scale).length()
    }

    /// False for a mesh of points or lines, or one that is scaled to nothing.
    pub fn has_surface(&self) -> bool {
        self.mesh.placed(self.world).next().is_some()
    }
}

pub struct Skin {
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<(usize, DAffine3)>,
    /// For each vertex of the piece's mesh, before skinning.
    pub bind_positions: Vec<DVec3>,
    /// For each vertex: indices into `joints`, with weights that sum to one.
    pub influences: Vec<SmallVec<[(u32, f32); 4]>>,
}

impl Asset {
    /// The node's name, or its index where it has none.
    pub fn label(&self, node: usize) -> String {
        let name = &self.nodes[node].name;
        if name.is_empty() { node.to_string() } else { name.clone() }
    }

    /// Whether the default scene holds the node.
    pub fn is_shown(&self, node: usize) -> bool {
        self.nodes[node].scene == Some(self.default_scene)
    }

    pub fn scene_of(&self, piece: &Piece) -> usize {
        self.nodes[piece.node].scene.unwrap_or(self.default_scene)
    }

    /// The node's art, or one instance of it.
    pub fn piece_at(&self, node: usize) -> Option<&Piece> {
        self.pieces
            .binary_search_by_key(&node, |piece| piece.node)
            .ok()
            .map(|index| &self.pieces[index])
    }

    /// The node, then its ancestors.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&below| self.nodes[below].parent)
    }

    /// Whether forge has cooked the file.
    pub fn is_cooked(&self) -> bool {
        self.colliders.iter().any(|collider| collider.provenance.is_some())
            || self.avatar.as_ref().is_some_and(|avatar| avatar.is_fitted)
    }

    /// Every node, parents before their children.
    pub fn top_down(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.nodes.len());
        let roots = (0..self.nodes.len()).rev().filter(|&node| self.nodes[node].parent.is_none());
        let mut pending: Vec<usize> = roots.collect();
        while let Some(node) = pending.pop() {
            order.push(node);
            pending.extend(self.nodes[node].children.iter().rev());
        }
        order
    }
}
