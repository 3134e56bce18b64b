//! Runs the command inside Python: gathers what it would print, and reaches Ray.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use forge_cli::{Event, Host, Level};
use forge_pipeline::cook::BuildId;
use forge_pipeline::{Cluster, Replies};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::rows;

pub struct PythonHost {
    /// The shared library that holds this code.
    library: PathBuf,
    /// `cluster.dispatch`, for this command.
    dispatch: Option<Arc<Py<PyAny>>>,
    transcript: Option<Mutex<Transcript>>,
    /// The run ends when a model next does.
    pub is_interrupted: AtomicBool,
}

#[derive(Default)]
struct Transcript {
    rows: Vec<Value>,
    warnings: Vec<String>,
    errors: Vec<String>,
}

impl PythonHost {
    pub fn new(
        module: &Bound<'_, PyModule>,
        dispatch: Option<Py<PyAny>>,
        is_listening: bool,
    ) -> PyResult<Self> {
        Ok(Self {
            library: module.getattr("__file__")?.extract()?,
            dispatch: dispatch.map(Arc::new),
            transcript: is_listening.then(Mutex::default),
            is_interrupted: AtomicBool::new(false),
        })
    }

    pub fn into_transcript(self) -> String {
        let transcript = self.transcript.unwrap_or_default().into_inner();
        let Transcript { rows, warnings, errors } =
            transcript.expect("nothing panics with the lock");
        json!({"rows": rows, "warnings": warnings, "errors": errors}).to_string()
    }

    fn record(&self, write: impl FnOnce(&mut Transcript)) {
        if let Some(transcript) = &self.transcript {
            write(&mut transcript.lock().expect("nothing panics with the lock"));
        }
    }
}

impl Host for PythonHost {
    fn build(&self) -> BuildId {
        static BUILD: OnceLock<BuildId> = OnceLock::new();
        BUILD.get_or_init(|| BuildId::of_binary(&self.library)).clone()
    }

    fn cluster(&self, address: Option<&str>, workers: Option<u16>) -> io::Result<Arc<dyn Cluster>> {
        let dispatch = self.dispatch.clone().ok_or(io::ErrorKind::Unsupported)?;
        Ok(Arc::new(Ray { dispatch, address: address.map(String::from), workers }))
    }

    fn is_listening(&self) -> bool {
        self.transcript.is_some()
    }

    /// Notes and failures are in the rows.
    fn message(&self, level: Level, text: &str) {
        self.record(|transcript| match level {
            Level::Warning => transcript.warnings.push(text.into()),
            Level::Error => transcript.errors.push(text.into()),
            Level::Note | Level::Failure => {}
        });
    }

    fn result(&self, event: Event) -> io::Result<()> {
        self.record(|transcript| transcript.rows.extend(rows::of(event)));
        match self.is_interrupted.load(Ordering::Relaxed) {
            true => Err(io::ErrorKind::Interrupted.into()),
            false => Ok(()),
        }
    }
}

struct Ray {
    dispatch: Arc<Py<PyAny>>,
    address: Option<String>,
    workers: Option<u16>,
}

impl Cluster for Ray {
    fn map(&self, jobs: Vec<String>) -> io::Result<Replies<'_>> {
        let described =
            |error: PyErr| Python::attach(|py| io::Error::other(error.value(py).to_string()));
        let start =
            |py: Python| self.dispatch.call1(py, (self.address.as_deref(), self.workers, jobs));
        let replies = Python::attach(start).map_err(described)?;
        let next = move |py: Python| {
            let reply =
                replies.bind(py).try_iter().map(|mut iterator| iterator.next()).transpose()?;
            Some(reply.and_then(|reply| reply?.extract::<Option<String>>()).map_err(described))
        };
        Ok(Box::new(std::iter::from_fn(move || Python::attach(&next))))
    }
}
