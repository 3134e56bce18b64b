//! One triangle, and the point of it that is nearest to another.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec2, DVec3};

use crate::{Aabb, Plane};

/// Under this squared sine of a corner's angle, barycentric weights keep fewer digits than an f32 has.
const SLIVER_SINE_SQUARED: f64 = 1e-9;
/// In barycentric weights: far above the rounding of f64, and far below that of a vertex in f32.
const EDGE_WIDENING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle(pub [DVec3; 3]);

impl Triangle {
    /// Points out of the front face, and is twice as long as the area.
    #[inline]
    pub fn scaled_normal(&self) -> DVec3 {
        let [a, b, c] = self.0;
        (b - a).cross(c - a)
    }

    #[inline]
    pub fn normal(&self) -> DVec3 {
        self.scaled_normal().normalize_or_zero()
    }

    #[inline]
    pub fn plane(&self) -> Plane {
        Plane::through(self.0[0], self.normal())
    }

    /// Facing the other way.
    pub fn reversed(&self) -> Self {
        let [a, b, c] = self.0;
        Self([a, c, b])
    }

    #[inline]
    pub fn area(&self) -> f64 {
        self.scaled_normal().length() / 2.0
    }

    /// False where the corners are collinear to rounding.
    #[inline]
    pub fn has_area(&self) -> bool {
        let [a, b, c] = self.0;
        let sides = a.distance_squared(b) * a.distance_squared(c);
        self.scaled_normal().length_squared() > 1e-24 * sides
    }

    #[inline]
    pub fn centre(&self) -> DVec3 {
        (self.0[0] + self.0[1] + self.0[2]) * (1.0 / 3.0)
    }

    /// Points that are spread evenly over the unit square give points that are spread evenly over the triangle.
    pub fn point_at(&self, in_square: DVec2) -> DVec3 {
        let [a, b, c] = self.0;
        let shares = if in_square.element_sum() > 1.0 { 1.0 - in_square } else { in_square };
        a + (b - a) * shares.x + (c - a) * shares.y
    }

