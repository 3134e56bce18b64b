//! Simplifies a welded mesh and proves the result: collapse and certify, and then both again, with each collapse tested for defects.

use forge_geometry::{Mesh, Surface};
use glam::DVec3;

use super::certify::certify;
use super::constraints::Constraints;
use super::defects::Defects;
use super::limits::Limits;
use super::progressive::ProgressiveMesh;
use super::simplify::Simplifier;
use crate::plan::Space;

/// A mesh that the proof has grown by more than this has thin walls, which grow by up to three times.
const THIN_WALLED_GROWTH: f64 = 1.1;
/// Of the limit: how far samples may stray in the second try, which has few collapses left to pay for. On
/// scans and props that saves a third of the triangles, in a quarter more time. A third try saves 5% more.
const SECOND_SHARE: f64 = 0.95;
/// On thin walls, the proof undoes more than so wide a share gains.
const THIN_WALLED_SHARE: f64 = 0.8;
/// What counts as rounding is at most this share of the tolerance, for meshes far from their origin.
/// Chosen by judgement: small enough that a border which moves by it has not visibly moved.
const MOST_ROUNDING_SHARE: f64 = 0.01;

pub struct Decimated {
    pub mesh: Mesh,
    /// For each face, the face of the given mesh that it began as.
    pub sources: Vec<usize>,
}

/// With `ups`, the verticals of the mesh's instances, the result is also fit to stand on: it keeps its
/// [`Constraints`] and has no new [`Defects`].
pub fn decimate(mesh: Mesh, space: Space, limits: Limits, ups: Option<&[DVec3]>) -> Decimated {
    let art = Surface::new(mesh.faces.iter().map(|&face| mesh.triangle(face)));
    let mesh = in_slot_order(mesh, &art);
    let rounding = rounding(&art).min(MOST_ROUNDING_SHARE * limits.tolerance);
    let constraints = Constraints::new(&mesh, ups, limits.map, rounding);
    let defects = ups.map(|_| Defects::new(&mesh, &art, limits, rounding));

    let mut mesh = ProgressiveMesh::new(mesh);
    let mut simplifier = Simplifier::new(&mut mesh, &art, space, limits, constraints);
    simplifier.reduce();
    let before_proof = simplifier.mesh.live_faces().count();
    certify(simplifier.mesh, &art, limits, defects.as_ref());
    let growth = simplifier.mesh.live_faces().count() as f64 / before_proof as f64;
    // A ball feels every kink, so a track's lanes are left well within their limit.
    let is_track = limits.map.has_lanes();
    let is_thin_walled = growth > THIN_WALLED_GROWTH;
    if let Some(defects) = &defects
        && (is_thin_walled || !is_track)
    {
        let share = if is_thin_walled { THIN_WALLED_SHARE } else { SECOND_SHARE };
        simplifier.reduce_without_defects(defects, share);
        certify(simplifier.mesh, &art, limits, Some(defects));
    }
    let sources = mesh.live_faces().map(|face| art.source_index(face as usize)).collect();
    Decimated { mesh: mesh.into_mesh(), sources }
}

/// Makes face `i` the triangle in slot `i` of `surface`, so that one number names both, and neighbours in
/// space are neighbours in memory.
fn in_slot_order(mut mesh: Mesh, surface: &Surface) -> Mesh {
    mesh.faces = (0..mesh.faces.len()).map(|slot| mesh.faces[surface.source_index(slot)]).collect();
    mesh.compacted()
}

/// How far rounding to f32 can put a point from the line through two others: each is off by up to half
/// an epsilon of its distance from the origin. Twice that allows for art that was rounded twice.
fn rounding(surface: &Surface) -> f64 {
    let bounds = surface.bounds();
    let farthest_from_origin = bounds.min.abs().max(bounds.max.abs()).length();
    2.0 * f64::from(f32::EPSILON) * farthest_from_origin
}
