//! What is measured on an asset: its colliders' error, tracks, walkers and joint radii.

mod art_view;
mod collision;
mod joint_radius;
mod mean;
mod quantities;
pub mod track;
pub mod walk;

pub use art_view::{ArtView, surface_of};
pub use collision::{Collision, Scope};
pub use joint_radius::joint_radii;
pub use mean::{mean_error, mean_errors};
pub use quantities::{Measurement, measurements};
