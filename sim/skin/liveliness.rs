//! How much springs move a garment.
//!
//! A point's *swing* is its offset from where it would be if every spring were stiff. Both measures are sums of
//! squares of that, so they add up over points and takes.

use std::ops::AddAssign;

use glam::{Affine3A, Vec3A};

use crate::pose::Rig;

/// In square metres. Keeps the ratio of two stillnesses at 1.
const STILL: f32 = 1e-6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Liveliness {
    /// Of the swing about its mean, so that a chain which is held aside does not count as moving.
    pub sway: f32,
    /// Of its second differences.
    pub jitter: f32,
}

impl Liveliness {
    /// As ratios of amplitudes.
    pub fn over(self, other: Self) -> Self {
        let ratio = |own: f32, other: f32| ((own + STILL) / (other + STILL)).sqrt();
        Self { sway: ratio(self.sway, other.sway), jitter: ratio(self.jitter, other.jitter) }
    }
}

impl AddAssign for Liveliness {
    fn add_assign(&mut self, other: Self) {
        self.sway += other.sway;
        self.jitter += other.jitter;
    }
}

/// Follows one point's swing, frame by frame. The variance is Welford's.
#[derive(Clone, Default)]
pub struct SwingMeter {
    frames: f32,
    mean: Vec3A,
    last_two: [Vec3A; 2],
    pub sums: Liveliness,
}

impl SwingMeter {
    pub fn add(&mut self, swing: Vec3A) {
        self.frames += 1.0;
        let off_mean = swing - self.mean;
        self.mean += off_mean / self.frames;
        self.sums.sway += off_mean.dot(swing - self.mean);
        let [older, old] = self.last_two;
        if self.frames > 2.0 {
            self.sums.jitter += (older + swing - 2.0 * old).length_squared();
        }
        self.last_two = [old, swing];
    }
}

/// The world matrices of a frame, with every spring at its rest.
pub fn stiffened(rig: &Rig, worlds: &[Affine3A]) -> Vec<Affine3A> {
    let mut stiff = worlds.to_vec();
    for &node in &rig.swaying {
        let bone = &rig.bones[node];
        stiff[node] = bone.parent.map_or(bone.local, |parent| stiff[parent] * bone.local);
    }
    stiff
}
