//! A new surface for a level: a few triangles that are near everything that can be touched, with none of the art's topology.
//!
//! In: the sides of the art that can be met. Out: a triangle soup such that each of those sides lies within its limit of faces that
//! look its way, and each face lies within the tolerance of the art.
//!
//! Production art is thousands of open islands that overlap, and a simplifier that keeps topology can lose none of them. This
//! one contracts pairs of vertices whether or not an edge joins them (Garland and Heckbert 1997), as Liu, Zhang and Yuksel 2025 do
//! ("Simplifying textured triangle meshes in the wild"), and drops faces that others stand in for. It departs from both in that a contraction is made only once it is
//! proven, and in that any face of the level may cover a side. So a bolt shrinks to nothing, since the wall behind it covers it.
//! A vertex moves only onto another, which keeps planes and corners exact.
//!
//! | Step | Module |
//! | --- | --- |
//! | What each side demands, and the limits for a tolerance | `demands` |
//! | The faces, with the demands that each covers | `faces` |
//! | Where a vertex might go, cheapest first | `targets` |
//! | Whether it may | `contraction`, `cover` |
//! | Passes of contractions, to a tolerance or a budget | `reduction` |
//! | Ways that went shut or open for the walker | `mending` |
//! | Convex pieces, for an engine that takes no mesh | `slabs` |

mod contraction;
mod cover;
mod demands;
mod faces;
mod mending;
mod reduction;
mod slabs;
mod targets;

use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_geometry::{Mesh, Transform};

use crate::error::{Error, Result};
use crate::goal::{LEAST_ERROR_SHARE, rounded_up};
use crate::plan::{Job, Shapes};
use crate::remark::{Miss, Note, Shortfall};
use demands::{Demand, Limits};
pub use demands::{of_level, of_open_sides};
use mending::Outcome;
pub use mending::Testbed;
use reduction::Reduction;

/// The count of faces falls with about this power of the tolerance, from 1 on a smooth surface to 2 where islands vanish.
const COUNT_EXPONENT: f64 = 1.5;
/// The least and the most that the tolerance grows by at a time, toward a budget. The first is the precision of the error.
const GROWTH: [f64; 2] = [1.08, 2.0];
/// In diagonals. No budget that is worth asking for leaves a level nearer than this.
const FIRST_SHARE: f64 = 5e-4;

/// Mending makes new faces, which may have faults of their own. Production levels are sound after two to four rounds. From the
/// second number on, what is put back is left as it is drawn.
const MOST_ROUNDS: usize = 8;
const TIDIED_ROUNDS: usize = 3;

/// Of the tolerance, and at most in metres: the thickness of a slab. A thicker one would narrow the ways behind it.
const THICKNESS_SHARE: f64 = 0.25;
const MOST_THICKNESS: f64 = 0.003;

/// Within the job's tolerance.
pub fn cook_as_slabs(
    job: &Job,
    demands: &[Demand],
    testbed: Option<&Testbed>,
    most_vertices: usize,
) -> Shapes {
    let thickness = (THICKNESS_SHARE * job.tolerance).min(MOST_THICKNESS);
    let limits = Limits::within(job.tolerance - 1.1 * thickness, job.recipe.clearance.walker);
    let mut reduction = Reduction::new(job, demands, Limits { berth: thickness, ..limits });
    reduction.run(0);
    let slabs = |reduction: &Reduction| {
        slabs::slabs(&reduction.mesh(), job.ups[0], thickness, most_vertices, reduction.passages())
    };
    let outcome = try_and_mend(&mut reduction, testbed, |reduction| {
        let mut together = Mesh::default();
        slabs(reduction).iter().for_each(|slab| together.append(slab));
        (together, job.tolerance)
    });
    let hulls = slabs(&reduction).into_iter().map(|slab| Hull::of(Arc::new(job.space.leave(slab))));
    let placed =
        hulls.filter(|it| !it.is_flat).map(|it| (Shape::Hull(Arc::new(it)), Transform::IDENTITY));
    Shapes {
        placed: placed.collect(),
        notes: vec![Note::Slabs],
        shortfall: outcome.shortfall(job),
        error: None,
    }
}

/// With a `testbed`, the walker's ways are kept by trying them, as well as by the job's passages and pinches.
pub fn cook(job: &Job, demands: &[Demand], testbed: Option<&Testbed>) -> Result<Shapes> {
    let goal = job.recipe.goal;
    let walker = job.recipe.clearance.walker;
    let diagonal = job.art.surface.bounds().diagonal();
    let aim = goal.triangles().filter(|_| goal.seeks_least_error());
    let mut tolerance = match aim {
        Some(most) if demands.len() <= most => LEAST_ERROR_SHARE * diagonal,
        Some(_) => FIRST_SHARE * diagonal,
        None => job.tolerance,
    };
    let mut reduction = Reduction::new(job, demands, Limits::within(tolerance, walker));
    reduction.run(aim.unwrap_or(0));

    let most = goal.triangles().unwrap_or(usize::MAX);
    let outcome = try_and_mend(&mut reduction, testbed, |reduction| {
        while reduction.count() > most && tolerance < diagonal {
            let growth = libm::pow(reduction.count() as f64 / most as f64, 0.5 / COUNT_EXPONENT);
            tolerance *= growth.clamp(GROWTH[0], GROWTH[1]);
            reduction.loosen(Limits::for_budget(tolerance, walker));
            reduction.run(most);
        }
        (reduction.mesh(), tolerance)
    });

    let mesh = reduction.mesh();
    let count = mesh.faces.len();
    if count == 0 {
        return Err(Error::TooSmallForVolume);
    }
    let limits = reduction.limits();
    let loses_floors = walker.is_some_and(|walker| limits.floor > walker.floor_tolerance())
        && demands.iter().any(Demand::is_floor);
    let miss = Miss::of(tolerance, job.tolerance).filter(|_| aim.is_none());
    let may_sink = walker.is_some_and(|walker| limits.missing > walker.play());
    let shortfall = match outcome.shortfall(job) {
        _ if count > most => Some(Shortfall::TooFewTriangles { count }),
        _ if loses_floors => Some(Shortfall::FloorsOverBudget { count }),
        of_walker => of_walker.or(miss.map(|miss| Shortfall::Triangles { count, miss })),
    };
    Ok(Shapes {
        placed: vec![(Shape::Mesh(Arc::new(job.space.leave(mesh))), Transform::IDENTITY)],
        error: aim.map(|_| rounded_up(tolerance)),
        notes: Vec::from_iter(may_sink.then_some(Note::WalkerMaySink { triangles: most })),
        shortfall,
    })
}

/// What the last trial found. `finish` comes before each trial, and gives the collider and the tolerance that it holds.
fn try_and_mend(
    reduction: &mut Reduction,
    testbed: Option<&Testbed>,
    mut finish: impl FnMut(&mut Reduction) -> (Mesh, f64),
) -> Outcome {
    let mut outcome: Option<Outcome> = None;
    for round in 0..=MOST_ROUNDS {
        let (collider, tolerance) = finish(reduction);
        let Some(testbed) = testbed else { break };
        let found = testbed.try_out(collider, tolerance, outcome.as_ref());
        let mends = std::mem::take(&mut outcome.insert(found).mends);
        if round == MOST_ROUNDS || !reduction.limits().keeps_ways || !reduction.mend(mends) {
            break;
        }
        if round < TIDIED_ROUNDS {
            reduction.tidy();
        }
    }
    outcome.unwrap_or_default()
}
