//! Steps and slopes that the colliders have, and the art does not.
//!
//! A step is an edge of a collider's floor beyond which the ground drops more steeply than a floor may. The
//! art is given credit for as much as it drops there itself, within a radius either way.

use crate::measure::walk::{Probe, Scenery, level};
use glam::DVec3;

use super::{Blame, Fault, FaultKind, Trial, Tried};

/// In radii: the runs over which a drop is looked for. The first finds a riser, and the others a bevel.
const RUNS: [f64; 3] = [0.003, 0.08, 0.25];
/// In radii: ground that rises again this near the edge makes a crack, which the walker rolls over.
const CRACK: [f64; 2] = [0.25, 0.5];
/// In radii, outward from the edge: where the upper and the lower level are sounded.
const UPPER: [f64; 8] = [-1.0, -0.67, -0.33, -0.1, -0.003, 0.05, 0.2, 0.4];
const LOWER: [f64; 3] = [0.5, 0.75, 1.0];
/// In radii: art that is this near an edge is as high as that, although the soundings may pass beside it. For a person it is twice
/// the thickness that a cook gives to a sheet.
const AT_EDGE: f64 = 0.02;
/// In radii: a lower step is rounding.
const LEAST_STEP: f64 = 1e-3;

pub fn try_at(trial: &Trial, probe: &Probe, item: usize, tried: &mut Tried) {
    // Which way a collider faces is not asked here.
    let normal = trial.colliders.scenery.sheet_normal(item).unwrap_or(probe.normal);
    let normal = normal * normal.y.signum();
    let fault = match trial.art.is_floor(normal) {
        true => probe.beyond.and_then(level).and_then(|it| step(trial, probe.point, it, item)),
        false => level(normal).and_then(|downhill| slope(trial, probe.point, downhill, item)),
    };
    tried.faults.extend(fault);
}

fn step(trial: &Trial, edge: DVec3, outward: DVec3, item: usize) -> Option<Fault> {
    let radius = trial.radius();
    let walker = trial.art.walker;
    // What is higher is a wall.
    let reach = walker.step.max(radius) + LEAST_STEP * radius;
    let height = |scenery: &Scenery, run: f64| {
        Some(scenery.top(edge + outward * (run * radius), reach)?.point.y)
    };
    let highest = |scenery: &Scenery, runs: &[f64]| {
        runs.iter().filter_map(|&run| height(scenery, run)).reduce(f64::max)
    };
    let collision = trial.colliders.scenery;
    let beyond_crack = highest(collision, &CRACK)?;
    let drop_over = |&run: &f64| {
        let drop = edge.y - height(collision, run).map_or(beyond_crack, |it| it.max(beyond_crack));
        (drop > run * radius * walker.floor_gradient()).then_some(drop)
    };
    if edge.y - beyond_crack < LEAST_STEP * radius || (trial.is_at_ramp)(edge) {
        return None;
    }
    let drop = RUNS.iter().filter_map(drop_over).reduce(f64::max)?;
    let is_covered =
        height(collision, -RUNS[0]).is_some_and(|top| top > edge.y + RUNS[0] * radius * 2.0);

    let art = trial.art.scenery;
    let made = highest(collision, &UPPER)? - highest(collision, &LOWER)?;
    let at_edge = art.nearest([edge; 2], AT_EDGE * radius, f64::MIN, |_| true);
    let upper = highest(art, &UPPER)?.max(at_edge.map_or(f64::MIN, |(point, ..)| point.y));
    let lower = highest(art, &LOWER)?;
    let value = drop.min(made - (upper - lower));
    if is_covered || value < LEAST_STEP * radius {
        return None;
    }
    // The art must let the walker go over the place.
    let foot = (edge + outward * (radius / 2.0)).with_y(lower);
    let start =
        trial.art.stand(foot, radius, trial.art.enough()).filter(|it| it.contact.is_none())?;
    let behind = trial.art.stand(start.foot - outward * radius, radius, trial.art.enough())?;
    (behind.contact.is_none() && !trial.is_buried(start.foot)).then_some(Fault {
        value,
        point: edge,
        foot: start.foot,
        most: None,
        kind: FaultKind::Step,
        blame: Blame::Collider(item),
    })
}

/// A face that is too steep for more than a step's height, where the art can be climbed.
fn slope(trial: &Trial, point: DVec3, downhill: DVec3, item: usize) -> Option<Fault> {
    let walker = trial.art.walker;
    let height = walker.step.max(walker.radius);
    let half_run = downhill * (height / walker.floor_gradient() / 2.0);
    let steep_at = |at: DVec3| {
        trial.colliders.scenery.top(at, 2.0 * height).filter(|it| !trial.art.is_floor(it.normal))
    };
    let [lower, upper] = [steep_at(point + half_run)?, steep_at(point - half_run)?];
    let rise = upper.point.y - lower.point.y;
    let drawn = trial.art.scenery.top(point, height).filter(|it| trial.art.is_floor(it.normal))?;
    if rise <= height || lower.normal.dot(upper.normal) < 0.99 {
        return None;
    }
    let start = trial.art.settle(drawn.point, downhill)?;
    trial.art.walk_through(start, downhill).filter(|_| !trial.is_buried(start.foot))?;
    let degrees = libm::acos(upper.normal.y).to_degrees();
    Some(Fault {
        value: rise,
        point,
        foot: start.foot,
        most: Some(height),
        kind: FaultKind::Slope { degrees },
        blame: Blame::Collider(item),
    })
}
