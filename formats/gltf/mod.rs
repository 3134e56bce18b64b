//! glTF 2.0 and VRM: the file as it was written (`document`), its reader, its writer, and how engines read it.

pub(crate) mod document;
pub mod engines;
mod imported;
pub(crate) mod read;
mod stamp;
pub(crate) mod write;

pub use imported::Imported;
pub(super) use read::clip::clips;
pub use stamp::{differ_by_stamp_alone, is_whole, is_written_by_forge};
pub use write::{BakedNode, Output};

use forge_asset::Result;

use super::Assumptions;
use crate::Files;

/// glTF is in metres with Y up, whatever is assumed.
pub fn read(bytes: &[u8], files: &dyn Files, _: &Assumptions) -> Result<Imported> {
    Imported::from_gltf(bytes, files)
}
