//! The objective function: simulates a spring group through a batch of takes, and measures its probes
//! against the body.
//!
//! In: a set-up. Out: the joints' rotations and a [`Score`] for every sample. Only the group's own springs
//! are simulated; all other nodes move as they were recorded.

use forge_asset::measure::percentile;
use forge_sim::STOCK_HZ;
use forge_sim::skin::{Liveliness, Take};
use forge_sim::spring::{Backend, SpringRig, Stepping, Tuning};
use glam::{Affine3A, Mat3A, Quat, Vec3A};

use super::cost::{Score, depth_penalty};
use super::distance::{DistanceCache, SignedDistance};
use super::group::{SetUp, SpringGroup};
use super::training::{LANES, MotionBatch};
use crate::error::Result;

/// In metres: a vertex floats if it is this much farther from the body than as authored, which is just inside the
/// 10 mm that a fit may add. It comes to count over a ramp of this width, which the search can follow.
const FLOAT: f32 = 0.0095;
const FLOAT_RAMP: f32 = 0.004;
/// A quaternion's parts differ by less than this where a tail 10 cm long has moved under 0.2 mm.
const SAME_TURN: f32 = 1e-3;
/// Screening passes the set-ups that cure this share of one sample's clipping. Tuned.
const LEAST_GAIN: f32 = 0.03;
/// Of those, this many are measured in their whole take. Tuned.
const FINALISTS: usize = 6;
/// Estimates for one step of all lanes, in nanoseconds: for a joint, for a joint against a collider,
/// and for an anchor. See `search` for counted work.
const JOINT_WORK: usize = 120;
const CONTACT_WORK: usize = 6;
const ANCHOR_WORK: usize = 100;

/// For one group in one batch.
pub struct Evaluator<'a> {
    group: &'a SpringGroup<'a>,
    pub batch: &'a MotionBatch,
    /// For each of the group's nodes: its parent among those, and its joint in a rig of the group.
    links: Vec<(Option<usize>, Option<usize>)>,
    /// The joints whose rotation shows.
    visible: Vec<usize>,
    /// `[sample][probe]`.
    states: Vec<ProbeState>,
    /// For each take, its clipping as authored.
    authored_clipping: Vec<f32>,
    /// For each take, what its sway and its jitter count for.
    liveliness_weights: Vec<[f32; 2]>,
    /// For each take. Kept for as long as set-ups need the same `anchors`.
    drives: Vec<Vec<Affine3A>>,
    anchors: Vec<Option<usize>>,
    /// Counted work so far.
    pub work: u64,
}

/// One probe in one sample.
#[derive(Clone, Default)]
struct ProbeState {
    /// The terms of its skinning that the group does not move.
    unmoved: Vec3A,
    /// Where the authored set-up puts it, and how far outside the body that is.
    authored_point: Vec3A,
    authored_gap: f32,
    distances: DistanceCache,
}

pub struct Evaluation {
    /// `[sample][joint]`: the rotations for which the samples were scored.
    turns: Vec<Quat>,
    /// For each take.
    liveliness: Vec<Liveliness>,
    pub by_sample: Vec<Score>,
    pub total: Score,
}

impl<'a> Evaluator<'a> {
    /// With the evaluation of the authored set-up, from which harm, float and drift are measured.
    pub fn new(group: &'a SpringGroup, batch: &'a MotionBatch) -> Result<(Self, Evaluation)> {
        let springs = group.springs(&batch.rig, &group.authored);
        let joints = || 0..springs.joint_count();
        let link = |&node: &usize| {
            let parent =
                group.nodes.iter().position(|&it| Some(it) == group.rig.bones[node].parent);
            (parent, joints().find(|&joint| springs.joint_node(joint) == node))
        };
        let mut evaluator = Self {
            group,
            batch,
            links: group.nodes.iter().map(link).collect(),
            visible: joints()
                .filter(|&joint| group.moves_mesh(springs.joint_node(joint)))
                .collect(),
            states: vec![ProbeState::default(); batch.samples.len() * group.probes.len()],
            authored_clipping: vec![f32::MAX; batch.take_count()],
            liveliness_weights: Vec::new(),
            drives: Vec::new(),
            anchors: Vec::new(),
            work: 0,
        };
        evaluator
            .follow(|sample| batch.pose(batch.samples[sample].take, batch.samples[sample].frame));
        let simulated = evaluator.simulate_all_takes(&group.authored)?;
        for sample in 0..batch.samples.len() {
            let probes = evaluator.probes(&evaluator.pose(&simulated, sample), sample);
            for (state, (point, body)) in
                evaluator.states[sample * probes.len()..].iter_mut().zip(probes)
            {
                state.authored_point = point;
                state.authored_gap = body.distance.max(0.0);
            }
        }
        evaluator.liveliness_weights = liveliness_weights(&simulated.liveliness);
        let evaluation = evaluator.scored(simulated, None);
        evaluator.authored_clipping = evaluator.by_take(&evaluation.by_sample);
        Ok((evaluator, evaluation))
    }

