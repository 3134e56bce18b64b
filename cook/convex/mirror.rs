//! The upright plane in which art is its own mirror image.
//!
//! Only the half in front of it is searched. A part of that half either has a *twin* behind the mirror, or *spans* the
//! mirror and is its own image. So symmetric art gets symmetric parts, in half the time.

use forge_geometry::distance::{Exposure, Precision, directed_hausdorff};
use forge_geometry::{Plane, Surface, Triangle};
use glam::{DMat3, DQuat, DVec3};

use super::form::Form;
use super::parameters::TUNED;
use super::problem::Problem;

pub struct Mirror {
    pub plane: Plane,
    /// A bound on how far the art is from its image.
    pub asymmetry: f64,
}

impl Mirror {
    /// The first that there is, across the art's own X, Z or Y. A ball's passages need not be symmetric, and an
    /// image of an enclosing hull need not enclose, so those get none.
    pub fn of(problem: &Problem) -> Option<Self> {
        if problem.terms.encloses || problem.terms.ball.is_some() {
            return None;
        }
        let is_upright =
            |axis: &DVec3| problem.grounds.iter().all(|it| it.plane.normal.dot(*axis).abs() < 1e-6);
        [DVec3::X, DVec3::Z, DVec3::Y]
            .into_iter()
            .filter(is_upright)
            .find_map(|axis| Self::across(problem, axis))
    }

    fn across(problem: &Problem, axis: DVec3) -> Option<Self> {
        let art = problem.art.outline();
        let budget = TUNED.asymmetry * problem.fineness;
        let mirror = Self { plane: Plane::through(art.bounds().centre(), axis), asymmetry: 0.0 };
        if art.bounds().size().dot(axis) < problem.fineness {
            return None;
        }

        // A room may be the image of a block, so the solid must have its own.
        if ![art, problem.art.solid().fillable()]
            .into_iter()
            .all(|surface| mirror.seems_to_map(surface, budget))
        {
            return None;
        }

        let images = Vec::from_iter(
            art.triangles().iter().map(|face| Triangle(face.0.map(|it| mirror.image(it)))),
        );
        // A hundredth of this is as near as the bound need come.
        let precision = Precision { budget: 10.0 * budget, slack: 0.0 };
        let asymmetry = directed_hausdorff(&images, art, &Exposure::ALL, precision).bound;
        (asymmetry <= budget).then_some(Self { asymmetry, ..mirror })
    }

    /// Whether a corner and the middle of each face have their images near the surface.
    fn seems_to_map(&self, surface: &Surface, budget: f64) -> bool {
        let mut hint = 0;
        let mut is_near = |point: DVec3, radius: f64| {
            surface.beneath(self.image(point), hint, radius).map(|near| hint = near.slot).is_some()
        };
        surface
            .triangles()
            .iter()
            .all(|face| is_near(face.0[0], budget / 4.0) && is_near(face.centre(), budget))
    }

    pub fn image(&self, point: DVec3) -> DVec3 {
        point - self.plane.normal * (2.0 * self.plane.height(point))
    }

    /// The point, or its image if it is behind the mirror.
    pub fn folded(&self, point: DVec3) -> DVec3 {
        if self.plane.height(point) < 0.0 { self.image(point) } else { point }
    }

    pub fn twin(&self, problem: &Problem, form: &Form) -> Option<Form> {
        if let Some(hull) = form.hull() {
            let images = Vec::from_iter(hull.vertices.iter().map(|&vertex| self.image(vertex)));
            return Form::of_points(problem, &images, form.is_thickened);
        }
        // A primitive is symmetric in its own axes, so a second reflection there makes its frame a rotation again.
        let reflection = DMat3::from_diagonal(1.0 - 2.0 * self.plane.normal);
        let turned = reflection * DMat3::from_quat(form.rotation) * reflection;
        Some(Form {
            centre: self.image(form.centre),
            rotation: DQuat::from_mat3(&turned),
            ..form.clone()
        })
    }
}
