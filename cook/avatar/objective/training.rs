//! Records the body in the motions that a fit is trained on.
//!
//! Springs do not act on the body, so it is posed once. A *recording* is some two seconds of one motion: the bones in
//! every frame, and the body's distance field in a few.

use std::collections::BTreeSet;

use forge_asset::clip::Clip;
use forge_sim::motion::{Activity, POSE_NAMES, named_pose, perform};
use forge_sim::pose::{FinalPose, Rig, Runtime};
use forge_sim::skin::{Skinned, Take};
use glam::{Affine3A, Vec3A};
use rayon::prelude::*;

use super::field::{DistanceField, Needles};
use crate::error::Result;

/// Springs start a recording at rest, and are not measured until they have had this long to fall into step.
pub const LEAD_FRAMES: usize = Take::FIRST_SAMPLE as usize;
/// Frames between the measured ones. A prime, which does not lock onto a gait.
const STRIDE: usize = 11;
pub const MEASURED_FRAMES: usize = 10;
/// Frames after the first.
pub const FRAMES: usize = LEAD_FRAMES + STRIDE * (MEASURED_FRAMES - 1);
/// How many variations of each activity are recorded: more of what avatars do most, and of what moves the legs. Variation 0 is
/// kept for the gate.
const VARIATIONS: [(u64, &[Activity]); 4] = [
    (6, &[Activity::Running, Activity::Sprinting, Activity::Prowling]),
    (
        4,
        &[
            Activity::Sneaking,
            Activity::Sitting,
            Activity::Striking,
            Activity::Lunging,
            Activity::Jumping,
        ],
    ),
    (
        3,
        &[
            Activity::Walking,
            Activity::Crouching,
            Activity::Kicking,
            Activity::Dancing,
            Activity::Tumbling,
        ],
    ),
    (2, &[Activity::Turning, Activity::Bending, Activity::Spinning, Activity::Falling]),
];
/// The most recordings that are made of the user's clips, which bounds their memory and their share of the work.
const MOST_CLIP_RECORDINGS: usize = 40;
/// In metres on an adult: a fit may take a garment this far from where its author's set-up does.
const ROAMING: f32 = 0.15;

pub struct Recorder<'a> {
    rig: &'a Rig,
    skinned: &'a Skinned,
    pub needles: Needles,
    /// The body at rest.
    pub at_rest: DistanceField,
    /// The nodes that no spring moves, and that a spring or a garment may need.
    pub nodes: Vec<usize>,
}

pub struct Recording {
    /// An index into [`Runtime::STOCK`]. They take turns.
    pub runtime: usize,
    /// Whether it is of a pose that is held.
    pub is_held: bool,
    /// `[frame][node]`, for the nodes of the [`Recorder`].
    worlds: Vec<Affine3A>,
    /// For each measured frame.
    pub bodies: Vec<DistanceField>,
}

impl<'a> Recorder<'a> {
    pub fn new(rig: &'a Rig, skinned: &'a Skinned) -> Self {
        let corners = skinned.garments.iter().flat_map(|it| it.faces.as_flattened());
        let influences = corners.flat_map(|&it| &skinned.vertices[it as usize].influences);
        let mut needed = BTreeSet::from_iter(influences.map(|influence| influence.node));
        needed.extend(rig.avatar.humanoid.values().filter(|&&bone| !rig.is_on_forearm(bone)));
        needed.extend(rig.avatar.colliders.iter().map(|collider| collider.node));
        needed.extend(rig.avatar.chains.iter().filter_map(|chain| chain.center));
        needed.extend(&rig.swaying);
        let posed = BTreeSet::from_iter(needed.into_iter().filter_map(|it| rig.posed_above(it)));
        let needles = Needles::of(rig, skinned);
        let at_rest =
            needles.field(skinned, FinalPose::rest(rig).worlds(), [Vec3A::MIN, Vec3A::MAX]);
        Self { rig, skinned, needles, at_rest, nodes: Vec::from_iter(posed) }
    }

