//! Points of the art, each assigned to a face that is near it. A collapse must leave them all near.
//!
//! This is the error control of Klein, Liebich and Straßer 1996 ("Mesh reduction with error control"): the
//! samples of the faces that a collapse changes are shared out among the faces that replace them, and the
//! collapse is refused if one is left too far away. It sees only points, and only one direction, so it
//! predicts the proof and does not replace it.

use forge_geometry::Surface;
use glam::DVec3;

use super::fan::FanFace;
use super::progressive::{ProgressiveMesh, Star};

/// The end of a list.
const NONE: u32 = u32::MAX;
/// An edge longer than this many limits gets a sample at its middle, as its ends say little of it. Chosen by
/// judgement: more samples make each collapse dearer, and fewer leave more for the proof to undo.
const LONG_EDGE: f64 = 12.0;
/// A sample that is beside its face, and within the root of this share of its reach, stays with that face.
/// Chosen by judgement: it spares a search of the fan for a face that could be only a little nearer.
const NEAR_ENOUGH_SHARE_SQUARED: f64 = 0.1;
/// A sample that is too far already may stay so, with this much room for rounding. It would otherwise hold up
/// every collapse round it.
const OVERSHOOT_ROOM: f64 = 1.001;

#[derive(Clone, Copy)]
struct Sample {
    point: DVec3,
    /// How near it must stay to its face.
    reach: f32,
    /// The next sample of the same face.
    next: u32,
}

#[derive(Clone)]
pub struct Samples {
    samples: Vec<Sample>,
    /// For each face, the head of its list.
    first: Vec<u32>,
}

/// A sample, and the face that it goes to.
pub struct Move {
    sample: u32,
    face: u32,
}

impl Samples {
    /// The vertices of a mesh that is still the art, and the middles of its long edges. Each may stray by
    /// `share` of the limit, which `limits` gives for each vertex.
    pub fn of(mesh: &ProgressiveMesh, limits: &[f64], share: f64) -> Self {
        let mut samples = Self { samples: Vec::new(), first: vec![NONE; mesh.face_count()] };
        for (vertex, limit) in (0..).zip(limits) {
            samples.add(mesh.position(vertex), share * limit, mesh.around(vertex)[0]);
        }
        for face in mesh.live_faces() {
            let of_corners = mesh.corners(face).map(|corner| limits[corner as usize]);
            let limit = of_corners.into_iter().fold(0.0, f64::max);
            for [from, to] in mesh.triangle(face).edges() {
                // An inner edge is met once each way.
                if from.distance(to) > LONG_EDGE * limit && from.to_array() < to.to_array() {
                    samples.add(from.midpoint(to), share * limit, face);
                }
            }
        }
        samples
    }

    fn add(&mut self, point: DVec3, reach: f64, face: u32) {
        let next = std::mem::replace(&mut self.first[face as usize], self.samples.len() as u32);
        self.samples.push(Sample { point, reach: reach as f32, next });
    }

    /// Gives every sample to the nearest of `faces`, which `surface` is made of, and scales its reach.
    pub fn reassign(&mut self, surface: &Surface, faces: &[u32], scale: f64) {
        self.first.fill(NONE);
        let mut hint = 0;
        for Sample { point, reach, .. } in std::mem::take(&mut self.samples) {
            let nearest = surface.nearest(point, hint);
            hint = nearest.slot;
            let reach = (scale * f64::from(reach)).max(OVERSHOOT_ROOM * nearest.distance);
            self.add(point, reach, faces[surface.source_index(nearest.slot)]);
        }
    }

    /// Adds to `moves` a face of `fan` for every sample of `star`. False if one has none within its reach.
    pub fn plan(&self, star: &Star, fan: &[FanFace], moves: &mut Vec<Move>) -> bool {
        // The place in the fan that served last.
        let mut likely = 0;
        for face in star.faces() {
            likely = fan.iter().position(|after| after.face == face).unwrap_or(likely);
            let mut sample = self.first[face as usize];
            while sample != NONE {
                let Sample { point, reach, next } = self.samples[sample as usize];
                let Some(place) = place_in(fan, point, f64::from(reach), likely) else {
                    return false;
                };
                moves.push(Move { sample, face: fan[place].face });
                likely = place;
                sample = next;
            }
        }
        true
    }

    /// Carries out what [`Samples::plan`] found for `star`.
    pub fn apply(&mut self, star: &Star, moves: &[Move]) {
        star.faces().for_each(|face| self.first[face as usize] = NONE);
        for &Move { sample, face } in moves {
            let next = std::mem::replace(&mut self.first[face as usize], sample);
            self.samples[sample as usize].next = next;
        }
    }
}

/// A face of the fan that is within `reach` of the point. The cheap tests come first.
#[inline]
fn place_in(fan: &[FanFace], point: DVec3, reach: f64, likely: usize) -> Option<usize> {
    if fan[likely].is_under(point, reach) {
        return Some(likely);
    }
    let under = fan.iter().position(|face| face.is_under(point, reach));
    under.or_else(|| place_beside(fan, point, reach, likely))
}

/// The same for a point that is over no face, as one off a ridge is.
fn place_beside(fan: &[FanFace], point: DVec3, reach: f64, likely: usize) -> Option<usize> {
    if fan[likely].triangle.distance_squared(point) <= NEAR_ENOUGH_SHARE_SQUARED * reach * reach {
        return Some(likely);
    }
    let gaps = fan.iter().map(|face| face.triangle.distance_squared(point)).enumerate();
    let (place, gap) =
        gaps.fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best });
    (gap <= reach * reach).then_some(place)
}
