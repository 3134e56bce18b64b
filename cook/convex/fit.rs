//! Finds a shape for a part, and proves that it is within a tolerance of the art.
//!
//! A shape is held to the whole art and not to its own part of it, so it may reach into its neighbours.

use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::fitting::Placed;
use forge_geometry::{Mesh, Plane};
use glam::DVec3;

use super::form::{Form, Outline, Solidity};
use super::gauge::Gauge;
use super::hull::ConvexMesh;
use super::inset::{Inset, NOTABLE_SHARE};
use super::part::Part;
use super::primitives;
use super::problem::Problem;

/// An inset that has not reached the tolerance by then seldom does. By judgement, as the next is.
const INSET_STEPS: usize = 12;
const MOST_FAILED_PROOFS: usize = 2;
/// In tolerances. An inset can halve a depth at best.
const HOPELESS_DEPTH: f64 = 2.1;
/// Round shapes are tessellated to this share of the tolerance, which they then lose.
const SAG_SHARE: f64 = 0.05;

/// The part's shape, or a point at which none fits. It is remembered, so the tolerance must not change.
pub fn proven<'a>(problem: &Problem, part: &'a Part, tolerance: f64) -> &'a Result<Form, DVec3> {
    part.proven.get_or_init(|| fit(problem, part, problem.terms.solidity, tolerance))
}

pub fn fit(
    problem: &Problem,
    part: &Part,
    solidity: Solidity,
    tolerance: f64,
) -> Result<Form, DVec3> {
    let proof = Proof { problem, floors: part.floors(problem.terms.tolerance), tolerance };
    match solidity {
        Solidity::Hulls => proof.of_hull(part),
        _ => proof.of_primitive(&part.outline, solidity),
    }
}

pub struct Proof<'a> {
    pub problem: &'a Problem<'a>,
    /// Points of the floors that the shape must hold and not rise over.
    pub floors: Vec<DVec3>,
    pub tolerance: f64,
}

