//! Measures the union of convex shapes as an audit would.

use forge_asset::measure::{Collision, Scope};
use forge_geometry::Art;
use forge_geometry::distance::Farthest;

use super::form::Form;
use super::problem::Problem;
use crate::goal::{LEAST_ERROR_SHARE, Reproof, least_budget};

/// Fine enough to be judged against `budget`.
pub fn collision(forms: &[Form], budget: f64) -> Collision {
    Collision::of(forms.iter().map(|form| (&form.shape, form.placement())), budget)
}

/// The worst of `phantom`, `missing` and `filled`. The last is measured only if the first is within `budget`.
pub fn measure(art: &Art, forms: &[Form], ball: Option<f64>, budget: f64) -> Option<Farthest> {
    collision(forms, budget).error(art, Scope { ball, ..Scope::everywhere(budget) })
}

/// See [`least_budget`].
pub fn proven_error(problem: &Problem, forms: &[Form], expected: f64) -> Option<f64> {
    let ball = problem.terms.ball;
    let bound = |budget: f64| Some(measure(problem.art, forms, ball, budget)?.bound);
    // The skin of air round a sphere takes minutes to bound finely, here and in every audit.
    let is_round = |form: &Form| !matches!(form.shape.name(), "hull" | "box");
    let has_round = forms.iter().any(is_round);
    let least =
        if has_round { problem.terms.tolerance } else { LEAST_ERROR_SHARE * problem.diagonal };
    least_budget(
        &bound,
        expected,
        least,
        if ball.is_some() { Reproof::Needed } else { Reproof::Needless },
    )
}
