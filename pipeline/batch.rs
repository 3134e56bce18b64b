//! Runs a job on many models in parallel, and reports on them in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::admission;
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
    /// The optional inputs that turned out to be no models. They had a warning, and no outcome.
    pub unreadable: Vec<&'a Input>,
}

/// If `report` fails, the run does.
pub fn run<'a, T: Send>(
    activity: &'static str,
    inputs: &'a Inputs,
    progress: &dyn Progress,
    work: impl Fn(&Input, Meter) -> Result<T> + Sync,
    mut report: impl FnMut(&Input, Outcome<T>) -> Result<()> + Send,
) -> Result<Finished<'a>> {
    let mut status = inputs.status;
    let mut unreadable = Vec::new();
    let hear = |model: &'a Input, result: Result<T>| {
        if let Err(error) = &result {
            if model.is_excused_from(error) {
                progress.notice(model.passed_over(&error.cause));
                unreadable.push(model);
                return Ok(());
            }
            status = Status::Error;
        }
        let path = model.path();
        report(model, Outcome { label: inputs.label(model), result: result.in_file(&path), path })
    };
    let attempt = |model: &Input| {
        let left = Mutex::new(1.0_f64);
        let meter = |share: f64| {
            let mut left = left.lock().expect("no progress panics");
            let share = share.min(*left);
            *left -= share;
            progress.advance(share);
        };
        let result = catch_unwind(AssertUnwindSafe(|| work(model, &meter)));
        meter(1.0);
        result.unwrap_or_else(|_| Err(Cause::Panic.into()))
    };

    progress.start(activity, inputs.models.len() as u64);
    let ended = for_each_in_order(&inputs.models, attempt, hear);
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
