//! What the search makes least: the product of the mean error and a power of the worst.
//!
//! A product has no unit to choose, and trades a share of one for a share of the other at any size of error. A share of the worst is
//! added to the mean, or else a lid over a narrow bore, which has next to no area, would cost next to nothing.

use std::iter::Sum;
use std::ops::{Add, Sub};

use super::parameters::TUNED;
use super::problem::Problem;

/// The estimated error of one shape.
#[derive(Clone, Copy, Debug, Default)]
pub struct Misfit {
    /// Over its boundary, in cubic metres.
    pub integral: f64,
    pub worst: f64,
}

/// The two sums of which the objective is made, over some parts. They have no unit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The mean error over the art's area, in diagonals.
    pub mean: f64,
    /// Of the worst errors in diagonals, each to the power of the norm.
    pub peaks: f64,
}

impl Cost {
    pub fn of(problem: &Problem, misfit: Misfit, copies: usize) -> Self {
        Self {
            mean: copies as f64 * misfit.integral / (problem.area * problem.diagonal),
            peaks: copies as f64 * (misfit.worst / problem.diagonal).powi(TUNED.worst_norm),
        }
    }

    /// The logarithm of the product.
    pub fn objective(self, problem: &Problem) -> f64 {
        let Self { mean, peaks } = self.floored(problem);
        let worst = libm::pow(peaks, f64::from(TUNED.worst_norm).recip());
        libm::log(mean + TUNED.least_mean_share * worst) + TUNED.worst_weight * libm::log(worst)
    }

    /// How much of `whole` is this part's doing.
    pub fn share_of(self, whole: Self, problem: &Problem) -> f64 {
        let whole = whole.floored(problem);
        self.mean / whole.mean + TUNED.worst_weight * self.peaks / whole.peaks
    }

    /// Exact parts have no logarithm, and a difference may be under zero by rounding.
    fn floored(self, problem: &Problem) -> Self {
        let exact = problem.exact() / problem.diagonal;
        Self {
            mean: self.mean.max(0.0) + exact,
            peaks: self.peaks.max(0.0) + exact.powi(TUNED.worst_norm),
        }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { mean: self.mean + other.mean, peaks: self.peaks + other.peaks }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { mean: self.mean - other.mean, peaks: self.peaks - other.peaks }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}

/// The first of the least. Prices within `tie` of each other are taken as equal, so that rounding does not choose.
pub fn cheapest<T>(
    priced: impl IntoIterator<Item = (f64, T)>,
    tie: impl Fn(f64) -> f64,
) -> Option<(f64, T)> {
    priced.into_iter().reduce(|best, next| if next.0 < best.0 - tie(best.0) { next } else { best })
}

/// A tie between two lengths, volumes or areas.
pub fn nearly(value: f64) -> f64 {
    1e-4 * value.abs()
}

/// The value, moved by under a hundredth in a way that depends on the index, so that equal values have an order that
/// rounding does not change.
pub fn untied(value: f64, index: usize) -> f64 {
    value * (1.0 + 0.01 * forge_geometry::quasirandom(index).x)
}
