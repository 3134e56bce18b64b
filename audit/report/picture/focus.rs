//! What the picture singles out for one finding.

use glam::DVec3;
use serde::Serialize;

pub type Point = [f32; 3];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Focus {
    /// An index into the picture's stages.
    pub stage: usize,
    pub point: Option<Point>,
    /// In metres: how much a close view takes in.
    pub extent: f32,
    /// Through an opening, which is seen along that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub way: Option<Point>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub capsules: Vec<Capsule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain: Option<Chain>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<Cut>,
}

/// A ball, if its ends are the same.
#[derive(Serialize)]
pub struct Capsule {
    pub role: Role,
    pub ends: [Point; 2],
    pub radius: f32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Walker,
    FilledAir,
    SpringCollider,
}

/// A spring chain of an avatar, or all those of a garment.
#[derive(Serialize)]
pub struct Chain {
    pub indices: Vec<usize>,
    pub bones: Vec<[Point; 2]>,
    /// Its vertices that are inside the body.
    pub clipped: Vec<Point>,
    /// The way out of the body there, from which it is best seen.
    pub outward: Point,
}

/// A section across a lane. Each line is x and y of its two ends, from the middle of the floor.
#[derive(Serialize)]
pub struct Cut {
    /// An index into the picture's lanes.
    pub lane: usize,
    pub distance: f32,
    pub art: Vec<[f32; 4]>,
    pub collider: Vec<[f32; 4]>,
    /// The finding's point.
    pub spot: [f32; 2],
}

impl Capsule {
    pub fn new(role: Role, ends: [DVec3; 2], radius: f64) -> Self {
        Self { role, ends: ends.map(point), radius: radius as f32 }
    }
}

pub fn point(at: DVec3) -> Point {
    at.as_vec3().to_array()
}

/// To a ten-thousandth, which keeps the text short.
pub fn rounded(value: f64) -> f32 {
    ((value * 1e4).round() / 1e4) as f32
}
