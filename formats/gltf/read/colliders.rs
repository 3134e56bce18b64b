//! The colliders of a file, by any convention, each with the art that it stands for.

use std::sync::Arc;

use forge_asset::naming::{Form, Hint, NamedCollider, Suffix};
use forge_asset::physics::Body;
use forge_asset::{
    Collider, Convention, Hull, Locate, Node, OrInvalid, Piece, Provenance, Result, Shape, reject,
};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use super::meshes::Meshes;
use super::nodes::NodeTree;
use super::owners::Owners;
use super::roles::Role;
use super::shapes::{self, Family};
use crate::gltf::document::{Document, is_marked};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenGeometry {
    shape: Option<usize>,
    mesh: Option<usize>,
    node: Option<usize>,
    #[serde(default)]
    convex_hull: bool,
}

pub struct ColliderReader<'a, 'b> {
    pub document: &'a Document,
    pub tree: &'a NodeTree,
    pub roles: &'a [Role],
    pub meshes: &'a mut Meshes<'b>,
    pub warnings: &'a mut Vec<String>,
}

type Placed = (Shape, DAffine3);

impl ColliderReader<'_, '_> {
    /// In node order.
    pub fn read(&mut self, pieces: &[Piece], bodies: &[Body]) -> Result<Vec<Collider>> {
        let owners = Owners::new(self.tree, pieces, bodies);
        let mut colliders = Vec::new();
        for node in (0..self.tree.nodes.len()).filter(|&node| self.tree.nodes[node].scene.is_some())
        {
            let (shapes, convention) = self.shapes_at(node).at(|| format!("/nodes/{node}"))?;
            if !shapes.is_empty() {
                colliders.extend(self.place(node, shapes, convention, &owners)?);
            }
        }
        self.drop_lesser_hints(&mut colliders);
        Ok(colliders)
    }

    fn shapes_at(&mut self, node: usize) -> Result<(Vec<Placed>, Convention)> {
        let written = &self.tree.written[node];
        let shape =
            declared(self.document, self.tree, node, shape_key(self.document, node), self.meshes)?;
        let (None, Some(mesh)) = (&shape, written.mesh) else {
            return Ok((
                Vec::from_iter(shape.map(|shape| (shape, DAffine3::IDENTITY))),
                Convention::Declared,
            ));
        };
        if let Some(named) = NamedCollider::parse(&written.name) {
            return Ok((named_shapes(named.form, mesh, self.meshes)?, Convention::Named));
        }
        let suffix = Suffix::of_mesh_node(&written.name, &written.mesh_name);
        let (form, is_incidental) = match suffix.filter(|_| self.roles[node] == Role::Art) {
            Some(Suffix { hint: Hint::Collider(form), is_incidental, .. }) => (form, is_incidental),
            Some(Suffix { hint: Hint::Rigid, is_incidental, .. }) => (Form::Hull, is_incidental),
            _ => return Ok((Vec::new(), Convention::Named)),
        };
        Ok((named_shapes(form, mesh, self.meshes)?, Convention::ArtSuffix { is_incidental }))
    }

    fn place(
        &mut self,
        index: usize,
        shapes: Vec<Placed>,
        convention: Convention,
        owners: &Owners,
    ) -> Result<Vec<Collider>> {
        let node = &self.tree.nodes[index];
        // The KHR draft disables a shape that is scaled to nothing.
        if node.world.matrix3 == DMat3::ZERO {
            return Ok(Vec::new());
        }
        let pointer = format!("/nodes/{index}/extras/forge");
        let provenance: Option<Provenance> =
            self.document.parse_optional(&pointer).unwrap_or_else(|error| {
                self.warnings.push(format!("{error}; its collider counts as authored"));
                None
            });
        let key = shape_key(self.document, index);
        let (material, filter) = super::bodies::surface(self.document, index, key)?;
        let owner = match convention {
            Convention::ArtSuffix { .. } => Some(index),
            Convention::Declared => owners.of(index, node.world.translation, provenance.as_ref()),
            Convention::Named => {
                let centre = shapes[0].0.bounds().transformed(node.world * shapes[0].1).centre();
                owners.of(index, centre, provenance.as_ref())
            }
        };
        let collider = |(shape, offset): Placed| Collider {
            node: index,
            label: label(index, node),
            shape,
            world: node.world * offset,
            material,
            filter: filter.clone(),
            scene: node.scene.unwrap_or_default(),
            owner,
            provenance: provenance.clone(),
            convention,
            is_trigger: key == "trigger",
        };
        Ok(shapes.into_iter().map(collider).collect())
    }

