//! Triangles as the page reads them: few enough to draw, and in whole numbers that pack well.

use forge_geometry::{Aabb, Triangle};
use meshopt::{VertexDataAdapter, simplify_sloppy, typed_to_bytes};
use serde::Serialize;

use super::paint::{Brush, paint};

pub const MOST_TRIANGLES: usize = 60_000;
/// Positions along the diagonal. A large level gets more, up to what f32 tells apart, so that they stay this many metres apart.
const STEPS: [f64; 2] = [16_000.0, 8e6];
const LONGEST_STEP: f64 = 1e-3;

#[derive(Clone, Default, Serialize)]
pub struct Soup {
    origin: [f64; 3],
    step: f64,
    corners: Vec<u32>,
    /// In hundredths.
    errors: Vec<i8>,
    #[serde(skip)]
    pub is_coarsened: bool,
}

impl Soup {
    pub fn of(triangles: &[Triangle], brush: Option<Brush>) -> Self {
        if triangles.is_empty() {
            return Self::default();
        }
        let bounds = Aabb::around(triangles.iter().flat_map(|triangle| triangle.0));
        let step = bounds.diagonal() / (bounds.diagonal() / LONGEST_STEP).clamp(STEPS[0], STEPS[1]);
        let coarse = coarsened(triangles, &bounds);
        let is_coarsened = coarse.is_some();
        let mut triangles = coarse.unwrap_or_else(|| triangles.to_vec());
        let mut errors = Vec::new();
        if let Some(brush) = brush {
            (triangles, errors) = paint(triangles, bounds.diagonal(), brush).into_iter().unzip();
        }
        let corners = triangles.iter().flat_map(|triangle| triangle.0);
        Self {
            origin: bounds.min.to_array(),
            step,
            corners: corners
                .flat_map(|corner| ((corner - bounds.min) / step).round().as_uvec3().to_array())
                .collect(),
            errors: errors
                .as_flattened()
                .iter()
                .map(|error: &f64| (100.0 * error).round() as i8)
                .collect(),
            is_coarsened,
        }
    }
}

/// `None` if they are few enough as they are.
fn coarsened(triangles: &[Triangle], bounds: &Aabb) -> Option<Vec<Triangle>> {
    if triangles.len() <= MOST_TRIANGLES {
        return None;
    }
    let corners = triangles.iter().flat_map(|triangle| triangle.0);
    let points: Vec<[f32; 3]> =
        corners.map(|corner| (corner - bounds.min).as_vec3().to_array()).collect();
    let vertices = VertexDataAdapter::new(typed_to_bytes(&points), 12, 0).ok()?;
    let kept = simplify_sloppy(
        &Vec::from_iter(0..points.len() as u32),
        &vertices,
        3 * MOST_TRIANGLES,
        1.0,
        None,
    );
    let corner = |index: u32| triangles[index as usize / 3].0[index as usize % 3];
    Some(kept.as_chunks().0.iter().map(|face: &[u32; 3]| Triangle(face.map(corner))).collect())
}
