//! Capsules and boxes that follow points closely, and may let some stick out.
//!
//! The Hausdorff distance between two convex sets is the greatest difference of their support functions
//! (Schneider, Convex Bodies, 1.8). So a primitive is fitted to the points' support function, by least squares
//! over many directions. Layers of clothes inside the outermost then have no say, and a spike has little.

use glam::{DMat3, DQuat, DVec3};

use super::placed::{Placed, bounds_in};
use crate::{Aabb, Primitive, nearest_on_segment};

const DIRECTIONS: u32 = 200;
/// Of the points' diagonal: the least half-thickness of a shape, so that it has a volume.
const LEAST_THICKNESS: f64 = 0.01;
/// The compass search halves its step this often, from a tenth of the diagonal.
const HALVINGS: i32 = 10;
const SWEEPS_PER_STEP: usize = 20;

pub struct Approximation {
    pub placed: Placed,
    /// From the hull of the points.
    pub error: f64,
}

/// How far the points reach along each of some directions.
pub struct SupportFunction<'a> {
    points: &'a [DVec3],
    reaches: Vec<(DVec3, f64)>,
    diagonal: f64,
    encloses: bool,
}

impl<'a> SupportFunction<'a> {
    pub fn of(points: &'a [DVec3], encloses: bool) -> Self {
        // A Fibonacci lattice.
        let direction = |index: u32| {
            let y = 1.0 - (2.0 * f64::from(index) + 1.0) / f64::from(DIRECTIONS);
            let (sine, cosine) =
                libm::sincos(f64::from(index) * std::f64::consts::PI * (3.0 - 5_f64.sqrt()));
            (DVec3::new(cosine, 0.0, sine) * (1.0 - y * y).sqrt()).with_y(y)
        };
        let reach = |toward: DVec3| points.iter().map(|it| it.dot(toward)).fold(f64::MIN, f64::max);
        let reaches = (0..DIRECTIONS).map(direction).map(|it| (it, reach(it))).collect();
        let diagonal = Aabb::around(points.iter().copied()).diagonal().max(f64::from(f32::EPSILON));
        Self { points, reaches, diagonal, encloses }
    }

    /// No shape is thinner than twice this, so that it has a volume.
    pub fn least_half_thickness(&self) -> f64 {
        LEAST_THICKNESS * self.diagonal
    }

    /// Its parameters are the two ends and the radius.
    pub fn capsule(&self, axis: DVec3) -> Approximation {
        let (u, v) = axis.any_orthonormal_pair();
        let axes = DMat3::from_cols(axis, u, v);
        let bounds = bounds_in(self.points, axes);
        let radius = (bounds.size().y + bounds.size().z) / 4.0;
        let half = axis * (bounds.size().x / 2.0 - radius).max(0.0);
        let [from, to] = [axes * bounds.centre() - half, axes * bounds.centre() + half];
        let ends = |it: &[f64; 7]| [DVec3::from_slice(&it[..3]), DVec3::from_slice(&it[3..6])];
        let support = |it: &[f64; 7], toward: DVec3| {
            let [from, to] = ends(it);
            from.dot(toward).max(to.dot(toward)) + it[6]
        };
        let mut found = self.descend([from.x, from.y, from.z, to.x, to.y, to.z, radius], support);
        let [from, to] = ends(&found);
        let least = self.least_half_thickness();
        let off_axis = |&point: &DVec3| nearest_on_segment(from, to, point).distance(point);
        let radius = if self.encloses {
            self.points.iter().map(off_axis).fold(0.0, f64::max)
        } else {
            found[6]
        };
        found[6] = radius.max(least);
        Approximation {
            placed: Placed {
                primitive: Primitive::Capsule {
                    height: from.distance(to).max(least),
                    radius_bottom: found[6],
                    radius_top: found[6],
                },
                centre: from.midpoint(to),
                rotation: DQuat::from_rotation_arc(DVec3::Y, (to - from).normalize_or(DVec3::Y)),
            },
            error: self.error(|toward| support(&found, toward)),
        }
    }

    /// Its parameters are the centre and the half extents, in `axes`.
    pub fn cuboid(&self, axes: DMat3) -> Approximation {
        let bounds = bounds_in(self.points, axes);
        let [centre, half] = [bounds.centre(), bounds.size() / 2.0];
        let support = |it: &[f64; 6], toward: DVec3| {
            let toward = axes.transpose() * toward;
            DVec3::from_slice(&it[..3]).dot(toward) + DVec3::from_slice(&it[3..]).dot(toward.abs())
        };
        let around = [centre.x, centre.y, centre.z, half.x, half.y, half.z];
        let found = if self.encloses { around } else { self.descend(around, support) };
        let half = DVec3::from_slice(&found[3..]).max(DVec3::splat(self.least_half_thickness()));
        Approximation {
            placed: Placed {
                primitive: Primitive::Box { size: 2.0 * half },
                centre: axes * DVec3::from_slice(&found[..3]),
                rotation: DQuat::from_mat3(&axes).normalize(),
            },
            error: self.error(|toward| support(&found, toward)),
        }
    }

    fn error(&self, support: impl Fn(DVec3) -> f64) -> f64 {
        self.reaches
            .iter()
            .map(|&(toward, reach)| (support(toward) - reach).abs())
            .fold(0.0, f64::max)
    }

    /// Compass search on the sum of squares.
    fn descend<const N: usize>(
        &self,
        mut best: [f64; N],
        support: impl Fn(&[f64; N], DVec3) -> f64,
    ) -> [f64; N] {
        let cost = |it: &[f64; N]| -> f64 {
            self.reaches.iter().map(|&(toward, reach)| (support(it, toward) - reach).powi(2)).sum()
        };
        let mut least = cost(&best);
        for halving in 0..HALVINGS {
            let step = 0.1 * self.diagonal / 2_f64.powi(halving);
            for _ in 0..SWEEPS_PER_STEP {
                let before = least;
                for (index, change) in (0..N).flat_map(|index| [(index, step), (index, -step)]) {
                    let mut trial = best;
                    trial[index] += change;
                    let tried = cost(&trial);
                    if tried < least {
                        (best, least) = (trial, tried);
                    }
                }
                if least == before {
                    break;
                }
            }
        }
        best
    }
}
