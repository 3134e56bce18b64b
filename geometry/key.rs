//! Positions as keys of maps.

use glam::DVec3;

/// Equal for equal points. Adding zero makes −0 into 0.
#[inline]
pub fn position_key(point: DVec3) -> [u64; 3] {
    (point + 0.0).to_array().map(f64::to_bits)
}
