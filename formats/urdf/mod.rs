//! URDF, as urdfdom reads it, with the capsule that several simulators add.
//!
//! The `urdf-rs` crate drops the elements that it does not know, and a cook must write them back.

mod gltf_axes;
mod paths;
mod read;
mod rewrite;
mod slips;
mod srdf;
mod write;

pub(super) use paths::candidates;
pub(super) use read::describe;
pub(super) use rewrite::rewrite;
pub(super) use srdf::add_srdf;
pub(super) use write::write;
