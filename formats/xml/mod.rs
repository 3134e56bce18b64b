//! The one XML reader and writer, for COLLADA, MJCF and URDF.

mod attributes;
mod cursor;
mod read;
mod tree;
mod write;

pub use attributes::{Attributes, numbers_text, printable, quaternion_text, vector_text};
pub use cursor::Cursor;
pub use tree::{Element, Tree};
