//! Poses, and the stages that make one each frame.

mod balance;
mod constraints;
mod crowd;
mod ik;
mod lean;
mod limbs;
mod manner;
mod member;
mod physique;
mod rig;
mod root;
mod rotation;
mod snapshot;
mod state;
#[cfg(test)]
mod tests;

pub use crowd::{Company, Crowd, CrowdSummary, Frame};
pub use manner::Manner;
pub use physique::Physique;
pub use rig::Rig;
pub use rotation::{LocalRotation, WorldRotation};
pub use state::{FinalPose, Pose};
