//! Keeps a spring's authored set-up unless its fit does no harm.
//!
//! Each search saw one spring group, a few probes and a thinned body, in motions that it could learn by heart.
//! Here the exported avatar is played whole, in both stock runtimes: in the test motions, which took no part in
//! the search, and in the user's clips. It is judged motion by motion, since a total hides a ruined walk.

use std::slice::from_ref;

use forge_asset::clip::Clip;
use forge_asset::geometry::UnionFind;
use forge_sim::motion::named_pose;
use forge_sim::pose::{FinalPose, Rig, Runtime};
use forge_sim::skin::{Liveliness, Played, Skinned, Take, Tally, settled, test_takes};
use glam::Vec3A;

use super::levers::MOST_JITTER;
use super::pool::Fit;
use super::training::STILL_POSES;
use crate::error::Result;

/// A share of the avatar's clipping in a motion, and a number of vertex samples: what chance alone adds to it, as
/// springs are chaotic. By judgement. One garment may add twice that, where others make up for it.
const AVATAR_NOISE: (f64, f64) = (0.05, 10.0);
const GARMENT_NOISE: (f64, f64) = (0.1, 20.0);
/// In metres: the farthest that a fit may move a vertex in a still pose.
const MOST_DRIFT: f32 = 0.002;

pub struct Gate<'a> {
    pub skinned: &'a Skinned,
    /// The test motions, then the user's clips.
    pub takes: Vec<Take>,
    pub test_count: usize,
    pub before: Trial,
    /// The entries of springs that share vertices, as those of a skirt do, and so can only be judged together.
    garments: Vec<Vec<usize>>,
}

/// One version of the avatar, played.
pub struct Trial {
    pub rig: Rig,
    pub plays: Vec<Played>,
    /// Each driven vertex, in each still pose and runtime.
    settled: Vec<Vec<Vec3A>>,
}

impl<'a> Gate<'a> {
    pub fn new(authored: &Rig, skinned: &'a Skinned, clips: &[Clip]) -> Result<Self> {
        let mut takes = test_takes(authored);
        let test_count = takes.len();
        takes.extend(clips.iter().map(|clip| Take::of_clip(authored, clip)));
        let before = Trial::of(authored.clone(), skinned, &takes)?;
        Ok(Self { skinned, takes, test_count, before, garments: garments(authored, skinned) })
    }

    pub fn try_out(&self, fitted: Rig) -> Result<Trial> {
        Trial::of(fitted, self.skinned, &self.takes)
    }

