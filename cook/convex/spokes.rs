//! Rays from the art into the air, each as far as the medial axis, found by shrinking balls (Ma, Bae and
//! Choi 2012).
//!
//! Along such a *spoke*, the distance from the art is the distance from its foot. So the deepest air in a
//! convex shape can be estimated by clipping spokes to it, with no search of the art.

use forge_geometry::{Mesh, Surface};
use glam::DVec3;
use rayon::prelude::*;

/// Spokes start from this many points, by judgement. They are then about a thirtieth of a prop apart.
const FEET: usize = 1000;
/// By judgement. A ball that is still too large only makes its spoke too long.
const SHRINKINGS: usize = 8;
/// The inverse powers of the plastic number, whose multiples spread evenly over a square.
const STRIDES: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

#[derive(Clone, Copy)]
pub struct Spoke {
    pub foot: DVec3,
    /// A unit vector.
    pub direction: DVec3,
    pub length: f64,
}

/// The longest first. They start on both sides of `skin`, and end where `surface` is nearer than their foot.
pub fn spokes(skin: &Mesh, surface: &Surface, solid: &Surface) -> Vec<Spoke> {
    let diagonal = surface.bounds().diagonal();
    let of_foot = |&(foot, normal): &(DVec3, DVec3)| {
        let is_air = move |side: &DVec3| !solid.encloses(foot + *side * 1e-4 * diagonal);
        [normal, -normal].into_iter().filter(is_air).map(move |direction| Spoke {
            foot,
            direction,
            length: largest_ball(surface, foot, direction, diagonal / 2.0),
        })
    };
    let mut spokes: Vec<Spoke> =
        spread_over(skin, FEET).par_iter().flat_map_iter(of_foot).collect();
    spokes.sort_by(|a, b| b.length.total_cmp(&a.length));
    spokes
}

/// About `count` points with their normals, evenly by area.
fn spread_over(mesh: &Mesh, count: usize) -> Vec<(DVec3, DVec3)> {
    let area_each = mesh.triangles().map(|face| face.area()).sum::<f64>() / count as f64;
    let mut points = Vec::new();
    let mut area = 0.0;
    for face in mesh.triangles() {
        area += face.area();
        while (points.len() as f64) * area_each < area && points.len() < count {
            let [u, v] = STRIDES.map(|stride| (0.5 + stride * points.len() as f64).fract());
            let [u, v] = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
            let [a, b, c] = face.0;
            points.push((a + (b - a) * u + (c - a) * v, face.normal()));
        }
    }
    points
}

/// The radius, up to `most`, of the largest empty ball that touches the surface at `foot`.
fn largest_ball(surface: &Surface, foot: DVec3, normal: DVec3, most: f64) -> f64 {
    let mut radius = most;
    let mut hint = 0;
    for _ in 0..SHRINKINGS {
        let nearest = surface.nearest(foot + normal * radius, hint);
        hint = nearest.slot;
        let chord = nearest.point - foot;
        if nearest.distance > 0.9 * radius || chord.dot(normal) <= 0.0 {
            break;
        }
        // The ball through both points.
        radius = chord.length_squared() / (2.0 * chord.dot(normal));
    }
    radius
}
