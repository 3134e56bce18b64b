//! The colliders of a file, by any convention, each with the art that it stands for.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::meshes::Meshes;
use super::naming::{Form, NamedCollider};
use super::nodes::Tree;
use super::shapes::{self, Family};
use crate::document::Document;
use crate::geometry::{Mesh, Primitive};
use crate::physics::Material;
use crate::{Asset, Collider, Hull, Piece, Provenance, Shape};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Geometry {
    shape: Option<usize>,
    mesh: Option<usize>,
    node: Option<usize>,
    #[serde(default)]
    convex_hull: bool,
}

pub fn read(
    document: &Document,
    tree: &Tree,
    pieces: &[Piece],
    meshes: &mut Meshes,
    warnings: &mut Vec<String>,
) -> Result<Vec<Collider>> {
    let owners = Owners::new(document, tree, pieces);
    let mut colliders = Vec::new();
    for (index, node) in tree.nodes.iter().enumerate() {
        let Some(scene) = node.scene else { continue };
        let named = NamedCollider::parse(&node.name);
        let shapes =
            match (declared(document, tree, index, meshes), &named, tree.written[index].mesh) {
                (Ok(None), Some(named), Some(mesh)) => named_shapes(named.form, mesh, meshes),
                (found, ..) => {
                    found.map(|shape| Vec::from_iter(shape.map(|s| (s, DAffine3::IDENTITY))))
                }
            };
        let shapes = shapes.with_context(|| format!("/nodes/{index}"))?;
        if shapes.is_empty() || node.world.matrix3.abs_diff_eq(glam::DMat3::ZERO, 0.0) {
            continue;
        }
        let pointer = format!("/nodes/{index}/extras/forge");
        let provenance: Option<Provenance> =
            document.parse_optional(&pointer).unwrap_or_else(|error| {
                warnings.push(format!("{error}; its collider counts as authored"));
                None
            });
        let (material, filter) = super::bodies::surface(document, index)?;
        let owner = match &provenance {
            Some(Provenance { merged: true, .. }) => None,
            Some(Provenance { owner: None, .. }) => owners.by_ancestry(index),
            Some(Provenance { owner: Some(art), .. }) if owners.is_beside(index, *art) => {
                Some(*art)
            }
            _ => owners.of(index, named.as_ref()),
        };
        let label = if node.name.is_empty() { index.to_string() } else { node.name.clone() };
        colliders.extend(shapes.into_iter().map(|(shape, offset)| {
            let (label, provenance, filter) = (label.clone(), provenance.clone(), filter.clone());
            Collider {
                node: index,
                label,
                shape,
                world: node.world * offset,
                material,
                filter,
                scene,
                owner,
                provenance,
            }
        }));
    }
    Ok(colliders)
}

/// The node's KHR collider, or else its OMI one. Files that have both mean the same by them.
fn declared(
    document: &Document,
    tree: &Tree,
    node: usize,
    meshes: &mut Meshes,
) -> Result<Option<Shape>> {
    if !document.json["nodes"][node]["extensions"].is_object() {
        return Ok(None);
    }
    let khr = format!("/nodes/{node}/extensions/KHR_physics_rigid_bodies/collider");
    let geometry = document.parse_optional::<Geometry>(&format!("{khr}/geometry"))?;
    let Some(geometry) = geometry.map_or_else(|| document.parse_optional(&khr), |g| Ok(Some(g)))?
    else {
        let omi = format!("/nodes/{node}/extensions/OMI_physics_body/collider");
        let shape = document.parse_optional::<Geometry>(&omi)?.and_then(|collider| collider.shape);
        return shape.map(|index| shapes::read(document, meshes, Family::Omi, index)).transpose();
    };
    Ok(Some(match geometry {
        Geometry { shape: Some(index), .. } => shapes::read(document, meshes, Family::Khr, index)?,
        Geometry { mesh: Some(mesh), convex_hull: true, .. } => Shape::Hull(meshes.hull(mesh)?),
        Geometry { mesh: Some(mesh), .. } => Shape::Mesh(meshes.mesh(mesh)?),
        Geometry { node: Some(root), convex_hull, .. } => {
            let mesh = Arc::new(subtree_mesh(document, tree, root, meshes)?);
            if convex_hull { Shape::Hull(Arc::new(Hull::of(mesh))) } else { Shape::Mesh(mesh) }
        }
        _ => bail!("its collider names no shape, mesh or node"),
    }))
}

/// The meshes at and below `root`, in its axes.
fn subtree_mesh(
    document: &Document,
    tree: &Tree,
    root: usize,
    meshes: &mut Meshes,
) -> Result<Mesh> {
    let (mut joined, mut pending) = (Mesh::default(), vec![(root, DAffine3::IDENTITY)]);
    while let Some((node, at)) = pending.pop() {
        let written = tree.written.get(node);
        let written =
            written.with_context(|| format!("its collider's node {node} does not exist"))?;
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
        Form::Sphere if mesh.faces.is_empty() => Vec::new(),
        Form::Sphere => {
            let bounds = mesh.bounds();
            let sphere = Primitive::Sphere { radius: bounds.size().max_element() / 2.0 };
            vec![(Shape::Primitive(sphere), DAffine3::from_translation(bounds.centre()))]
        }
    })
}

