//! What a cook is asked to make.

use std::num::NonZeroUsize;

use forge_asset::physics::BodyKind;
use forge_asset::{Provenance, Stairs, Target, Tolerance, Walker};
use forge_geometry::solid::Inside;
use serde::Deserialize;

use crate::avatar::Levers;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeChoice {
    #[default]
    Auto,
    Mesh,
    Convex,
    Primitive,
    Track,
    Bones,
}

impl ShapeChoice {
    pub fn is_mesh(self) -> bool {
        matches!(self, Self::Mesh | Self::Track)
    }

    pub fn is_convex(self) -> bool {
        matches!(self, Self::Convex | Self::Primitive)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Recipe {
    pub shape: ShapeChoice,
    pub tolerance: Tolerance,
    /// A radius, in metres.
    pub ball: Option<f64>,
    pub walker: Option<Walker>,
    pub inside: Option<Inside>,
    pub stairs: Stairs,
    pub is_trigger: bool,
    pub merge: bool,
    pub body: BodyKind,
    /// A cap for each mesh, which fails the cook if it defeats the tolerance.
    pub max_hulls: Option<NonZeroUsize>,
    /// A budget of convex parts, for a whole body.
    pub hulls: Option<NonZeroUsize>,
    /// A budget of triangles, for a mesh.
    pub triangles: Option<usize>,
    pub hull_vertices: Option<usize>,
    /// No art may stick out of convex parts.
    pub encloses: bool,
    /// A robot's link gets new shapes even if its own pass their audit.
    pub replaces: bool,
    /// A budget of spring colliders, for a whole avatar.
    pub colliders: Option<usize>,
    pub levers: Levers,
    pub target: Target,
}

impl Recipe {
    pub fn check(&self) -> Result<()> {
        if self.shape == ShapeChoice::Track && self.ball.is_none() {
            return Err(Error::TrackWithoutBall);
        }
        if self.stairs == Stairs::Ramp && self.walker.is_none() {
            return Err(Error::RampWithoutWalker);
        }
        let asks_for_mesh = self.merge || self.shape.is_mesh() || self.triangles.is_some();
        let asks_for_convex = self.shape.is_convex() || self.implies_convex();
        if (self.triangles.is_some() && asks_for_convex)
            || (self.shape.is_mesh() && self.implies_convex())
        {
            return Err(Error::MeshAndConvex);
        }
        if asks_for_mesh && !self.target.takes_meshes() {
            return Err(Error::TargetTakesNoMesh(self.target));
        }
        Ok(())
    }

    /// With the shape that a budget of triangles implies. A trigger stops nothing, and goes where its art does.
    pub(crate) fn resolved(self, target: Target) -> Self {
        let implies_mesh = self.shape == ShapeChoice::Auto && self.triangles.is_some();
        let shape = if implies_mesh { ShapeChoice::Mesh } else { self.shape };
        match self.is_trigger {
            false => Self { shape, target, ..self },
            true => Self {
                shape: if shape == ShapeChoice::Track { ShapeChoice::Auto } else { shape },
                target,
                ball: None,
                merge: false,
                body: BodyKind::Static,
                ..self.without_walker()
            },
        }
    }

    /// As part of a body of this kind. A dynamic one meets all sorts of things, and not the walker alone.
    pub(crate) fn in_body(self, body: BodyKind) -> Self {
        let recipe = if body == BodyKind::Dynamic { self.without_walker() } else { self };
        Self { body, ..recipe }
    }

    fn without_walker(self) -> Self {
        Self { walker: None, stairs: Stairs::Steps, ..self }
    }

    /// Convex parts may fill what a ball of this radius cannot reach. `shrink` is what the walker's radius
    /// is to be taken as, in radii.
    pub(crate) fn reach(&self, shrink: f64) -> Option<f64> {
        self.ball.into_iter().chain(self.walker.map(|it| shrink * it.radius)).reduce(f64::min)
    }

    /// What must get through, in words.
    pub(crate) fn visitor(&self) -> Option<&'static str> {
        match (self.ball, self.walker) {
            (Some(_), Some(_)) => Some("the ball or the walker"),
            (Some(_), None) => Some("the ball"),
            (None, Some(_)) => Some("the walker"),
            (None, None) => None,
        }
    }

    pub(crate) fn implies_convex(&self) -> bool {
        self.hulls.is_some() || self.encloses
    }

    /// Whether the error is what the cook finds, and not what it is given.
    pub(crate) fn seeks_least_error(&self) -> bool {
        self.tolerance.0.is_none() && (self.hulls.is_some() || self.triangles.is_some())
    }

    /// The ball, if a track is to be made for it.
    pub(crate) fn track_ball(&self) -> Option<f64> {
        self.ball.filter(|_| {
            self.shape == ShapeChoice::Track
                || (self.shape == ShapeChoice::Auto
                    && self.may_be_mesh()
                    && self.body == BodyKind::Static)
        })
    }

    pub(crate) fn may_be_mesh(&self) -> bool {
        self.body != BodyKind::Dynamic && self.target.takes_meshes() && !self.implies_convex()
    }

    pub(crate) fn metres(&self, diagonal: f64) -> f64 {
        self.tolerance.for_track(self.track_ball()).metres(diagonal)
    }

    /// The key of the setting that is most likely to keep a collider from its tolerance.
    pub(crate) fn limit(&self) -> Option<&'static str> {
        let limits = [
            ("hulls", self.hulls.is_some()),
            ("triangles", self.triangles.is_some()),
            ("max_hulls", self.max_hulls.is_some()),
            ("hull_vertices", self.hull_vertices.is_some()),
            ("shape", self.shape != ShapeChoice::Auto),
        ];
        limits.into_iter().find(|(_, is_set)| *is_set).map(|(key, _)| key)
    }

    pub(crate) fn provenance(&self) -> Provenance {
        let (tolerance, track) = (self.tolerance.0, self.track_ball().is_some());
        Provenance {
            tolerance,
            ball: self.ball.filter(|_| self.shape != ShapeChoice::Mesh),
            walker: self.walker,
            inside: self.inside,
            track,
            ..Provenance::default()
        }
    }
}
