//! What a call tells its caller while it runs.

use std::fmt::Display;

use crate::error::Error;

/// Is called from any thread. What is not implemented is ignored.
pub trait Progress: Sync {
    /// An `activity` such as "cooking" begins. Only one runs at a time.
    fn start(&self, _activity: &'static str, _steps: u64) {}
    /// This many more models or frames are done, which may be a fraction of one.
    fn advance(&self, _steps: f64) {}
    fn finish(&self) {}
    fn notice(&self, _notice: Notice) {}
}

/// Something to say that is not part of a model's outcome. Each text names its file.
#[derive(Debug)]
pub enum Notice {
    Note(String),
    Warning(String),
    /// A pattern of forge.toml matches nothing, so a setting is not in force.
    UnusedRule(String),
    /// A reason for [`Status::Failure`](crate::Status::Failure).
    Failure(String),
    /// An input is left out. The others go on, and the run ends with
    /// [`Status::Error`](crate::Status::Error).
    Error(Error),
}

/// Hears of each share of one model's work that is done.
pub(crate) type Meter<'a> = &'a (dyn Fn(f64) + Sync);

pub struct Silent;

impl Progress for Silent {}

pub(crate) fn warn_about(file: impl Display, warnings: &[String], progress: &dyn Progress) {
    for warning in warnings {
        progress.notice(Notice::Warning(format!("{file}: {warning}")));
    }
}