    /// Variations of every activity, and the named poses in which something moves.
    pub fn built_in(&self) -> Result<Vec<Recording>> {
        let activities =
            VARIATIONS.into_iter().flat_map(|(count, all)| all.iter().map(move |&it| (count, it)));
        let clips = activities
            .flat_map(|(count, activity)| (1..=count).map(move |it| perform(activity, it)));
        let poses = POSE_NAMES.into_iter().skip(1).filter_map(named_pose);
        let motions = clips.map(|clip| (Take::of_clip(self.rig, &clip), false));
        let takes =
            Vec::from_iter(motions.chain(poses.map(|pose| (Take::of_pose(self.rig, &pose), true))));
        let record = |(index, (take, is_held)): (usize, &(Take, bool))| {
            Ok(Recording {
                is_held: *is_held,
                ..self.record(take, 0, index % Runtime::STOCK.len())?
            })
        };
        takes.par_iter().enumerate().map(record).collect()
    }

    /// Each clip is covered by recordings end to end, in both runtimes, or by as many as there is room for.
    pub fn of_clips(&self, clips: &[Clip]) -> Result<Vec<Recording>> {
        let takes = Vec::from_iter(clips.iter().map(|clip| Take::of_clip(self.rig, clip)));
        let mut windows = Vec::new();
        for take in &takes {
            let last_start = take.frames as usize - FRAMES;
            let count = last_start.div_ceil(FRAMES - LEAD_FRAMES);
            for start in (0..=count).map(|window| window * last_start / count) {
                windows.extend((0..Runtime::STOCK.len()).map(|runtime| (take, start, runtime)));
            }
        }
        let kept = windows.len().min(MOST_CLIP_RECORDINGS);
        let record = |index: usize| {
            let (take, start, _) = windows[index * windows.len() / kept];
            self.record(take, start, index % Runtime::STOCK.len())
        };
        (0..kept).into_par_iter().map(record).collect()
    }

    fn record(&self, take: &Take, start: usize, runtime: usize) -> Result<Recording> {
        let mut recording =
            Recording { runtime, is_held: false, worlds: Vec::new(), bodies: Vec::new() };
        take.play_until((start + FRAMES) as u64, self.rig, false, |frame, pose| {
            let Some(frame) = (frame as usize).checked_sub(start) else { return };
            recording.worlds.extend(self.nodes.iter().map(|&node| pose.world(node)));
            recording.worlds.push(pose.root());
            if (0..MEASURED_FRAMES).any(|it| measured_frame(it) == frame) {
                let region = self.region_of_garments(pose.worlds());
                recording.bodies.push(self.needles.field(self.skinned, pose.worlds(), region));
            }
        })?;
        Ok(recording)
    }

    /// The lowest and the highest corner.
    fn region_of_garments(&self, worlds: &[Affine3A]) -> [Vec3A; 2] {
        /// A box that is grown by [`ROAMING`] needs few samples.
        const STRIDE: usize = 20;
        let samples = self.skinned.garments.iter().flat_map(|it| it.samples.iter().step_by(STRIDE));
        let points = samples.map(|sample| sample.position(&self.skinned.vertices, worlds));
        let [low, high] =
            points.fold([Vec3A::MAX, Vec3A::MIN], |[low, high], it| [low.min(it), high.max(it)]);
        let margin = ROAMING * self.rig.stature();
        [low - margin, high + margin]
    }

    /// The place in a recorded frame of one of `nodes`, or of the avatar's root, which comes last.
    pub fn slot(&self, node: Option<usize>) -> usize {
        node.and_then(|node| self.nodes.binary_search(&node).ok()).unwrap_or(self.nodes.len())
    }
}

impl Recording {
    /// By [`Recorder::slot`].
    pub fn frame(&self, frame: usize) -> &[Affine3A] {
        let nodes = self.worlds.len() / (FRAMES + 1);
        &self.worlds[frame * nodes..][..nodes]
    }
}

/// The number of the frame with the given place among the measured ones.
pub fn measured_frame(index: usize) -> usize {
    LEAD_FRAMES + STRIDE * index
}
