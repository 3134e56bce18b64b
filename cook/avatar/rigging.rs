//! One garment's rigging: what a fit changes, and what it hands to the writer.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::additions::{JointFit, SpringFit, TwinChain};
use forge_asset::avatar::{Chain, SpringCollider, SpringJoint};
use forge_sim::motion::named_pose;
use forge_sim::pose::{Rig, Runtime};
use forge_sim::skin::{Garment, Skinned, settled};
use glam::{Affine3A, Vec3A};
use smallvec::SmallVec;

use crate::error::Result;
use crate::goal::Levers;

/// The poses in which a garment must hang as its author saw it.
const STILL_POSES: [&str; 2] = ["rest", "relaxed"];

/// Of one vertex: nodes, with their weights.
pub type Weights = SmallVec<[(usize, f32); 4]>;
/// The same, before they are brought down to four.
pub type ManyWeights = SmallVec<[(usize, f32); 12]>;

#[derive(Clone)]
pub struct Rigging {
    /// The avatar with this garment's chains alone, and with the colliders that they link. Twins come last.
    pub rig: Rig,
    pub twins: Vec<Twin>,
    /// Those that the rules allow for all its springs.
    pub levers: Levers,
    /// The entries of the springs that the rules say to leave alone.
    pub frozen: BTreeSet<usize>,
    /// For each vertex of the garment, by its index in [`Skinned::vertices`].
    pub weights: BTreeMap<u32, Weights>,
}

#[derive(Clone)]
pub struct Twin {
    /// Its chain is an index into those of the whole avatar.
    pub of: TwinChain,
    /// The twin's node for each of the original's.
    pub copies: BTreeMap<usize, usize>,
}

impl Rigging {
    /// `levers` is asked by a spring's name, and is `None` for one that is to be left alone.
    pub fn authored(
        avatar: &Rig,
        skinned: &Skinned,
        garment: &Garment,
        levers: &dyn Fn(&str) -> Option<Levers>,
    ) -> Self {
        let mut rig = avatar.clone();
        rig.avatar.chains =
            garment.chains.iter().map(|&it| avatar.avatar.chains[it].clone()).collect();
        let of_vertex = |&vertex: &u32| {
            let influences = skinned.vertices[vertex as usize].influences.iter();
            (vertex, influences.map(|it| (it.node, it.weight)).collect())
        };
        let weights = garment.faces.as_flattened().iter().map(of_vertex).collect();
        let chains = || rig.avatar.chains.iter();
        let frozen = chains()
            .filter(|chain| levers(&chain.name).is_none())
            .map(|chain| chain.entry)
            .collect();
        let levers = chains()
            .filter_map(|chain| levers(&chain.name))
            .reduce(Levers::and)
            .unwrap_or(Levers::of(&[]));
        let mut rigging = Self { rig, twins: Vec::new(), levers, frozen, weights };
        rigging.keep_links(|_, _| true);
        rigging
    }

    pub fn chains(&self) -> &[Chain] {
        &self.rig.avatar.chains
    }

    pub fn colliders(&self) -> &[SpringCollider] {
        &self.rig.avatar.colliders
    }

    /// The chains of each 1.0 spring or 0.x bone group, which have one list of colliders.
    pub fn springs(&self) -> impl Iterator<Item = &[Chain]> {
        self.chains().chunk_by(|a, b| a.entry == b.entry)
    }

    /// By node: the place among [`Self::springs`] of the spring that moves it, or of that spring's original.
    pub fn spring_of_nodes(&self) -> Vec<Option<usize>> {
        let mut springs = vec![None; self.rig.bones.len()];
        for (index, chains) in self.springs().enumerate() {
            chains
                .iter()
                .flat_map(|chain| &chain.joints)
                .for_each(|joint| springs[joint.node] = Some(index));
        }
        for &node in &self.rig.swaying {
            springs[node] =
                springs[node].or(self.rig.bones[node].parent.and_then(|parent| springs[parent]));
        }
        for (&node, &copy) in self.twins.iter().flat_map(|twin| &twin.copies) {
            springs[copy] = springs[node];
        }
        springs
    }

