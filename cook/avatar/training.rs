//! The motions that a fit is trained on.
//!
//! In: a rig, its skin and the user's clips. Out: every node's matrix in every frame, and the posed
//! body in sampled frames. None of that depends on colliders, so it is recorded once for all searches.
//! A *take* is one motion, played from the rest pose, or a window of a long one.

use std::collections::BTreeSet;

use forge_asset::clip::Clip;
use forge_asset::geometry::Surface;
use forge_sim::motion::{Activity, named_pose, perform};
use forge_sim::pose::{FinalPose, Rig, Runtime};
use forge_sim::skin::{Skinned, Take};
use glam::Affine3A;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::error::Result;

/// Takes are simulated this many at a time: the f32 values in a 512-bit register.
pub const LANES: usize = 16;
/// Without clips and with them. Tuned: more leave too little work for each.
const BUILT_IN_BATCHES: [usize; 2] = [6, 2];
/// Half a second of easing in, and then about one cycle of a built-in motion, at 60 Hz.
const BUILT_IN_FRAMES: u64 = 118;
/// Frames between samples. A prime, which does not lock onto a gait.
const BUILT_IN_STRIDE: u64 = 11;
/// Takes in one batch run equally long, so clips are cut into windows of this length. Each overlaps the last
/// by the half second in which its springs get going.
const WINDOW_FRAMES: u64 = 180;
/// Of all the clips together, for the time and the memory that they take; by judgement. Past two minutes the
/// windows are spread out, and past 45 seconds the samples.
const MOST_WINDOWS: usize = 48;
const MOST_CLIP_SAMPLES: u64 = 400;
/// Every sampled frame keeps a posed body, so a denser one is thinned to this. By judgement: it
/// trades memory and time against detail.
const MOST_BODY_TRIANGLES: usize = 5000;
/// In metres: the first cell size of the thinning, a little under the depth that counts as clipped.
const FIRST_CELL: f32 = 0.004;
/// From one try of the thinning to the next. By judgement: a larger step overshoots more.
const CELL_GROWTH: f32 = 1.25;

/// The poses in which hair must hang as it did.
pub const STILL_POSES: [&str; 2] = ["rest", "relaxed"];

pub struct TrainingMotions {
    /// Those of still poses come last.
    pub batches: Vec<MotionBatch>,
    /// The humanoid bone under each triangle of the thinned body.
    pub bones: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The user's.
    Clips,
    BuiltIn,
    Stills,
}

/// Takes of one length, which are simulated side by side in one runtime.
pub struct MotionBatch {
    pub kind: Kind,
    /// With its runtime.
    pub rig: Rig,
    pub frames: usize,
    /// For each take: every node's world matrix, with the authored springs, as `[frame][node]`.
    worlds: Vec<Vec<Affine3A>>,
    /// In the order of their takes.
    pub samples: Vec<Sample>,
}

/// A frame in which clipping is measured.
pub struct Sample {
    pub take: usize,
    pub frame: usize,
    pub body: Surface,
}

/// Some frames of a motion.
#[derive(Clone, Copy)]
struct Window<'a> {
    take: &'a Take,
    start: u64,
}

/// Counted from a window's start.
#[derive(Clone, Copy)]
struct Sampling {
    frames: u64,
    first: u64,
    stride: u64,
}

impl TrainingMotions {
    /// Each built-in variation is played in one runtime alone, since variety counts for more than pairs do.
    pub fn record(rig: &Rig, skinned: &Skinned, clips: &[Clip]) -> Result<Self> {
        let recorder = Recorder { rig, skinned, faces: thinned_body(skinned) };
        let mut batches = Vec::new();
        let first = Take::FIRST_SAMPLE;

        let clips = Vec::from_iter(clips.iter().map(|clip| Take::of_clip(rig, clip)));
        let windows = windows(&clips);
        let stride =
            (windows.len() as u64 * (WINDOW_FRAMES - first) / MOST_CLIP_SAMPLES).max(Take::STRIDE);
        for (windows, runtime) in
            windows.chunks(LANES).flat_map(|it| Runtime::STOCK.map(|runtime| (it, runtime)))
        {
            let sampling = Sampling { frames: WINDOW_FRAMES, first, stride };
            batches.push(recorder.batch(Kind::Clips, runtime, windows, sampling)?);
        }

        let built_in = built_in(rig, BUILT_IN_BATCHES[usize::from(!clips.is_empty())] * LANES);
        for (takes, &runtime) in built_in.chunks(LANES).zip(Runtime::STOCK.iter().cycle()) {
            let sampling = Sampling { frames: BUILT_IN_FRAMES, first, stride: BUILT_IN_STRIDE };
            batches.push(recorder.batch(Kind::BuiltIn, runtime, &whole(takes), sampling)?);
        }

        let stills = STILL_POSES.map(|name| pose_take(rig, name));
        for runtime in Runtime::STOCK {
            let sampling = Sampling { frames: WINDOW_FRAMES, first: WINDOW_FRAMES, stride: 1 };
            batches.push(recorder.batch(Kind::Stills, runtime, &whole(&stills), sampling)?);
        }

        let bone_under = |face: &[u32; 3]| {
            let heaviest = skinned.vertices[face[0] as usize].influences[0].node;
            rig.humanoid_above(heaviest).unwrap_or(rig.hips)
        };
        Ok(Self { batches, bones: recorder.faces.iter().map(bone_under).collect() })
    }
}

