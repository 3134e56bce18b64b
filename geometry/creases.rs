//! The edges at which a surface bends or ends.

use std::sync::Arc;

use glam::DVec3;

use crate::Triangle;
use crate::neighbours::Neighbours;

/// The cosines of 0.5° and 25°, by judgement: an edge that bends less is no crease, and one that bends more
/// is sharp.
const FLAT_COSINE: f64 = 0.99996;
const SHARP_COSINE: f64 = 0.9;

/// One face's side of an edge.
#[derive(Clone, Copy)]
pub struct Crease {
    pub ends: [DVec3; 2],
    /// The face's third corner.
    pub apex: DVec3,
    pub normal: DVec3,
    /// Also where the surface ends.
    pub is_sharp: bool,
}

impl Crease {
    pub fn length(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }
}

/// Faces are neighbours if they have two corners in the same places.
pub fn creases(triangles: &[Triangle]) -> impl Iterator<Item = Crease> + Clone {
    let neighbours = Arc::new(Neighbours::of(triangles));
    let normals: Arc<[DVec3]> = triangles.iter().map(Triangle::normal).collect();
    (0..3 * triangles.len()).filter_map(move |side| {
        let (face, edge) = (side / 3, side % 3);
        let cosine =
            neighbours.across(face, edge).map_or(-1.0, |other| normals[other].dot(normals[face]));
        let corner = |next: usize| triangles[face].0[(edge + next) % 3];
        (cosine < FLAT_COSINE).then(|| Crease {
            ends: [corner(0), corner(1)],
            apex: corner(2),
            normal: normals[face],
            is_sharp: cosine < SHARP_COSINE,
        })
    })
}
