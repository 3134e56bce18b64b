//! FBX, as text or binary, through the `ufbx` crate. That reads OBJ too, so the reader of OBJ shares
//! `load`, `materials` and `polygons`. `write` adds colliders to a file, and changes nothing else in it.

mod clip;
pub(super) mod load;
pub(super) mod materials;
mod motion;
pub(super) mod polygons;
mod properties;
mod read;
mod write;

pub(super) use clip::clips;
pub use read::read;
pub use write::{colliders_alone, is_written_by_forge, uncooked, with_colliders};
