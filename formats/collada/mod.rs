//! COLLADA 1.4 and 1.5, from the XML tree that the `roxmltree` crate parses.
//!
//! The crates for COLLADA itself do not fit: `dae-parser` refuses a file over one unexpected element,
//! and `mesh-loader` returns meshes without their nodes.

mod elements;
mod geometry;
mod materials;
mod read;
mod transform;

pub use read::{mesh, read};
