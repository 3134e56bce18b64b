//! The rows of the CSV tables.

use forge_asset::measure::Measurement;

use crate::Finding;

pub const AUDIT_COLUMNS: [&str; 14] = [
    "file", "subject", "check", "value", "unit", "budget", "verdict", "severity", "x", "y", "z",
    "samples", "context", "fix",
];
pub const MEASURE_COLUMNS: [&str; 6] = ["file", "subject", "station", "quantity", "value", "unit"];

pub fn audit_row(file: &str, finding: &Finding) -> [String; 14] {
    let [x, y, z] = [0, 1, 2].map(|axis| number(finding.point.map(|point| point[axis])));
    [
        as_text(file),
        as_text(&finding.subject),
        finding.check.name().into(),
        number(finding.value),
        finding.check.unit().into(),
        number(Some(finding.budget)),
        finding.verdict.name().into(),
        finding.severity.name().into(),
        x,
        y,
        z,
        finding.samples.to_string(),
        as_text(&finding.context),
        as_text(&finding.fix),
    ]
}

pub fn measure_row(file: &str, measurement: &Measurement) -> [String; 6] {
    [
        as_text(file),
        as_text(&measurement.subject),
        number(measurement.station),
        measurement.quantity.into(),
        number(Some(measurement.value)),
        measurement.unit.into(),
    ]
}

/// Puts an apostrophe before what a spreadsheet would run as a formula.
pub fn as_text(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text.into() }
}

/// The shortest text that reads back to the same bits.
fn number(value: Option<f64>) -> String {
    match value {
        None => String::new(),
        Some(tiny) if tiny != 0.0 && tiny.abs() < 1e-6 => format!("{tiny:e}"),
        Some(value) => value.to_string(),
    }
}
