//! A glTF file as it was written: its JSON and its buffers.

mod accessor;
mod container;
mod draco;
mod file;
mod meshopt;
mod table;
mod uri;
mod view;

pub use container::{read as read_container, write_glb};
pub use draco::Draco;
pub use file::{Document, MARK, entries, is_marked};
pub use meshopt::MESHOPT;
pub use table::Table;
pub use uri::read_uri;
