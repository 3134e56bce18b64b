//! An FBX file's nodes and meshes.
//!
//! ufbx folds pivots, offsets and pre-rotations into each node's matrix. A geometric transform moves a
//! node's mesh but not its children, which glTF cannot say, so it is applied to the vertices.

use forge_asset::naming::NamedCollider;
use forge_asset::{Locate, Result};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;
use ufbx::{CoordinateAxis, ElementType, InheritMode, LoadOpts};

use super::load::{affine, load_fbx, number};
use super::materials::FbxMaterials;
use super::motion;
use super::polygons::Polygons;
use crate::Files;
use crate::assumptions::Assumptions;
use crate::convert::{self, Budget, MeshBuilder, Node, Omission, Scene, Textures};
use crate::gltf::Imported;

pub fn read(bytes: &[u8], files: &dyn Files, assumptions: &Assumptions) -> Result<Imported> {
    convert::import(scene(bytes, files)?, assumptions)
}

fn scene(bytes: &[u8], files: &dyn Files) -> Result<Scene> {
    let options = LoadOpts { generate_missing_normals: true, ..Default::default() };
    let file = load_fbx(bytes, options)?;

    let scene = Scene {
        unit: unit(&file.settings),
        axes: axes(&file.settings),
        omissions: omissions(&file).collect(),
        ..Scene::default()
    };
    let mut reader = FbxReader {
        scene,
        materials: FbxMaterials::new(Textures::new(files, "")),
        meshes: FxHashMap::default(),
        budget: Budget::default(),
    };
    reader.add_nodes(&file.root_node)?;
    reader.scene.animations = motion::animations(&file, &mut reader.budget)?;
    Ok(reader.scene)
}

fn unit(settings: &ufbx::SceneSettings) -> Option<f64> {
    number(&settings.props, "UnitScaleFactor")?;
    Some(settings.unit_meters).filter(|&unit| unit.is_normal() && unit > 0.0)
}

pub fn axes(settings: &ufbx::SceneSettings) -> Option<DMat3> {
    number(&settings.props, "UpAxis")?;
    let direction = |axis| match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => DVec3::ZERO,
    };
    let ufbx::CoordinateAxes { right, up, front } = settings.axes;
    let from_gltf = DMat3::from_cols(direction(right), direction(up), direction(front));
    (from_gltf.determinant() != 0.0).then(|| from_gltf.transpose())
}

fn omissions(file: &ufbx::Scene) -> impl Iterator<Item = Omission> {
    let counts = [
        (Omission::Animations, file.cache_deformers.len()),
        (Omission::BlendShapes, file.blend_deformers.len()),
        (Omission::Cameras, file.cameras.len()),
        (Omission::Lights, file.lights.len()),
        (Omission::PointsAndLines, file.line_curves.len()),
        (Omission::Curves, file.nurbs_curves.len() + file.nurbs_surfaces.len()),
    ];
    counts.into_iter().filter(|&(_, count)| count > 0).map(|(omission, _)| omission)
}

/// What nodes must have in common to share a glTF mesh.
#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    mesh: u32,
    materials: Vec<usize>,
    geometric_transform: [u64; 12],
}

struct FbxReader<'a> {
    scene: Scene,
    materials: FbxMaterials<'a>,
    meshes: FxHashMap<MeshKey, Option<usize>>,
    budget: Budget,
}

impl FbxReader<'_> {
    fn add_nodes(&mut self, root: &ufbx::Node) -> Result<()> {
        let mut pending: Vec<(&ufbx::Node, Option<usize>)> =
            root.children.iter().rev().map(|child| (&**child, None)).collect();
        while let Some((node, parent)) = pending.pop() {
            let name = node.element.name.to_string();
            let mesh = self.mesh_of(node).at(|| format!("node `{name}`"))?;
            let index = self.add_node(
                node,
                Node {
                    id: Some(node.element.typed_id),
                    name,
                    parent,
                    local: local(node),
                    mesh,
                    is_hidden: !is_shown(node),
                    properties: super::properties::of(node),
                },
            );
            for (number, child) in node.children.iter().enumerate().rev() {
                // The levels of a group lie on top of each other, and would each get a collider.
                let is_coarser_level = node.attrib_type == ElementType::LodGroup
                    && number > 0
                    && NamedCollider::parse(&child.element.name).is_none();
                if is_coarser_level {
                    self.scene.omissions.insert(Omission::LevelsOfDetail);
                } else {
                    pending.push((child, Some(index)));
                }
            }
        }
        Ok(())
    }

    /// glTF hides all that is under a hidden node. Where FBX shows some of that, only the node's mesh is hidden.
    fn add_node(&mut self, source: &ufbx::Node, node: Node) -> usize {
        if !node.is_hidden || !has_shown_descendant(source) {
            return self.scene.add_node(node);
        }
        let (name, mesh) = (format!("{}_mesh", node.name), node.mesh);
        let index = self.scene.add_node(Node { mesh: None, is_hidden: false, ..node });
        if mesh.is_some() {
            self.scene
                .add_node(Node { is_hidden: true, ..Node::in_place(&name, Some(index), mesh) });
        }
        index
    }

    fn mesh_of(&mut self, node: &ufbx::Node) -> Result<Option<usize>> {
        let Some(source) = node.mesh.as_deref() else { return Ok(None) };
        let bindings = self.materials.of(node, &mut self.scene);
        let geometric_transform = affine(&node.geometry_to_node);
        let key = MeshKey {
            mesh: source.element.typed_id,
            materials: bindings.iter().map(|binding| binding.material).collect(),
            geometric_transform: geometric_transform.to_cols_array().map(f64::to_bits),
        };
        if let Some(&shared) = self.meshes.get(&key) {
            return Ok(shared);
        }
        let mut polygons = Polygons::new(source, &bindings, &mut self.scene);
        let skin = motion::skin(node, source);
        polygons.influences = skin.influences;
        let mut builder = MeshBuilder::default();
        for face in 0..source.faces.len() {
            polygons.add(face, &mut builder, &mut self.budget).at(|| format!("face {face}"))?;
        }
        let mut mesh = builder.finish(&source.element.name);
        mesh.joints = skin.joints;
        mesh.transform(geometric_transform);
        let index = self.scene.add_mesh(mesh);
        self.meshes.insert(key, index);
        Ok(index)
    }
}

/// The property `Visibility Inheritance` is on unless the file says otherwise.
fn is_shown(node: &ufbx::Node) -> bool {
    let inherits =
        |node: &ufbx::Node| number(&node.element.props, "Visibility Inheritance") != Some(0.0);
    let mut lineage = std::iter::successors(Some(node), |below| {
        below.parent.as_deref().filter(|_| inherits(below))
    });
    lineage.all(|above| above.visible || above.is_root)
}

fn has_shown_descendant(node: &ufbx::Node) -> bool {
    let mut pending = Vec::from_iter(node.children.iter());
    while let Some(below) = pending.pop() {
        if is_shown(below) {
            return true;
        }
        pending.extend(below.children.iter());
    }
    false
}

/// FBX has two more ways to inherit a parent's scale. There the transform comes from the world's.
fn local(node: &ufbx::Node) -> DAffine3 {
    let Some(parent) = node.parent.as_deref().filter(|parent| !parent.is_root) else {
        return affine(&node.node_to_world);
    };
    let parent_world = affine(&parent.node_to_world);
    if node.inherit_mode == InheritMode::Normal || !parent_world.matrix3.determinant().is_normal() {
        return affine(&node.node_to_parent);
    }
    parent_world.inverse() * affine(&node.node_to_world)
}
