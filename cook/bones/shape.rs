//! Fits one capsule, box or hull to the skin of a bone.

use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_geometry::fitting::{Approximation, SupportFunction};
use forge_geometry::{Transform, reduced_hull, spread_of};
use glam::{DMat3, DQuat, DVec3};

/// Few enough for any engine, and for a ragdoll to be cheap.
const HULL_VERTICES: usize = 32;
/// A box is taken if its error is under this share of the capsule's, which costs less and rolls better.
const BOX_ADVANTAGE: f64 = 0.75;

#[derive(Clone, Copy)]
pub struct HitboxTerms {
    /// The most that a primitive may be off the points' hull, in metres.
    pub latitude: f64,
    pub hull_vertices: Option<usize>,
    /// No point may stick out.
    pub encloses: bool,
}

/// In world space. `along` is the bone's direction.
pub fn fit(points: &[DVec3], along: DVec3, terms: HitboxTerms) -> (Shape, Transform) {
    let (centre, spread) = spread_of(points);
    let points = Vec::from_iter(points.iter().map(|&point| point - centre));
    let target = SupportFunction::of(&points, terms.encloses);

    let across = spread.x_axis.cross(along).try_normalize().unwrap_or(spread.y_axis);
    let of_bone = DMat3::from_cols(along, across, along.cross(across));
    let least = |a: Approximation, b: Approximation| if b.error < a.error { b } else { a };
    let capsule = least(target.capsule(spread.x_axis), target.capsule(along));
    let cuboid =
        least(least(target.cuboid(DMat3::IDENTITY), target.cuboid(of_bone)), target.cuboid(spread));
    let best = if cuboid.error < BOX_ADVANTAGE * capsule.error { cuboid } else { capsule };

    let at =
        |translation: DVec3, rotation| Transform { translation, rotation, ..Transform::IDENTITY };
    let rounded = Vec::from_iter(points.iter().map(|point| point.as_vec3().as_dvec3()));
    let hull = reduced_hull(&rounded, terms.hull_vertices.unwrap_or(HULL_VERTICES), 0.0);
    let is_solid = |volume: f64| volume > target.least_half_thickness().powi(3);
    // A hull of few vertices leaves points out, so it cannot enclose.
    let hull = hull.filter(|(mesh, outside)| {
        is_solid(mesh.volume()) && (outside.is_empty() || !terms.encloses)
    });
    match hull.filter(|_| best.error > terms.latitude) {
        Some((mesh, _)) => {
            let hull = Hull::of(Arc::new(mesh.compacted()));
            (Shape::Hull(Arc::new(hull)), at(centre, DQuat::IDENTITY))
        }
        None => (
            Shape::Primitive(best.placed.primitive),
            at(centre + best.placed.centre, best.placed.rotation),
        ),
    }
}
