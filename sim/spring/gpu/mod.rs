//! Runs `springs.wgsl` on wgpu.
//!
//! The rig is uploaded once, and the instances' state stays on the device. Each dispatch takes the anchors of
//! many frames and gives back their turns, so that the cost of a round trip is shared among them. The host
//! fills and empties one set of buffers, on all its
//! cores, while the device works on another.

mod describe;
mod device;
mod dispatch;
mod staging;

pub use device::Gpu;
