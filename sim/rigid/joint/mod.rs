//! Joints, in f64 and apart from any solver: each is a list of scalar conditions on the relative pose of two frames.

mod conditions;
mod measure;

pub use conditions::{Condition, LimitSide, Spring, conditions};
pub use measure::{Gradient, JointFrame, PlacedFrame};

#[derive(Clone)]
pub struct Joint {
    /// At least one is dynamic.
    pub bodies: [usize; 2],
    /// In the axes of each body, about its centre of mass.
    pub frames: [JointFrame; 2],
    pub conditions: Vec<Condition>,
}
