//! A vertex under linear blend skinning.

use glam::{Affine3A, Vec3A};
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Vertex {
    pub rest: Vec3A,
    /// The heaviest first.
    pub influences: SmallVec<[Influence; 2]>,
}

#[derive(Clone, Copy)]
pub struct Influence {
    pub node: usize,
    pub weight: f32,
    /// The vertex in the node's axes.
    pub local: Vec3A,
}

impl Vertex {
    /// `worlds` has a matrix for each node.
    pub fn position(&self, worlds: &[Affine3A]) -> Vec3A {
        let share = |it: &Influence| worlds[it.node].transform_point3a(it.local) * it.weight;
        self.influences.iter().map(share).sum()
    }

    pub fn weight_on(&self, is_chosen: impl Fn(usize) -> bool) -> f32 {
        let chosen = self.influences.iter().filter(|influence| is_chosen(influence.node));
        chosen.map(|influence| influence.weight).sum()
    }
}
