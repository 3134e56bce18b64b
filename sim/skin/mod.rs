//! Skinning, and how deep cloth and hair sink into the body.

mod cause;
mod comparison;
mod flesh;
mod liveliness;
mod mesh;
mod rest;
mod split;
mod survey;
mod take;
mod weld;

pub use comparison::{Tally, test_takes};
pub use flesh::Flesh;
pub use liveliness::Liveliness;
pub use mesh::{Driven, Influence, Skinned, Vertex, way_out};
pub use rest::{rest_drift, settled};
pub use survey::{CLIPPED, Clipping, Played, PlayedChain, Survey};
pub use take::Take;
