//! The steps of a baseline run.

use std::fs;
use std::path::PathBuf;

use forge_asset::Imported;
use forge_asset::clip::Clip;
use forge_audit::baseline::Record;
use forge_audit::report::{self, Suite, junit};
use forge_sim::spring::Backend;

use super::store::Store;
use crate::backend::BackendChoice;
use crate::batch::{self, Outcome};
use crate::clips::Clips;
use crate::config::{ModelSettings, Project, Settings};
use crate::error::{Cause, Result};
use crate::findings::{Method, findings};
use crate::inputs::Input;
use crate::paths::resolved;
use crate::progress::{Meter, Progress};
use crate::source::Source;
use crate::status::Status;
use crate::{cook, measure};

#[derive(Default)]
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
    pub reports: Vec<PathBuf>,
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
    let inputs = project.find_models(&request.inputs, progress)?;
    inputs.protect(&request.reports)?;
    let store = Store {
        dir: resolved(request.dir.as_ref().unwrap_or(&project.baseline_dir)),
        update: request.update,
        envelope: request.envelope.or(project.envelope),
    };
    let claimed = store.claim(&inputs)?;
    let backend = request.backend.open(progress)?;
    let clips = Clips::load(&[], project, progress)?.clips;

    let work = |model: &Input, meter: Meter| {
        let mut record = Record::new(store.source_of(model));
        fill(&mut record, model, project, &request.overrides, &clips, &backend, meter)?;
        Ok(match store.compare(model, &record)? {
            None => Comparison::Matches,
            Some(change) if request.update => Comparison::Updated(change),
            Some(change) => Comparison::Differs(change),
        })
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
    fn add(&mut self, result: &Result<Comparison>) -> report::Outcome {
        match result {
            Ok(Comparison::Matches) => {
                self.matching += 1;
                report::Outcome::Passed
            }
            Ok(Comparison::Differs(change)) => {
                self.differing += 1;
                report::Outcome::Failed(change.clone())
            }
            Ok(Comparison::Updated(change)) => {
                self.updated += 1;
                report::Outcome::Skipped(change.clone())
            }
            Err(error) => report::Outcome::Error(error.to_string()),
        }
    }
}

/// A source is cooked first. Either way, every figure of a collider comes from the bytes of a cooked file.
fn fill(
    record: &mut Record,
    model: &Input,
    project: &Project,
    overrides: &Settings,
    clips: &[Clip],
    backend: &Backend,
    meter: Meter,
) -> Result<()> {
    let settings = ModelSettings::new(project, model, overrides);
    let source = Source::new(model, project);
    let half = |share: f64| meter(share / 2.0);
    let mut asset = source.import(&settings.assumptions())?;
    record.add_measurements(&measure::of_asset(&asset, &settings, |point| point)?);
    if !asset.is_cooked() && asset.is_robot {
        asset = cook::robot::and_read_back(&source, &settings, &half)?;
    } else if !asset.is_cooked() {
        let cooked = cook::with_settings(&asset, &source, &settings, clips, &half)?;
        asset = Imported::from_gltf(&cooked.bytes, &source)?;
    }
    record.add_colliders(&[asset.colliders.as_slice(), &asset.triggers].concat());
    let method = Method { clips, measures_each_copy: true, ..Method::default() };
    record.add_findings(&findings(&asset, &settings, method, &half));
    record.add_traces(&asset, backend)?;
    if project.records_crowds && asset.avatar.is_some() {
        record.add_crowd_traces(&asset, project.crowd, backend)?;
    }
    Ok(())
}