    /// Takes the other nodes to be where `worlds` has them in each sample.
    pub fn follow<'w>(&mut self, worlds: impl Fn(usize) -> &'w [Affine3A]) {
        for (sample, states) in self.states.chunks_mut(self.group.probes.len()).enumerate() {
            for (state, probe) in states.iter_mut().zip(&self.group.probes) {
                state.unmoved =
                    probe.other.iter().map(|it| it.share(&worlds(sample)[it.node])).sum();
            }
        }
    }

    /// Samples that come out as in `earlier` are not measured again.
    pub fn evaluate(&mut self, set_up: &SetUp, earlier: Option<&Evaluation>) -> Result<Evaluation> {
        let simulated = self.simulate_all_takes(set_up)?;
        Ok(self.scored(simulated, earlier))
    }

    /// The farthest that a probe is, in any sample, from where the authored set-up puts it.
    pub fn drift(&mut self, set_up: &SetUp) -> Result<f32> {
        let simulated = self.simulate_all_takes(set_up)?;
        let mut drift = 0.0_f32;
        for sample in 0..self.batch.samples.len() {
            let probes = self.probes(&self.pose(&simulated, sample), sample);
            for (state, (point, _)) in self.states[sample * probes.len()..].iter().zip(probes) {
                drift = drift.max(point.distance(state.authored_point));
            }
        }
        Ok(drift)
    }

    /// A cheap choice among many set-ups, which are simulated side by side in the take of `sample` alone.
    /// Of those that clip less in that sample, returns the index of the one that costs least in the
    /// take, if it costs less than `current` does.
    pub fn screen(
        &mut self,
        set_ups: &[SetUp],
        sample: usize,
        current: &Evaluation,
        floating_price: f32,
    ) -> Result<Option<usize>> {
        let batch = self.batch;
        let take = batch.samples[sample].take;
        let (springs, tunings) = self.group.springs_for_all(&batch.rig, set_ups);
        let drive = batch.drive(take, springs.anchors());
        let drives = vec![drive.as_slice(); tunings.len()];
        let rotations = simulate(&springs, &tunings, &drives, batch.frames, &mut self.work)?;
        let joints = springs.joint_count();
        let mut score = |lane: usize, sample: usize| {
            let turns = &rotations[self.first_of(lane, sample, joints)..][..joints];
            current.score_for(turns, sample).unwrap_or_else(|| self.score(turns, sample))
        };

        let most_clipping = (1.0 - LEAST_GAIN) * current.by_sample[sample].clipping;
        let mut promising =
            Vec::from_iter((0..set_ups.len()).map(|lane| (lane, score(lane, sample))));
        promising.retain(|(_, score)| score.clipping < most_clipping);
        promising.sort_by(|a, b| {
            a.1.frame_cost(floating_price).total_cmp(&b.1.frame_cost(floating_price))
        });

        let in_take = || (0..batch.samples.len()).filter(|&at| batch.samples[at].take == take);
        let mut least_cost: f32 =
            in_take().map(|at| current.by_sample[at].frame_cost(floating_price)).sum();
        let mut chosen = None;
        for &(lane, _) in promising.iter().take(FINALISTS) {
            // Gives up as soon as the sum has lost.
            let add = |sum: f32, at: usize| {
                Some(sum + score(lane, at).frame_cost(floating_price))
                    .filter(|&sum| sum < least_cost)
            };
            if let Some(cost) = in_take().try_fold(0.0, add) {
                chosen = Some(lane);
                least_cost = cost;
            }
        }
        Ok(chosen)
    }

    /// With sway and jitter, but no sample measured yet.
    fn simulate_all_takes(&mut self, set_up: &SetUp) -> Result<Evaluation> {
        let batch = self.batch;
        let springs = self.group.springs(&batch.rig, set_up);
        if self.anchors != springs.anchors() {
            self.anchors = springs.anchors().to_vec();
            self.drives =
                (0..batch.take_count()).map(|take| batch.drive(take, &self.anchors)).collect();
        }
        let drives: Vec<&[Affine3A]> = self.drives.iter().map(Vec::as_slice).collect();
        let tunings = vec![springs.tuning.clone(); drives.len()];
        let rotations = simulate(&springs, &tunings, &drives, batch.frames, &mut self.work)?;

        let joints = springs.joint_count();
        let mut liveliness = vec![Liveliness::default(); batch.take_count()];
        for (take, sum) in
            rotations.chunks_exact((batch.frames * joints).max(1)).zip(&mut liveliness)
        {
            for joint in &self.visible {
                let first = Take::FIRST_SAMPLE as usize * joints + joint;
                *sum += Liveliness::of(take[first..].iter().step_by(joints));
            }
        }
        let of_sample = |sample: usize| {
            &rotations[self.first_of(batch.samples[sample].take, sample, joints)..][..joints]
        };
        let turns = (0..batch.samples.len()).flat_map(of_sample).copied().collect();
        Ok(Evaluation { turns, liveliness, by_sample: Vec::new(), total: Score::default() })
    }

    fn scored(&mut self, mut simulated: Evaluation, earlier: Option<&Evaluation>) -> Evaluation {
        let samples = self.batch.samples.len();
        let joints = simulated.turns.len() / samples;
        for sample in 0..samples {
            let range = sample * joints..(sample + 1) * joints;
            let turns = &mut simulated.turns[range.clone()];
            let known =
                earlier.and_then(|earlier| Some((earlier, earlier.score_for(turns, sample)?)));
            simulated.by_sample.push(match known {
                Some((earlier, score)) => {
                    turns.copy_from_slice(&earlier.turns[range]);
                    score
                }
                None => self.score(turns, sample),
            });
        }
        for (own, [sway, jitter]) in simulated.liveliness.iter().zip(&self.liveliness_weights) {
            simulated.total.liveliness +=
                Liveliness { sway: sway * own.sway, jitter: jitter * own.jitter };
        }
        let by_take = self.by_take(&simulated.by_sample).into_iter().zip(&self.authored_clipping);
        simulated.total.harm = by_take.map(|(now, authored)| (now - authored).max(0.0)).sum();
        simulated.total = simulated.total + simulated.by_sample.iter().copied().sum();
        simulated
    }

    fn by_take(&self, by_sample: &[Score]) -> Vec<f32> {
        let mut clipping = vec![0.0; self.batch.take_count()];
        self.batch
            .samples
            .iter()
            .zip(by_sample)
            .for_each(|(it, score)| clipping[it.take] += score.clipping);
        clipping
    }

    /// Where a sample's rotations start in those of a simulation. Frame 0 is the starting pose, and has none.
    fn first_of(&self, lane: usize, sample: usize, joints: usize) -> usize {
        (lane * self.batch.frames + self.batch.samples[sample].frame - 1) * joints
    }

    /// In a sampled frame of `evaluation`.
    pub fn pose(&self, evaluation: &Evaluation, sample: usize) -> SampledPose<'a> {
        let joints = evaluation.turns.len() / self.batch.samples.len();
        self.forward_kinematics(&evaluation.turns[sample * joints..][..joints], sample)
    }

    fn forward_kinematics(&self, turns: &[Quat], sample: usize) -> SampledPose<'a> {
        let sample = &self.batch.samples[sample];
        let recorded = self.batch.pose(sample.take, sample.frame);
        let mut moved: Vec<Affine3A> = Vec::with_capacity(self.links.len());
        for (&node, &(parent, joint)) in self.group.nodes.iter().zip(&self.links) {
            let bone = &self.group.rig.bones[node];
            let above = parent.map(|parent| moved[parent]).or(bone.parent.map(|it| recorded[it]));
            let mut world = above.map_or(bone.local, |above| above * bone.local);
            if let Some(joint) = joint {
                world.matrix3 *= Mat3A::from_quat(turns[joint]);
            }
            moved.push(world);
        }
        SampledPose { recorded, nodes: &self.group.nodes, moved }
    }

    /// Each probe's position, and its signed distance to the body.
    pub fn probes(&mut self, pose: &SampledPose, sample: usize) -> Vec<(Vec3A, SignedDistance)> {
        let mut found = Vec::new();
        self.for_each_probe(pose, sample, |_, _, point, body| found.push((point, body)));
        found
    }

    /// `see` gets each probe's weight, its authored gap, its position and its distance.
    #[inline]
    fn for_each_probe(
        &mut self,
        pose: &SampledPose,
        sample: usize,
        mut see: impl FnMut(f32, f32, Vec3A, SignedDistance),
    ) {
        let body = &self.batch.samples[sample].body;
        let probes = &self.group.probes;
        for (probe, state) in probes.iter().zip(&mut self.states[sample * probes.len()..]) {
            let point = state.unmoved
                + probe.own.iter().map(|it| it.share(&pose.moved[it.node])).sum::<Vec3A>();
            see(
                probe.weight,
                state.authored_gap,
                point,
                state.distances.at(body, point, &mut self.work),
            );
        }
    }

    fn score(&mut self, turns: &[Quat], sample: usize) -> Score {
        let mut score = Score::default();
        self.for_each_probe(
            &self.forward_kinematics(turns, sample),
            sample,
            |weight, authored_gap, _, body| {
                score.clipping += weight * depth_penalty(-body.distance);
                score.floating += weight
                    * ((body.distance - authored_gap - FLOAT) / FLOAT_RAMP + 0.5).clamp(0.0, 1.0);
                score.tested += weight;
            },
        );
        score
    }
}

