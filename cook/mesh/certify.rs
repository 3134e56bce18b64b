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
use forge_geometry::{Aabb, Bvh, Surface, Triangle};
use glam::DVec3;
use rayon::prelude::*;

use super::defects::Defects;
use super::limits::Limits;
use super::progressive::{CollapseId, NO_COLLAPSE, ProgressiveMesh};

/// Triangles for one task. Fixed, so that the result does not depend on the thread count.
const CHUNK: usize = 512;

/// Faces of the mesh for one task. Each may lie over hundreds of the art's.
const FACE_CHUNK: usize = 64;
/// When more than one face in this many has changed, all is proven afresh, which costs less than to find what need not be.
const FACES_PER_CHANGE: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// All but the distance from the art to the mesh, of which the samples are good evidence while collapses go on.
    FromMesh,
    Whole,
}

/// What has been proven of a mesh so far. Limits may widen between its calls, but not narrow.
pub struct Certifier<'a> {
    art: &'a Surface,
    defects: Option<&'a Defects<'a>>,
    /// The faces as they were in the last round, on which its proofs rest.
    proven_on: Vec<(u32, Aabb)>,
    /// For each slot of the art.
    is_art_unproven: Vec<bool>,
}

impl<'a> Certifier<'a> {
    /// Face `i` of the mesh must have begun as slot `i` of `art`.
    pub fn new(art: &'a Surface, defects: Option<&'a Defects<'a>>) -> Self {
        let is_art_unproven = vec![true; art.triangles().len()];
        Self { art, defects, proven_on: Vec::new(), is_art_unproven }
    }

    /// Returns the faces that it has changed, in order.
    pub fn certify(
        &mut self,
        mesh: &mut ProgressiveMesh,
        limits: Limits,
        extent: Extent,
    ) -> Vec<u32> {
        let mut is_changed = mesh.take_changes();
        let mut undone = Vec::new();
        loop {
            let culprits = self.round(mesh, &is_changed, limits, extent);
            if culprits.is_empty() {
                undone.sort_unstable();
                undone.dedup();
                return undone;
            }
            culprits.into_iter().for_each(|collapse| mesh.undo(collapse));
            is_changed = mesh.take_changes();
            undone.extend(mesh.live_faces().filter(|&face| is_changed[face as usize]));
        }
    }

    /// The collapses behind the places where the proof fails.
    fn round(
        &mut self,
        mesh: &ProgressiveMesh,
        is_changed: &[bool],
        limits: Limits,
        extent: Extent,
    ) -> Vec<CollapseId> {
        let live =
            Vec::from_iter(mesh.live_faces().map(|face| (face, mesh.triangle(face).bounds())));
        let changed =
            Vec::from_iter(live.iter().map(|it| it.0).filter(|&face| is_changed[face as usize]));
        let is_afresh = self.proven_on.is_empty() || changed.len() * FACES_PER_CHANGE > live.len();
        if is_afresh {
            self.is_art_unproven.fill(true);
        } else {
            self.forget_proofs_near(is_changed, limits);
        }
        self.proven_on = live;

        let mut slots = Vec::new();
        if extent == Extent::Whole {
            let unproven = (0..)
                .zip(&self.is_art_unproven)
                .filter(|&(slot, &is_unproven)| is_unproven && !mesh.is_intact(slot));
            slots.extend(unproven.map(|(slot, _)| slot));
            self.is_art_unproven.fill(false);
        }

        let near = match is_afresh {
            true => mesh.live_faces().collect(),
            false => self.faces_near(mesh, &slots, &changed, limits),
        };
        let (strays, (collider, of_defects)) = rayon::join(
            || self.mesh_to_art(mesh, &changed, limits),
            || {
                let collider = Surface::new(near.iter().map(|&face| mesh.triangle(face)));
                let find =
                    |defects: &Defects| defects.culprits(mesh, &changed, &collider, &near, limits);
                let (_, found) = rayon::join(
                    || (!slots.is_empty()).then(|| collider.prepare()),
                    || self.defects.map(find),
                );
                (collider, found)
            },
        );
        let mut culprits = self.art_to_mesh(mesh, &slots, (&collider, &near), limits);
        culprits.extend(strays.into_iter().chain(of_defects.into_iter().flatten()));

        // A face that no collapse has touched is the art itself, whatever rounding says.
        culprits.retain(|&collapse| collapse != NO_COLLAPSE);
        culprits
    }

