//! The settings of one node as the user gave them, and the one place where their conflicts are decided.

use std::num::NonZeroUsize;

use forge_asset::physics::BodyKind;
use forge_asset::{Stairs, Target, Tolerance};
use forge_geometry::solid::Inside;

use super::accuracy::{Budget, Goal};
use super::clearance::Clearance;
use super::levers::Levers;
use super::recipe::{ConvexLimits, Recipe};
use super::shape::{ShapeChoice, ShapeKey};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Asked {
    pub shape: ShapeChoice,
    pub tolerance: Tolerance,
    pub hulls: Option<NonZeroUsize>,
    pub spheres: Option<NonZeroUsize>,
    pub triangles: Option<usize>,
    pub max_hulls: Option<NonZeroUsize>,
    pub hull_vertices: Option<usize>,
    pub encloses: bool,
    pub clearance: Clearance,
    pub inside: Option<Inside>,
    pub stairs: Stairs,
    pub is_trigger: bool,
    pub merge: bool,
    pub body: BodyKind,
    /// It is a body apart from its prop, as a wheel is.
    pub is_own_body: bool,
    /// A robot's link gets new shapes even if its own pass their audit.
    pub replaces: bool,
    /// A budget of spring colliders, for a whole avatar.
    pub colliders: Option<usize>,
    pub levers: Levers,
}

impl Asked {
    /// Whether it can be done at all, so that a run can be refused before it reads a file.
    pub fn check(self, target: Target) -> Result<()> {
        self.resolve(target).map(drop)
    }

    pub(crate) fn resolve(self, target: Target) -> Result<Recipe> {
        let asked = if self.is_trigger { self.as_trigger() } else { self };
        asked.refuse_conflicts(target)?;
        let Self {
            tolerance, clearance, inside, stairs, is_trigger, merge, body, is_own_body, ..
        } = asked;
        let shape = match asked.shape {
            ShapeChoice::Auto if asked.triangles.is_some() => ShapeChoice::Mesh,
            shape => shape,
        };
        let parts = asked.hulls.map(Budget::Hulls).or(asked.spheres.map(Budget::Spheres));
        let budget = parts.or(asked.triangles.map(Budget::Triangles));
        let goal = Goal { tolerance, budget };
        let convex = ConvexLimits {
            most_parts: asked.max_hulls,
            most_vertices: asked.hull_vertices,
            encloses: asked.encloses,
        };
        let is_left_open = asked.shape == ShapeChoice::Auto && parts.is_none() && !asked.encloses;
        let is_for_walker = clearance.walker.is_some() && clearance.ball.is_none();
        Ok(Recipe {
            is_new_surface: is_for_walker && (merge || (is_left_open && target.takes_meshes())),
            shape,
            goal,
            clearance,
            convex,
            inside,
            stairs,
            is_trigger,
            merge,
            is_own_body,
            body,
            target,
        })
    }

    /// Whether it says what kind of collider to make, which an avatar otherwise does not get.
    pub(crate) fn names_a_shape(self) -> bool {
        self.shape_keys() != [ShapeKey::Shape(ShapeChoice::Auto)]
    }

    /// A trigger stops nothing, and goes where its art does.
    fn as_trigger(self) -> Self {
        Self {
            shape: if self.shape == ShapeChoice::Track { ShapeChoice::Auto } else { self.shape },
            clearance: Clearance::default(),
            stairs: Stairs::Steps,
            merge: false,
            body: BodyKind::Static,
            ..self
        }
    }

    fn refuse_conflicts(self, target: Target) -> Result<()> {
        if self.shape == ShapeChoice::Track && self.clearance.ball.is_none() {
            return Err(Error::TrackWithoutBall);
        }
        if self.stairs == Stairs::Ramp && self.clearance.walker.is_none() {
            return Err(Error::RampWithoutWalker);
        }
        let keys = self.shape_keys();
        if keys.iter().any(|&key| key.rivals(ShapeKey::Spheres)) && self.spheres.is_some() {
            return Err(Error::SpheresAndOtherShapes);
        }
        if self.spheres.is_some() && !target.takes_spheres() {
            return Err(Error::TargetTakesNoSphere(target));
        }
        if keys.iter().any(|one| keys.iter().any(|&other| one.contradicts(other))) {
            return Err(Error::MeshAndConvex);
        }
        let needs_mesh = self.merge || keys.iter().any(|key| key.implies_mesh());
        if needs_mesh && !target.takes_meshes_if_asked() {
            return Err(Error::TargetTakesNoMesh(target));
        }
        Ok(())
    }

    fn shape_keys(self) -> Vec<ShapeKey> {
        let keys = [
            Some(ShapeKey::Shape(self.shape)),
            self.hulls.map(|_| ShapeKey::Hulls),
            self.spheres.map(|_| ShapeKey::Spheres),
            self.encloses.then_some(ShapeKey::Enclose),
            self.triangles.map(|_| ShapeKey::Triangles),
        ];
        keys.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(asked: Asked) -> Result<Recipe> {
        asked.resolve(Target::Gltf)
    }

    #[test]
    fn a_budget_seeks_the_least_error_unless_a_tolerance_is_given() {
        let asked = Asked { triangles: Some(100), ..Asked::default() };
        let recipe = resolved(asked).unwrap();
        assert_eq!((recipe.shape, recipe.goal.triangles()), (ShapeChoice::Mesh, Some(100)));
        assert!(recipe.goal.seeks_least_error());
        let tolerance = Tolerance(Some(forge_asset::Length::Metres(0.01)));
        assert!(!resolved(Asked { tolerance, ..asked }).unwrap().goal.seeks_least_error());
    }

    #[test]
    fn keys_that_contradict_are_refused_side_by_side_and_give_way_in_layers() {
        let hulls = Asked { hulls: NonZeroUsize::new(4), ..Asked::default() };
        assert!(matches!(
            resolved(Asked { triangles: Some(100), ..hulls }),
            Err(Error::MeshAndConvex)
        ));
        assert!(matches!(
            resolved(Asked { shape: ShapeChoice::Mesh, ..hulls }),
            Err(Error::MeshAndConvex)
        ));
        assert!(resolved(Asked { merge: true, ..hulls }).is_ok());
        assert!(
            ShapeKey::Triangles.gives_way_to(ShapeKey::Hulls)
                && ShapeKey::Merge.gives_way_to(ShapeKey::Hulls)
        );
        assert!(!ShapeKey::Hulls.gives_way_to(ShapeKey::Merge));
    }

    #[test]
    fn a_trigger_has_no_clearance_and_no_body_of_its_own() {
        let clearance = Clearance { ball: Some(0.1), walker: None };
        let asked =
            Asked { is_trigger: true, clearance, body: BodyKind::Dynamic, ..Asked::default() };
        let recipe = resolved(asked).unwrap();
        assert!(recipe.clearance.is_empty() && recipe.body == BodyKind::Static);
    }

    #[test]
    fn an_engine_without_mesh_colliders_refuses_a_merge() {
        let merged = Asked { merge: true, ..Asked::default() };
        assert!(matches!(
            merged.check(Target::Mujoco),
            Err(Error::TargetTakesNoMesh(Target::Mujoco))
        ));
    }
}
