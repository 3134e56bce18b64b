//! Upper bounds on the error of convex shapes, measured as an audit would.

use forge_asset::measure::{Collision, Scope};
use forge_geometry::Art;
use forge_geometry::distance::{Exposure, Farthest, first_escape};
use glam::DVec3;

use super::form::Form;
use super::hull::ConvexMesh;
use super::part::Part;
use super::problem::Problem;
use super::skin::WELDED_ERROR;
use super::survey::uneven_floor;
use crate::goal::{LEAST_ERROR_SHARE, PROVEN_SHARE, Reproof, least_budget};

/// Of the tolerance: what a part on its own may use. The rest lets an audit finish its own proof.
const USABLE_SHARE: f64 = 0.99;
/// Round shapes are tessellated to this share of the tolerance, which they then lose.
const SAG_SHARE: f64 = 0.02;
/// Samples seldom miss more of an error than this, and a guess that is too low costs a second proof.
const UNDERESTIMATE: f64 = 1.25;

#[derive(Clone)]
pub struct Proven {
    pub forms: Vec<Form>,
    /// An upper bound.
    pub error: f64,
}

impl Proven {
    /// With the least error that can be recorded. See [`least_budget`].
    pub fn of(art: &Art, forms: Vec<Form>, ball: Option<f64>, expected: f64) -> Option<Self> {
        let least = LEAST_ERROR_SHARE * art.surface.bounds().diagonal();
        let reproof = if ball.is_some() { Reproof::Needed } else { Reproof::Needless };
        let bound = |budget: f64| Some(measure(art, &forms, ball, budget)?.bound);
        Some(Self { error: least_budget(&bound, UNDERESTIMATE * expected, least, reproof)?, forms })
    }

    /// `None` unless the shapes hold the tolerance.
    pub fn within(art: &Art, forms: Vec<Form>, ball: Option<f64>, tolerance: f64) -> Option<Self> {
        let budget = PROVEN_SHARE * tolerance;
        let error = measure(art, &forms, ball, budget)?.bound;
        (error <= budget).then_some(Self { forms, error })
    }
}

/// Fine enough to be judged against `budget`.
pub fn collision(forms: &[Form], budget: f64) -> Collision {
    Collision::of(forms.iter().map(|form| (&form.shape, form.placement())), budget)
}

/// The worst of `phantom`, `missing` and `filled`. The last is measured only if the first is within `budget`.
fn measure(art: &Art, forms: &[Form], ball: Option<f64>, budget: f64) -> Option<Farthest> {
    collision(forms, budget).error(art, Scope { ball, ..Scope::everywhere(budget) })
}

/// A point at which a part's shape makes a floor uneven or stops the ball.
pub fn broken_rule(problem: &Problem, part: &Part, form: &Form, tolerance: f64) -> Option<DVec3> {
    let (mesh, sag) = form.tessellated(SAG_SHARE * tolerance);
    let floors = Vec::from_iter(part.cells.iter().flat_map(|cell| &cell.floors).copied());
    let in_way = problem.terms.passages.obstruction_by_solid(&mesh, sag);
    in_way.or_else(|| uneven_floor(problem, &ConvexMesh::new(mesh), &floors))
}

/// A point at which one shape cannot be proven to hold the tolerance, whatever its neighbours are. If no part has one, their
/// union holds it: each point of the art is near its own part's shape, and each point of air in a shape is near some art.
pub fn flaw(problem: &Problem, part: &Part, form: &Form, tolerance: f64) -> Option<DVec3> {
    let art = problem.art;
    let asymmetry = problem.mirror.as_ref().map_or(0.0, |mirror| mirror.asymmetry);
    let limit = USABLE_SHARE * tolerance - asymmetry - WELDED_ERROR * problem.fineness;

    let left_out = || {
        // A primitive is made round all of its part.
        let hull = ConvexMesh::new(form.hull()?.clone());
        let mut corners = part.cells.iter().flat_map(|cell| &cell.corners).copied();
        corners.find(|&corner| hull.distance_to(corner) > limit)
    };
    let on_faces = || {
        let (mesh, sag) = form.tessellated(SAG_SHARE * tolerance);
        let exposure = Exposure::new(art.nudge(limit)).without_inside(art.solid().fillable());
        first_escape(
            mesh.triangles(),
            art.outline(),
            &exposure.without_unreachable(problem.reach(limit)),
            limit - sag,
        )
    };
    let within = || {
        let known = Farthest {
            bound: 0.999 * limit,
            reached: 0.99 * limit,
            point: DVec3::ZERO,
            patches: 0,
        };
        let scope = Scope { ball: problem.terms.ball, ..Scope::everywhere(limit) };
        let found = collision(std::slice::from_ref(form), limit).filled(art, scope, Some(known))?;
        (found.bound > limit).then_some(found.point)
    };
    let found = broken_rule(problem, part, form, tolerance)
        .or_else(left_out)
        .or_else(on_faces)
        .or_else(within)?;
    Some(problem.mirror.as_ref().map_or(found, |mirror| mirror.folded(found)))
}
