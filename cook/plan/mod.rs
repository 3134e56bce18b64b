//! Decides which art gets a collider and how that moves, and gathers it into the jobs that one search can serve.

mod authored;
mod batch;
mod compound;
mod job;
mod level;
mod motion;
mod passages;
mod pieces;
mod ramps;
mod space;
#[cfg(test)]
mod tests;

pub use authored::Rehoused;
pub use batch::{Batch, batches};
pub use compound::{Compound, Members, frame_of, take_compounds};
pub use job::{Job, MOST_UPS, Shapes};
pub use level::level_job;
pub use passages::{PassageMap, obstruction};
pub use pieces::{Plan, Substances, kind_of, plan};
pub use ramps::with_ramps;
pub use space::Space;
