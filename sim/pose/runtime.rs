//! Whose rules springs are played by.

/// Each runtime departs from `VRMC_springBone` in its own ways, which are taken from its source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Runtime {
    #[default]
    Specification,
    /// Measures each bone against its child of the frame before.
    ThreeVrm,
    /// Takes a capsule for its one sphere that is nearest the joint's head, and scales radii with their nodes.
    /// In VRM 0.x it takes gravity to be in Unity's axes.
    UniVrm,
}

impl Runtime {
    pub const STOCK: [Self; 2] = [Self::ThreeVrm, Self::UniVrm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Specification => "the specification",
            Self::ThreeVrm => "three-vrm",
            Self::UniVrm => "UniVRM",
        }
    }
}
