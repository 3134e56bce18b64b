//! Refuses a collapse whose faces would intersect others, or fold on them.
//!
//! The other faces are found in a bounding volume hierarchy that is rebuilt only now and then. Its boxes go
//! stale in between, so a few intersections slip through, and the proof undoes those.

use forge_geometry::{Aabb, Bvh};
use smallvec::SmallVec;

use super::defects::Defects;
use super::fan::FanFace;
use super::limits::Limits;
use super::progressive::{ProgressiveMesh, Star};

/// The tree is rebuilt after one collapse for this many faces, by when about a fifth of them have moved.
const FACES_PER_COLLAPSE: usize = 48;

pub struct Obstacles<'a> {
    defects: &'a Defects<'a>,
    /// The face of each item of `bvh`.
    faces: Vec<u32>,
    bvh: Bvh,
    /// Since `bvh` was built.
    collapses: usize,
}

impl<'a> Obstacles<'a> {
    pub fn new(mesh: &ProgressiveMesh, defects: &'a Defects<'a>) -> Self {
        let faces: Vec<u32> = mesh.live_faces().collect();
        let bvh = Bvh::new(faces.len(), |index| mesh.triangle(faces[index]).bounds());
        Self { defects, faces, bvh, collapses: 0 }
    }

    /// Whether `fan`, in place of `star`, would make a defect with a face outside it.
    pub fn block(
        &self,
        mesh: &ProgressiveMesh,
        star: &Star,
        fan: &[FanFace],
        limits: Limits,
    ) -> bool {
        let boxes =
            SmallVec::<[Aabb; 16]>::from_iter(fan.iter().map(|after| after.triangle.bounds()));
        let region = boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        let near = self.bvh.items_in(region).map(|index| self.faces[index]);
        let is_outside = |face: &u32| {
            mesh.is_alive(*face) && !star.lost.contains(face) && !star.moved.contains(face)
        };
        near.filter(is_outside).any(|other| {
            let second = mesh.triangle(other);
            let bounds = second.bounds();
            fan.iter().zip(&boxes).any(|(after, own)| {
                own.overlaps(&bounds)
                    && self.defects.is_new_contact(
                        [after.face, other],
                        [&after.triangle, &second],
                        limits,
                    )
            })
        })
    }

    pub fn note_collapses(&mut self, mesh: &ProgressiveMesh, count: usize) {
        self.collapses += count;
        if self.collapses * FACES_PER_COLLAPSE > self.faces.len() {
            *self = Self::new(mesh, self.defects);
        }
    }
}
