//! The section of a lane at each finding, and that lane's rim heights, in the art and in the collider.

use std::collections::BTreeMap;

use forge_asset::measure::track::{Slice, Station, Survey, SurveyedTrack};
use forge_geometry::Surface;
use glam::DVec3;
use serde::Serialize;

use super::focus::{Cut, rounded};
use crate::Finding;
use crate::finding::Site;

/// Of a dense section, the longest are kept.
const MOST_LINES: usize = 300;
/// In a station's reach: how much of a section is drawn. A finding that is farther from any lane gets none.
const SHOWN: f64 = 1.5;
/// Likewise: where a section is tried, from its finding.
const STEPS_ALONG: [f64; 5] = [0.0, -0.01, 0.01, -0.1, 0.1];

#[derive(Serialize)]
pub struct Profile {
    name: String,
    /// The distance along the lane, and the rim's height in the art and in the collider.
    rims: Vec<(f32, Option<f32>, Option<f32>)>,
}

/// Cuts sections, and keeps the profile of each lane that it cuts.
pub struct Cutter<'a> {
    surveys: BTreeMap<&'a str, Vec<&'a Survey>>,
    /// The art and the collider.
    sides: [&'a Surface; 2],
    /// By the address of a lane's stations.
    profile_of_lane: BTreeMap<*const Station, usize>,
    pub profiles: Vec<Profile>,
}

impl<'a> Cutter<'a> {
    pub fn new(tracks: &'a [SurveyedTrack], sides: [&'a Surface; 2]) -> Self {
        let mut surveys = BTreeMap::<&str, Vec<&Survey>>::new();
        for track in tracks {
            surveys.entry(&track.subject).or_default().extend(&track.survey);
        }
        Self { surveys, sides, profile_of_lane: BTreeMap::new(), profiles: Vec::new() }
    }

    pub fn is_on_track(&self, finding: &Finding) -> bool {
        finding.point.is_some() && self.surveys.contains_key(finding.subject.as_str())
    }

    /// Through the finding's point, across the lane that it lies in.
    pub fn cut(&mut self, finding: &Finding) -> Option<Cut> {
        let point = finding.point?;
        let (survey, lane, station) = self.station_of(finding, point)?;
        let offset = point - station.section.floor;
        let along = offset.dot(station.heading);
        let across = station.heading.cross(DVec3::Y);
        // At the end of a piece the plane meets no face, so it steps back into the piece.
        let floors = STEPS_ALONG
            .map(|it| station.section.floor + (along + it * station.reach) * station.heading);
        let cuts_art =
            |floor: &DVec3| !lines(self.sides[0], *floor, across, station.reach).is_empty();
        let floor = floors.into_iter().find(cuts_art).unwrap_or(station.section.floor);
        let [art, collider] = self.sides.map(|side| lines(side, floor, across, station.reach));
        Some(Cut {
            lane: self.profile(&finding.subject, survey, lane),
            distance: rounded(station.distance + along),
            art,
            collider,
            spot: [offset.dot(across), offset.y].map(rounded),
        })
    }

    /// The station that the finding names, or else the nearest. Copies of a track share a subject.
    fn station_of(
        &self,
        finding: &Finding,
        point: DVec3,
    ) -> Option<(&'a Survey, usize, &'a Station)> {
        let mut candidates = Vec::new();
        for &survey in self.surveys.get(finding.subject.as_str())? {
            for (index, lane) in survey.lanes.iter().enumerate() {
                let is_wanted = |station: &&Station| match finding.site.as_deref() {
                    Some(&Site::Lane { lane, distance }) => {
                        (lane, distance) == (index, station.distance)
                    }
                    _ => station.section.floor.distance(point) <= SHOWN * station.reach,
                };
                candidates
                    .extend(lane.stations.iter().filter(is_wanted).map(|it| (survey, index, it)));
            }
        }
        let gap = |station: &Station| station.section.floor.distance(point);
        candidates.into_iter().min_by(|a, b| gap(a.2).total_cmp(&gap(b.2)))
    }

    /// The index of the lane's profile.
    fn profile(&mut self, subject: &str, survey: &Survey, lane: usize) -> usize {
        let stations = &survey.lanes[lane].stations;
        *self.profile_of_lane.entry(stations.as_ptr()).or_insert_with(|| {
            let rims = |station: &Station| {
                let [art, collider] = self.sides.map(|side| rim(station, side, survey.ball));
                (rounded(station.distance), art, collider)
            };
            let name = format!("{subject} lane {}", lane + 1);
            self.profiles.push(Profile { name, rims: stations.iter().map(rims).collect() });
            self.profiles.len() - 1
        })
    }
}

/// The height of the higher of the lane's own walls.
fn rim(station: &Station, surface: &Surface, ball: f64) -> Option<f32> {
    let walls = station.walls_in(surface, ball)?;
    let own = walls.into_iter().zip(station.section.walls).filter(|(_, own)| own.is_some());
    let highest = own.filter_map(|(wall, _)| Some(wall?.rim?.y)).reduce(f64::max)?;
    Some(rounded(highest - station.section.floor.y))
}

fn lines(surface: &Surface, floor: DVec3, across: DVec3, reach: f64) -> Vec<[f32; 4]> {
    let slice = Slice::of(surface, floor, across, reach);
    let mut lines: Vec<_> = slice.lines.into_iter().map(|(line, _)| line).collect();
    lines.retain(|line| line.iter().any(|end| end.abs().max_element() <= SHOWN * reach));
    lines.sort_by(|a, b| b[0].distance(b[1]).total_cmp(&a[0].distance(a[1])));
    lines
        .iter()
        .take(MOST_LINES)
        .map(|[from, to]| [from.x, from.y, to.x, to.y].map(rounded))
        .collect()
}