    /// A play in which the whole avatar clips more than before.
    pub fn worse_play<'t>(&self, after: &'t Trial) -> Option<&'t Played> {
        let clipped =
            |played: &Played| self.skinned.tally(from_ref(played), |_| true).clipped as f64;
        let mut pairs = self.before.plays.iter().zip(&after.plays);
        pairs
            .find(|(old, new)| {
                clipped(new) > (1.0 + AVATAR_NOISE.0) * clipped(old) + AVATAR_NOISE.1
            })
            .map(|(_, new)| new)
    }

    /// Gives the harmful fits their fallback, and says whether there were any.
    pub fn drop_harmful(&self, fits: &mut [Fit], after: &Trial) -> bool {
        let mut kept = Vec::from_iter(fits.iter_mut().filter(|fit| fit.set_up != fit.fallback));
        let count = kept.len();
        let mut dropped = Vec::from_iter(kept.extract_if(.., |fit| self.drifts(fit, after)));
        dropped.iter_mut().for_each(|fit| fit.harm = Some("moves it at rest".into()));
        while let Some((index, harm)) = self
            .most_clipping(&kept, &dropped, after)
            .or_else(|| self.least_like(&kept, &dropped, after))
        {
            dropped.push_mut(kept.remove(index)).harm = Some(harm);
        }
        dropped.into_iter().for_each(|fit| fit.set_up = fit.fallback.clone());
        kept.len() < count
    }

    fn tally(&self, plays: &[Played], fit: &Fit) -> Tally {
        self.skinned
            .tally(plays, |chain| self.before.rig.avatar.chains[chain].entry == fit.group.entry())
    }

    fn drifts(&self, fit: &Fit, after: &Trial) -> bool {
        let chains = &self.before.rig.avatar.chains;
        self.before.settled.iter().zip(&after.settled).any(|(old, new)| {
            let vertices = self.skinned.driven.iter().zip(old.iter().zip(new));
            let mut own =
                vertices.filter(|(driven, _)| chains[driven.chain].entry == fit.group.entry());
            own.any(|(_, (old, new))| old.distance(*new) > MOST_DRIFT)
        })
    }

    /// If a garment or the avatar would still clip more in some motion without the `dropped` fits: the one of
    /// `kept` that does most to that, and what it does.
    fn most_clipping(
        &self,
        kept: &[&mut Fit],
        dropped: &[&mut Fit],
        after: &Trial,
    ) -> Option<(usize, String)> {
        let chains = &self.before.rig.avatar.chains;
        let everything = self.garments.concat();
        let parts = self.garments.iter().map(|garment| (garment, GARMENT_NOISE));
        for (entries, (share, samples)) in parts.chain([(&everything, AVATAR_NOISE)]) {
            let is_in = |fit: &Fit| entries.contains(&fit.group.entry());
            for (old, new) in self.before.plays.iter().zip(&after.plays) {
                let [old, new] = [old, new].map(from_ref);
                let rise = |fit: &Fit| {
                    self.tally(new, fit).clipped as f64 - self.tally(old, fit).clipped as f64
                };
                let [before, after] = [old, new].map(|it| {
                    self.skinned.tally(it, |chain| entries.contains(&chains[chain].entry)).clipped
                        as f64
                });
                let undone: f64 =
                    dropped.iter().filter(|fit| is_in(fit)).map(|fit| rise(fit)).sum();
                // Once one is dropped, only a new trial can tell what its neighbours do.
                let may_blame = |fit: &Fit| is_in(fit) && (dropped.is_empty() || rise(fit) > 0.0);
                let noise = share * self.skinned.tally(old, |_| true).clipped as f64 + samples;
                if after - undone > before + noise
                    && let Some(worst) = greatest(kept, |fit| may_blame(fit).then(|| rise(fit)))
                {
                    let [motion, runtime] =
                        [&self.takes[new[0].take].motion.name, new[0].runtime.name()];
                    return Some((worst, format!("clips more in {motion}, in {runtime}")));
                }
            }
        }
        None
    }

    /// Likewise, if the avatar would sway or jitter otherwise than it may.
    fn least_like(
        &self,
        kept: &[&mut Fit],
        dropped: &[&mut Fit],
        after: &Trial,
    ) -> Option<(usize, String)> {
        let change = |fit: &Fit, of: fn(Liveliness) -> f32| {
            f64::from(
                of(self.tally(&after.plays, fit).liveliness)
                    - of(self.tally(&self.before.plays, fit).liveliness),
            )
        };
        let [old, mut new] =
            [&self.before, after].map(|it| self.skinned.tally(&it.plays, |_| true).liveliness);
        new.sway -= dropped.iter().map(|fit| change(fit, |it| it.sway) as f32).sum::<f32>();
        new.jitter -= dropped.iter().map(|fit| change(fit, |it| it.jitter) as f32).sum::<f32>();
        let Liveliness { sway, jitter } = new.over(old);
        let ranges = || kept.iter().map(|fit| fit.group.levers.sway_range());
        if jitter > MOST_JITTER {
            Some((
                greatest(kept, |fit| Some(change(fit, |it| it.jitter)))?,
                "jitters too much".into(),
            ))
        } else if !ranges().any(|range| range.contains(&sway)) {
            let worst =
                greatest(kept, |fit| Some(change(fit, |it| it.sway) * f64::from(sway - 1.0)))?;
            Some((worst, "changes its sway too much".into()))
        } else {
            None
        }
    }
}

/// The index of the fit that does the greatest harm, among those that have any to their name.
fn greatest(fits: &[&mut Fit], harm: impl Fn(&Fit) -> Option<f64>) -> Option<usize> {
    let harms = fits.iter().enumerate().filter_map(|(index, fit)| Some((index, harm(fit)?)));
    harms.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

fn garments(rig: &Rig, skinned: &Skinned) -> Vec<Vec<usize>> {
    let chains = &rig.avatar.chains;
    let mut entry_at = vec![None; rig.bones.len()];
    for chain in chains {
        chain.joints.iter().for_each(|joint| entry_at[joint.node] = Some(chain.entry));
    }
    let mut sets = UnionFind::new(chains.iter().map(|chain| chain.entry + 1).max().unwrap_or(0));
    for driven in &skinned.driven {
        let entries =
            skinned.vertices[driven.vertex].influences.iter().filter_map(|it| entry_at[it.node]);
        entries.for_each(|entry| sets.join(entry, chains[driven.chain].entry));
    }
    sets.groups()
}

impl Trial {
    fn of(rig: Rig, skinned: &Skinned, takes: &[Take]) -> Result<Self> {
        let vertices = |pose: &FinalPose| {
            Vec::from_iter(
                skinned.driven.iter().map(|it| skinned.vertices[it.vertex].position(pose)),
            )
        };
        let mut still = Vec::new();
        for rig in Runtime::STOCK.map(|runtime| rig.played_in(runtime)) {
            for pose in STILL_POSES.into_iter().filter_map(named_pose) {
                still.push(settled(&rig, &pose, false, vertices)?);
            }
        }
        Ok(Self { plays: skinned.try_out(&rig, takes)?, settled: still, rig })
    }
}
