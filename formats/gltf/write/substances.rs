//! Writes what colliders are made of, as the materials and filters of both physics extensions.

use forge_asset::Target;
use forge_asset::additions::NewBody;
use forge_asset::physics::{Filter, Substance};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Output;
use super::json::marked;

const FAMILIES: [&str; 2] = ["KHR_physics_rigid_bodies", "OMI_physics_body"];

/// Writes each distinct material and filter once.
#[derive(Default)]
pub struct SubstanceWriter {
    /// By an entry's text, its index in each family's list.
    known: FxHashMap<String, [usize; 2]>,
}

impl SubstanceWriter {
    /// `extensions` are those of a collider's node. Those of a trigger take no material.
    pub fn apply(&mut self, output: &mut Output, extensions: &mut Value, substance: &Substance) {
        let material = substance.material().filter(|_| !substance.is_trigger).map(|material| {
            json!({
                "staticFriction": material.static_friction,
                "dynamicFriction": material.dynamic_friction,
                "restitution": material.restitution,
            })
        });
        let filter = substance.filter().map(filter_entry);
        for (key, entry) in [("physicsMaterial", material), ("collisionFilter", filter)] {
            let Some(entry) = entry else { continue };
            let list = format!("{key}s");
            let add = |family| output.push(&["extensions", family, &list], marked(entry.clone()));
            let indices = self.known.entry(entry.to_string()).or_insert_with(|| FAMILIES.map(add));
            for (family, index) in FAMILIES.into_iter().zip(*indices) {
                extensions[family]["collider"][key] = index.into();
            }
        }
        if substance.is_trigger {
            for family in FAMILIES {
                extensions[family] = json!({"trigger": extensions[family]["collider"].take()});
            }
        }
    }
}

fn filter_entry(filter: Filter) -> Value {
    let mut entry = json!({});
    if !filter.collision_systems.is_empty() {
        entry["collisionSystems"] = filter.collision_systems.into();
    }
    if let Some(systems) = filter.collide_with_systems {
        entry["collideWithSystems"] = systems.into();
    } else if !filter.not_collide_with_systems.is_empty() {
        // The extensions allow one list or the other.
        entry["notCollideWithSystems"] = filter.not_collide_with_systems.into();
    }
    entry
}

/// One warning for all that the rules ask of these bodies, and that the target will not take from the file.
pub fn loss(bodies: &[NewBody], target: Target) -> Option<String> {
    let (lost, advice): (&[&str], &str) = match target {
        Target::Gltf => return None,
        Target::Godot => (
            &["friction", "restitution", "layer", "collides_with"],
            "set that on the bodies in Godot, where each static part is one of its own",
        ),
        Target::Unreal => (
            &["friction", "restitution", "density", "mass", "layer", "collides_with", "trigger"],
            "set that in Unreal; a trigger gets no shape here",
        ),
        Target::Unity => (
            &["friction", "restitution", "layer", "collides_with", "trigger"],
            "set that in Unity; a trigger gets no shape here",
        ),
        Target::Urdf => (
            &["restitution", "layer", "collides_with", "trigger"],
            "the .glb has that, and in the URDF a trigger has no shape",
        ),
        Target::Mujoco => (
            &["restitution", "trigger"],
            "the .glb has that, and in the MJCF a trigger has no geom",
        ),
    };
    let colliders = || bodies.iter().flat_map(|body| &body.colliders);
    let is_asked = |key: &&&str| colliders().any(|it| it.substance.keys().any(|set| set == **key));
    let keys: Vec<String> = lost.iter().filter(is_asked).map(|key| format!("`{key}`")).collect();
    (!keys.is_empty())
        .then(|| format!("{} takes no {} from this file; {advice}", target.name(), keys.join(", ")))
}
