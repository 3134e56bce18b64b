//! The motions, materials and filters of `KHR_physics_rigid_bodies` and `OMI_physics_body`.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use glam::{DMat3, DQuat, DVec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::nodes::unit;
use crate::Asset;
use crate::document::{Document, is_marked};
use crate::physics::{Body, BodyKind, Filter, Inertia, Material};

const KHR: &str = "KHR_physics_rigid_bodies";
const OMI: &str = "OMI_physics_body";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Motion {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    is_kinematic: bool,
    mass: Option<f64>,
    center_of_mass: Option<[f64; 3]>,
    inertia_diagonal: Option<[f64; 3]>,
    inertia_orientation: Option<[f64; 4]>,
    #[serde(default)]
    linear_velocity: [f64; 3],
    #[serde(default)]
    angular_velocity: [f64; 3],
    gravity_factor: Option<f64>,
}

/// In node order. Where a node has both extensions, KHR's motion counts.
pub fn read(document: &Document) -> Result<Vec<Body>> {
    let mut bodies = Vec::new();
    for node in (0..document.count("nodes"))
        .filter(|&node| document.json["nodes"][node]["extensions"].is_object())
    {
        for family in [KHR, OMI] {
            let pointer = format!("/nodes/{node}/extensions/{family}/motion");
            if let Some(motion) = document.parse_optional(&pointer)? {
                let is_cooked = is_marked(&document.json["nodes"][node]["extensions"][family]);
                bodies.push(Body { is_cooked, ..body(node, &motion, family, &pointer)? });
                break;
            }
        }
    }
    Ok(bodies)
}

fn body(node: usize, motion: &Motion, family: &str, pointer: &str) -> Result<Body> {
    let kind = match motion.kind.as_deref() {
        Some("static") => BodyKind::Static,
        Some("kinematic" | "character") => BodyKind::Kinematic,
        None if motion.is_kinematic => BodyKind::Kinematic,
        None | Some("dynamic" | "rigid" | "vehicle") => BodyKind::Dynamic,
        Some(other) => bail!("{pointer} has the type `{other}`; use static, kinematic or dynamic"),
    };
    // In OMI, zeros ask for a derived inertia, and the mass is 1 kg unless it is given.
    let moments = motion.inertia_diagonal.map(DVec3::from);
    let moments = moments.filter(|moments| family == KHR || *moments != DVec3::ZERO);
    let axes = motion.inertia_orientation.map_or(DQuat::IDENTITY, |q| unit(DQuat::from_array(q)));
    Ok(Body {
        node,
        kind,
        mass: motion.mass.or((family == OMI).then_some(1.0)),
        centre_of_mass: motion.center_of_mass.map(DVec3::from),
        inertia: moments.map(|moments| Inertia { moments, axes: DMat3::from_quat(axes) }),
        linear_velocity: motion.linear_velocity.into(),
        angular_velocity: motion.angular_velocity.into(),
        gravity_factor: motion.gravity_factor.unwrap_or(1.0),
        is_cooked: false,
    })
}

/// Of the collider on `node`.
pub fn surface(document: &Document, node: usize) -> Result<(Material, Option<Arc<Filter>>)> {
    let material = referred(document, node, "physicsMaterial")?.unwrap_or(Material::PLAIN);
    let Material { static_friction, dynamic_friction, restitution, .. } = material;
    ensure!(
        static_friction.min(dynamic_friction).min(restitution) >= 0.0,
        "/nodes/{node}: its friction or restitution is negative"
    );
    Ok((material, referred(document, node, "collisionFilter")?.map(Arc::new)))
}

fn referred<T: DeserializeOwned>(document: &Document, node: usize, key: &str) -> Result<Option<T>> {
    for family in [KHR, OMI] {
        let pointer = format!("/nodes/{node}/extensions/{family}/collider/{key}");
        if let Some(index @ 0..) = document.parse_optional::<i64>(&pointer)? {
            return document.parse(&format!("/extensions/{family}/{key}s/{index}")).map(Some);
        }
    }
    Ok(None)
}

impl Asset {
    /// The body at the node, or the nearest one above it.
    pub fn body_of(&self, node: usize) -> Option<&Body> {
        let at = |node: usize| self.bodies.binary_search_by_key(&node, |body| body.node).ok();
        self.lineage(node).find_map(at).map(|index| &self.bodies[index])
    }

    pub fn is_static(&self, node: usize) -> bool {
        self.body_of(node).is_none_or(|body| body.kind == BodyKind::Static)
    }

    /// The physics in the file that forge does not play, each kind with its first node.
    pub fn unsimulated(&self) -> Vec<String> {
        let kinds = [
            ("joints", [format!("{KHR}/joint"), "OMI_physics_joint".into()]),
            ("triggers", [format!("{KHR}/trigger"), format!("{OMI}/trigger")]),
            (
                "gravity fields and vehicles",
                ["OMI_physics_gravity".into(), "OMI_vehicle_body".into()],
            ),
        ];
        let describe = |(kind, places): (&str, [String; 2])| {
            let has = |node: &usize| {
                let extensions = &self.document.json["nodes"][node]["extensions"];
                places.iter().any(|place| extensions.pointer(&format!("/{place}")).is_some())
            };
            let first = (0..self.nodes.len()).find(has)?;
            Some(format!("{kind} are not simulated; the first is on {}", self.label(first)))
        };
        let animations =
            (self.document.count("animations") > 0).then(|| "animations are not played".into());
        kinds.into_iter().filter_map(describe).chain(animations).collect()
    }
}
