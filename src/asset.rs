//! The immutable model that every command starts from: in metres, with every index in range.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use forge_geometry::solid::Inside;
use forge_geometry::{Aabb, Bvh, Mesh, Transform, axis_lengths};
use glam::{DAffine3, DQuat, DVec3};
use smallvec::SmallVec;

use crate::Collider;
use crate::animation::{Animation, NodeAnimation};
use crate::avatar::Avatar;
use crate::joint::Joint;
use crate::physics::{Body, BodyKind};

pub struct Asset {
    pub nodes: Vec<Node>,
    /// The visible meshes of all scenes, in node order.
    pub pieces: Vec<Piece>,
    pub materials: Vec<DrawnMaterial>,
    pub colliders: Vec<Collider>,
    /// The shapes that a cook made for art which is only to sense what enters it.
    pub triggers: Vec<Collider>,
    /// An artist's own, which stand for no art.
    pub authored_triggers: Vec<Collider>,
    /// In node order.
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    /// By node. They are read only where one moves a kinematic body.
    pub animations: Arc<BTreeMap<usize, NodeAnimation>>,
    pub avatar: Option<Avatar>,
    /// What was skipped or repaired on the way in.
    pub warnings: Vec<String>,
    /// The physics in the file that forge does not play, in words.
    pub unsimulated: Vec<String>,
    /// It was read from MJCF or URDF, whose Z is up.
    pub is_robot: bool,
    /// The file says what its unit is, and which way is up, so that neither had to be assumed.
    pub states_unit: bool,
    pub states_up: bool,
    /// In metres: the unit that was taken for a format which does not fix one.
    pub converted_unit: Option<f64>,
    /// Its colliders were taken from another file.
    pub has_adopted_colliders: bool,
    pub default_scene: usize,
    /// By node: the index of the body that is on it, or that follows its animation.
    pub body_at: BTreeMap<usize, usize>,
    pub piece_tree: OnceLock<Bvh>,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// Empty where the node has none.
    pub name: String,
    /// The texts, numbers and truth values among its glTF extras or FBX properties, each as `key=value`.
    pub extras: Vec<String>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub local: Transform,
    pub world: DAffine3,
    /// The product of the rotations down to the node.
    pub orientation: DQuat,
    /// The default scene if that holds the node, else the first that does.
    pub scene: Option<usize>,
    pub animated: Animated,
    /// It is a joint of some skin.
    pub is_joint: bool,
    /// It or a node above it draws another node's art in less detail, and so needs no collider.
    pub is_coarser_level: bool,
    /// The nodes that do so for this one.
    pub coarser_levels: Vec<usize>,
}

#[derive(Clone)]
pub struct DrawnMaterial {
    /// Its name, or its index where it has none.
    pub label: String,
    /// It is blended or masked, as leaves, decals and water are.
    pub is_see_through: bool,
}

/// Consecutive faces of a mesh that have one material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialRun {
    /// An index into [`Asset::materials`].
    pub material: Option<usize>,
    pub faces: usize,
}

/// Tells a piece from the others of its asset, and sorts as they do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PieceId {
    pub node: usize,
    pub part: Option<u32>,
    pub instance: Option<usize>,
}

/// The parts of a node's own transform that some animation changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Animated {
    pub translation: bool,
    pub rotation: bool,
    pub scale: bool,
}

impl Animated {
    pub fn any(self) -> bool {
        self.translation || self.rotation || self.scale
    }
}

