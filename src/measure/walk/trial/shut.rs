//! Ways that the art leaves open and the colliders shut, and leaks, where it is the other way round.
//!
//! Where a collider leaves the walker little room, it walks through that place on the art: along the
//! collider, and straight at it. Each stance of the walk is then tried on the colliders, where the walker may
//! sidestep by its radius. So a wall that is a little thick is no fault here, and a sealed door is. For leaks, art
//! and colliders change places.

use std::collections::HashSet;

use crate::measure::walk::{Course, Obstacle, Scenery, Stance};
use glam::DVec3;

use super::{Blame, Fault, FaultKind, Footings, Trial, Tried};

/// In radii: a stance with less clearance than this may be next to the throat of a passage.
const TIGHT: f64 = 1.15;
/// In radii: art that is this near a collider's face is what the face stands for. It is a little over a walker's play.
const DRAWN: f64 = 0.55;
/// In radii: two clearances that differ by less are the same. It is a third of what a passage must have to spare.
const ALIKE: f64 = 0.001;
/// In radii: how far the art's clearance is measured, for the report.
const MOST_CLEARANCE: f64 = 8.0;

/// At the obstacles that a collider makes.
pub fn try_at(trial: &Trial, obstacles: &[Obstacle]) -> Tried {
    let doubtful = Vec::from_iter(obstacles.iter().filter(|it| !is_plain(trial, it)).copied());
    let judge = |walk: &[Stance], across: DVec3| stopped(trial, walk, across);
    let mut faults = walk_past([&trial.art, &trial.colliders], &doubtful, judge);

    let on_colliders = trial.art.through(trial.colliders.scenery);
    let on_art = trial.art.guided_through(trial.art.scenery);
    let judge = |walk: &[Stance], across: DVec3| leaked(trial, walk, across);
    faults.extend(walk_past([&on_colliders, &on_art], &doubtful, judge));
    Tried { samples: obstacles.len() as u64, faults }
}

/// Whether the art has the obstacle too, and before it both have open ground or both are the same. Most obstacles are so, and a few
/// searches show it.
fn is_plain(trial: &Trial, obstacle: &Obstacle) -> bool {
    let radius = trial.radius();
    // The obstacle's foot is half a radius from its face.
    let room = |course: &Course, from_face: f64, sight: f64| {
        let foot = obstacle.foot + obstacle.away * ((from_face - 0.5) * radius);
        course.room_at(foot, sight * radius).clearance / radius
    };
    let in_both =
        |from_face: f64| [&trial.art, &trial.colliders].map(|it| room(it, from_face, TIGHT));
    let are_alike = |[drawn, made]: [f64; 2]| (drawn - made).abs() <= ALIKE;
    let is_drawn = || room(&trial.art, 0.0, DRAWN) < 0.999 * DRAWN;
    let ahead = in_both(TIGHT + DRAWN);
    let is_open = ahead.iter().all(|&room| room >= 0.999 * TIGHT);
    (is_open && is_drawn()) || (are_alike(ahead) && are_alike(in_both(0.5)))
}

/// Takes the walks in `open` that `other` might stop.
fn walk_past(
    [open, other]: [&Course; 2],
    obstacles: &[Obstacle],
    judge: impl Fn(&[Stance], DVec3) -> Option<Fault>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    let radius = open.walker.radius;
    let tight = TIGHT * radius;
    let mut walked = HashSet::new();
    for obstacle in obstacles {
        let Some(start) = open.settle(obstacle.foot, obstacle.away) else { continue };
        let Some(here) = other.stand(start.foot, 0.0, tight) else { continue };
        if here.contact.is_none() {
            continue;
        }
        let away = here.away().unwrap_or(obstacle.away);
        let is_squeezed = other.widest(here, away, radius, tight).clearance < tight;
        let ahead = open.stand(start.foot - away * (radius / 2.0), radius / 2.0, 0.9 * radius);
        let is_open_ahead = ahead.is_some_and(|stance| stance.contact.is_none());
        let along = is_squeezed.then(|| away.cross(DVec3::Y));
        for heading in along.into_iter().chain(is_open_ahead.then_some(away)) {
            if walked.contains(&open.way(start.foot, heading)) {
                continue;
            }
            let Some(walk) = open.walk_through(start, heading) else { continue };
            walked.extend(open.ways_of(&walk, heading));
            faults.extend(judge(&walk, heading.cross(DVec3::Y)));
        }
    }
    faults
}

/// The stance of a walk in `open` at which `other` leaves the least room, if that is too little, and the best that `other` has there.
fn tightest(
    trial: &Trial,
    [open, other]: [&Scenery; 2],
    walk: &[Stance],
    across: DVec3,
) -> Option<(Stance, Stance)> {
    let best_in = |scenery: &Scenery, stance: &Stance| {
        let course = trial.art.guided_through(scenery);
        let start = course.stand(stance.foot, 0.0, course.enough())?;
        Some(course.widest(start, across, trial.radius(), course.enough()))
    };
    let blocked = |stance: &Stance| {
        let best = best_in(other, stance)?;
        let (contact, _) = best.contact?;
        // In foliage, a walker that is put down may find another foothold than one that walked there, in the very same scenery.
        let is_fair = || best_in(open, stance).is_some_and(|it| it.contact.is_none());
        (!(trial.is_at_ramp)(contact) && is_fair()).then_some((*stance, best))
    };
    walk.iter().filter_map(blocked).min_by(|a, b| a.1.clearance.total_cmp(&b.1.clearance))
}

/// For a walk on the colliders. It must start or end where the art has room, or the walker would never be there.
fn leaked(trial: &Trial, walk: &[Stance], across: DVec3) -> Option<Fault> {
    let art = trial.art.guided_through(trial.art.scenery);
    let radius = trial.radius();
    let (on_colliders, best) =
        tightest(trial, [trial.colliders.scenery, art.scenery], walk, across)?;
    let has_room = |end: &&Stance| {
        let stance = art.stand(end.foot, 0.0, art.enough());
        stance.is_some_and(|it| it.contact.is_none()) && !trial.is_buried(end.foot)
    };
    let start = walk.iter().rev().take(2).find(has_room)?;
    // The walker goes round what is narrow, on the art too.
    let around = art.stand(on_colliders.foot, 0.0, art.enough())?;
    art.widest(around, across, 2.0 * radius, art.enough()).contact?;
    let (point, item) = best.contact?;
    Some(Fault {
        value: radius - best.clearance,
        point,
        foot: start.foot,
        most: Some(radius - art.enough()),
        kind: FaultKind::Leak {
            drawn_room: best.clearance,
            throat: best.foot,
            footings: Footings { on_art: around.foot, on_colliders: on_colliders.foot },
        },
        blame: Blame::Piece(item),
    })
}

/// For a walk on the art.
fn stopped(trial: &Trial, walk: &[Stance], across: DVec3) -> Option<Fault> {
    let radius = trial.radius();
    let (on_art, best) =
        tightest(trial, [trial.art.scenery, trial.colliders.scenery], walk, across)?;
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
        kind: FaultKind::Stopped {
            room: best.clearance,
            drawn_room: drawn,
            footings: Footings {
                on_art: on_art.foot,
                on_colliders: trial.colliders.stand(on_art.foot, 0.0, radius)?.foot,
            },
            way: walk.iter().map(|stance| stance.foot).collect(),
        },
        blame: Blame::Collider(item),
    })
}
