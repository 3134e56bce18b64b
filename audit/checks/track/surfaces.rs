//! `floor`, `wall`, `rim` and `roof`, by rays and cross-sections. Each is the collider's figure less
//! the art's.

use forge_asset::measure::track::{Station, Survey, TRIM_TOLERANCES};
use forge_asset::readable;
use glam::DVec3;

use super::level::Level;
use super::subject::{Sample, Subject, stations};
use crate::check::{Check, Release};
use crate::finding::Finding;

impl Check {
    pub const FLOOR: Self = Self::of_track("floor");
    pub const WALL: Self = Self::of_track("wall");
    pub const RIM: Self = Self::of_track("rim");
    pub const ROOF: Self = Self::of_track("roof");

    const fn of_track(name: &'static str) -> Self {
        Self { family: "track", is_sampled: true, ..Self::new(name, Release(0, 1)) }
    }
}

/// Bounds the time for a large floor.
const MOST_FLOOR_SAMPLES: usize = 8192;
/// In radii of the ball, from its centre: how far a floor is looked for.
const FLOOR_REACH: f64 = 3.0;
/// In radii of the ball: a floor that is this far off is about at its centre, and no longer carries it.
const CRITICAL_FLOOR: f64 = 0.9;
/// The heights at which a wall is measured, as shares of it: clear of its foot and of its rim.
const WALL_HEIGHTS: [f64; 3] = [0.15, 0.5, 0.85];

pub fn floor(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let budget = subject.budget(Check::FLOOR);
    let ball = survey.ball;
    let sample = |&[centre, point]: &[DVec3; 2]| {
        let down = (point - centre) / ball;
        let value = -error_along(subject.level, centre, down, FLOOR_REACH * ball, budget)?;
        let is_critical = value.abs() > CRITICAL_FLOOR * ball;
        Some(Sample { value, budget, point, on_lane: None, is_critical })
    };
    let rests = survey.rests.iter().step_by(survey.rests.len() / MOST_FLOOR_SAMPLES + 1);
    let samples: Vec<Sample> = rests.filter_map(sample).collect();
    let fix = "bring the collider's floor to the art's";
    subject.finding(Check::FLOOR, &samples, fix)
}

pub fn wall(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let level = subject.level;
    let tight = subject.budget(Check::WALL);
    let mut samples = Vec::new();
    for (position, Station { section, reach, .. }) in stations(survey) {
        for wall in section.walls.iter().flatten() {
            let (toward, to_foot) = (wall.foot - section.floor).with_y(0.0).normalize_and_length();
            let length = to_foot + reach;
            let low = wall.foot.y.max(section.floor.y);
            let high = wall.rim.map_or(low + survey.ball, |rim| rim.y);
            samples.extend(WALL_HEIGHTS.into_iter().filter_map(|share| {
                let from = section.floor.with_y(low + share * (high - low));
                let point = level.art.cast(from, toward, length)?.point;
                let value = error_along(level, from, toward, length, tight)?;
                Some(Sample {
                    value,
                    budget: budget_for(subject, survey, Check::WALL, point, value),
                    point,
                    on_lane: Some(position),
                    is_critical: level.collider.cast(from, toward, length).is_none(),
                })
            }));
        }
    }
    let fix = "make the collider's walls follow the lane's width";
    subject.finding(Check::WALL, &samples, fix)
}

pub fn rim(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let level = subject.level;
    let mut samples = Vec::new();
    for (position, station) in stations(survey) {
        let walls = level.on_both(|side| station.walls_in(side, survey.ball));
        let [Some(art_walls), Some(collider_walls)] = walls else { continue };
        for side in (0..2).filter(|&side| station.section.walls[side].is_some()) {
            let Some(on_art) = art_walls[side].and_then(|wall| wall.rim) else { continue };
            let on_collider = collider_walls[side].and_then(|wall| wall.rim);
            let error = on_collider.unwrap_or(station.section.floor).y - on_art.y;
            let value =
                without_grazing(level, error, on_art, on_collider, subject.budget(Check::RIM));
            samples.push(Sample {
                value,
                budget: budget_for(subject, survey, Check::RIM, on_art, value),
                point: on_art,
                on_lane: Some(position),
                is_critical: collider_walls[side].is_none(),
            });
        }
    }
    let fix =
        "end the collider's wall at the art's rim, and leave forgiveness to the contact margin";
    subject.finding(Check::RIM, &samples, fix)
}

