//! Each of forge's commands as a call: [`cook::run`], [`audit::run`], [`baseline::run`],
//! [`measure::run`] and [`sim::run`].
//!
//! A call takes the [`Project`], a request, a [`Progress`] and a callback. The callback gets each model's
//! [`Outcome`] in the order of the inputs, as soon as it is ready, so a library of any size needs little
//! memory. What concerns the whole run is returned. Nothing here prints, and work is shared out over the
//! caller's rayon pool.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

mod admission;
pub mod arrays;
pub mod audit;
mod backend;
mod baker;
pub mod baseline;
mod batch;
mod clips;
mod cluster;
pub mod config;
pub mod cook;
mod error;
mod files;
mod findings;
mod inputs;
pub mod measure;
mod ownership;
mod paths;
mod progress;
mod remedies;
mod reports;
pub mod sim;
mod sink;
mod source;
mod status;
mod wording;

pub use backend::BackendChoice;
pub use batch::Outcome;
pub use cluster::{Cluster, Replies};
pub use config::{Project, Settings};
pub use error::{Cause, Error, Result};
pub use inputs::Shard;
pub use ownership::{FileKind, ReportFile};
pub use progress::{Notice, Progress, Silent};
pub use sink::Sink;
pub use status::Status;
