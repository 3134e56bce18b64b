//! Tells body from cloth and hair, by skin weights and shape alone, as names of materials say little.
//!
//! In: an avatar. Out: the triangles of its body, and its garments. Where a cook has changed the weights, the
//! author's decide, so that a file has the same garments before and after.
//!
//! 1. Weld the visible meshes into one.
//! 2. Drop the connected components that are worn on the head, but for the head itself.
//! 3. Count chains that run under the skin, such as a bust's, as part of the body.
//! 4. Cloth is what the other chains move, however little. It goes on over the mesh for as long as that hangs
//!    beside a chain and over other skin, as the panel of a skirt does that was weighted wholly to a thigh.
//! 5. The rest is the body. Set its forearms and hands apart.
//!
//! It is a heuristic with no paper behind it, and its thresholds are by judgement. Taking cloth for body
//! reports clipping that nobody sees; taking body for cloth misses some.

use std::collections::{BTreeSet, VecDeque};

use forge_asset::Asset;
use forge_asset::avatar::{Chain, SpringJoint};
use forge_geometry::{UnionFind, nearest_on_segment};

use super::mesh::{Skinned, way_out};
use super::sampling;
use super::vertex::Vertex;
use super::weld::weld;
use crate::pose::{FinalPose, Rig};

/// A vertex sways if springs have more than this share of it. Automatic weights leak less than that onto the skin.
const SWAYING_WEIGHT: f32 = 0.05;
/// One with more than this on a forearm is part of the arm.
const ARM_WEIGHT: f32 = 0.5;
/// In metres: cloth hangs over skin that is at least this far under it. A lining is nearer.
const LEAST_GAP: f64 = 0.004;
/// The weight on the head from which a vertex is on the head: all of it but for rounding, or most of it in
/// a component that has hair, which may reach the shoulders.
const ON_HEAD_WEIGHT: f32 = 0.99;
const ON_HEAD_WEIGHT_WITH_HAIR: f32 = 0.5;
/// A component with hair is worn on the head if fewer than one vertex in this many is off it.
const OFF_HEAD_ONE_IN: usize = 4;
/// A component may be the head itself if fewer than one vertex in this many is hair.
const HAIR_ONE_IN: usize = 10;
/// A chain on the trunk moves flesh if it has at most this many joints, and one in so many of them runs
/// this many metres under the surface.
const FLESH_JOINTS: usize = 3;
const BURIED_ONE_IN: usize = 3;
const FLESH_DEPTH: f64 = 0.008;

impl Skinned {
    pub fn new(asset: &Asset, rig: &Rig) -> Self {
        let welded = weld(asset);
        let mut skinned = Self {
            vertices: welded.authored,
            welded: welded.indices,
            body: welded.faces.clone(),
            arms: Vec::new(),
            garments: Vec::new(),
            swung_by: Vec::new(),
            headwear: Vec::new(),
        };
        let rest = FinalPose::rest(rig);
        let mut chain_of = chain_of_nodes(rig);
        skinned.drop_headwear(rig, &chain_of);
        let fleshy = skinned.fleshy_chains(rig, &rest);
        for chain in &mut chain_of {
            chain.take_if(|chain| fleshy.contains(chain));
        }
        let mut swung_by =
            Vec::from_iter(skinned.vertices.iter().map(|it| swinging_chain(it, &chain_of)));
        skinned.spread_cloth(rig, &mut swung_by);
        let is_cloth = |face: &[u32; 3]| face.iter().any(|&it| swung_by[it as usize].is_some());
        skinned.body.retain(|face| !is_cloth(face));
        let (cloth, stiff): (Vec<_>, Vec<_>) = welded.faces.into_iter().partition(is_cloth);
        let body = BTreeSet::from_iter(&skinned.body);
        skinned.headwear = stiff.into_iter().filter(|face| !body.contains(face)).collect();
        skinned.garments = sampling::gather(&skinned, rig, &cloth, &swung_by);
        skinned.separate_arms(rig);
        Self { vertices: welded.vertices, swung_by, ..skinned }
    }

    fn separate_arms(&mut self, rig: &Rig) {
        let on_forearm = Vec::from_iter((0..rig.bones.len()).map(|node| rig.is_on_forearm(node)));
        let is_arm = |&vertex: &u32| {
            self.vertices[vertex as usize].weight_on(|node| on_forearm[node]) >= ARM_WEIGHT
        };
        (self.arms, self.body) = self.body.iter().partition(|face| face.iter().any(is_arm));
    }

    /// Parts that are on the head alone are hair, eyes or accessories. The head itself is the part with the
    /// most area there, among those that springs hardly touch.
    fn drop_headwear(&mut self, rig: &Rig, chain_of: &[Option<usize>]) {
        let Some(head) = rig.avatar.bone("head") else { return };
        let on_head: Vec<bool> =
            (0..rig.bones.len()).map(|node| rig.lineage(node).any(|at| at == head)).collect();
        let head_areas = self.weighted_areas(&on_head);
        let mut is_dropped = vec![false; self.vertices.len()];
        let mut skull = Vec::new();
        let mut skull_area = 0.0;
        for component in self.components() {
            let vertices = || component.iter().map(|&index| &self.vertices[index]);
            let is_hair = |vertex: &&Vertex| {
                vertex.weight_on(|node| on_head[node] && chain_of[node].is_some()) > SWAYING_WEIGHT
            };
            let hair = vertices().filter(is_hair).count();
            let least_weight = if hair > 0 { ON_HEAD_WEIGHT_WITH_HAIR } else { ON_HEAD_WEIGHT };
            let is_off_head =
                |vertex: &&Vertex| vertex.weight_on(|node| on_head[node]) < least_weight;
            let off_head = vertices().filter(is_off_head).count();
            if off_head == 0 || (hair > 0 && OFF_HEAD_ONE_IN * off_head < component.len()) {
                component.iter().for_each(|&vertex| is_dropped[vertex] = true);
            }
            let area: f32 = component.iter().map(|&vertex| head_areas[vertex]).sum();
            if HAIR_ONE_IN * hair < component.len() && area > skull_area {
                skull_area = area;
                skull = component;
            }
        }
        skull.iter().for_each(|&vertex| is_dropped[vertex] = false);
        self.body.retain(|face| !is_dropped[face[0] as usize]);
    }

