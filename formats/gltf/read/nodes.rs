//! The node hierarchy, its transforms and its scenes.

use forge_asset::{Animated, Locate, Node, OrInvalid, Result, limits, reject, require};
use forge_geometry::{Transform, is_rotation};
use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde::Deserialize;
use serde_json::Value;

use crate::gltf::document::{Document, MARK, entries};

pub struct NodeTree {
    pub nodes: Vec<Node>,
    pub written: Vec<WrittenNode>,
    /// Parents before their children.
    pub order: Vec<usize>,
    pub default_scene: usize,
}

#[derive(Deserialize)]
pub struct WrittenNode {
    /// As engines read it. A cook may have changed it; [`Node::name`] is then the one before.
    #[serde(default)]
    pub name: String,
    #[serde(skip)]
    pub mesh_name: String,
    #[serde(default)]
    children: Vec<i64>,
    matrix: Option<[f64; 16]>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f64>>,
}

impl WrittenNode {
    /// An unnamed node takes its mesh's name.
    pub fn name_or_mesh_name(&self) -> &str {
        if self.name.is_empty() { &self.mesh_name } else { &self.name }
    }

    /// The matrix is exact; the parts lose any shear that it has.
    pub fn placement(&self) -> (DAffine3, Transform) {
        let matrix = self.matrix.map(|m| DAffine3::from_mat4(DMat4::from_cols_array(&m)));
        if let Some(matrix) = matrix.filter(|matrix| *matrix != DAffine3::IDENTITY) {
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            return (matrix, Transform { translation, rotation: unit(rotation), scale });
        }
        let parts = Transform {
            translation: self.translation.map_or(DVec3::ZERO, DVec3::from),
            rotation: self.rotation.map_or(DQuat::IDENTITY, |q| unit(DQuat::from_array(q))),
            scale: self.scale.map_or(DVec3::ONE, DVec3::from),
        };
        (parts.affine(), parts)
    }
}

/// Exporters round their quaternions, and some write zeros for none.
pub fn unit(rotation: DQuat) -> DQuat {
    if rotation.length().is_normal() { rotation.normalize() } else { DQuat::IDENTITY }
}

pub fn check_range(transform: &DAffine3) -> Result<()> {
    let in_range = transform.to_cols_array().iter().all(|v| v.abs() <= limits::COORDINATE);
    require!(in_range, "its world transform overflows the limit of {:e}", limits::COORDINATE);
    Ok(())
}

pub fn read(document: &Document) -> Result<NodeTree> {
    let count = document.count("nodes");
    limits::NODES.check(count as u64)?;
    let written = (0..count).map(|node| document.parse(&format!("/nodes/{node}")));
    let mut written: Vec<WrittenNode> = written.collect::<Result<_>>()?;
    for node in &mut written {
        let name = node.mesh.and_then(|mesh| document.json["meshes"][mesh]["name"].as_str());
        node.mesh_name = name.unwrap_or_default().into();
    }
    let unlinked = |(index, node): (usize, &WrittenNode)| {
        let (world, local) = node.placement();
        let (name, orientation) = (node.name.clone(), local.rotation);
        Node {
            name,
            extras: extras(&document.json["nodes"][index]["extras"]),
            orientation,
            parent: None,
            children: vec![],
            local,
            world,
            scene: None,
            animated: Animated::default(),
            is_joint: false,
            is_coarser_level: false,
            coarser_levels: Vec::new(),
        }
    };
    let mut nodes: Vec<Node> = written.iter().enumerate().map(unlinked).collect();
    link(&mut nodes, &written)?;
    let default_scene = assign_scenes(document, &mut nodes)?;
    detach_scene_roots(&mut nodes);
    let order = place(&mut nodes)?;
    mark_joints(document, &mut nodes);
    restore_names(document, &mut nodes);
    Ok(NodeTree { nodes, written, order, default_scene })
}

/// Blender writes a whole number as 1 or as 1.0, by the type of its property, and both read the same here.
fn extras(written: &Value) -> Vec<String> {
    let pair = |(key, value): (&String, &Value)| match value {
        Value::String(text) => Some(format!("{key}={text}")),
        Value::Number(number) => Some(format!("{key}={}", number.as_f64()?)),
        Value::Bool(truth) => Some(format!("{key}={truth}")),
        _ => None,
    };
    let pairs = written.as_object().into_iter().flatten().filter_map(pair);
    pairs.filter(|pair| !pair.contains(char::is_control)).collect()
}

