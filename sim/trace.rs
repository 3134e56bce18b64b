//! What a simulator shows of each frame.

use glam::{DQuat, DVec3};

use crate::error::Result;

/// In world space. A simulator that works in f32 gives values that are exact in f32.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodePose {
    /// The member of the crowd.
    pub instance: usize,
    pub node: usize,
    pub position: DVec3,
    pub rotation: DQuat,
}

/// Hears each frame's number and poses, from frame 0. The nodes are the same in every frame. An error,
/// such as [`Error::Stopped`](crate::Error::Stopped), ends the run.
pub type Observer<'a> = &'a mut dyn FnMut(u64, &[NodePose]) -> Result<()>;
