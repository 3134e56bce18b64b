//! Approximate convex decomposition.
//!
//! In: art, with its solid and its air. Out: convex shapes whose union is within a proven error of it, with
//! either the error given (`within`) or the number of shapes (`budget`).
//!
//! The art's `skin` is cut by planes into `cell`s, and cells are gathered into `part`s, each of which gets one
//! shape. The search is top-down and then bottom-up, as in CoACD (Wei et al. 2022), and departs from it thus:
//!
//! - Cuts follow the art's own faces where it has flat ones (`planes`), and are chosen greedily (`split`), with
//!   no tree search. Merging (`partition`) and local search (`improve`) repair what greed gets wrong.
//! - A shape is held to the whole art, not to its own part, so shapes may overlap.
//! - A hull may lie partly inside the art (`inset`), which can halve its error.
//! - Samples only steer (`gauge`). Every error that is reported is an upper bound (`fit`, `union`).

mod budget;
mod cell;
mod clearance;
mod enclose;
mod fit;
mod form;
mod gauge;
mod ground;
mod hull;
mod improve;
mod inset;
mod ladder;
mod part;
mod partition;
mod patches;
mod planes;
mod pockets;
mod primitives;
mod problem;
mod shaping;
mod skin;
mod split;
mod spokes;
mod terms;
mod union;
mod within;

use std::sync::Arc;

use forge_geometry::Art;

use crate::goal::PROVEN_SHARE;
use budget::Budgeted;
use cell::Cell;
use ladder::EVERY_NUMBER;
use part::Part;
use problem::Problem;
use terms::Aim;

pub use budget::Proven;
pub use form::{Form, Solidity};
pub use terms::Terms;
pub use union::collision;

/// The share of the tolerance that is used at each try. The rest lets an audit finish its own proof. A second
/// try is needed only where the union fills air that no single shape was seen to.
const USABLE_SHARES: [f64; 3] = [0.995, 0.8, 0.5];
/// A search that cannot hold its tolerance leaves the best that it finds with this many parts.
const FALLBACK_PARTS: usize = 8;
/// Or with as many as it was allowed, up to this, past which it would take minutes to fail.
const MOST_FALLBACK_PARTS: usize = 64;

/// The first of `choices` of which one shape holds the tolerance.
pub fn single(art: &Art, terms: Terms, choices: &[Solidity]) -> Option<Form> {
    let problem = Problem::new(art, terms, Aim::FewestParts);
    let cell = |group| Cell::of_group(&problem, group).map(Arc::new);
    let whole =
        Part::new(&problem, (0..problem.skin.groups.len()).filter_map(cell).collect(), &[])?;
    if whole.outline.is_thickened {
        return None;
    }
    choices.iter().find_map(|&solidity| {
        let forms =
            [fit::fit(&problem, &whole, solidity, USABLE_SHARES[0] * terms.tolerance).ok()?];
        let budget = PROVEN_SHARE * terms.tolerance;
        let holds = union::measure(art, &forms, terms.ball, budget)?.bound <= budget;
        holds.then_some(forms).map(|[form]| form)
    })
}

/// The fewest shapes that hold the tolerance. Where that is more than `most_parts`, or more than any engine
/// could use, it is the best that are few enough, and their error is over the tolerance.
pub fn within_tolerance(art: &Art, terms: Terms, most_parts: Option<usize>) -> Option<Proven> {
    fewest(art, terms, most_parts.unwrap_or(usize::MAX)).or_else(|| {
        let most_parts = most_parts.map_or(FALLBACK_PARTS, |most| most.min(MOST_FALLBACK_PARTS));
        Some(held_to_tolerance(art, terms, within_budget(art, terms, most_parts)?))
    })
}

/// The least error with at most `most_parts` shapes. The tolerance plays no part. If so few cannot let
/// the ball pass, it is one shape that does not.
pub fn within_budget(art: &Art, terms: Terms, most_parts: usize) -> Option<Proven> {
    Budgeted::new(&Problem::of_budget(art, terms)).best_or_blocking(most_parts)
}

/// The fewest shapes that hold the tolerance, or else the best `most_parts`.
pub fn within_both(art: &Art, terms: Terms, most_parts: usize) -> Option<Proven> {
    let problem = Problem::of_budget(art, terms);
    let mut budgeted = Budgeted::new(&problem);
    let direct = fewest(art, terms, most_parts);
    // The ladder is the stronger search where the parts are few.
    let fewer =
        direct.as_ref().map_or(most_parts, |found| (found.forms.len() - 1).min(EVERY_NUMBER));
    let on_ladder = budgeted.cheapest_within(terms.tolerance, fewer);
    let on_ladder = on_ladder.map(|found| held_to_tolerance(art, terms, found));
    let holding = on_ladder.filter(|found| found.error <= terms.tolerance).or(direct);
    holding.or_else(|| {
        let best = budgeted.best_or_blocking(most_parts)?;
        Some(held_to_tolerance(art, terms, best))
    })
}

/// The proven error with at most each of `counts` shapes, from one search. See [`Budgeted::best_with`].
pub fn curve(art: &Art, terms: Terms, counts: &[usize]) -> Vec<Option<f64>> {
    let problem = Problem::of_budget(art, terms);
    let mut budgeted = Budgeted::new(&problem);
    counts.iter().map(|&count| Some(budgeted.best_with(count)?.error)).collect()
}

/// Measures shapes that may hold the tolerance against that, as an audit will. Their error has a margin
/// on it, and what a ball is taken to reach depends on the tolerance.
fn held_to_tolerance(art: &Art, terms: Terms, found: Proven) -> Proven {
    if found.error > 1.05 * terms.tolerance {
        return found;
    }
    let measured = union::measure(art, &found.forms, terms.ball, PROVEN_SHARE * terms.tolerance);
    Proven { error: measured.map_or(found.error, |it| it.bound / PROVEN_SHARE), ..found }
}

fn fewest(art: &Art, terms: Terms, most_parts: usize) -> Option<Proven> {
    let mut problem = Problem::new(art, terms, Aim::FewestParts);
    let budget = PROVEN_SHARE * terms.tolerance;
    for share in USABLE_SHARES {
        let search =
            within::Search { problem: &problem, tolerance: share * terms.tolerance, most_parts };
        let forms = search.run().filter(|forms| forms.len() <= most_parts)?;
        let worst = union::measure(art, &forms, terms.ball, budget)?;
        if worst.bound <= budget {
            return Some(Proven { forms, error: worst.bound });
        }
        problem.keep_free(worst.point);
    }
    None
}
