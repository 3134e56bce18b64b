//! Finds the settings that had no bearing on a model, so that a flag is never dropped in silence.

use std::collections::BTreeMap;

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Shape};
use forge_audit::{Check, Finding};
use forge_cook::Cooked;

use crate::config::Settings;

const OF_RIGID_ART: [&str; 13] = [
    "tolerance",
    "body",
    "triangles",
    "hull_vertices",
    "max_hulls",
    "ball",
    "walker",
    "step_height",
    "max_slope",
    "stairs",
    "merge",
    "mass",
    "density",
];

const OWN_UNIT: &str =
    "the file states its own unit, as glTF always does; if that is wrong, export it again";
const OWN_UP: &str =
    "the file states its own up axis, as glTF always does; if that is wrong, export it again";

/// By key, the reason why. It does not matter here which of them were set.
#[derive(Default)]
pub struct IdleKeys(pub BTreeMap<String, String>);

impl IdleKeys {
    pub fn of_model(asset: &Asset, cooked: &Cooked) -> Self {
        let mut idle = Self::default();
        idle.add_if(asset.states_unit, &["unit"], OWN_UNIT);
        idle.add_if(asset.states_up, &["up"], OWN_UP);
        idle.add_if(true, &["replace"], "it is no robot");
        idle.add_if(
            !cooked.has_fitted_springs,
            &["vary", "colliders"],
            "no springs of a VRM avatar are fitted in it",
        );
        idle.add_if(
            cooked.has_fitted_springs,
            &OF_RIGID_ART,
            "an avatar's springs are fitted, unless --shape asks for more",
        );
        let shapes = || cooked.products.iter().flat_map(|product| &product.shapes);
        let is_made_of_nothing = shapes().next().is_none() && cooked.bodies.is_empty();
        idle.add_if(is_made_of_nothing, &OF_RIGID_ART, "none of its art is cooked");
        idle.add_if(
            is_made_of_nothing,
            &["shape", "hulls", "spheres", "enclose"],
            "none of its art is cooked",
        );
        let has = |kind: BodyKind| cooked.bodies.contains(&kind);
        idle.add_if(
            !has(BodyKind::Dynamic),
            &["mass", "density"],
            "it gets no dynamic body; pass --body dynamic",
        );
        idle.add_if(!has(BodyKind::Static), &["merge"], "none of it is static");
        let is_all_dynamic = !has(BodyKind::Static) && !has(BodyKind::Kinematic);
        idle.add_if(
            is_all_dynamic,
            &["walker", "stairs"],
            "dynamic bodies meet more than the walker",
        );
        let are_meshes = shapes().all(|(shape, _)| matches!(shape, Shape::Mesh(_)));
        idle.add_if(
            are_meshes,
            &["hull_vertices", "max_hulls", "hulls", "spheres", "enclose"],
            "it gets no convex part",
        );
        idle
    }

    pub fn of_robot() -> Self {
        let mut idle = Self::default();
        idle.add_if(true, &["unit", "up"], "a robot is in metres, with Z up");
        idle.add_if(true, &["body", "mass", "density"], "a robot keeps its own joints and masses");
        idle.add_if(true, &["vary", "colliders"], "it is no VRM avatar");
        idle
    }

    /// The first reason for a key stands.
    fn add_if(&mut self, holds: bool, keys: &[&str], reason: &str) {
        for key in keys.iter().filter(|_| holds) {
            self.0.entry((*key).into()).or_insert_with(|| reason.into());
        }
    }
}

/// One for each reason that bears on some of the `flags`.
pub fn warnings(
    idle_keys: &BTreeMap<String, String>,
    flags: &Settings,
    has_walker: bool,
) -> Vec<String> {
    let mut by_reason = BTreeMap::<&str, Vec<String>>::new();
    for key in flags.keys() {
        let lacks_walker = !has_walker && ["step_height", "max_slope"].contains(&key);
        let reason = idle_keys
            .get(key)
            .map(String::as_str)
            .or(lacks_walker.then_some("there is no --walker"));
        if let Some(reason) = reason {
            by_reason.entry(reason).or_default().push(flag_of_key(key));
        }
    }
    let warning = |(reason, flags): (&str, Vec<String>)| {
        let verb = if flags.len() == 1 { "has" } else { "have" };
        format!("{} {verb} no effect on it: {reason}", flags.join(" and "))
    };
    by_reason.into_iter().map(warning).collect()
}

pub fn flag_of_key(key: &str) -> String {
    format!("--{}", key.replace('_', "-"))
}

pub struct AuditFlags<'a> {
    pub settings: &'a Settings,
    pub has_collider: bool,
    pub has_poses: bool,
    pub segments: bool,
}

/// A warning for each flag that had no bearing on the asset.
pub fn of_audit(asset: &Asset, given: &AuditFlags, findings: &[Finding]) -> Vec<String> {
    let flags = given.settings;
    let lacks = |check: Check| findings.iter().all(|finding| finding.check != check);
    let is_posed = asset.avatar.is_some() || asset.pieces.iter().any(|piece| piece.skin.is_some());
    let idle = [
        ("--unit", flags.unit.is_some() && asset.states_unit && !given.has_collider, OWN_UNIT),
        ("--up", flags.up.is_some() && asset.states_up && !given.has_collider, OWN_UP),
        ("--pose", given.has_poses && !is_posed, "it is no character"),
        ("--segments", given.segments && asset.avatar.is_none(), "it is no VRM avatar"),
        ("--speed", flags.speed.is_some() && lacks(Check::ROLL), "no ball is rolled on it"),
        (
            "--step-height",
            flags.step_height.is_some() && lacks(Check::WALK),
            "no walker is tried on it",
        ),
        (
            "--max-slope",
            flags.max_slope.is_some() && lacks(Check::WALK),
            "no walker is tried on it",
        ),
    ];
    let idle = idle.into_iter().filter(|(_, is_idle, _)| *is_idle);
    idle.map(|(flag, _, reason)| format!("{flag} has no effect on it: {reason}")).collect()
}
