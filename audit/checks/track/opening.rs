//! `opening` for a ball: the clear radius that bores and lanes have lost.

use forge_asset::measure::track::{Bore, Station, Survey};
use forge_geometry::{Aabb, Opening, Shadow};
use glam::{DVec3, Vec3Swizzles, dvec3};

use super::subject::{Sample, Subject, stations};
use crate::check::Check;
use crate::finding::Finding;

/// In radii of the ball: a lane is probed this far over the floor, whose errors are `floor`'s.
const LIFT: f64 = 0.25;
/// Along a lane. A sheet across it is then within an eighth of a radius of some probe.
const PROBES_PER_RADIUS: f64 = 4.0;
/// Across a bore's radius, the rays that measure how much of it is capped. That makes about 440.
const RAYS: i32 = 12;
const FIX: &str = "take away the part of the collider that stands in the ball's way";

pub fn check(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let Survey { ball, ref bores, .. } = *survey;
    let mut samples: Vec<Sample> = bores.iter().map(|bore| in_bore(subject, bore, ball)).collect();
    let stations: Vec<_> = stations(survey).collect();
    for (&(position, from), &(_, to)) in stations.iter().zip(stations.iter().skip(1)) {
        // Otherwise `to` starts the next lane.
        if from.distance < to.distance {
            let worst = between_stations(subject, from, to, ball);
            samples.extend(worst.map(|sample| Sample { on_lane: Some(position), ..sample }));
        }
    }
    let mut finding = subject.finding(Check::OPENING, &samples, FIX)?;
    if !bores.is_empty() {
        let area: f64 = bores.iter().map(|bore| capped_area(subject, bore, ball)).sum();
        finding.add_context(&format!("capped area {area:.4} m²"));
    }
    Some(finding)
}

fn in_bore(subject: &Subject, bore: &Bore, ball: f64) -> Sample {
    let budget = subject.budget(Check::OPENING);
    let mut shaft = Aabb::around([bore.mouth]).grown(3.0 * bore.radius);
    shaft.min.y = bore.bottom - budget;
    shaft.max.y = bore.mouth.y + ball;
    // The art is measured again among its neighbours, which may narrow the bore themselves.
    let opening = Opening { axis: bore.mouth.xz(), radius: bore.radius };
    let [on_art, on_collider] = subject.level.on_both(|side| Shadow::of(side, shaft).loss(opening));
    Sample {
        value: (on_collider - on_art).max(0.0),
        budget,
        point: bore.mouth,
        on_lane: None,
        is_critical: bore.radius - on_collider < ball,
    }
}

/// By the share of a grid of rays down the bore that the colliders stop, and the art does not.
fn capped_area(subject: &Subject, bore: &Bore, ball: f64) -> f64 {
    let pitch = (bore.radius - subject.budget(Check::OPENING)).max(0.0) / f64::from(RAYS);
    let is_capped = |&&[x, z]: &&[i32; 2]| {
        let from = bore.mouth + dvec3(f64::from(x) * pitch, ball, f64::from(z) * pitch);
        let depth = from.y - bore.bottom + pitch;
        let [on_art, on_collider] = subject.level.on_both(|it| it.cast(from, DVec3::NEG_Y, depth));
        on_collider.is_some() && on_art.is_none()
    };
    let square = (-RAYS..=RAYS).flat_map(|x| (-RAYS..=RAYS).map(move |z| [x, z]));
    let disc: Vec<[i32; 2]> = square.filter(|[x, z]| x * x + z * z < RAYS * RAYS).collect();
    let share = disc.iter().filter(is_capped).count() as f64 / disc.len() as f64;
    share * std::f64::consts::PI * bore.radius * bore.radius
}

/// The worst of the places at which the ball is tried on its way from one station to the next.
fn between_stations(subject: &Subject, from: &Station, to: &Station, ball: f64) -> Option<Sample> {
    let start = from.section.floor;
    let end = to.section.floor;
    let (way, length) = (end - start).normalize_and_length();
    let up = way.cross(DVec3::Y).cross(way).try_normalize()?;
    let budget = subject.budget(Check::OPENING);
    let steps = (PROBES_PER_RADIUS * length / ball).ceil();
    let sample = |step: u32| {
        let point = start.lerp(end, f64::from(step) / steps) + up * ((1.0 + LIFT) * ball);
        let [on_art, on_collider] =
            subject.level.on_both(|side| side.nearest(point, 0).distance.min(ball));
        let value = (on_art - on_collider).max(0.0);
        Sample { value, budget, point, on_lane: None, is_critical: value > LIFT * ball }
    };
    (0..=steps as u32).map(sample).max_by(|a, b| a.value.total_cmp(&b.value))
}
