//! Buffer views that meshopt has compressed, decoded.

use forge_asset::Result;
use serde_json::Value;

use super::edit::{index_in, remove_extension};
use crate::gltf::document::{Document, MESHOPT, entries};
use crate::gltf::write::Output;
use crate::gltf::write::json::objects_at;

/// The meshopt extensions of views that have no uncompressed data.
pub fn without_fallback(document: &Document) -> impl Iterator<Item = &str> {
    let has_data = |view: &Value| {
        let buffer = index_in(&view["buffer"]).and_then(|buffer| document.buffers.get(buffer));
        buffer.is_some_and(Option::is_some)
    };
    let views = entries(&document.json["bufferViews"]);
    MESHOPT.into_iter().filter(move |name| {
        views.iter().any(|view| view["extensions"][name].is_object() && !has_data(view))
    })
}

impl Output {
    pub(super) fn decode_meshopt(&mut self, source: &Document) -> Result<()> {
        for index in 0..entries(&self.json["bufferViews"]).len() {
            let extensions = &self.json["bufferViews"][index]["extensions"];
            if MESHOPT.iter().any(|name| extensions[name].is_object()) {
                self.decode_view(source, index)?;
            }
        }
        self.remove_fallback_buffers();
        Ok(())
    }

    fn decode_view(&mut self, source: &Document, index: usize) -> Result<()> {
        let (bytes, _) = source.view(index)?;
        source.reserve(bytes.len() as u64)?;
        let stored = self.store(&bytes);
        let view = self.object_at(&format!("/bufferViews/{index}"))?;
        for key in ["buffer", "byteOffset", "byteLength"] {
            view.insert(key.into(), stored[key].clone());
        }
        MESHOPT.iter().for_each(|name| remove_extension(view, name));
        Ok(())
    }

    /// All data is in buffer 0 by now, and Godot reports any buffer without data as an error.
    fn remove_fallback_buffers(&mut self) {
        let views = entries(&self.json["bufferViews"]);
        let last_used = views.iter().filter_map(|view| index_in(&view["buffer"])).max();
        self.list(&["buffers"]).truncate(last_used.unwrap_or(0).saturating_add(1));
        for buffer in objects_at(&mut self.json, "/buffers").filter_map(Value::as_object_mut) {
            MESHOPT.iter().for_each(|name| remove_extension(buffer, name));
        }
    }
}
