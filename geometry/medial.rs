//! Points of the medial axis, by shrinking balls (Ma, Bae and Choi 2012), and the points of a surface to start them from.

use glam::DVec3;

use crate::{Surface, Triangle, quasirandom};

/// By judgement. The radius is then within a few hundredths, and a ball that is still too large is seldom much so.
const SHRINKINGS: usize = 8;
const EMPTY_SHARE: f64 = 0.95;

impl Surface {
    /// About the radius of the largest empty ball that touches the surface at `foot`, on the side of the unit vector `way`. It is at
    /// most half the diagonal.
    pub fn largest_ball(&self, foot: DVec3, way: DVec3) -> f64 {
        let mut radius = self.bounds().diagonal() / 2.0;
        let mut hint = 0;
        for _ in 0..SHRINKINGS {
            let nearest = self.about_nearest(foot + way * radius, hint, EMPTY_SHARE);
            hint = nearest.slot;
            let chord = nearest.point - foot;
            if nearest.distance > EMPTY_SHARE * radius || chord.dot(way) <= 0.0 {
                break;
            }
            // The ball through both points.
            radius = chord.length_squared() / (2.0 * chord.dot(way));
        }
        radius
    }
}

/// About `count` points with their normals, evenly by area.
pub fn spread_over(
    faces: impl Iterator<Item = Triangle> + Clone,
    count: usize,
) -> Vec<(DVec3, DVec3)> {
    let area_each = faces.clone().map(|face| face.area()).sum::<f64>() / count as f64;
    let mut points = Vec::new();
    // No simple fraction, on which the sums of like faces would land.
    let mut due = 0.4142 * area_each;
    for face in faces {
        due -= face.area();
        while due < 0.0 && points.len() < count {
            points.push((face.point_at(quasirandom(points.len()).truncate()), face.normal()));
            due += area_each;
        }
    }
    points
}
