//! Why a file, or one piece of it, cannot be cooked.

use forge_asset::{Target, readable};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error in one piece does not end the cook: it becomes a shortfall, under the piece's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file cannot be read or written, or is past a limit.
    #[error(transparent)]
    Asset(#[from] forge_asset::Error),
    /// An avatar cannot be played.
    #[error(transparent)]
    Simulation(#[from] forge_sim::Error),
    #[error("a track needs the radius of its ball")]
    TrackWithoutBall,
    #[error("a ramp needs the character that is to climb it")]
    RampWithoutWalker,
    #[error("{} takes convex colliders alone", .0.name())]
    TargetTakesNoMesh(Target),
    #[error("a mesh and convex parts are both asked for")]
    MeshAndConvex,
    #[error("spheres and other convex parts are both asked for")]
    SpheresAndOtherShapes,
    #[error("forge writes no spheres for {}", .0.name())]
    TargetTakesNoSphere(Target),
    #[error("{} takes no shapes that follow bones", .0.name())]
    TargetTakesNoBones(Target),
    #[error("it has no skeleton with meshes on it, so it can have no shapes that follow bones")]
    NoCharacter,
    /// Welding and rounding to f32 move a vertex by `moved` metres, which uses up the tolerance.
    #[error(
        "f32 vertices alone are {} off",
        readable(*.moved)
    )]
    ToleranceBelowRounding { moved: f64 },
    #[error("it is too small for f32 to hold a shape with volume")]
    TooSmallForVolume,
    #[error(
        "{made} colliders were made, but {read_back} can be read back; forge has a bug, so please report this file"
    )]
    CollidersLost { made: usize, read_back: usize },
}