impl Evaluation {
    /// The sample's score, if it was found for much the same rotations.
    fn score_for(&self, turns: &[Quat], sample: usize) -> Option<Score> {
        let mut pairs = turns.iter().zip(&self.turns[sample * turns.len()..]);
        pairs.all(|(a, b)| a.abs_diff_eq(*b, SAME_TURN)).then(|| self.by_sample[sample])
    }
}

/// One take in which a chain flips can outweigh all the others, and leave them free to jitter. So none counts
/// for more than the median one.
fn liveliness_weights(authored: &[Liveliness]) -> Vec<[f32; 2]> {
    let parts = Vec::from_iter(authored.iter().map(|take| [take.sway, take.jitter]));
    let median = |part: usize| {
        percentile(&mut Vec::from_iter(parts.iter().map(|it| f64::from(it[part]))), 0.5) as f32
    };
    let medians = [0, 1].map(median);
    let weights = |take: &[f32; 2]| {
        [0, 1].map(|part| if take[part] > medians[part] { medians[part] / take[part] } else { 1.0 })
    };
    parts.iter().map(weights).collect()
}

/// A recorded frame, with the group's nodes where a set-up puts them.
pub struct SampledPose<'a> {
    recorded: &'a [Affine3A],
    nodes: &'a [usize],
    /// For each of `nodes`.
    pub moved: Vec<Affine3A>,
}