    /// `-rigid`, and a suffix on the mesh's name, count only for art that has no other collider. Where it
    /// has, the second one is Godot's alone, and for the `engine` check to report.
    fn drop_lesser_hints(&self, colliders: &mut Vec<Collider>) {
        let is_lesser = |collider: &Collider| {
            let own = Suffix::of_node(&self.tree.written[collider.node].name);
            matches!(collider.convention, Convention::ArtSuffix { .. })
                && own.is_none_or(|suffix| suffix.hint == Hint::Rigid)
        };
        let others = colliders.iter().filter(|collider| !is_lesser(collider));
        let held: FxHashSet<usize> = others.filter_map(|collider| collider.owner).collect();
        colliders.retain(|collider| !(is_lesser(collider) && held.contains(&collider.node)));
    }
}

/// Nothing is measured against these, so one whose shape cannot be read is no reason to refuse the file.
pub fn authored_triggers(
    document: &Document,
    tree: &NodeTree,
    meshes: &mut Meshes,
) -> Vec<Collider> {
    let trigger = |(index, node): (usize, &Node)| {
        let written = &document.json["nodes"][index];
        let has_trigger = |extension: &Value| extension["trigger"].is_object();
        if is_marked(written) || !written["extensions"].as_object()?.values().any(has_trigger) {
            return None;
        }
        let (material, filter) = super::bodies::surface(document, index, "trigger").ok()?;
        Some(Collider {
            node: index,
            label: label(index, node),
            shape: declared(document, tree, index, "trigger", meshes).ok()??,
            world: node.world,
            material,
            filter,
            scene: node.scene?,
            owner: None,
            provenance: None,
            convention: Convention::Declared,
            is_trigger: true,
        })
    };
    tree.nodes.iter().enumerate().filter_map(trigger).collect()
}

fn label(index: usize, node: &Node) -> String {
    if node.name.is_empty() { index.to_string() } else { node.name.clone() }
}

/// The key under which the shape is that stands for art. An artist's trigger stands for none.
fn shape_key(document: &Document, node: usize) -> &'static str {
    let written = &document.json["nodes"][node];
    let trigger = &written["extensions"]["KHR_physics_rigid_bodies"]["trigger"];
    if is_marked(written) && trigger["geometry"].is_object() { "trigger" } else { "collider" }
}

/// The node's KHR collider, or else its OMI one. Files that have both mean the same by them.
fn declared(
    document: &Document,
    tree: &NodeTree,
    node: usize,
    key: &str,
    meshes: &mut Meshes,
) -> Result<Option<Shape>> {
    if !document.json["nodes"][node]["extensions"].is_object() {
        return Ok(None);
    }
    let khr = format!("/nodes/{node}/extensions/KHR_physics_rigid_bodies/{key}");
    let geometry = document.parse_optional::<WrittenGeometry>(&format!("{khr}/geometry"))?;
    let Some(geometry) = geometry.map_or_else(|| document.parse_optional(&khr), |g| Ok(Some(g)))?
    else {
        let omi = format!("/nodes/{node}/extensions/OMI_physics_body/{key}");
        let shape =
            document.parse_optional::<WrittenGeometry>(&omi)?.and_then(|collider| collider.shape);
        return match shape {
            Some(index) => shapes::read(document, meshes, Family::Omi, index).map(Some),
            None => shapes::read_omi_collider(document, meshes, node),
        };
    };
    Ok(Some(match geometry {
        WrittenGeometry { shape: Some(index), .. } => {
            shapes::read(document, meshes, Family::Khr, index)?
        }
        WrittenGeometry { mesh: Some(mesh), convex_hull: true, .. } => {
            Shape::Hull(meshes.hull(mesh)?)
        }
        WrittenGeometry { mesh: Some(mesh), .. } => Shape::Mesh(meshes.mesh(mesh)?),
        WrittenGeometry { node: Some(root), convex_hull, .. } => {
            let mesh = Arc::new(subtree_mesh(document, tree, root, meshes)?);
            if convex_hull { Shape::Hull(Arc::new(Hull::of(mesh))) } else { Shape::Mesh(mesh) }
        }
        _ => reject!("its collider names no shape, mesh or node"),
    }))
}

