//! A COLLADA file's visual scene.
//!
//! An `<instance_node>` is copied out, and the copies share their meshes. All the geometries of one node
//! become one mesh, since SketchUp writes one for each material of a solid. A skinned mesh is taken in
//! its bind shape.

use std::collections::BTreeMap;

use forge_asset::naming::NamedCollider;
use forge_asset::{Locate, OrInvalid, Result, limits, require};
use forge_geometry::Mesh;
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;

use super::elements::{self, Cursor, Ids};
use super::geometry::{SURFACES, Sources, add_polygons};
use super::materials::ColladaMaterials;
use super::transform;
use crate::assumptions::Assumptions;
use crate::convert::{self, Budget, MeshBuilder, Node, Omission, Scene, Textures, Z_UP};
use crate::gltf::Imported;
use crate::xml::Tree;
use crate::{Files, NoFiles};

/// With X up, COLLADA has −Y to the right and Z in front.
const X_UP: DMat3 = DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z);

pub fn read(bytes: &[u8], files: &dyn Files, assumptions: &Assumptions) -> Result<Imported> {
    convert::import(scene(bytes, files)?, assumptions)
}

/// The triangles alone, in metres and in the file's own axes.
pub fn mesh(bytes: &[u8]) -> Result<Mesh> {
    let scene = scene(bytes, &NoFiles)?;
    let to_metres = DAffine3::from_scale(DVec3::splat(scene.unit.unwrap_or(1.0)));
    Ok(scene.flattened()?.transformed(to_metres))
}

fn scene(bytes: &[u8], files: &dyn Files) -> Result<Scene> {
    let tree = Tree::parse(bytes)?;
    let root = Cursor::root_of(&tree);
    require!(root.has_tag_name("COLLADA"), "it is XML, but not COLLADA");
    let ids = Ids::of(root);
    let scene = Scene {
        unit: unit(root)?,
        axes: axes(root),
        omissions: root.children().filter_map(omitted_library).collect(),
        ..Scene::default()
    };
    let mut reader = ColladaReader {
        ids: &ids,
        is_from_blender: is_from_blender(root),
        scene,
        sources: Sources::default(),
        materials: ColladaMaterials::new(Textures::new(files, "")),
        meshes: FxHashMap::default(),
        budget: Budget::default(),
    };
    let instance =
        elements::child(root, "scene").and_then(|it| elements::child(it, "instance_visual_scene"));
    let chosen = instance.and_then(|it| ids.find("visual_scene", it.attribute("url")?));
    if let Some(visual_scene) = chosen.or_else(|| elements::descendant(root, "visual_scene")) {
        reader.add_nodes(visual_scene)?;
    }
    Ok(reader.scene)
}

fn unit(root: Cursor) -> Result<Option<f64>> {
    let element = elements::child(root, "asset").and_then(|asset| elements::child(asset, "unit"));
    let Some((element, written)) = element.and_then(|it| Some((it, it.attribute("meter")?))) else {
        return Ok(None);
    };
    let metres =
        elements::number::<f64>(written.trim()).ok().filter(|&it| it.is_normal() && it > 0.0);
    let wrong = || format!("the unit is `{written}` metres, which is not a length");
    metres.or_invalid(wrong).map(Some).at(|| element.place())
}

fn axes(root: Cursor) -> Option<DMat3> {
    match elements::text(elements::child(elements::child(root, "asset")?, "up_axis")?) {
        "X_UP" => Some(X_UP),
        "Y_UP" => Some(DMat3::IDENTITY),
        "Z_UP" => Some(Z_UP),
        _ => None,
    }
}

fn is_from_blender(root: Cursor) -> bool {
    let tool = elements::child(root, "asset")
        .and_then(|asset| elements::descendant(asset, "authoring_tool"));
    tool.is_some_and(|tool| elements::text(tool).starts_with("Blender"))
}

fn omitted_library(library: Cursor) -> Option<Omission> {
    let (omission, content) = match library.tag() {
        "library_animations" => (Omission::Animations, "channel"),
        "library_physics_models" => (Omission::Physics, "rigid_body"),
        _ => return None,
    };
    elements::descendant(library, content).map(|_| omission)
}

/// A `<node>` that is yet to be added.
struct Visit<'a> {
    element: Cursor<'a>,
    name: &'a str,
    parent: Option<usize>,
    parent_world: DAffine3,
    depth: u64,
}

