//! Spring bones (`VRMC_springBone`), for a batch of instances of one rig.
//!
//! In: for each instance and frame, the world matrices of a few *anchors*: the nodes that chains hang from
//! and that colliders sit on. Out: each joint's turn from its rest.
//!
//! The step is written three times, with the same operations in the same order, and `tests.rs` holds the
//! three to each other. Read `reference.rs`, which has the equations. `kernel.rs` is the same for SIMD, and
//! `gpu/springs.wgsl` for the GPU.

mod backend;
mod batch;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod kernel;
mod layout;
mod reference;
mod rig;
#[cfg(test)]
mod tests;
mod thresholds;
mod vector;

pub use backend::Backend;
pub use batch::{Batch, Stepping};
pub use fearless_simd::Level as VectorLevel;
pub use gpu::Gpu;
pub use rig::{ColliderSize, ExternalCollider, SpringRig, Tuning};
