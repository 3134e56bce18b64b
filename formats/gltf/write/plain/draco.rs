//! Draco primitives, decoded into the accessors that describe them.

use std::collections::BTreeMap;

use forge_asset::{Locate, OrInvalid, Result, require};
use gltf::json::accessor::ComponentType;
use serde_json::{Value, json};

use super::attributes::{AttributeFormat, restore_range};
use super::edit::{index_in, primitives, remove_extension};
use super::quantized::{Attribute, attributes_of};
use crate::gltf::document::{Document, Draco, Table};
use crate::gltf::write::Output;
use crate::gltf::write::json::member;

pub const EXTENSION: &str = "KHR_draco_mesh_compression";
/// The `mode` of a list of triangles, which is what Draco decodes to.
const TRIANGLES: u32 = 4;

/// For each accessor that has been filled, the buffer view of Draco data that filled it.
type Filled = BTreeMap<usize, Option<usize>>;

struct Decoded {
    attribute: Attribute,
    format: AttributeFormat,
    table: Table,
}

/// Whether some primitive is there only in compressed form.
pub fn lacks_fallback(document: &Document) -> bool {
    primitives(&document.json)
        .any(|(_, primitive)| is_compressed(primitive) && !has_fallback(document, primitive))
}

fn is_compressed(primitive: &Value) -> bool {
    primitive["extensions"][EXTENSION].is_object()
}

fn has_fallback(document: &Document, primitive: &Value) -> bool {
    let compressed = primitive["extensions"][EXTENSION]["attributes"].as_object();
    let attributes =
        compressed.into_iter().flatten().map(|(name, _)| &primitive["attributes"][name]);
    let mut accessors = attributes.chain([&primitive["indices"]]).filter_map(index_in);
    accessors
        .all(|accessor| index_in(&document.json["accessors"][accessor]["bufferView"]).is_some())
}

impl Output {
    pub(super) fn decode_draco(&mut self, source: &Document) -> Result<()> {
        let is_required = source.required_extensions().contains(&EXTENSION);
        let mut filled = Filled::new();
        for (pointer, primitive) in primitives(&source.json) {
            if !is_compressed(primitive) {
                continue;
            }
            if is_required || !has_fallback(source, primitive) {
                let decoded = self.decode_primitive(source, &pointer, primitive, &mut filled);
                decoded.at(|| &pointer)?;
            }
            remove_extension(self.object_at(&pointer)?, EXTENSION);
        }
        Ok(())
    }

    fn decode_primitive(
        &mut self,
        source: &Document,
        pointer: &str,
        primitive: &Value,
        filled: &mut Filled,
    ) -> Result<()> {
        let draco = Draco::decode(source, pointer)?.or_invalid(|| "it has no Draco data")?;
        let view = index_in(&primitive["extensions"][EXTENSION]["bufferView"]);
        let mut plain = primitive.clone();
        for Decoded { attribute, format, table } in decode_attributes(source, &draco, primitive)? {
            let Attribute { semantic, accessor, .. } = attribute;
            if let Some(accessor) = self.accessor_to_fill(source, accessor, view, filled) {
                self.fill_attribute(accessor, &semantic, format, table)?;
                *member(&mut plain, &["attributes", &semantic]) = accessor.into();
            }
        }
        let indices = match index_in(&primitive["indices"]) {
            Some(accessor) => {
                require!(
                    AttributeFormat::of(source, accessor)?.width == 1,
                    "its indices are not scalars"
                );
                self.accessor_to_fill(source, accessor, view, filled)
            }
            None => Some(self.push(&["accessors"], json!({"type": "SCALAR"}))),
        };
        if let Some(accessor) = indices {
            self.fill_indices(accessor, &draco.indices())?;
            plain["indices"] = accessor.into();
        }
        if let Some(mode) = plain.get_mut("mode") {
            *mode = TRIANGLES.into();
        }
        if let Value::Object(plain) = plain {
            *self.object_at(pointer)? = plain;
        }
        Ok(())
    }

    /// The accessor itself, or `None` if it holds this view's data already. One without data can
    /// describe the data of several views, and each after the first gets a copy.
    fn accessor_to_fill(
        &mut self,
        source: &Document,
        accessor: usize,
        view: Option<usize>,
        filled: &mut Filled,
    ) -> Option<usize> {
        match filled.get(&accessor) {
            Some(&first) if first == view => None,
            Some(_) => Some(self.push(&["accessors"], source.json["accessors"][accessor].clone())),
            None => {
                filled.insert(accessor, view);
                Some(accessor)
            }
        }
    }
}

fn decode_attributes(source: &Document, draco: &Draco, primitive: &Value) -> Result<Vec<Decoded>> {
    let mut decoded = Vec::new();
    for attribute in attributes_of(primitive) {
        let Attribute { semantic, accessor, is_morph_target } = &attribute;
        let format = AttributeFormat::of(source, *accessor)?.in_core(semantic);
        let table = match is_morph_target {
            true => None,
            false => draco.table(source, semantic, *accessor, format.width)?,
        };
        if let Some(mut table) = table {
            restore_range(semantic, &mut table);
            decoded.push(Decoded { attribute, format, table });
        } else {
            let count: usize = source.parse(&format!("/accessors/{accessor}/count"))?;
            require!(
                count == draco.vertex_count(),
                "its Draco data has {} vertices, but /accessors/{accessor} has {count}; export it again",
                draco.vertex_count()
            );
        }
    }
    normalise_weights(&mut decoded, draco.vertex_count());
    Ok(decoded)
}

/// Draco rounds floats, after which a vertex's joint weights no longer sum to one.
fn normalise_weights(decoded: &mut [Decoded], vertex_count: usize) {
    let is_weights = |set: &&mut Decoded| set.attribute.semantic.starts_with("WEIGHTS_");
    let sets: Vec<&mut Decoded> = decoded.iter_mut().filter(is_weights).collect();
    if sets.is_empty() || sets.iter().any(|set| set.format.component != ComponentType::F32) {
        return;
    }
    let mut totals = vec![0.0; vertex_count];
    for set in &sets {
        for (total, row) in totals.iter_mut().zip(set.table.rows()) {
            *total += row.iter().sum::<f64>();
        }
    }
    for Decoded { table, .. } in sets {
        let rows = table.values.chunks_exact_mut(table.width).zip(&totals);
        for (row, total) in rows.filter(|&(_, &total)| total > 0.0) {
            row.iter_mut().for_each(|weight| *weight /= total);
        }
    }
}
