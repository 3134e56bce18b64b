//! The errors of two meshes can add up to a step, a gap or a shut way where they meet. So the walker is tried on all the scene's
//! pieces together, and each mesh that has a part in a fault is mended.

use forge_asset::measure::walk::{Blame, Fault};
use forge_asset::{Piece, Walker};
use rayon::prelude::*;

use super::draft::{Draft, Suspicion};
use super::walker_of;
use crate::plan::Batch;
use crate::search::colliders::Maker;
use crate::soup::{MOST_ROUNDS, Mender, Outcome, Places, Testbed};

/// The pieces of one scene that are cooked for one walker.
pub struct Level<'a> {
    /// Each with the index of its batch. They are the testbed's first items.
    members: Vec<(&'a Piece, usize)>,
    testbed: Testbed<'a>,
    /// In metres: the least of theirs.
    tolerance: f64,
}

impl<'a> Level<'a> {
    pub fn new(maker: &Maker<'a, '_>, batches: &[Batch<'a>], scene: usize, walker: Walker) -> Self {
        let own = batches.iter().zip(0..).filter(|(batch, _)| walker_of(batch) == Some(walker));
        let mut members = Vec::from_iter(
            own.flat_map(|(it, at)| it.pieces.iter().map(move |&piece| (piece, at))),
        );
        members.retain(|(piece, _)| maker.asset.scene_of(piece) == scene);
        let pieces = Vec::from_iter(members.iter().map(|(piece, _)| *piece));
        let surroundings = maker.surroundings(&pieces);
        let tolerances =
            members.iter().map(|&(piece, at)| batches[at].recipe.metres(piece.diagonal));
        Self {
            tolerance: tolerances.fold(f64::MAX, f64::min),
            testbed: Testbed::new(walker, maker.asset, [pieces, surroundings]),
            members,
        }
    }

    /// A fault that outlasts the rounds becomes the shortfall of the batch that is blamed for it.
    pub fn mend(&self, drafts: &mut [Draft]) {
        let mut outcome: Option<Outcome> = None;
        for round in 0..=MOST_ROUNDS {
            let of_member = |&(piece, at): &(&'a Piece, usize)| {
                drafts[at].placed(piece).map(move |it| (it, at))
            };
            let (shapes, owners): (Vec<_>, Vec<usize>) =
                self.members.iter().flat_map(of_member).unzip();
            let found = self.testbed.try_shapes(&shapes, self.tolerance, outcome.as_ref());
            let suspicions = self.suspicions(&outcome.insert(found).faults, &owners, drafts.len());
            if suspicions.iter().all(Vec::is_empty) {
                return;
            }
            let suspects = drafts.par_iter_mut().zip(suspicions).filter(|(_, all)| !all.is_empty());
            suspects.for_each(|(draft, suspicions)| match round {
                MOST_ROUNDS => draft.fall_short(&suspicions),
                _ => draft.mend(&self.testbed, &suspicions, round),
            });
        }
    }

    /// For each batch. `owners` has the batch of each shape that was tried.
    fn suspicions<'f>(
        &self,
        faults: &'f [Fault],
        owners: &[usize],
        batches: usize,
    ) -> Vec<Vec<Suspicion<'f>>>
    where
        'a: 'f,
    {
        let blamed = |fault: &Fault| match fault.blame {
            Blame::Piece(item) => self.members.get(item).map(|(_, at)| *at),
            Blame::Collider(item) => owners.get(item).copied(),
        };
        let regions =
            Places::new(faults.iter().map(|it| Mender::region(&self.testbed, it)).collect());
        let mut suspicions = Vec::from_iter((0..batches).map(|_| Vec::new()));
        for &(piece, at) in &self.members {
            for fault in regions.at(piece.bounds.grown(self.tolerance)).map(|index| &faults[index])
            {
                let is_blamed = blamed(fault).is_none_or(|batch| batch == at);
                suspicions[at].push(Suspicion { fault, piece, is_blamed });
            }
        }
        suspicions
    }
}
