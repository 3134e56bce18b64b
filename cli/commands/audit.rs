//! `forge audit`.

use std::sync::Arc;

use anyhow::Result;
use forge_audit::report::{AUDIT_COLUMNS, audit_row};
use forge_pipeline::audit::{self, Audited, Request, Summary};
use forge_pipeline::{Cluster, FileKind, Outcome, Project, Status};

use crate::args;
use crate::console::Console;
use crate::host::Event;
use crate::output::{self, Table};

pub fn request(args: &args::Audit) -> Request {
    Request {
        inputs: args.inputs.clone(),
        overrides: args.settings(),
        collider: args.collider.clone(),
        clips: args.clip.clone(),
        poses: args.pose.clone(),
        segments: args.segments,
        shard: args.shard,
        cluster: None,
        wants_html: args.html.is_some(),
        wants_junit: args.junit.is_some(),
        reports: output::given([
            (&args.csv, FileKind::Table),
            (&args.html, FileKind::Page),
            (&args.junit, FileKind::JUnit),
        ]),
    }
}

pub fn run(
    args: &args::Audit,
    project: &Project,
    cluster: Option<Arc<dyn Cluster>>,
    console: &Console,
) -> Result<Status> {
    let request = Request { cluster, ..request(args) };
    let mut table = args.csv.as_deref().map(|path| Table::new(path, &AUDIT_COLUMNS));
    let print = |Outcome { label, result, .. }: Outcome<Audited>| {
        let Some(audited) = console.unless_failed(result) else { return Ok(()) };
        console.warn_about(&label, &audited.warnings);
        console.host.result(Event::Audited(&label, &audited.findings))?;
        let Some(table) = &mut table else { return Ok(()) };
        audited.findings.iter().try_for_each(|finding| table.row(audit_row(&label, finding)))
    };
    let Summary { verdicts, html, junit, status } = audit::run(project, &request, console, print)?;
    table.map(Table::finish).transpose()?;
    output::write_report(args.junit.as_deref(), junit)?;
    output::write_report(args.html.as_deref(), html)?;
    if verdicts.has_failures() {
        console.fail(&verdicts);
    } else {
        console.say(&verdicts);
    }
    Ok(status)
}
