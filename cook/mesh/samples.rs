//! Points of the art, each assigned to a face that is near it. A collapse must leave them all near.
//!
//! This is the error control of Klein, Liebich and Straßer 1996 ("Mesh reduction with error control"): the
//! samples of the faces that a collapse changes are shared out among the faces that replace them, and the
//! collapse is refused if one is left too far away. It sees only points, and only one direction, so it
//! predicts the proof and does not replace it.

use forge_geometry::Surface;
use glam::DVec3;
use rayon::prelude::*;

use super::fan::FanFace;
use super::progressive::{ProgressiveMesh, Star};

/// The end of a list.
const NONE: u32 = u32::MAX;
/// An edge longer than this many limits gets a sample at its middle, as its ends say little of it. Chosen by
/// judgement: more samples make each collapse dearer, and fewer leave more for the proof to undo.
const LONG_EDGE: f64 = 12.0;

/// A sample that is too far already may stay so, with this much room for rounding. It would otherwise hold up
/// every collapse round it.
const OVERSHOOT_ROOM: f64 = 1.001;

#[derive(Clone, Copy)]
struct Sample {
    point: DVec3,
    /// Its limit, in tolerances.
    tolerances: f32,
    /// In metres: how far it was when it was last assigned afresh.
    excused: f32,
    /// The next sample of the same face.
    next: u32,
}

#[derive(Clone)]
pub struct Samples {
    samples: Vec<Sample>,
    /// For each face, the head of its list.
    first: Vec<u32>,
    /// In metres: how near its face a sample must stay, for each tolerance of its limit.
    pub reach: f64,
}

/// A sample, and the face that it goes to.
pub struct Move {
    sample: u32,
    face: u32,
}

impl Samples {
    /// The vertices of a mesh that is still the art, and the middles of its long edges. `tolerances` has the limit of each
    /// vertex, in that of `tolerance`.
    pub fn of(mesh: &ProgressiveMesh, tolerances: &[f32], tolerance: f64) -> Self {
        let mut samples =
            Self { samples: Vec::new(), first: vec![NONE; mesh.face_count()], reach: tolerance };
        samples.samples.reserve(tolerances.len());
        for (vertex, &own) in (0..).zip(tolerances) {
            samples.add(mesh.position(vertex), own, mesh.around(vertex)[0]);
        }
        for face in mesh.live_faces() {
            let of_corners = mesh.corners(face).map(|corner| tolerances[corner as usize]);
            let own = of_corners.into_iter().fold(0.0, f32::max);
            let long = LONG_EDGE * f64::from(own) * tolerance;
            for [from, to] in mesh.triangle(face).edges() {
                // An inner edge is met once each way.
                if from.distance_squared(to) > long * long && from.to_array() < to.to_array() {
                    samples.add(from.midpoint(to), own, face);
                }
            }
        }
        samples
    }

    fn add(&mut self, point: DVec3, tolerances: f32, face: u32) {
        self.samples.push(Sample { point, tolerances, excused: 0.0, next: NONE });
        self.link(self.samples.len() as u32 - 1, face);
    }

    fn link(&mut self, sample: u32, face: u32) {
        self.samples[sample as usize].next =
            std::mem::replace(&mut self.first[face as usize], sample);
    }

    fn of_face(&self, face: u32) -> impl Iterator<Item = u32> {
        let unless_none = |sample: u32| Some(sample).filter(|&sample| sample != NONE);
        let next = move |&sample: &u32| unless_none(self.samples[sample as usize].next);
        std::iter::successors(unless_none(self.first[face as usize]), next)
    }

    /// Gives each sample of the live `faces` to the nearest of them, and excuses it for as far as it is from that. Returns
    /// those distances, each over its sample's number of tolerances.
    pub fn reassign(&mut self, mesh: &ProgressiveMesh, faces: &[u32]) -> Vec<f64> {
        let surface = Surface::new(faces.iter().map(|&face| mesh.triangle(face)));
        let nearest_of = |slot: usize| {
            let (samples, surface) = (&self.samples, &surface);
            let own = self.of_face(faces[surface.source_index(slot)]);
            own.map(move |sample| (sample, surface.nearest(samples[sample as usize].point, slot)))
        };
        let nearest: Vec<_> = (0..faces.len()).into_par_iter().flat_map_iter(nearest_of).collect();

        faces.iter().for_each(|&face| self.first[face as usize] = NONE);
        let mut gaps = Vec::with_capacity(nearest.len());
        for (sample, nearest) in nearest {
            self.link(sample, faces[surface.source_index(nearest.slot)]);
            let sample = &mut self.samples[sample as usize];
            sample.excused = (OVERSHOOT_ROOM * nearest.distance) as f32;
            gaps.push(nearest.distance / f64::from(sample.tolerances));
        }
        gaps
    }

    /// Adds to `moves` a face of `fan` for every sample of `star`. False if one has none within its reach.
    pub fn plan(&self, star: &Star, fan: &[FanFace], moves: &mut Vec<Move>) -> bool {
        // The place in the fan that served last.
        let mut likely = 0;
        for face in star.faces() {
            likely = fan.iter().position(|after| after.face == face).unwrap_or(likely);
            for sample in self.of_face(face) {
                let Sample { point, tolerances, excused, .. } = self.samples[sample as usize];
                let reach = (self.reach * f64::from(tolerances)).max(excused.into());
                let Some(place) = place_in(fan, point, reach, likely) else {
                    return false;
                };
                moves.push(Move { sample, face: fan[place].face });
                likely = place;
            }
        }
        true
    }

    /// Carries out what [`Samples::plan`] found for `star`.
    pub fn apply(&mut self, star: &Star, moves: &[Move]) {
        star.faces().for_each(|face| self.first[face as usize] = NONE);
        for &Move { sample, face } in moves {
            self.link(sample, face);
        }
    }
}

/// A face of the fan that is within `reach` of the point. The cheap tests come first.
#[inline]
fn place_in(fan: &[FanFace], point: DVec3, reach: f64, likely: usize) -> Option<usize> {
    if fan[likely].least_weight(point, reach) >= 0.0 {
        return Some(likely);
    }
    let mut best = (f64::NEG_INFINITY, likely);
    for (place, face) in fan.iter().enumerate() {
        let weight = face.least_weight(point, reach);
        if weight >= 0.0 {
            return Some(place);
        }
        best = if weight > best.0 { (weight, place) } else { best };
    }

    // It is over no face, as a point off a ridge is.
    let is_near = |face: &FanFace| {
        face.least_weight(point, reach).is_finite()
            && face.triangle.distance_squared(point) <= reach * reach
    };
    if is_near(&fan[best.1]) { Some(best.1) } else { fan.iter().position(is_near) }
}
