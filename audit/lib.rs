//! Judges files: checks, findings, waivers, reports and baseline records.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

pub mod advice;
pub mod baseline;
mod budgets;
mod check;
mod checks;
mod finding;
mod ground;
mod inspection;
mod qualifiers;
pub mod report;
mod rigged;
mod waiver;
mod walkway;

use forge_formats::Imported;

use inspection::Inspection;

pub use budgets::{Brief, Budgets, Freshness};
pub use check::Check;
pub use finding::{Finding, Severity, Verdict};
pub use waiver::Waiver;

/// Every finding for the asset, passes included, in a stable order.
pub fn audit(asset: &Imported, brief: &Brief) -> Vec<Finding> {
    let divided = brief.divide(asset);
    let inspection = Inspection::new(asset, divided.as_ref(), brief);
    let mut findings = checks::run(&inspection);
    checks::fold_into_phantom(&mut findings);
    qualifiers::add(&inspection, &mut findings);
    findings
}

/// Whether it has colliders on the bones of a character, which an audit plays clips on.
pub fn has_hitboxes(asset: &Imported, brief: &Brief) -> bool {
    !rigged::Rigged::all(asset, brief).is_empty()
}
