//! Measurements of assets and of geometry.

mod distance;
mod exposure;
mod fit;
mod quantities;

pub use distance::{Farthest, Precision, escape, farthest};
pub use exposure::Exposure;
pub use fit::{Art, Collision};
pub use quantities::{Measurement, scene_measurements};
