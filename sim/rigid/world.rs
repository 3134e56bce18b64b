//! A running scene as its callers see it, in f64 whatever the precision.

use glam::{DQuat, DVec3};

/// Of a body's centre of mass, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    pub position: DVec3,
    pub rotation: DQuat,
    /// The velocities.
    pub linear: DVec3,
    pub angular: DVec3,
}

/// What the solver has done since the start.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolverStats {
    pub direct_steps: u64,
    pub position_corrections: u64,
    /// Contacts that were dropped or turned because they lay on a seam of a flat surface.
    pub ghosts: u64,
    pub unconverged_ticks: u64,
    /// The most that an island was left with in the last tick, in m/s.
    pub residual: f64,
    /// For how long, up to now, that has been enough to see. An impact's is gone in a few ticks.
    pub unsettled_seconds: f64,
    /// In the last tick.
    pub contact_points: usize,
    pub sleeping: usize,
}

pub trait World {
    /// One tick. Fails with the index of a body whose state has blown up.
    fn step(&mut self) -> Result<(), usize>;
    fn state(&self, body: usize) -> State;
    fn stats(&self) -> SolverStats;
}
