//! Approximate convex decomposition.
//!
//! In: art, with its solid and its air. Out: convex shapes whose union is within a proven error of it.
//!
//! The art's `skin` is cut by planes into `cell`s, and cells are gathered into `part`s, each of which gets one shape. The
//! search is top-down and then bottom-up, as in CoACD (Wei et al. 2022), and departs from it thus:
//!
//! - It lowers the mean error, and most over level art, as well as the worst (`objective`).
//! - Cuts follow the art's own faces where it has flat ones (`planes`), and are chosen greedily, with no tree search.
//!   Merging and local search repair what greed gets wrong.
//! - A shape is held to the whole art, not to its own part, so shapes may overlap.
//! - A hull runs through the art's surface and not round it, which can halve its error.
//! - Samples only steer (`gauge`, `spokes`, `survey`). Every error that is reported is an upper bound.
//!
//! | Step | Modules |
//! | --- | --- |
//! | The art, and every number that steers | `problem`, `skin`, `mirror`, `ground`, `parameters` |
//! | Parts for each number of them | `ladder`, by `cutting`, `merging` and `refining` |
//! | The number that a budget or a tolerance asks for | `stopping` |
//! | A shape for each part | `shaping`, by `fitting`, `primitives`, `enclose` and `clearance` |
//! | The bound | `proof` |

mod cell;
mod clearance;
mod cutting;
mod enclose;
mod fitting;
mod form;
mod gauge;
mod ground;
mod hull;
mod ladder;
mod merging;
mod mirror;
mod objective;
mod parameters;
mod part;
mod patches;
mod planes;
mod primitives;
mod problem;
mod proof;
mod refining;
mod shaping;
mod single;
mod sketch;
mod skin;
mod spokes;
mod stopping;
mod supports;
mod survey;
mod terms;
mod vertex;
mod wheels;

use forge_geometry::Art;

use ladder::Ladder;
use mirror::Mirror;
use problem::Problem;

pub use form::{Form, Solidity};
pub use proof::{Proven, collision};
pub use single::single;
pub use terms::Terms;
pub use wheels::wheels;

/// A search that cannot hold its tolerance leaves the best that it finds with this many parts.
const FALLBACK_PARTS: usize = 8;

/// The least error with at most `most` shapes. If so few cannot let the ball pass, it is one shape that does not.
pub fn within_budget(art: &Art, terms: Terms, most: usize) -> Option<Proven> {
    search(art, terms, |ladder| ladder.best_or_blocking(most))
}

/// As few shapes, up to `most`, as are near enough for a prop that moves.
pub fn near_enough(art: &Art, terms: Terms, most: usize) -> Option<Proven> {
    search(art, terms, |ladder| {
        let count = ladder.near_enough(most);
        ladder.best_or_blocking(count)
    })
}

/// The fewest shapes that hold the terms' tolerance. Where that is more than `most`, or more than any engine could use, it is
/// the best that are few enough, and their error is over the tolerance.
pub fn within_tolerance(art: &Art, terms: Terms, most: Option<usize>) -> Option<Proven> {
    search(art, terms, |ladder| {
        let holding = ladder.fewest_within(terms.tolerance?, most.unwrap_or(usize::MAX));
        holding.or_else(|| ladder.best_or_blocking(most.unwrap_or(FALLBACK_PARTS)))
    })
}

/// The proven error with at most each of `counts` shapes, from one search. It is `None` where the ball cannot pass.
pub fn curve(art: &Art, terms: Terms, counts: &[usize]) -> Vec<Option<f64>> {
    let errors = |ladder: &mut Ladder| {
        Some(counts.iter().map(|&count| Some(ladder.best(count)?.error)).collect())
    };
    search(art, terms, errors).unwrap_or_default()
}

/// `None` if the art has no extent.
fn search<T>(art: &Art, terms: Terms, stop: impl FnOnce(&mut Ladder) -> Option<T>) -> Option<T> {
    let mut problem = Problem::new(art, terms);
    problem.mirror = Mirror::of(&problem);
    problem.spokes = spokes::spokes(art);
    let groups = skin::groups(&problem);
    stop(&mut Ladder::new(&problem, &groups)?)
}
