//! What a fit minimises for one garment, and the limits that it keeps to.
//!
//! ```text
//! minimise    sunk + STRAYING_PRICE · strayed
//! subject to  least sway ≤ sway ≤ MOST_SWAY,   jitter ≤ MOST_JITTER,   overstretched ≤ MOST_OVERSTRETCHED
//! ```
//!
//! The terms are those of `measure`, summed over the recordings, as ratios to what the author's rigging has. A total
//! would hide a ruined walk behind a cured roll, so a recording counts for less the more it has of a term to begin with.
//!
//! Constants marked *tuned*, here and in the other modules of the fit, were chosen on the tuning avatars and clips of
//! docs/performance.md.

mod field;
mod legs;
mod measure;
mod patches;
mod player;
mod population;
mod probe;
mod training;

use std::array::from_fn;

use forge_geometry::lanes::Lanes;
use forge_geometry::percentile;
use forge_sim::skin::{Garment, Sample};
use rayon::prelude::*;

use crate::avatar::rigging::Rigging;
use crate::avatar::subject::Subject;
use crate::error::Result;
use legs::{Leg, Legs};
use measure::{Measurement, Reference};
use patches::Patches;
use player::Performance;
use probe::GRAZE;

pub use field::Needles;
pub use measure::CostTerms;
pub use player::Player;
pub use population::{POPULATION, Population, to_lanes};
pub use probe::Probe;
pub use training::{Recorder, Recording};

/// The probes are dealt into this many batches, and a step of the descent measures one.
pub const BATCHES: usize = 8;
const PROBES_PER_BATCH: usize = 120;
/// This share of the probes is spread evenly, and the rest go where the author's rigging sinks. By judgement.
const EVEN_SHARE: f32 = 0.4;
/// A garment that sinks with less than this share of its area is measured against this instead.
const LEAST_SUNK: f32 = 1e-4;
/// In metres: the stretch of a shorter edge is mostly rounding.
const SHORTEST_EDGE: f32 = 0.002;
/// An edge is overstretched this far above the 99th percentile of the author's rigging in the same recording.
const STRETCH_ALLOWANCE: f32 = 0.07;
/// For each metre by which the garment strays on an adult, as a share of its area that sinks. Tuned: at seven times this,
/// the cure is lost, and with none a skirt is lifted out of the legs' way.
const STRAYING_PRICE: f32 = 0.07;
/// A held pose is looked at for longer than a frame of a motion, and counts this many times. By judgement.
const HELD_POSE_WEIGHT: f32 = 3.0;

// The limits, as ratios of amplitudes and as a share of the edges. Each is inside what docs/avatars.md promises, by about as
// much as unseen clips differ from the training motions.
const LEAST_SWAY_OF_HAIR: f32 = 0.86;
const LEAST_SWAY_OF_CLOTH: f32 = 0.64;
const MOST_SWAY: f32 = 1.12;
const MOST_JITTER: f32 = 1.07;
const MOST_OVERSTRETCHED: f32 = 0.005;

pub struct Objective<'a> {
    pub subject: &'a Subject<'a>,
    pub recorder: &'a Recorder<'a>,
    pub garment: &'a Garment,
    pub stature: f32,
    legs: Legs,
    pub patches: Patches,
    pub probes: Vec<Probe>,
    pub trials: Vec<Episode<'a>>,
    least_sway: f32,
    /// The author's rigging's, in shares of the garment's area.
    authored_sunk: f32,
}

/// One recording, with what the author's rigging does in it.
pub struct Episode<'a> {
    pub recording: &'a Recording,
    reference: Reference,
    /// For each batch, and for all.
    pub authored_by_batch: [CostTerms<f32>; BATCHES],
    pub authored: CostTerms<f32>,
    /// What each term counts for, such that the author's rigging has a mean of 1 in sunk, sway and jitter.
    pub scales: CostTerms<f32>,
}

