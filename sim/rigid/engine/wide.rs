//! Vectors with a lane for each contact of a bundle. Each operation is the scalar one's, in the same order.

use std::ops::{Add, Mul, Sub};

pub use super::super::Wide;
use super::math::Vector;

pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct WideVector([Wide; 3]);

impl WideVector {
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vector {
        let [x, y, z] = &self.0;
        Vector::new(x.as_array()[lane], y.as_array()[lane], z.as_array()[lane])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: Vector) {
        let [x, y, z] = &mut self.0;
        x.as_mut_array()[lane] = value.x;
        y.as_mut_array()[lane] = value.y;
        z.as_mut_array()[lane] = value.z;
    }

    #[inline(always)]
    pub fn dot(Self([a, b, c]): Self, Self([x, y, z]): Self) -> Wide {
        a * x + b * y + c * z
    }
}

impl Add for WideVector {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl Sub for WideVector {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl Mul<Wide> for WideVector {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Wide) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}
