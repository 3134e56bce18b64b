//! Measurements of assets and of geometry.

mod distance;
mod exposure;
mod fit;
mod joint_radius;
mod quantities;
pub mod track;

pub use distance::{Farthest, Precision, escape, farthest};
pub use exposure::Exposure;
pub use fit::{Art, Collision, Scope};
pub use joint_radius::joint_radii;
pub use quantities::{Measurement, measurements, percentile};