/// The meshes at and below `root`, in its axes.
fn subtree_mesh(
    document: &Document,
    tree: &NodeTree,
    root: usize,
    meshes: &mut Meshes,
) -> Result<Mesh> {
    let (mut joined, mut pending) = (Mesh::default(), vec![(root, DAffine3::IDENTITY)]);
    while let Some((node, at)) = pending.pop() {
        let written = tree.written.get(node);
        let written =
            written.or_invalid(|| format!("its collider's node {node} does not exist"))?;
        if let Some(mesh) = written.mesh {
            let part = &meshes.geometry(mesh, written.weights.as_deref())?.mesh;
            document.reserve((part.vertices.len() * 24 + part.faces.len() * 12) as u64)?;
            joined.append(&Mesh::clone(part).transformed(at));
        }
        let children = tree.nodes[node].children.iter();
        pending.extend(children.map(|&child| (child, at * tree.written[child].placement().0)));
    }
    Ok(joined)
}

fn named_shapes(form: Form, index: usize, meshes: &mut Meshes) -> Result<Vec<(Shape, DAffine3)>> {
    let mesh = meshes.mesh(index)?;
    let in_place = |shape| (shape, DAffine3::IDENTITY);
    Ok(match form {
        Form::Mesh => vec![in_place(Shape::Mesh(mesh))],
        Form::Hull => vec![in_place(Shape::Hull(meshes.hull(index)?))],
        Form::HullPerIsland => {
            let hulls = mesh.islands().into_iter().map(|island| Hull::of(Arc::new(island)));
            hulls.map(|hull| in_place(Shape::Hull(Arc::new(hull)))).collect()
        }
        Form::Sphere | Form::Capsule if mesh.faces.is_empty() => Vec::new(),
        Form::Capsule => Vec::from_iter(capsule_through(&mesh)),
        Form::Sphere => {
            let bounds = mesh.bounds();
            let sphere = Primitive::Sphere { radius: bounds.size().max_element() / 2.0 };
            vec![(Shape::Primitive(sphere), DAffine3::from_translation(bounds.centre()))]
        }
    })
}

/// As Unreal makes one: from tip to tip between the two vertices that are farthest apart, and as wide as the others stand from that.
fn capsule_through(mesh: &Mesh) -> Option<Placed> {
    let farthest_from = |point: DVec3| {
        mesh.used_vertices().max_by(|a, b| a.distance(point).total_cmp(&b.distance(point)))
    };
    let tip = farthest_from(mesh.bounds().centre())?;
    let other_tip = farthest_from(tip)?;
    let axis = (tip - other_tip).try_normalize()?;
    let offsets = mesh.used_vertices().map(|it| (it - tip).reject_from_normalized(axis).length());
    let radius = offsets.fold(0.0, f64::max);
    let height = (tip.distance(other_tip) - 2.0 * radius).max(0.0);
    let capsule = Primitive::Capsule { height, radius_bottom: radius, radius_top: radius };
    let turn = DQuat::from_rotation_arc(DVec3::Y, axis);
    let place = DAffine3::from_rotation_translation(turn, tip.midpoint(other_tip));
    (radius > 0.0).then_some((Shape::Primitive(capsule), place))
}
