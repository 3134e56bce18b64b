//! How near to its art a collider is to come, and at what cost.

use std::num::NonZeroUsize;

use forge_asset::Tolerance;

/// A tolerance, a budget, or both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub tolerance: Tolerance,
    pub budget: Option<Budget>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// Convex parts, for a whole body.
    Hulls(NonZeroUsize),
    /// For a mesh.
    Triangles(usize),
}

impl Goal {
    /// Whether the error is what the cook finds, and not what it is given.
    pub fn seeks_least_error(self) -> bool {
        self.tolerance.0.is_none() && self.budget.is_some()
    }

    pub fn hulls(self) -> Option<NonZeroUsize> {
        if let Some(Budget::Hulls(most)) = self.budget { Some(most) } else { None }
    }

    pub fn triangles(self) -> Option<usize> {
        if let Some(Budget::Triangles(most)) = self.budget { Some(most) } else { None }
    }

    pub fn without_hulls(self) -> Self {
        Self { budget: self.triangles().map(Budget::Triangles), ..self }
    }
}