impl SampledPose<'_> {
    pub fn world(&self, node: usize) -> &Affine3A {
        let own = self.nodes.iter().position(|&it| it == node);
        own.map_or(&self.recorded[node], |own| &self.moved[own])
    }
}

/// One lane for each tuning and drive, stepped as stock runtimes do. Returns `[lane][frame][joint]`.
fn simulate(
    springs: &SpringRig,
    tunings: &[Tuning],
    drives: &[&[Affine3A]],
    frames: usize,
    work: &mut u64,
) -> Result<Vec<Quat>> {
    let anchors = springs.anchor_count();
    let joint_work = JOINT_WORK + CONTACT_WORK * springs.tuning.colliders.len();
    let step_work = springs.joint_count() * joint_work + ANCHOR_WORK * anchors;
    *work += (drives.len().div_ceil(LANES) * frames * step_work) as u64;

    let after_first_frame: Vec<&[Affine3A]> = drives.iter().map(|all| &all[anchors..]).collect();
    let stepping = Stepping { dt: (1.0 / STOCK_HZ) as f32, segments: false };
    let mut rotations = Vec::new();
    Backend::cpu().start(springs, tunings, drives, stepping)?.run(
        &after_first_frame,
        frames,
        &mut rotations,
    )?;
    Ok(rotations)
}