    /// The vertices of each connected component of the body.
    fn components(&self) -> Vec<Vec<usize>> {
        let mut components = UnionFind::new(self.vertices.len());
        for [a, b, c] in self.body.iter().map(|face| face.map(|vertex| vertex as usize)) {
            components.join(a, b);
            components.join(a, c);
        }
        components.groups()
    }

    /// By vertex: the area of the triangles that start at it, times its weight on the `chosen` nodes.
    fn weighted_areas(&self, chosen: &[bool]) -> Vec<f32> {
        let mut areas = vec![0.0; self.vertices.len()];
        for face in &self.body {
            let [a, b, c] = face.map(|vertex| &self.vertices[vertex as usize]);
            let area = (b.rest - a.rest).cross(c.rest - a.rest).length() / 2.0;
            areas[face[0] as usize] += area * a.weight_on(|node| chosen[node]);
        }
        areas
    }

    fn fleshy_chains(&self, rig: &Rig, rest: &FinalPose) -> BTreeSet<usize> {
        let whole = self.surface(&self.body, rest.worlds());
        let trunk = ["spine", "chest", "upperChest"].map(|name| rig.avatar.bone(name));
        let is_buried = |joint: &&SpringJoint| {
            let middle = rest.world(joint.node).transform_point3(joint.tail.as_vec3() / 2.0);
            way_out(&whole, middle.as_dvec3()).is_some_and(|out| out.distance > FLESH_DEPTH)
        };
        let is_fleshy = |Chain { joints, .. }: &Chain| {
            let is_on_trunk =
                rig.humanoid_above(joints[0].node).is_some_and(|bone| trunk.contains(&Some(bone)));
            is_on_trunk
                && joints.len() <= FLESH_JOINTS
                && BURIED_ONE_IN * joints.iter().filter(is_buried).count() >= joints.len()
        };
        (0..rig.avatar.chains.len()).filter(|&index| is_fleshy(&rig.avatar.chains[index])).collect()
    }

    /// A flood fill from the vertices that sway, over the edges of what is still taken for the body.
    fn spread_cloth(&self, rig: &Rig, swung_by: &mut [Option<usize>]) {
        let whole = self.surface(&self.body, FinalPose::rest(rig).worlds());
        let hangs_beside = |vertex: &Vertex, chain: usize| {
            let first = &rig.avatar.chains[chain].joints[0];
            let root = rig.bones[first.node].world;
            (vertex.rest - root.translation).dot(root.transform_vector3a(first.tail.as_vec3a()))
                > 0.0
        };
        let covers_skin = |vertex: &Vertex| {
            let Some(bone) = rig.humanoid_above(vertex.influences[0].node) else { return false };
            let point = vertex.rest.as_dvec3();
            let start = rig.bones[bone].world.translation.as_dvec3();
            let to_bone = nearest_on_segment(start, start + rig.bone_span(bone), point) - point;
            let inward = to_bone.normalize_or_zero();
            whole.cast(point + inward * LEAST_GAP, inward, to_bone.length() - LEAST_GAP).is_some()
        };
        let mut neighbours = vec![Vec::new(); self.vertices.len()];
        for [a, b, c] in self.body.iter().map(|face| face.map(|vertex| vertex as usize)) {
            for (vertex, others) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
                neighbours[vertex].extend(others);
            }
        }
        let seeds =
            swung_by.iter().enumerate().filter_map(|(vertex, chain)| Some((vertex, (*chain)?)));
        let mut front = VecDeque::from_iter(seeds);
        while let Some((vertex, chain)) = front.pop_front() {
            for &next in &neighbours[vertex] {
                let candidate = &self.vertices[next];
                if swung_by[next].is_none()
                    && hangs_beside(candidate, chain)
                    && covers_skin(candidate)
                {
                    swung_by[next] = Some(chain);
                    front.push_back((next, chain));
                }
            }
        }
    }
}

/// The chain with the most weight on the vertex, if it sways.
fn swinging_chain(vertex: &Vertex, chain_of: &[Option<usize>]) -> Option<usize> {
    let sways = vertex.weight_on(|node| chain_of[node].is_some()) > SWAYING_WEIGHT;
    vertex.influences.iter().find_map(|influence| chain_of[influence.node]).filter(|_| sways)
}

/// By node: the chain of the nearest joint at or above it.
fn chain_of_nodes(rig: &Rig) -> Vec<Option<usize>> {
    let mut chain_of = vec![None; rig.bones.len()];
    for (index, chain) in rig.avatar.chains.iter().enumerate() {
        chain.joints.iter().for_each(|joint| chain_of[joint.node] = Some(index));
    }
    for &node in &rig.swaying {
        let inherited = rig.bones[node].parent.and_then(|parent| chain_of[parent]);
        chain_of[node] = chain_of[node].or(inherited);
    }
    chain_of
}
