//! The places at which a collider's error could change whether a walker gets through.
//!
//! From each obstacle the walker sidesteps into the open. Where it cannot, because of a second obstacle or
//! a ceiling, and yet can walk on both ways, it is in a passage. That walk starts from the middle, and
//! the axis of each stance becomes a [`Leg`] that colliders must stay clear of. Where only a walker that sinks into the art
//! gets by, it is in a *pinch*, which colliders must keep shut.

use forge_geometry::{Leg, Passages};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::course::{Course, Stance, Way};
use super::probes::{Obstacle, Probes};
use super::scenery::Scenery;
use crate::{Asset, Piece, Walker};

/// In radii: errors are taken to be no larger. Only a budget of a few parts allows such, and a passage
/// that is wider than twice this is no doorway.
const MOST_ERROR: f64 = 8.0;
/// In radii: a stance that is this much less tight may still be next to the throat of a passage.
const NEAR_THROAT: f64 = 0.15;
/// In radii: a walker that is put down with less clearance is in the midst of other obstacles, which have probes of their own.
const LEAST_START: f64 = 0.1;

#[derive(Default)]
pub struct Squeezes {
    pub passages: Passages,
    /// Their legs have less clearance than the walker's radius.
    pub pinches: Passages,
}

/// `errors` says for each piece how far its collider may reach out of it. It is zero for one that has a
/// collider already. `depth` is how far colliders may let the walker sink into the art, for pinches to be found.
pub fn squeezes(
    asset: &Asset,
    pieces: &[&Piece],
    errors: &[f64],
    walker: Walker,
    depth: f64,
) -> Squeezes {
    let scenery = Scenery::of_art(pieces);
    let course = Course::new(&scenery, walker);
    let is_buried = |foot: DVec3| scenery.is_buried(asset, pieces, walker.axis(foot)[0]);
    let probes = Probes::of(&scenery, walker);
    let of_item = |item: usize| {
        let open = walker.radius + errors[item].min(MOST_ERROR * walker.radius);
        let legs_beside = |obstacles: &[Obstacle]| {
            let mut survey = Survey::new(course, depth, open, &is_buried);
            obstacles.iter().for_each(|obstacle| survey.try_beside(obstacle));
            survey.legs
        };
        let obstacles = probes.obstacles(item, |at, heights| course.floors(at, heights));
        obstacles.par_chunks(Obstacle::PER_TASK).flat_map_iter(legs_beside).collect::<Vec<Leg>>()
    };
    let items = (0..pieces.len()).into_par_iter().filter(|&item| errors[item] > 0.0);
    let (passages, pinches): (Vec<Leg>, Vec<Leg>) =
        items.flat_map_iter(of_item).partition(|leg| leg.spare() > 0.0);
    Squeezes { passages: Passages::from_iter(passages), pinches: Passages::from_iter(pinches) }
}

struct Survey<'a> {
    course: Course<'a>,
    sinking: Course<'a>,
    /// With this much clearance, no error can stop the walker.
    open: f64,
    is_buried: &'a (dyn Fn(DVec3) -> bool + Sync),
    /// The cells that a passage is known to lead through, each with its heading.
    walked: FxHashSet<Way>,
    /// For the cells that a pinch was found in, whether the walker would get through by sinking in.
    pinched: FxHashMap<Way, bool>,
    legs: Vec<Leg>,
}

impl<'a> Survey<'a> {
    fn new(
        course: Course<'a>,
        depth: f64,
        open: f64,
        is_buried: &'a (dyn Fn(DVec3) -> bool + Sync),
    ) -> Self {
        let (walked, pinched, legs) = Default::default();
        Self { course, sinking: course.sinking_by(depth), open, is_buried, walked, pinched, legs }
    }

    fn try_beside(&mut self, obstacle: &Obstacle) {
        let course = self.course;
        let radius = course.walker.radius;
        let nearly_open = self.open + NEAR_THROAT * radius;
        // Most obstacles have open ground before them, which one search shows.
        let ahead = obstacle.foot + obstacle.away * (nearly_open - radius / 2.0);
        if course.room_at(ahead, 0.99 * nearly_open).contact.is_none() {
            return;
        }
        let Some(start) = course.stand(obstacle.foot, 0.0, nearly_open) else { return };
        if start.clearance < LEAST_START * radius {
            return;
        }
        let across = start.away().unwrap_or(obstacle.away);
        let middle = course.widest(start, across, nearly_open, nearly_open);
        let headings = [across.cross(DVec3::Y), across];
        if (course.enough()..nearly_open).contains(&middle.clearance) {
            self.walk_passage(middle, headings);
        } else if (self.sinking.enough()..radius).contains(&middle.clearance) {
            self.note_pinch(middle, headings);
        }
    }

    fn walk_passage(&mut self, middle: Stance, headings: [DVec3; 2]) {
        for heading in headings {
            if self.walked.contains(&self.course.way(middle.foot, heading)) {
                return;
            }
            let Some(walk) = self.course.walk_through(middle, heading) else { continue };
            self.walked.extend(self.course.ways_of(&walk, heading));
            if !(self.is_buried)(middle.foot) {
                let legs = Vec::from_iter(walk.iter().filter_map(|stance| self.leg(stance)));
                self.legs.extend(legs.into_iter().filter(|leg| leg.spare() > 0.0));
            }
            return;
        }
    }

    fn note_pinch(&mut self, middle: Stance, headings: [DVec3; 2]) {
        let leads_on = |heading: &DVec3| self.sinking.walk_through(middle, *heading).is_some();
        let way = self.course.way(middle.foot, headings[0]);
        let judge = || headings.iter().any(leads_on) && !(self.is_buried)(middle.foot);
        if *self.pinched.entry(way).or_insert_with(judge) {
            self.legs.extend(self.leg(&middle).filter(|leg| leg.spare() < 0.0));
        }
    }

    /// `None` in the open.
    fn leg(&self, stance: &Stance) -> Option<Leg> {
        let walker = self.course.walker;
        // The leg starts well clear of the floor, which the cook keeps exact anyway.
        let [low, high] = walker.axis(stance.foot);
        let ends = [low.with_y(low.y.max(stance.foot.y + 2.0 * walker.radius).min(high.y)), high];
        let (_, clearance, _) = self.course.scenery.nearest(ends, self.open, f64::MIN, |_| true)?;
        Some(Leg::new(ends, walker.radius, clearance))
    }
}
