//! A garment's colliders and hit radii: where they start, and how the descent sees them.

mod body;
mod penetrations;
mod sizes;
mod starts;

pub use body::body_spheres;
pub use penetrations::{Penetration, add_against, penetrations};
pub use sizes::Sizes;
pub use starts::{contacts, with_body, without_authored};