    #[inline]
    pub fn bounds(&self) -> Aabb {
        let [a, b, c] = self.0;
        Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    #[inline]
    pub fn edges(&self) -> [[DVec3; 2]; 3] {
        let [a, b, c] = self.0;
        [[a, b], [b, c], [c, a]]
    }

    /// By Voronoi regions (Ericson, Real-Time Collision Detection, 5.1.5). The result always lies on the
    /// triangle, so on a sliver rounding can only overstate a distance.
    #[inline(always)]
    pub fn nearest(&self, point: DVec3) -> DVec3 {
        let [a, b, c] = self.0;
        let ab = b - a;
        let ac = c - a;
        let along_ab = ab.dot(point - a);
        let along_ac = ac.dot(point - a);

        // The point's projection is a + (of_b ab + of_c ac) / gram, by Cramer's rule.
        let ab_ab = ab.dot(ab);
        let ab_ac = ab.dot(ac);
        let ac_ac = ac.dot(ac);
        let gram = ab_ab * ac_ac - ab_ac * ab_ac;
        let of_b = ac_ac * along_ab - ab_ac * along_ac;
        let of_c = ab_ab * along_ac - ab_ac * along_ab;
        if gram <= SLIVER_SINE_SQUARED * ab_ab * ac_ac {
            return self.nearest_on_sliver(point);
        }

        let on_ab = || a + ab * (along_ab / ab_ab).clamp(0.0, 1.0);
        let on_ac = || a + ac * (along_ac / ac_ac).clamp(0.0, 1.0);
        let on_bc = || nearest_on_segment(b, c, point);
        let is_beyond_bc = of_b + of_c > gram;
        let is_beyond_ac = of_b < 0.0;
        let is_beyond_ab = of_c < 0.0;
        match (is_beyond_bc, is_beyond_ac, is_beyond_ab) {
            (false, false, false) => a + (ab * of_b + ac * of_c) * (1.0 / gram),
            (true, false, false) => on_bc(),
            (false, true, false) => on_ac(),
            (false, false, true) => on_ab(),
            // Beyond two edges, at an obtuse corner, the nearest point may lie along either.
            (_, true, true) if along_ab > 0.0 => on_ab(),
            (_, true, true) => on_ac(),
            (true, true, false) if along_ac < ac_ac => on_ac(),
            (true, false, true) if along_ab < ab_ab => on_ab(),
            (true, ..) => on_bc(),
        }
    }

    #[inline]
    pub fn distance_squared(&self, point: DVec3) -> f64 {
        self.nearest(point).distance_squared(point)
    }

    /// The point of the triangle that is nearest to a segment, and its distance from that.
    pub fn nearest_to_segment(&self, [from, to]: [DVec3; 2]) -> (DVec3, f64) {
        if let Some(share) = self.cast(from, to - from).filter(|&share| share <= 1.0) {
            return (from.lerp(to, share), 0.0);
        }
        let from_ends = [from, to].map(|end| [self.nearest(end), end]);
        let from_edges = self.edges().map(|edge| nearest_between_segments(edge, [from, to]));
        let pairs = from_ends.into_iter().chain(from_edges).map(|[a, b]| (a, a.distance(b)));
        pairs.fold((from, f64::MAX), |a, b| if b.1 < a.1 { b } else { a })
    }

    /// How far along `direction` a ray meets either side of the triangle (Möller and Trumbore 1997). Edges
    /// are widened a little, so that no ray slips between neighbours.
    #[inline]
    pub fn cast(&self, origin: DVec3, direction: DVec3) -> Option<f64> {
        let [a, b, c] = self.0;
        let offset = origin - a;
        let across = direction.cross(c - a);
        let lift = offset.cross(b - a);
        let inverse_determinant = (b - a).dot(across).recip();
        let u = offset.dot(across) * inverse_determinant;
        let v = direction.dot(lift) * inverse_determinant;
        let distance = (c - a).dot(lift) * inverse_determinant;
        let is_within = u >= -EDGE_WIDENING && v >= -EDGE_WIDENING && u + v <= 1.0 + EDGE_WIDENING;
        (is_within && distance >= 0.0).then_some(distance)
    }

    /// Where the triangle passes through `plane`.
    pub fn crossing(&self, plane: &Plane) -> Option<[DVec3; 2]> {
        let mut ends = self.edges().into_iter().filter_map(|[from, to]| {
            let (a, b) = (plane.height(from), plane.height(to));
            ((a < 0.0) != (b < 0.0)).then(|| from.lerp(to, a / (a - b)))
        });
        Some([ends.next()?, ends.next()?])
    }

    /// Barycentric weights cancel on a sliver; cross products keep their digits.
    #[cold]
    fn nearest_on_sliver(&self, point: DVec3) -> DVec3 {
        let normal = self.normal();
        let over = |[from, to]: &[DVec3; 2]| (to - from).cross(point - from).dot(normal) > 0.0;
        if self.has_area() && self.edges().iter().all(over) {
            return point - normal * normal.dot(point - self.0[0]);
        }
        let nearer = |p: DVec3, q: DVec3| {
            if q.distance_squared(point) < p.distance_squared(point) { q } else { p }
        };
        let on_edges = self.edges().map(|[from, to]| nearest_on_segment(from, to, point));
        on_edges.into_iter().fold(self.0[0], nearer)
    }

    /// The share of all directions from `point` that the triangle covers, positive from behind
    /// (Van Oosterom and Strackee 1983).
    #[inline]
    pub fn winding_number(&self, point: DVec3) -> f64 {
        let (a, b, c) = (self.0[0] - point, self.0[1] - point, self.0[2] - point);
        let (la, lb, lc) = (a.length(), b.length(), c.length());
        let across = la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb;
        rough_atan2(a.dot(b.cross(c)), across) / TAU
    }
}

/// Within 0.00001 radians (Abramowitz and Stegun 4.4.47), and several times as fast as the exact one.
#[inline]
fn rough_atan2(y: f64, x: f64) -> f64 {
    let tangent = y.abs().min(x.abs()) / y.abs().max(x.abs()).max(f64::MIN_POSITIVE);
    let terms = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let acute = tangent * terms.iter().fold(0.0, |sum, term| sum * (tangent * tangent) + term);
    let angle = if y.abs() > x.abs() { FRAC_PI_2 - acute } else { acute };
    (if x < 0.0 { PI - angle } else { angle }).copysign(y)
}

#[inline]
pub fn nearest_on_segment(from: DVec3, to: DVec3, point: DVec3) -> DVec3 {
    let span = to - from;
    let length_squared = span.length_squared();
    if length_squared == 0.0 {
        return from;
    }
    from + span * (span.dot(point - from) / length_squared).clamp(0.0, 1.0)
}

/// A point on each (Ericson, Real-Time Collision Detection, 5.1.9).
fn nearest_between_segments([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> [DVec3; 2] {
    let normal = (b - a).cross(d - c);
    let share = (c - a).cross(d - c).dot(normal) / normal.length_squared();
    let start = if share.is_finite() { a.lerp(b, share.clamp(0.0, 1.0)) } else { a };
    let on_second = nearest_on_segment(c, d, start);
    [nearest_on_segment(a, b, on_second), on_second]
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;

    #[test]
    fn every_voronoi_region_agrees_with_testing_all_edges() {
        for apex in [dvec3(0.3, 1.0, 0.0), dvec3(-2.0, 0.4, 0.0), dvec3(3.0, 0.4, 0.0)] {
            let triangle = Triangle([DVec3::ZERO, DVec3::X, apex]);
            for cell in 0..1600 {
                let point = dvec3(f64::from(cell % 40), f64::from(cell / 40), 21.0) * 0.23 - 4.5;
                let gap = triangle.nearest(point).distance(triangle.nearest_on_sliver(point));
                assert!(gap < 1e-12, "{point} is {gap} off");
            }
        }
    }
}
