//! Hands the models of a run to other processes, which see the same files.
//!
//! The caller's own process finds the inputs and gathers the results, as in any run. A worker has the same request, and
//! does for some models just what a thread would have done. Jobs and replies are JSON.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Cause, Error, Result};
use crate::inputs::{Input, Root};

/// One for each job, in their order. `None` where every worker that took the job died.
pub type Replies<'a> = Box<dyn Iterator<Item = io::Result<Option<String>>> + 'a>;

pub trait Cluster: Send + Sync {
    /// Has each job done by [`crate::cook::work`] or [`crate::audit::work`].
    fn map(&self, jobs: Vec<String>) -> io::Result<Replies<'_>>;
}

#[derive(Serialize, Deserialize)]
struct Job {
    root: OsString,
    name: OsString,
    source: Option<Box<Self>>,
}

impl Job {
    fn of(model: &Input) -> Self {
        Self {
            root: model.root.given.clone().into(),
            name: model.name.clone().into(),
            source: model.source.as_deref().map(|source| Box::new(Self::of(source))),
        }
    }

    fn into_model(self) -> Input {
        let source = self.source.map(|source| Box::new(source.into_model()));
        Input { source, ..Input::new(Root::new(Path::new(&self.root)), self.name.into()) }
    }
}

#[derive(Serialize, Deserialize)]
enum Reply<T> {
    Done(T),
    Unreadable(String),
    Failed(String),
}

pub(crate) fn job(model: &Input) -> String {
    serde_json::json!(Job::of(model)).to_string()
}

pub(crate) fn answer<T: Serialize>(
    job: &str,
    work: impl FnOnce(&Input) -> Result<T>,
) -> Result<String> {
    let job: Job = serde_json::from_str(job).map_err(io::Error::from)?;
    let reply = match work(&job.into_model()) {
        Ok(result) => Reply::Done(result),
        Err(error @ Error { cause: Cause::Import(_), .. }) => Reply::Unreadable(error.to_string()),
        Err(error) => Reply::Failed(error.to_string()),
    };
    Ok(serde_json::to_string(&reply).map_err(io::Error::from)?)
}

pub(crate) fn result<T: DeserializeOwned>(reply: Option<String>) -> Result<T> {
    match serde_json::from_str(&reply.ok_or(Cause::WorkersLost)?).map_err(io::Error::from)? {
        Reply::Done(result) => Ok(result),
        Reply::Unreadable(text) => Err(Cause::Import(forge_asset::Error::invalid(text)).into()),
        Reply::Failed(text) => Err(Cause::Remote(text).into()),
    }
}
