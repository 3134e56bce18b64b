//! Runs a job on many models in parallel, and reports on them in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::admission;
use crate::cluster::{self, Cluster};
use crate::error::{Cause, Error, InFile, Result};
use crate::inputs::{Input, Inputs};
use crate::progress::{Meter, Notice, Progress};
use crate::status::Status;

/// What became of one model.
pub struct Outcome<T> {
    /// Its name in reports.
    pub label: String,
    /// As the user would write it.
    pub path: PathBuf,
    /// An error names the model, and does not stop the others.
    pub result: Result<T>,
}

impl<T> Outcome<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { label: self.label, path: self.path, result: self.result.map(convert) }
    }
}

pub struct Finished<'a> {
    /// Of the search for the inputs too.
    pub status: Status,
    /// The optional inputs that turned out to be no models, each with the warning that it had for an outcome.
    pub unreadable: Vec<(&'a Input, String)>,
}

/// On this machine's threads. If `report` fails, the run does.
pub fn run<'a, T: Send>(
    activity: &'static str,
    inputs: &'a Inputs,
    progress: &dyn Progress,
    work: impl Fn(&Input, Meter) -> Result<T> + Sync,
    report: impl FnMut(&Input, Outcome<T>) -> Result<()> + Send,
) -> Result<Finished<'a>> {
    let attempt = |model: &Input| {
        let left = Mutex::new(1.0_f64);
        let meter = |share: f64| {
            let mut left = left.lock().expect("no progress panics");
            let share = share.min(*left);
            *left -= share;
            progress.advance(share);
        };
        let result = without_panic(|| work(model, &meter));
        meter(1.0);
        result
    };
    gather(
        activity,
        inputs,
        progress,
        |hear| for_each_in_order(&inputs.models, attempt, hear),
        report,
    )
}

/// On the cluster if there is one, whose workers [`answer`] with the same `work`.
pub fn run_anywhere<'a, T: Send + DeserializeOwned>(
    activity: &'static str,
    (inputs, cluster): (&'a Inputs, Option<&dyn Cluster>),
    progress: &dyn Progress,
    work: impl Fn(&Input, Meter) -> Result<T> + Sync,
    report: impl FnMut(&Input, Outcome<T>) -> Result<()> + Send,
) -> Result<Finished<'a>> {
    let Some(cluster) = cluster else { return run(activity, inputs, progress, work, report) };
    let collect = |hear: Listener<'_, 'a, T>| {
        let mut replies = cluster.map(inputs.models.iter().map(cluster::job).collect())?;
        inputs.models.iter().try_for_each(|model| {
            let reply = replies.next().transpose()?.flatten();
            progress.advance(1.0);
            hear(model, cluster::result(reply))
        })
    };
    gather(activity, inputs, progress, collect, report)
}

/// A reply for each job of a cluster.
pub fn answer<T: Serialize>(
    jobs: &[String],
    work: impl Fn(&Input, Meter) -> Result<T>,
) -> Result<Vec<String>> {
    let attempt = |model: &Input| without_panic(|| work(model, &|_| ()));
    jobs.iter().map(|job| cluster::answer(job, attempt)).collect()
}

fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Cause::Panic.into()))
}

/// Hears each model's result, in order.
type Listener<'l, 'a, T> = &'l mut (dyn FnMut(&'a Input, Result<T>) -> Result<()> + Send);

fn gather<'a, T: Send>(
    activity: &'static str,
    inputs: &'a Inputs,
    progress: &dyn Progress,
    produce: impl FnOnce(Listener<'_, 'a, T>) -> Result<()>,
    mut report: impl FnMut(&Input, Outcome<T>) -> Result<()> + Send,
) -> Result<Finished<'a>> {
    let mut status = inputs.status;
    let mut unreadable = Vec::new();
    let mut hear = |model: &'a Input, result: Result<T>| {
        if let Err(error) = &result {
            if model.is_excused_from(error) {
                let warning = model.passed_over(error);
                progress.notice(Notice::Warning(warning.clone()));
                unreadable.push((model, warning));
                return Ok(());
            }
            status = Status::Error;
        }
        let path = model.path();
        report(model, Outcome { label: inputs.label(model), result: result.in_file(&path), path })
    };

    progress.start(activity, inputs.models.len() as u64);
    let ended = produce(&mut hear);
    progress.finish();
    ended?;

    let has_no_model = unreadable.len() == inputs.models.len();
    if has_no_model && !inputs.is_sharded && status != Status::Error {
        progress.notice(Notice::Error(Error::from(Cause::NoReadableModel)));
        status = Status::Error;
    }
    Ok(Finished { status, unreadable })
}

/// Starts on the models in order, so that few results wait for an earlier one.
fn for_each_in_order<'a, T: Send>(
    models: &'a [Input],
    work: impl Fn(&Input) -> T + Sync,
    hear: impl FnMut(&'a Input, T) -> Result<()> + Send,
) -> Result<()> {
    struct Queue<T, F> {
        next: usize,
        waiting: BTreeMap<usize, T>,
        hear: F,
        ended: Result<()>,
    }
    let queue = Mutex::new(Queue { next: 0, waiting: BTreeMap::new(), hear, ended: Ok(()) });
    let sizes: Vec<u64> = models.iter().map(Input::size).collect();
    admission::for_each(&sizes, |index| {
        let result = work(&models[index]);
        let Queue { next, waiting, hear, ended } = &mut *queue.lock().expect("no report panics");
        waiting.insert(index, result);
        while let Some(result) = waiting.remove(next).filter(|_| ended.is_ok()) {
            *ended = hear(&models[*next], result);
            *next += 1;
        }
        ended.is_ok()
    });
    queue.into_inner().expect("no report panics").ended
}
