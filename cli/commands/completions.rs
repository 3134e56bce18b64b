//! `forge completions`.

use std::path::Path;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Args;
use crate::files;
use crate::status::Status;

pub fn run(shell: Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "forge", &mut script);
    files::write(Path::new("-"), &script)?;
    Ok(Status::Success)
}
