//! Draco compression.

use std::collections::BTreeMap;

use forge_asset::{Error, OrInvalid, Result, require};
use gltf::json::Accessor;
use gltf::json::validation::Checked;
use serde::Deserialize;

use super::file::Document;
use super::table::{Table, normalise};

/// A primitive's `KHR_draco_mesh_compression`, decoded.
pub struct Draco {
    mesh: draco_core::Mesh,
    attributes: BTreeMap<String, u32>,
}

impl Draco {
    /// For the primitive at `pointer`, if it is compressed.
    pub fn decode(document: &Document, pointer: &str) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Extension {
            buffer_view: usize,
            attributes: BTreeMap<String, u32>,
        }
        let pointer = format!("{pointer}/extensions/KHR_draco_mesh_compression");
        let Some(extension) = document.parse_optional::<Extension>(&pointer)? else {
            return Ok(None);
        };
        let (bytes, _) = document.view(extension.buffer_view)?;
        let mut mesh = draco_core::Mesh::new();
        let mut source = draco_core::DecoderBuffer::new(&bytes);
        let decoded = draco_core::MeshDecoder::new().decode(&mut source, &mut mesh);
        decoded.map_err(|error| {
            Error::invalid(format!("its Draco data is damaged ({error}); export it again"))
        })?;
        document.reserve(mesh.num_faces() as u64 * 24)?;
        Ok(Some(Self { mesh, attributes: extension.attributes }))
    }

    pub fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The attribute `name`, which `accessor` describes, if it is among the compressed ones.
    pub fn table(
        &self,
        document: &Document,
        name: &str,
        accessor: usize,
        width: usize,
    ) -> Result<Option<Table>> {
        let Some(&id) = self.attributes.get(name) else { return Ok(None) };
        let attribute = self.mesh.attribute_by_unique_id(id);
        let attribute = attribute.or_invalid(|| format!("its Draco data has no {name}"))?;
        document.reserve((self.mesh.num_points() * width * size_of::<f64>()) as u64)?;
        let floats = attribute.read_f32s(self.mesh.num_points(), width);
        let mut values: Vec<f64> = floats.into_iter().map(f64::from).collect();
        require!(values.iter().all(|value| value.is_finite()), "its Draco {name} is not finite");
        let accessor: Accessor = document.parse(&format!("/accessors/{accessor}"))?;
        if let (true, Checked::Valid(component)) = (accessor.normalized, accessor.component_type) {
            normalise(&mut values, component.0);
        }
        Ok(Some(Table { width, values }))
    }
}
