//! Rigid bodies: sequential impulses without bias, a direct step where sweeps are too slow, and a
//! non-linear Gauss–Seidel pass that removes penetration by moving poses alone.

mod assemble;
mod cholesky;
mod play;
mod polytope;
mod scene;

/// The engine is written once, against `Real` and `parry`, and built in both precisions.
#[path = "."]
mod single {
    use parry3d as parry;
    #[path = "engine/mod.rs"]
    #[allow(clippy::useless_conversion, clippy::unnecessary_cast)]
    pub mod engine;
}

#[path = "."]
mod double {
    use parry3d_f64 as parry;
    #[path = "engine/mod.rs"]
    #[allow(clippy::duplicate_mod, clippy::useless_conversion, clippy::unnecessary_cast)]
    pub mod engine;
}

use glam::{DQuat, DVec3};
use serde::Deserialize;

pub use play::RigidPlay;
pub use scene::{BodySpec, Scene};

/// In m/s².
pub const GRAVITY: f64 = 9.81;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    F32,
    F64,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub precision: Precision,
    pub hz: f64,
    pub gravity: DVec3,
    /// Zero turns the position pass off.
    pub position_iterations: u32,
    pub may_sleep: bool,
    /// Contacts are made before bodies touch.
    pub is_speculative: bool,
    /// The share of each velocity that is lost in a second.
    pub damping: f64,
    /// The penetration that is left alone, in metres. The solver's other lengths follow from it.
    pub slop: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            precision: Precision::F32,
            hz: crate::STOCK_HZ,
            gravity: DVec3::NEG_Y * GRAVITY,
            position_iterations: 3,
            may_sleep: true,
            is_speculative: true,
            damping: 0.0,
            slop: 0.005,
        }
    }
}

/// Of a body's centre of mass, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    pub position: DVec3,
    pub rotation: DQuat,
    pub linear: DVec3,
    pub angular: DVec3,
}

/// What the solver has done since the start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub direct_steps: u64,
    pub position_corrections: u64,
    /// Contacts that were dropped or turned because they lay on a seam of a flat surface.
    pub ghosts: u64,
    pub unconverged_ticks: u64,
    /// The most that an island was left with, in m/s.
    pub worst_residual: f64,
    /// In the last tick.
    pub contact_points: usize,
    pub sleeping: usize,
}

pub trait World {
    /// One tick. Fails with the index of a body whose state has blown up.
    fn step(&mut self) -> Result<(), usize>;
    fn state(&self, body: usize) -> State;
    fn effort(&self) -> Effort;
}

impl Scene {
    pub fn start(&self, settings: Settings) -> Box<dyn World + '_> {
        match settings.precision {
            Precision::F32 => Box::new(single::engine::Engine::new(self, settings)),
            Precision::F64 => Box::new(double::engine::Engine::new(self, settings)),
        }
    }
}