pub fn roof(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let level = subject.level;
    let ball = survey.ball;
    let mut least_clearance = f64::MAX;
    let mut samples = Vec::new();
    for (position, station) in stations(survey) {
        let from = station.section.floor + DVec3::Y * ball;
        let [on_art, on_collider] = level.on_both(|side| side.cast(from, DVec3::Y, f64::MAX));
        let Some(point) = on_art.or(on_collider).map(|roof| roof.point) else { continue };
        let budget = budget_at(subject, survey, Check::ROOF, point);
        // A roof that only one of them has is as wrong as it is far from the other.
        let value = match (on_art, on_collider) {
            (None, _) => Some(-level.art.nearest(point, 0).distance),
            (_, None) => Some(level.collider.nearest(point, 0).distance),
            _ => error_along(level, from, DVec3::Y, f64::MAX, budget),
        };
        let Some(value) = value else { continue };
        if let Some(roof) = on_art {
            least_clearance = least_clearance.min(roof.distance + ball);
        }
        let is_critical = on_collider.is_some_and(|roof| roof.distance < ball);
        samples.push(Sample { value, budget, point, on_lane: Some(position), is_critical });
    }
    let fix = "bring the collider over the lane to the art";
    let mut finding = subject.finding(Check::ROOF, &samples, fix)?;
    if least_clearance < f64::MAX {
        finding.add_context(&format!("least clearance {}", readable(least_clearance)));
    }
    Some(finding)
}

/// An error that holds the lane's own budget is shown against that, wherever it is.
fn budget_for(subject: &Subject, survey: &Survey, check: Check, point: DVec3, error: f64) -> f64 {
    let tight = subject.budget(check);
    if error.abs() <= tight { tight } else { budget_at(subject, survey, check, point) }
}

/// What the ball cannot touch is trim, as it is to the cook, unless the check has a budget of its own.
fn budget_at(subject: &Subject, survey: &Survey, check: Check, point: DVec3) -> f64 {
    let is_trim = !survey.zone.contains(point) && !subject.budgets.by_check.contains_key(&check);
    subject.budget(check) * if is_trim { TRIM_TOLERANCES } else { 1.0 }
}

/// How much farther a ray goes to the collider than to the art. `None` if it misses the art.
fn error_along(level: &Level, from: DVec3, way: DVec3, reach: f64, budget: f64) -> Option<f64> {
    let on_art = level.art.cast(from, way, reach)?;
    // From inside a collider, the face that should have been met lies behind.
    if level.collision.holds(from)
        && let Some(behind) = level.collider.cast(from, -way, reach)
    {
        return Some(-behind.distance - on_art.distance);
    }
    let on_collider = level.collider.cast(from, way, reach);
    let error = on_collider.map_or(reach, |hit| hit.distance) - on_art.distance;
    Some(without_grazing(level, error, on_art.point, on_collider.map(|hit| hit.point), budget))
}

/// At a grazing angle, or on a rounded rim, a small change moves a measured point far. Where each
/// point is within the budget of the other surface, that distance is the error.
fn without_grazing(
    level: &Level,
    error: f64,
    on_art: DVec3,
    on_collider: Option<DVec3>,
    budget: f64,
) -> f64 {
    if error.abs() <= budget {
        return error;
    }
    let to_art = on_collider.map_or(0.0, |point| level.art.nearest(point, 0).distance);
    let to_collider = level.collider.nearest(on_art, 0).distance;
    let apart = to_art.max(to_collider);
    if apart <= budget { apart.copysign(error) } else { error }
}
