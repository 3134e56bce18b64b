//! The guards against degenerate cases, which all three paths share.

pub use forge_geometry::lanes::TINY;

/// Below this, one plus the cosine of a turn is taken for a half turn. It is 8 ε of an f32, where the cross
/// product no longer gives a dependable axis.
pub const HALF_TURN: f32 = 1e-6;
