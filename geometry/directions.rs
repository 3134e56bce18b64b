//! Directions that are spread evenly over the sphere, and the support points of a set along them.

use std::f64::consts::TAU;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use glam::{DQuat, DVec2, DVec3, Vec3, dvec3};

const LANES: usize = 8;
/// The fractional part of the golden ratio.
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// A Fibonacci lattice, turned so that no direction is square to an edge that an artist would draw. A support
/// point is then unique, and rounding does not change it. Directions that follow each other are neighbours.
pub struct Directions {
    all: Vec<DVec3>,
    /// By block of lanes, and then by axis.
    rows: Vec<[[f32; LANES]; 3]>,
}

impl Directions {
    pub fn spread(count: usize) -> Self {
        let bands = (count as f64 / 3.0).sqrt().ceil();
        let place =
            |index: usize| ((index as f64 + 0.5) / count as f64, (index as f64 * GOLDEN).fract());
        let mut places: Vec<(f64, f64)> = (0..count).map(place).collect();
        let along_bands = |&(height, turn): &(f64, f64)| (height * bands).floor() + turn;
        places.sort_by(|a, b| along_bands(a).total_cmp(&along_bands(b)));

        let askew = DQuat::from_scaled_axis(dvec3(0.413, 0.271, 0.577));
        let direction = |(height, turn): (f64, f64)| {
            let y = 2.0 * height - 1.0;
            let across = DVec2::from_angle(TAU * turn) * (1.0 - y * y).sqrt();
            askew * dvec3(across.x, y, across.y)
        };
        let all: Vec<DVec3> = places.into_iter().map(direction).collect();
        let rows = |block: &[DVec3]| {
            [0, 1, 2].map(|axis| std::array::from_fn(|lane| block[lane % block.len()][axis] as f32))
        };
        Self { rows: all.chunks(LANES).map(rows).collect(), all }
    }

    pub fn all(&self) -> &[DVec3] {
        &self.all
    }

    /// For each direction, the index of the first point that lies farthest along it. There must be one.
    pub fn supports(&self, points: &[Vec3]) -> Vec<usize> {
        let mut found = Vec::with_capacity(LANES * self.rows.len());
        dispatch!(Level::new(), simd => self.push_supports(simd, points, &mut found));
        found.truncate(self.all.len());
        found
    }

    #[inline(always)]
    fn push_supports<S: Simd>(&self, simd: S, points: &[Vec3], found: &mut Vec<usize>) {
        for [x, y, z] in &self.rows {
            let x = f32x8::load_array_ref(simd, x);
            let y = f32x8::load_array_ref(simd, y);
            let z = f32x8::load_array_ref(simd, z);
            let mut farthest = f32x8::splat(simd, f32::NEG_INFINITY);
            // An index travels as the bits of a float, and no arithmetic is done on it.
            let mut indices = f32x8::splat(simd, 0.0);
            for (index, point) in points.iter().enumerate() {
                let along = x * point.x + y * point.y + z * point.z;
                indices = along
                    .simd_gt(farthest)
                    .select(f32x8::splat(simd, f32::from_bits(index as u32)), indices);
                farthest = farthest.max(along);
            }
            found.extend(indices.to_array().map(|bits| bits.to_bits() as usize));
        }
    }
}

/// The `index`th point of a sequence that fills the unit cube evenly however few are taken (Roberts 2018, "The
/// unreasonable effectiveness of quasirandom sequences").
pub fn quasirandom(index: usize) -> DVec3 {
    const STRIDES: DVec3 =
        dvec3(0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_2);
    (STRIDES * index as f64 + 0.5).fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_directions_find_every_corner_of_a_cube_and_nothing_else() {
        let lattice =
            (0..27).map(|at| Vec3::new((at % 3) as f32, (at / 3 % 3) as f32, (at / 9) as f32));
        let mut found = Directions::spread(21).supports(&Vec::from_iter(lattice));
        found.sort_unstable();
        found.dedup();
        assert_eq!(found, [0, 2, 6, 8, 18, 20, 24, 26]);
    }
}
