//! Planes, as a normal and an offset along it.

use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    #[inline]
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// Signed, in lengths of the normal.
    #[inline]
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The lowest and the highest of the points.
    #[inline]
    pub fn span(&self, points: &[DVec3]) -> (f64, f64) {
        let heights = points.iter().map(|&point| self.height(point));
        // Plain comparisons are one instruction each, which `min` and `max` are not.
        heights.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), height| {
            (if height < low { height } else { low }, if height > high { height } else { high })
        })
    }

    pub fn reversed(&self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// The plane that halves the longest extent of the points.
    pub fn bisecting(points: &[DVec3]) -> Self {
        let farthest_from = |point: DVec3| {
            let by_distance = |a: &DVec3, b: &DVec3| {
                a.distance_squared(point).total_cmp(&b.distance_squared(point))
            };
            points.iter().copied().max_by(by_distance).unwrap_or(point)
        };
        let one_end = farthest_from(points[0]);
        let other_end = farthest_from(one_end);
        Self::through(one_end.midpoint(other_end), other_end - one_end)
    }
}
