//! What other formats can show of a glTF's materials: the base colour, its texture, and the coordinates in that.

use std::io::Cursor;

use forge_asset::{OrInvalid, Piece, Result};
use glam::{DAffine2, DVec2};
use image::ImageFormat;
use serde::Deserialize;
use serde_json::Value;

use super::meshes::corner_uvs;
use crate::gltf::document::{entries, read_uri};
use crate::{Files, Imported};

/// `KHR_texture_transform`.
#[derive(Deserialize)]
#[serde(default)]
struct UvTransform {
    offset: [f64; 2],
    rotation: f64,
    scale: [f64; 2],
}

impl Default for UvTransform {
    fn default() -> Self {
        Self { offset: [0.0; 2], rotation: 0.0, scale: [1.0; 2] }
    }
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|it| it as usize)
}

impl Imported {
    fn base(&self, material: usize) -> &Value {
        &self.document.json["materials"][material]["pbrMetallicRoughness"]
    }

    pub(crate) fn base_colour(&self, material: usize) -> [f64; 4] {
        Deserialize::deserialize(&self.base(material)["baseColorFactor"]).unwrap_or([1.0; 4])
    }

    /// An index into the images.
    pub(crate) fn base_image(&self, material: usize) -> Option<usize> {
        let texture = index(&self.base(material)["baseColorTexture"]["index"])?;
        index(&self.document.json["textures"][texture]["source"])
    }

    /// Of an image that is inside the file.
    pub(crate) fn image_as_png(&self, image: usize) -> Result<Vec<u8>> {
        let view = index(&self.document.json["images"][image]["bufferView"]);
        let (bytes, _) = self.document.view(view.or_invalid(|| "it was not found")?)?;
        if image::guess_format(&bytes).is_ok_and(|format| format == ImageFormat::Png) {
            return Ok(bytes.into_owned());
        }
        let pixels = image::load_from_memory(&bytes).or_invalid(|| "it is neither PNG nor JPEG")?;
        let mut png = Cursor::new(Vec::new());
        pixels.write_to(&mut png, ImageFormat::Png).or_invalid(|| "it cannot be saved as PNG")?;
        Ok(png.into_inner())
    }

    /// For each corner of each face: its place in the base colour's texture, from the lower left. `None` if they cannot be read.
    pub(crate) fn base_uvs(&self, piece: &Piece) -> Option<Vec<[DVec2; 3]>> {
        let mesh = index(&self.document.json["nodes"][piece.node]["mesh"])?;
        let mapping = |material: &Value| {
            let texture =
                index(material).map_or(&Value::Null, |it| &self.base(it)["baseColorTexture"]);
            let transform = &texture["extensions"]["KHR_texture_transform"];
            let UvTransform { offset, rotation, scale } =
                UvTransform::deserialize(transform).unwrap_or_default();
            let own =
                DAffine2::from_scale_angle_translation(scale.into(), -rotation, offset.into());
            let from_lower_left = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::Y);
            (index(&texture["texCoord"]).unwrap_or(0), from_lower_left * own)
        };
        let uvs = corner_uvs(&self.document, mesh, mapping).ok()?;
        (uvs.len() == piece.mesh.faces.len()).then_some(uvs)
    }

    /// So that whoever records what is read of `files` knows of them too.
    pub(crate) fn ask_for_images(&self, files: &dyn Files) {
        let uris =
            entries(&self.document.json["images"]).iter().filter_map(|it| it["uri"].as_str());
        uris.for_each(|uri| _ = read_uri(uri, files));
    }
}