    /// The vertices whose weights are not the author's.
    pub fn new_weights<'s>(
        &'s self,
        skinned: &'s Skinned,
    ) -> impl Iterator<Item = (u32, &'s Weights)> {
        let is_new = |&(vertex, own): &(u32, &Weights)| {
            let authored = skinned.vertices[vertex as usize].influences.iter();
            !authored.map(|it| (it.node, it.weight)).eq(own.iter().copied())
        };
        self.weights.iter().map(|(&vertex, own)| (vertex, own)).filter(is_new)
    }

    /// The chains that a fit may change.
    pub fn free_chains(&mut self) -> impl Iterator<Item = &mut Chain> {
        self.rig.avatar.chains.iter_mut().filter(|chain| !self.frozen.contains(&chain.entry))
    }

    /// `is_kept` is asked of a spring's entry and a collider's index. Colliders that lose all their links go.
    pub fn keep_links(&mut self, is_kept: impl Fn(usize, usize) -> bool) {
        self.free_chains().for_each(|chain| chain.colliders.retain(|&it| is_kept(chain.entry, it)));
        let used = Vec::from_iter(self.rig.colliders_in_use());
        let avatar = &mut self.rig.avatar;
        // Made colliders push in the order in which the writer lists them, after the author's.
        let place = |link: &usize| {
            Some(&avatar.colliders[*link])
                .filter(|it| it.authored_entry.is_none())
                .map(SpringCollider::rank)
        };
        avatar.chains.iter_mut().for_each(|chain| chain.colliders.sort_by_key(place));
        for link in avatar.chains.iter_mut().flat_map(|chain| &mut chain.colliders) {
            *link = used.partition_point(|other| other < link);
        }
        avatar.colliders = used.iter().map(|&index| avatar.colliders[index]).collect();
    }

    /// It is linked to the springs whose entries are chosen.
    pub fn add_collider(&mut self, collider: SpringCollider, is_chosen: impl Fn(usize) -> bool) {
        let index = self.colliders().len();
        self.free_chains()
            .filter(|chain| is_chosen(chain.entry))
            .for_each(|chain| chain.colliders.push(index));
        self.rig.avatar.colliders.push(collider);
    }

    pub fn count_made(&self) -> usize {
        self.colliders().iter().filter(|collider| collider.authored_entry.is_none()).count()
    }

    /// A copy of the chain at `own` among this garment's, with the same colliders, as a spring of its own.
    pub fn add_twin(&mut self, own: usize, of: TwinChain) {
        /// Past the entry of any spring of a file.
        const FIRST_ENTRY: usize = usize::MAX / 2;
        let mut chain = self.chains()[own].clone();
        let copies = self.rig.add_swaying_copy(chain.joints[0].node, of.bone);
        for joint in &mut chain.joints {
            joint.node = copies[&joint.node];
            joint.tail_node = joint.tail_node.map(|tail| copies[&tail]);
        }
        let entry = FIRST_ENTRY + self.twins.len();
        self.rig.avatar.chains.push(Chain { entry, is_twin: true, ..chain });
        self.twins.push(Twin { of, copies });
    }

    /// Drops the twins that move no vertex.
    pub fn drop_idle_twins(&mut self) {
        let mut is_weighted = vec![false; self.rig.bones.len()];
        self.weights.values().flatten().for_each(|&(node, _)| is_weighted[node] = true);
        let is_used = |twin: &Twin| twin.copies.values().any(|&node| is_weighted[node]);
        let mut twins = self.twins.iter();
        self.rig.avatar.chains.retain(|chain| !chain.is_twin || twins.next().is_some_and(is_used));
        self.twins.retain(is_used);
        self.keep_links(|_, _| true);
    }

    /// Every node's matrix once the springs have come to rest, for each still pose and runtime.
    pub fn settled(&self) -> Result<Vec<Vec<Affine3A>>> {
        let mut all = Vec::new();
        for rig in Runtime::STOCK.map(|runtime| self.rig.played_in(runtime)) {
            for pose in STILL_POSES.into_iter().filter_map(named_pose) {
                all.push(settled(&rig, &pose, false, |pose| pose.worlds().to_vec())?);
            }
        }
        Ok(all)
    }

    /// The spring of `chains` as the writer takes it, unless it is as `written`, with `colliders`, has it already.
    pub fn spring_fit(
        &self,
        chains: &[Chain],
        written: &Chain,
        colliders: &[SpringCollider],
    ) -> Option<SpringFit> {
        let own = &chains[0];
        let linked = Vec::from_iter(own.colliders.iter().map(|&index| self.colliders()[index]));
        let joint = |(fitted, written): (&SpringJoint, &SpringJoint)| JointFit {
            entry: written.entry,
            hit_radius: fitted.hit_radius,
            stiffness: Some(fitted.stiffness).filter(|&it| it != written.stiffness),
            drag: Some(fitted.drag).filter(|&it| it != written.drag),
        };
        let joints = Vec::from_iter(own.joints.iter().zip(&written.joints).map(joint));
        let center = own.center.filter(|_| own.center != written.center);
        let is_as_written = center.is_none()
            && linked.iter().eq(written.colliders.iter().map(|&index| &colliders[index]))
            && joints.iter().zip(&written.joints).all(|(fit, written)| {
                fit.hit_radius == written.hit_radius && fit.stiffness.or(fit.drag).is_none()
            });
        (!is_as_written).then_some(SpringFit {
            entry: written.entry,
            colliders: linked,
            center,
            joints,
        })
    }
}

/// Where a vertex that rests at `rest` is, given each node's skinning matrix.
pub fn placed(weights: &[(usize, f32)], rest: Vec3A, skinning: &[Affine3A]) -> Vec3A {
    weights.iter().map(|&(node, weight)| skinning[node].transform_point3a(rest) * weight).sum()
}
