//! Meshes and height fields, each loaded when a geom first uses it.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::{Locate, OrInvalid, Result, decline, limits, reject, require};
use forge_geometry::Mesh;
use glam::{DAffine3, DVec3};

use crate::convert::Budget;
use crate::mjcf::classes::{Classes, MAIN};
use crate::mjcf::compiler::{Compiler, quaternion};
use crate::paths::first_found;
use crate::robot::inertia::MeshInertia;
use crate::robot::meshes::{self, GeomMesh};
use crate::xml::{Attributes, Tree};
use crate::{Files, NoFiles};

const MESH_ATTRIBUTES: &str = "class content_type face facetexcoord file inertia material maxhullvert name normal \
    refpos refquat scale smoothnormal texcoord vertex";

pub struct Assets<'a> {
    tree: &'a Tree,
    compiler: &'a Compiler,
    classes: &'a Classes,
    files: &'a dyn Files,
    /// By tag and name.
    elements: BTreeMap<(&'a str, String), usize>,
    meshes: BTreeMap<usize, Arc<GeomMesh>>,
    budget: Budget,
}

/// Its own, or else that of its file without the folder and the extension.
pub fn name_of_asset(attributes: &Attributes) -> Option<String> {
    let stem = || {
        let file = attributes.get("file")?.rsplit(['/', '\\']).next()?;
        Some(file.rsplit_once('.').map_or(file, |(stem, _)| stem))
    };
    attributes.get("name").or_else(stem).map(String::from)
}

impl<'a> Assets<'a> {
    pub fn new(
        tree: &'a Tree,
        compiler: &'a Compiler,
        classes: &'a Classes,
        files: &'a dyn Files,
    ) -> Self {
        let named =
            |it: usize| Some(((tree[it].tag.as_str(), name_of_asset(&tree[it].attributes)?), it));
        let elements = tree.section("asset").filter_map(named).collect();
        Self {
            tree,
            compiler,
            classes,
            files,
            elements,
            meshes: BTreeMap::new(),
            budget: Budget::default(),
        }
    }

    fn element(&self, tag: &'a str, name: &str) -> Result<usize> {
        let found = self.elements.get(&(tag, name.into())).copied();
        found.or_invalid(|| format!("there is no <{tag}> named `{name}`"))
    }

    pub fn colour_of(&self, material: &str) -> Option<[f64; 4]> {
        self.tree[self.element("material", material).ok()?].attributes.numbers("rgba").ok()?
    }

    pub fn mesh(&mut self, name: &str) -> Result<Arc<GeomMesh>> {
        let element = self.element("mesh", name)?;
        if !self.meshes.contains_key(&element) {
            let mesh = self.load_mesh(element).at(|| format!("mesh `{name}`"))?;
            self.spend(&mesh.triangles)?;
            self.meshes.insert(element, Arc::new(mesh));
        }
        Ok(self.meshes[&element].clone())
    }

    fn spend(&mut self, mesh: &Mesh) -> Result<()> {
        self.budget.spend(size_of_val(&*mesh.vertices) + size_of_val(&*mesh.faces))
    }

    fn file(&self, asset: usize, written: &str) -> Result<Vec<u8>> {
        Ok(first_found(&self.compiler.paths(&self.tree[asset], written), self.files)?.1)
    }

