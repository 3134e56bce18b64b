//! Quantized vertex attributes as floats. Their values stay, so node and texture transforms do too.

use forge_asset::Result;
use serde_json::Value;

use super::attributes::{AttributeFormat, restore_range};
use super::edit::{index_in, primitives};
use crate::gltf::document::{Document, entries};
use crate::gltf::write::Output;

pub const EXTENSION: &str = "KHR_mesh_quantization";

/// One use of an accessor by a primitive.
pub struct Attribute {
    pub semantic: String,
    pub accessor: usize,
    pub is_morph_target: bool,
}

/// The primitive's own attributes, then those of its morph targets.
pub fn attributes_of(primitive: &Value) -> Vec<Attribute> {
    let own = std::iter::once((&primitive["attributes"], false));
    let morphed = entries(&primitive["targets"]).iter().map(|target| (target, true));
    let mut attributes = Vec::new();
    for (set, is_morph_target) in own.chain(morphed) {
        for (semantic, accessor) in set.as_object().into_iter().flatten() {
            if let Some(accessor) = index_in(accessor) {
                let semantic = semantic.clone();
                attributes.push(Attribute { semantic, accessor, is_morph_target });
            }
        }
    }
    attributes
}

impl Output {
    pub(super) fn dequantize(&mut self, source: &Document) -> Result<()> {
        let attributes: Vec<Attribute> =
            primitives(&self.json).flat_map(|(_, primitive)| attributes_of(primitive)).collect();
        for Attribute { semantic, accessor, is_morph_target } in attributes {
            // Whatever has been filled, here or from Draco, is in a core format already.
            if self.json["accessors"][accessor] != source.json["accessors"][accessor] {
                continue;
            }
            let format = AttributeFormat::of(source, accessor)?;
            if format.in_core(&semantic) == format {
                continue;
            }
            let mut table = source.table(accessor, format.width)?;
            if !is_morph_target {
                restore_range(&semantic, &mut table);
            }
            self.fill_attribute(accessor, &semantic, format.in_core(&semantic), table)?;
        }
        Ok(())
    }
}
