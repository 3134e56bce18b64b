//! Boxes, spheres, capsules and cylinders that are fitted to points: round them, or through them by least squares.

mod enclosing;
mod least_squares;
mod placed;

pub use enclosing::{enclosing_about_y, likely_frames};
pub use least_squares::{Approximation, SupportFunction};
pub use placed::{Placed, bounds_in, seen_in};
