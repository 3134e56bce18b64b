//! The cost that the search minimises for one spring group.
//!
//! It is clipping, with soft constraints on how the avatar looks (a penalty method). The unit is one
//! clipped vertex in one sampled frame. For a probe at depth d inside the body:
//!
//! ```text
//! penalty(d) = clamp((d − GRAZE) / (CLIPPED − GRAZE), 0, 1) + max(d, 0) / DEEP
//! clipping   = Σ penalty(d) · the probe's weight, over probes and sampled frames
//! ```
//!
//! A total hides a ruined walk, so what a take clips beyond the authored set-up is *harm*, which costs more.
//! *Floating* (vertices that have moved away from the body) has a price and a ration, and *sway* and *jitter* have
//! allowances. With 0 marking the authored set-up, and k running over the user's clips and the built-in motions:
//!
//! ```text
//! over(x, a) = max(x / (leeway · share · a) − 1, 0)
//! excess     = over(|sway − sway₀|,   the change that its range allows in the avatar's sway₀)
//!            + over(jitter − jitter₀, likewise)
//! cost       = Σₖ weightₖ · (clipping + HARM_PRICE · harm + excess · clipping₀
//!                            + its price · floating + OVERDRAFT_PRICE · floating beyond the ration)
//! ```
//!
//! So to use an allowance twice over costs as much as curing all the group's clipping gains.
//!
//! Constants marked *tuned*, here and in `pool`, `search`, `propose` and `evaluate`, were chosen by trial on the
//! tuning avatars and clips of docs/performance.md. The search is chaotic: a small change to one can move an
//! avatar's clipped count by a fifth, either way, so judge a change on several avatars.

use std::iter::Sum;
use std::ops::Add;

use forge_sim::skin::Liveliness;

use super::levers::{Levers, MOST_JITTER};

/// In metres: depth starts to count here, so that the search has a slope to follow. Tuned.
const GRAZE: f32 = 0.001;
/// In metres: the depth at which the audit counts a vertex as clipped.
const CLIPPED: f32 = forge_sim::skin::CLIPPED as f32;
/// In metres: a vertex this deep counts twice. Tuned.
const DEEP: f32 = 0.02;
/// In clipped vertices: of each that a take has beyond the authored set-up's, and of each that floats beyond the
/// group's ration. Tuned.
const HARM_PRICE: f32 = 1.5;
const OVERDRAFT_PRICE: f32 = 2.0;
/// Jitter comes in bursts, which a motion that was not trained on may have more of. Tuned.
const JITTER_LEEWAY: f32 = 0.7;
/// Keeps an allowance of nothing from dividing by zero.
const LEAST_ALLOWANCE: f32 = 1e-6;

/// What was measured in one sampled frame, or summed over many.
#[derive(Clone, Copy, Default)]
pub struct Score {
    /// In clipped vertices.
    pub clipping: f32,
    pub harm: f32,
    /// The number of vertices that float.
    pub floating: f32,
    /// The number of vertices that were tested.
    pub tested: f32,
    pub liveliness: Liveliness,
}

impl Score {
    /// The part of the cost that adds up frame by frame.
    pub fn frame_cost(&self, floating_price: f32) -> f32 {
        self.clipping + floating_price * self.floating
    }
}

impl Add for Score {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.clipping += other.clipping;
        self.harm += other.harm;
        self.floating += other.floating;
        self.tested += other.tested;
        self.liveliness += other.liveliness;
        self
    }
}

impl Sum for Score {
    fn sum<I: Iterator<Item = Self>>(scores: I) -> Self {
        scores.fold(Self::default(), Add::add)
    }
}

/// One term of the sum over k: how one kind of motion counts for a group.
#[derive(Clone, Copy, Default)]
pub struct CostTerm {
    pub weight: f32,
    /// The group as authored.
    pub authored: Score,
    /// All the groups as authored.
    pub avatar: Score,
    /// The group's share of the avatar's allowances.
    pub share: f32,
    /// The part of that share that is used. Motions that only stand for the real ones get less.
    pub leeway: f32,
    /// In vertex samples: how many of the group's may float, and what each costs. `pool` sets both for each round.
    pub most_floating: f32,
    pub floating_price: f32,
}

impl CostTerm {
    pub fn cost(&self, score: Score, levers: Levers) -> f32 {
        let [own, authored, avatar] = [score, self.authored, self.avatar].map(|it| it.liveliness);
        let sways = levers.sway_range();
        let sway_limit = if own.sway < authored.sway { sways.start() } else { sways.end() };
        // Limits are on amplitudes, and these sums are of squares.
        let change = |limit: f32| (limit * limit - 1.0).abs();
        let floating = (score.floating - self.most_floating).max(0.0) * OVERDRAFT_PRICE;
        let sway = self.over((own.sway - authored.sway).abs(), change(*sway_limit) * avatar.sway);
        let jitter = self.over(
            own.jitter - authored.jitter,
            JITTER_LEEWAY * change(MOST_JITTER) * avatar.jitter,
        );
        let excess = sway + jitter;
        self.weight
            * (score.frame_cost(self.floating_price)
                + floating
                + HARM_PRICE * score.harm
                + excess * self.authored.clipping)
    }

    /// By how many times its own size the group's part of `allowance` is passed.
    fn over(&self, used: f32, allowance: f32) -> f32 {
        let own = self.leeway * self.share * allowance + LEAST_ALLOWANCE;
        (used / own - 1.0).max(0.0)
    }
}

/// Of one vertex at `depth` metres inside the body, in clipped vertices.
pub fn depth_penalty(depth: f32) -> f32 {
    ((depth - GRAZE) / (CLIPPED - GRAZE)).clamp(0.0, 1.0) + depth.max(0.0) / DEEP
}
