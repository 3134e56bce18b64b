//! The steps of a baseline run.

use std::fs;
use std::path::PathBuf;

use forge_audit::baseline::Record;
use forge_audit::report::{self, Suite, junit};

use super::memo::Memo;
use super::recorder::Recorder;
use super::store::Store;
use crate::backend::BackendChoice;
use crate::batch::{self, Outcome};
use crate::clips::Clips;
use crate::config::{Project, Settings};
use crate::cook::{BuildId, CacheKey};
use crate::error::{Cause, Result};
use crate::files::hash;
use crate::inputs::{Input, Inputs, Places};
use crate::ownership::ReportFile;
use crate::paths::resolved;
use crate::progress::{Meter, Progress};
use crate::source::Source;
use crate::status::Status;

pub struct Request {
    /// Models, source or cooked, and folders. Without any, the project's.
    pub inputs: Vec<PathBuf>,
    pub overrides: Settings,
    /// The folder of records. Without it, the project's.
    pub dir: Option<PathBuf>,
    /// Write the records, and remove orphans.
    pub update: bool,
    /// Update although the environment variable `CI` is set.
    pub force: bool,
    /// In metres: how far lengths may differ. Without it, the project's, or else not by a bit.
    pub envelope: Option<f64>,
    pub backend: BackendChoice,
    pub wants_junit: bool,
    /// Files that the caller will write. It is an error if one is an input.
    pub reports: Vec<ReportFile>,
    /// What any other build found is not believed.
    pub build: BuildId,
}

/// Of a model with its record. A text says what the difference is.
pub enum Comparison {
    Matches,
    Differs(String),
    Updated(String),
}

#[derive(Default)]
pub struct Counts {
    pub matching: usize,
    pub differing: usize,
    pub updated: usize,
}

pub struct Summary {
    pub counts: Counts,
    pub junit: Option<Vec<u8>>,
    pub status: Status,
}

/// `on_record` hears of each model, and then of each record whose model is gone.
pub fn run(
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
    mut on_record: impl FnMut(Outcome<Comparison>) -> Result<()> + Send,
) -> Result<Summary> {
    if request.update && !request.force && is_in_ci() {
        return Err(Cause::UpdateInCi.into());
    }
    let dir = request.dir.as_ref().unwrap_or(&project.baseline_dir);
    let places = Places { output: project.output.as_deref(), records: dir };
    let inputs = Inputs::find(project.inputs_or_own(&request.inputs)?, places, progress);
    project.check_reports(&request.reports, &inputs.models, &[])?;
    let store = Store {
        dir: resolved(dir),
        update: request.update,
        may_overwrite: project.overwrites_reports(),
        envelope: request.envelope.or(project.envelope),
    };
    let claimed = store.claim(&inputs)?;
    let backend = request.backend.open(progress)?;
    let clips = Clips::load(&[], project, progress)?.clips;

    let key = CacheKey::new(&request.build, &clips);
    let terms = (&key, &project.fingerprint, &request.overrides, store.envelope);
    let memo = Memo::new(
        project.output.as_ref().filter(|it| it.is_dir()).unwrap_or(dir),
        format!("{terms:?}"),
    );
    let recorder =
        Recorder { project, overrides: &request.overrides, clips: &clips, backend: &backend, key };
    let work = |model: &Input, meter: Meter| {
        let (path, source) = (store.path_of(model), Source::new(model, project));
        let bytes = source.bytes()?;
        let content = hash(&bytes);
        // Another card or driver may give other bits.
        let is_repeatable = request.backend == BackendChoice::Cpu;
        // An update adds the rows that an older record lacks, which a comparison lets pass.
        let is_current = || !request.update || store.is_of_this_release(model);
        if is_repeatable
            && memo.knows(&path, &content, &Source::new(model, project))
            && is_current()
        {
            return Ok(Comparison::Matches);
        }
        let mut record = Record::new(store.source_of(model));
        let is_source = recorder.fill(&mut record, model, &source, bytes, meter)?;
        let comparison = match store.compare(model, &record)? {
            None => Comparison::Matches,
            // Whoever cooks with flags would take the record for one of that cook.
            Some(change) if request.update && is_source && project.file.is_none() => {
                Comparison::Updated(format!(
                    "{change} (of a cook with default settings, as there is no forge.toml)"
                ))
            }
            Some(change) if request.update => Comparison::Updated(change),
            Some(change) => return Ok(Comparison::Differs(change)),
        };
        if is_repeatable {
            memo.keep(&path, &content, source.references());
        }
        Ok(comparison)
    };

    let mut counts = Counts::default();
    let mut suites = Vec::new();
    let mut hear = |outcome: Outcome<Comparison>| {
        let case = counts.add(&outcome.result);
        suites.push(Suite::single(&outcome.label, "baseline", case));
        on_record(outcome)
    };
    let finished = batch::run("recording", &inputs, progress, work, |_, outcome| hear(outcome))?;
    for path in store.orphans(&inputs, &claimed) {
        let comparison = if request.update {
            fs::remove_file(&path).map_err(|error| Cause::Remove { path: path.clone(), error })?;
            Comparison::Updated("removed, as its model is gone".into())
        } else {
            Comparison::Differs("orphaned record: its model is gone".into())
        };
        hear(Outcome { label: store.label(&path), path, result: Ok(comparison) })?;
    }

    let junit = request.wants_junit.then(|| junit("forge baseline", &suites)).transpose()?;
    let status = Status::failure_if(counts.differing > 0).max(finished.status);
    Ok(Summary { counts, junit, status })
}

fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| !["", "0", "false"].iter().any(|no| value == *no))
}

impl Counts {
    /// Returns how JUnit has the result.
    fn add(&mut self, result: &Result<Comparison>) -> report::TestOutcome {
        match result {
            Ok(Comparison::Matches) => {
                self.matching += 1;
                report::TestOutcome::Passed
            }
            Ok(Comparison::Differs(change)) => {
                self.differing += 1;
                report::TestOutcome::Failed(change.clone())
            }
            Ok(Comparison::Updated(change)) => {
                self.updated += 1;
                report::TestOutcome::Skipped(change.clone())
            }
            Err(error) => report::TestOutcome::Error(error.to_string()),
        }
    }
}
