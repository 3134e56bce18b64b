//! Plays avatars headless.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

pub mod motion;
mod play;
pub mod pose;
pub mod spring;
mod trace;

pub use play::{AvatarPlay, AvatarSummary};
pub use trace::{Baker, NodePose, Observer};
