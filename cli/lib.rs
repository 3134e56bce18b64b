//! The `forge` command: parses arguments, calls the pipeline, and prints what it returns.
//!
//! Internal to `asset-forge`. It is a library so that the Python package takes the very same flags.

pub mod args;
mod commands;
mod console;
mod host;
mod output;
mod stray;

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::Parser;
use forge_pipeline::{Project, Status};

use args::{Args, Command};
use console::Console;
pub use host::{Event, Host, Level};

/// Returns the exit status. `arguments` start with the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>, host: &dyn Host) -> u8 {
    match Args::try_parse_from(arguments) {
        Ok(args) => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads()).build_global();
            let console = Console::new(args.quiet, host);
            report(pool.map_err(Into::into).and_then(|()| dispatch(&args, &console)), &console)
                as u8
        }
        Err(usage) => {
            // With its output gone, there is no one left to tell.
            let _ = usage.print();
            usage.exit_code() as u8
        }
    }
}

/// On the caller's rayon pool.
pub fn run(args: &Args, host: &dyn Host) -> Status {
    let console = Console::new(args.quiet, host);
    report(dispatch(args, &console), &console)
}

/// A worker's share of a cook or an audit on a cluster: a reply for each job.
pub fn work(args: &Args, host: &dyn Host, jobs: &[String]) -> Result<Vec<String>> {
    let project = load_project(args)?;
    Ok(match &args.command {
        Command::Cook(cook) => {
            forge_pipeline::cook::work(&project, &commands::cook::request(cook, host), jobs)?
        }
        Command::Audit(audit) => {
            forge_pipeline::audit::work(&project, &commands::audit::request(audit), jobs)?
        }
        _ => bail!("only a cook or an audit runs on a cluster"),
    })
}

fn report(result: Result<Status>, console: &Console) -> Status {
    result.unwrap_or_else(|error| {
        console.error(format_args!("{error:#}"));
        Status::Error
    })
}

fn load_project(args: &Args) -> Result<Project> {
    let mut project = Project::load(args.config.as_deref(), &args.allow_path)?;
    project.may_overwrite = args.overwrite;
    Ok(project)
}

fn dispatch(args: &Args, console: &Console) -> Result<Status> {
    stray::refuse(args.command.inputs())?;
    let project = || load_project(args);
    let cluster =
        |ray: &args::Ray| ray.address().map(|it| console.host.cluster(it, args.jobs)).transpose();
    match &args.command {
        Command::Cook(cook) => commands::cook::run(cook, &project()?, cluster(&cook.ray)?, console),
        Command::Audit(audit) => {
            commands::audit::run(audit, &project()?, cluster(&audit.ray)?, console)
        }
        Command::Baseline(baseline) => commands::baseline::run(baseline, &project()?, console),
        Command::Measure(measure) => commands::measure::run(measure, &project()?, console),
        Command::Sim(sim) => commands::sim::run(sim, &project()?, console),
        Command::Completions { shell } => commands::completions::run(*shell),
        Command::Init => commands::init::run(args.config.as_deref(), console),
    }
}
