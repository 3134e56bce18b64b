//! A motion and how long it is played, as audits and fits have it.

use forge_asset::clip::Clip;
use forge_asset::limits;

use crate::error::Result;
use crate::motion::{EASE_SECONDS, Motion};
use crate::play::AvatarPlay;
use crate::pose::{FinalPose, Rig};
use crate::rate::STOCK_HZ;
use crate::spring::Backend;

/// Half a second to leave the rest pose, and two and a half of the motion, which is a whole cycle of the
/// slowest built-in one.
const FEWEST_FRAMES: u64 = 180;
/// A take with more samples than this, which is a minute's, has them farther apart. By judgement, for the time that
/// an audit takes.
const MOST_SAMPLES: u64 = 520;

/// A motion, as the audit plays it.
pub struct Take {
    pub motion: Motion,
    pub frames: u64,
}

impl Take {
    /// The first frame after the rest pose has been left.
    pub const FIRST_SAMPLE: u64 = (EASE_SECONDS * STOCK_HZ) as u64;
    /// Frames between samples. A prime, which does not lock onto a gait.
    pub const STRIDE: u64 = 7;

    pub fn of_clip(rig: &Rig, clip: &Clip) -> Self {
        let seconds = clip.duration.min(limits::CLIP_SECONDS.most as f64);
        let frames = Self::FIRST_SAMPLE + (seconds * STOCK_HZ) as u64;
        Self { motion: Motion::eased(rig, clip), frames: frames.max(FEWEST_FRAMES) }
    }

    pub fn of_pose(rig: &Rig, pose: &Clip) -> Self {
        Self { motion: Motion::held(rig, pose), frames: FEWEST_FRAMES }
    }

    /// Whether clipping is measured in the frame.
    pub fn samples(&self, frame: u64) -> bool {
        let stride = Self::STRIDE * self.frames.div_ceil(Self::STRIDE * MOST_SAMPLES);
        frame.checked_sub(Self::FIRST_SAMPLE).is_some_and(|since| since % stride == 0)
    }

    /// Shows each frame's finished pose to `see`.
    pub fn play(&self, rig: &Rig, segments: bool, see: impl FnMut(u64, &FinalPose)) -> Result<()> {
        self.play_until(self.frames, rig, segments, see)
    }

    /// As [`Self::play`], up to the frame `last`.
    pub fn play_until(
        &self,
        last: u64,
        rig: &Rig,
        segments: bool,
        mut see: impl FnMut(u64, &FinalPose),
    ) -> Result<()> {
        let play = AvatarPlay {
            rig,
            motion: &self.motion,
            frames: last,
            hz: STOCK_HZ,
            segments,
            backend: &Backend::cpu(),
            crowd: None,
        };
        let mut watch = |frame: u64, poses: &[&FinalPose]| {
            see(frame, poses[0]);
            Ok(())
        };
        play.watch(Some(&mut watch)).map(drop)
    }
}