struct Owners<'a> {
    document: &'a Document,
    tree: &'a Tree,
    is_visible: Vec<bool>,
    /// For each node: how many visible nodes are at or below it, and one of them.
    visible_below: Vec<(usize, usize)>,
    /// Visible nodes by their name and parent; `None` where that is ambiguous.
    by_place: FxHashMap<(&'a str, Option<usize>), Option<usize>>,
    by_name: FxHashMap<&'a str, Option<usize>>,
}

impl<'a> Owners<'a> {
    fn new(document: &'a Document, tree: &'a Tree, pieces: &[Piece]) -> Self {
        let mut is_visible = vec![false; tree.nodes.len()];
        pieces.iter().for_each(|piece| is_visible[piece.node] = true);
        let mut visible_below = vec![(0, 0); tree.nodes.len()];
        let (mut by_place, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        for &index in tree.order.iter().rev() {
            let node = &tree.nodes[index];
            if is_visible[index] {
                visible_below[index] = (visible_below[index].0 + 1, index);
                let name = node.name.as_str();
                by_place
                    .entry((name, node.parent))
                    .and_modify(|n| *n = None)
                    .or_insert(Some(index));
                by_name.entry(name).and_modify(|n| *n = None).or_insert(Some(index));
            }
            if let (Some(parent), (count @ 1.., one)) = (node.parent, visible_below[index]) {
                visible_below[parent] = (visible_below[parent].0 + count, one);
            }
        }
        Self { document, tree, is_visible, visible_below, by_place, by_name }
    }

    fn of(&self, collider: usize, named: Option<&NamedCollider>) -> Option<usize> {
        let parent = self.tree.nodes[collider].parent;
        let art_names = named.filter(|named| !named.is_visible).map_or(&[][..], |n| &n.art_names);
        let sibling = art_names.iter().find_map(|&name| *self.by_place.get(&(name, parent))?);
        let namesake = || art_names.iter().find_map(|name| *self.by_name.get(name)?);
        sibling.or_else(namesake).or_else(|| self.by_ancestry(collider))
    }

    fn is_beside(&self, collider: usize, art: usize) -> bool {
        self.is_visible.get(art) == Some(&true)
            && self.tree.nodes[art].parent == self.tree.nodes[collider].parent
    }

    /// The nearest ancestor that has art decides. A plain group of several meshes names no one.
    fn by_ancestry(&self, collider: usize) -> Option<usize> {
        let mut lineage =
            std::iter::successors(Some(collider), |&node| self.tree.nodes[node].parent);
        let node = lineage.find(|&node| self.visible_below[node].0 > 0)?;
        match self.visible_below[node] {
            (1, only) => Some(only),
            _ => (self.is_visible[node] || self.is_body(node) || node == collider).then_some(node),
        }
    }

    fn is_body(&self, node: usize) -> bool {
        let extensions = &self.document.json["nodes"][node]["extensions"];
        let moves = |name: &&str| extensions[name]["motion"].is_object();
        ["KHR_physics_rigid_bodies", "OMI_physics_body"].iter().any(moves)
    }
}

impl Asset {
    /// Swaps this asset's colliders for those of `other`, or for its meshes if it has none. They are
    /// matched to the art by name, and are otherwise held to the whole scene.
    pub fn adopt_colliders(&mut self, other: &Self) {
        let mut by_name = FxHashMap::default();
        for piece in &self.pieces {
            let node = Some(piece.node);
            let known = by_name.entry(self.nodes[piece.node].name.as_str()).or_insert(node);
            *known = node.filter(|_| *known == node);
        }
        by_name.remove("");
        let as_collider = |piece: &Piece| Collider {
            node: piece.node,
            label: other.label(piece.node),
            material: Material::PLAIN,
            filter: None,
            shape: Shape::Mesh(piece.mesh.clone()),
            world: piece.world,
            scene: other.nodes[piece.node].scene.unwrap_or_default(),
            owner: Some(piece.node),
            provenance: None,
        };
        let mut colliders = match other.colliders.is_empty() {
            true => other.pieces.iter().map(as_collider).collect(),
            false => other.colliders.clone(),
        };
        colliders.retain(|collider| collider.scene == other.default_scene);
        for collider in &mut colliders {
            let mut names = NamedCollider::parse(&collider.label).map_or(vec![], |n| n.art_names);
            names.extend(collider.owner.map(|owner| other.nodes[owner].name.as_str()));
            collider.owner = names.iter().find_map(|name| *by_name.get(name)?);
            collider.scene = self.default_scene;
            collider.node = collider.owner.unwrap_or_default();
        }
        self.colliders = colliders;
    }
}
