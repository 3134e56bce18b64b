//! Grows spheres until they hold every triangle. A sphere is convex, so it holds a triangle whose corners it holds.

use forge_geometry::{Art, Triangle};
use glam::DVec3;

use super::Sphere;

/// Of the overshoot: a triangle with no longer edge is not split, and a sphere is grown round it.
const SMALLEST_SHARE: f64 = 0.02;
/// Or of the diagonal, where the spheres are all but exact.
const LEAST_SHARE: f64 = 1e-3;

/// Returns the points that they were grown for.
pub fn enclose(art: &Art, spheres: &mut [Sphere]) -> Vec<DVec3> {
    let overshoot = spheres.iter().map(|sphere| sphere.radius - sphere.depth).fold(0.0, f64::max);
    let smallest = (SMALLEST_SHARE * overshoot).max(LEAST_SHARE * art.surface.bounds().diagonal());
    let mut strays = Vec::new();
    let mut pending = art.surface.triangles().to_vec();
    while let Some(triangle) = pending.pop() {
        if hold(spheres, &triangle.0, false) {
            continue;
        }
        for corner in triangle.0 {
            if !hold(spheres, &[corner], true) {
                strays.push(corner);
            }
        }
        let [a, b, c] = triangle.0;
        let by_length = |x: &[DVec3; 3], y: &[DVec3; 3]| {
            x[0].distance_squared(x[1]).total_cmp(&y[0].distance_squared(y[1]))
        };
        let [from, to, apex] =
            [[a, b, c], [b, c, a], [c, a, b]].into_iter().max_by(by_length).unwrap_or(triangle.0);
        if from.distance(to) <= smallest {
            hold(spheres, &triangle.0, true);
        } else {
            pending.extend([from, to].map(|end| Triangle([end, from.midpoint(to), apex])));
        }
    }
    strays
}

/// Whether one sphere holds all the points. If none does and it `may_grow`, the one that then overshoots least is grown.
fn hold(spheres: &mut [Sphere], points: &[DVec3], may_grow: bool) -> bool {
    let reach = |sphere: &Sphere| {
        points.iter().map(|&point| sphere.centre.distance(point)).fold(0.0, f64::max)
    };
    if spheres.iter().any(|sphere| reach(sphere) <= sphere.radius) {
        return true;
    }
    let by_overshoot =
        |a: &&mut Sphere, b: &&mut Sphere| (reach(a) - a.depth).total_cmp(&(reach(b) - b.depth));
    if may_grow && let Some(least) = spheres.iter_mut().min_by(by_overshoot) {
        least.radius = reach(least);
    }
    false
}
