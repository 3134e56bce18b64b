//! Turns the files and folders that were named into a list of models.

mod folder;
mod input;
mod list;
pub mod places;
mod robots;
mod shard;

pub use input::{Input, Root};
pub use list::Inputs;
pub use places::Places;
pub use shard::Shard;
