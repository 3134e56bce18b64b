//! The edges at which a surface bends or ends.

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::{Triangle, position_key};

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
pub fn creases(triangles: &[Triangle]) -> Vec<Crease> {
    let bits = |ends: [DVec3; 2]| ends.map(position_key);
    let normals = triangles.iter().flat_map(|it| it.edges().map(|ends| (bits(ends), it.normal())));
    let normals: FxHashMap<_, DVec3> = normals.collect();
    let mut creases = Vec::new();
    for triangle in triangles {
        let normal = triangle.normal();
        for ([from, to], corner) in triangle.edges().into_iter().zip([2, 0, 1]) {
            let cosine = normals.get(&bits([to, from])).map_or(-1.0, |other| other.dot(normal));
            if cosine < FLAT_COSINE {
                let is_sharp = cosine < SHARP_COSINE;
                creases.push(Crease {
                    ends: [from, to],
                    apex: triangle.0[corner],
                    normal,
                    is_sharp,
                });
            }
        }
    }
    creases
}
