//! Volume, centre and inertia of solids, summed over tetrahedra.

use std::iter::Sum;
use std::ops::Mul;

use glam::{DMat3, DVec3};

use crate::{Triangle, principal_axes};

/// The integrals of 1, x and x xᵀ over a solid.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub volume: f64,
    first: DVec3,
    second: DMat3,
}

impl Moments {
    /// Of what closed triangles enclose, whichever way they all face.
    pub fn of(triangles: impl IntoIterator<Item = Triangle>) -> Self {
        let Self { volume, first, second } = triangles.into_iter().map(Self::of_cone).sum();
        let sign = volume.signum();
        Self { volume: volume * sign, first: first * sign, second: second * sign }
    }

    /// Of the tetrahedron from the origin to the triangle; negative if that faces the origin.
    pub fn of_cone(Triangle([a, b, c]): Triangle) -> Self {
        let volume = a.dot(b.cross(c)) / 6.0;
        let sum = a + b + c;
        let second = (square(a) + square(b) + square(c) + square(sum)) * (volume / 20.0);
        Self { volume, first: sum * (volume / 4.0), second }
    }

    pub fn of_ball(centre: DVec3, radius: f64) -> Self {
        let volume = 4.0 / 3.0 * std::f64::consts::PI * radius * radius * radius;
        let second = (DMat3::IDENTITY * (radius * radius / 5.0) + square(centre)) * volume;
        Self { volume, first: centre * volume, second }
    }

    pub fn centre(&self) -> DVec3 {
        self.first / self.volume
    }

    /// The tensor about `point`, for a mass of 1 kg.
    pub fn inertia_about(&self, point: DVec3) -> DMat3 {
        let spread =
            self.second / self.volume - square(self.centre()) + square(self.centre() - point);
        DMat3::IDENTITY * (spread.x_axis.x + spread.y_axis.y + spread.z_axis.z) - spread
    }
}

impl Mul<f64> for Moments {
    type Output = Self;

    fn mul(self, share: f64) -> Self {
        Self { volume: self.volume * share, first: self.first * share, second: self.second * share }
    }
}

impl Sum for Moments {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self { volume: 0.0, first: DVec3::ZERO, second: DMat3::ZERO }, |a, b| Self {
            volume: a.volume + b.volume,
            first: a.first + b.first,
            second: a.second + b.second,
        })
    }
}

/// The mean of the points, and a rotation whose columns are their axes of spread, the widest first.
pub fn spread_of(points: &[DVec3]) -> (DVec3, DMat3) {
    let mean = points.iter().sum::<DVec3>() / points.len() as f64;
    let (spreads, axes) = principal_axes(points.iter().map(|&point| square(point - mean)).sum());
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| spreads[b].total_cmp(&spreads[a]));
    let [widest, middle] = [axes.col(order[0]), axes.col(order[1])];
    (mean, DMat3::from_cols(widest, middle, widest.cross(middle)))
}

fn square(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, dvec3};

    use super::*;
    use crate::Primitive;

    #[test]
    fn a_box_has_the_textbook_inertia() {
        let (mesh, at) =
            (Primitive::Box { size: dvec3(1.0, 2.0, 3.0) }.tessellate(1.0).0, dvec3(4.0, 5.0, 6.0));
        let moments = Moments::of(mesh.placed(DAffine3::from_translation(at)));
        assert!((moments.volume - 6.0).abs() < 1e-12 && moments.centre().abs_diff_eq(at, 1e-12));
        assert!(
            moments
                .inertia_about(at)
                .abs_diff_eq(DMat3::from_diagonal(dvec3(13.0, 10.0, 5.0) / 12.0), 1e-11)
        );
    }
}
