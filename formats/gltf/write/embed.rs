//! Moves buffers and images into the one binary chunk.

use forge_asset::{OrInvalid, Result};
use serde_json::{Value, json};

use super::Output;
use super::json::objects_at;
use crate::Files;
use crate::gltf::document::{MESHOPT, entries, read_uri};

impl Output {
    /// Buffers with data become buffer 0; those without follow it.
    pub(super) fn embed_buffers(&mut self, buffers: &[Option<Vec<u8>>]) {
        if buffers.is_empty() {
            return;
        }
        let written = std::mem::take(self.list(&["buffers"]));
        let first_with_data = buffers.iter().position(Option::is_some);
        let mut joined = first_with_data.map_or(json!({}), |index| written[index].clone());
        joined.as_object_mut().and_then(|buffer| buffer.shift_remove("uri"));
        self.push(&["buffers"], joined);
        let new_place = |(data, buffer): (&Option<Vec<u8>>, Value)| match data {
            Some(data) => (0, self.append_aligned(data)),
            None => (self.push(&["buffers"], buffer), 0),
        };
        let places: Vec<(usize, usize)> = buffers.iter().zip(written).map(new_place).collect();
        let move_span = |span: &mut Value| {
            let Some(&(buffer, start)) =
                span["buffer"].as_f64().and_then(|b| places.get(b as usize))
            else {
                return;
            };
            span["buffer"] = buffer.into();
            if start > 0 {
                let offset = span["byteOffset"].as_f64().unwrap_or(0.0) as usize;
                span["byteOffset"] = offset.saturating_add(start).into();
            }
        };
        for view in objects_at(&mut self.json, "/bufferViews") {
            move_span(view);
            for name in MESHOPT {
                view.pointer_mut(&format!("/extensions/{name}")).map(move_span);
            }
        }
    }

    /// An image that cannot be read keeps its URI, with a warning.
    pub(super) fn embed_images(&mut self, files: &dyn Files) {
        for index in 0..entries(&self.json["images"]).len() {
            let uri = self.json["images"][index]["uri"].as_str().map(str::to_owned);
            if let Some(uri) = uri.filter(|uri| !uri.starts_with("data:"))
                && let Err(error) = self.embed_image(index, &uri, files)
            {
                self.warnings.push(format!("/images/{index} is not embedded: {error:#}"));
            }
        }
    }

    fn embed_image(&mut self, index: usize, uri: &str, files: &dyn Files) -> Result<()> {
        let bytes = read_uri(uri, files)?;
        let declared = self.json["images"][index]["mimeType"].as_str();
        let kind = media_type(&bytes).or(declared).filter(|_| !bytes.is_empty()).map(str::to_owned);
        let kind =
            kind.or_invalid(|| format!("`{uri}` is not an image of a type that glTF uses"))?;
        let view = self.store(&bytes);
        let view = self.push(&["bufferViews"], view);
        let image = &mut self.json["images"][index];
        image.as_object_mut().and_then(|image| image.shift_remove("uri"));
        image["bufferView"] = view.into();
        image["mimeType"] = kind.into();
        Ok(())
    }
}

fn media_type(bytes: &[u8]) -> Option<&'static str> {
    let signatures: [(usize, &[u8], &str); 6] = [
        (0, b"\x89PNG", "image/png"),
        (0, b"\xff\xd8\xff", "image/jpeg"),
        (8, b"WEBP", "image/webp"),
        (0, b"\xabKTX 20", "image/ktx2"),
        (4, b"ftypavif", "image/avif"),
        (0, b"DDS ", "image/vnd-ms.dds"),
    ];
    let matches = |at: usize, magic: &[u8]| bytes.get(at..).is_some_and(|b| b.starts_with(magic));
    signatures.iter().find(|(at, magic, _)| matches(*at, magic)).map(|(.., kind)| *kind)
}
