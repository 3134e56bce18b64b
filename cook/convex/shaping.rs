//! Gives parts their shapes.

use forge_geometry::fitting::Placed;
use glam::DVec3;
use rayon::prelude::*;

use super::clearance::blocks_ball;
use super::fitting::Fitting;
use super::form::{Form, Outline, Solidity};
use super::hull::ConvexMesh;
use super::parameters::TUNED;
use super::part::{Part, Parts};
use super::primitives;
use super::problem::Problem;
use super::proof::flaw;
use super::survey::Survey;

/// A later hull has a lower mean error, and is taken for this much more at its worst.
const LATER_MARGIN: f64 = 1.02;
/// In tolerances: what a part that is proven on its own aims at, and the sampled error at which it is put to the proof.
const AIM: f64 = 0.88;
const WORTH_PROVING: f64 = 0.96;
/// Such a part takes at least this many steps, for its mean error, and is proven at most this often.
const LEAST_STEPS: usize = 3;
const MOST_PROOFS: usize = 2;

enum Shaping<'a> {
    Primitive(Form, f64),
    Hull(Box<Fitting<'a>>),
}

/// The shape of each part that has one, and the worst error that was sampled.
pub struct Shaped<'a> {
    pub forms: Vec<(&'a Part<'a>, Form)>,
    pub sampled: f64,
}

/// With the least error that can be found. The parts share one limit, which is always a little under the worst of them. So
/// the worst are drawn in, and the others are free to lower their mean.
pub fn least_error<'a>(problem: &'a Problem<'a>, parts: &'a Parts<'a>) -> Shaped<'a> {
    let started = |part: &'a std::sync::Arc<Part<'a>>| Some((&**part, Shaping::of(problem, part)?));
    let mut shapings: Vec<(&Part, Shaping)> = parts.par_iter().filter_map(started).collect();
    let least_worst = |(_, shaping): &(&Part, Shaping)| match shaping {
        Shaping::Primitive(_, error) => *error,
        Shaping::Hull(fitting) => fitting.least_worst(),
    };

    let [first, last] = TUNED.limit_shares;
    for step in 0..TUNED.fitting_steps {
        let share = first + (last - first) * step as f64 / TUNED.fitting_steps as f64;
        let limit = share * shapings.iter().map(least_worst).fold(0.0, f64::max);
        shapings.par_iter_mut().for_each(|(_, shaping)| {
            if let Shaping::Hull(fitting) = shaping {
                fitting.step(limit);
            }
        });
    }

    let sampled = shapings.iter().map(least_worst).fold(0.0, f64::max);
    let form = |(part, shaping): (&'a Part<'a>, Shaping)| match shaping {
        Shaping::Primitive(form, _) => Some((part, form)),
        Shaping::Hull(fitting) => Some((part, fitting.form(LATER_MARGIN * sampled)?)),
    };
    Shaped { forms: shapings.into_iter().filter_map(form).collect(), sampled }
}

/// A shape that is proven on its own to hold the tolerance, or else a point at which the part fails.
pub fn within(problem: &Problem, part: &Part, tolerance: f64) -> Result<Form, DVec3> {
    let proven = |form: Form| flaw(problem, part, &form, tolerance).map_or(Ok(form), Err);
    let mut fitting = match Shaping::of(problem, part).ok_or(part.worst_air(problem))? {
        Shaping::Primitive(form, _) => return proven(form),
        Shaping::Hull(fitting) => fitting,
    };

    let mut failure = part.worst_air(problem);
    let mut proofs = 0;
    for step in 0..=TUNED.fitting_steps {
        if step >= LEAST_STEPS && fitting.least_worst() <= WORTH_PROVING * tolerance {
            match proven(fitting.form(WORTH_PROVING * tolerance).ok_or(failure)?) {
                Ok(form) => return Ok(form),
                Err(point) => failure = point,
            }
            proofs += 1;
            if proofs == MOST_PROOFS {
                break;
            }
            fitting.remember(failure);
        }
        fitting.step(AIM * tolerance);
    }
    Err(failure)
}

/// A shape that holds the part, however it fits and whatever it blocks.
pub fn wrap(problem: &Problem, part: &Part) -> Option<Form> {
    let terms = &problem.terms;
    let Outline { mesh, is_thickened } = outline(problem, part)?;
    match primitives::tightest_box(&mesh, terms.solidity, terms.may_turn) {
        Some(placed) => Some(Form::of_primitive(placed, is_thickened)),
        None => Form::of_points(
            problem,
            &problem.outline(&mesh.vertices, DVec3::Y, terms.most_vertices)?.mesh.vertices,
            is_thickened,
        ),
    }
}

/// The form, and its twin if the part has one.
pub fn with_twin(problem: &Problem, part: &Part, form: Form) -> impl Iterator<Item = Form> + use<> {
    let twin = problem
        .mirror
        .as_ref()
        .filter(|_| !part.spans)
        .and_then(|mirror| mirror.twin(problem, &form));
    [Some(form), twin].into_iter().flatten()
}

/// The hull of all that the part holds.
pub fn outline(problem: &Problem, part: &Part) -> Option<Outline> {
    let corners = part.cells.iter().flat_map(|cell| &cell.corners).copied().collect();
    let front = part.cells.iter().map(|cell| cell.front).sum();
    problem.outline(&problem.completed(corners, part.spans), front, usize::MAX)
}

impl<'a> Shaping<'a> {
    /// `None` if the ball's passages leave nothing of it.
    fn of(problem: &'a Problem<'a>, part: &Part) -> Option<Self> {
        let outline = outline(problem, part)?;
        // A primitive cannot be cut back.
        let unless_blocking = |placed: Placed, error: f64| {
            let is_clear = !blocks_ball(
                problem.terms.passages,
                &ConvexMesh::new(primitives::rough_mesh(&placed)),
            );
            is_clear
                .then(|| Self::Primitive(Form::of_primitive(placed, outline.is_thickened), error))
        };
        if problem.terms.solidity != Solidity::Hulls {
            let survey =
                Survey { known: &part.witnesses, ..Survey::new(problem, &problem.thorough) };
            let (placed, misfit, _) = survey.best_primitive(&outline)?;
            return unless_blocking(placed, misfit.worst);
        }

        let is_exact = part.misfit.worst <= problem.exact();
        let stand_in =
            part.round.or_else(|| primitives::as_box(problem, &outline.mesh).filter(|_| is_exact));
        let hull = || Some(Self::Hull(Box::new(Fitting::new(problem, part, &outline)?)));
        stand_in.and_then(|placed| unless_blocking(placed, 0.0)).or_else(hull)
    }
}
