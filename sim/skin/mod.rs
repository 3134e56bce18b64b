//! Skinning, and how far cloth and hair sink into the body.

mod comparison;
mod crease;
mod flesh;
mod garment;
mod liveliness;
mod mesh;
mod rest;
mod sampling;
mod split;
mod survey;
mod take;
mod vertex;
mod weld;

pub use comparison::{Comparison, Tally, test_takes};
pub use flesh::Flesh;
pub use garment::{Garment, Sample};
pub use liveliness::Liveliness;
pub use mesh::{Skinned, way_out};
pub use rest::{rest_drift, settled};
pub use sampling::spread;
pub use survey::{Clipping, Played, PlayedChain, PlayedGarment, SUNK, Survey};
pub use take::Take;
pub use vertex::{Influence, Vertex};
