//! Gives a hull the volume that MuJoCo demands. It refuses a whole model for one that is flat or tiny.

use forge_geometry::{Aabb, Mesh, convex_hull, spread_of};
use glam::DVec3;

/// As a share of the hull's diagonal: some thirty steps of f32 at its rim. MuJoCo 4.2 loads a tilted
/// slab of a tenth of this, and calls one of a thousandth coplanar.
const LEAST_THICKNESS: f64 = 1e-6;
/// In m³, ten times `mjMINVAL`, below which MuJoCo says "mesh volume is too small".
const LEAST_VOLUME: f64 = 1e-14;
/// In metres. It gives a hull that is a single point a thickness to start doubling from.
const FIRST_THICKNESS: f64 = 1e-9;
/// Takes `FIRST_THICKNESS` to a millimetre, far past the 22 µm of a cube of `LEAST_VOLUME`.
const MOST_DOUBLINGS: usize = 20;

pub struct SolidHull {
    /// Its vertices are exact in f32.
    pub mesh: Mesh,
    /// It grew by more than the millionth of its size that any flat hull gains.
    pub is_enlarged: bool,
}

/// The hull of points about the origin, swept both ways along each principal axis on which it is too
/// thin. `None` if there are no points, or f32 cannot hold them.
pub fn solid_hull(points: &[DVec3]) -> Option<SolidHull> {
    if !points.iter().all(|point| point.as_vec3().is_finite()) {
        return None;
    }
    let axes = spread_of(points).1;
    let extents = Aabb::around(points.iter().map(|&point| axes.transpose() * point)).size();
    let mut thickness = (LEAST_THICKNESS * extents.length()).max(FIRST_THICKNESS);
    for doublings in 0..=MOST_DOUBLINGS {
        let mut padded = points.to_vec();
        for axis in (0..3).filter(|&axis| extents[axis] < thickness) {
            let step = axes.col(axis) * thickness / 2.0;
            padded = padded.iter().flat_map(|&point| [point - step, point + step]).collect();
        }
        padded.iter_mut().for_each(|point| *point = point.as_vec3().as_dvec3());
        if let Some(mesh) = convex_hull(&padded).filter(|hull| hull.volume() >= LEAST_VOLUME) {
            return Some(SolidHull { mesh, is_enlarged: doublings > 0 });
        }
        thickness *= 2.0;
    }
    None
}
