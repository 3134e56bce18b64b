//! Why a simulation cannot start or go on. Each text says what is wrong and what to do; the caller adds
//! the file.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a VRM avatar")]
    NotAnAvatar,
    #[error("a crowd needs the humanoid bone `{bone}`")]
    MissingBone { bone: String },
    #[error("a crowd needs an avatar that stands with its hips over its feet")]
    NotStanding,
    #[error("the spring on {node} blew up; check its scale and settings")]
    SpringBlewUp { node: String },
    #[error("it is not a VRM avatar and has no dynamic body, so nothing would move")]
    NothingMoves,
    #[error("the body {body}: {fault}")]
    InvalidBody { body: String, fault: BodyFault },
    #[error("the body {body} blew up at frame {frame}; check its velocity, mass and scale")]
    BodyBlewUp { body: String, frame: u64 },
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// What an observer returns to end a run early. It keeps its own reason.
    #[error("the run was stopped")]
    Stopped,
}

/// Why a dynamic body cannot be simulated.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum BodyFault {
    #[error("it has no shape; give it a collider or a mass, or run `forge cook` on the file")]
    NoShape,
    #[error("an endless plane cannot be dynamic; make it static, or use a box")]
    DynamicPlane,
    #[error(
        "its shapes have no volume, so it has no mass; thicken them, or give it a mass and an inertia"
    )]
    NoVolume,
    #[error("it has a mass of {0} kg; give it a positive mass, or make it kinematic")]
    MassOutOfRange(f64),
    #[error("its inertia is negative")]
    NegativeInertia,
}

/// Why springs cannot run on the GPU. The CPU back end has none of these limits.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GpuError {
    #[error("this forge was built without its `gpu` feature; build it with the default features")]
    NotBuilt,
    #[error(
        "there is no GPU device; install a driver (Debian's mesa-vulkan-drivers has a software one)"
    )]
    NoDevice,
    #[error("the avatar has too many springs for this device")]
    TooManySprings,
    #[error("a stock runtime's rules run on the CPU alone")]
    StockRuntime,
    /// In the driver's words.
    #[error("{0}")]
    Device(String),
}
