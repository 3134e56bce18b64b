//! An avatar before and after a fit, in the motions that no fit is trained on.

use std::collections::BTreeSet;

use super::liveliness::Liveliness;
use super::mesh::Skinned;
use super::survey::{Played, Survey};
use super::take::Take;
use crate::error::Result;
use crate::motion::{Activity, perform};
use crate::pose::{Rig, Runtime};

/// At most this many vertices are tested in a frame. By judgement: it trades time against noise.
const TESTED_VERTICES: usize = 2000;

/// Some chains in some takes.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Vertex samples, scaled up to all the vertices.
    pub clipped: u64,
    /// In metres.
    pub depth: f64,
    pub liveliness: Liveliness,
}

/// The plain variation of every activity. A fit trains on other variations alone.
pub fn test_takes(rig: &Rig) -> Vec<Take> {
    let activities = Activity::EVERYDAY.into_iter().chain(Activity::ATHLETIC);
    activities.map(|activity| Take::of_clip(rig, &perform(activity, 0))).collect()
}

impl Skinned {
    /// Each take in each stock runtime, against the body without its arms.
    pub fn try_out(&self, rig: &Rig, takes: &[Take]) -> Result<Vec<Played>> {
        let vertex_stride = self.vertex_stride();
        Survey {
            rig,
            skinned: self,
            runtimes: &Runtime::STOCK,
            segments: false,
            vertex_stride,
            tests_arms: false,
        }
        .run(takes)
    }

    /// Of the chains that are chosen by their index, in what [`Self::try_out`] gave.
    pub fn tally(&self, plays: &[Played], is_chosen: impl Fn(usize) -> bool) -> Tally {
        let mut tally = Tally::default();
        let chains = plays.iter().flat_map(|played| played.chains.iter().enumerate());
        for (_, chain) in chains.filter(|&(index, _)| is_chosen(index)) {
            tally.clipped += chain.clipped() * self.vertex_stride() as u64;
            tally.depth = tally.depth.max(chain.deepest().depth);
            tally.liveliness += chain.liveliness;
        }
        tally
    }

    fn vertex_stride(&self) -> usize {
        self.driven.len().div_ceil(TESTED_VERTICES).max(1)
    }
}

impl Rig {
    /// Those that some chain is linked to, by index.
    pub fn colliders_in_use(&self) -> BTreeSet<usize> {
        self.avatar.chains.iter().flat_map(|chain| chain.colliders.iter().copied()).collect()
    }
}
