//! Gives words to what the cook, the audit and the readers say as data. None of those names a flag.
//!
//! The words are made here and not in `cli`, since receipts and the workers of a cluster carry finished text.

pub mod advice;
pub mod idle;
pub mod plausibility;
pub mod products;
pub mod remarks;
pub mod see_through;
