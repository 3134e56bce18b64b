//! Results as rows, with the columns of the CSV tables. `asset_forge/rows.py` has their types.

use forge_cli::Event;
use serde_json::{Value, json};

pub fn of(event: Event) -> Vec<Value> {
    match event {
        Event::Cooked(file, cooked) => vec![json!({
            "file": file,
            "output": cooked.output.to_string_lossy(),
            "was_up_to_date": cooked.was_up_to_date,
            "notes": cooked.notes,
            "shortfalls": cooked.shortfalls,
        })],
        Event::Audited(file, findings) => Vec::from_iter(findings.iter().map(|finding| {
            json!({
                "file": file,
                "subject": finding.subject,
                "check": finding.check.name(),
                "value": finding.value,
                "unit": finding.check.unit(),
                "budget": finding.budget,
                "verdict": finding.verdict.name(),
                "severity": finding.severity.name(),
                "x": finding.point.map(|point| point.x),
                "y": finding.point.map(|point| point.y),
                "z": finding.point.map(|point| point.z),
                "samples": finding.samples,
                "context": finding.context,
                "fix": finding.fix,
            })
        })),
        Event::Measured(file, measurements) => Vec::from_iter(measurements.iter().map(|row| {
            json!({
                "file": file,
                "subject": row.subject,
                "station": row.station,
                "quantity": row.quantity,
                "value": row.value,
                "unit": row.unit,
            })
        })),
    }
}
