//! Joints, as `KHR_physics_rigid_bodies` and `OMI_physics_joint` both have them: limits and drives between the
//! frames of two nodes. Lengths are in metres, and angles in radians.

use std::sync::Arc;

use serde::Deserialize;

#[derive(Clone, Debug)]
pub struct Joint {
    /// The first gives the axes. Each moves with the nearest body at or above it, or not at all.
    pub nodes: [usize; 2],
    pub settings: Arc<JointSettings>,
    /// The two bodies collide with each other.
    pub has_collision: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct JointSettings {
    pub limits: Vec<Limit>,
    pub drives: Vec<Drive>,
}

/// On one axis it bounds a signed offset or twist; on more, a distance or the angle of a cone.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Limit {
    pub linear_axes: Vec<usize>,
    pub angular_axes: Vec<usize>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// `None` for a hard limit.
    pub stiffness: Option<f64>,
    pub damping: f64,
}

/// A damped spring on one axis.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Drive {
    #[serde(rename = "type")]
    pub kind: DriveKind,
    pub mode: DriveMode,
    pub axis: usize,
    pub max_force: Option<f64>,
    pub position_target: Option<f64>,
    pub velocity_target: Option<f64>,
    #[serde(default)]
    pub stiffness: f64,
    #[serde(default)]
    pub damping: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DriveKind {
    Linear,
    Angular,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DriveMode {
    Force,
    /// The force is scaled by the mass that it moves.
    Acceleration,
}
