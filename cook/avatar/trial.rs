//! Plays one set-up of a unit through a set of takes, and measures it.

use anyhow::Result;
use forge_sim::STOCK_HZ;
use forge_sim::skin::Take;
use forge_sim::spring::{Backend, SpringRig, Stepping};
use glam::{Affine3A, Quat, Vec3A};

use super::distance::{Distances, Known};
use super::rehearsal::{Sample, Set};
use super::unit::Unit;

/// Depth starts to count here, and counts as one clipped vertex at the next. In metres.
const GRAZE: f32 = 0.001;
const CLIPPED: f32 = 0.005;
/// A vertex this deep counts twice, and deeper ones by the cube, which is what lowers the worst depth.
const DEEP: f32 = 0.02;
/// A vertex that is this much farther from the body than it was, floats.
const FLOAT: f32 = 0.009;

pub struct Stage<'a> {
    unit: &'a Unit<'a>,
    pub set: &'a Set,
    /// `[sample][probe]`.
    distances: Vec<Distances>,
    /// Where each probe is meant to be, and its gap to the body there.
    reference: Vec<(Vec3A, f32)>,
    /// For each take, and the anchors that they are for.
    drives: Vec<Vec<Affine3A>>,
    anchors: Vec<Option<usize>>,
}

#[derive(Clone, Default)]
pub struct Outcome {
    turns: Vec<Quat>,
    pub shots: Vec<Shot>,
    /// Sums of squares: of each joint's turn about its mean, and of its second difference.
    pub sway: f32,
    pub jitter: f32,
}

/// One sampled frame.
#[derive(Clone, Copy, Default)]
pub struct Shot {
    pub clipping: f32,
    pub deepest: f32,
    /// In vertices.
    pub floating: f32,
    /// The farthest that a probe is from its reference, in a settled pose.
    pub drift: f32,
}

impl Outcome {
    pub fn sum(&self, of: impl Fn(&Shot) -> f32) -> f32 {
        self.shots.iter().map(of).sum()
    }

    pub fn most(&self, of: impl Fn(&Shot) -> f32) -> f32 {
        self.shots.iter().map(of).fold(0.0, f32::max)
    }
}

impl<'a> Stage<'a> {
    pub fn new(unit: &'a Unit, set: &'a Set) -> Self {
        let count = set.samples.len() * unit.probes.len();
        let distances = std::iter::repeat_with(Distances::default).take(count).collect();
        Self {
            unit,
            set,
            distances,
            reference: vec![(Vec3A::ZERO, 0.0); count],
            drives: vec![],
            anchors: vec![],
        }
    }

    /// Makes the probes' places under `springs` those that drift and float are measured from.
    pub fn take_as_reference(&mut self, springs: &SpringRig) -> Result<()> {
        let (outcome, probes) = (self.run(springs, None)?, self.unit.probes.len());
        for sample in 0..self.set.samples.len() {
            let places = self.probes(&self.worlds(springs, &outcome, sample), sample);
            let places: Vec<_> = places.map(|(point, known)| (point, known.distance)).collect();
            self.reference[sample * probes..][..probes].copy_from_slice(&places);
        }
        Ok(())
    }

    /// Frames that come out as they did in `earlier` are not measured again.
    pub fn run(&mut self, springs: &SpringRig, earlier: Option<&Outcome>) -> Result<Outcome> {
        let (set, joints) = (self.set, springs.joint_count());
        if self.anchors != springs.anchors() {
            self.anchors = springs.anchors().to_vec();
            self.drives.resize(set.worlds.len(), Vec::new());
            for (take, drive) in self.drives.iter_mut().enumerate() {
                drive.clear();
                for pose in (0..=set.frames).map(|frame| set.pose(take, frame)) {
                    drive.extend(
                        self.anchors
                            .iter()
                            .map(|anchor| anchor.map_or(Affine3A::IDENTITY, |node| pose[node])),
                    );
                }
            }
        }
        let from = |frame: usize| {
            Vec::from_iter(self.drives.iter().map(|drive| &drive[frame * self.anchors.len()..]))
        };
        let (backend, stepping) =
            (Backend::cpu(), Stepping { dt: (1.0 / STOCK_HZ) as f32, segments: false });
        let mut outcome = Outcome::default();
        let tunings = vec![springs.tuning.clone(); self.drives.len()];
        backend.start(springs, &tunings, &from(0), stepping)?.run(
            &from(1),
            set.frames,
            &mut outcome.turns,
        )?;

        for (index, sample) in set.samples.iter().enumerate() {
            let turns = self.turns_at(sample, joints);
            let same =
                earlier.filter(|earlier| earlier.turns[turns.clone()] == outcome.turns[turns]);
            let shot = match same {
                Some(earlier) => earlier.shots[index],
                None => self.shoot(&self.worlds(springs, &outcome, index), index),
            };
            outcome.shots.push(shot);
        }
        for take in outcome.turns.chunks_exact((set.frames * joints).max(1)) {
            let (sway, jitter) = liveliness(&take[Take::FIRST_SAMPLE as usize * joints..], joints);
            (outcome.sway, outcome.jitter) = (outcome.sway + sway, outcome.jitter + jitter);
        }
        Ok(outcome)
    }

