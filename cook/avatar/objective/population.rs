//! A number for each member of a population, so that one piece of code measures one rigging or sixteen.

use fearless_simd::f32x16;
use forge_geometry::lanes::{Lanes, Vector, Wide};
use glam::Vec3A;

/// It is the same on every processor, so that the bytes are.
pub const POPULATION: usize = 16;

pub type Population<S> = Wide<S, f32x16<S>>;

/// Those past the last lane are zero.
#[inline(always)]
pub fn to_lanes<L: Lanes>(value: L) -> [f32; POPULATION] {
    let mut values = [0.0; POPULATION];
    value.store(&mut values);
    values
}

#[inline(always)]
pub fn mean<L: Lanes>(value: L) -> f32 {
    if L::WIDTH == 1 {
        return to_lanes(value)[0];
    }
    // By quarters, which vector instructions can add in the same order.
    let values = to_lanes(value);
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|at| (values[at] + values[at + 8]) + (values[at + 4] + values[at + 12]));
    ((a + c) + (b + d)) / POPULATION as f32
}

#[inline(always)]
pub fn mean_vector<L: Lanes>(Vector(x, y, z): Vector<L>) -> Vec3A {
    Vec3A::new(mean(x), mean(y), mean(z))
}
