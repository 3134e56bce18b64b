//! `forge baseline`.

use anyhow::Result;
use forge_pipeline::baseline::{self, Comparison, Counts, Request};
use forge_pipeline::{FileKind, Outcome, Project, Status};

use crate::console::Console;
use crate::{args, output};

pub fn run(args: &args::Baseline, project: &Project, console: &Console) -> Result<Status> {
    let request = Request {
        inputs: args.inputs.clone(),
        overrides: args.reading.settings(),
        dir: args.dir.clone(),
        update: args.update,
        force: args.force,
        envelope: args.envelope.map(|envelope| envelope.0),
        backend: args.backend,
        wants_junit: args.junit.is_some(),
        reports: output::given([(&args.junit, FileKind::JUnit)]),
        build: console.host.build(),
    };
    let print = |Outcome { label, result, .. }: Outcome<Comparison>| {
        match result {
            Ok(Comparison::Matches) => {}
            Ok(Comparison::Differs(change)) => console.fail(format_args!("{label}: {change}")),
            Ok(Comparison::Updated(change)) => {
                console.say(format_args!("updated {label}: {change}"))
            }
            Err(error) => console.error(error),
        }
        Ok(())
    };
    let summary = baseline::run(project, &request, console, print)?;
    output::write_report(args.junit.as_deref(), summary.junit)?;
    let Counts { matching, differing, updated } = summary.counts;
    match differing {
        0 if args.update => {
            console.say(format_args!("{matching} records unchanged, {updated} updated"));
        }
        0 => console.say(format_args!("{matching} records match")),
        _ => console.fail(format_args!(
            "{matching} records match, {differing} do not; if that is meant, run with --update"
        )),
    }
    Ok(summary.status)
}
