//! Skin weights as a smooth blend of the author's with others.
//!
//! A *target* is another way to skin the whole garment: wholly to one bone, or to the twins that hang from one bone.
//! With s the share of each target, a vertex has the weights
//!
//! ```text
//! w = authored + Σ s · freedom · (target − authored)
//! ```
//!
//! The shares are interpolated from a lattice in space, as in free-form deformation (Sederberg and Parry 1986). So a frill
//! moves with the skirt under it, and a dense mesh has no more unknowns than a coarse one. *Freedom* is from 0 to 1, and
//! is low where a vertex is far from the bone, next to the body's own mesh, or would hang elsewhere in a still pose.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3A};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::avatar::rigging::{ManyWeights, Weights};

/// With each step of smoothing, a share falls by this part of its rate, so that one which cures nothing comes to zero. Tuned.
const DECAY: f32 = 0.02;

#[derive(Clone)]
pub struct Blend {
    /// `[knot][target]`.
    pub shares: Vec<f32>,
    targets: usize,
    /// By their indices in the avatar's mesh.
    vertices: BTreeMap<u32, BlendedVertex>,
    /// Each knot's place at rest, and the pairs of them that are next to each other.
    knots: Vec<Vec3A>,
    edges: Vec<[usize; 2]>,
}

/// One vertex, as it is given.
pub struct Choices {
    pub rest: Vec3A,
    pub authored: Weights,
    /// For each target: its weights, and the freedom.
    pub targets: Vec<(Weights, f32)>,
}

#[derive(Clone)]
struct BlendedVertex {
    /// The authored weights, and zeros for the nodes that only a target has.
    authored: ManyWeights,
    /// A target, an index into `authored`, and what a whole share of the first adds to the second.
    changes: Vec<(usize, usize, f32)>,
    /// With their trilinear weights.
    knots: [(usize, f32); 8],
}

impl Blend {
    /// `spacing` is that of the lattice. All shares start at zero.
    pub fn new(choices: BTreeMap<u32, Choices>, spacing: f32) -> Self {
        let targets = choices.values().next().map_or(0, |it| it.targets.len());
        let mut cells = Vec::new();
        let mut indices = FxHashMap::<IVec3, usize>::default();
        let mut vertex = |choices: Choices| {
            let scaled = choices.rest / spacing;
            let knots = std::array::from_fn(|corner| {
                let side =
                    IVec3::new(corner as i32 & 1, corner as i32 >> 1 & 1, corner as i32 >> 2);
                let cell = scaled.floor().as_ivec3().saturating_add(side);
                let index = *indices.entry(cell).or_insert_with(|| {
                    cells.push(cell);
                    cells.len() - 1
                });
                (index, (1.0 - (scaled - cell.as_vec3a()).abs()).max(Vec3A::ZERO).element_product())
            });
            BlendedVertex::new(&choices, knots)
        };
        let vertices =
            choices.into_iter().map(|(index, choices)| (index, vertex(choices))).collect();
        let edges = cells.iter().enumerate().flat_map(|(index, cell)| {
            IVec3::AXES.map(|axis| Some([index, *indices.get(&cell.saturating_add(axis))?]))
        });
        Self {
            shares: vec![0.0; cells.len() * targets],
            targets,
            vertices,
            edges: edges.flatten().collect(),
            knots: cells.iter().map(|cell| cell.as_vec3a() * spacing).collect(),
        }
    }

    /// Gives `share` to the target that is chosen for each knot's place, and smooths the borders between them.
    pub fn start_with(&mut self, share: f32, choose: impl Fn(Vec3A) -> Option<usize>) {
        for (knot, &place) in self.knots.iter().enumerate() {
            choose(place)
                .into_iter()
                .for_each(|target| self.shares[knot * self.targets + target] = share);
        }
        (0..5).for_each(|_| self.relax(0.1));
    }

    pub fn vertices(&self) -> impl Iterator<Item = u32> {
        self.vertices.keys().copied()
    }

    /// The same nodes in the same order, whatever the shares.
    pub fn weights(&self, vertex: u32) -> ManyWeights {
        let vertex = &self.vertices[&vertex];
        let share = |target: usize| -> f32 {
            vertex
                .knots
                .iter()
                .map(|&(knot, weight)| weight * self.shares[knot * self.targets + target])
                .sum()
        };
        let shares = SmallVec::<[f32; 12]>::from_iter((0..self.targets).map(share));
        let mut weights = vertex.authored.clone();
        vertex
            .changes
            .iter()
            .for_each(|&(target, at, change)| weights[at].1 += shares[target] * change);
        weights
    }

    /// In the shares, from derivatives in the shape of [`Self::weights`].
    pub fn gradient<'a>(
        &self,
        in_weights: impl Iterator<Item = (u32, &'a ManyWeights)>,
    ) -> Vec<f32> {
        let mut gradient = vec![0.0; self.shares.len()];
        for (vertex, derivatives) in in_weights {
            let vertex = &self.vertices[&vertex];
            for &(target, at, change) in &vertex.changes {
                for &(knot, weight) in &vertex.knots {
                    gradient[knot * self.targets + target] += weight * change * derivatives[at].1;
                }
            }
        }
        gradient
    }

    /// A step of Laplacian smoothing, after which each knot's shares are positive and sum to one at the most.
    pub fn relax(&mut self, rate: f32) {
        let before = self.shares.clone();
        for &[a, b] in &self.edges {
            for [a, b] in
                (0..self.targets).map(|target| [a, b].map(|knot| knot * self.targets + target))
            {
                let flow = rate * (before[a] - before[b]);
                self.shares[a] -= flow;
                self.shares[b] += flow;
            }
        }
        for shares in self.shares.chunks_mut(self.targets.max(1)) {
            shares.iter_mut().for_each(|share| *share = (*share - rate * DECAY).max(0.0));
            let sum = shares.iter().sum::<f32>().max(1.0);
            shares.iter_mut().for_each(|share| *share /= sum);
        }
    }
}

impl BlendedVertex {
    fn new(choices: &Choices, knots: [(usize, f32); 8]) -> Self {
        let mut authored = ManyWeights::from_slice(&choices.authored);
        let mut changes = Vec::new();
        for (target, (weights, freedom)) in
            choices.targets.iter().enumerate().filter(|(_, it)| it.1 > 0.0)
        {
            let taken = choices.authored.iter().map(|&(node, weight)| (node, -weight));
            for (node, weight) in taken.chain(weights.iter().copied()) {
                let at = authored.iter().position(|it| it.0 == node).unwrap_or_else(|| {
                    authored.push((node, 0.0));
                    authored.len() - 1
                });
                changes.push((target, at, freedom * weight));
            }
        }
        Self { authored, changes, knots }
    }
}
