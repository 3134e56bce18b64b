//! A garment's skin weights, and the joints that are added for them.

mod blend;
mod sparsify;
mod targets;

pub use blend::Blend;
pub use sparsify::sparsified;
pub use targets::{blend_toward, bones_sunk_into, with_twins};
