//! An avatar before and after a fit.

use std::collections::BTreeSet;

use super::liveliness::Liveliness;
use super::mesh::Skinned;
use super::survey::{Played, PlayedGarment, Survey};
use super::take::Take;
use super::vertex::Vertex;
use crate::error::Result;
use crate::motion::{Activity, perform};
use crate::pose::{Rig, Runtime};

/// One sample in this many is tested. By judgement: it trades time against noise.
const SAMPLE_STRIDE: usize = 4;

/// The plain variation of every activity. A fit trains on other variations alone.
pub fn test_takes(rig: &Rig) -> Vec<Take> {
    let activities = Activity::EVERYDAY.into_iter().chain(Activity::ATHLETIC);
    activities.map(|activity| Take::of_clip(rig, &perform(activity, 0))).collect()
}

/// Two versions in each take and each stock runtime, against the body without its arms.
pub struct Comparison {
    pub plays: Vec<Played>,
}

/// One garment in some plays. Each pair is before and after.
#[derive(Clone, Copy)]
pub struct Tally {
    /// In square metres, as a mean over frames.
    pub sunk: [f64; 2],
    /// In metres, at the most.
    pub depth: [f64; 2],
    pub stretch: [f64; 2],
    /// As ratios.
    pub liveliness: Liveliness,
}

impl Comparison {
    pub fn of(skinned: &Skinned, versions: [(&Rig, &[Vertex]); 2], takes: &[Take]) -> Result<Self> {
        let survey = Survey {
            skinned,
            versions: &versions,
            runtimes: &Runtime::STOCK,
            segments: false,
            sample_stride: SAMPLE_STRIDE,
            tests_arms: false,
        };
        Ok(Self { plays: survey.run(takes)? })
    }

    pub fn tally(&self, garment: usize, is_chosen: impl Fn(&Played) -> bool) -> Tally {
        let sides = [0, 1].map(|version| {
            let own = self.plays.iter().filter(|it| it.version == version && is_chosen(it));
            Vec::from_iter(own.map(|played| &played.garments[garment]))
        });
        let sides = sides.each_ref();
        let [before, after] = sides.map(|side| {
            let mut sum = Liveliness::default();
            side.iter().for_each(|played| sum += played.liveliness);
            sum
        });
        Tally {
            sunk: sides
                .map(|side| side.iter().map(|it| it.mean_area()).sum::<f64>() / side.len() as f64),
            depth: sides.map(|side| {
                side.iter()
                    .flat_map(|it| &it.into_body)
                    .map(|frame| frame.depth)
                    .fold(0.0, f64::max)
            }),
            stretch: sides.map(|side| PlayedGarment::stretch(side.iter().copied())),
            liveliness: after.over(before),
        }
    }
}

impl Rig {
    /// Those that some chain is linked to, by index.
    pub fn colliders_in_use(&self) -> BTreeSet<usize> {
        self.avatar.chains.iter().flat_map(|chain| chain.colliders.iter().copied()).collect()
    }
}
