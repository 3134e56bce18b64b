//! Fits one capsule, box or hull to the skin of a bone.
//!
//! The Hausdorff distance between two convex sets is the greatest difference of their support functions
//! (Schneider, Convex Bodies, 1.8). So a primitive is fitted to the points' support function, by least squares
//! over many directions. Layers of clothes inside the outermost then have no say, and a spike has little.

use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_geometry::{Aabb, Primitive, Transform, reduced_hull, spread_of};
use glam::{DMat3, DQuat, DVec3};

const DIRECTIONS: u32 = 200;
/// Few enough for any engine, and for a ragdoll to be cheap.
const HULL_VERTICES: usize = 32;
/// A box is taken if its error is under this share of the capsule's, which costs less and rolls better.
const BOX_ADVANTAGE: f64 = 0.75;
/// Of the points' diagonal: the least half-thickness of a shape, so that it has a volume.
const LEAST_THICKNESS: f64 = 0.01;
/// The compass search halves its step this often, from a tenth of the diagonal.
const HALVINGS: i32 = 10;
const SWEEPS_PER_STEP: usize = 20;

#[derive(Clone, Copy)]
pub struct Terms {
    /// The most that a primitive may be off the points' hull, in metres.
    pub latitude: f64,
    pub hull_vertices: Option<usize>,
    /// No point may stick out.
    pub encloses: bool,
}

/// In world space. `along` is the bone's direction.
pub fn fit(points: &[DVec3], along: DVec3, terms: Terms) -> (Shape, Transform) {
    let (centre, spread) = spread_of(points);
    let points = Vec::from_iter(points.iter().map(|&point| point - centre));
    let target = Support::of(&points, terms.encloses);

    let across = spread.x_axis.cross(along).try_normalize().unwrap_or(spread.y_axis);
    let of_bone = DMat3::from_cols(along, across, along.cross(across));
    let least = |a: Fitted, b: Fitted| if b.error < a.error { b } else { a };
    let capsule = least(target.capsule(spread.x_axis), target.capsule(along));
    let cuboid =
        least(least(target.cuboid(DMat3::IDENTITY), target.cuboid(of_bone)), target.cuboid(spread));
    let best = if cuboid.error < BOX_ADVANTAGE * capsule.error { cuboid } else { capsule };

    let at =
        |translation: DVec3, rotation| Transform { translation, rotation, ..Transform::IDENTITY };
    let rounded = Vec::from_iter(points.iter().map(|point| point.as_vec3().as_dvec3()));
    let hull = reduced_hull(&rounded, terms.hull_vertices.unwrap_or(HULL_VERTICES), 0.0);
    let is_solid = |volume: f64| volume > (LEAST_THICKNESS * target.diagonal).powi(3);
    // A hull of few vertices leaves points out, so it cannot enclose.
    let hull = hull.filter(|(mesh, outside)| {
        is_solid(mesh.volume()) && (outside.is_empty() || !terms.encloses)
    });
    match hull.filter(|_| best.error > terms.latitude) {
        Some((mesh, _)) => {
            let hull = Hull::of(Arc::new(mesh.compacted()));
            (Shape::Hull(Arc::new(hull)), at(centre, DQuat::IDENTITY))
        }
        None => (Shape::Primitive(best.primitive), at(centre + best.centre, best.rotation)),
    }
}

struct Fitted {
    primitive: Primitive,
    centre: DVec3,
    rotation: DQuat,
    error: f64,
}

/// How far the points reach along each of some directions.
struct Support<'a> {
    points: &'a [DVec3],
    reaches: Vec<(DVec3, f64)>,
    diagonal: f64,
    encloses: bool,
}

impl<'a> Support<'a> {
    fn of(points: &'a [DVec3], encloses: bool) -> Self {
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

    fn bounds_in(&self, axes: DMat3) -> Aabb {
        Aabb::around(self.points.iter().map(|&point| axes.transpose() * point))
    }

    /// Its parameters are the two ends and the radius.
    fn capsule(&self, axis: DVec3) -> Fitted {
        let (u, v) = axis.any_orthonormal_pair();
        let axes = DMat3::from_cols(axis, u, v);
        let bounds = self.bounds_in(axes);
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
        let least = LEAST_THICKNESS * self.diagonal;
        let off_axis =
            |&point: &DVec3| forge_geometry::nearest_on_segment(from, to, point).distance(point);
        let radius = if self.encloses {
            self.points.iter().map(off_axis).fold(0.0, f64::max)
        } else {
            found[6]
        };
        found[6] = radius.max(least);
        Fitted {
            primitive: Primitive::Capsule {
                height: from.distance(to).max(least),
                radius_bottom: found[6],
                radius_top: found[6],
            },
            centre: from.midpoint(to),
            rotation: DQuat::from_rotation_arc(DVec3::Y, (to - from).normalize_or(DVec3::Y)),
            error: self.error(|toward| support(&found, toward)),
        }
    }

    /// Its parameters are the centre and the half extents, in `axes`.
    fn cuboid(&self, axes: DMat3) -> Fitted {
        let bounds = self.bounds_in(axes);
        let [centre, half] = [bounds.centre(), bounds.size() / 2.0];
        let support = |it: &[f64; 6], toward: DVec3| {
            let toward = axes.transpose() * toward;
            DVec3::from_slice(&it[..3]).dot(toward) + DVec3::from_slice(&it[3..]).dot(toward.abs())
        };
        let around = [centre.x, centre.y, centre.z, half.x, half.y, half.z];
        let found = if self.encloses { around } else { self.descend(around, support) };
        let half =
            DVec3::from_slice(&found[3..]).max(DVec3::splat(LEAST_THICKNESS * self.diagonal));
        Fitted {
            primitive: Primitive::Box { size: 2.0 * half },
            centre: axes * DVec3::from_slice(&found[..3]),
            rotation: DQuat::from_mat3(&axes).normalize(),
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