/// One use of a `<geometry>`.
struct Instance<'a> {
    geometry: Cursor<'a>,
    /// By the symbols that its primitives use.
    materials: BTreeMap<&'a str, usize>,
    to_node: DAffine3,
}

/// An [`Instance`] in a form that can be hashed.
type InstanceKey<'a> = (usize, BTreeMap<&'a str, usize>, [u64; 12]);

struct ColladaReader<'a> {
    ids: &'a Ids<'a>,
    is_from_blender: bool,
    scene: Scene,
    sources: Sources,
    materials: ColladaMaterials<'a>,
    meshes: FxHashMap<Vec<InstanceKey<'a>>, Option<usize>>,
    budget: Budget,
}

impl<'a> ColladaReader<'a> {
    /// Depth first, so that a node that instances itself soon meets the limit on depth.
    fn add_nodes(&mut self, visual_scene: Cursor<'a>) -> Result<()> {
        let mut pending = Vec::new();
        for (element, name) in self.nodes_below(visual_scene)?.into_iter().rev() {
            let parent_world = DAffine3::IDENTITY;
            pending.push(Visit { element, name, parent: None, parent_world, depth: 1 });
        }
        while let Some(Visit { element, name, parent, parent_world, depth }) = pending.pop() {
            limits::DEPTH.check(depth).at(|| element.place())?;
            limits::NODES.check((self.scene.nodes.len() + pending.len()) as u64)?;
            // Instancing can have the same text read any number of times.
            let own_parts = element.children().filter(|part| !part.has_tag_name("node"));
            self.budget.spend(name.len() + own_parts.map(|it| it.bytes()).sum::<usize>())?;

            let local = transform::local(element)?;
            let parent_world = parent_world * local;
            let mesh = self.mesh_of(element, self.bind_space_to_node(local, parent_world))?;
            let parent = Some(self.scene.add_node(Node {
                id: None,
                name: name.into(),
                parent,
                local,
                mesh,
                is_hidden: false,
                properties: Vec::new(),
            }));
            for (element, name) in self.nodes_below(element)?.into_iter().rev() {
                pending.push(Visit { element, name, parent, parent_world, depth: depth + 1 });
            }
        }
        Ok(())
    }

    /// With their names. An instanced node takes the name of a holder that is a collider.
    fn nodes_below(&mut self, holder: Cursor<'a>) -> Result<Vec<(Cursor<'a>, &'a str)>> {
        let is_collider = NamedCollider::parse(elements::name(holder)).is_some();
        let mut nodes = Vec::new();
        for child in holder.children() {
            match child.tag() {
                "node" => nodes.push((child, elements::name(child))),
                "instance_node" if !self.is_in_other_file(child) => {
                    let node = self.ids.follow(child, "url", "node")?;
                    nodes.push((node, elements::name(if is_collider { holder } else { node })));
                }
                "instance_camera" => self.omit(Omission::Cameras),
                "instance_light" => self.omit(Omission::Lights),
                _ => {}
            }
        }
        Ok(nodes)
    }

    fn omit(&mut self, omission: Omission) {
        self.scene.omissions.insert(omission);
    }

    fn is_in_other_file(&mut self, instance: Cursor) -> bool {
        let url = instance.attribute("url").unwrap_or_default();
        let is_elsewhere = url.find('#').is_some_and(|start| start > 0);
        if is_elsewhere {
            self.omit(Omission::OtherFiles);
        }
        is_elsewhere
    }

    /// A skin's bind shape is in world space, whatever its node's transform. Blender departs from that:
    /// it clears the node's transform, and writes the bind shape in the space of the armature above.
    fn bind_space_to_node(&self, local: DAffine3, world: DAffine3) -> DAffine3 {
        let is_under_armature = self.is_from_blender && local == DAffine3::IDENTITY;
        let is_invertible = world.matrix3.determinant().is_normal();
        if is_invertible && !is_under_armature { world.inverse() } else { DAffine3::IDENTITY }
    }

