//! The rows of `forge measure`.

use super::joint_radius::joint_measurements;
use crate::Asset;
use crate::geometry::Aabb;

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
}

pub fn measurements(asset: &Asset) -> Vec<Measurement> {
    [scene_measurements(asset), joint_measurements(asset)].concat()
}

/// By nearest rank; zero of no values. Reorders them.
pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// The triangle count and bounds of the default scene's art.
fn scene_measurements(asset: &Asset) -> Vec<Measurement> {
    let (mut triangles, mut bounds) = (0, Aabb::EMPTY);
    for piece in asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)) {
        triangles += piece.mesh.faces.len();
        let corners = piece.mesh.used_vertices().map(|v| piece.world.transform_point3(v));
        bounds = bounds.union(Aabb::around(corners));
    }
    let count = Measurement::length("scene", "triangles", triangles as f64);
    let mut rows = vec![Measurement { unit: "count", ..count }];
    if triangles > 0 {
        let names = ["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"];
        let values = [bounds.min.to_array(), bounds.max.to_array()].concat();
        rows.extend(names.into_iter().zip(values).map(|(n, v)| Measurement::length("scene", n, v)));
    }
    rows
}