impl Proof<'_> {
    /// Insets the hull until its samples pass and then tries the proof, whose failure is one more sample.
    fn of_hull(&self, part: &Part) -> Result<Form, DVec3> {
        let mut inset = Inset::new(self.problem, part);
        let mut worst = part.bounds.centre();
        let mut failed_proofs = 0;
        for _ in 0..INSET_STEPS {
            let reading = inset.read(NOTABLE_SHARE * self.tolerance);
            worst = reading.air.first().map_or(worst, |witness| witness.point);
            if reading.error() <= 0.99 * self.tolerance && !reading.blocks_ball {
                if let Some(point) = self.unproven_rule(&inset.hull.mesh, 0.0) {
                    return Err(point);
                }
                let Some(point) = self.escape(&inset.hull.mesh, 0.0) else {
                    return Ok(Form::of_hull(inset.hull.mesh, part.outline.is_thickened));
                };
                worst = point;
                failed_proofs += 1;
                if failed_proofs > MOST_FAILED_PROOFS {
                    break;
                }
                inset.remember(point);
            } else if reading.phantom() > HOPELESS_DEPTH * self.tolerance
                || !inset.step(&reading, self.tolerance)
            {
                break;
            }
        }
        Err(self
            .problem
            .terms
            .passages
            .obstruction_by_solid(&inset.hull.mesh, 0.0)
            .unwrap_or(worst))
    }

    fn of_primitive(&self, outline: &Outline, solidity: Solidity) -> Result<Form, DVec3> {
        let mut first_failure = None;
        for placed in primitives::candidates(self.problem, &outline.mesh, solidity, self.tolerance)
        {
            match self.stray_of(&placed) {
                None => return Ok(primitives::form_of(placed, outline.is_thickened)),
                Some(point) => first_failure = first_failure.or(Some(point)),
            }
        }
        Err(first_failure.unwrap_or_default())
    }

    /// A point at which a primitive fails.
    pub fn stray_of(&self, placed: &Placed) -> Option<DVec3> {
        let rough = ConvexMesh::new(placed.tessellate(f64::MAX).0);
        let mut gauge = Gauge::of_depths(self.problem, &rough, self.tolerance);
        gauge.sample_vertices();
        if gauge.worst() == 0.0 {
            gauge.sweep(self.tolerance, self.tolerance);
        }
        gauge.into_witnesses().first().map(|witness| witness.point).or_else(|| {
            let (fine, sag) = placed.tessellate(SAG_SHARE * self.tolerance);
            self.unproven_rule(&fine, sag).or_else(|| self.escape(&fine, sag))
        })
    }

    /// A point at which a convex mesh stops the ball, makes a floor uneven or fills a known pocket. `sag` is
    /// how far the shape bulges out of the mesh.
    fn unproven_rule(&self, mesh: &Mesh, sag: f64) -> Option<DVec3> {
        let in_way = self.problem.terms.passages.obstruction_by_solid(mesh, sag);
        in_way
            .or_else(|| self.uneven_floor(mesh))
            .or_else(|| self.problem.pockets().held_by(mesh, self.tolerance - sag))
    }

    /// A point of the mesh that cannot be proven to be in the solid or near the art.
    fn escape(&self, mesh: &Mesh, sag: f64) -> Option<DVec3> {
        let art = self.problem.art;
        let limit = self.tolerance - sag;
        let exposure = Exposure::new(art.nudge(limit))
            .without_inside(art.solid().fillable())
            .without_unreachable(self.problem.reach(limit));
        first_escape(mesh.triangles(), art.outline(), &exposure, limit)
    }

    /// A point over a floor that the mesh holds, or one under it that it does not.
    fn uneven_floor(&self, mesh: &Mesh) -> Option<DVec3> {
        if self.floors.is_empty() {
            return None;
        }
        let planes: Vec<Plane> = mesh.triangles().map(|face| face.plane()).collect();
        let height =
            |point: DVec3| planes.iter().map(|it| it.height(point)).fold(f64::MIN, f64::max);
        let ridge = self.problem.ridge();
        let is_uneven = |over: &DVec3| {
            let is_sunk = height(*over - DVec3::Y * ridge) > ridge;
            is_sunk || (height(*over) < 0.0 && !self.problem.art.solid().contains(*over))
        };
        self.floors.iter().map(|&floor| floor + DVec3::Y * ridge).find(is_uneven)
    }
}

/// A box, capsule or sphere in place of the part's hull, if one is no worse and is proven within `tolerance`.
pub fn preferred(problem: &Problem, part: &Part, form: Form, tolerance: f64) -> Form {
    let Some(hull) = form.hull().filter(|_| problem.terms.preferred != Solidity::Hulls) else {
        return form;
    };
    let hull = ConvexMesh::new(hull.clone());
    let outside = part.outline.mesh.vertices.iter().map(|&corner| hull.distance_to(corner));
    let hull_error = outside.fold(primitives::sampled_depth(problem, &hull, f64::MAX), f64::max);
    let limit = hull_error.max(problem.exact()).min(tolerance);
    let proof = Proof { problem, floors: part.floors(problem.terms.tolerance), tolerance };
    let mut stand_ins = primitives::stand_ins(problem, &part.outline.mesh, limit).into_iter();
    let found = stand_ins.find(|(placed, _)| proof.stray_of(placed).is_none());
    found.map_or(form, |(placed, _)| primitives::form_of(placed, part.outline.is_thickened))
}

/// Whether the part's hull leaves its floors level, which no estimate of its error tells.
pub fn keeps_floors(problem: &Problem, part: &Part) -> bool {
    let tolerance = problem.terms.tolerance;
    let proof = Proof { problem, floors: part.floors(tolerance), tolerance };
    proof.uneven_floor(&part.outline.mesh).is_none()
}

/// A shape that holds the part, however it fits.
pub fn wrap(problem: &Problem, part: &Part) -> Form {
    let terms = &problem.terms;
    let tightest = primitives::tightest_box(&part.outline.mesh, terms.solidity, terms.may_turn);
    match tightest {
        Some(placed) => primitives::form_of(placed, part.outline.is_thickened),
        None => Form::of_hull(Inset::new(problem, part).hull.mesh, part.outline.is_thickened),
    }
}
