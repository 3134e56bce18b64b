//! What a cook is asked, and what it answers.

use std::path::PathBuf;
use std::sync::Arc;

use super::build_id::BuildId;
use crate::cluster::Cluster;
use crate::config::Settings;
use crate::inputs::Shard;
use crate::status::Status;

pub struct Request {
    /// Models and folders. Without any, the project's.
    pub inputs: Vec<PathBuf>,
    /// The folder to write to. Without it, the project's.
    pub output: Option<PathBuf>,
    pub overrides: Settings,
    /// Motions to fit avatars to. Without any, the project's.
    pub clips: Vec<PathBuf>,
    /// Cook every input, changed or not.
    pub force: bool,
    /// Remove outputs whose source is gone.
    pub prune: bool,
    /// Say which rule decided what.
    pub explain: bool,
    /// Where the caller will write a page that shows each avatar before and after its fit.
    pub html: Option<PathBuf>,
    pub depfile: Option<DepfileRequest>,
    pub shard: Option<Shard>,
    pub cluster: Option<Arc<dyn Cluster>>,
    /// Outputs of any other build are out of date.
    pub build: BuildId,
}

pub struct DepfileRequest {
    /// Where the caller will write it.
    pub path: PathBuf,
    /// One target, such as a stamp, to name in place of the outputs.
    pub target: Option<PathBuf>,
}

/// One model whose output is up to date.
pub struct Cooked {
    pub output: PathBuf,
    /// It was so already, and nothing was written.
    pub was_up_to_date: bool,
    /// What was made, if anything.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Tolerances that could not be met.
    pub shortfalls: Vec<String>,
    /// If that was asked for: a line for each node and material, with its settings and where they come from.
    pub explanation: Vec<String>,
}

pub struct Summary {
    /// The folder that was written to.
    pub output: PathBuf,
    pub cooked: usize,
    pub up_to_date: usize,
    /// Its text, if one was asked for.
    pub depfile: Option<String>,
    pub html: Option<String>,
    pub status: Status,
}
