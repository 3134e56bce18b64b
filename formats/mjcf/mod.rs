//! MuJoCo's MJCF, as version 4.2 compiles it.

mod classes;
mod compiler;
mod convert;
mod read;
mod rewrite;
mod write;

pub(super) use convert::convert;
pub(super) use read::{describe, mesh_paths};
pub(super) use rewrite::rewrite;
pub(super) use write::{draft_of, write};
