//! An OBJ file's objects and groups, as nodes.
//!
//! Each `o` is a node, and its `g` groups are its children if it has several. In a file without `o`, each
//! group is a node, however often the file returns to it. The file has no unit and no up axis.

use std::collections::BTreeSet;

use forge_asset::naming::{NamedCollider, Suffix};
use forge_asset::{Error, Result, limits, require};
use forge_geometry::Mesh;
use rustc_hash::FxHashMap;
use ufbx::{LoadOpts, SceneRoot};

use super::statements::{faulty_line, statements};
use crate::assumptions::Assumptions;
use crate::convert::{self, Budget, MeshBuilder, Node, Omission, Scene, Textures};
use crate::fbx::load::load;
use crate::fbx::materials::FbxMaterials;
use crate::fbx::polygons::Polygons;
use crate::gltf::Imported;
use crate::paths::find_near_model;
use crate::{Files, NoFiles, text};

pub fn read(bytes: &[u8], files: &dyn Files, assumptions: &Assumptions) -> Result<Imported> {
    convert::import(scene(bytes, files)?, assumptions)
}

/// The triangles alone, in the file's own units and axes.
pub fn mesh(bytes: &[u8]) -> Result<Mesh> {
    scene(bytes, &NoFiles)?.flattened()
}

/// The same, as one mesh for each object and group.
pub fn objects(bytes: &[u8]) -> Result<Vec<Mesh>> {
    scene(bytes, &NoFiles)?.placed_meshes()
}

fn scene(bytes: &[u8], files: &dyn Files) -> Result<Scene> {
    text::refuse_placeholder(bytes)?;
    let text = text::decode_lines(bytes);
    // ZBrush ends its files with a zero byte.
    let text = text.trim_end_matches(|c: char| c == '\0' || c.is_whitespace());
    require!(
        !text.contains('\0'),
        "this is not a Wavefront OBJ file: it is binary, as a compiler's object files are"
    );
    parse(text, files).map_err(|mut error: Error| {
        error.place.extend(faulty_line(text).map(|line| format!("line {line}")));
        error
    })
}

fn parse(text: &str, files: &dyn Files) -> Result<Scene> {
    let mut scene = Scene::default();
    let libraries = Libraries::read(text, files, &mut scene.warnings)?;
    let file = load_with(text, &libraries.text)?;
    if statements(text).any(|(keyword, _)| matches!(keyword, "curv" | "surf")) {
        scene.omissions.insert(Omission::Curves);
    }

    let has_objects = statements(text).any(|(keyword, name)| keyword == "o" && !name.is_empty());
    let mut materials = FbxMaterials::new(Textures::new(files, &libraries.folder));
    let mut budget = Budget::default();
    let mut parts = Parts::default();
    for node in &file.root_node.children {
        let Some(mesh) = node.mesh.as_deref() else { continue };
        let name: &str = &node.element.name;
        let whole = if has_objects { parts.add(name, None)? } else { parts.named(name)? };
        let mut part_of_group = Vec::new();
        for group in &mesh.face_groups {
            let is_child = is_own_node(&group.name, name, mesh.face_groups.len());
            part_of_group.push(if is_child { parts.add(&group.name, Some(whole))? } else { whole });
        }
        let bindings = materials.of(node, &mut scene);
        let polygons = Polygons::new(mesh, &bindings, &mut scene);
        for face in 0..mesh.faces.len() {
            let group = mesh.face_group.get(face);
            let part = group.and_then(|&group| part_of_group.get(group as usize)).unwrap_or(&whole);
            polygons.add(face, &mut parts.list[*part].builder, &mut budget)?;
        }
    }
    for Group { name, parent, builder } in parts.list {
        let mesh = scene.add_mesh(builder.finish(&name));
        scene.add_node(Node::in_place(&name, parent, mesh));
    }
    Ok(scene)
}

fn load_with(text: &str, libraries: &str) -> Result<SceneRoot> {
    let smooths = |(keyword, group)| keyword == "s" && !matches!(group, "off" | "0");
    let options = LoadOpts {
        file_format: ufbx::FileFormat::Obj,
        obj_mtl_data: libraries.as_bytes().into(),
        // Without normals, glTF is shaded flat.
        generate_missing_normals: statements(text).any(smooths),
        ..Default::default()
    };
    load(text.as_bytes(), "OBJ", options)
}

/// Whether one of an object's groups becomes a child of it. A collider stays whole, and so does an
/// object whose groups only mark its materials: Blender names those `Object_Material`.
fn is_own_node(group: &str, object: &str, groups: usize) -> bool {
    let has_hint = |name| NamedCollider::parse(name).is_some() || Suffix::of_node(name).is_some();
    if group.is_empty() || group == object || has_hint(object) {
        return false;
    }
    let marks_material = group.strip_prefix(object).is_some_and(|rest| rest.starts_with('_'));
    has_hint(group) || (groups > 1 && !marks_material)
}

/// A node in the making.
struct Group {
    name: String,
    parent: Option<usize>,
    builder: MeshBuilder,
}

#[derive(Default)]
struct Parts {
    list: Vec<Group>,
    by_name: FxHashMap<String, usize>,
}

impl Parts {
    fn add(&mut self, name: &str, parent: Option<usize>) -> Result<usize> {
        self.list.push(Group { name: name.into(), parent, builder: MeshBuilder::default() });
        limits::NODES.check(self.list.len() as u64)?;
        Ok(self.list.len() - 1)
    }

    /// The root of this name, which is added if there is none.
    fn named(&mut self, name: &str) -> Result<usize> {
        if let Some(&known) = self.by_name.get(name) {
            return Ok(known);
        }
        let index = self.add(name, None)?;
        self.by_name.insert(name.into(), index);
        Ok(index)
    }
}

/// All the MTL files that an OBJ file names, as one text.
#[derive(Default)]
struct Libraries {
    text: String,
    /// Of the first, where the paths of textures start.
    folder: String,
}

impl Libraries {
    fn read(obj: &str, files: &dyn Files, warnings: &mut Vec<String>) -> Result<Self> {
        let mut libraries = Self::default();
        let mut seen = BTreeSet::new();
        let lists = statements(obj).filter(|&(keyword, _)| keyword == "mtllib");
        for name in lists.flat_map(|(_, list)| file_names(list)).filter(|&name| seen.insert(name)) {
            match find_near_model(name, "", files) {
                Ok((path, bytes)) => libraries.append(&path, &bytes),
                Err(error) => {
                    warnings.push(format!("the materials in `{name}` are left out: {error}"));
                }
            }
            limits::FILE_BYTES.check(libraries.text.len() as u64)?;
        }
        Ok(libraries)
    }

    fn append(&mut self, path: &str, bytes: &[u8]) {
        if self.text.is_empty() {
            self.folder = path[..path.rfind('/').map_or(0, |slash| slash + 1)].into();
        }
        for (keyword, rest) in statements(&text::decode_lines(bytes)) {
            // ufbx fails the whole model over a material without a name.
            let is_nameless = keyword == "newmtl" && (rest.is_empty() || rest.starts_with('#'));
            self.text.extend([keyword, " ", if is_nameless { "unnamed" } else { rest }, "\n"]);
        }
    }
}

/// `mtllib` takes several names between spaces, but exporters also write one name that holds spaces.
fn file_names(list: &str) -> Vec<&str> {
    let words: Vec<&str> = list.split_whitespace().collect();
    let is_list = words.iter().all(|word| word.to_ascii_lowercase().ends_with(".mtl"));
    if is_list { words } else { vec![list] }
}
