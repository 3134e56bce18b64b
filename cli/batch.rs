//! Runs a job on many models in parallel, and reports on them in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;

use crate::console::Console;
use crate::inputs::Input;
use crate::status::Status;

/// A model whose `work` fails is reported as an error, and does not stop the others. `report` hears of
/// every model; if it fails, the run does.
pub fn run<T: Send>(
    verb: &'static str,
    models: &[Input],
    console: &Console,
    work: impl Fn(&Input) -> Result<T> + Sync,
    report: impl FnMut(&Input, Result<T>) -> Result<()> + Send,
) -> Result<Status> {
    let progress = console.progress(verb, models.len() as u64);
    let queue = Mutex::new((0, BTreeMap::new(), report, Status::Success));
    let finished = models.iter().enumerate().par_bridge().try_for_each(|(index, model)| {
        let result = catch_unwind(AssertUnwindSafe(|| work(model)));
        let result =
            result.unwrap_or_else(|_| Err(anyhow!("forge has a bug; please report this file")));
        progress.inc(1);
        let (next, waiting, report, status) = &mut *queue.lock().expect("no report panics");
        waiting.insert(index, result.with_context(|| model.path().display().to_string()));
        while let Some(result) = waiting.remove(next) {
            if let Err(error) = &result {
                console.error(error);
                *status = Status::Error;
            }
            *next += 1;
            report(&models[*next - 1], result)?;
        }
        anyhow::Ok(())
    });
    progress.finish_and_clear();
    finished.map(|()| queue.into_inner().expect("no report panics").3)
}
