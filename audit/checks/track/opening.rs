//! `opening` for a ball: the clear radius that bores and routes have lost.

use forge_asset::geometry::Aabb;
use forge_asset::measure::track::{Bore, Station, Survey};
use forge_asset::measure::{Opening, Shadow};
use glam::{DVec3, Vec3Swizzles, dvec3};

use super::surfaces::stations;
use super::{Sample, Trial};
use crate::{Check, Finding};

/// In radii of the ball: a route is probed this far over the floor, whose errors are `floor`'s.
const LIFT: f64 = 0.25;
/// Across a bore's radius, the rays that measure how much of it is capped.
const RAYS: i32 = 12;

pub fn check(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let mut samples: Vec<Sample> =
        survey.bores.iter().map(|bore| through(trial, bore, survey.ball)).collect();
    let stations: Vec<_> = stations(survey).collect();
    for pair in stations.windows(2).filter(|pair| pair[0].1.distance < pair[1].1.distance) {
        samples.extend(
            between(trial, pair[0].1, pair[1].1, survey.ball)
                .map(|sample| Sample { station: pair[0].0, ..sample }),
        );
    }
    let fix =
        "take away the part of the collider that stands in the ball's way, or cook it as a track";
    let mut finding = trial.finding(Check::Opening, &samples, fix)?;
    if !survey.bores.is_empty() {
        let area: f64 = survey.bores.iter().map(|bore| capped_area(trial, bore, survey.ball)).sum();
        finding.add_context(&format!("capped area {area:.4} m²"));
    }
    Some(finding)
}

fn through(trial: &Trial, bore: &Bore, ball: f64) -> Sample {
    let budget = trial.budget(Check::Opening);
    let mut region = Aabb::around([bore.mouth]).grown(3.0 * bore.radius);
    (region.min.y, region.max.y) = (bore.bottom - budget, bore.mouth.y + ball);
    // The art is measured again among its neighbours, which may narrow the bore themselves.
    let opening = Opening { axis: bore.mouth.xz(), radius: bore.radius };
    let [on_art, on_collider] = [&trial.level.art, &trial.level.collider]
        .map(|surface| Shadow::of(surface, region).loss(opening));
    let (value, is_critical) = ((on_collider - on_art).max(0.0), bore.radius - on_collider < ball);
    Sample { value, budget, point: bore.mouth, station: None, is_critical }
}

fn capped_area(trial: &Trial, bore: &Bore, ball: f64) -> f64 {
    let pitch = (bore.radius - trial.budget(Check::Opening)).max(0.0) / f64::from(RAYS);
    let is_capped = |[x, z]: [i32; 2]| {
        let from = bore.mouth + dvec3(f64::from(x) * pitch, ball, f64::from(z) * pitch);
        let [on_art, on_collider] = [&trial.level.art, &trial.level.collider].map(|surface| {
            surface.cast(from, DVec3::NEG_Y, from.y - bore.bottom + pitch).is_some()
        });
        on_collider && !on_art
    };
    let square = (-RAYS..=RAYS).flat_map(|x| (-RAYS..=RAYS).map(move |z| [x, z]));
    let disc: Vec<[i32; 2]> = square.filter(|[x, z]| x * x + z * z < RAYS * RAYS).collect();
    let share = disc.iter().filter(|ray| is_capped(**ray)).count() as f64 / disc.len() as f64;
    share * std::f64::consts::PI * bore.radius * bore.radius
}

/// The worst of the places at which the ball is tried on its way from one station to the next.
fn between(trial: &Trial, from: &Station, to: &Station, ball: f64) -> Option<Sample> {
    let (start, end) = (from.section.floor, to.section.floor);
    let (way, length) = (end - start).normalize_and_length();
    let up = way.cross(DVec3::Y).cross(way).try_normalize()?;
    let (budget, steps) = (trial.budget(Check::Opening), (4.0 * length / ball).ceil());
    let sample = |step: u32| {
        let point = start.lerp(end, f64::from(step) / steps) + up * ((1.0 + LIFT) * ball);
        let [on_art, on_collider] = [&trial.level.art, &trial.level.collider]
            .map(|surface| surface.nearest(point, 0).distance.min(ball));
        let value = (on_art - on_collider).max(0.0);
        Sample { value, budget, point, station: None, is_critical: value > LIFT * ball }
    };
    (0..=steps as u32).map(sample).max_by(|a, b| a.value.total_cmp(&b.value))
}
