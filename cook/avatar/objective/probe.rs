//! A *probe* is one of a garment's samples, with an edge of its face.

use std::array::from_fn;

use forge_geometry::lanes::{Frame, Lanes, Vector};
use forge_sim::skin::{SUNK, Sample};
use glam::{Affine3A, Vec3A, Vec4};
use smallvec::SmallVec;

use super::player::{Palette, Player};
use crate::avatar::rigging::{ManyWeights, Rigging};

/// In metres on an adult: a probe's penalty starts at this depth. What lies on the skin even at rest may go as much deeper.
pub const GRAZE: f32 = 0.001;
/// And a probe this deep counts twice. Tuned.
const DEEP: f32 = 0.015;
/// In metres: the width of the step, whose middle is then about where the audit counts a sample as sunk.
const RAMP: f32 = 1.4 * SUNK as f32;

pub struct Probe {
    pub sample: Sample,
    /// Its corners at rest.
    pub corners: [Vec3A; 3],
    /// The depth at which its penalty starts.
    pub free_depth: f32,
    /// An index into the garment's patches.
    pub patch: usize,
    /// Its share of the garment's area.
    pub area: f32,
    /// One over the rest length of the edge between its first two corners. Zero if that is too short to measure.
    pub per_length: f32,
}

/// For each corner of a probe: nodes, with their weights or with the cost's derivatives in those.
pub type CornerWeights = [ManyWeights; 3];

/// The edge is the second corner less the first.
const ALONG_EDGE: [f32; 3] = [-1.0, 1.0, 0.0];

impl Probe {
    pub fn weights(&self, rigging: &Rigging) -> CornerWeights {
        self.sample.face.map(|vertex| rigging.weights[&vertex].iter().copied().collect())
    }

    pub fn skinned(&self, player: &Player, rigging: &Rigging) -> SkinnedProbe {
        SkinnedProbe::new(player, self, &self.weights(rigging))
    }
    /// The sunk area with its step smoothed, and a slope for what is deeper. Returns its derivative too.
    ///
    /// ```text
    /// penalty(d) = clamp((d − free depth) / RAMP, 0, 1) + max(d − free depth, 0) / DEEP
    /// ```
    #[inline(always)]
    pub fn penalty<L: Lanes>(&self, depth: L, stature: f32) -> (L, L) {
        let [zero, per_ramp, per_deep] = [
            depth.constant(0.0),
            depth.constant(1.0 / RAMP),
            depth.constant(1.0 / (DEEP * stature)),
        ];
        let past = (depth - depth.constant(self.free_depth)).at_least(zero);
        let slope = per_deep + L::select(past.less_than(depth.constant(RAMP)), per_ramp, zero);
        (
            (past * per_ramp).saturate() + past * per_deep,
            L::select(zero.less_than(past), slope, zero),
        )
    }
}

/// A probe with weights. Its point and its edge are each Σ Mₙ cₙ, over skinning matrices Mₙ and homogeneous vectors cₙ.
pub struct SkinnedProbe {
    /// Slots, each with the vector of the point and that of the edge.
    terms: SmallVec<[(usize, [Vec4; 2]); 12]>,
    /// The same for stiff springs.
    stiff_terms: SmallVec<[(usize, [Vec4; 2]); 12]>,
}

/// The cost's derivatives in a probe's point, in its swing and in its edge.
#[derive(Clone, Copy, Default)]
pub struct Pull {
    pub on_point: Vec3A,
    pub on_swing: Vec3A,
    pub on_edge: Vec3A,
}

impl SkinnedProbe {
    pub fn new(player: &Player, probe: &Probe, weights: &CornerWeights) -> Self {
        let mut skinned = Self { terms: SmallVec::new(), stiff_terms: SmallVec::new() };
        for (corner, weights) in weights.iter().enumerate() {
            for &(node, weight) in weights.iter().filter(|(_, weight)| *weight > 0.0) {
                let weighted = probe.corners[corner].extend(1.0) * weight;
                let slot = player.slot(node);
                for (terms, slot) in
                    [(&mut skinned.terms, slot), (&mut skinned.stiff_terms, player.anchor(slot))]
                {
                    let at = terms.iter().position(|term| term.0 == slot).unwrap_or_else(|| {
                        terms.push((slot, [Vec4::ZERO; 2]));
                        terms.len() - 1
                    });
                    terms[at].1[0] += weighted * probe.sample.shares[corner];
                    terms[at].1[1] += weighted * ALONG_EDGE[corner];
                }
            }
        }
        skinned
    }

    /// Its point and its edge.
    #[inline(always)]
    pub fn posed<L: Lanes>(&self, token: L::Token, palette: &Palette<L>) -> [Vector<L>; 2] {
        #[inline(always)]
        fn times<L: Lanes>(matrix: &Frame<L>, token: L::Token, vector: Vec4) -> Vector<L> {
            matrix.vector(Vector::splat(token, vector.truncate()))
                + matrix.origin * L::splat(token, vector.w)
        }
        let mut sums = [Vector::splat(token, Vec3A::ZERO); 2];
        for &(slot, [point, edge]) in &self.terms {
            let matrix = &palette.lanes[slot];
            sums = [sums[0] + times(matrix, token, point), sums[1] + times(matrix, token, edge)];
        }
        sums
    }

    /// Its point and its edge in the one lane of `palette`.
    pub fn posed_alone(&self, palette: &Palette<f32>) -> [Vec3A; 2] {
        self.posed((), palette).map(|Vector(x, y, z)| Vec3A::new(x, y, z))
    }

    /// Where its point would be with stiff springs.
    #[inline(always)]
    pub fn stiff(&self, matrices: &[Affine3A]) -> Vec3A {
        let share = |&(slot, [point, _]): &(usize, [Vec4; 2])| {
            matrices[slot].matrix3 * Vec3A::from_vec4(point) + matrices[slot].translation * point.w
        };
        self.stiff_terms.iter().map(share).sum()
    }
}

/// The chain rule, from the pull in each frame to the weights of the probe's corners.
pub fn gradient<L>(
    player: &Player,
    probe: &Probe,
    weights: &CornerWeights,
    frames: &[Palette<L>],
    pulls: &[Pull],
) -> CornerWeights {
    // Σ Mᵀ · pull, over the frames.
    let gathered = |slot: usize, of: fn(&Pull) -> Vec3A| -> Vec4 {
        let pulled =
            frames.iter().zip(pulls).map(|(palette, pull)| (&palette.mean[slot], of(pull)));
        let pulled = pulled.filter(|(_, pull)| *pull != Vec3A::ZERO);
        pulled
            .map(|(it, pull)| it.matrix3.mul_transpose_vec3a(pull).extend(it.translation.dot(pull)))
            .sum()
    };
    let mut by_slot = SmallVec::<[(usize, [Vec4; 2]); 16]>::new();
    let mut of_slot = |slot: usize| {
        by_slot.iter().find(|known| known.0 == slot).map(|known| known.1).unwrap_or_else(|| {
            let on_point = gathered(slot, |it| it.on_point + it.on_swing)
                - gathered(player.anchor(slot), |it| it.on_swing);
            let sums = [on_point, gathered(slot, |it| it.on_edge)];
            by_slot.push((slot, sums));
            sums
        })
    };
    from_fn(|corner| {
        let derivative = |&(node, _): &(usize, f32)| {
            let [on_point, on_edge] = of_slot(player.slot(node));
            let pull = on_point * probe.sample.shares[corner] + on_edge * ALONG_EDGE[corner];
            (node, pull.dot(probe.corners[corner].extend(1.0)))
        };
        weights[corner].iter().map(derivative).collect()
    })
}
