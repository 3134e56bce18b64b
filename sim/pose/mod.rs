//! A skeleton and its poses. The types follow a frame: a [`MovablePose`] while its root is placed, a
//! [`Pose`] for the stages that only turn bones, and a [`FinalPose`] once constraints are resolved.

mod constraints;
mod rig;
mod rotation;
mod runtime;
mod state;

pub(crate) use constraints::resolve_constraints;
pub use rig::Rig;
pub(crate) use rotation::shortest_arc;
pub use rotation::{LocalRotation, WorldRotation};
pub use runtime::Runtime;
pub use state::{FinalPose, MovablePose, Pose, Root};
