//! Views of findings and measurements, as text for the caller to write.

mod fit_page;
mod junit;
mod page;
mod picture;
mod summary;
mod table;
mod unjudged;

pub use fit_page::{FitSection, fit_page, fit_section};
pub use junit::{Suite, TestCase, TestOutcome, junit};
pub use page::Page;
pub use picture::Illustration;
pub use summary::Summary;
pub use table::{AUDIT_COLUMNS, MEASURE_COLUMNS, as_text, audit_row, measure_row};
pub use unjudged::{Reason, Unjudged};
