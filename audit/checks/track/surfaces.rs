//! `floor`, `wall`, `rim` and `roof`. Each is the collider's figure less the art's.

use forge_asset::measure::track::{Station, Survey, TRIM_TOLERANCES};
use forge_asset::readable;
use glam::DVec3;

use super::{Level, Sample, Trial};
use crate::{Check, Finding};

const MOST_FLOOR_SAMPLES: usize = 8192;
/// The heights at which a wall is measured, as shares of it.
const WALL_HEIGHTS: [f64; 3] = [0.15, 0.5, 0.85];

pub fn floor(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let (budget, ball) = (trial.budget(Check::Floor), survey.ball);
    let sample = |&[centre, point]: &[DVec3; 2]| {
        let value =
            -trial.level.error_along(centre, (point - centre) / ball, 3.0 * ball, budget)?;
        Some(Sample { value, budget, point, station: None, is_critical: value.abs() > 0.9 * ball })
    };
    let rests = survey.rests.iter().step_by(survey.rests.len() / MOST_FLOOR_SAMPLES + 1);
    let samples: Vec<Sample> = rests.filter_map(sample).collect();
    trial.finding(
        Check::Floor,
        &samples,
        "bring the collider's floor to the art's, or cook it as a track",
    )
}

pub fn wall(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let (budget, ball) = (trial.budget(Check::Wall), survey.ball);
    let mut samples = Vec::new();
    for (station, Station { section, reach, .. }) in stations(survey) {
        for wall in section.walls.iter().flatten() {
            let (toward, span) = (wall.foot - section.floor).with_y(0.0).normalize_and_length();
            let low = wall.foot.y.max(section.floor.y);
            let high = wall.rim.map_or(low + ball, |rim| rim.y);
            samples.extend(WALL_HEIGHTS.into_iter().filter_map(|share| {
                let from = section.floor.with_y(low + share * (high - low));
                let value = trial.level.error_along(from, toward, span + reach, budget)?;
                let point = trial.level.art.cast(from, toward, span + reach)?.point;
                let is_critical = trial.level.collider.cast(from, toward, span + reach).is_none();
                Some(Sample { value, budget, point, station, is_critical })
            }));
        }
    }
    let fix = "make the collider's walls follow the lane's width, or cook it as a track";
    trial.finding(Check::Wall, &samples, fix)
}

pub fn rim(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let (Level { art, collider, .. }, budget) = (trial.level, trial.budget(Check::Rim));
    let mut samples = Vec::new();
    for (station, at @ Station { section, .. }) in stations(survey) {
        let [on_art, on_collider] =
            [art, collider].map(|surface| at.walls_in(surface, survey.ball));
        let (Some(on_art), Some(on_collider)) = (on_art, on_collider) else { continue };
        for side in (0..2).filter(|&side| section.walls[side].is_some()) {
            let Some(point) = on_art[side].and_then(|wall| wall.rim) else { continue };
            let found = on_collider[side].and_then(|wall| wall.rim);
            let value = trial.level.settled(
                found.unwrap_or(section.floor).y - point.y,
                point,
                found,
                budget,
            );
            samples.push(Sample {
                value,
                budget,
                point,
                station,
                is_critical: on_collider[side].is_none(),
            });
        }
    }
    let fix =
        "end the collider's wall at the art's rim, and leave forgiveness to the contact margin";
    trial.finding(Check::Rim, &samples, fix)
}

pub fn roof(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let (Level { art, collider, .. }, ball) = (trial.level, survey.ball);
    let (tight, mut lowest) = (trial.budget(Check::Roof), f64::MAX);
    let sample = |(station, at): (Option<(usize, f64)>, &Station)| {
        let from = at.section.floor + DVec3::Y * ball;
        let over_art = art.cast(from, DVec3::Y, f64::MAX);
        let over_collider = collider.cast(from, DVec3::Y, f64::MAX);
        let point = over_art.or(over_collider)?.point;
        let is_trim =
            !survey.zone.contains(point) && !trial.budgets.by_check.contains_key(&Check::Roof);
        let budget = if is_trim { TRIM_TOLERANCES * tight } else { tight };
        // A roof that only one of them has is as wrong as it is far from the other.
        let value = match (over_art, over_collider) {
            (None, _) => -art.nearest(point, 0).distance,
            (_, None) => collider.nearest(point, 0).distance,
            _ => trial.level.error_along(from, DVec3::Y, f64::MAX, budget)?,
        };
        lowest = over_art.map_or(lowest, |roof| lowest.min(roof.distance + ball));
        let is_critical = over_collider.is_some_and(|roof| roof.distance < ball);
        Some(Sample { value, budget, point, station, is_critical })
    };
    let samples: Vec<Sample> = stations(survey).filter_map(sample).collect();
    let mut finding =
        trial.finding(Check::Roof, &samples, "bring the collider over the lane to the art")?;
    if lowest < f64::MAX {
        finding.add_context(&format!("least clearance {}", readable(lowest)));
    }
    Some(finding)
}

pub fn stations(survey: &Survey) -> impl Iterator<Item = (Option<(usize, f64)>, &Station)> {
    survey.lanes.iter().enumerate().flat_map(|(index, lane)| {
        lane.stations.iter().map(move |station| (Some((index, station.distance)), station))
    })
}

impl Level<'_> {
    /// How much farther a ray goes to the collider than to the art. `None` if it misses the art.
    fn error_along(&self, from: DVec3, direction: DVec3, reach: f64, budget: f64) -> Option<f64> {
        let on_art = self.art.cast(from, direction, reach)?;
        if self.collision.holds(from)
            && let Some(behind) = self.collider.cast(from, -direction, reach)
        {
            return Some(-behind.distance - on_art.distance);
        }
        let on_collider = self.collider.cast(from, direction, reach);
        let error = on_collider.map_or(reach, |hit| hit.distance) - on_art.distance;
        Some(self.settled(error, on_art.point, on_collider.map(|hit| hit.point), budget))
    }

    /// At a grazing angle, or on a rounded rim, a small change moves a measured point far. Where each
    /// point is within the budget of the other surface, that is the error.
    fn settled(&self, error: f64, on_art: DVec3, on_collider: Option<DVec3>, budget: f64) -> f64 {
        if error.abs() <= budget {
            return error;
        }
        let astray = on_collider.map_or(0.0, |point| self.art.nearest(point, 0).distance);
        let apart = astray.max(self.collider.nearest(on_art, 0).distance);
        if apart <= budget { apart.copysign(error) } else { error }
    }
}
