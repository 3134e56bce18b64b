//! The motions, materials and filters of `KHR_physics_rigid_bodies` and `OMI_physics_body`.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::naming::{Hint, Suffix};
use forge_asset::physics::{Body, BodyKind, Filter, Inertia, Material};
use forge_asset::{Asset, Result, reject, require};
use glam::{DMat3, DQuat, DVec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::nodes::{NodeTree, unit};
use crate::gltf::document::{Document, MARK};

const KHR: &str = "KHR_physics_rigid_bodies";
const OMI: &str = "OMI_physics_body";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenMotion {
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
pub fn read(document: &Document, tree: &NodeTree) -> Result<Vec<Body>> {
    let mut bodies: Vec<Body> = Vec::new();
    for (node, written) in tree.written.iter().enumerate() {
        let is_named_rigid = || {
            written.mesh.is_some()
                && Suffix::of_node(&written.name).is_some_and(|suffix| suffix.hint == Hint::Rigid)
        };
        match declared(document, node)? {
            Some(body) => {
                let owner = document.json["nodes"][node]["extras"][MARK]["owner"].as_u64();
                let subject =
                    owner.map(|owner| owner as usize).filter(|&owner| owner < tree.nodes.len());
                bodies.push(Body { subject: subject.unwrap_or(node), ..body });
            }
            None if is_named_rigid() => {
                bodies.push(Body { is_named: true, ..Body::new(node, BodyKind::Dynamic) });
            }
            None => {}
        }
    }
    Ok(bodies)
}

/// By node, the index of the body that is on it. A cooked kinematic body counts at its subject too,
/// since it may stand beside the node whose animation it follows.
pub fn by_node(bodies: &[Body]) -> BTreeMap<usize, usize> {
    let numbered = || bodies.iter().zip(0..);
    let followers = numbered().filter(|(body, _)| body.kind == BodyKind::Kinematic);
    let at_subjects = followers.map(|(body, index)| (body.subject, index));
    at_subjects.chain(numbered().map(|(body, index)| (body.node, index))).collect()
}

fn declared(document: &Document, node: usize) -> Result<Option<Body>> {
    let extensions = &document.json["nodes"][node]["extensions"];
    // Early OMI files put the motion's keys on the extension itself.
    let is_early = extensions[OMI]["type"].is_string();
    for (family, key) in [(KHR, "/motion"), (OMI, if is_early { "" } else { "/motion" })] {
        if extensions[family].is_object() {
            let pointer = format!("/nodes/{node}/extensions/{family}{key}");
            let motion = document.parse_optional::<WrittenMotion>(&pointer)?;
            if let Some(motion) = motion.filter(|motion| motion.kind.as_deref() != Some("trigger"))
            {
                return body(node, &motion, family, &pointer).map(Some);
            }
        }
    }
    Ok(None)
}

fn body(node: usize, motion: &WrittenMotion, family: &str, pointer: &str) -> Result<Body> {
    let kind = match motion.kind.as_deref() {
        Some("static") => BodyKind::Static,
        Some("kinematic" | "character") => BodyKind::Kinematic,
        None if motion.is_kinematic => BodyKind::Kinematic,
        None | Some("dynamic" | "rigid" | "vehicle") => BodyKind::Dynamic,
        Some(other) => {
            reject!("{pointer} has the type `{other}`; use static, kinematic or dynamic")
        }
    };
    // In OMI, zeros ask for a derived inertia, and the mass is 1 kg unless it is given.
    let moments = motion.inertia_diagonal.map(DVec3::from);
    let moments = moments.filter(|moments| family == KHR || *moments != DVec3::ZERO);
    let axes = motion.inertia_orientation.map_or(DQuat::IDENTITY, |q| unit(DQuat::from_array(q)));
    Ok(Body {
        mass: motion.mass.or((family == OMI).then_some(1.0)),
        centre_of_mass: motion.center_of_mass.map(DVec3::from),
        inertia: moments.map(|moments| Inertia { moments, axes: DMat3::from_quat(axes) }),
        linear_velocity: motion.linear_velocity.into(),
        angular_velocity: motion.angular_velocity.into(),
        gravity_factor: motion.gravity_factor.unwrap_or(1.0),
        ..Body::new(node, kind)
    })
}

/// Of the `collider` or the `trigger` on `node`, as `shape` says.
pub fn surface(
    document: &Document,
    node: usize,
    shape: &str,
) -> Result<(Material, Option<Arc<Filter>>)> {
    let material = referred(document, node, shape, "physicsMaterial")?.unwrap_or(Material::PLAIN);
    let Material { static_friction, dynamic_friction, restitution, .. } = material;
    require!(
        static_friction.min(dynamic_friction).min(restitution) >= 0.0,
        "/nodes/{node}: its friction or restitution is negative"
    );
    Ok((material, referred(document, node, shape, "collisionFilter")?.map(Arc::new)))
}

fn referred<T: DeserializeOwned>(
    document: &Document,
    node: usize,
    shape: &str,
    key: &str,
) -> Result<Option<T>> {
    for family in [KHR, OMI] {
        let pointer = format!("/nodes/{node}/extensions/{family}/{shape}/{key}");
        if let Some(index @ 0..) = document.parse_optional::<i64>(&pointer)? {
            return document.parse(&format!("/extensions/{family}/{key}s/{index}")).map(Some);
        }
    }
    Ok(None)
}

/// The physics in the file that forge does not play, each kind with its first node.
pub fn unsimulated(document: &Document, asset: &Asset) -> Vec<String> {
    let kinds = [
        ("the events of triggers", [format!("/{KHR}/trigger"), format!("/{OMI}/trigger")]),
        (
            "gravity fields and vehicles",
            ["/OMI_physics_gravity".into(), "/OMI_vehicle_body".into()],
        ),
    ];
    let describe = |(kind, places): (&str, [String; 2])| {
        let has = |node: &usize| {
            let extensions = &document.json["nodes"][node]["extensions"];
            places.iter().any(|place| extensions.pointer(place).is_some())
        };
        let first = (0..asset.nodes.len()).find(has)?;
        Some(format!("{kind} are not simulated; the first is on {}", asset.label(first)))
    };
    let is_kinematic = |node| asset.body_of(node).is_some_and(|it| it.kind == BodyKind::Kinematic);
    // A ragdoll's animations are for when it is not one.
    let others = asset.colliders.iter().filter(|collider| !collider.is_cooked_hitbox());
    let mut colliding = others.map(|collider| collider.node);
    let unmoved =
        colliding.find(|&node| asset.animated_above(node).is_some() && !is_kinematic(node));
    let animations = unmoved.map(|node| {
        format!("animations move kinematic bodies alone, and {} is not on one", asset.label(node))
    });
    kinds.into_iter().filter_map(describe).chain(animations).collect()
}
