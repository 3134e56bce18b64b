//! A few of a set's points that stand for its hull, however long or flat that is.
//!
//! They are its support points along fixed directions, in a frame in which the set is about round (Agarwal, Har-Peled
//! and Varadarajan 2004, "Approximating extent measures of points"). Unlike the vertices that Quickhull takes first,
//! they do not hang on ties, so rounding the art otherwise does not change the search.

use std::sync::LazyLock;

use forge_geometry::{Directions, reduced_hull};
use glam::{DMat3, DVec3, Vec3, dvec3};

use super::hull::ConvexMesh;

/// Enough to find the outline of a set.
static COARSE: LazyLock<Directions> = LazyLock::new(|| Directions::spread(16));
/// Those may miss the bulge of a flat set, so it is taken to be at least this share as thick as it is wide.
const LEAST_ASPECT: f64 = 0.02;

/// The ellipsoid of a set's covariance: the points `centre + axes · u` for unit `u`.
pub struct Ellipsoid {
    pub centre: DVec3,
    pub axes: DMat3,
}

impl Ellipsoid {
    /// The axes are a Cholesky factor, which is continuous where eigenvectors are not.
    pub fn of(points: &[DVec3], least_aspect: f64) -> Self {
        let centre = points.iter().sum::<DVec3>() / points.len() as f64;
        let outer = |offset: DVec3| {
            DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z)
        };
        let spread =
            points.iter().map(|&point| outer(point - centre)).sum::<DMat3>() / points.len() as f64;
        let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
        let spread = spread + DMat3::IDENTITY * (least_aspect * least_aspect * trace + 1e-60);

        let first = spread.x_axis / spread.x_axis.x.sqrt();
        let rest = spread - outer(first);
        let second = rest.y_axis.with_x(0.0) / rest.y_axis.y.sqrt();
        let third = dvec3(0.0, 0.0, (rest.z_axis.z - second.z * second.z).sqrt());
        Self { centre, axes: DMat3::from_cols(first, second, third) }
    }
}

/// One for each direction, so some are there several times. There must be a point.
pub fn supports(points: &[DVec3], directions: &Directions) -> Vec<DVec3> {
    indices(points, directions).into_iter().map(|index| points[index]).collect()
}

/// The vertices of the points' hull where they are few, so that low-poly art loses none. Otherwise as [`thinned`].
pub fn extremes(points: Vec<DVec3>, directions: &Directions, negligible: f64) -> Vec<DVec3> {
    match points.len() <= directions.all().len() {
        true => {
            let hull = reduced_hull(&points, usize::MAX, negligible)
                .map(|(hull, _)| ConvexMesh::new(hull));
            // A hull that is about as thin as what it ignores may have lost corners of its outline.
            let Some(hull) = hull.filter(|hull| hull.thickness() > 4.0 * negligible) else {
                return points;
            };
            points.into_iter().filter(|point| hull.mesh.vertices.contains(point)).collect()
        }
        false => thinned(points, directions),
    }
}

/// Each of the [`supports`] once, or all the points if they are few.
pub fn thinned(points: Vec<DVec3>, directions: &Directions) -> Vec<DVec3> {
    if 3 * points.len() <= directions.all().len() {
        return points;
    }
    let mut kept = indices(&points, directions);
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|index| points[index]).collect()
}

fn indices(points: &[DVec3], directions: &Directions) -> Vec<usize> {
    let mut seen: Vec<Vec3> = points.iter().map(|&point| (point - points[0]).as_vec3()).collect();
    let outline = Vec::from_iter(COARSE.supports(&seen).into_iter().map(|index| points[index]));
    let Ellipsoid { centre, axes } = Ellipsoid::of(&outline, LEAST_ASPECT);
    let to_round = axes.inverse();
    for (seen, &point) in seen.iter_mut().zip(points) {
        *seen = (to_round * (point - centre)).as_vec3();
    }
    directions.supports(&seen)
}
