//! How much joints move. Both measures are sums of squares, so they add up over joints and takes.

use std::ops::AddAssign;

use glam::{Quat, Vec3};

/// Keeps the ratio of two stillnesses at 1. It is the square of half a milliradian.
const STILL: f32 = 2.5e-7;

#[derive(Clone, Copy, Debug, Default)]
pub struct Liveliness {
    /// Of each joint's turn about its mean, so that a chain which is held aside does not count as moving.
    pub sway: f32,
    /// Of the second differences of the turns.
    pub jitter: f32,
}

impl Liveliness {
    /// Of one joint's turns in the frames of one take.
    pub fn of<'a>(turns: impl Iterator<Item = &'a Quat>) -> Self {
        // Half the rotation vector has the length asin(s), for a vector part of length s. s (1 + s² / 5) is
        // near that and far cheaper: the series has s² / 6, and the larger factor stands in for its tail.
        let half_angle =
            |turn: &Quat| turn.xyz() * (1.0 + turn.xyz().length_squared() / 5.0).copysign(turn.w);
        let angles: Vec<Vec3> = turns.map(half_angle).collect();
        let mean = angles.iter().sum::<Vec3>() / angles.len() as f32;
        let second_differences = angles.windows(3).map(|near| near[0] + near[2] - 2.0 * near[1]);
        Self {
            sway: angles.iter().map(|angle| angle.distance_squared(mean)).sum(),
            jitter: second_differences.map(Vec3::length_squared).sum(),
        }
    }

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
