//! The order of the stages. A single avatar is a crowd of one.

use super::constraints::constrain;
use super::{FinalPose, Rig};
use crate::motion::Motion;

pub struct Crowd<'a> {
    rig: &'a Rig,
    motion: &'a Motion,
    hz: f64,
    frame: u64,
}

impl<'a> Crowd<'a> {
    pub fn new(rig: &'a Rig, motion: &'a Motion, hz: f64) -> Self {
        Self { rig, motion, hz, frame: 0 }
    }

    /// Each member's frame 0.
    pub fn start(&self) -> Vec<FinalPose<'a>> {
        vec![FinalPose::rest(self.rig)]
    }

    /// Each member's next frame, before springs. Every frame starts from the rest pose, so no offset
    /// can build up.
    pub fn step(&mut self) -> Vec<FinalPose<'a>> {
        self.frame += 1;
        let pose = self.motion.sample(self.rig, self.frame as f64 / self.hz);
        vec![constrain(pose)]
    }
}
