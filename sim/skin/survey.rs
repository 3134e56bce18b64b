//! Plays motions, and finds where each garment sinks into the body.
//!
//! In: some versions of one avatar, and some takes. Out: for each sampled frame, each garment's sunk area and each
//! chain's deepest sample, and how much each garment moves and stretches. It tests the mesh and not the joints, as one
//! skirt was 51 mm inside a thigh with every joint outside. Inside and depth are those of [`Surface`].

use forge_geometry::{Surface, percentile};
use glam::{Affine3A, DVec3};
use rayon::prelude::*;

use super::crease::OuterSkin;
use super::garment::{Garment, Sample};
use super::liveliness::{Liveliness, SwingMeter, stiffened};
use super::mesh::{Skinned, way_out};
use super::take::Take;
use super::vertex::Vertex;
use crate::error::Result;
use crate::pose::{Rig, Runtime};

/// Deeper than this, a sample counts as sunk. In metres. By judgement: cloth that lies on the skin grazes it by less.
pub const SUNK: f64 = 0.005;

/// Swing is followed in every frame, at one sample in this many.
const SWING_STRIDE: usize = 15;
/// In metres: the stretch of a shorter edge is mostly rounding.
const SHORTEST_EDGE: f32 = 0.002;

pub struct Survey<'a> {
    /// Says what is body and what is garment.
    pub skinned: &'a Skinned,
    /// Each a rig, and those vertices with its weights. The body is the first one's.
    pub versions: &'a [(&'a Rig, &'a [Vertex])],
    pub runtimes: &'a [Runtime],
    pub segments: bool,
    /// 1 tests every sample; more tests every so many.
    pub sample_stride: usize,
    pub tests_arms: bool,
}

/// One version in one take and one runtime.
pub struct Played {
    pub version: usize,
    pub take: usize,
    pub runtime: Runtime,
    pub chains: Vec<PlayedChain>,
    pub garments: Vec<PlayedGarment>,
}

/// Each list has an entry for each sampled frame.
#[derive(Clone, Default)]
pub struct PlayedChain {
    pub into_body: Vec<Clipping>,
    pub into_arms: Vec<Clipping>,
}

#[derive(Clone, Default)]
pub struct PlayedGarment {
    pub into_body: Vec<Clipping>,
    pub liveliness: Liveliness,
    /// The lengths of its edges over their lengths at rest.
    pub stretches: Vec<f32>,
}

/// One chain or garment in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clipping {
    pub frame: u64,
    /// In square metres, over [`SUNK`] deep.
    pub area: f64,
    /// The part of that which lies in a closed crease, as between a thigh and the belly, where nobody sees it.
    pub hidden_area: f64,
    /// Of the deepest sample, in metres; zero if none is inside.
    pub depth: f64,
    pub point: DVec3,
    /// The node that mostly moves the body there.
    pub bone: usize,
    pub tested: u64,
}

impl Clipping {
    pub fn seen_area(&self) -> f64 {
        self.area - self.hidden_area
    }
    fn include(&mut self, other: Self) {
        *self = Self {
            area: self.area + other.area,
            hidden_area: self.hidden_area + other.hidden_area,
            tested: self.tested + other.tested,
            ..if other.depth > self.depth { other } else { *self }
        };
    }
}

impl PlayedGarment {
    pub fn mean_area(&self) -> f64 {
        self.into_body.iter().map(|frame| frame.area).sum::<f64>() / self.into_body.len() as f64
    }

    /// The 99th percentile of the `stretches` of all.
    pub fn stretch<'a>(all: impl Iterator<Item = &'a Self>) -> f64 {
        let mut ratios = Vec::from_iter(all.flat_map(|it| &it.stretches).map(|&it| f64::from(it)));
        if ratios.is_empty() { 1.0 } else { percentile(&mut ratios, 0.99) }
    }
}

/// The sampled frames of one play: their numbers, and each node's matrix.
type Frames = Vec<(u64, Vec<Affine3A>)>;

