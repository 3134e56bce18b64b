//! Convex solids that planes cut.

use glam::DVec3;

use crate::{Aabb, Plane, Polygon};

#[derive(Clone, Default)]
pub struct Polytope {
    /// Each with its plane, whose unit normal points outward.
    sides: Vec<(Plane, Polygon)>,
    corners: Vec<DVec3>,
}

impl From<Aabb> for Polytope {
    fn from(bounds: Aabb) -> Self {
        let corner = |index: usize| {
            DVec3::select([1, 2, 4].map(|bit| index & bit != 0).into(), bounds.max, bounds.min)
        };
        let corners: Vec<DVec3> = (0..8).map(corner).collect();
        let loops = [
            (DVec3::NEG_X, [0, 4, 6, 2]),
            (DVec3::X, [1, 3, 7, 5]),
            (DVec3::NEG_Y, [0, 1, 5, 4]),
            (DVec3::Y, [2, 6, 7, 3]),
            (DVec3::NEG_Z, [0, 2, 3, 1]),
            (DVec3::Z, [4, 5, 7, 6]),
        ];
        let side = |(normal, indices): (DVec3, [usize; 4])| {
            let polygon =
                Polygon { corners: indices.iter().map(|&index| corners[index]).collect() };
            (Plane::through(corners[indices[0]], normal), polygon)
        };
        Self { sides: loops.map(side).into(), corners }
    }
}

impl Polytope {
    pub fn corners(&self) -> &[DVec3] {
        &self.corners
    }

    pub fn planes(&self) -> impl Iterator<Item = &Plane> + Clone {
        self.sides.iter().map(|(plane, _)| plane)
    }

    /// The parts below and above `plane`. A part that is not there has no corners.
    pub fn split(&self, plane: &Plane) -> [Self; 2] {
        let length = plane.normal.length();
        let plane = Plane { normal: plane.normal / length, offset: plane.offset / length };
        let bounds = Aabb::around(self.corners.iter().copied());
        // Corners this near the plane are on it: a few roundings of their coordinates.
        let rounding = 1e-13 * bounds.min.abs().max(bounds.max.abs()).max_element()
            + 1e-11 * bounds.diagonal();
        let (low, high) = plane.span(&self.corners);
        if high <= rounding {
            return [self.clone(), Self::default()];
        }
        if low >= -rounding {
            return [Self::default(), self.clone()];
        }

        let mut halves = [Self::default(), Self::default()];
        let mut section: Vec<DVec3> = Vec::new();
        for (own_plane, side) in &self.sides {
            let parts = side.split(&plane);
            for &corner in parts.iter().flat_map(|part| &part.corners) {
                let is_on_plane = plane.height(corner).abs() <= rounding;
                if is_on_plane
                    && section.iter().all(|known| known.distance(corner) > 100.0 * rounding)
                {
                    section.push(corner);
                }
            }
            for (half, part) in
                halves.iter_mut().zip(parts).filter(|(_, part)| part.corners.len() >= 3)
            {
                half.sides.push((*own_plane, part));
            }
        }
        let section = Polygon::around(&section, plane.normal);
        for (half, outward) in halves.iter_mut().zip([plane, plane.reversed()]) {
            half.corners
                .extend(self.corners.iter().filter(|&&corner| outward.height(corner) < -rounding));
            half.corners.extend(&section.corners);
            half.sides.push((outward, section.clone()));
        }
        halves
    }

    /// The part of `polygon` that is more than `margin` inside.
    pub fn clip(&self, mut polygon: Polygon, margin: f64) -> Option<Polygon> {
        for plane in self.planes() {
            let inset = Plane { offset: plane.offset - margin, ..*plane };
            match polygon.heights(&inset) {
                (low, _) if low >= 0.0 => return None,
                (_, high) if high <= 0.0 => {}
                _ => [polygon, _] = polygon.split(&inset),
            }
        }
        Some(polygon)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_through_corners_or_along_a_side_leaves_no_slivers() {
        let cube = Polytope::from(Aabb { min: DVec3::ZERO, max: DVec3::ONE });
        let counts =
            |point, normal| cube.split(&Plane::through(point, normal)).map(|it| it.corners.len());
        assert_eq!(counts(DVec3::splat(0.5), DVec3::ONE), [10, 10]);
        assert_eq!(counts(DVec3::X, DVec3::ONE), [4, 7]);
        assert_eq!(counts(DVec3::X, DVec3::X), [8, 0]);
    }
}