    fn load_mesh(&self, element: usize) -> Result<GeomMesh> {
        let settings = self.classes.resolve("mesh", &self.tree[element].attributes, MAIN)?;
        settings.require_known("mesh", MESH_ATTRIBUTES)?;
        if self.tree.child(element, "plugin").is_some() {
            decline!("forge does not read a mesh that a <plugin> makes; save it as a file");
        }
        let mut mesh = match settings.get("file") {
            Some(file) => {
                let extension = match settings.get("content_type") {
                    Some(kind) => kind.rsplit(['/', '.']).next().unwrap_or_default().into(),
                    None => meshes::extension(file),
                };
                self.file(element, file)
                    .and_then(|it| meshes::decode(&extension, &it, &NoFiles))
                    .at(|| file)?
            }
            None => meshes::of_points(
                &Vec::from_iter(settings.list("vertex")?.into_iter().map(|it| it as f32)),
                &Vec::from_iter(settings.list("face")?.into_iter().map(|it| it as i64 as u32)),
            )?,
        };
        // MuJoCo holds a mesh's vertices in f32.
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = vertex.as_vec3().as_dvec3());
        let reference = DAffine3::from_rotation_translation(
            quaternion(&settings, "refquat")?,
            settings.vector("refpos")?.unwrap_or_default(),
        );
        let scale = DAffine3::from_scale(settings.vector("scale")?.unwrap_or(DVec3::ONE));
        let inertia = match settings.get("inertia") {
            None if self.compiler.is_on("exactmeshinertia") => MeshInertia::Exact,
            None | Some("legacy") => MeshInertia::Legacy,
            Some("exact") => MeshInertia::Exact,
            Some("convex") => MeshInertia::Convex,
            Some("shell") => MeshInertia::Shell,
            Some(other) => decline!("forge does not read `inertia=\"{other}\"`"),
        };
        let most_vertices = settings.number("maxhullvert")?.filter(|&most| most >= 4.0);
        let mesh = mesh.transformed(scale * reference.inverse());
        Ok(GeomMesh::new(mesh, inertia, most_vertices.map(|most| most as usize)))
    }

    /// Its top, with Z up.
    pub fn height_field(&mut self, name: &str) -> Result<Mesh> {
        let element = self.element("hfield", name)?;
        let size = self.tree[element].attributes.leading("size", [0.0; 3])?;
        let (columns, heights) = self.heights(element).at(|| format!("height field `{name}`"))?;
        let rows = heights.len() / columns.max(1);
        require!(
            rows >= 2 && columns >= 2,
            "the height field `{name}` has under two rows or columns"
        );
        let lowest = heights.iter().copied().fold(f64::MAX, f64::min);
        let span = heights.iter().map(|height| height - lowest).fold(1e-14, f64::max);
        let across = |step: usize, count: usize| 2.0 * step as f64 / (count - 1) as f64 - 1.0;
        let vertex = |index: usize| {
            let height = (heights[index] - lowest) / span;
            DVec3::new(across(index % columns, columns), across(index / columns, rows), height)
                * DVec3::from(size)
        };
        let cells = (0..(rows - 1) * columns).filter(|index| index % columns + 1 < columns);
        let faces = cells
            .flat_map(|at| [[at, at + 1, at + columns + 1], [at, at + columns + 1, at + columns]]);
        let mesh = Mesh {
            vertices: (0..rows * columns).map(vertex).collect(),
            faces: faces.map(|face| face.map(|corner| corner as u32)).collect(),
        };
        self.spend(&mesh)?;
        Ok(mesh)
    }

    /// The number of columns, and the rows from the least Y on. Images and `elevation` start from the greatest.
    fn heights(&self, element: usize) -> Result<(usize, Vec<f64>)> {
        let settings = &self.tree[element].attributes;
        let flipped = |columns: usize, heights: Vec<f64>| {
            (columns, heights.chunks(columns.max(1)).rev().flatten().copied().collect())
        };
        let Some(file) = settings.get("file") else {
            let count = |name| {
                Ok::<_, forge_asset::Error>(settings.number(name)?.unwrap_or_default() as usize)
            };
            let columns = count("ncol")?;
            let cells = count("nrow")?.saturating_mul(columns);
            limits::HEIGHT_SAMPLES.check(cells as u64)?;
            let mut heights = settings.list("elevation")?;
            heights.resize(cells, 0.0);
            return Ok(flipped(columns, heights));
        };
        let bytes = self.file(element, file).at(|| file)?;
        if let Ok(image) = image::load_from_memory_with_format(&bytes, image::ImageFormat::Png) {
            limits::HEIGHT_SAMPLES.check(u64::from(image.width()) * u64::from(image.height()))?;
            let grey = image.to_luma8();
            return Ok(flipped(grey.width() as usize, grey.iter().map(|&it| it.into()).collect()));
        }
        let [_, columns, heights @ ..] = bytes.as_chunks::<4>().0 else {
            reject!("{file} is neither a PNG nor MuJoCo's binary form");
        };
        limits::HEIGHT_SAMPLES.check(heights.len() as u64)?;
        let heights =
            Vec::from_iter(heights.iter().map(|&word| f64::from(f32::from_le_bytes(word))));
        require!(
            heights.iter().all(|it| it.is_finite()),
            "{file} holds a height that is not finite"
        );
        Ok((u32::from_le_bytes(*columns) as usize, heights))
    }
}
