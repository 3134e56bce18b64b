//! `walk` and `leak`: what a character meets on the colliders, against what it would meet on the art.
//!
//! Both sides are the static part of a whole scene. Each fault of the [`Trial`] becomes a finding.

use std::sync::Arc;

use forge_asset::measure::walk::{Blame, Fault, FaultKind, Probes, Scenery, Trial, Tried};
use forge_asset::{Collider, Piece, readable};
use rayon::prelude::*;

use crate::advice::{Case, Setting, Step};
use crate::check::{Check, Release};
use crate::finding::{Finding, Site};
use crate::inspection::Inspection;
use crate::walkway::Walkway;

impl Check {
    pub const WALK: Self = Self { is_sampled: true, ..Self::new("walk", Release(0, 2)) };
    pub const LEAK: Self =
        Self { is_sampled: true, family: "walk", ..Self::new("leak", Release(0, 3)) };
}

struct Judge<'a> {
    inspection: &'a Inspection<'a>,
    walkway: &'a Walkway<'a>,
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
    let Walkway { art, pieces, walker, .. } = walkway;
    let is_at_ramp = |point| walkway.is_at_ramp(point);
    let is_in_solid_art = |point| art.is_buried(inspection.asset, pieces, point);
    let trial = Trial::new(*walker, [art, &collision], &is_at_ramp, &is_in_solid_art);
    let probes = |scenery| Probes::of(scenery, *walker);
    let (on_art, on_colliders) = rayon::join(|| probes(art), || probes(&collision));

    let judge = Judge { inspection, walkway };
    let of_piece = |item: usize| {
        judge.findings(&[Check::WALK], Blame::Piece(item), trial.on_piece(&on_art, item))
    };
    let of_collider = |item: usize| {
        let tried = trial.on_collider(&on_colliders, item);
        judge.findings(&[Check::WALK, Check::LEAK], Blame::Collider(item), tried)
    };
    let of_pieces = (0..pieces.len()).into_par_iter().flat_map_iter(of_piece);
    let of_colliders = (0..walkway.colliders.len()).into_par_iter().flat_map_iter(of_collider);
    of_pieces.chain(of_colliders).collect()
}

/// What happens, and what to do about it.
fn wording(kind: &FaultKind) -> (String, &'static str) {
    match *kind {
        FaultKind::Stopped { room, drawn_room, .. } => (
            format!(
                "the walker is stopped: it has {} round its axis, and {} in the art",
                readable(room),
                readable(drawn_room)
            ),
            "a collider stands in the walker's way: shrink or split it",
        ),
        FaultKind::Leak { drawn_room, .. } => (
            format!(
                "the walker gets through, where the art leaves it {} round its axis",
                readable(drawn_room)
            ),
            "the colliders let the walker through here: close the gap",
        ),
        FaultKind::Fall { depth } => (
            match depth {
                Some(depth) => format!("the walker falls {} through drawn floor", readable(depth)),
                None => "the walker falls through drawn floor, by its own height or more".into(),
            },
            "bring the collider under this floor",
        ),
        FaultKind::Step => (
            "a step that the art does not have".into(),
            "make the collider flush with the floor here",
        ),
        FaultKind::Slope { degrees } => (
            format!(
                "the walker is stopped by a slope of {degrees:.0}°, where it can climb the art"
            ),
            "make this ramp longer, or raise max_slope if the game's character climbs it",
        ),
    }
}

impl Judge<'_> {
    /// The worst fault of each node, and a pass of each check for what was `tried` if the walker got near it.
    fn findings(&self, checks: &[Check], tried_on: Blame, tried: Tried) -> Vec<(usize, Finding)> {
        let Tried { samples, faults } = tried;
        let passed = checks.iter().filter(|_| samples > 0);
        let passes = passed.map(|&check| self.finding(check, tried_on, None, samples));
        let faults = faults.iter().map(|fault| {
            let is_leak = matches!(fault.kind, FaultKind::Leak { .. });
            let check = if is_leak { Check::LEAK } else { Check::WALK };
            self.finding(check, fault.blame, Some(fault), samples)
        });
        let mut found: Vec<(usize, Finding)> = faults.chain(passes).flatten().collect();
        Finding::keep_worst_of_each(&mut found);
        found
    }

    /// `None` for a subject that is meant for another walker, or for none.
    fn finding(
        &self,
        check: Check,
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
        let budget = budgets.fit(check, &colliders, diagonal);
        let Some(Fault { kind, value, point, foot, most, .. }) = fault else {
            return Some((
                node,
                Finding { samples, ..Finding::measured(&subject, check, 0.0, budget, "") },
            ));
        };
        let (context, fix) = wording(kind);
        let budget = most.map_or(budget, |most| most.min(budget));
        let finding = Finding::measured(&subject, check, *value, budget, fix);
        let finding = Finding {
            point: Some(*point),
            site: Some(Arc::new(Site::Walker { foot: *foot, walker: self.walkway.walker })),
            samples,
            context,
            ..finding.critical_if(most.is_some())
        };
        let case =
            Case { asset, budgets: &budgets, colliders: &colliders, diagonal, is_track: false };
        Some((node, finding.advised(&case)))
    }
}