    /// Any art within a limit of a face that has changed may have been proven by it.
    fn forget_proofs_near(&mut self, is_changed: &[bool], limits: Limits) {
        for (_, gone) in self.proven_on.iter().filter(|(face, _)| is_changed[*face as usize]) {
            for slot in self.art.slots_in(gone.grown(limits.widest())) {
                self.is_art_unproven[slot] = true;
            }
        }
    }

    /// The live faces that may be within a limit of those slots of the art, or touch the faces that have changed.
    fn faces_near(
        &self,
        mesh: &ProgressiveMesh,
        slots: &[u32],
        changed: &[u32],
        limits: Limits,
    ) -> Vec<u32> {
        let of_art = slots
            .iter()
            .map(|&slot| self.art.triangles()[slot as usize].bounds().grown(limits.widest()));
        let regions =
            Vec::from_iter(of_art.chain(changed.iter().map(|&face| mesh.triangle(face).bounds())));
        let tree = Bvh::new(regions.len(), |region| regions[region]);
        let near =
            self.proven_on.iter().filter(|(_, bounds)| tree.items_in(*bounds).next().is_some());
        near.map(|&(face, _)| face).collect()
    }

    /// The collapses that have left those slots of the art too far from `collider`, which is made of `faces`.
    fn art_to_mesh(
        &mut self,
        mesh: &ProgressiveMesh,
        slots: &[u32],
        (collider, faces): (&Surface, &[u32]),
        limits: Limits,
    ) -> Vec<CollapseId> {
        if collider.is_empty() {
            slots.iter().for_each(|&slot| self.is_art_unproven[slot as usize] = true);
            return slots.iter().map(|&slot| mesh.latest_at(slot)).collect();
        }
        let triangle = |slot: u32| self.art.triangles()[slot as usize];
        let mut culprits = Vec::new();
        for (slot, point) in escapes(slots, CHUNK, triangle, collider, limits) {
            self.is_art_unproven[slot as usize] = true;
            let nearest = faces[collider.source_index(collider.nearest(point, 0).slot)];
            // Where the nearest face is untouched, the part that held the point has gone elsewhere.
            culprits.push(mesh.latest_at(if mesh.is_intact(nearest) { slot } else { nearest }));
        }
        culprits
    }

    /// The collapses that have put one of `faces` too far from the art.
    fn mesh_to_art(
        &self,
        mesh: &ProgressiveMesh,
        faces: &[u32],
        limits: Limits,
    ) -> Vec<CollapseId> {
        let strays = escapes(faces, FACE_CHUNK, |face| mesh.triangle(face), self.art, limits);
        strays.into_iter().map(|(face, _)| mesh.latest_at(face)).collect()
    }
}

/// Those of `faces` that are not proven to be within their limit of `to`, each with a point that is not.
fn escapes(
    faces: &[u32],
    per_task: usize,
    triangle: impl Fn(u32) -> Triangle + Sync,
    to: &Surface,
    limits: Limits,
) -> Vec<(u32, DVec3)> {
    let of_chunk = |chunk: &[u32]| {
        let triangles = chunk.iter().map(|&face| triangle(face));
        let found = escape(triangles, to, |triangle| limits.of(triangle));
        found.into_iter().map(|(index, point)| (chunk[index], point)).collect::<Vec<_>>()
    };
    faces.par_chunks(per_task).flat_map_iter(of_chunk).collect()
}
