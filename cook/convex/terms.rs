//! What a decomposition is asked to keep to.

use forge_geometry::Passages;
use glam::DVec3;

use super::form::Solidity;
use crate::plan::Space;

#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub space: Space,
    /// Under a budget of parts it is not held, and only sets the scale of what is small.
    pub tolerance: f64,
    pub solidity: Solidity,
    /// What may stand in for a hull that is no better. `Hulls` allows nothing.
    pub preferred: Solidity,
    /// Whether primitives may leave the mesh's own axes.
    pub may_turn: bool,
    pub most_vertices: usize,
    /// No art may stick out of the parts.
    pub encloses: bool,
    /// The world's vertical, for each way in which an instance is tilted.
    pub ups: &'a [DVec3],
    /// Other static art may be set against the sides of its bounding box.
    pub is_static: bool,
    pub ball: Option<f64>,
    pub passages: &'a Passages,
}

impl Terms<'_> {
    /// What small lengths are shares of: the tolerance, or less where a ball has less room than that.
    pub fn fineness(&self) -> f64 {
        self.tolerance.min(self.passages.least_room())
    }
}

/// What is given, and so what a search makes least.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// The fewest parts within the tolerance.
    FewestParts,
    /// The least error with a number of parts.
    LeastError,
}
