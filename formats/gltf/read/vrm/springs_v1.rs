//! `VRMC_springBone`, with `VRMC_springBone_extended_collider`.

use std::collections::BTreeSet;

use forge_asset::avatar::{Chain, ColliderForm, SpringCollider, SpringJoint};
use forge_asset::lineage;
use glam::DVec3;
use serde::Deserialize;

use super::VrmReader;
use crate::gltf::document::is_marked;

const ROOT: &str = "/extensions/VRMC_springBone";

#[derive(Deserialize)]
struct Shapes {
    sphere: Option<Shape>,
    capsule: Option<Shape>,
    plane: Option<Shape>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shape {
    offset: [f64; 3],
    tail: [f64; 3],
    normal: Option<[f64; 3]>,
    radius: f64,
    inside: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    hit_radius: f64,
    stiffness: Option<f64>,
    gravity_power: f64,
    gravity_dir: Option<[f64; 3]>,
    drag_force: Option<f64>,
}

pub fn read(reader: &mut VrmReader) -> (Vec<Chain>, Vec<SpringCollider>) {
    let (mut colliders, mut places) = (Vec::new(), Vec::new());
    for pointer in reader.items(&format!("{ROOT}/colliders")) {
        let found = collider(reader, &pointer, places.len());
        places.push(found.map(|_| colliders.len()));
        colliders.extend(found);
    }
    let mut groups = Vec::new();
    for pointer in reader.items(&format!("{ROOT}/colliderGroups")) {
        let members = reader.items(&format!("{pointer}/colliders")).into_iter();
        groups.push(
            members.filter_map(|at| places[reader.index(&at, places.len(), "collider")?]).collect(),
        );
    }
    let (mut chains, mut claimed) = (Vec::new(), BTreeSet::new());
    for (entry, pointer) in reader.items(&format!("{ROOT}/springs")).iter().enumerate() {
        let joints = joints(reader, pointer, &mut claimed);
        if joints.is_empty() {
            reader.skip::<()>(pointer, "it has no joint with a tail");
        } else {
            chains.push(Chain { joints, ..reader.chain(pointer, entry, "name", &groups) });
        }
    }
    (chains, colliders)
}

fn collider(reader: &mut VrmReader, pointer: &str, entry: usize) -> Option<SpringCollider> {
    let node = reader.node(&format!("{pointer}/node"))?;
    let extended = format!("{pointer}/extensions/VRMC_springBone_extended_collider/shape");
    let at =
        if reader.value(&extended).is_object() { extended } else { format!("{pointer}/shape") };
    let (form, tail, shape) = match reader.parse(&at)? {
        Shapes { sphere: Some(shape), .. } => (ColliderForm::Sphere, shape.offset, shape),
        Shapes { capsule: Some(shape), .. } => (ColliderForm::Capsule, shape.tail, shape),
        Shapes { plane: Some(shape), .. } => {
            (ColliderForm::Plane, shape.normal.unwrap_or([0.0, 0.0, 1.0]), shape)
        }
        _ => return reader.skip(&at, "it is not a sphere, a capsule or a plane"),
    };
    let form = if shape.inside { ColliderForm::Container } else { form };
    Some(SpringCollider {
        node,
        form,
        offset: shape.offset.into(),
        tail: tail.into(),
        radius: shape.radius,
        authored_entry: (!is_marked(reader.value(pointer))).then_some(entry),
    })
}

/// The last listed joint is only a tail.
fn joints(reader: &mut VrmReader, spring: &str, claimed: &mut BTreeSet<usize>) -> Vec<SpringJoint> {
    let (mut joints, mut head) = (Vec::new(), None::<(usize, usize, String)>);
    for (entry, pointer) in reader.items(&format!("{spring}/joints")).into_iter().enumerate() {
        let Some(tail) = reader.node(&format!("{pointer}/node")) else { continue };
        if let Some((entry, node, at)) = &head {
            let mut above = lineage(reader.nodes, tail).skip(1);
            if !above.any(|ancestor| ancestor == *node) {
                reader
                    .skip::<()>(&pointer, &format!("node {tail} is not under the joint before it"));
                continue;
            }
            if let Some(settings) =
                reader.parse::<Settings>(at).filter(|_| reader.claim(claimed, *node, at))
            {
                joints.push(SpringJoint {
                    node: *node,
                    entry: *entry,
                    tail_node: Some(tail),
                    tail: reader.offset(*node, tail),
                    hit_radius: settings.hit_radius,
                    authored_radius: reader.authored_radius(at).unwrap_or(settings.hit_radius),
                    stiffness: settings.stiffness.unwrap_or(1.0),
                    drag: settings.drag_force.unwrap_or(0.5),
                    gravity: settings.gravity_dir.map_or(DVec3::NEG_Y, DVec3::from)
                        * settings.gravity_power,
                });
            }
        }
        head = Some((entry, tail, pointer));
    }
    joints
}
