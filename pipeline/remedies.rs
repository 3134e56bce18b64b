//! What to do about the errors of the libraries that a setting can cure.

pub fn of_cook(error: &forge_cook::Error) -> &'static str {
    use forge_cook::Error;
    match error {
        Error::Asset(error) => of_asset(error),
        Error::Simulation(error) => of_simulation(error),
        Error::TrackWithoutBall => ": pass --ball, or set `ball` in forge.toml",
        Error::RampWithoutWalker => ": pass --walker, or set `walker` in forge.toml",
        Error::TargetTakesNoMesh(_) => "; use --shape convex, without --merge",
        Error::MeshAndConvex => {
            "; `hulls` and `enclose` go with the shapes convex and primitive, and `triangles` with mesh and track"
        }
        Error::SpheresAndOtherShapes => "; set `spheres` without `hulls` and `shape`",
        Error::TargetTakesNoSphere(_) => "; use --hulls, or --target gltf",
        Error::TargetTakesNoBones(_) => "; use --target gltf or godot",
        Error::NoCharacter => "; use another --shape",
        Error::ToleranceBelowRounding { .. } => {
            "; raise the tolerance, or move the mesh nearer its origin"
        }
        Error::TooSmallForVolume | Error::CollidersLost { .. } => "",
    }
}

pub fn of_asset(error: &forge_asset::Error) -> &'static str {
    use forge_asset::Cause;
    match error.cause {
        Cause::PackageNotFound => "; put the package there, or pass --allow-path with its folder",
        Cause::BallJointInUrdf { .. } => "; use --target mujoco",
        _ => "",
    }
}

pub fn of_simulation(error: &forge_sim::Error) -> &'static str {
    use forge_sim::{Error, GpuError};
    match error {
        Error::NothingMoves => "; `forge cook --body dynamic` makes one",
        Error::Gpu(GpuError::NotBuilt | GpuError::NoDevice) => ", or use --backend cpu",
        Error::Gpu(GpuError::TooManySprings | GpuError::Device(_)) => "; use --backend cpu",
        _ => "",
    }
}