/// One placed copy of a visible mesh.
#[derive(Clone)]
pub struct Piece {
    pub node: usize,
    /// Its number among the parts of the node's mesh, if that has been [divided](Asset::divided).
    pub part: Option<u32>,
    /// Its number among the node's GPU instances, and its place under the node.
    pub instance: Option<(usize, Transform)>,
    /// At rest, in the piece's own axes. Copies of one mesh share the allocation.
    pub mesh: Arc<Mesh>,
    /// For each face of the mesh, whether its material is drawn from behind too.
    pub double_sided: Arc<[bool]>,
    /// Together they are the mesh's faces, in order.
    pub materials: Arc<[MaterialRun]>,
    /// A skinned mesh is in world space, whatever its node's transform.
    pub world: DAffine3,
    /// Holds the piece, in world space.
    pub bounds: Aabb,
    /// The node that carries it along: its own or, for a skinned mesh, the one above the skeleton.
    pub anchor: Option<usize>,
    /// Of the box round the used vertices, in the piece's own axes, at its world scale.
    pub diagonal: f64,
    pub skin: Option<Arc<Skin>>,
    pub is_morphed: bool,
    /// What the rules say that its shells hold.
    pub inside: Option<Inside>,
}

impl Piece {
    pub fn id(&self) -> PieceId {
        PieceId { node: self.node, part: self.part, instance: self.instance.map(|(it, _)| it) }
    }

    pub fn diagonal_of(bounds: &Aabb, world: &DAffine3) -> f64 {
        (bounds.size() * axis_lengths(world.matrix3)).length()
    }

    /// False for a mesh of points or lines, or one that is scaled to nothing.
    pub fn has_surface(&self) -> bool {
        self.mesh.placed(self.world).next().is_some()
    }
}

pub struct Skin {
    /// Each joint's node and inverse bind matrix. The last is the mesh's own, for vertices without one.
    pub joints: Vec<(usize, DAffine3)>,
    /// For each vertex of the piece's mesh, before skinning.
    pub bind_positions: Vec<DVec3>,
    /// For each vertex: indices into `joints`, with weights that sum to one.
    pub influences: Vec<Influences>,
    /// The author's, where a cook has changed them.
    pub authored_influences: Option<Vec<Influences>>,
    /// For each primitive of the mesh, its vertices. Empty if the weights cannot be written again, as those of a
    /// compressed mesh cannot.
    pub primitive_vertices: Vec<std::ops::Range<usize>>,
}

/// Of one vertex: joints, with their weights.
pub type Influences = SmallVec<[(u32, f32); 4]>;

impl Skin {
    /// The nodes that it names as joints.
    pub fn joint_nodes(&self) -> impl Iterator<Item = usize> {
        let own_node = self.joints.last().map(|&(node, _)| node);
        self.joints.iter().map(|&(node, _)| node).filter(move |&node| Some(node) != own_node)
    }
}

impl Asset {
    /// The node's name, or its index where it has none.
    pub fn label(&self, node: usize) -> String {
        let name = &self.nodes[node].name;
        if name.is_empty() { node.to_string() } else { name.clone() }
    }

    /// Of the art of all scenes.
    pub fn bounds(&self) -> Aabb {
        self.pieces.iter().map(|piece| piece.bounds).fold(Aabb::EMPTY, Aabb::union)
    }

    /// A point in world space, as the asset's own file has it.
    pub fn in_file_axes(&self, point: DVec3) -> DVec3 {
        // Subtracting from zero makes no −0.
        if self.is_robot { DVec3::new(point.x, 0.0 - point.z, point.y) } else { point }
    }

    /// They are in node order.
    pub fn set_bodies(&mut self, bodies: Vec<Body>) {
        self.body_at = bodies.iter().zip(0..).map(|(body, index)| (body.node, index)).collect();
        self.bodies = bodies;
    }

    /// The label of each run's material.
    pub fn materials_of(&self, piece: &Piece) -> impl Iterator<Item = Option<&str>> {
        piece.materials.iter().map(|run| Some(self.materials[run.material?].label.as_str()))
    }

    /// The material by which rules know the piece. Where they tell its materials apart, it has been divided.
    pub fn first_material(&self, piece: &Piece) -> Option<&str> {
        self.materials_of(piece).next().flatten()
    }

    /// Whether the default scene holds the node.
    pub fn is_shown(&self, node: usize) -> bool {
        self.nodes[node].scene == Some(self.default_scene)
    }

