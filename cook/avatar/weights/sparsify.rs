//! Brings each vertex down to the four weights that engines skin with.
//!
//! As in Le and Deng 2012, "Smooth skinning decomposition with rigid bones", the weights are solved by least squares to
//! follow given positions over many frames, here those that the blend gives. With rₙ the offset of node n's image of the
//! vertex from that position, the error is wᵀGw, where G is the Gram matrix of the rₙ. Weight only ever passes from one node
//! to another, so the weights stay positive and sum to one.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3A};
use rayon::prelude::*;

use super::blend::Blend;
use crate::avatar::objective::Objective;
use crate::avatar::objective::Player;
use crate::avatar::rigging::{ManyWeights, Rigging, Weights, placed};
use crate::avatar::still::Stillness;
use crate::error::Result;

const MOST_WEIGHTS: usize = 4;
/// Less than this is dropped, and a vertex none of whose weights changes by more keeps the author's.
const LEAST_WEIGHT: f32 = 0.004;
/// Of the measured frames, one in this many is followed.
const FRAME_STRIDE: usize = 7;
/// A still pose counts as this many frames.
const STILL_FRAMES: usize = 8;
/// Of pairwise exchanges, after each node has gone. More changed no figure.
const SWEEPS: usize = 3;

/// The weights of `blend`, for `rigging`, whose springs are fitted.
pub fn sparsified(
    objective: &Objective,
    blend: &Blend,
    still: &Stillness,
    authored: &Rigging,
    rigging: &Rigging,
) -> Result<BTreeMap<u32, Weights>> {
    let player = Player::new(objective.recorder, rigging);
    let bones = &rigging.rig.bones;
    let mut frames: Vec<Vec<Affine3A>> = Vec::new();
    for (index, trial) in objective.trials.iter().enumerate() {
        let palettes = player.play_alone(trial.recording)?.palettes;
        for palette in palettes.iter().skip(index % FRAME_STRIDE).step_by(FRAME_STRIDE) {
            frames.push((0..bones.len()).map(|node| palette.mean[player.slot(node)]).collect());
        }
    }
    let still_frames = still.skinning(&rigging.rig);
    frames.extend(still_frames.iter().cycle().take(STILL_FRAMES * still_frames.len()).cloned());

    let of_vertex = |vertex: u32| {
        let rest = objective.subject.skinned.vertices[vertex as usize].rest;
        let original = &authored.weights[&vertex];
        let mut weights = blend.weights(vertex);
        let was = |at: usize| original.get(at).map_or(0.0, |it| it.1);
        if weights.iter().enumerate().all(|(at, it)| (it.1 - was(at)).abs() < LEAST_WEIGHT) {
            return (vertex, original.clone());
        }
        weights.retain(|it| it.1 > 0.0);
        let sparse = sparsest(weights, rest, &frames);
        let stays =
            still.drift(&still_frames, rest, original, &sparse) < 0.95 * Stillness::MOST_DRIFT;
        (vertex, if stays { sparse } else { original.clone() })
    };
    Ok(Vec::from_iter(blend.vertices()).into_par_iter().map(of_vertex).collect())
}

fn sparsest(weights: ManyWeights, rest: Vec3A, frames: &[Vec<Affine3A>]) -> Weights {
    let count = weights.len();
    let mut gram = vec![vec![0.0_f64; count]; count];
    let mut offsets = vec![Vec3A::ZERO; count];
    for frame in frames {
        let wanted = placed(&weights, rest, frame);
        for (offset, &(node, _)) in offsets.iter_mut().zip(&weights) {
            *offset = frame[node].transform_point3a(rest) - wanted;
        }
        for (row, a) in gram.iter_mut().zip(&offsets) {
            row.iter_mut().zip(&offsets).for_each(|(entry, b)| *entry += f64::from(a.dot(*b)));
        }
    }
    let mut problem = LeastSquares {
        gram,
        weights: weights.iter().map(|it| it.1.into()).collect(),
        kept: (0..count).collect(),
    };
    while problem.kept.len() > MOST_WEIGHTS {
        let without = (0..problem.kept.len()).map(|at| problem.without(at));
        problem = without.min_by(|a, b| a.error().total_cmp(&b.error())).unwrap_or(problem.clone());
    }
    let kept = problem.kept.iter().map(|&at| (weights[at].0, problem.weights[at] as f32));
    let mut kept = Weights::from_iter(kept.filter(|it| it.1 >= LEAST_WEIGHT));
    let sum: f32 = kept.iter().map(|it| it.1).sum();
    kept.iter_mut().for_each(|it| it.1 /= sum);
    kept.sort_by(|a, b| b.1.total_cmp(&a.1));
    kept
}

#[derive(Clone)]
struct LeastSquares {
    gram: Vec<Vec<f64>>,
    weights: Vec<f64>,
    /// The indices that may have weight.
    kept: Vec<usize>,
}

impl LeastSquares {
    /// Half the error's derivative in one weight.
    fn slope(&self, at: usize) -> f64 {
        self.gram[at].iter().zip(&self.weights).map(|(entry, weight)| entry * weight).sum()
    }

    fn error(&self) -> f64 {
        self.kept.iter().map(|&at| self.weights[at] * self.slope(at)).sum()
    }

    /// The squared distance between two nodes' images of the vertex.
    fn apart(&self, a: usize, b: usize) -> f64 {
        self.gram[a][a] + self.gram[b][b] - 2.0 * self.gram[a][b]
    }

    /// Hands one of `kept` to the node that moves most like it, and then trades weight within each pair of the others.
    fn without(&self, place: usize) -> Self {
        let mut next = self.clone();
        let gone = next.kept.remove(place);
        let likest =
            next.kept.iter().min_by(|&&a, &&b| self.apart(gone, a).total_cmp(&self.apart(gone, b)));
        next.weights[*likest.unwrap_or(&gone)] += self.weights[gone];
        next.weights[gone] = 0.0;
        for _ in 0..SWEEPS {
            for first in 0..next.kept.len() {
                for second in 0..first {
                    let (from, to) = (next.kept[first], next.kept[second]);
                    let best = (next.slope(from) - next.slope(to)) / next.apart(from, to).max(1e-9);
                    let moved = best.clamp(-next.weights[to], next.weights[from]);
                    next.weights[from] -= moved;
                    next.weights[to] += moved;
                }
            }
        }
        next
    }
}
