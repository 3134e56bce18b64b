//! What a fit may change beside colliders and hit radii.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lever {
    /// Stands for no lever at all, where leaving the list out would give the usual ones.
    None,
    Weights,
    Joints,
    Center,
    Stiffness,
    Drag,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levers {
    pub weights: bool,
    pub joints: bool,
    pub center: bool,
    pub stiffness: bool,
    pub drag: bool,
}

impl Levers {
    pub fn of(levers: &[Lever]) -> Self {
        let [weights, joints, center, stiffness, drag] =
            [Lever::Weights, Lever::Joints, Lever::Center, Lever::Stiffness, Lever::Drag]
                .map(|it| levers.contains(&it));
        Self { weights, joints, center, stiffness, drag }
    }

    /// Those that both allow.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            weights: self.weights && other.weights,
            joints: self.joints && other.joints,
            center: self.center && other.center,
            stiffness: self.stiffness && other.stiffness,
            drag: self.drag && other.drag,
        }
    }
}

impl Default for Levers {
    fn default() -> Self {
        Self::of(&[Lever::Weights, Lever::Joints, Lever::Center])
    }
}