    fn mesh_of(&mut self, node: Cursor<'a>, from_bind_space: DAffine3) -> Result<Option<usize>> {
        let mut instances = Vec::new();
        for child in node.children() {
            let is_instance = matches!(child.tag(), "instance_geometry" | "instance_controller");
            if is_instance && !self.is_in_other_file(child) {
                instances.push(self.instance(child, from_bind_space)?);
            }
        }
        let key_of = |Instance { geometry, materials, to_node }: &Instance<'a>| {
            (geometry.index, materials.clone(), to_node.to_cols_array().map(f64::to_bits))
        };
        let key: Vec<InstanceKey> = instances.iter().map(key_of).collect();
        if let Some(&shared) = self.meshes.get(&key) {
            return Ok(shared);
        }
        let Some(first) = instances.first() else { return Ok(None) };
        let mut mesh = MeshBuilder::default().finish(elements::name(first.geometry));
        for instance in &instances {
            let mut part = self.polygons(instance)?.finish("");
            part.transform(instance.to_node);
            mesh.primitives.extend(part.primitives);
        }
        let index = self.scene.add_mesh(mesh);
        self.meshes.insert(key, index);
        Ok(index)
    }

    fn instance(&mut self, element: Cursor<'a>, from_bind_space: DAffine3) -> Result<Instance<'a>> {
        let mut materials = BTreeMap::new();
        for binding in element.descendants().filter(|it| it.has_tag_name("instance_material")) {
            if let Some(symbol) = binding.attribute("symbol")
                && let Some(material) = self.material(binding.attribute("target"))?
            {
                materials.insert(symbol, material);
            }
        }
        if element.has_tag_name("instance_geometry") {
            let geometry = self.ids.follow(element, "url", "geometry")?;
            return Ok(Instance { geometry, materials, to_node: DAffine3::IDENTITY });
        }
        let (geometry, bind_shape) = self.controlled(element)?;
        let to_node = bind_shape.map_or(DAffine3::IDENTITY, |matrix| from_bind_space * matrix);
        Ok(Instance { geometry, materials, to_node })
    }

    fn material(&mut self, url: Option<&str>) -> Result<Option<usize>> {
        match url.and_then(|url| self.ids.find("material", url)) {
            Some(it) => self.materials.index(it, self.ids, &mut self.scene, &mut self.budget),
            None => Ok(None),
        }
    }

    /// The geometry under a chain of skins and morphs, and its bind shape matrix if there is a skin.
    fn controlled(&mut self, instance: Cursor) -> Result<(Cursor<'a>, Option<DAffine3>)> {
        let mut controller = self.ids.follow(instance, "url", "controller")?;
        let mut bind_shape = None;
        let mut depth = 0;
        loop {
            depth += 1;
            limits::DEPTH.check(depth).at(|| instance.place())?;
            let deformer =
                elements::child(controller, "skin").or(elements::child(controller, "morph"));
            let deformer = deformer
                .or_invalid(|| "the controller has no <skin> or <morph>; export the model again")
                .at(|| controller.place())?;
            self.budget.spend(size_of::<DAffine3>())?;
            if deformer.has_tag_name("skin") {
                self.omit(Omission::Skins);
                let matrix = elements::child(deformer, "bind_shape_matrix").map(transform::matrix);
                let matrix = matrix.transpose()?.unwrap_or(DAffine3::IDENTITY);
                bind_shape = Some(bind_shape.map_or(matrix, |outer| outer * matrix));
            } else {
                self.omit(Omission::BlendShapes);
            }
            let source = deformer.attribute("source").unwrap_or_default();
            if let Some(geometry) = self.ids.find("geometry", source) {
                return Ok((geometry, bind_shape));
            }
            controller = self.ids.follow(deformer, "source", "controller")?;
        }
    }

    fn polygons(&mut self, instance: &Instance) -> Result<MeshBuilder> {
        let mut builder = MeshBuilder::default();
        let Some(mesh) = elements::child(instance.geometry, "mesh") else {
            self.omit(Omission::Curves);
            return Ok(builder);
        };
        self.budget.spend(mesh.bytes())?;
        for primitive in mesh.children() {
            if matches!(primitive.tag(), "lines" | "linestrips") {
                self.omit(Omission::PointsAndLines);
            }
            if !SURFACES.contains(&primitive.tag()) {
                continue;
            }
            let symbol = primitive.attribute("material");
            let material = match symbol.and_then(|symbol| instance.materials.get(symbol)) {
                Some(&bound) => Some(bound),
                // Some exporters bind nothing, and use the material's id as the symbol.
                None => self.material(symbol)?,
            };
            let inputs = self.sources.inputs(primitive, self.ids, &mut self.budget)?;
            add_polygons(primitive, &inputs, material, &mut builder, &mut self.budget)?;
        }
        Ok(builder)
    }
}
