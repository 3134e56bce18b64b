//! Proves a simplified mesh, and undoes collapses until the proof holds.
//!
//! In: a progressive mesh and the art that it began as. Out: the same mesh, refined until
//!
//! 1. every triangle of the art is within its limit of the mesh,
//! 2. every face of the mesh is within its limit of the art, and
//! 3. it has no defect that the art lacks.
//!
//! The first two are the directed Hausdorff distances, which [`escape`] decides by branch and bound. Each
//! round blames a collapse for every failure, and undoes it. There are only so many collapses, and without
//! any the mesh is the art, so the rounds end. A later round proves only what has changed.

use forge_geometry::distance::escape;
use forge_geometry::{Surface, Triangle};
use glam::DVec3;
use rayon::prelude::*;

use super::defects::Defects;
use super::limits::Limits;
use super::progressive::{CollapseId, NO_COLLAPSE, ProgressiveMesh};

/// Triangles for one task. Fixed, so that the result does not depend on the thread count.
const CHUNK: usize = 512;

/// Face `i` of `mesh` must have begun as slot `i` of `art`.
pub fn certify(
    mesh: &mut ProgressiveMesh,
    art: &Surface,
    limits: Limits,
    defects: Option<&Defects>,
) {
    let is_art_unproven = vec![true; art.triangles().len()];
    let mut certifier = Certifier { art, limits, defects, live: Vec::new(), is_art_unproven };
    loop {
        let culprits = certifier.round(mesh);
        if culprits.is_empty() {
            return;
        }
        culprits.into_iter().for_each(|collapse| mesh.undo(collapse));
    }
}

struct Certifier<'a> {
    art: &'a Surface,
    limits: Limits<'a>,
    defects: Option<&'a Defects<'a>>,
    /// The faces as they were in the last round, on which its proofs rest.
    live: Vec<(u32, Triangle)>,
    /// For each slot of the art.
    is_art_unproven: Vec<bool>,
}

impl Certifier<'_> {
    /// The collapses behind the places where the proof fails.
    fn round(&mut self, mesh: &mut ProgressiveMesh) -> Vec<CollapseId> {
        let is_changed = mesh.take_changes();
        self.forget_proofs_near(&is_changed);
        self.live = mesh.live_faces().map(|face| (face, mesh.triangle(face))).collect();
        let collider = Surface::new(self.live.iter().map(|&(_, triangle)| triangle));
        let changed: Vec<u32> =
            mesh.live_faces().filter(|&face| is_changed[face as usize]).collect();

        let mut culprits = self.art_to_mesh(mesh, &collider);
        culprits.extend(self.mesh_to_art(mesh, &changed));
        if let Some(defects) = self.defects {
            culprits.extend(defects.culprits(mesh, &changed, &collider, &self.live));
        }
        // A face that no collapse has touched is the art itself, whatever rounding says.
        culprits.retain(|&collapse| collapse != NO_COLLAPSE);
        culprits
    }

    /// Any art within a limit of a face that has changed may have been proven by it.
    fn forget_proofs_near(&mut self, is_changed: &[bool]) {
        for (_, gone) in self.live.iter().filter(|(face, _)| is_changed[*face as usize]) {
            for slot in self.art.slots_in(gone.bounds().grown(self.limits.widest())) {
                self.is_art_unproven[slot] = true;
            }
        }
    }

    /// The collapses that have left art too far from the mesh.
    fn art_to_mesh(&mut self, mesh: &ProgressiveMesh, collider: &Surface) -> Vec<CollapseId> {
        let slots = 0..self.art.triangles().len() as u32;
        let unproven = slots.filter(|&slot| self.is_art_unproven[slot as usize]);
        let slots: Vec<u32> = unproven.filter(|&slot| !mesh.is_intact(slot)).collect();
        self.is_art_unproven.fill(false);

        let triangle = |slot: u32| self.art.triangles()[slot as usize];
        let mut culprits = Vec::new();
        for (slot, point) in escapes(&slots, triangle, collider, self.limits) {
            self.is_art_unproven[slot as usize] = true;
            let (nearest, _) = self.live[collider.source_index(collider.nearest(point, 0).slot)];
            // Where the nearest face is untouched, the part that held the point has gone elsewhere.
            culprits.push(mesh.latest_at(if mesh.is_intact(nearest) { slot } else { nearest }));
        }
        culprits
    }

    /// The collapses that have put one of `faces` too far from the art.
    fn mesh_to_art(&self, mesh: &ProgressiveMesh, faces: &[u32]) -> Vec<CollapseId> {
        let strays = escapes(faces, |face| mesh.triangle(face), self.art, self.limits);
        strays.into_iter().map(|(face, _)| mesh.latest_at(face)).collect()
    }
}

/// Those of `faces` that are not proven to be within their limit of `to`, each with a point that is not.
fn escapes(
    faces: &[u32],
    triangle: impl Fn(u32) -> Triangle + Sync,
    to: &Surface,
    limits: Limits,
) -> Vec<(u32, DVec3)> {
    let of_chunk = |chunk: &[u32]| {
        let triangles = chunk.iter().map(|&face| triangle(face));
        let found = escape(triangles, to, |triangle| limits.of(triangle));
        found.into_iter().map(|(index, point)| (chunk[index], point)).collect::<Vec<_>>()
    };
    faces.par_chunks(CHUNK).flat_map_iter(of_chunk).collect()
}
