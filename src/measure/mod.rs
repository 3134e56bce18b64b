//! Measurements of assets and of geometry.

mod art;
mod bound;
mod distance;
mod exposure;
mod filled;
mod fit;
mod joint_radius;
mod openings;
mod passages;
mod percentile;
mod quantities;
mod reach;
mod swept;
pub mod track;
mod volume;
pub mod walk;

pub use art::{Art, ArtView};
pub use distance::{Farthest, Precision, directed_hausdorff, escape, first_escape};
pub use exposure::Exposure;
pub use fit::{Collision, Scope};
pub use joint_radius::joint_radii;
pub use openings::{Opening, Shadow};
pub use passages::{Leg, MOST_LEGS, Passages};
pub use percentile::percentile;
pub use quantities::{Measurement, measurements};
pub use reach::Reach;
pub use volume::union_moments;