/// A rigging in all the recordings.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    /// Of the scaled terms.
    pub sunk: f32,
    pub strayed: f32,
    /// Ratios of amplitudes.
    pub sway: f32,
    pub jitter: f32,
    pub overstretched: f32,
    /// What the recordings that are worse than the author's have beyond that.
    pub harm: f32,
}

impl<'a> Objective<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        recorder: &'a Recorder<'a>,
        garment: &'a Garment,
        authored: &Rigging,
        recordings: &[&'a Recording],
    ) -> Result<Self> {
        let player = Player::new(recorder, authored);
        let play = |recording: &&Recording| player.play_alone(recording);
        let performances: Vec<_> = recordings.par_iter().map(play).collect::<Result<_>>()?;
        // Whoever lets stiffness or drag change has accepted that hair moves otherwise.
        let keeps_sway = garment.is_hair && !authored.levers.stiffness && !authored.levers.drag;
        let mut objective = Self {
            subject,
            recorder,
            garment,
            stature: authored.rig.stature(),
            legs: Legs::of(&authored.rig, &subject.flesh, garment),
            patches: Patches::new(authored),
            probes: Vec::new(),
            trials: Vec::new(),
            least_sway: if keeps_sway { LEAST_SWAY_OF_HAIR } else { LEAST_SWAY_OF_CLOTH },
            authored_sunk: 0.0,
        };
        objective.probes =
            objective.choose_probes(garment, authored, &player, recordings, &performances);
        for probe in &mut objective.probes {
            probe.patch = objective.patches.of_face(authored, probe.sample.face);
        }
        let trial =
            |(recording, performance)| objective.trial(authored, &player, recording, performance);
        objective.trials = recordings.par_iter().copied().zip(&performances).map(trial).collect();
        objective.set_scales();
        Ok(objective)
    }

    /// Importance sampling: each probe stands for an area that is inverse to its chance.
    fn choose_probes(
        &self,
        garment: &Garment,
        authored: &Rigging,
        player: &Player,
        recordings: &[&Recording],
        performances: &[Performance<f32>],
    ) -> Vec<Probe> {
        let sunk = |&sample: &Sample| {
            let probe = self.probe(sample, 0, 1.0);
            let skinned = probe.skinned(player, authored);
            let frames = recordings
                .iter()
                .zip(performances)
                .flat_map(|(it, played)| it.bodies.iter().zip(&played.palettes));
            let depths = frames
                .step_by(3)
                .filter_map(|(body, palette)| body.depth(skinned.posed_alone(palette)[0]));
            let penalties = depths.map(|(depth, _)| probe.penalty(depth, self.stature).0);
            penalties.sum::<f32>().sqrt()
        };
        let sunk: Vec<f32> = garment.samples.par_iter().map(sunk).collect();
        let total = sunk.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let even = 1.0 / sunk.len() as f32;
        let chances = Vec::from_iter(
            sunk.iter().map(|it| EVEN_SHARE * even + (1.0 - EVEN_SHARE) * it / total),
        );
        let step = chances.iter().sum::<f32>() / (BATCHES * PROBES_PER_BATCH) as f32;
        let mut probes = Vec::new();
        let mut passed = 0.0;
        for (&sample, chance) in garment.samples.iter().zip(chances) {
            passed += chance;
            while (probes.len() as f32 + 0.5) * step < passed {
                probes.push(self.probe(sample, probes.len() / BATCHES, even / chance));
            }
        }
        probes
    }

    /// Its corners are turned by `turn`, so that each of a face's edges has its turn to be measured.
    fn probe(&self, mut sample: Sample, turn: usize, area: f32) -> Probe {
        sample.face.rotate_left(turn % 3);
        sample.shares.rotate_left(turn % 3);
        let corners = sample.face.map(|vertex| self.subject.skinned.vertices[vertex as usize].rest);
        let length = corners[0].distance(corners[1]);
        let per_length = if length > SHORTEST_EDGE { length.recip() } else { 0.0 };
        let at_rest =
            self.recorder.at_rest.depth(sample.among(corners)).map_or(f32::MIN, |it| it.0);
        let free_depth = at_rest.max(0.0) + GRAZE * self.stature;
        Probe { sample, corners, free_depth, patch: 0, area, per_length }
    }

    fn trial(
        &self,
        authored: &Rigging,
        player: &Player,
        recording: &'a Recording,
        performance: &Performance<f32>,
    ) -> Episode<'a> {
        let mut reference = Reference::default();
        let mut stretches = Vec::new();
        for probe in &self.probes {
            let skinned = probe.skinned(player, authored);
            let at_rest = probe.sample.among(probe.corners);
            let leg = self.legs.under(at_rest);
            reference.points.push(from_fn(|frame| {
                let [point, edge] = skinned.posed_alone(&performance.palettes[frame]);
                stretches.push(f64::from(edge.length() * probe.per_length));
                let skinning = |leg: &Leg| performance.palettes[frame].mean[player.slot(leg.bone)];
                leg.and_then(|leg| leg.uncovered(&skinning(leg), at_rest, point)).unwrap_or(point)
            }));
        }
        reference.most_stretch =
            percentile(&mut stretches, 0.99).max(1.0) as f32 + STRETCH_ALLOWANCE;
        let nothing = CostTerms::default();
        let mut trial = Episode {
            recording,
            reference,
            authored_by_batch: [nothing; _],
            authored: nothing,
            scales: nothing,
        };
        trial.authored_by_batch =
            from_fn(|batch| self.terms(&trial, player, performance, authored, batch));
        trial.authored = CostTerms::mean_of(&trial.authored_by_batch);
        trial
    }

    fn set_scales(&mut self) {
        let mean = |trials: &[Episode], of: &dyn Fn(&Episode) -> f32| {
            trials.iter().map(of).sum::<f32>() / trials.len() as f32
        };
        let typical = CostTerms::mean_of(&Vec::from_iter(self.trials.iter().map(|it| it.authored)));
        self.authored_sunk = typical.sunk;
        let typical_sunk = typical.sunk.max(LEAST_SUNK);
        for Episode { recording, authored, scales, .. } in &mut self.trials {
            // Tuned: by the fourth root. By the square root, a crouch is given up.
            let weight = if recording.is_held { HELD_POSE_WEIGHT } else { 1.0 };
            scales.sunk = weight / (authored.sunk + 0.3 * typical_sunk).sqrt().sqrt();
            scales.sway = (authored.sway + typical.sway + f32::MIN_POSITIVE).recip();
            scales.jitter = (authored.jitter + typical.jitter + f32::MIN_POSITIVE).recip();
        }
        let sunk = mean(&self.trials, &|it| it.scales.sunk * it.authored.sunk.max(LEAST_SUNK));
        let sway = mean(&self.trials, &|it| it.scales.sway * it.authored.sway).max(f32::EPSILON);
        let jitter =
            mean(&self.trials, &|it| it.scales.jitter * it.authored.jitter).max(f32::EPSILON);
        let strayed = STRAYING_PRICE / self.stature / typical_sunk;
        for Episode { scales, .. } in &mut self.trials {
            *scales = CostTerms {
                sunk: scales.sunk / sunk,
                strayed,
                sway: scales.sway / sway,
                jitter: scales.jitter / jitter,
                overstretch: 1.0,
                overstretched: 1.0,
            };
        }
    }

    /// In square metres, about: the mean sunk area of the author's rigging.
    pub fn authored_area(&self) -> f32 {
        self.authored_sunk
            * (self.garment.area_per_sample * self.garment.samples.len() as f64) as f32
    }

    pub fn batch(&self, batch: usize) -> Vec<(usize, &Probe)> {
        self.probes.iter().enumerate().skip(batch).step_by(BATCHES).collect()
    }

    pub fn measurement<'m, L: Lanes>(
        &'m self,
        trial: &'m Episode,
        player: &'m Player,
        performance: &'m Performance<L>,
    ) -> Measurement<'m, L> {
        let bodies = &trial.recording.bodies;
        Measurement {
            player,
            performance,
            bodies,
            reference: &trial.reference,
            patches: &self.patches,
            stature: self.stature,
        }
    }

    fn terms(
        &self,
        trial: &Episode,
        player: &Player,
        performance: &Performance<f32>,
        rigging: &Rigging,
        batch: usize,
    ) -> CostTerms<f32> {
        let probes = self.batch(batch);
        let weights = Vec::from_iter(probes.iter().map(|(_, probe)| probe.weights(rigging)));
        CostTerms::sum(&self.measurement(trial, player, performance).of(&probes, &weights, None).0)
    }

    /// Measures each recording with half of the probes.
    pub fn judge(&self, rigging: &Rigging) -> Result<Verdict> {
        let player = Player::new(self.recorder, rigging);
        let of_trial = |(index, trial): (usize, &Episode)| {
            let performance = player.play_alone(trial.recording)?;
            let of_batch = |batch: usize| {
                [
                    self.terms(trial, &player, &performance, rigging, batch),
                    trial.authored_by_batch[batch],
                ]
            };
            let pairs = Vec::from_iter((index / 2 % 2..BATCHES).step_by(2).map(of_batch));
            Ok(from_fn(|side| {
                CostTerms::mean_of(&Vec::from_iter(pairs.iter().map(|it| it[side])))
                    .times(trial.scales)
            }))
        };
        let by_trial: Vec<[CostTerms<f32>; 2]> =
            self.trials.par_iter().enumerate().map(of_trial).collect::<Result<_>>()?;
        Ok(Verdict::of(&by_trial))
    }

    /// By how much there is too little sway, too much, too much jitter, and too much stretch. Negative within a limit.
    pub fn excesses(&self, verdict: Verdict) -> [f32; 4] {
        [
            self.least_sway - verdict.sway,
            verdict.sway - MOST_SWAY,
            verdict.jitter - MOST_JITTER,
            // On the scale of the others: twice the edges are about 6% more stretch.
            0.15 * ((verdict.overstretched / MOST_OVERSTRETCHED).sqrt() - 1.0),
        ]
    }

    /// What decides between two riggings. A limit that is passed by more than chance explains costs more than any cure gains.
    ///
    /// Where the author's rigging `is_standard` for nothing, as it hangs inside the body, to move more than it costs nothing.
    pub fn cost(&self, verdict: Verdict, is_standard: bool) -> f32 {
        const CHANCE: f32 = 0.04;
        const EXCESS_PRICE: f32 = 5.0;
        const HARM_PRICE: f32 = 3.0;
        let [too_still, too_lively, jitter, stretch] =
            self.excesses(verdict).map(|it| (it - CHANCE).max(0.0));
        let excess = too_still + if is_standard { too_lively + jitter + stretch } else { 0.0 };
        verdict.sunk + verdict.strayed + HARM_PRICE * verdict.harm + EXCESS_PRICE * excess
    }
}

impl Verdict {
    /// Of scaled terms: for each recording, the rigging's and the author's.
    pub fn of(by_trial: &[[CostTerms<f32>; 2]]) -> Self {
        let [own, authored] =
            from_fn(|side| CostTerms::mean_of(&Vec::from_iter(by_trial.iter().map(|it| it[side]))));
        let ratio =
            |own: f32, authored: f32| ((own + f32::EPSILON) / (authored + f32::EPSILON)).sqrt();
        let harm = by_trial.iter().map(|[own, authored]| (own.sunk - authored.sunk).max(0.0));
        Self {
            sunk: own.sunk,
            strayed: own.strayed,
            sway: ratio(own.sway, authored.sway),
            jitter: ratio(own.jitter, authored.jitter),
            overstretched: own.overstretched,
            harm: harm.sum::<f32>() / by_trial.len() as f32,
        }
    }
}
