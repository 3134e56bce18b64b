//! Flat convex polygons that planes cut.

use glam::DVec3;
use smallvec::SmallVec;

use crate::{Aabb, Plane, Triangle};

#[derive(Clone, Debug, Default)]
pub struct Polygon {
    pub corners: SmallVec<[DVec3; 6]>,
}

impl From<Triangle> for Polygon {
    #[inline]
    fn from(triangle: Triangle) -> Self {
        Self { corners: SmallVec::from_slice(&triangle.0) }
    }
}

impl Polygon {
    /// Of the corners of a convex polygon in any order, in a plane with the unit `normal`.
    pub fn around(points: &[DVec3], normal: DVec3) -> Self {
        let centre = points.iter().sum::<DVec3>() / points.len() as f64;
        let (across, along) = normal.any_orthonormal_pair();
        // It grows with the angle, from −2 to 2, and needs no trigonometry.
        let pseudo_angle = |point: &DVec3| {
            let (x, y) = ((*point - centre).dot(across), (*point - centre).dot(along));
            (1.0 - x / (x.abs() + y.abs())).copysign(y)
        };
        let mut corners = SmallVec::<[DVec3; 6]>::from_slice(points);
        corners.sort_by(|a, b| pseudo_angle(a).total_cmp(&pseudo_angle(b)));
        Self { corners }
    }

    #[inline]
    pub fn centre(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() * (1.0 / self.corners.len() as f64)
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.corners.iter().copied())
    }

    pub fn edges(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).map(|(&from, &to)| [from, to])
    }

    /// Points out of the front, and is twice as long as the area.
    pub fn scaled_normal(&self) -> DVec3 {
        let fan = self.corners.windows(2).skip(1);
        fan.map(|edge| (edge[0] - self.corners[0]).cross(edge[1] - self.corners[0])).sum()
    }

    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        let fan = self.corners.windows(2).skip(1);
        fan.map(|edge| Triangle([self.corners[0], edge[0], edge[1]])).filter(Triangle::has_area)
    }

    /// The lowest and highest corner over `plane`.
    #[inline]
    pub fn heights(&self, plane: &Plane) -> (f64, f64) {
        plane.span(&self.corners)
    }

    /// The parts below and above `plane` (Sutherland and Hodgman 1974). A part that is not there has fewer than three corners.
    #[inline]
    pub fn split(&self, plane: &Plane) -> [Self; 2] {
        let mut below = Self::default();
        let mut above = Self::default();
        let Some(mut from) = self.corners.last().copied() else { return [below, above] };
        let mut from_height = plane.height(from);
        for &to in &self.corners {
            let to_height = plane.height(to);
            if (from_height < 0.0 && to_height > 0.0) || (from_height > 0.0 && to_height < 0.0) {
                let crossing = from + (to - from) * (from_height / (from_height - to_height));
                below.corners.push(crossing);
                above.corners.push(crossing);
            }
            if to_height <= 0.0 {
                below.corners.push(to);
            }
            if to_height >= 0.0 {
                above.corners.push(to);
            }
            (from, from_height) = (to, to_height);
        }
        [below, above]
    }
}