fn pose_take(rig: &Rig, name: &str) -> Take {
    Take::of_pose(rig, &named_pose(name).unwrap_or_default())
}

/// A batch has every activity and one named pose. No variation is 0, since the gate plays those.
fn built_in(rig: &Rig, count: usize) -> Vec<Take> {
    let activities = Vec::from_iter(Activity::EVERYDAY.into_iter().chain(Activity::ATHLETIC));
    let poses = ["look-down", "look-up", "seated", "arms-up", "arms-at-sides", "arms-forward"];
    let take = |number: usize| match activities.get(number % LANES) {
        Some(&activity) => Take::of_clip(rig, &perform(activity, 1 + (number / LANES) as u64)),
        None => pose_take(rig, poses[number / LANES % poses.len()]),
    };
    (0..count).map(take).map(|take| Take { frames: BUILT_IN_FRAMES, ..take }).collect()
}

fn whole(takes: &[Take]) -> Vec<Window<'_>> {
    takes.iter().map(|take| Window { take, start: 0 }).collect()
}

fn windows(clips: &[Take]) -> Vec<Window<'_>> {
    let advance = WINDOW_FRAMES - Take::FIRST_SAMPLE;
    let mut all = Vec::new();
    for take in clips {
        let last = take.frames - WINDOW_FRAMES;
        all.extend(
            (0..=last.div_ceil(advance))
                .map(|number| Window { take, start: last.min(number * advance) }),
        );
    }
    let count = all.len().min(MOST_WINDOWS);
    (0..count).map(|number| all[number * all.len() / count]).collect()
}

struct Recorder<'a> {
    rig: &'a Rig,
    skinned: &'a Skinned,
    /// Of the thinned body.
    faces: Vec<[u32; 3]>,
}

impl Recorder<'_> {
    fn batch(
        &self,
        kind: Kind,
        runtime: Runtime,
        windows: &[Window],
        sampling: Sampling,
    ) -> Result<MotionBatch> {
        let rig = self.rig.played_in(runtime);
        let numbered = windows.par_iter().enumerate();
        let recorded = numbered.map(|(index, window)| self.take(&rig, index, window, sampling));
        let (worlds, samples): (Vec<_>, Vec<_>) = recorded.collect::<Result<_>>()?;
        let samples = samples.into_iter().flatten().collect();
        Ok(MotionBatch { kind, rig, frames: sampling.frames as usize, worlds, samples })
    }

    fn take(
        &self,
        rig: &Rig,
        index: usize,
        window: &Window,
        sampling: Sampling,
    ) -> Result<(Vec<Affine3A>, Vec<Sample>)> {
        let mut worlds = Vec::new();
        let mut samples = Vec::new();
        window.take.play(rig, false, |frame, pose: &FinalPose| {
            let Some(frame) = frame.checked_sub(window.start).filter(|&it| it <= sampling.frames)
            else {
                return;
            };
            worlds.extend((0..rig.bones.len()).map(|node| pose.world(node)));
            if frame.checked_sub(sampling.first).is_some_and(|past| past % sampling.stride == 0) {
                let body = self.skinned.surface(&self.faces, pose);
                samples.push(Sample { take: index, frame: frame as usize, body });
            }
        })?;
        Ok((worlds, samples))
    }
}

impl MotionBatch {
    pub fn take_count(&self) -> usize {
        self.worlds.len()
    }

    /// What the spring simulation takes in: the matrices of `anchors`, as `[frame][anchor]`.
    pub fn drive(&self, take: usize, anchors: &[Option<usize>]) -> Vec<Affine3A> {
        let mut drive = Vec::with_capacity((self.frames + 1) * anchors.len());
        for frame in 0..=self.frames {
            let pose = self.pose(take, frame);
            let world = |anchor: &Option<usize>| anchor.map_or(Affine3A::IDENTITY, |at| pose[at]);
            drive.extend(anchors.iter().map(world));
        }
        drive
    }

    /// Every node's world matrix in one frame.
    pub fn pose(&self, take: usize, frame: usize) -> &[Affine3A] {
        let nodes = self.worlds[take].len() / (self.frames + 1);
        &self.worlds[take][frame * nodes..][..nodes]
    }
}

/// The body, on the finest grid that leaves few enough triangles.
fn thinned_body(skinned: &Skinned) -> Vec<[u32; 3]> {
    let mut faces = skinned.body.clone();
    let mut cell = FIRST_CELL;
    while faces.len() > MOST_BODY_TRIANGLES {
        faces = cluster_vertices(skinned, cell);
        cell *= CELL_GROWTH;
    }
    faces
}

/// Vertex clustering (Rossignac and Borrel 1993). A cell is stood for by its first vertex and not by
/// a mean, so that it keeps its skin weights.
fn cluster_vertices(skinned: &Skinned, cell: f32) -> Vec<[u32; 3]> {
    let mut first_in_cell = FxHashMap::default();
    let mut representative = |vertex: u32| {
        let key = (skinned.vertices[vertex as usize].rest / cell).floor().as_ivec3();
        *first_in_cell.entry(key).or_insert(vertex)
    };
    let mut faces: Vec<_> = skinned.body.iter().map(|face| face.map(&mut representative)).collect();
    let mut seen = BTreeSet::new();
    faces.retain(|&[a, b, c]| a != b && b != c && c != a && seen.insert([a, b, c]));
    faces
}
