//! `forge init`.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::config::FILE_NAME;
use crate::console::Console;
use crate::files;
use crate::status::Status;

pub fn run(path: Option<&Path>, console: &Console) -> Result<Status> {
    let path = path.unwrap_or(Path::new(FILE_NAME));
    ensure!(!path.exists(), "{} already exists, and is left as it is", path.display());
    files::write(path, include_bytes!("template.toml"))?;
    console.say(format_args!("wrote {}; set `inputs`, then run `forge cook`", path.display()));
    Ok(Status::Success)
}