    fn turns_at(&self, sample: &Sample, joints: usize) -> std::ops::Range<usize> {
        let first = (sample.take * self.set.frames + sample.frame - 1) * joints;
        first..first + joints
    }

    /// Every node's world matrix in a sampled frame of `outcome`.
    pub fn worlds(&self, springs: &SpringRig, outcome: &Outcome, sample: usize) -> Worlds<'a> {
        let sample = &self.set.samples[sample];
        let turns = &outcome.turns[self.turns_at(sample, springs.joint_count())];
        let mut worlds =
            Worlds { recorded: self.set.pose(sample.take, sample.frame), moved: Vec::new() };
        for &node in &self.unit.nodes {
            let bone = &self.unit.rig.bones[node];
            let mut world =
                bone.parent.map_or(bone.local, |parent| *worlds.of(parent) * bone.local);
            if let Some(joint) = (0..turns.len()).find(|&joint| springs.joint_node(joint) == node) {
                world.matrix3 *= glam::Mat3A::from_quat(turns[joint]);
            }
            worlds.moved.push((node, world));
        }
        worlds
    }

    /// Each probe's place, and what is known of the body there.
    pub fn probes<'s>(
        &'s mut self,
        worlds: &Worlds,
        sample: usize,
    ) -> impl Iterator<Item = (Vec3A, Known)> + use<'s> {
        let place = |probe: &super::unit::Probe| {
            let own: Vec3A =
                probe.own.iter().map(|influence| influence.share(worlds.of(influence.node))).sum();
            probe
                .other
                .iter()
                .fold(own, |sum, influence| sum + influence.share(&worlds.recorded[influence.node]))
        };
        let places: Vec<Vec3A> = self.unit.probes.iter().map(place).collect();
        let (body, distances) =
            (&self.set.samples[sample].body, &mut self.distances[sample * places.len()..]);
        places
            .into_iter()
            .zip(distances)
            .map(move |(point, distances)| (point, distances.at(body, point)))
    }

    fn shoot(&mut self, worlds: &Worlds, sample: usize) -> Shot {
        let (unit, is_settled, mut shot) =
            (self.unit, self.set.samples[sample].is_settled, Shot::default());
        let reference = std::mem::take(&mut self.reference);
        let meant = unit.probes.iter().zip(&reference[sample * unit.probes.len()..]);
        for ((point, known), (probe, &(place, gap))) in self.probes(worlds, sample).zip(meant) {
            shot.clipping += probe.weight * penalty(-known.distance);
            shot.deepest = shot.deepest.max(-known.distance);
            shot.floating += if known.distance - gap.max(0.0) > FLOAT { probe.weight } else { 0.0 };
            if is_settled {
                shot.drift = shot.drift.max(point.distance(place));
            }
        }
        self.reference = reference;
        shot
    }
}

pub struct Worlds<'a> {
    recorded: &'a [Affine3A],
    /// The nodes that the unit moves.
    moved: Vec<(usize, Affine3A)>,
}

impl Worlds<'_> {
    pub fn of(&self, node: usize) -> &Affine3A {
        self.moved
            .iter()
            .find(|(moved, _)| *moved == node)
            .map_or(&self.recorded[node], |(_, world)| world)
    }
}

/// In clipped vertices.
pub fn penalty(depth: f32) -> f32 {
    let deep = depth.max(0.0) / DEEP;
    ((depth - GRAZE) / (CLIPPED - GRAZE)).clamp(0.0, 1.0) + deep * deep * deep
}

/// Of one take's turns, `[frame][joint]`.
fn liveliness(turns: &[Quat], joints: usize) -> (f32, f32) {
    let (mut sway, mut jitter, frames) = (0.0, 0.0, (turns.len() / joints) as f32);
    for joint in 0..joints {
        let mean = turns[joint..].iter().step_by(joints).map(|turn| turn.xyz()).sum::<glam::Vec3>()
            / frames;
        sway += turns[joint..]
            .iter()
            .step_by(joints)
            .map(|turn| turn.xyz().distance_squared(mean))
            .sum::<f32>();
    }
    for ((before, now), next) in turns.iter().zip(&turns[joints..]).zip(&turns[2 * joints..]) {
        jitter += (before.xyz() + next.xyz() - 2.0 * now.xyz()).length_squared();
    }
    (sway, jitter)
}
