//! A whole cook: bringing an output folder up to date with its sources.

mod build_id;
mod cache;
mod clashes;
mod delivery;
mod dependencies;
mod depfile;
mod foreign;
pub(crate) mod freshness;
mod key;
mod model;
mod prune;
mod request;
pub(crate) mod robot;
mod whole;

pub use build_id::BuildId;
pub(crate) use key::CacheKey;
pub use model::in_memory;
pub(crate) use model::{up_to_date_copy, with_settings};
pub use request::{Cooked, DepfileRequest, Request, Summary};
pub use whole::{run, work};
