//! Proven bounds on the distance between surfaces, and the masks that say which points count.

mod bound;
mod exposure;
mod filled;
mod hausdorff;
mod overlay;
mod patches;
mod reach;
mod round;
mod union;

pub use bound::Target;
pub use exposure::Exposure;
pub use filled::Air;
pub use hausdorff::{Farthest, Precision, directed_hausdorff, escape, first_escape, is_within};
pub use reach::Reach;
pub use round::RoundShape;
pub use union::union_moments;
