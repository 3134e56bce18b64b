//! Baseline records: what forge makes of a file, held still.
//!
//! This is snapshot testing. A [`Record`] is a list of named values, filled by `entries` and `traces`,
//! stored by `text`, and held against a newer one by `compare`.

mod compare;
mod entries;
mod physics;
mod record;
mod release;
mod text;
mod traces;

pub use compare::Difference;
pub use record::{Entry, Record, Value};
pub use text::{EntryError, ParseError};
