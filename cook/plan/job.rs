//! One search for a collider: the art and terms that go in, and the shapes that come out.

use forge_asset::Shape;
use forge_geometry::{Art, Passages, Transform};
use glam::{DAffine3, DVec3};

use super::space::Space;
use crate::goal::Recipe;
use crate::remark::{Note, Shortfall};

/// Past this many ways in which its instances are tilted, a mesh is taken to lie every way.
pub const MOST_UPS: usize = 64;

/// All of it is in `space`.
pub struct Job {
    pub art: Art,
    pub recipe: Recipe,
    pub space: Space,
    /// From `space`, for the first instance.
    pub to_world: DAffine3,
    /// A distance that is within the tolerance of every instance in the world.
    pub tolerance: f64,
    /// Whether a sphere here is one in the world, for every instance.
    pub keeps_shapes: bool,
    /// The world's vertical, once for each way in which an instance is tilted.
    pub ups: Vec<DVec3>,
    /// Convex parts may fill what a ball of this radius cannot reach.
    pub reach: Option<f64>,
    pub passages: Passages,
    /// The gaps that are only just too narrow for the walker, which a new surface must not widen.
    pub pinches: Passages,
}

#[derive(Default)]
pub struct Shapes {
    /// In the mesh's own units.
    pub placed: Vec<(Shape, Transform)>,
    /// In the job's space, where the recipe gave a budget and left the error to be found.
    pub error: Option<f64>,
    pub notes: Vec<Note>,
    pub shortfall: Option<Shortfall>,
}
