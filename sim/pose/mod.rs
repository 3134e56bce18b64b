//! Poses, and the stages that make one each frame.

mod constraints;
mod crowd;
mod rig;
mod rotation;
mod state;

pub use crowd::Crowd;
pub use rig::Rig;
pub use rotation::{LocalRotation, WorldRotation};
pub use state::{FinalPose, Pose};
