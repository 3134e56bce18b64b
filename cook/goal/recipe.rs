//! What is to be made of one piece of art, with every conflict decided.

use std::num::NonZeroUsize;

use forge_asset::physics::BodyKind;
use forge_asset::{Length, Provenance, Stairs, Target, Tolerance};
use forge_geometry::solid::Inside;

use super::accuracy::{Budget, Goal};
use super::clearance::Clearance;
use super::margins::rounded_up;
use super::shape::ShapeChoice;

/// Of the diagonal. A file that is small beside the walker is a prop or a tile, which must keep its shape. A person gets the whole
/// play in a room of 5 m by 5 m.
const MOST_PLAY_SHARE: f64 = 0.02;
/// Those of a thickened triangle.
const SLAB_VERTICES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub shape: ShapeChoice,
    pub goal: Goal,
    pub clearance: Clearance,
    pub convex: ConvexLimits,
    pub inside: Option<Inside>,
    pub stairs: Stairs,
    pub is_trigger: bool,
    pub merge: bool,
    /// A mesh is made afresh round what the walker can touch, and keeps none of the art's topology.
    pub is_new_surface: bool,
    pub is_own_body: bool,
    pub body: BodyKind,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConvexLimits {
    /// A cap for each mesh, which fails the cook if it defeats the tolerance.
    pub most_parts: Option<NonZeroUsize>,
    /// Of each hull.
    pub most_vertices: Option<usize>,
    /// No art may stick out of the parts.
    pub encloses: bool,
}

/// A setting that can keep a collider from its tolerance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Hulls,
    Spheres,
    Triangles,
    MaxHulls,
    HullVertices,
    Shape,
}

impl Limit {
    /// As cooked files record it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Hulls => "hulls",
            Self::Spheres => "spheres",
            Self::Triangles => "triangles",
            Self::MaxHulls => "max_hulls",
            Self::HullVertices => "hull_vertices",
            Self::Shape => "shape",
        }
    }
}

impl Recipe {
    /// As part of a body of this kind. A dynamic one meets all sorts of things, and not the walker alone, and an engine
    /// pays for each of its parts at every tick.
    pub fn in_body(mut self, body: BodyKind) -> Self {
        if body == BodyKind::Dynamic {
            self.clearance.walker = None;
            self.is_new_surface = false;
            self.stairs = Stairs::Steps;
            let is_unsaid = self.goal.tolerance.0.is_none() && !self.shape.is_mesh();
            self.goal.budget = self.goal.budget.or(is_unsaid.then_some(Budget::NearEnough));
        }
        Self { body, ..self }
    }

    /// With the tolerance that a walker's scenery gets where nothing is asked, in a file whose art has this diagonal.
    pub fn in_file(mut self, diagonal: f64) -> Self {
        let is_unsaid = self.goal.tolerance.0.is_none() && self.goal.budget.is_none();
        let has_play =
            self.is_new_surface || (self.is_convex_scenery() && self.clearance.ball.is_none());
        if let Some(walker) = self.clearance.walker.filter(|_| has_play && is_unsaid) {
            let metres = walker.play().min(rounded_up(MOST_PLAY_SHARE * diagonal));
            self.goal.tolerance = Tolerance(Some(Length::Metres(metres)));
        }
        self
    }

    /// As one of the pieces of a merged mesh.
    pub fn in_level(self) -> Self {
        let convex = ConvexLimits { encloses: false, ..self.convex };
        Self { goal: self.goal.without_parts(), convex, ..self }
    }

    /// For what stands beside a character that is to get shapes on its bones.
    pub(super) fn as_scenery(self) -> Self {
        Self {
            shape: ShapeChoice::Auto,
            body: BodyKind::Static,
            goal: self.goal.without_parts(),
            ..self
        }
    }

    /// The ball, if a track is to be made for it.
    pub fn track_ball(&self) -> Option<f64> {
        let suits_a_track =
            self.shape == ShapeChoice::Auto && self.may_be_mesh() && self.body == BodyKind::Static;
        self.clearance.ball.filter(|_| self.shape == ShapeChoice::Track || suits_a_track)
    }

    /// Whether no length is asked of its convex parts, so that art of any size gets the same ones.
    pub fn is_scale_free(&self) -> bool {
        self.goal.seeks_least_error() && self.goal.parts().is_some() && self.clearance.is_empty()
    }

    pub fn may_be_mesh(&self) -> bool {
        let implies_convex = self.goal.parts().is_some() || self.convex.encloses;
        self.body != BodyKind::Dynamic && self.target.takes_meshes() && !implies_convex
    }

    /// Whether it is convex only because the engine takes no mesh, and may have any number of parts.
    pub fn is_convex_scenery(&self) -> bool {
        let ConvexLimits { most_parts, most_vertices, encloses } = self.convex;
        let is_free = self.shape == ShapeChoice::Auto
            && self.goal.budget.is_none()
            && most_parts.is_none()
            && most_vertices.is_none_or(|most| most >= SLAB_VERTICES)
            && !encloses;
        is_free && !self.target.takes_meshes() && self.body != BodyKind::Dynamic && !self.is_trigger
    }

    /// The tolerance for art of this size.
    pub fn metres(&self, diagonal: f64) -> f64 {
        self.goal.tolerance.for_track(self.track_ball()).metres(diagonal)
    }

    /// The likeliest to keep a collider from its tolerance.
    pub fn limit(&self) -> Option<Limit> {
        match self.goal.budget {
            Some(Budget::Hulls(_)) => Some(Limit::Hulls),
            Some(Budget::Spheres(_)) => Some(Limit::Spheres),
            Some(Budget::Triangles(_)) => Some(Limit::Triangles),
            Some(Budget::NearEnough) => None,
            None if self.convex.most_parts.is_some() => Some(Limit::MaxHulls),
            None if self.convex.most_vertices.is_some() => Some(Limit::HullVertices),
            None => (self.shape != ShapeChoice::Auto).then_some(Limit::Shape),
        }
    }

    pub fn provenance(&self) -> Provenance {
        Provenance {
            tolerance: self.goal.tolerance.0,
            ball: self.clearance.ball.filter(|_| self.shape != ShapeChoice::Mesh),
            walker: self.clearance.walker,
            inside: self.inside,
            track: self.track_ball().is_some(),
            ..Provenance::default()
        }
    }
}
