//! `forge measure`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use forge_asset::measure::Measurement;
use forge_audit::report::{MEASURE_COLUMNS, measure_row};
use forge_pipeline::measure::{self, Measured, Request};
use forge_pipeline::{FileKind, Outcome, Project, Status};

use crate::args;
use crate::console::{Console, printable};
use crate::host::Event;
use crate::output::{self, Table};

pub fn run(args: &args::Measure, project: &Project, console: &Console) -> Result<Status> {
    let request = Request {
        inputs: args.inputs.clone(),
        overrides: args.settings(),
        curve: args.curve,
        reports: output::given([(&args.csv, FileKind::Table)]),
    };
    let mut table = args.csv.as_deref().map(|path| Table::new(path, &MEASURE_COLUMNS));
    let mut listing = output::open(Path::new("-"))?;
    let print = |Outcome { label, result, .. }: Outcome<Measured>| {
        let Some(Measured { measurements, warnings }) = console.unless_failed(result) else {
            return Ok(());
        };
        console.warn_about(&label, &warnings);
        for bare in measurements.iter().filter(|row| row.quantity == "lanes" && row.value == 0.0) {
            console.say(format_args!("{label}: {} has no lane for this ball", bare.subject));
        }
        console.host.result(Event::Measured(&label, &measurements))?;
        match &mut table {
            Some(table) => {
                measurements.iter().try_for_each(|row| table.row(measure_row(&label, row)))
            }
            None if console.host.is_listening() => Ok(()),
            None => Ok(listing.write_all(printable(&list(&label, &measurements)).as_bytes())?),
        }
    };
    let status = measure::run(project, &request, console, print)?;
    table.map(Table::finish).transpose()?;
    listing.finish()?;
    Ok(status)
}

fn list(label: &str, measurements: &[Measurement]) -> String {
    let line = |Measurement { subject, station, quantity, value, unit }: &Measurement| {
        let station = station.map_or_else(String::new, |station| format!(" at {station:.3} m"));
        let value = if *unit == "count" { value.to_string() } else { format!("{value:.6} {unit}") };
        format!("  {:<28} {quantity:<16} {value}\n", format!("{subject}{station}"))
    };
    format!("{label}\n{}", measurements.iter().map(line).collect::<String>())
}
