//! `forge cook`.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use forge_pipeline::cook::{self, Cooked, DepfileRequest, Request, Summary};
use forge_pipeline::{Cluster, Outcome, Project, Status};

use crate::console::{Console, printable};
use crate::host::{Event, Host};
use crate::{args, output};

pub fn request(args: &args::Cook, host: &dyn Host) -> Request {
    let depfile = |path| DepfileRequest { path, target: args.depfile_target.clone() };
    Request {
        inputs: args.inputs.clone(),
        output: args.output.clone(),
        overrides: args.settings(),
        clips: args.clip.clone(),
        force: args.force,
        prune: args.prune,
        explain: args.explain,
        html: args.html.clone(),
        depfile: args.depfile.clone().map(depfile),
        shard: args.shard,
        cluster: None,
        build: host.build(),
    }
}

pub fn run(
    args: &args::Cook,
    project: &Project,
    cluster: Option<Arc<dyn Cluster>>,
    console: &Console,
) -> Result<Status> {
    let request = Request { cluster, ..request(args, console.host) };
    let print = |Outcome { label, result, .. }: Outcome<Cooked>| {
        let Some(cooked) = console.unless_failed(result) else { return Ok(()) };
        cooked.notes.iter().for_each(|note| console.say(format_args!("{label}: {note}")));
        console.warn_about(&label, &cooked.warnings);
        for shortfall in &cooked.shortfalls {
            console.fail(format_args!("failed: {label}: {shortfall}"));
        }
        console.host.result(Event::Cooked(&label, &cooked))?;
        let line = |line: &String| printable(&format!("{label}: {line}").replace('\n', " ")) + "\n";
        let explanation: String = cooked.explanation.iter().map(line).collect();
        output::write_report(args.explain.then_some(Path::new("-")), Some(explanation))
    };
    let Summary { output, cooked, up_to_date, depfile, html, status } =
        cook::run(project, &request, console, print)?;
    output::write_report(args.depfile.as_deref(), depfile)?;
    output::write_report(args.html.as_deref(), html)?;
    console.say(format_args!("{cooked} cooked, {up_to_date} up to date, in {}", output.display()));
    Ok(status)
}
