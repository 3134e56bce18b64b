//! What must get through wherever the art lets it.

use forge_asset::Walker;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clearance {
    /// A radius, in metres.
    pub ball: Option<f64>,
    pub walker: Option<Walker>,
}

impl Clearance {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Convex parts may fill what a ball of this radius cannot reach. `shrink` is what the walker's radius
    /// is to be taken as, in radii.
    pub(crate) fn reach(self, shrink: f64) -> Option<f64> {
        self.ball.into_iter().chain(self.walker.map(|it| shrink * it.radius)).reduce(f64::min)
    }
}
