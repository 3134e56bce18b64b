//! The rows of `forge measure`.

use forge_geometry::Aabb;
use glam::DVec3;

use super::joint_radius::joint_radii;
use crate::Asset;

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub subject: String,
    /// Metres along a lane, or `None` for the whole subject.
    pub station: Option<f64>,
    pub quantity: &'static str,
    pub value: f64,
    pub unit: &'static str,
}

impl Measurement {
    pub fn length(subject: &str, quantity: &'static str, metres: f64) -> Self {
        Self { subject: subject.into(), station: None, quantity, value: metres, unit: "m" }
    }

    pub fn count(subject: &str, quantity: &'static str, count: usize) -> Self {
        Self { unit: "count", ..Self::length(subject, quantity, count as f64) }
    }
}

/// `axes` takes a point in world space to the axes of the report.
pub fn measurements(asset: &Asset, axes: impl Fn(DVec3) -> DVec3) -> Vec<Measurement> {
    [scene_measurements(asset, axes), joint_measurements(asset)].concat()
}

/// The triangle count and bounds of the default scene's art.
fn scene_measurements(asset: &Asset, axes: impl Fn(DVec3) -> DVec3) -> Vec<Measurement> {
    let mut triangles = 0;
    let mut bounds = Aabb::EMPTY;
    for piece in asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)) {
        triangles += piece.mesh.faces.len();
        let corners = piece.mesh.used_vertices().map(|v| piece.world.transform_point3(v));
        bounds = bounds.union(Aabb::around(corners.map(&axes)));
    }
    let mut rows = vec![Measurement::count("scene", "triangles", triangles)];
    if triangles > 0 {
        let names = ["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"];
        let values = [bounds.min.to_array(), bounds.max.to_array()].concat();
        rows.extend(names.into_iter().zip(values).map(|(n, v)| Measurement::length("scene", n, v)));
    }
    rows
}

/// The measured and the authored radius of each spring joint.
fn joint_measurements(asset: &Asset) -> Vec<Measurement> {
    let Some(avatar) = &asset.avatar else { return Vec::new() };
    let radii = joint_radii(asset, avatar);
    let mut rows = Vec::new();
    for joint in avatar.joints() {
        let subject = asset.label(joint.node);
        rows.push(Measurement::length(&subject, "joint_radius", radii[&joint.node]));
        rows.push(Measurement::length(&subject, "authored_radius", joint.authored_radius));
    }
    rows
}
