//! `walk`: what a character meets on the colliders, against what it would meet on the art.
//!
//! Both sides are the static part of a whole scene. The walker is tried at the [`Probes`] of each collider
//! and each piece, for three faults: a way that is shut, a floor that is not there, and a step that the art
//! does not have. Lengths are multiples of the walker's radius, by judgement.

mod fall;
mod shut;
mod step;

use std::sync::Arc;

use forge_asset::measure::walk::{Course, Probe, Probes, Scenery};
use forge_asset::{Collider, Piece};
use glam::DVec3;
use rayon::prelude::*;

use crate::advice::{Case, Setting, Step};
use crate::check::{Check, Release};
use crate::finding::{Finding, Site};
use crate::inspection::Inspection;
use crate::walkway::Walkway;

impl Check {
    pub const WALK: Self = Self { is_sampled: true, ..Self::new("walk", Release(0, 2)) };
}

/// One walker, on the art and on the colliders.
struct Trial<'a> {
    inspection: &'a Inspection<'a>,
    walkway: &'a Walkway<'a>,
    art: Course<'a>,
    colliders: Course<'a>,
}

/// Something that the walker meets on the colliders alone.
struct Fault {
    value: f64,
    point: DVec3,
    /// Where the walker then stands on the art.
    foot: DVec3,
    /// For a fault that stops or loses the walker: the most that it could take. No budget is over this.
    most: Option<f64>,
    context: String,
    fix: &'static str,
    blame: Blame,
}

/// An index into the walkway's pieces or colliders.
#[derive(Clone, Copy)]
enum Blame {
    Piece(usize),
    Collider(usize),
}

/// What came of trying the walker at the probes of one piece or collider.
#[derive(Default)]
struct Tried {
    samples: u64,
    faults: Vec<Fault>,
}

impl Tried {
    /// At each probe of an item.
    fn at(probes: &Probes, item: usize, try_one: impl Fn(&Probe, &mut Self) + Sync) -> Self {
        let runs = probes.in_runs_on(item).map(|run| {
            let mut tried = Self::default();
            run.for_each(|probe| try_one(&probe, &mut tried));
            tried
        });
        runs.reduce(Self::default, |mut all, tried| {
            all.samples += tried.samples;
            all.faults.extend(tried.faults);
            all
        })
    }
}

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let of_walkway = |walkway| judge(inspection, walkway);
    Finding::worst_of_each(inspection.walkways.iter().flat_map(of_walkway).collect())
}

fn judge(inspection: &Inspection, walkway: &Walkway) -> Vec<(usize, Finding)> {
    if walkway.colliders.is_empty() {
        let finding = Finding::not_evaluable(
            "scene",
            Check::WALK,
            0.0,
            "there is no static collider to walk on",
        );
        return vec![(
            0,
            finding.with_step(Some(Step::CookFirst(vec![Setting::Walker(walkway.walker)]))),
        )];
    }
    let collision = Scenery::of_colliders(&walkway.colliders);
    let art = Course::new(&walkway.art, walkway.walker);
    let trial = Trial { inspection, walkway, art, colliders: art.guided_through(&collision) };
    let probes = |scenery| Probes::of(scenery, walkway.walker);
    let (on_art, on_colliders) = rayon::join(|| probes(&walkway.art), || probes(&collision));

    let of_piece = |item: usize| {
        let tried = Tried::at(&on_art, item, |probe, tried| fall::try_on_art(&trial, probe, tried));
        trial.findings(Blame::Piece(item), tried)
    };
    let of_collider = |item: usize| {
        let mut tried = Tried::at(&on_colliders, item, |probe, tried| {
            fall::try_beside(&trial, probe, tried);
            step::try_at(&trial, probe, item, tried);
        });
        let obstacles = on_colliders.obstacles(item, |at, heights| art.floors(at, heights));
        shut::try_at(&trial, &obstacles, &mut tried);
        trial.findings(Blame::Collider(item), tried)
    };
    let of_pieces = (0..walkway.pieces.len()).into_par_iter().flat_map_iter(of_piece);
    let of_colliders = (0..walkway.colliders.len()).into_par_iter().flat_map_iter(of_collider);
    of_pieces.chain(of_colliders).collect()
}

impl Trial<'_> {
    fn radius(&self) -> f64 {
        self.walkway.walker.radius
    }

    /// Whether a walker that stands at `foot` is inside the art.
    fn is_buried(&self, foot: DVec3) -> bool {
        let Walkway { art, pieces, .. } = self.walkway;
        art.is_buried(self.inspection.asset, pieces, self.art.axis(foot)[0])
    }

    /// The worst fault of each node, and a pass for what was `tried` if the walker got near it.
    fn findings(&self, tried_on: Blame, tried: Tried) -> Vec<(usize, Finding)> {
        let Tried { samples, faults } = tried;
        let pass = (samples > 0).then(|| self.finding(tried_on, None, samples));
        let faults = faults.iter().map(|fault| self.finding(fault.blame, Some(fault), samples));
        let mut found: Vec<(usize, Finding)> = faults.chain(pass).flatten().collect();
        Finding::keep_worst_of_each(&mut found);
        found
    }

    /// `None` for a subject that is meant for another walker, or for none.
    fn finding(
        &self,
        blame: Blame,
        fault: Option<&Fault>,
        samples: u64,
    ) -> Option<(usize, Finding)> {
        let Inspection { asset, coverage, .. } = self.inspection;
        let (piece, collider): (Option<&Piece>, Option<&Collider>) = match blame {
            Blame::Piece(item) => (Some(self.walkway.pieces[item]), None),
            Blame::Collider(item) => {
                let collider = self.walkway.colliders[item];
                (self.inspection.art_of(collider), Some(collider))
            }
        };
        let node = piece.map(|it| it.node).or(collider.map(|it| it.owner.unwrap_or(it.node)))?;
        let subject = match (piece, collider) {
            (None, Some(stray @ Collider { owner: None, .. })) => stray.label.clone(),
            _ => asset.label(node),
        };
        let colliders = collider.map(|it| vec![it]).or(piece.map(|it| coverage.holding(it)))?;
        let budgets = self.inspection.budgets_for(&subject, piece);
        let is_meant = |walker| walker == self.walkway.walker;
        if !budgets.any_walker(&colliders).map_or(piece.is_none(), is_meant) {
            return None;
        }
        let diagonal = piece.map_or(self.walkway.art.bounds().diagonal(), |piece| piece.diagonal);
        let budget = budgets.fit(Check::WALK, &colliders, diagonal);
        let Some(Fault { value, point, foot, most, context, fix, .. }) = fault else {
            return Some((
                node,
                Finding { samples, ..Finding::measured(&subject, Check::WALK, 0.0, budget, "") },
            ));
        };
        let budget = most.map_or(budget, |most| most.min(budget));
        let finding = Finding::measured(&subject, Check::WALK, *value, budget, fix);
        let finding = Finding {
            point: Some(*point),
            site: Some(Arc::new(Site::Walker { foot: *foot, walker: self.walkway.walker })),
            samples,
            context: context.clone(),
            ..finding.critical_if(most.is_some())
        };
        let case =
            Case { asset, budgets: &budgets, colliders: &colliders, diagonal, is_track: false };
        Some((node, finding.advised(&case)))
    }
}
