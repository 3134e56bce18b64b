//! One walker on the colliders, against what it would meet on the art.
//!
//! It is tried at the [`Probes`] of each collider and each piece, for a way that is shut, a floor that is not there, a step that
//! the art does not have, and a way that only the colliders leave open. The audit reports these, and a cook mends them.

mod fall;
mod shut;
mod step;

use glam::DVec3;
use rayon::prelude::*;

use super::course::Course;
use super::probes::{Obstacle, Probe, Probes};
use super::scenery::Scenery;
use crate::Walker;

type Places<'a> = &'a (dyn Fn(DVec3) -> bool + Sync);

pub struct Trial<'a> {
    art: Course<'a>,
    colliders: Course<'a>,
    /// Where a collider may be a ramp over stairs.
    is_at_ramp: Places<'a>,
    is_in_solid_art: Places<'a>,
}

/// Something that the walker meets on the colliders alone, or on the art alone.
pub struct Fault {
    pub kind: FaultKind,
    pub value: f64,
    pub point: DVec3,
    /// Where the walker then stands on the art.
    pub foot: DVec3,
    /// For a fault that stops or loses the walker: the most that it could take. No budget is over this.
    pub most: Option<f64>,
    pub blame: Blame,
}

/// Room is measured round the walker's axis.
pub enum FaultKind {
    /// `way` is the walk on the art.
    Stopped {
        room: f64,
        drawn_room: f64,
        way: Vec<DVec3>,
        footings: Footings,
    },
    /// `throat` is where the art is widest, and too narrow.
    Leak {
        drawn_room: f64,
        throat: DVec3,
        footings: Footings,
    },
    /// Without a depth, it is by the walker's height or more.
    Fall {
        depth: Option<f64>,
    },
    Step,
    Slope {
        degrees: f64,
    },
}

/// Where the walker's sole is at one place of a walk. It may fare otherwise only because it stands higher or lower.
#[derive(Clone, Copy)]
pub struct Footings {
    pub on_art: DVec3,
    pub on_colliders: DVec3,
}

/// An item of the art's scenery, or of the colliders'.
#[derive(Clone, Copy)]
pub enum Blame {
    Piece(usize),
    Collider(usize),
}

/// What came of trying the walker at the probes of one piece or collider.
#[derive(Default)]
pub struct Tried {
    pub samples: u64,
    pub faults: Vec<Fault>,
}

impl Tried {
    /// At each probe of an item.
    fn at(probes: &Probes, item: usize, try_one: impl Fn(&Probe, &mut Self) + Sync) -> Self {
        let runs = probes.in_runs_on(item).map(|run| {
            let mut tried = Self::default();
            run.for_each(|probe| try_one(&probe, &mut tried));
            tried
        });
        runs.reduce(Self::default, Self::and)
    }

    fn and(mut self, other: Self) -> Self {
        self.samples += other.samples;
        self.faults.extend(other.faults);
        self
    }
}

impl<'a> Trial<'a> {
    pub fn new(
        walker: Walker,
        [art, colliders]: [&'a Scenery; 2],
        is_at_ramp: Places<'a>,
        is_in_solid_art: Places<'a>,
    ) -> Self {
        let art = Course::new(art, walker);
        Self { art, colliders: art.guided_through(colliders), is_at_ramp, is_in_solid_art }
    }

    /// `probes` are those of the art.
    pub fn on_piece(&self, probes: &Probes, item: usize) -> Tried {
        Tried::at(probes, item, |probe, tried| fall::try_on_art(self, probe, tried))
    }

    /// `probes` are those of the colliders.
    pub fn on_collider(&self, probes: &Probes, item: usize) -> Tried {
        let underfoot = Tried::at(probes, item, |probe, tried| {
            fall::try_beside(self, probe, tried);
            step::try_at(self, probe, item, tried);
        });
        let obstacles = probes.obstacles(item, |at, heights| self.art.floors(at, heights));
        let runs = obstacles.par_chunks(Obstacle::PER_TASK).map(|run| shut::try_at(self, run));
        underfoot.and(runs.reduce(Tried::default, Tried::and))
    }

    fn radius(&self) -> f64 {
        self.art.walker.radius
    }

    /// Whether a walker that stands at `foot` is inside the art.
    fn is_buried(&self, foot: DVec3) -> bool {
        (self.is_in_solid_art)(self.art.walker.axis(foot)[0])
    }
}
