//! What differs between the binary and the Python package. The defaults are the binary's.

use std::io;
use std::sync::Arc;

use forge_asset::measure::Measurement;
use forge_audit::Finding;
use forge_pipeline::Cluster;
use forge_pipeline::cook::{BuildId, Cooked};

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Note,
    Warning,
    /// A check, a baseline or a tolerance.
    Failure,
    /// Something could not be done.
    Error,
}

/// One model's result, after its name in reports.
pub enum Event<'a> {
    Cooked(&'a str, &'a Cooked),
    Audited(&'a str, &'a [Finding]),
    Measured(&'a str, &'a [Measurement]),
}

pub trait Host: Sync {
    fn build(&self) -> BuildId {
        BuildId::of_executable()
    }

    /// At `address`, or on this machine with so many `workers`.
    fn cluster(
        &self,
        _address: Option<&str>,
        _workers: Option<u16>,
    ) -> io::Result<Arc<dyn Cluster>> {
        Err(io::Error::other(
            "--ray needs the forge of the Python package; run `pip install '.[ray]'` in forge's folder",
        ))
    }

    /// Whether it takes messages and rows as data, so that none is printed.
    fn is_listening(&self) -> bool {
        false
    }

    fn message(&self, _level: Level, _text: &str) {}

    /// An error ends the run.
    fn result(&self, _event: Event) -> io::Result<()> {
        Ok(())
    }
}
