//! Moves the numbers of a bundle's contacts into lanes, one for each, and out again.
//!
//! All is inlined, so that it is compiled for the vector instructions `S` that the caller has chosen at run time.

use fearless_simd::prelude::*;
use forge_geometry::lanes;

pub use super::super::Wide;
use super::math::{Matrix, Real, Vector};

pub const LANES: usize = 8;

/// One number of each item.
#[inline(always)]
pub fn gather<S: Simd, T>(simd: S, items: &[&T; LANES], value: impl Fn(&T) -> Real) -> Wide<S> {
    Wide::from_fn(simd, |lane| value(items[lane]))
}

pub type WideVector<S> = lanes::Vector<Wide<S>>;
/// By columns.
pub type WideMatrix<S> = [WideVector<S>; 3];

#[inline(always)]
pub fn gather_vector<S: Simd, T>(
    simd: S,
    items: &[&T; LANES],
    value: impl Fn(&T) -> Vector,
) -> WideVector<S> {
    lanes::Vector(
        gather(simd, items, |item| value(item).x),
        gather(simd, items, |item| value(item).y),
        gather(simd, items, |item| value(item).z),
    )
}

#[inline(always)]
pub fn gather_matrix<S: Simd>(simd: S, matrices: &[&Matrix; LANES]) -> WideMatrix<S> {
    [
        gather_vector(simd, matrices, |it| it.x_axis),
        gather_vector(simd, matrices, |it| it.y_axis),
        gather_vector(simd, matrices, |it| it.z_axis),
    ]
}

#[inline(always)]
pub fn in_lane<S: Simd>(lanes::Vector(x, y, z): &WideVector<S>, lane: usize) -> Vector {
    Vector::new(x[lane], y[lane], z[lane])
}
