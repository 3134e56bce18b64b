//! A spring group: a VRM 1.0 spring or a 0.x bone group. Its chains share one list of colliders, so
//! it is the smallest part of an avatar that can be fitted alone.

use std::collections::BTreeMap;

use forge_asset::Asset;
use forge_asset::additions::{JointFit, SpringFit};
use forge_asset::avatar::{Chain, Joint, SpringCollider};
use forge_asset::measure::joint_radii;
use forge_sim::pose::Rig;
use forge_sim::skin::{Flesh, Skinned};
use forge_sim::spring::{SpringRig, Tuning};

use super::levers::{Dynamics, Levers};
use super::probes::{self, Probe};

/// The radius that switches a solid collider off: no hit radius makes the sum of the two positive.
const ABSENT: f32 = -1e3;

pub struct SpringGroup<'a> {
    pub rig: &'a Rig,
    pub chains: Vec<Chain>,
    /// The nodes that it moves, parents first.
    pub nodes: Vec<usize>,
    pub authored: SetUp,
    pub levers: Levers,
    pub probes: Vec<Probe>,
    /// For each joint, the thickness of the mesh on it.
    pub measured_radii: Vec<f64>,
    /// By humanoid bone.
    pub flesh: BTreeMap<usize, Flesh>,
}

/// The variables of the search.
#[derive(Clone, PartialEq)]
pub struct SetUp {
    /// In the order in which they push: the authored ones, and then the made ones.
    pub colliders: Vec<SpringCollider>,
    /// For each joint of each chain.
    pub hit_radii: Vec<f64>,
    pub dynamics: Dynamics,
}

impl SetUp {
    /// The colliders that are not the author's.
    pub fn made(&self) -> impl Iterator<Item = &SpringCollider> {
        self.colliders.iter().filter(|collider| collider.authored_entry.is_none())
    }

    /// An authored collider goes with all of its entry, since in VRM 0.x a spring links whole groups.
    pub fn remove(&mut self, collider: &SpringCollider) {
        self.colliders.retain(|other| !collider.goes_with(other));
    }

    /// Made colliders push in one order in every spring, so that springs can share their groups.
    pub fn sort(&mut self) {
        self.colliders.sort_by_key(|it| it.authored_entry.is_none().then(|| it.rank()));
    }
}

impl<'a> SpringGroup<'a> {
    /// The groups that move visible vertices. `levers` is `None` for a spring that is to be left alone.
    pub fn all(
        asset: &Asset,
        rig: &'a Rig,
        skinned: &Skinned,
        levers: &dyn Fn(&str) -> Option<Levers>,
    ) -> Vec<Self> {
        let radii = joint_radii(asset, &rig.avatar);
        let flesh = skinned.flesh(rig);
        let group = |chains: &[Chain]| {
            let joints = || chains.iter().flat_map(|chain| &chain.joints);
            let joint_nodes: Vec<usize> = joints().map(|joint| joint.node).collect();
            let is_moved = |&node: &usize| rig.lineage(node).any(|at| joint_nodes.contains(&at));
            let nodes = Vec::from_iter(rig.swaying.iter().copied().filter(is_moved));
            let colliders = chains[0].colliders.iter().map(|&index| rig.avatar.colliders[index]);
            let hit_radii = joints().map(|joint| joint.hit_radius).collect();
            Some(Self {
                rig,
                chains: chains.to_vec(),
                authored: SetUp {
                    colliders: colliders.collect(),
                    hit_radii,
                    dynamics: Dynamics::AUTHORED,
                },
                levers: levers(&chains[0].name)?,
                probes: probes::choose(rig, skinned, &joint_nodes, &nodes),
                nodes,
                measured_radii: joint_nodes.iter().map(|node| radii[node]).collect(),
                flesh: flesh.clone(),
            })
        };
        let groups = rig.avatar.chains.chunk_by(|a, b| a.entry == b.entry).filter_map(group);
        groups.filter(|group| !group.probes.is_empty()).collect()
    }

    pub fn entry(&self) -> usize {
        self.chains[0].entry
    }

    pub fn joints(&self) -> impl Iterator<Item = &Joint> {
        self.chains.iter().flat_map(|chain| &chain.joints)
    }

