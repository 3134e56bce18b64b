//! FBX, as text or binary, through the `ufbx` crate. That reads OBJ too, so the reader of OBJ shares
//! `load`, `materials` and `polygons`.

mod clip;
pub(super) mod load;
pub(super) mod materials;
pub(super) mod polygons;
mod properties;
mod read;

pub(super) use clip::clips;
pub use read::read;
