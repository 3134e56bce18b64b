//! Keeps a garment's fit only if the exported file does no harm.
//!
//! The fit saw one garment, a few probes and a grid for a body, in motions that it could learn by heart. Here the file is
//! played whole and measured exactly, in both stock runtimes: in the test motions, which took no part in the fit, and in the
//! user's clips. It is judged motion by motion, since a total hides a ruined walk.

use forge_asset::clip::Clip;
use forge_formats::{Files, Imported};
use forge_sim::motion::Activity;
use forge_sim::pose::{Rig, Runtime};
use forge_sim::skin::{Comparison, Played, Skinned, Take, test_takes};

use super::stages::{Kept, Solution};
use super::subject::Subject;
use crate::error::Result;

/// Springs are chaotic, so chance alone may add this much to a garment's sunk area in one motion: a share of that area, a share
/// of its mean over all motions, and so many square metres. By judgement.
const CHANCE: [f64; 3] = [0.1, 0.5, 1e-4];
/// In square metres: what the coarseness of the samples alone may add to a clip.
const ROUNDING: f64 = 2e-5;

pub struct Gate<'a> {
    pub subject: &'a Subject<'a>,
    files: &'a dyn Files,
    /// The test motions, then the user's clips.
    pub takes: Vec<Take>,
    pub test_count: usize,
}

/// A file, beside its source.
pub struct Candidate {
    pub bytes: Vec<u8>,
    pub rig: Rig,
    pub comparison: Comparison,
}

impl<'a> Gate<'a> {
    pub fn new(subject: &'a Subject<'a>, files: &'a dyn Files, clips: &[Clip]) -> Self {
        let mut takes = test_takes(&subject.rig);
        let test_count = takes.len();
        takes.extend(clips.iter().map(|clip| Take::of_clip(&subject.rig, clip)));
        Self { subject, files, takes, test_count }
    }

    /// Drops the last solution of each garment until each garment gains in the test motions, and is harmed in none. The clips have no say, so that the result is
    /// the one that a cook without them has.
    pub fn step_down(&self, all_kept: &mut [Kept]) -> Result<Candidate> {
        loop {
            let candidate = self.candidate(all_kept)?;
            let is_harmed = |garment: usize| {
                let [before, after] =
                    candidate.comparison.tally(garment, |it| it.take < self.test_count).sunk;
                after > before - ROUNDING || self.harms_ordinary_motion(&candidate, garment)
            };
            let harmed = all_kept
                .iter_mut()
                .enumerate()
                .filter(|(garment, kept)| kept.0.len() > 1 && is_harmed(*garment));
            if harmed.map(|(_, kept)| kept.0.pop()).count() == 0 {
                return Ok(candidate);
            }
        }
    }

    /// Keeps each of `refined` if no clip is the worse for it, and no test motion is harmed.
    pub fn keep_better_in_clips(
        &self,
        plain: Candidate,
        all_kept: &mut [Kept],
        refined: Vec<Solution>,
    ) -> Result<Candidate> {
        all_kept.iter_mut().zip(refined).for_each(|(kept, solution)| kept.0.push(solution));
        let candidate = self.candidate(all_kept)?;
        let is_worse = |garment: usize| {
            let plays = (self.test_count..self.takes.len())
                .flat_map(|take| Runtime::STOCK.map(|runtime| (take, runtime)));
            let sunk = |it: &Candidate, play| {
                it.comparison.tally(garment, |it| (it.take, it.runtime) == play).sunk[1]
            };
            plays.into_iter().any(|play| sunk(&candidate, play) > sunk(&plain, play) + ROUNDING)
                || self.harms_ordinary_motion(&candidate, garment)
        };
        let worse = all_kept.iter_mut().enumerate().filter(|(garment, _)| is_worse(*garment));
        match worse.map(|(_, kept)| kept.0.pop()).count() {
            0 => Ok(candidate),
            all if all == all_kept.len() => Ok(plain),
            _ => self.candidate(all_kept),
        }
    }

    /// In a roll or a fall, where cloth flies anywhere, chance is too great for one take to say anything.
    fn harms_ordinary_motion(&self, candidate: &Candidate, garment: usize) -> bool {
        self.harmed_in(candidate, garment).is_some_and(|take| take < Activity::EVERYDAY.len())
    }

    /// The first take in which the garment sinks more than the source's, by more than chance.
    pub fn harmed_in(&self, candidate: &Candidate, garment: usize) -> Option<usize> {
        let tally = |is_chosen: &dyn Fn(&Played) -> bool| {
            candidate.comparison.tally(garment, is_chosen).sunk
        };
        let [mean, _] = tally(&|played| played.take < self.test_count);
        (0..self.takes.len()).find(|&take| {
            let [before, after] = tally(&|played| played.take == take);
            after > before + CHANCE[0] * before + CHANCE[1] * mean + CHANCE[2]
        })
    }

    fn candidate(&self, all_kept: &[Kept]) -> Result<Candidate> {
        let Subject { rig: source, skinned, .. } = self.subject;
        let bytes = self
            .subject
            .export(self.files, &Vec::from_iter(all_kept.iter().map(|it| &it.top().rigging)))?;
        let asset = Imported::from_gltf(&bytes, self.files)?;
        let rig = Rig::new(&asset)?;
        let versions =
            [(source, &skinned.vertices[..]), (&rig, &Skinned::new(&asset, &rig).vertices)];
        let comparison = Comparison::of(skinned, versions, &self.takes)?;
        Ok(Candidate { bytes, rig, comparison })
    }
}
