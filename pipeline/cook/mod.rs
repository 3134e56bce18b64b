//! A whole cook: bringing an output folder up to date with its sources.

mod build_id;
mod cache;
mod clashes;
mod dependencies;
mod depfile;
pub(crate) mod freshness;
mod model;
mod prune;
mod request;
pub(crate) mod robot;
mod see_through;
mod whole;

pub use build_id::BuildId;
pub use model::in_memory;
pub(crate) use model::with_settings;
pub use request::{Cooked, DepfileRequest, Request, Summary};
pub use whole::{run, work};
