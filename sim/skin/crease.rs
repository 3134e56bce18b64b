//! Tells cloth that sinks in plain sight from cloth that a fold of the body hides, as between a thigh and the belly.

use forge_geometry::{Nearest, Surface, Triangle};
use glam::DVec3;
use rayon::prelude::*;

use super::mesh::Skinned;

/// In metres: skin that faces other skin across less than this is in a crease. By judgement.
const CREASE: f64 = 0.08;
/// In metres: past a surface that was met.
const PAST: f64 = 1e-4;
/// Of clothes and of overlapping parts, which are passed on the way to the air.
const MOST_LAYERS: usize = 8;

/// For each face of a body: whether air lies on it at rest. One that is buried even then says nothing of a fold.
pub struct OuterSkin(Vec<bool>);

impl OuterSkin {
    pub fn of(skinned: &Skinned, faces: &[[u32; 3]]) -> Self {
        let rest = |vertex: u32| skinned.vertices[vertex as usize].rest.as_dvec3();
        let triangles = Vec::from_iter(faces.iter().map(|face| Triangle(face.map(rest))));
        let body = Surface::new(triangles.iter().copied());
        let is_outer =
            |face: &Triangle| !body.seems_to_contain(face.centre() + face.normal() * PAST);
        Self(triangles.par_iter().map(is_outer).collect())
    }

    /// Whether the way out of the posed `body`, from `point` through `exit`, leaves the outer skin and soon meets the body again.
    pub fn hides(&self, body: &Surface, point: DVec3, exit: Nearest) -> bool {
        let outward = (exit.point - point).normalize_or_zero();
        let beyond = |met: &Nearest| body.cast(met.point + outward * PAST, outward, f64::MAX);
        let crossings = std::iter::successors(Some(exit), beyond).take(MOST_LAYERS);
        let mut from_skin =
            crossings.skip_while(|met| !self.0[body.source_index(met.slot)]).peekable();
        let Some(&skin) = from_skin.peek() else { return false };
        let mut near = from_skin.take_while(|met| met.point.distance(skin.point) <= CREASE);
        let comes_to_air = near.any(|met| !body.seems_to_contain(met.point + outward * PAST));
        !comes_to_air || near.next().is_some()
    }
}