impl Survey<'_> {
    /// By take, then by version, then by runtime.
    pub fn run(&self, takes: &[Take]) -> Result<Vec<Played>> {
        let Skinned { body, arms, .. } = self.skinned;
        let skins = [body, arms].map(|faces| OuterSkin::of(self.skinned, faces));
        let of_take = |(index, take)| self.of_take(index, take, &skins);
        let by_take = takes.par_iter().enumerate().with_max_len(1).map(of_take);
        Ok(by_take.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Posing the body costs the most, so all the plays of a take share it. `skins` are those of the body and of the arms.
    fn of_take(&self, index: usize, take: &Take, skins: &[OuterSkin; 2]) -> Result<Vec<Played>> {
        let mut plays = Vec::new();
        let mut recorded = Vec::new();
        for (version, &(rig, vertices)) in self.versions.iter().enumerate() {
            for &runtime in self.runtimes {
                let (frames, garments) = self.play(&rig.played_in(runtime), vertices, take)?;
                let chains = vec![PlayedChain::default(); rig.avatar.chains.len()];
                plays.push(Played { version, take: index, runtime, chains, garments });
                recorded.push(frames);
            }
        }
        let Skinned { body, arms, .. } = self.skinned;
        for (at, (_, worlds)) in recorded[0].iter().enumerate() {
            let posed_body = self.skinned.surface(body, worlds);
            let posed_arms = self.tests_arms.then(|| self.skinned.surface(arms, worlds));
            for (played, frames) in plays.iter_mut().zip(&recorded) {
                self.measure(played, &frames[at], &posed_body, posed_arms.as_ref(), skins);
            }
        }
        Ok(plays)
    }

    /// The garments have their liveliness, and nothing else yet.
    fn play(
        &self,
        rig: &Rig,
        vertices: &[Vertex],
        take: &Take,
    ) -> Result<(Frames, Vec<PlayedGarment>)> {
        let followed = |garment: &Garment| {
            let samples = garment.samples.iter().step_by(SWING_STRIDE);
            Vec::from_iter(samples.map(|&sample| (sample, SwingMeter::default())))
        };
        let mut meters = Vec::from_iter(self.skinned.garments.iter().map(followed));
        let mut frames = Vec::new();
        take.play(rig, self.segments, |frame, pose| {
            let worlds = pose.worlds();
            if frame >= Take::FIRST_SAMPLE {
                let stiff = stiffened(rig, worlds);
                for (sample, meter) in meters.iter_mut().flatten() {
                    meter
                        .add(sample.position(vertices, worlds) - sample.position(vertices, &stiff));
                }
            }
            if take.samples(frame) {
                frames.push((frame, worlds.to_vec()));
            }
        })?;
        let played = |meters: Vec<(Sample, SwingMeter)>| {
            let mut garment = PlayedGarment::default();
            meters.iter().for_each(|(_, meter)| garment.liveliness += meter.sums);
            garment
        };
        Ok((frames, meters.into_iter().map(played).collect()))
    }

    /// Adds one frame to `played`.
    fn measure(
        &self,
        played: &mut Played,
        (frame, worlds): &(u64, Vec<Affine3A>),
        body: &Surface,
        arms: Option<&Surface>,
        [skin_of_body, skin_of_arms]: &[OuterSkin; 2],
    ) {
        let skinned = self.skinned;
        let (_, vertices) = self.versions[played.version];
        let nothing = Clipping { frame: *frame, ..Clipping::default() };
        let mut into_body = vec![nothing; played.chains.len()];
        let mut into_arms = into_body.clone();
        for (garment, found) in skinned.garments.iter().zip(&mut played.garments) {
            let against = |flesh: &Surface, faces: &[[u32; 3]], skin: &OuterSkin, point: DVec3| {
                let Some(exit) = way_out(flesh, point) else {
                    return Clipping { tested: 1, ..nothing };
                };
                let [corner, ..] = faces[flesh.source_index(exit.slot)];
                let area = garment.area_per_sample * self.sample_stride as f64;
                let area = if exit.distance > SUNK { area } else { 0.0 };
                Clipping {
                    area,
                    hidden_area: if area > 0.0 && skin.hides(flesh, point, exit) {
                        area
                    } else {
                        0.0
                    },
                    depth: exit.distance,
                    point,
                    bone: vertices[corner as usize].influences[0].node,
                    tested: 1,
                    ..nothing
                }
            };
            let mut whole = nothing;
            for (number, sample) in garment.samples.iter().step_by(self.sample_stride).enumerate() {
                let corners = sample.corners(vertices, worlds);
                let point = sample.among(corners).as_dvec3();
                let clipping = against(body, &skinned.body, skin_of_body, point);
                whole.include(clipping);
                into_body[sample.chain].include(clipping);
                if let Some(arms) = arms.filter(|arms| !arms.is_empty()) {
                    into_arms[sample.chain].include(against(
                        arms,
                        &skinned.arms,
                        skin_of_arms,
                        point,
                    ));
                }
                let [from, to] = [number % 3, (number + 1) % 3];
                let rest = |corner: usize| vertices[sample.face[corner] as usize].rest;
                let length = rest(from).distance(rest(to));
                if length > SHORTEST_EDGE && number.is_multiple_of(4) {
                    found.stretches.push(corners[from].distance(corners[to]) / length);
                }
            }
            found.into_body.push(whole);
        }
        for ((chain, body), arms) in played.chains.iter_mut().zip(into_body).zip(into_arms) {
            chain.into_body.push(body);
            chain.into_arms.push(arms);
        }
    }
}