    /// The index in [`SpringGroup::joints`] of the joint on `node`.
    pub fn joint_at(&self, node: usize) -> Option<usize> {
        self.joints().position(|joint| joint.node == node)
    }

    /// Whether a probe is skinned to `node` itself, so that its rotation shows.
    pub fn moves_mesh(&self, node: usize) -> bool {
        self.probes
            .iter()
            .flat_map(|probe| &probe.own)
            .any(|influence| self.nodes[influence.node] == node)
    }

    /// The hips, if they may be its center: VRM asks that a center be above the chain.
    pub fn hips_above(&self) -> Option<usize> {
        let is_below = |chain: &Chain| {
            self.rig.lineage(chain.joints[0].node).skip(1).any(|it| it == self.rig.hips)
        };
        self.chains.iter().all(is_below).then_some(self.rig.hips)
    }

    fn chains_with(&self, set_up: &SetUp) -> Vec<Chain> {
        let mut chains = self.chains.clone();
        let mut radii = set_up.hit_radii.iter();
        for chain in &mut chains {
            chain.colliders = (0..set_up.colliders.len()).collect();
            set_up.dynamics.apply(chain);
            for (joint, &radius) in chain.joints.iter_mut().zip(radii.by_ref()) {
                joint.hit_radius = radius;
            }
        }
        chains
    }

    /// This group alone, ready to be simulated with `set_up` in the runtime of `rig`.
    pub fn springs(&self, rig: &Rig, set_up: &SetUp) -> SpringRig {
        SpringRig::new(rig, &self.chains_with(set_up), &set_up.colliders)
    }

    /// One rig with the colliders of all the set-ups, and a tuning for each that leaves it only its own.
    /// That lets them be simulated side by side, in SIMD lanes. They must have the same dynamics.
    pub fn springs_for_all(&self, rig: &Rig, set_ups: &[SetUp]) -> (SpringRig, Vec<Tuning>) {
        let mut union = set_ups[0].clone();
        for collider in set_ups.iter().flat_map(|set_up| &set_up.colliders) {
            if !union.colliders.contains(collider) {
                union.colliders.push(*collider);
            }
        }
        union.sort();
        let springs = self.springs(rig, &union);
        let tuning = |set_up: &SetUp| {
            let mut tuning = springs.tuning.clone();
            for (size, collider) in tuning.colliders.iter_mut().zip(&union.colliders) {
                if !set_up.colliders.contains(collider) {
                    size.radius = ABSENT;
                }
            }
            for (index, radius) in tuning.hit_radii.iter_mut().enumerate() {
                let node = springs.joint_node(index);
                let own = self.joint_at(node).map(|joint| set_up.hit_radii[joint] as f32);
                *radius = own.map_or(*radius, |own| own * rig.hit_scale(node));
            }
            tuning
        };
        let tunings = set_ups.iter().map(tuning).collect();
        (springs, tunings)
    }

    /// The set-up as export takes it.
    pub fn fit(&self, set_up: &SetUp) -> SpringFit {
        let chains = self.chains_with(set_up);
        let fitted = chains.iter().flat_map(|chain| &chain.joints);
        let joint = |(fitted, authored): (&Joint, &Joint)| JointFit {
            entry: fitted.entry,
            hit_radius: fitted.hit_radius,
            stiffness: Some(fitted.stiffness).filter(|&it| it != authored.stiffness),
            drag: Some(fitted.drag).filter(|&it| it != authored.drag),
        };
        SpringFit {
            entry: self.entry(),
            colliders: set_up.colliders.clone(),
            center: set_up.dynamics.center,
            joints: fitted.zip(self.joints()).map(joint).collect(),
        }
    }

    /// The thickest that a made collider on `node` may be, if one may be there at all. A forearm gets none, as
    /// it would steer a skirt into the legs. Nor does a node that sways: in VRM 0.x its holder would sway too.
    pub fn largest_radius(&self, node: usize) -> Option<f64> {
        let flesh = self.flesh.get(&self.rig.humanoid_above(node)?)?;
        let may_carry = !self.rig.is_on_forearm(node) && !self.rig.swaying.contains(&node);
        may_carry.then(|| self.rig.avatar.largest_made_radius(node, flesh.radius))
    }
}
