//! The plane that a prop rests on, and the corners of its support polygon there.
//!
//! While those corners stay where they are and nothing reaches below the plane, the prop neither floats,
//! sinks nor tips over.

use forge_geometry::{Plane, Surface, reduced_hull};
use glam::DVec3;

/// Art within this share of its diagonal of its lowest point touches the ground. By judgement: far
/// over the rounding of f32, and too little to see.
const CONTACT_SHARE: f64 = 1e-4;

pub struct Ground {
    /// Its normal points up.
    pub plane: Plane,
    /// A point within this of the plane is on it.
    pub band: f64,
    corners: Vec<DVec3>,
}

impl Ground {
    pub fn under(art: &Surface, up: DVec3) -> Self {
        let vertices = || art.triangles().iter().flat_map(|triangle| triangle.0);
        let lowest = vertices().map(|vertex| vertex.dot(up)).fold(f64::MAX, f64::min);
        let plane = Plane { normal: up, offset: lowest };
        let diagonal = art.bounds().diagonal();
        let band = CONTACT_SHARE * diagonal;
        let mut contacts: Vec<DVec3> = vertices().filter(|&it| plane.height(it) <= band).collect();

        // The support polygon is the base of a cone over the contacts. A point or a line has no such cone.
        let apex = contacts.iter().sum::<DVec3>() / contacts.len() as f64 + up * diagonal;
        contacts.push(apex);
        let cone = reduced_hull(&contacts, usize::MAX, band);
        let mut corners = cone.map_or(contacts, |(cone, _)| cone.vertices);
        corners.retain(|&corner| corner != apex);
        Self { plane, band, corners }
    }

    pub fn touches(&self, point: DVec3) -> bool {
        self.plane.height(point) <= self.band
    }

    pub fn is_corner(&self, point: DVec3) -> bool {
        self.touches(point) && self.corner_near(point, 2.0 * self.band).is_some()
    }

    /// The nearest corner of the support polygon, if it is within `reach`.
    pub fn corner_near(&self, point: DVec3, reach: f64) -> Option<DVec3> {
        if self.plane.height(point) > reach {
            return None;
        }
        let gaps = self.corners.iter().map(|&corner| (corner.distance_squared(point), corner));
        let (gap, corner) = gaps.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (gap <= reach * reach).then_some(corner)
    }

    /// The point, or the place on the plane over it if it is under that or at most `reach` over it.
    pub fn settle(&self, point: DVec3, reach: f64) -> DVec3 {
        let height = self.plane.height(point);
        if height < reach { point - self.plane.normal * height } else { point }
    }

    /// Up to four of the points that touch the ground, as far apart as may be.
    pub fn feet_among(&self, points: &[DVec3]) -> Vec<DVec3> {
        let contacts: Vec<DVec3> = points.iter().copied().filter(|&it| self.touches(it)).collect();
        let (across, along) = self.plane.normal.any_orthonormal_pair();
        let farthest = |direction: DVec3| {
            contacts.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
        };
        let mut feet = Vec::new();
        for foot in [across, -across, along, -along].into_iter().filter_map(farthest) {
            if !feet.contains(&foot) {
                feet.push(foot);
            }
        }
        feet
    }
}
