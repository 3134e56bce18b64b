//! Visible triangles, with the sides from which they are drawn and the solid that they bound.

use std::sync::{Arc, OnceLock};

use glam::{DQuat, DVec3, IVec3};

use crate::solid::{Face, Shells, Solid, Surroundings};
use crate::{Aabb, Surface, Triangle};

/// Of 26. A floor stops half of them, and the inside of a step or a doorway up to about 16.
const SURROUNDING_RAYS: usize = 17;

pub struct Art {
    /// A solid that is bounded by just these triangles shares them.
    pub surface: Arc<Surface>,
    /// In the order in which `surface` was given them.
    faces: Vec<Entry>,
    surroundings: Surroundings,
    solid: OnceLock<Solid>,
    with_undrawn: OnceLock<Surface>,
}

/// A [`Face`] whose triangle is kept in the surface.
#[derive(Clone, Copy)]
struct Entry {
    slot: u32,
    piece: u32,
    is_double_sided: bool,
}

impl Art {
    pub fn new(faces: Vec<Face>, surroundings: Surroundings) -> Self {
        let surface = Arc::new(Surface::new(faces.iter().map(|face| face.triangle)));
        let entry =
            |&Face { piece, is_double_sided, .. }: &Face| Entry { slot: 0, piece, is_double_sided };
        let mut faces = Vec::from_iter(faces.iter().map(entry));
        (0..faces.len()).for_each(|slot| faces[surface.source_index(slot)].slot = slot as u32);
        Self { surface, faces, surroundings, solid: OnceLock::new(), with_undrawn: OnceLock::new() }
    }

    /// With the same solid whichever way up it is placed.
    pub fn lying_any_way(mut self) -> Self {
        self.surroundings.lies_any_way = true;
        Self { solid: OnceLock::new(), with_undrawn: OnceLock::new(), ..self }
    }

    pub fn shells(&self) -> Shells {
        Shells::of(&Vec::from_iter(self.faces()))
    }

    pub fn solid(&self) -> &Solid {
        self.solid.get_or_init(|| {
            let shells = self.shells();
            shells.solid(&self.surface, &shells.circumstances(&self.surroundings))
        })
    }

    /// Whether some face within `reach` of the point is drawn to one who stands toward `side` of it.
    pub fn is_drawn_toward(&self, point: DVec3, side: DVec3, reach: f64) -> bool {
        self.faces_toward(point, side, reach, |face| self.faces[face].is_double_sided)
    }

    /// As [`Self::is_drawn_toward`], or that side is a room. The floor of a house that is drawn from outside must hold.
    pub fn is_met_from(&self, point: DVec3, side: DVec3, reach: f64) -> bool {
        let has_back =
            |face: usize| self.faces[face].is_double_sided || self.solid().is_hollow_behind(face);
        self.faces_toward(point, side, reach, has_back)
    }

    fn faces_toward(
        &self,
        point: DVec3,
        side: DVec3,
        reach: f64,
        has_back: impl Fn(usize) -> bool,
    ) -> bool {
        self.surface.slots_in(Aabb::around([point]).grown(reach)).any(|slot| {
            let triangle = self.surface.triangles()[slot];
            let cosine = triangle.normal().dot(side);
            let is_facing =
                cosine > 0.9 || (cosine < -0.9 && has_back(self.surface.source_index(slot)));
            is_facing && triangle.distance_squared(point) <= reach * reach
        })
    }

    /// Whether the point is air that has art on most sides of it, as in a room or a pipe.
    pub fn surrounds(&self, point: DVec3) -> bool {
        // Toward the 26 neighbours of a cell, turned a little so that no ray runs along a wall.
        let turn = DQuat::from_scaled_axis(DVec3::new(0.1, 0.2, 0.3));
        let cells = (0..27)
            .filter(|&cell| cell != 13)
            .map(|cell| IVec3::new(cell % 3, cell / 3 % 3, cell / 9) - 1);
        let directions = cells.map(|cell| turn * cell.as_dvec3().normalize());
        let hits = directions
            .filter(|&direction| self.surface.cast(point, direction, f64::MAX).is_some())
            .count();
        hits >= SURROUNDING_RAYS && !self.solid().contains(point)
    }

    /// What a convex shape is held to: the art, and the sides of its solid that are not drawn.
    pub fn outline(&self) -> &Surface {
        let undrawn = self.solid().undrawn();
        let both = || Surface::new(self.surface.triangles().iter().chain(undrawn).copied());
        if undrawn.is_empty() { &self.surface } else { self.with_undrawn.get_or_init(both) }
    }

    /// In the order that the solid's lumps refer to.
    pub fn faces(&self) -> impl ExactSizeIterator<Item = Face> + Clone {
        (0..self.faces.len()).map(|index| self.face(index))
    }

    #[inline]
    pub fn face(&self, index: usize) -> Face {
        let Entry { slot, piece, is_double_sided } = self.faces[index];
        Face { triangle: self.surface.triangles()[slot as usize], is_double_sided, piece }
    }

    /// In the same order.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = Triangle> + Clone {
        self.faces().map(|face| face.triangle)
    }

    /// The step that tells the two sides of a face apart.
    pub fn nudge(&self, budget: f64) -> f64 {
        let diagonal = self.surface.bounds().diagonal();
        // At least the rounding of f32 vertices, by which flush faces miss each other. The share of the
        // budget is by judgement: small enough that no gap which matters is stepped over.
        (budget / 25.0).clamp(1e-6 * diagonal, 1e-4 * diagonal)
    }
}
