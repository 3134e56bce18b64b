//! The meshes of one skeleton, divided among its bones.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::{Asset, Piece, Skin};
use forge_geometry::{Aabb, Triangle, UnionFind};
use glam::DVec3;
use smallvec::SmallVec;

use super::humanoid::Humanoid;
use super::loose::loose_bones;
use super::region::Regions;
use super::rigid_parts;

/// Of a face between bones. Two find a bone that leads over a quarter of an edge.
const SPLITS: u32 = 2;

pub struct Character<'a> {
    pub asset: &'a Asset,
    /// All are skinned, those too that only hang from a bone in the file. The one with the most faces is first.
    pub pieces: Vec<Piece>,
    pub joints: BTreeSet<usize>,
    /// The joints of hair and cloth.
    pub loose: BTreeSet<usize>,
    pub humanoid: Option<Humanoid>,
}

/// One vertex's weights, summed by the bone that each counts for.
type Shares = SmallVec<[(Option<usize>, f32); 4]>;

impl<'a> Character<'a> {
    /// Those that the pieces make. Meshes are one character if their skeletons meet.
    pub fn all(asset: &'a Asset, pieces: impl Iterator<Item = &'a Piece>) -> Vec<Self> {
        let is_skinned = |piece: &&Piece| {
            piece.skin.as_ref().is_some_and(|skin| skin.joint_nodes().next().is_some())
        };
        let as_skinned = |piece: &Piece| {
            if is_skinned(&piece) {
                Some(piece.clone())
            } else {
                rigid_parts::skinned(asset, piece)
            }
        };
        let pieces = Vec::from_iter(pieces.filter_map(as_skinned).filter(Piece::has_surface));
        let mut groups = UnionFind::new(pieces.len());
        let mut first_by_root = BTreeMap::new();
        for (index, piece) in pieces.iter().enumerate() {
            for joint in skin_of(piece).joint_nodes() {
                let root = asset.lineage(joint).filter(|&it| asset.nodes[it].is_joint).last();
                groups.join(index, *first_by_root.entry(root).or_insert(index));
            }
        }
        let of_group = |group: Vec<usize>| {
            Self::new(asset, group.iter().map(|&it| pieces[it].clone()).collect())
        };
        groups.groups().into_iter().map(of_group).collect()
    }

    fn new(asset: &'a Asset, pieces: Vec<Piece>) -> Self {
        let is_rigid =
            |piece: &Piece| asset.piece_at(piece.node).is_some_and(|it| it.skin.is_none());
        let (mut rigid, skinned): (Vec<Piece>, Vec<Piece>) = pieces.into_iter().partition(is_rigid);
        let area = |pieces: &[Piece]| {
            pieces.iter().flat_map(|it| it.mesh.triangles()).map(|it| it.area()).sum::<f64>()
        };
        if !rigid.is_empty() && area(&skinned) > area(&rigid) {
            let skin = Self::of_pieces(asset, skinned.clone()).regions(&Some);
            rigid.retain(|piece| !rigid_parts::is_carried(asset, piece, &skin));
        }
        Self::of_pieces(asset, [skinned, rigid].concat())
    }

