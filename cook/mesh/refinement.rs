//! A mesh in the course of its simplification, with what has been proven of it.
//!
//! The first collapses are made on cheap evidence, well within the limit. After a proof they go on, nearer to the limit, and
//! each is then tested for defects.

use super::certify::{Certifier, Extent};
use super::defects::Defects;
use super::simplify::Simplifier;

/// A mesh that the proof has grown by more than this has thin walls, which grow by up to three times.
const THIN_WALLED_GROWTH: f64 = 1.1;
/// Of the limit: how far samples may stray in the second try, which has few collapses left to pay for. On
/// scans and props that saves a third of the triangles, in a quarter more time. A third try saves 5% more.
const SECOND_SHARE: f64 = 0.95;
/// On thin walls, the proof undoes more than so wide a share gains.
const THIN_WALLED_SHARE: f64 = 0.8;

pub struct Refinement<'a> {
    pub simplifier: Simplifier<'a>,
    pub certifier: Certifier<'a>,
    pub defects: Option<&'a Defects<'a>>,
}

impl Refinement<'_> {
    pub fn tolerance(&self) -> f64 {
        self.simplifier.limits().tolerance
    }

    /// Undoes collapses until the mesh is proven. Returns the faces that it changed.
    pub fn prove(&mut self, extent: Extent) -> Vec<u32> {
        let limits = self.simplifier.limits();
        self.certifier.certify(&mut self.simplifier.mesh, limits, extent)
    }

    /// Undoes the worst of the first try, and makes ready for a second. Returns whether that is worth making.
    pub fn end_first_try(&mut self) -> bool {
        let before = self.simplifier.mesh.live_count();
        let undone = self.prove(Extent::FromMesh);
        self.simplifier.note_undone(&undone);
        let is_thin_walled =
            self.simplifier.mesh.live_count() as f64 > THIN_WALLED_GROWTH * before as f64;

        // A ball feels every kink, so a track's lanes are left well within their limit.
        let is_track = self.simplifier.limits().map.has_lanes();
        let Some(defects) = self.defects.filter(|_| is_thin_walled || !is_track) else {
            return false;
        };
        self.simplifier
            .avoid(defects, if is_thin_walled { THIN_WALLED_SHARE } else { SECOND_SHARE });
        true
    }
}
