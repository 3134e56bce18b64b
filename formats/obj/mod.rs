//! Wavefront OBJ and its MTL libraries, through the `ufbx` crate.

mod read;
mod statements;

pub use read::{mesh, objects, read};
