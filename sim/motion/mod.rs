//! Stage S0: clips, built-in motions and named poses, retargeted to one rig and sampled.

mod activity;
mod generated;
mod poses;
mod posture;
mod retarget;

pub use activity::Activity;
pub use generated::{generate, perform};
pub use poses::{POSE_NAMES, named_pose};
pub use retarget::{EASE_SECONDS, Motion};
