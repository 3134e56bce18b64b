//! The rows of `forge measure --ball`.

use forge_geometry::Surface;
use glam::DVec3;

use super::lane::Station;
use super::survey::Survey;
use super::tracks::SurveyedTrack;
use crate::error::Result;
use crate::measure::{Measurement, surface_of};
use crate::{Asset, NodeName, Piece};

/// Of the default scene. `ball_for` gives the radius for a node's name.
pub fn track_measurements(
    asset: &Asset,
    ball_for: &(dyn Fn(&NodeName) -> Option<f64> + Sync),
) -> Result<Vec<Measurement>> {
    let ball =
        |piece: &Piece| ball_for(&asset.name_of(piece.node)).filter(|_| asset.is_shown(piece.node));
    let tracks = SurveyedTrack::all(asset, ball);
    if tracks.is_empty() {
        return Ok(Vec::new());
    }
    let is_scenery = |piece: &&Piece| asset.is_shown(piece.node) && asset.is_static(piece.node);
    let scene = surface_of(asset.pieces.iter().filter(is_scenery));
    let mut rows = Vec::new();
    for track in tracks {
        rows.extend(survey_rows(&track.subject, &track.survey?, &scene));
    }
    Ok(rows)
}

fn survey_rows(subject: &str, survey: &Survey, scene: &Surface) -> Vec<Measurement> {
    let Survey { lanes, ports, junctions, bores, ball, .. } = survey;
    let mut rows = vec![
        Measurement::count(subject, "lanes", lanes.len()),
        Measurement::count(subject, "ports", ports.len()),
        Measurement::count(subject, "junctions", *junctions),
        Measurement::count(subject, "bores", bores.len()),
    ];
    rows.extend(bores.iter().map(|bore| Measurement::length(subject, "bore_radius", bore.radius)));
    for (index, lane) in lanes.iter().enumerate() {
        let subject = match lanes.len() {
            1 => subject.to_owned(),
            _ => format!("{subject} lane {}", index + 1),
        };
        rows.push(Measurement::length(&subject, "lane_length", lane.length()));
        for station in &lane.stations {
            for (quantity, value) in station_lengths(station, scene, *ball) {
                let Some(value) = value else { continue };
                let row = Measurement::length(&subject, quantity, value);
                rows.push(Measurement { station: Some(station.distance), ..row });
            }
        }
    }
    rows
}

fn station_lengths(
    station: &Station,
    scene: &Surface,
    ball: f64,
) -> [(&'static str, Option<f64>); 4] {
    let floor = station.section.floor;
    let [left, right] = station.section.walls;
    let feet = left.zip(right).map(|(left, right)| (left.foot, right.foot));
    let rims = left.zip(right).and_then(|(left, right)| left.rim.zip(right.rim));
    let width = |(left, right): (DVec3, DVec3)| (left - right).with_y(0.0).length();
    let roof = scene.cast(floor + DVec3::Y * ball, DVec3::Y, f64::MAX);
    [
        ("rim_height", rims.map(|(left, right)| left.y.midpoint(right.y) - floor.y)),
        ("rim_width", rims.map(width)),
        ("floor_width", feet.map(width)),
        ("roof_clearance", roof.map(|roof| roof.point.y - floor.y)),
    ]
}
