//! What a decomposition is asked to keep to.

use forge_geometry::Passages;
use glam::DVec3;

use super::form::Solidity;
use crate::plan::Space;

#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub space: Space,
    /// `None` where the error is to be found.
    pub tolerance: Option<f64>,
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
    /// Its floors are walked on, so within a tolerance they stay level.
    pub has_floors: bool,
    pub ball: Option<f64>,
    pub passages: &'a Passages,
}
