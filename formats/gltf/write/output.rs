//! The GLB that is being written.

use forge_asset::Result;
use forge_geometry::Mesh;
use glam::{DAffine3, DQuat};
use serde_json::{Value, json};

use super::json::list_in;
use super::sealed::{Path, Sealed};
use crate::gltf::document::{entries, write_glb};
use crate::gltf::stamp;
use crate::{Files, Imported, NoFiles};

/// What a node is a child of.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Node(usize),
    /// Its children are roots of this scene.
    Scene(usize),
}

/// A self-contained GLB in the making.
pub struct Output {
    pub(super) json: Value,
    pub(super) binary: Vec<u8>,
    sealed: Sealed,
    pub warnings: Vec<String>,
}

impl Output {
    /// The asset as it is, with its buffers and textures moved inside.
    pub fn of(asset: &Imported, files: &dyn Files) -> Result<Self> {
        let mut json = asset.document.json.clone();
        stamp::unstamp(&mut json);
        let mut output =
            Self { json, binary: Vec::new(), sealed: Sealed::default(), warnings: Vec::new() };
        output.embed_buffers(&asset.document.buffers);
        output.embed_images(files);
        Ok(output)
    }

    pub(crate) fn empty() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{}]});
        Self { json, binary: Vec::new(), sealed: Sealed::default(), warnings: Vec::new() }
    }

    /// Returns the index of its mesh, unless it has no faces.
    pub(crate) fn add_art(&mut self, mut mesh: Mesh) -> Option<usize> {
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = vertex.as_vec3().as_dvec3());
        (!mesh.faces.is_empty()).then(|| self.add_mesh(&mesh))
    }

    /// Adds a node without scale.
    pub(crate) fn add_frame(
        &mut self,
        parent: Option<usize>,
        local: DAffine3,
        mesh: Option<usize>,
    ) {
        let rotation = DQuat::from_mat3(&local.matrix3).normalize();
        let mut node =
            json!({"translation": local.translation.to_array(), "rotation": rotation.to_array()});
        mesh.into_iter().for_each(|mesh| node["mesh"] = mesh.into());
        self.attach(node, parent.map_or(Holder::Scene(0), Holder::Node));
    }

    /// Returns its index.
    pub(super) fn attach(&mut self, node: Value, holder: Holder) -> usize {
        let index = self.push(&["nodes"], node);
        self.children_of(holder).into_iter().for_each(|children| children.push(index.into()));
        index
    }

    /// For a node that nothing will read or change again.
    pub(super) fn attach_sealed(&mut self, node: &Value, holder: Holder) -> usize {
        let index = self.attach(Value::Null, holder);
        self.sealed.insert(&["nodes"], index, node);
        index
    }

    /// `None` for a file without scenes, which shows every root as it is.
    pub(super) fn children_of(&mut self, holder: Holder) -> Option<&mut Vec<Value>> {
        let (table, index, list) = match holder {
            Holder::Node(parent) => ("nodes", parent, "children"),
            Holder::Scene(scene) => ("scenes", scene, "nodes"),
        };
        Some(list_in(self.json.get_mut(table)?.get_mut(index)?, &[list]))
    }

    pub fn count_nodes(&self) -> usize {
        entries(&self.json["nodes"]).len()
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.remove_empty_lists();
        // A sealed shape is a marked one, which is out of the stamp's sight.
        if self.json["extensions"]["KHR_implicit_shapes"]["shapes"]
            .as_array()
            .is_none_or(|shapes| !shapes.contains(&Value::Null))
        {
            stamp::stamp(&mut self.json);
        }
        if !self.binary.is_empty() {
            self.list(&["buffers"])[0]["byteLength"] = self.binary.len().into();
        }
        write_glb(self.sealed.into_text(self.json), &self.binary)
    }

    pub(super) fn list(&mut self, path: &[&str]) -> &mut Vec<Value> {
        list_in(&mut self.json, path)
    }

    pub(super) fn push(&mut self, path: &[&str], entry: Value) -> usize {
        let list = self.list(path);
        list.push(entry);
        list.len() - 1
    }

    /// For an entry that nothing will read or change again.
    pub(super) fn push_sealed(&mut self, path: Path, entry: &Value) -> usize {
        let index = self.push(path, Value::Null);
        self.sealed.insert(path, index, entry);
        index
    }

    /// Appends bytes, and returns the buffer view that is not yet listed.
    pub(super) fn store(&mut self, bytes: &[u8]) -> Value {
        if self.binary.is_empty() && entries(&self.json["buffers"]).is_empty() {
            self.push(&["buffers"], json!({}));
        }
        let offset = self.append_aligned(bytes);
        json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()})
    }

    pub(super) fn append_aligned(&mut self, bytes: &[u8]) -> usize {
        let offset = self.binary.len().next_multiple_of(4);
        self.binary.resize(offset, 0);
        self.binary.extend(bytes);
        offset
    }

    pub(super) fn declare(&mut self, extension: &str) {
        let used = self.list(&["extensionsUsed"]);
        if !used.iter().any(|name| name == extension) {
            used.push(extension.into());
        }
    }

    pub(super) fn undeclare(&mut self, extension: &str) {
        for list in ["extensionsUsed", "extensionsRequired"] {
            if let Some(Value::Array(names)) = self.json.get_mut(list) {
                names.retain(|name| name != extension);
            }
        }
    }
}

impl Imported {
    /// An asset with this one piece of art.
    pub fn of_mesh(mesh: Mesh) -> Result<Self> {
        let mut output = Output::empty();
        let (mesh, centre) = mesh.centred();
        let mesh = output.add_art(mesh);
        output.add_frame(None, DAffine3::from_translation(centre), mesh);
        Self::from_gltf(&output.finish()?, &NoFiles)
    }
}