    fn of_pieces(asset: &'a Asset, mut pieces: Vec<Piece>) -> Self {
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.mesh.faces.len()));
        let mut joints =
            BTreeSet::from_iter(pieces.iter().flat_map(|it| skin_of(it).joint_nodes()));
        let declared = Humanoid::declared(asset, &joints);
        joints.extend(declared.iter().flat_map(|humanoid| humanoid.bones.values()));
        let mut character = Self { asset, pieces, joints, loose: BTreeSet::new(), humanoid: None };

        let mut regions = character.regions(&Some);
        character.loose = loose_bones(asset, &character.joints, &regions, declared.as_ref());
        regions.retain(|bone, _| !character.loose.contains(bone));
        character.humanoid = declared.or_else(|| Humanoid::measured(asset, &regions));
        character
    }

    pub fn label(&self) -> String {
        self.asset.label(self.pieces[0].node)
    }

    pub fn bounds(&self) -> Aabb {
        self.pieces.iter().map(|piece| piece.bounds).fold(Aabb::EMPTY, Aabb::union)
    }

    pub fn diagonal(&self) -> f64 {
        self.bounds().diagonal()
    }

    pub fn position(&self, bone: usize) -> DVec3 {
        self.asset.nodes[bone].world.translation
    }

    /// The node if it is a joint, and then the joints above it.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        self.asset.lineage(node).filter(|above| self.joints.contains(above))
    }

    /// Whether the piece is its skin, or something that a bone carries, such as a sword.
    pub fn includes(&self, piece: &Piece) -> bool {
        self.pieces.iter().any(|own| own.node == piece.node)
            || self.lineage(piece.node).next().is_some()
    }

    /// `counts_for` gives the bone that a joint's weights go to. What has none is left out.
    pub fn regions(&self, counts_for: &dyn Fn(usize) -> Option<usize>) -> Regions {
        let mut regions = Regions::new();
        for piece in &self.pieces {
            let weighted = piece.mesh.vertices.iter().zip(self.shares(piece, counts_for));
            let corners = Vec::from_iter(weighted.map(|(&point, shares)| Corner { point, shares }));
            for face in &piece.mesh.faces {
                add_face(&mut regions, face.map(|corner| &corners[corner as usize]), SPLITS);
            }
        }
        regions.retain(|_, region| region.area > 0.0);
        regions
    }

    /// For each vertex, the joint that moves it most. `None` for hair and cloth.
    pub(super) fn leading_joints(&self, piece: &Piece) -> Vec<Option<usize>> {
        let firm = |joint: usize| Some(joint).filter(|it| !self.loose.contains(it));
        self.shares(piece, &firm).iter().map(leader).collect()
    }

    fn shares(&self, piece: &Piece, counts_for: &dyn Fn(usize) -> Option<usize>) -> Vec<Shares> {
        let skin = skin_of(piece);
        let bone_of =
            |&(node, _): &(usize, _)| self.joints.get(&node).and_then(|&it| counts_for(it));
        let bones = Vec::from_iter(skin.joints.iter().map(bone_of));
        let of_vertex = |influences: &SmallVec<[(u32, f32); 4]>| {
            summed(influences.iter().map(|&(joint, weight)| (bones[joint as usize], weight)))
        };
        skin.influences.iter().map(of_vertex).collect()
    }
}

pub(super) fn skin_of(piece: &Piece) -> &Skin {
    piece.skin.as_ref().expect("a character's pieces are skinned")
}

fn leader(shares: &Shares) -> Option<usize> {
    shares.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0
}

/// A point of the skin.
#[derive(Clone)]
struct Corner {
    point: DVec3,
    shares: Shares,
}

impl Corner {
    fn weight(&self, bone: Option<usize>) -> f64 {
        self.shares.iter().find(|share| share.0 == bone).map_or(0.0, |share| share.1.into())
    }

    fn midway_to(&self, other: &Self) -> Self {
        let both =
            self.shares.iter().chain(&other.shares).map(|&(bone, weight)| (bone, weight / 2.0));
        Self { point: self.point.midpoint(other.point), shares: summed(both) }
    }
}

fn summed(weights: impl Iterator<Item = (Option<usize>, f32)>) -> Shares {
    let mut shares = Shares::new();
    for (bone, weight) in weights {
        match shares.iter_mut().find(|share| share.0 == bone) {
            Some((_, sum)) => *sum += weight,
            None => shares.push((bone, weight)),
        }
    }
    shares
}

/// A face between two bones is split first, since a third may lead in its middle and at none of its corners.
fn add_face(regions: &mut Regions, corners: [&Corner; 3], splits: u32) {
    let leaders = corners.map(|corner| leader(&corner.shares));
    if splits > 0 && leaders != [leaders[0]; 3] {
        let [a, b, c] = corners;
        let [ab, bc, ca] = &[a.midway_to(b), b.midway_to(c), c.midway_to(a)];
        for quarter in [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]] {
            add_face(regions, quarter, splits - 1);
        }
        return;
    }
    let triangle = Triangle(corners.map(|corner| corner.point));
    let third = triangle.area() / 3.0;
    for (corner, own) in corners.into_iter().zip(leaders) {
        let Some(bone) = own else { continue };
        let region = regions.entry(bone).or_default();
        region.area += third;
        region.moment += corner.point * third;
        region.facing += triangle.scaled_normal().normalize_or_zero() * third;
        region.points.push(corner.point);
        for (other, rival) in corners.into_iter().zip(leaders).filter(|&(_, rival)| rival != own) {
            let lead = corner.weight(own) - corner.weight(rival);
            let lag = other.weight(rival) - other.weight(own);
            let share = if lead + lag > 0.0 { lead / (lead + lag) } else { 0.5 };
            region.points.push(corner.point.lerp(other.point, share));
        }
    }
}
