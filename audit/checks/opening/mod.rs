//! `opening` on any prop: the clear radius lost by a way straight through it, such as a door or a handle.
//!
//! Ways are found in the art's shadow, looking along each of a piece's own axes, and along its
//! principal axes where those fit it better. Each is then measured again in the colliders' shadow.

mod closure;
mod view;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use forge_asset::measure::{Collision, surface_of};
use forge_asset::{Collider, Piece, readable};
use rayon::prelude::*;

use self::view::{Loss, View, views};
use super::copies;
use crate::advice::Case;
use crate::check::{Check, Release};
use crate::finding::{Finding, Site, Verdict};
use crate::inspection::Inspection;

impl Check {
    pub const OPENING: Self = Self { is_sampled: true, ..Self::new("opening", Release(0, 1)) };
}

const FIX: &str = "a collider stands in this opening: split it";
// The constants are by judgement.
/// A ball is stopped by a straight opening of this share of its radius. It may wind through a wider one.
const WEDGED_SHARE: f64 = 0.98;
/// In budgets: a smaller radius is detail that a collider may close.
const NARROWEST: f64 = 2.0;
/// Round shapes are tessellated as for a budget this many times as wide, which is fine enough here.
const COARSENING: f64 = 10.0;

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let (alone, sharing) = groups(inspection);
    let of_piece = |piece: &Piece| {
        Vec::from_iter(of_group(inspection, &[piece]).into_iter().map(|(_, finding)| finding))
    };
    let of_alone = copies::measure_each(inspection, &alone, &of_piece);
    let mut by_node: Vec<_> =
        of_alone.into_iter().map(|(it, finding)| (it.node, finding)).collect();
    by_node.par_extend(sharing.par_iter().flat_map_iter(|pieces| of_group(inspection, pieces)));
    Finding::worst_of_each(by_node)
}

/// The pieces with colliders of their own, and the groups that share theirs. Those are looked through
/// together, as they may stand in each other's way.
fn groups<'a>(inspection: &Inspection<'a>) -> (Vec<&'a Piece>, Vec<Vec<&'a Piece>>) {
    let Inspection { asset, coverage, .. } = inspection;
    let mut alone = Vec::new();
    let mut sharing = BTreeMap::<(usize, Vec<usize>), Vec<&Piece>>::new();
    for piece in inspection.judged_pieces() {
        let own = coverage.own(piece);
        if own.iter().all(|collider| collider.is_shared()) {
            let owners = own.first().map(|_| piece.node).into_iter();
            let key =
                (asset.scene_of(piece), owners.chain(coverage.compound_owners(piece)).collect());
            sharing.entry(key).or_default().push(piece);
        } else if own.iter().any(|collider| collider.is_solid()) {
            alone.push(piece);
        }
    }
    (alone, sharing.into_values().collect())
}

fn of_group(inspection: &Inspection, pieces: &[&Piece]) -> Vec<(usize, Finding)> {
    let colliders = inspection.coverage.holding(pieces[0]);
    let terms = |piece: &Piece| OpeningTerms::of(inspection, piece, &colliders);
    // The ways of a surface that is made for a walker are the `walk` check's to judge.
    let is_for_walker = inspection.walker_in_contact(pieces[0], &colliders).is_some();
    if colliders.is_empty() || is_for_walker || pieces.iter().all(|piece| terms(piece).is_track) {
        return Vec::new();
    }
    let art = surface_of(pieces.iter().copied());
    // Most props have no opening, and never need it.
    let collision = LazyLock::new(|| {
        let shapes = colliders.iter().map(|collider| (&collider.shape, collider.world));
        Collision::of(shapes, COARSENING * terms(pieces[0]).budget)
    });
    let judge = |piece: &&Piece| {
        let terms = Some(terms(piece)).filter(|terms| !terms.is_track)?;
        let losses_in = |view: View| view.losses(&art, || collision.surface(), terms.least_radius);
        let losses: Vec<Loss> = views(piece).into_iter().flat_map(losses_in).collect();
        let found = terms.finding(&inspection.asset.label(piece.node), &losses);
        let passes = found.as_ref().is_none_or(|it| it.verdict == Verdict::Pass);
        let closure = || {
            closure::finding(inspection, (piece, &colliders), &terms, &art, || collision.surface())
        };
        let finding = passes.then(closure).flatten().or(found)?;
        let case = Case {
            asset: inspection.asset,
            budgets: &inspection.budgets(piece),
            colliders: &colliders,
            diagonal: piece.diagonal,
            is_track: false,
        };
        Some((piece.node, finding.advised(&case)))
    };
    pieces.par_iter().filter_map(judge).collect()
}

/// What one piece is held to.
struct OpeningTerms {
    budget: f64,
    ball: Option<f64>,
    /// The radius of the ball or the walker that alone has to get through.
    reach: Option<f64>,
    /// Narrower openings are passed over.
    least_radius: f64,
    /// The track checks look through its lanes and bores.
    is_track: bool,
}

impl OpeningTerms {
    fn of(inspection: &Inspection, piece: &Piece, colliders: &[&Collider]) -> Self {
        let budgets = inspection.budgets(piece);
        let budget = budgets.fit(Check::OPENING, colliders, piece.diagonal);
        let ball = budgets.any_ball(colliders);
        let excusing_ball = budgets.excusing_ball(Check::OPENING, colliders);
        let reach = inspection.reach(piece, Check::OPENING, colliders);
        let narrowest = ball.map_or(NARROWEST * budget, |ball| ball.min(NARROWEST * budget));
        let survey = inspection.survey(piece).filter(|_| excusing_ball.is_some());
        Self {
            budget,
            ball,
            reach,
            least_radius: reach.unwrap_or(narrowest),
            is_track: survey.is_some_and(|it| !it.lanes.is_empty() || !it.bores.is_empty()),
        }
    }

    /// How much may be lost before the ball is stopped. Any amount, if the art stops it too.
    fn room(&self, loss: &Loss) -> f64 {
        let passing = self.ball.filter(|&ball| loss.radius > ball);
        passing.map_or(f64::MAX, |ball| loss.radius - WEDGED_SHARE * ball)
    }

    /// Of the worst loss. One that stops the ball fails, however small it is.
    fn finding(&self, subject: &str, losses: &[Loss]) -> Option<Finding> {
        let stops_ball = |loss: &Loss| loss.lost > self.room(loss);
        let worst = losses
            .iter()
            .max_by(|a, b| stops_ball(a).cmp(&stops_ball(b)).then(a.lost.total_cmp(&b.lost)))?;
        let (budget, remark) = match stops_ball(worst) {
            true => (self.budget.min(self.room(worst)), "; the ball no longer passes"),
            false => (self.budget, ""),
        };
        let finding = Finding::measured(subject, Check::OPENING, worst.lost, budget, FIX);
        Some(Finding {
            point: Some(worst.point),
            site: Some(Site::Opening(worst.way).into()),
            samples: losses.len() as u64,
            context: format!("clear radius {} in the art{remark}", readable(worst.radius)),
            ..finding.critical_if(worst.lost > worst.radius / 2.0)
        })
    }
}
