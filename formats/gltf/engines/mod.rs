//! Where an engine's reading of a file departs from what the file means.

mod godot;
mod godot_shapes;
mod khronos;
mod mujoco;
mod reading;
mod unity;
mod unreal;

use std::collections::BTreeMap;

use forge_asset::Target;

use crate::Imported;
use reading::Reading;

pub use reading::{Departure, Fix, Misreading, Recook};

/// By node, with the worst of each kind. `budget` gives the tolerance of a node's art, in metres.
pub fn misreadings(
    asset: &Imported,
    target: Target,
    budget: &dyn Fn(usize) -> f64,
) -> Vec<Misreading> {
    let mut reading = Reading { asset, budget, found: Vec::new() };
    match target {
        Target::Godot | Target::Gltf | Target::Unreal | Target::Unity if asset.is_robot => {
            reading.report_whole(None, "reads neither MJCF nor URDF", "cook it for that engine");
        }
        Target::Godot => godot::read(&mut reading),
        Target::Gltf => khronos::read(&mut reading),
        Target::Mujoco => mujoco::read(&mut reading),
        Target::Urdf => mujoco::read_as_urdf(&mut reading),
        Target::Unreal => unreal::read(&mut reading),
        Target::Unity => unity::read(&mut reading),
    }
    let mut worst = BTreeMap::<_, Misreading>::new();
    for found in reading.found {
        let key = (found.node, found.fix);
        if worst.get(&key).is_none_or(|known| found.departure.metres() > known.departure.metres()) {
            worst.insert(key, found);
        }
    }
    worst.into_values().collect()
}
