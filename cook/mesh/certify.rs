//! Proves that a simplified mesh and its art are within a limit of each other, or says where not.
//! A later round proves only what has changed.

use forge_asset::geometry::{Surface, Triangle};
use forge_asset::measure::escape;
use glam::DVec3;
use rayon::prelude::*;

use super::editable::{CollapseId, Editable};

/// Triangles for one task. Fixed, so that the result does not depend on the thread count.
const CHUNK: usize = 512;

pub struct Fault {
    /// A live face at the place.
    pub face: u32,
    pub cause: CollapseId,
    /// A point of the art that the mesh has left.
    pub abandoned: Option<DVec3>,
}

pub struct Certifier<'a> {
    /// Slot `i` is face `i` as it first was.
    art: &'a Surface,
    limit: f64,
    /// The faces of the last round, on which its proofs rest.
    relied_on: Vec<(u32, Triangle)>,
    is_art_unproven: Vec<bool>,
}

impl<'a> Certifier<'a> {
    pub fn new(art: &'a Surface, limit: f64) -> Self {
        Self {
            art,
            limit,
            relied_on: Vec::new(),
            is_art_unproven: vec![true; art.triangles().len()],
        }
    }

    /// Empty once the mesh is proven. Each fault's cause is to be undone before the next call.
    pub fn faults(&mut self, mesh: &mut Editable) -> Vec<Fault> {
        let is_changed = mesh.take_changes();
        for (_, gone) in self.relied_on.iter().filter(|(face, _)| is_changed[*face as usize]) {
            for slot in self.art.slots_in(gone.bounds().grown(self.limit)) {
                self.is_art_unproven[slot] = true;
            }
        }
        self.relied_on = mesh.live_faces().map(|face| (face, mesh.triangle(face))).collect();
        let mut faults = self.abandoned_art(mesh);
        let changed: Vec<u32> =
            mesh.live_faces().filter(|&face| is_changed[face as usize]).collect();
        let strays = escapes(&changed, |face| mesh.triangle(face), self.art, self.limit);
        let stray = |(face, _)| Fault { face, cause: mesh.latest_at(face), abandoned: None };
        faults.extend(strays.into_iter().map(stray));
        // A face that no collapse has touched is the art itself, whatever rounding says.
        faults.retain(|fault| fault.cause > 0);
        faults
    }

    fn abandoned_art(&mut self, mesh: &Editable) -> Vec<Fault> {
        let is_intact = |face: u32| mesh.is_alive(face) && mesh.latest_at(face) == 0;
        let slots = 0..self.art.triangles().len() as u32;
        let unproven = |slot: &u32| std::mem::take(&mut self.is_art_unproven[*slot as usize]);
        let slots: Vec<u32> = slots.filter(unproven).filter(|&slot| !is_intact(slot)).collect();
        if slots.is_empty() {
            return Vec::new();
        }
        let collider = Surface::new(self.relied_on.iter().map(|&(_, triangle)| triangle));
        let abandoned =
            escapes(&slots, |slot| self.art.triangles()[slot as usize], &collider, self.limit);
        let fault = |(slot, point): (u32, DVec3)| {
            self.is_art_unproven[slot as usize] = true;
            let (face, _) = self.relied_on[collider.source_index(collider.nearest(point, 0).slot)];
            // Where the nearest face is untouched, the part that held the point has gone elsewhere.
            let cause = if is_intact(face) { mesh.latest_at(slot) } else { mesh.latest_at(face) };
            Fault { face, cause, abandoned: Some(point) }
        };
        abandoned.into_iter().map(fault).collect()
    }
}

fn escapes(
    faces: &[u32],
    triangle: impl Fn(u32) -> Triangle + Sync,
    to: &Surface,
    limit: f64,
) -> Vec<(u32, DVec3)> {
    let of_chunk = |chunk: &[u32]| {
        let found = escape(chunk.iter().map(|&face| triangle(face)), to, limit);
        found.into_iter().map(|(index, point)| (chunk[index], point)).collect::<Vec<_>>()
    };
    faces.par_chunks(CHUNK).flat_map_iter(of_chunk).collect()
}