    pub fn scene_of(&self, piece: &Piece) -> usize {
        self.nodes[piece.node].scene.unwrap_or(self.default_scene)
    }

    /// The node's art, or the first piece of it.
    pub fn piece_at(&self, node: usize) -> Option<&Piece> {
        self.pieces_at(node).first()
    }

    /// The node's art: one piece for each part and GPU instance.
    pub fn pieces_at(&self, node: usize) -> &[Piece] {
        let start = self.pieces.partition_point(|piece| piece.node < node);
        let count = self.pieces[start..].partition_point(|piece| piece.node == node);
        &self.pieces[start..start + count]
    }

    /// The pieces in runs that differ in their GPU instance alone.
    pub fn instance_runs(&self) -> impl Iterator<Item = &[Piece]> {
        self.pieces.chunk_by(|a, b| (a.node, a.part) == (b.node, b.part))
    }

    /// The first piece of each run.
    pub fn first_instances(&self) -> impl Iterator<Item = &Piece> {
        self.instance_runs().map(|run| &run[0])
    }

    /// The pieces, of any scene, whose bounds touch `region`.
    pub fn pieces_in(&self, region: Aabb) -> impl Iterator<Item = &Piece> {
        let build = || Bvh::new(self.pieces.len(), |piece| self.pieces[piece].bounds);
        let near =
            self.piece_tree.get_or_init(build).items_in(region).map(|item| &self.pieces[item]);
        near.filter(move |piece| piece.bounds.overlaps(&region))
    }

    /// The nearest node, at or above this one, that an animation moves.
    pub fn animated_above(&self, node: usize) -> Option<usize> {
        self.lineage(node).find(|&above| self.nodes[above].animated.any())
    }

    /// The body at the node, or the nearest one above it.
    pub fn body_of(&self, node: usize) -> Option<&Body> {
        let index = self.lineage(node).find_map(|above| self.body_at.get(&above))?;
        Some(&self.bodies[*index])
    }

    pub fn is_static(&self, node: usize) -> bool {
        self.body_of(node).is_none_or(|body| body.kind == BodyKind::Static)
    }

    /// Whether release 0.1 cooked its colliders, which Godot 4 misreads.
    pub fn is_from_first_release(&self) -> bool {
        let mut cooked = self.colliders.iter().filter_map(|collider| collider.provenance.as_ref());
        cooked.any(|provenance| provenance.release.is_none())
    }

    /// The node, then its ancestors.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        crate::lineage(&self.nodes, node)
    }

    /// Whether forge has cooked the file.
    pub fn is_cooked(&self) -> bool {
        self.colliders.iter().chain(&self.triggers).any(|shape| shape.provenance.is_some())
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

impl Skin {
    /// World positions, given each node's world matrix.
    pub fn positions(&self, world: impl Fn(usize) -> DAffine3) -> impl Iterator<Item = DVec3> {
        let palette: Vec<DAffine3> = self.joints.iter().map(|&(n, bind)| world(n) * bind).collect();
        self.bind_positions.iter().zip(&self.influences).map(move |(&position, influences)| {
            let moved = |joint: u32| palette[joint as usize].transform_point3(position);
            let total: f64 = influences.iter().map(|&(_, weight)| f64::from(weight)).sum();
            influences.iter().map(|&(j, weight)| moved(j) * f64::from(weight)).sum::<DVec3>()
                / total
        })
    }
}

impl Animation {
    /// The world matrix of every node.
    pub fn worlds(&self, asset: &Asset, time: f64) -> Vec<DAffine3> {
        let mut worlds = vec![DAffine3::IDENTITY; asset.nodes.len()];
        for index in asset.top_down() {
            let node = &asset.nodes[index];
            let local = self.nodes.get(&index).map_or(node.local, |it| it.sample(node.local, time));
            let above = node.parent.map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
            worlds[index] = above * local.affine();
        }
        worlds
    }
}
