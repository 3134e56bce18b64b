//! Drawn floor through which the walker would fall.
//!
//! Where no collider is at the floor's height, the sphere at the bottom of the capsule is lowered. A crack or
//! an overhang that is narrower than the walker holds it up, and is no fault.

use crate::measure::walk::{Probe, level};
use glam::DVec3;

use super::{Blame, Fault, FaultKind, Trial, Tried};

/// In radii: a walker that sinks this far is through the floor.
const MOST_SINKING: f64 = 0.5;
/// In radii: how far from an edge the walker is put, so that it is just clear of that.
const OFF_EDGE: f64 = 1.05;

/// In the middle of a drawn floor, or just inside its edge.
pub fn try_on_art(trial: &Trial, probe: &Probe, tried: &mut Tried) {
    if trial.art.is_floor(probe.normal.abs()) {
        let inward =
            probe.beyond.map_or(DVec3::ZERO, |beyond| -beyond * (OFF_EDGE * trial.radius()));
        try_over(trial, probe.point + inward, trial.radius(), tried);
    }
}

/// Where a collider's floor ends, or may dip.
pub fn try_beside(trial: &Trial, probe: &Probe, tried: &mut Tried) {
    if trial.art.is_floor(probe.normal.abs()) {
        let outward = probe.beyond.and_then(level).unwrap_or_default();
        let at = probe.point + outward * (OFF_EDGE * trial.radius());
        try_over(trial, at, trial.art.walker.height, tried);
    }
}

/// On the highest drawn face that is at most `above` over the point, or a radius under it.
fn try_over(trial: &Trial, at: DVec3, above: f64, tried: &mut Tried) {
    let radius = trial.radius();
    let faces = trial.art.scenery.column(at, [at.y - radius, at.y + above]);
    let Some(floor) = faces.first().filter(|top| trial.art.is_floor(top.normal)) else { return };
    tried.samples += 1;
    let collision = trial.colliders.scenery;
    let most = MOST_SINKING * radius;
    if collision.top(floor.point, most).is_some() {
        return;
    }
    // A ramp may run through the inner corners of its steps, a rise under their nosings.
    let is_on_stairs = (trial.is_at_ramp)(floor.point);
    let most = if is_on_stairs { trial.art.walker.height / 3.0 } else { most };
    let centre = floor.point + DVec3::Y * radius;
    let is_held_within = |depth: f64| {
        collision
            .nearest(
                [centre + DVec3::Y * radius, centre - DVec3::Y * depth],
                radius,
                f64::MIN,
                |_| true,
            )
            .is_some()
    };
    let is_free = || {
        let stance = trial.art.stand(floor.point, 0.0, trial.art.enough());
        stance.is_some_and(|it| it.contact.is_none()) && !trial.is_buried(floor.point)
    };
    // Under a collider that lies over the floor, the walker stands on that.
    let is_covered = || collision.is_in_convex(centre);
    if is_held_within(most) || !is_free() || is_covered() {
        return;
    }
    let height = trial.art.walker.height;
    let landing = collision.column(floor.point, [floor.point.y - height, floor.point.y]);
    let depth = landing.first().map(|landing| floor.point.y - landing.point.y);
    tried.faults.push(Fault {
        value: depth.unwrap_or(height),
        point: floor.point,
        foot: floor.point,
        most: Some(most),
        kind: FaultKind::Fall { depth },
        blame: Blame::Piece(floor.item),
    });
}
