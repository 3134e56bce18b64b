//! VRM 0.x `secondaryAnimation`.

use std::collections::BTreeSet;

use forge_asset::avatar::{Chain, ColliderForm, HOLDER_PREFIX, SpringCollider, SpringJoint};
use glam::{DVec3, dvec3};
use serde::Deserialize;

use super::VrmReader;
use crate::gltf::document::is_marked;

const ROOT: &str = "/extensions/VRM/secondaryAnimation";
/// In metres.
const LEAF_TAIL: f64 = 0.07;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Vector {
    x: f64,
    y: f64,
    z: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sphere {
    offset: Vector,
    radius: f64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BoneGroup {
    /// So spelled in the specification.
    stiffiness: Option<f64>,
    gravity_power: f64,
    gravity_dir: Option<Vector>,
    drag_force: Option<f64>,
    hit_radius: f64,
}

pub fn read(reader: &mut VrmReader) -> (Vec<Chain>, Vec<SpringCollider>) {
    let (mut colliders, mut groups) = (Vec::new(), Vec::new());
    for (entry, pointer) in reader.items(&format!("{ROOT}/colliderGroups")).into_iter().enumerate()
    {
        let first = colliders.len();
        if let Some(node) = reader.node(&format!("{pointer}/node")) {
            let is_authored = !is_marked(reader.value(&pointer));
            let node = held_by(reader, node).filter(|_| !is_authored).unwrap_or(node);
            let spheres = reader.items(&format!("{pointer}/colliders"));
            colliders.extend(spheres.iter().filter_map(|at| reader.parse(at)).map(
                |Sphere { offset, radius }| {
                    // 0.x keeps this offset in Unity's axes.
                    let offset = dvec3(offset.x, offset.y, -offset.z);
                    SpringCollider {
                        node,
                        form: ColliderForm::Sphere,
                        offset,
                        tail: offset,
                        radius,
                        authored_entry: is_authored.then_some(entry),
                    }
                },
            ));
        }
        groups.push((first..colliders.len()).collect());
    }
    let (mut chains, mut claimed) = (Vec::new(), BTreeSet::new());
    for (entry, pointer) in reader.items(&format!("{ROOT}/boneGroups")).iter().enumerate() {
        let Some(group) = reader.parse::<BoneGroup>(pointer) else { continue };
        let empty = reader.chain(pointer, entry, "comment", &groups);
        let roots = reader.items(&format!("{pointer}/bones"));
        if roots.is_empty() {
            reader.skip::<()>(pointer, "it has no bones");
        }
        for root in roots {
            let (mut joints, mut pending) = (Vec::new(), Vec::from_iter(reader.node(&root)));
            while let Some(node) = pending.pop() {
                if reader.claim(&mut claimed, node, &root) {
                    joints.push(joint(reader, node, &group, pointer));
                    pending.extend(reader.nodes[node].children.iter().rev());
                }
            }
            chains.extend((!joints.is_empty()).then(|| Chain { joints, ..empty.clone() }));
        }
    }
    (chains, colliders)
}

/// The bone of a node that forge has added to hold colliders, if nobody has moved that since.
fn held_by(reader: &VrmReader, node: usize) -> Option<usize> {
    let node = &reader.nodes[node];
    let is_holder = node.name.starts_with(HOLDER_PREFIX);
    node.parent.filter(|_| is_holder && node.local == forge_geometry::Transform::IDENTITY)
}

fn joint(reader: &VrmReader, node: usize, group: &BoneGroup, pointer: &str) -> SpringJoint {
    let tail_node = reader.nodes[node].children.first().copied();
    let onward = || reader.nodes[node].local.translation.normalize_or_zero() * LEAF_TAIL;
    SpringJoint {
        node,
        entry: 0,
        tail_node,
        tail: tail_node.map_or_else(onward, |child| reader.offset(node, child)),
        hit_radius: group.hit_radius,
        authored_radius: reader.authored_radius(pointer).unwrap_or(group.hit_radius),
        stiffness: group.stiffiness.unwrap_or(1.0),
        drag: group.drag_force.unwrap_or(0.4),
        gravity: group.gravity_dir.map_or(DVec3::NEG_Y, |d| dvec3(d.x, d.y, d.z))
            * group.gravity_power,
    }
}
