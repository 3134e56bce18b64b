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
    /// Spheres that enclose the art, for a whole body.
    Spheres(NonZeroUsize),
    /// As few convex parts as are near enough, which a dynamic body gets if nothing else is asked.
    NearEnough,
    /// For a mesh.
    Triangles(usize),
}

/// What games allow a body at the outside.
pub const MOST_NEAR_ENOUGH: NonZeroUsize = NonZeroUsize::new(32).unwrap();

impl Goal {
    /// Whether the error is what the cook finds, and not what it is given.
    pub fn seeks_least_error(self) -> bool {
        self.tolerance.0.is_none() && self.budget.is_some()
    }

    /// The most convex parts, of any kind.
    pub fn parts(self) -> Option<NonZeroUsize> {
        match self.budget? {
            Budget::Hulls(most) | Budget::Spheres(most) => Some(most),
            Budget::NearEnough => Some(MOST_NEAR_ENOUGH),
            Budget::Triangles(_) => None,
        }
    }

    pub fn takes_spheres(self) -> bool {
        matches!(self.budget, Some(Budget::Spheres(_)))
    }

    pub fn triangles(self) -> Option<usize> {
        if let Some(Budget::Triangles(most)) = self.budget { Some(most) } else { None }
    }

    pub fn without_parts(self) -> Self {
        Self { budget: self.triangles().map(Budget::Triangles), ..self }
    }
}
