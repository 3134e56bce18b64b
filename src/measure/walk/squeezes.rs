//! The places at which a walker gets through art with so little room that a collider's error could stop it.
//!
//! From each obstacle the walker sidesteps into the open. Where it cannot, because of a second obstacle or
//! a ceiling, and yet can walk on both ways, it is in a passage. Each stance of that walk is centred, and
//! its axis becomes a [`Leg`] that colliders must stay clear of.

use forge_geometry::{Leg, Passages};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::course::{Course, Stance};
use super::probes::Probes;
use super::scenery::Scenery;
use crate::{Asset, Piece, Walker};

/// In radii: errors are taken to be no larger. Only a budget of a few parts allows such, and a passage
/// that is wider than twice this is no doorway.
const MOST_ERROR: f64 = 8.0;
/// In radii: a stance that is this much less tight may still be next to the throat of a passage.
const NEAR_THROAT: f64 = 0.15;

/// `errors` says for each piece how far its collider may reach out of it. It is zero for one that has a
/// collider already.
pub fn squeezes(asset: &Asset, pieces: &[&Piece], errors: &[f64], walker: Walker) -> Passages {
    let scenery = Scenery::of_art(pieces);
    let course = Course::new(&scenery, walker);
    let probes = Probes::of(&scenery, walker);
    let radius = walker.radius;
    let beside = |item: usize| {
        let open = radius + errors[item].min(MOST_ERROR * radius);
        let nearly_open = open + NEAR_THROAT * radius;
        let mut walked = FxHashSet::default();
        let mut legs = Vec::new();
        for obstacle in probes.obstacles(item, |at, heights| course.floors(at, heights)) {
            let Some(start) = course.stand(obstacle.foot, 0.0, nearly_open) else { continue };
            let across = start.away().unwrap_or(obstacle.away);
            let middle = course.widest(start, across, nearly_open, nearly_open);
            let is_tight = (course.enough()..nearly_open).contains(&middle.clearance);
            let cell = (middle.foot / radius).floor().as_i64vec3();
            if !is_tight || walked.contains(&cell) {
                continue;
            }
            for heading in [across.cross(DVec3::Y), across] {
                let Some(walk) = course.walk_through(middle, heading) else { continue };
                walked.insert(cell);
                if !scenery.is_buried(asset, pieces, course.axis(middle.foot)[0]) {
                    legs.extend(walk.iter().filter_map(|it| leg(&course, it, heading, open)));
                }
                break;
            }
        }
        legs
    };
    let items = (0..pieces.len()).into_par_iter().filter(|&item| errors[item] > 0.0);
    Passages::from_iter(items.flat_map_iter(beside).collect::<Vec<Leg>>())
}

/// In the middle of the passage, if the clearance there is under `open`.
fn leg(course: &Course, stance: &Stance, heading: DVec3, open: f64) -> Option<Leg> {
    let radius = course.walker.radius;
    let start = course.stand(stance.foot, 0.0, open)?;
    let middle = course.widest(start, heading.cross(DVec3::Y), open, open);
    // The leg starts well clear of the floor, which the cook keeps exact anyway.
    let [low, high] = course.axis(middle.foot);
    let ends = [low.with_y(low.y.max(middle.foot.y + 2.0 * radius).min(high.y)), high];
    let (_, clearance, _) = course.scenery.nearest(ends, open, f64::MIN, |_| true)?;
    (middle.clearance < open && clearance >= course.enough())
        .then(|| Leg::new(ends, radius, clearance))
}
