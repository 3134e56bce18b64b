//! One shape for all of the art.

use std::sync::Arc;

use forge_geometry::Art;

use super::cell::Cell;
use super::form::{Form, Solidity};
use super::gauge::Gauge;
use super::hull::ConvexMesh;
use super::part::Part;
use super::primitives;
use super::problem::Problem;
use super::proof::{Proven, broken_rule};
use super::survey::Survey;
use super::terms::Terms;
use super::{shaping, skin};

/// In tolerances: no fit mends a greater estimate.
const HOPELESS: f64 = 2.0;
/// Of the tolerance: how far a round shape may be sunk into the art.
const SUNK_SHARE: f64 = 0.9;
/// The first estimate is from about this many. The hull of some of convex art lies within it, so none is taken for hopeless.
const SURVEYED_TRIANGLES: usize = 8192;

/// A primitive of the kinds that `primitives` allows, or else a hull, if either holds the tolerance.
pub fn single(art: &Art, terms: Terms, primitives: Solidity) -> Option<Form> {
    let tolerance = terms.tolerance?;
    let problem = Problem::new(art, Terms { solidity: Solidity::Hulls, ..terms });
    let triangles = art.surface.triangles();
    let some = triangles.iter().step_by(triangles.len() / SURVEYED_TRIANGLES + 1);
    let corners = Vec::from_iter(some.flat_map(|triangle| triangle.0));
    if Survey::new(&problem, &problem.rough).of(&corners)?.0.worst > HOPELESS * tolerance {
        return None;
    }

    let groups = skin::groups(&problem);
    let cells = groups.iter().map(|group| Arc::new(Cell::of_group(&problem, group)));
    let whole = Part::new(&problem, cells.collect(), false, &[])?;
    let outline = shaping::outline(&problem, &whole).filter(|outline| !outline.is_thickened)?;

    let sunk = if terms.encloses { 0.0 } else { SUNK_SHARE * tolerance };
    let holds = |form: Form| {
        let shape = ConvexMesh::new(form.tessellated(f64::MAX).0);
        let mut gauge = Gauge::new(&problem, &shape, tolerance, None);
        gauge.sample_vertices();
        gauge.sample_edges();
        whole.witnesses.iter().for_each(|witness| _ = gauge.sample(witness.point));
        let is_likely =
            gauge.worst() == 0.0 && broken_rule(&problem, &whole, &form, tolerance).is_none();
        is_likely.then(|| Proven::within(art, vec![form], terms.ball, tolerance))??.forms.pop()
    };
    let candidates = primitives::candidates(&problem, &outline.mesh, primitives, sunk);
    let primitive =
        candidates.into_iter().find_map(|placed| holds(Form::of_primitive(placed, false)));
    let is_hopeful = whole.misfit.worst <= HOPELESS * tolerance;
    primitive.or_else(|| is_hopeful.then(|| shaping::within(&problem, &whole, tolerance).ok())?)
}
