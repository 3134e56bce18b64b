//! Rays from the art into the air, each as far as the medial axis.
//!
//! Along such a *spoke*, the distance from the art is the distance from its foot. So clipping spokes to a hull finds a room or a
//! cupboard that it fills, of which its boundary shows nothing.

use forge_geometry::{Art, spread_over};
use glam::DVec3;
use rayon::prelude::*;

use super::hull::ConvexMesh;
use super::objective::untied;
use super::parameters::TUNED;

pub struct Spoke {
    foot: DVec3,
    /// A unit vector.
    way: DVec3,
    length: f64,
}

/// The longest first.
pub fn spokes(art: &Art) -> Vec<Spoke> {
    let step = 1e-4 * art.surface.bounds().diagonal();
    let of_foot = |(index, (foot, normal)): (usize, (DVec3, DVec3))| {
        let is_air = move |way: &DVec3| !art.solid().fillable().encloses(foot + *way * step);
        let spoke = move |way: DVec3| Spoke {
            foot,
            way,
            length: untied(art.outline().largest_ball(foot, way), index),
        };
        [normal, -normal].into_iter().filter(is_air).map(spoke)
    };
    let feet = spread_over(art.triangles(), TUNED.spokes);
    let mut spokes: Vec<Spoke> = feet.into_par_iter().enumerate().flat_map_iter(of_foot).collect();
    spokes.sort_by(|a, b| b.length.total_cmp(&a.length));
    spokes
}

/// The point of the hull that lies farthest along a spoke that starts in it, if that is farther than `least`.
pub fn deepest_in(spokes: &[Spoke], hull: &ConvexMesh, mut least: f64) -> Option<DVec3> {
    let bounds = hull.mesh.bounds();
    let mut deepest = None;
    for &Spoke { foot, way, length } in spokes {
        if length <= least {
            break;
        }
        let start = foot + way * least;
        if bounds.distance_squared(start) == 0.0
            && hull.planes.iter().all(|plane| plane.height(start) < 0.0)
        {
            least = length.min(least + hull.exit(start, way));
            deepest = Some(foot + way * least);
        }
    }
    deepest
}
