//! What a search minimises: a unit's clipping, and a price for changing how it looks.

use std::iter::Sum;
use std::ops::Add;

/// Depth starts to count here, and counts as one clipped vertex at the next. In metres.
const GRAZE: f32 = 0.001;
const CLIPPED: f32 = 0.005;
/// A vertex this deep counts twice, and deeper ones by the cube, which is what lowers the worst depth.
const DEEP: f32 = 0.02;
/// In clipped vertices, so that a cure that floats less is preferred before the allowance runs out.
const FLOATING_PRICE: f32 = 0.04;
/// Of all vertex samples, so that the 95th percentile does not float.
const FLOATING_SHARE: f32 = 0.05;
/// The change that is allowed in the squares of sway and of jitter.
const LIVELINESS_SHARE: f32 = 0.23;

/// Of one sampled frame, or summed over many.
#[derive(Clone, Copy, Default)]
pub struct Score {
    /// In clipped vertices.
    pub clipping: f32,
    /// The greatest depth, in metres.
    pub deepest: f32,
    /// In vertices: those that float, and all that were tested.
    pub floating: f32,
    pub tested: f32,
    /// Sums of squares: of each joint's turn about its mean, and of its second difference.
    pub sway: f32,
    pub jitter: f32,
}

impl Score {
    pub fn price(&self) -> f32 {
        self.clipping + FLOATING_PRICE * self.floating
    }
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            clipping: self.clipping + other.clipping,
            deepest: self.deepest.max(other.deepest),
            floating: self.floating + other.floating,
            tested: self.tested + other.tested,
            sway: self.sway + other.sway,
            jitter: self.jitter + other.jitter,
        }
    }
}

impl Sum for Score {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), Add::add)
    }
}

/// How one kind of motion counts for a unit.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub weight: f32,
    pub authored: Score,
    /// The whole avatar as authored, and the unit's share of what it may pay for less clipping.
    pub avatar: Score,
    pub share: f32,
    /// The part of that share that is used. Motions that only stand for the real ones get less.
    pub leeway: f32,
}

impl Terms {
    /// Steep past an allowance.
    pub fn cost(&self, score: Score) -> f32 {
        let past = |used: f32, allowed: f32| {
            (used / (self.leeway * self.share * allowed + 1e-6) - 1.0).max(0.0)
        };
        let excess = past(score.floating, FLOATING_SHARE * self.avatar.tested)
            + past((score.sway - self.authored.sway).abs(), LIVELINESS_SHARE * self.avatar.sway)
            + past(score.jitter - self.authored.jitter, LIVELINESS_SHARE * self.avatar.jitter);
        self.weight * (score.price() + excess * self.authored.clipping)
    }
}

/// In clipped vertices.
pub fn penalty(depth: f32) -> f32 {
    let deep = depth.max(0.0) / DEEP;
    ((depth - GRAZE) / (CLIPPED - GRAZE)).clamp(0.0, 1.0) + deep * deep * deep
}
