//! Which springs are to blame for which part of a garment.
//!
//! A *patch* is all the probes that the same springs move. A size gets its gradient from the patches of the springs that
//! it acts on, and so none of the noise of the others.

use std::collections::BTreeSet;

use crate::avatar::rigging::Rigging;

/// Springs are counted in the order of [`Rigging::springs`], and a twin counts as its original.
pub struct Patches {
    /// The first ones are each of one spring, in their order.
    springs: Vec<BTreeSet<usize>>,
    /// By node: the spring that moves it.
    spring_of_node: Vec<Option<usize>>,
}

impl Patches {
    pub fn new(authored: &Rigging) -> Self {
        let alone = (0..authored.springs().count()).map(|spring| BTreeSet::from([spring]));
        Self { springs: alone.collect(), spring_of_node: authored.spring_of_nodes() }
    }

    pub fn count(&self) -> usize {
        self.springs.len()
    }

    /// The patch of a face, which is added if it is new.
    pub fn of_face(&mut self, authored: &Rigging, face: [u32; 3]) -> usize {
        let weights = face.iter().flat_map(|vertex| &authored.weights[vertex]);
        let own = BTreeSet::from_iter(weights.filter_map(|&(node, _)| self.spring_of_node[node]));
        self.springs.iter().position(|springs| *springs == own).unwrap_or_else(|| {
            self.springs.push(own);
            self.springs.len() - 1
        })
    }

    pub fn moved_by(&self, springs: &BTreeSet<usize>) -> Vec<usize> {
        (0..self.count()).filter(|&patch| !self.springs[patch].is_disjoint(springs)).collect()
    }
}
