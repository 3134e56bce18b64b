//! A character that walks, as a standing capsule.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Unity's `stepOffset`, in metres. A walker under three times as tall steps a third of its height.
const USUAL_STEP: f64 = 0.3;
/// Godot's `floor_max_angle` and Unity's `slopeLimit`, in degrees.
const USUAL_SLOPE: f64 = 45.0;
/// In degrees: what Godot lets a floor be over its limit, so that a ramp of just that angle is walked.
const SLOPE_ALLOWANCE: f64 = 0.57;

/// In radii: how far the art that a walker touches may lie from a surface that is made for it.
const PLAY: f64 = 0.5;
/// In radii: the tolerance of a floor. For a person it is under the millimetre that Godot's characters keep from what they touch.
const EXACT: f64 = 1e-3;
/// In radii: the capsule of a walker that cannot step still floats this high.
const LEAST_LIFT: f64 = 0.05;
/// In squares of the radius.
const FOOTPRINT: f64 = 0.5;

/// Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Walker {
    pub radius: f64,
    /// From sole to crown.
    pub height: f64,
    /// The highest that it steps up.
    pub step: f64,
    /// The steepest that it climbs, in degrees.
    pub slope: f64,
}

/// What a cook makes of a flight of steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stairs {
    #[default]
    Steps,
    Ramp,
}

impl Walker {
    pub fn new(radius: f64, height: f64, step: Option<f64>, slope: Option<f64>) -> Self {
        let step = step.unwrap_or(USUAL_STEP.min(height / 3.0));
        Self { radius, height, step, slope: slope.unwrap_or(USUAL_SLOPE) }
    }

    /// Whether the numbers, which may come from a file, are those of a character.
    pub fn is_sound(&self) -> bool {
        (1e-6..1e6).contains(&self.radius)
            && (2.0 * self.radius..1e6).contains(&self.height)
            && (0.0..1e6).contains(&self.step)
            && (0.0..90.0).contains(&self.slope)
    }

    /// The axis of its capsule, which floats at the height of a step.
    pub fn axis(&self, foot: DVec3) -> [DVec3; 2] {
        let Self { radius, height, step, .. } = *self;
        let top = height - radius;
        [(step.max(LEAST_LIFT * radius) + radius).min(top), top].map(|up| foot + DVec3::Y * up)
    }

    /// The most that it may sink into the art, on a surface that is made for it.
    pub fn play(&self) -> f64 {
        PLAY * self.radius
    }

    pub fn floor_tolerance(&self) -> f64 {
        EXACT * self.radius
    }

    /// The least area of a floor.
    pub fn footprint(&self) -> f64 {
        FOOTPRINT * self.radius * self.radius
    }

    /// The least Y of a floor's unit normal.
    pub fn floor_cosine(&self) -> f64 {
        libm::cos((self.slope + SLOPE_ALLOWANCE).min(89.0).to_radians())
    }

    /// The most that a floor rises over a level metre.
    pub fn floor_gradient(&self) -> f64 {
        let cosine = self.floor_cosine();
        (1.0 - cosine * cosine).sqrt() / cosine
    }
}
