//! Ways that the art leaves open and the colliders shut.
//!
//! Where a collider leaves the walker little room, it walks through that place on the art: along the
//! collider, and straight at it. Each stance of the walk is then tried on the colliders, where the walker may
//! sidestep by its radius. So a wall that is a little thick is no fault here, and a sealed door is.

use std::collections::HashSet;

use forge_asset::measure::walk::{Obstacle, Stance};
use forge_asset::readable;
use glam::DVec3;

use super::{Blame, Fault, Trial, Tried};

/// In radii: a stance with less clearance than this may be next to the throat of a passage.
const TIGHT: f64 = 1.15;
/// In radii: how far the art's clearance is measured, for the report.
const MOST_CLEARANCE: f64 = 8.0;
const FIX: &str = "a collider stands in the walker's way: shrink or split it";

pub fn try_at(trial: &Trial, obstacles: &[Obstacle], tried: &mut Tried) {
    let radius = trial.radius();
    let tight = TIGHT * radius;
    // Several obstacles lead to one passage, and a walk is dear.
    let mut walked = HashSet::new();
    for obstacle in obstacles {
        let Some(on_art) = trial.art.settle(obstacle.foot, obstacle.away) else { continue };
        tried.samples += 1;
        let Some(here) = trial.colliders.stand(on_art.foot, 0.0, tight) else { continue };
        if here.contact.is_none() {
            continue;
        }
        let away = here.away().unwrap_or(obstacle.away);
        let is_squeezed = trial.colliders.widest(here, away, radius, tight).clearance < tight;
        let ahead =
            trial.art.stand(on_art.foot - away * (radius / 2.0), radius / 2.0, 0.9 * radius);
        let is_open_ahead = ahead.is_some_and(|stance| stance.contact.is_none());
        let along = is_squeezed.then(|| away.cross(DVec3::Y));
        for heading in along.into_iter().chain(is_open_ahead.then_some(away)) {
            let cell = (on_art.foot / radius).floor().as_i64vec3();
            let way = (cell, (1.3 * heading).abs().round().as_i64vec3());
            if walked.contains(&way) {
                continue;
            }
            let Some(walk) = trial.art.walk_through(on_art, heading) else { continue };
            walked.insert(way);
            tried.faults.extend(tightest(trial, &walk, heading.cross(DVec3::Y)));
        }
    }
}

/// The stance of a walk on the art at which the colliders leave the least room, if that is too little.
fn tightest(trial: &Trial, walk: &[Stance], across: DVec3) -> Option<Fault> {
    let radius = trial.radius();
    let enough = trial.colliders.enough();
    let blocked = |on_art: &Stance| {
        let start = trial.colliders.stand(on_art.foot, 0.0, enough)?;
        let best = trial.colliders.widest(start, across, radius, enough);
        let (contact, _) = best.contact?;
        (!trial.walkway.is_at_ramp(contact)).then_some((*on_art, best))
    };
    let all = walk.iter().filter_map(blocked);
    let (on_art, best) = all.min_by(|a, b| a.1.clearance.total_cmp(&b.1.clearance))?;
    if trial.is_buried(on_art.foot) {
        return None;
    }
    let sight = MOST_CLEARANCE * radius;
    let start = trial.art.stand(on_art.foot, 0.0, sight)?;
    let drawn = trial.art.widest(start, across, sight, sight).clearance;
    // A wall that keeps the walker from falling off the level's open edge shuts no way.
    let leaves_level = walk.iter().any(|it| trial.art.is_beyond_level(it.foot + DVec3::Y * radius));
    if leaves_level && !trial.art.is_flanked(walk, across, sight) {
        return None;
    }
    let (point, item) = best.contact?;
    Some(Fault {
        value: drawn - best.clearance,
        point,
        foot: on_art.foot,
        most: Some(drawn - radius),
        context: format!(
            "the walker is stopped: it has {} round its axis, and {} in the art",
            readable(best.clearance),
            readable(drawn)
        ),
        fix: FIX,
        blame: Blame::Collider(item),
    })
}
