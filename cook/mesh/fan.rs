//! The faces that a collapse would leave round its vertex, and the tests of their shape.

use forge_geometry::Triangle;
use glam::DVec3;
use smallvec::SmallVec;

use super::contact::fold;
use super::facing::Facing;
use super::progressive::{ProgressiveMesh, Star};

/// A face may turn by about 75° in one collapse. This is the usual guard against flipped faces, with a
/// margin short of 90° that was chosen by judgement.
const LEAST_TURN_COSINE: f64 = 0.25;
/// A face that shrinks to a thousandth of its area is a sliver, whose normal is mostly rounding. This is the
/// square of that ratio, which was chosen by judgement.
const SLIVER_RATIO_SQUARED: f64 = 1e-6;
/// Faces that are all within 80° of one of them are within 160° of each other, short of a fold.
const FOLDLESS_COSINE: f64 = 0.17;

/// A face as it would be, prepared for many queries.
pub struct FanFace {
    pub face: u32,
    pub triangle: Triangle,
    normal: DVec3,
    /// The gradients of the second and third corners' barycentric weights.
    gradients: [DVec3; 2],
}

impl FanFace {
    /// With `N = (b − a) × (c − a)`, the gradients are `(c − a) × N / N²` and `N × (b − a) / N²`.
    #[inline]
    fn new(face: u32, triangle: Triangle, scaled: DVec3) -> Self {
        let [a, b, c] = triangle.0;
        let inverse = scaled.length_squared().recip();
        let gradients = [(c - a).cross(scaled) * inverse, scaled.cross(b - a) * inverse];
        Self { face, triangle, normal: scaled * inverse.sqrt(), gradients }
    }

    /// The least barycentric weight of the point's foot on the face's plane, which is negative outside the face. It is
    /// minus infinity if that plane is farther than `limit`.
    #[inline]
    pub fn least_weight(&self, point: DVec3, limit: f64) -> f64 {
        let offset = point - self.triangle.0[0];
        let u = self.gradients[0].dot(offset);
        let v = self.gradients[1].dot(offset);
        let least = DVec3::new(u, v, 1.0 - u - v).min_element();
        if self.normal.dot(offset).abs() <= limit { least } else { f64::NEG_INFINITY }
    }
}

pub type Fan = SmallVec<[FanFace; 16]>;

/// A collapse that is being considered.
pub struct TrialCollapse<'a> {
    pub mesh: &'a ProgressiveMesh,
    pub ends: [u32; 2],
    pub star: &'a Star,
    pub position: DVec3,
}

impl TrialCollapse<'_> {
    fn triangle_after(&self, face: u32) -> Triangle {
        let moved = |vertex| match (vertex == self.ends[0]) | (vertex == self.ends[1]) {
            true => self.position,
            false => self.mesh.position(vertex),
        };
        let [a, b, c] = self.mesh.corners(face);
        Triangle([moved(a), moved(b), moved(c)])
    }

    /// Adds the faces as they would be. False if one would flip, tip over or lose its area.
    pub fn fill(&self, fan: &mut Fan, facing: Option<&Facing>) -> bool {
        for &face in &self.star.moved {
            let triangle = self.triangle_after(face);
            let before = self.mesh.triangle(face).scaled_normal();
            let after = triangle.scaled_normal();
            let along = before.dot(after);
            let flips = along * along.abs()
                <= LEAST_TURN_COSINE.powi(2) * before.length_squared() * after.length_squared();
            let is_sliver = after.length_squared() < SLIVER_RATIO_SQUARED * before.length_squared();
            if flips || is_sliver || !triangle.has_area() {
                return false;
            }
            if facing.is_some_and(|facing| !facing.allows(self.ends, before, after)) {
                return false;
            }
            fan.push(FanFace::new(face, triangle, after));
        }
        !fan.is_empty()
    }

    /// Whether two faces of the fan would lie flat on each other, where none do now. The proof finds
    /// every fold, but to refuse a collapse costs fewer triangles than to undo it.
    pub fn folds(&self, fan: &[FanFace]) -> bool {
        let is_bent = |other: &FanFace| other.normal.dot(fan[0].normal) < FOLDLESS_COSINE;
        fan.iter().any(is_bent)
            && has_fold(fan.iter().map(|after| after.triangle))
            && !has_fold(fan.iter().map(|after| self.mesh.triangle(after.face)))
    }
}

fn has_fold(triangles: impl Iterator<Item = Triangle>) -> bool {
    let triangles: SmallVec<[Triangle; 16]> = triangles.collect();
    let mut numbered = triangles.iter().enumerate();
    numbered.any(|(index, a)| triangles[..index].iter().any(|b| fold(a, b).is_some()))
}
