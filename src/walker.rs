//! A character that walks, as a standing capsule.

use serde::{Deserialize, Serialize};

/// Unity's `stepOffset`, in metres. A walker under three times as tall steps a third of its height.
const USUAL_STEP: f64 = 0.3;
/// Godot's `floor_max_angle` and Unity's `slopeLimit`, in degrees.
const USUAL_SLOPE: f64 = 45.0;
/// In degrees: what Godot lets a floor be over its limit, so that a ramp of just that angle is walked.
const SLOPE_ALLOWANCE: f64 = 0.57;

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