fn link(nodes: &mut [Node], written: &[WrittenNode]) -> Result<()> {
    for (parent, node) in written.iter().enumerate() {
        for child in node.children.iter().filter_map(|&child| usize::try_from(child).ok()) {
            let missing = || format!("/nodes/{parent} has child {child}, which does not exist");
            match nodes.get_mut(child).or_invalid(missing)?.parent.replace(parent) {
                None => nodes[parent].children.push(child),
                Some(other) if other == parent => {}
                Some(other) => reject!(
                    "/nodes/{child} is a child of both node {other} and node {parent}; \
                     nodes must form a tree, with no cycle or shared child"
                ),
            }
        }
    }
    Ok(())
}

/// UniGLTF leaves a parent over a scene's root. Loaders start at the root, and never see it.
fn detach_scene_roots(nodes: &mut [Node]) {
    for parent in 0..nodes.len() {
        let children = std::mem::take(&mut nodes[parent].children).into_iter();
        let (kept, roots): (Vec<usize>, Vec<usize>) =
            children.partition(|&child| nodes[child].scene == nodes[parent].scene);
        nodes[parent].children = kept;
        roots.into_iter().for_each(|root| nodes[root].parent = None);
    }
}

/// Turns each node's own matrix into its world matrix, and returns the order in which it did.
fn place(nodes: &mut [Node]) -> Result<Vec<usize>> {
    let roots = (0..nodes.len()).rev().filter(|&node| nodes[node].parent.is_none());
    let mut pending: Vec<(usize, u64)> = roots.map(|root| (root, 1)).collect();
    let mut order = Vec::with_capacity(nodes.len());
    let mut reached = vec![false; nodes.len()];
    while let Some((node, depth)) = pending.pop() {
        limits::DEPTH.check(depth)?;
        if let Some(parent) = nodes[node].parent {
            nodes[node].world = nodes[parent].world * nodes[node].world;
            nodes[node].orientation = nodes[parent].orientation * nodes[node].orientation;
        }
        correct_orientation(&mut nodes[node]);
        check_range(&nodes[node].world).at(|| format!("/nodes/{node}"))?;
        order.push(node);
        reached[node] = true;
        pending.extend(nodes[node].children.iter().rev().map(|&child| (child, depth + 1)));
    }
    if let Some(lost) = reached.iter().position(|reached| !reached) {
        let in_cycle = (0..nodes.len()).fold(lost, |node, _| nodes[node].parent.unwrap_or(node));
        reject!("/nodes/{in_cycle} is its own ancestor; remove the cycle from `children`");
    }
    Ok(order)
}

/// Returns the default scene. A file without scenes shows all its nodes.
fn assign_scenes(document: &Document, nodes: &mut [Node]) -> Result<usize> {
    let count = document.count("scenes");
    if count == 0 {
        nodes.iter_mut().for_each(|node| node.scene = Some(0));
        return Ok(0);
    }
    let default = document.parse_optional::<i64>("/scene")?.unwrap_or(0).max(0) as usize;
    require!(default < count, "/scene is {default}, but there are {count} scenes");
    for scene in std::iter::once(default).chain(0..count) {
        let roots: Option<Vec<i64>> = document.parse_optional(&format!("/scenes/{scene}/nodes"))?;
        let roots = roots.into_iter().flatten().filter_map(|root| usize::try_from(root).ok());
        let mut pending: Vec<usize> = roots.collect();
        while let Some(index) = pending.pop() {
            let missing = || format!("/scenes/{scene} lists node {index}, which does not exist");
            let node = nodes.get_mut(index).or_invalid(missing)?;
            if node.scene.is_none() {
                node.scene = Some(scene);
                pending.extend(&node.children);
            }
        }
    }
    Ok(default)
}

/// Where a node undoes an uneven scale or a mirror, the product of the rotations is not its rotation.
fn correct_orientation(node: &mut Node) {
    if node.local.scale != DVec3::ONE && is_rotation(node.world.matrix3) {
        let actual = DQuat::from_mat3(&node.world.matrix3).normalize();
        if actual.angle_between(node.orientation) > 1e-5 {
            node.orientation = actual;
        }
    }
}

fn mark_joints(document: &Document, nodes: &mut [Node]) {
    let joints = entries(&document.json["skins"]).iter().flat_map(|skin| entries(&skin["joints"]));
    for joint in joints.filter_map(|joint| joint.as_u64()) {
        if let Some(node) = nodes.get_mut(joint as usize) {
            node.is_joint = true;
        }
    }
}

/// Rules, waivers and reports know a node by the name that it had before a cook changed it.
fn restore_names(document: &Document, nodes: &mut [Node]) {
    let records =
        entries(&document.json["nodes"]).iter().map(|node| &node["extras"][MARK]["renamed"]);
    for renamed in records.flat_map(|list| entries(list).iter().rev()) {
        let node = renamed["node"].as_u64().and_then(|node| nodes.get_mut(node as usize));
        if let Some(node) = node.filter(|node| renamed["to"] == node.name) {
            node.name = renamed["from"].as_str().unwrap_or_default().into();
        }
    }
}
