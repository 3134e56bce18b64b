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
//! | Ways that went shut or open for the walker | `testbed`, `mending` |
//! | Convex pieces, for an engine that takes no mesh | `slabs` |

mod contraction;
mod cover;
mod demands;
mod faces;
mod mending;
mod reduction;
mod slabs;
mod targets;
mod testbed;

use std::sync::Arc;

use forge_asset::Shape;
use forge_geometry::Transform;

use crate::error::{Error, Result};
use crate::goal::{LEAST_ERROR_SHARE, rounded_up};
use crate::plan::{Job, Shapes};
use crate::remark::{Miss, Note, Shortfall};
use demands::Limits;
pub use demands::{Demand, of_level, of_open_sides};
pub use mending::{MOST_ROUNDS, Mender, Mends, TIDIED_ROUNDS};
use reduction::Reduction;
pub use slabs::Slabs;
pub use testbed::{Outcome, Places, Testbed, shortfall};

/// The count of faces falls with about this power of the tolerance, from 1 on a smooth surface to 2 where islands vanish.
const COUNT_EXPONENT: f64 = 1.5;
/// The least and the most that the tolerance grows by at a time, toward a budget. The first is the precision of the error.
const GROWTH: [f64; 2] = [1.08, 2.0];
/// In diagonals. No budget that is worth asking for leaves a level nearer than this.
const FIRST_SHARE: f64 = 5e-4;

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
    let mut outcome: Option<Outcome> = None;
    for round in 0..=MOST_ROUNDS {
        while reduction.count() > most && tolerance < diagonal {
            let growth = libm::pow(reduction.count() as f64 / most as f64, 0.5 / COUNT_EXPONENT);
            tolerance *= growth.clamp(GROWTH[0], GROWTH[1]);
            reduction.loosen(Limits::for_budget(tolerance, walker));
            reduction.run(most);
        }
        let Some(testbed) = testbed else { break };
        let found = testbed.try_mesh((reduction.mesh(), job.to_world), tolerance, outcome.as_ref());
        let faults = &outcome.insert(found).faults;
        if faults.is_empty() || round == MOST_ROUNDS || !reduction.limits().keeps_ways {
            break;
        }
        let mender = Mender::new(testbed, job, job.to_world);
        let mut mends = Mends::default();
        faults.iter().for_each(|fault| mender.mend(fault, round, &mut mends));
        reduction.mend(mends, round);
    }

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
    let shortfall = match shortfall(outcome.iter().flat_map(|it| &it.faults), &job.recipe) {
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
