//! Vectors with a lane for each contact of a bundle. Each operation is the scalar one's, in the same order.
//!
//! All is inlined, so that it is compiled for the vector instructions `S` that the caller has chosen at run time.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;

pub use super::super::Wide;
use super::math::{Matrix, Real, Vector};

pub const LANES: usize = 8;

/// One number of each item.
#[inline(always)]
pub fn gather<S: Simd, T>(simd: S, items: &[&T; LANES], value: impl Fn(&T) -> Real) -> Wide<S> {
    Wide::from_fn(simd, |lane| value(items[lane]))
}

#[derive(Clone, Copy)]
pub struct WideVector<S: Simd>([Wide<S>; 3]);

impl<S: Simd> WideVector<S> {
    #[inline(always)]
    pub fn gather<T>(simd: S, items: &[&T; LANES], value: impl Fn(&T) -> Vector) -> Self {
        Self([
            gather(simd, items, |item| value(item).x),
            gather(simd, items, |item| value(item).y),
            gather(simd, items, |item| value(item).z),
        ])
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vector {
        let [x, y, z] = &self.0;
        Vector::new(x[lane], y[lane], z[lane])
    }

    #[inline(always)]
    pub fn dot(Self([a, b, c]): Self, Self([x, y, z]): Self) -> Wide<S> {
        a * x + b * y + c * z
    }
}

/// By columns.
pub struct WideMatrix<S: Simd>([WideVector<S>; 3]);

impl<S: Simd> WideMatrix<S> {
    #[inline(always)]
    pub fn gather(simd: S, matrices: &[&Matrix; LANES]) -> Self {
        Self([
            WideVector::gather(simd, matrices, |it| it.x_axis),
            WideVector::gather(simd, matrices, |it| it.y_axis),
            WideVector::gather(simd, matrices, |it| it.z_axis),
        ])
    }

    #[inline(always)]
    pub fn times(&self, WideVector([x, y, z]): WideVector<S>) -> WideVector<S> {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }
}

impl<S: Simd> Add for WideVector<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<S: Simd> Sub for WideVector<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<S: Simd> Mul<Wide<S>> for WideVector<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Wide<S>) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}
