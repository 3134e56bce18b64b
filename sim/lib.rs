//! Plays avatars and rigid bodies headless.
//!
//! Each avatar module uses only those above it:
//!
//! | Module | Job |
//! | --- | --- |
//! | [`pose`] | A skeleton, its poses, and node constraints |
//! | [`motion`] | Clips, retargeted and sampled |
//! | [`spring`] | Spring bones |
//! | [`crowd`] | The stages of a frame, for one avatar or for many that touch |
//! | [`AvatarPlay`] | A whole run: poses, then springs |
//! | [`skin`] | Skinning, and how deep cloth sinks into the body during a run |
//! | [`character`] | Any skinned mesh: its main bones, and how well hitboxes follow it |
//!
//! [`rigid`] uses none of them.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

pub mod character;
pub mod crowd;
mod error;
pub mod motion;
mod play;
pub mod pose;
mod rate;
pub mod rigid;
pub mod skin;
pub mod spring;
mod trace;

pub use error::{BodyFault, Error, GpuError, Result};
pub use play::{AvatarPlay, AvatarSummary};
pub use rate::STOCK_HZ;
pub use trace::{NodePose, Observer};
