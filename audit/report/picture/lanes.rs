//! A lane's rim heights and a few of its sections, in the art and in the collider.

use forge_asset::geometry::Surface;
use forge_asset::measure::track::{Section, Slice, Station, Track};
use glam::DVec3;
use serde::Serialize;

const SECTIONS: usize = 8;
/// Of a dense section, the longest are kept.
const MOST_LINES: usize = 300;

#[derive(Serialize)]
pub struct Profile {
    name: String,
    rims: Vec<(f32, Option<f32>, Option<f32>)>,
    sections: Vec<Cut>,
}

#[derive(Serialize)]
struct Cut {
    distance: f32,
    floor: [f32; 3],
    art: Vec<[f32; 4]>,
    collider: Vec<[f32; 4]>,
}

pub fn profiles(track: &Track, art: &Surface, collider: &Surface) -> Vec<Profile> {
    let Ok(survey) = &track.survey else { return Vec::new() };
    let rim = |station: &Station, surface: &Surface| {
        let walls = station.walls_in(surface, survey.ball)?;
        let own = walls.into_iter().zip(station.section.walls).filter(|(_, own)| own.is_some());
        let highest = own.filter_map(|(wall, _)| Some(wall?.rim?.y)).reduce(f64::max)?;
        Some(rounded(highest - station.section.floor.y))
    };
    let cut = |station: &Station| Cut {
        distance: rounded(station.distance),
        floor: station.section.floor.to_array().map(rounded),
        art: lines(station, art),
        collider: lines(station, collider),
    };
    let of_lane = |(stations, number): (&Vec<Station>, usize)| Profile {
        name: format!("{} lane {number}", track.subject),
        rims: stations
            .iter()
            .map(|at| (rounded(at.distance), rim(at, art), rim(at, collider)))
            .collect(),
        sections: stations
            .iter()
            .rev()
            .step_by(stations.len().div_ceil(SECTIONS))
            .map(cut)
            .collect(),
    };
    survey.lanes.iter().map(|lane| &lane.stations).zip(1..).map(of_lane).collect()
}

fn lines(station: &Station, surface: &Surface) -> Vec<[f32; 4]> {
    let Station { section: Section { floor, .. }, heading, reach, .. } = *station;
    let slice = Slice::of(surface, floor, heading.cross(DVec3::Y), reach);
    let mut lines: Vec<_> = slice.lines.into_iter().map(|(line, _)| line).collect();
    lines.retain(|line| line.iter().any(|end| end.abs().max_element() <= 1.5 * reach));
    lines.sort_by(|a, b| b[0].distance(b[1]).total_cmp(&a[0].distance(a[1])));
    lines
        .iter()
        .take(MOST_LINES)
        .map(|[from, to]| [from.x, from.y, to.x, to.y].map(rounded))
        .collect()
}

/// To a tenth of a millimetre, which keeps the text short.
fn rounded(metres: f64) -> f32 {
    ((metres * 1e4).round() / 1e4) as f32
}
