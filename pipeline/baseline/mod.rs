//! A whole baseline run: comparing what forge makes of each model with its stored record.

mod memo;
mod recorder;
mod store;
mod whole;

pub use whole::{Comparison, Counts, Request, Summary, run};
