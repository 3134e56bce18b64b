//! Gives an accessor new data, in a format that core glTF allows.

use forge_asset::{Result, reject, require};
use glam::DVec3;
use gltf::json::Accessor;
use gltf::json::accessor::ComponentType;
use gltf::json::validation::Checked;
use serde_json::json;

use crate::gltf::document::{Document, Table};
use crate::gltf::write::Output;

/// The `target` of a buffer view of vertex attributes, and of one of indices.
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// glTF starts every vertex's attribute at a multiple of this many bytes.
const VERTEX_ALIGNMENT: usize = 4;

/// How an accessor's elements are stored.
#[derive(Clone, Copy, PartialEq)]
pub struct AttributeFormat {
    pub component: ComponentType,
    pub normalized: bool,
    pub width: usize,
}

impl AttributeFormat {
    pub fn of(document: &Document, accessor: usize) -> Result<Self> {
        let pointer = format!("/accessors/{accessor}");
        let written: Accessor = document.parse(&pointer)?;
        let (Checked::Valid(component), Checked::Valid(kind)) =
            (written.component_type, written.type_)
        else {
            reject!("{pointer} has a type or a componentType that glTF does not define");
        };
        let width = kind.multiplicity();
        Ok(Self { component: component.0, normalized: written.normalized, width })
    }

    /// This format if core glTF allows it for the attribute, or else floats.
    pub fn in_core(self, semantic: &str) -> Self {
        let is_unit_range =
            self.normalized && matches!(self.component, ComponentType::U8 | ComponentType::U16);
        let needs_floats = matches!(semantic, "POSITION" | "NORMAL" | "TANGENT")
            || (semantic.starts_with("TEXCOORD_") && !is_unit_range);
        let floats = Self { component: ComponentType::F32, normalized: false, ..self };
        if needs_floats { floats } else { self }
    }

    /// The number that is stored for a value.
    fn stored(self, value: f64) -> f64 {
        let full = match self.component {
            ComponentType::F32 => return f64::from(value as f32),
            ComponentType::I8 => f64::from(i8::MAX),
            ComponentType::U8 => f64::from(u8::MAX),
            ComponentType::I16 => f64::from(i16::MAX),
            ComponentType::U16 => f64::from(u16::MAX),
            ComponentType::U32 => 1.0,
        };
        (if self.normalized { value * full } else { value }).round()
    }

    fn append(self, stored: f64, bytes: &mut Vec<u8>) {
        match self.component {
            ComponentType::I8 => bytes.extend((stored as i8).to_le_bytes()),
            ComponentType::U8 => bytes.push(stored as u8),
            ComponentType::I16 => bytes.extend((stored as i16).to_le_bytes()),
            ComponentType::U16 => bytes.extend((stored as u16).to_le_bytes()),
            ComponentType::U32 => bytes.extend((stored as u32).to_le_bytes()),
            ComponentType::F32 => bytes.extend((stored as f32).to_le_bytes()),
        }
    }
}

/// Undoes what rounding does to the rules for an attribute: directions have unit length, a tangent's
/// handedness is ±1, and colours lie between 0 and 1. Not for the offsets of a morph target.
pub fn restore_range(semantic: &str, table: &mut Table) {
    if semantic.starts_with("COLOR_") {
        table.values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
    }
    if matches!((semantic, table.width), ("NORMAL", 3) | ("TANGENT", 4)) {
        for row in table.values.chunks_exact_mut(table.width) {
            DVec3::from_slice(row).normalize_or(DVec3::Y).write_to_slice(row);
            if let Some(handedness) = row.get_mut(3) {
                *handedness = handedness.signum();
            }
        }
    }
}

impl Output {
    pub(super) fn fill_attribute(
        &mut self,
        accessor: usize,
        semantic: &str,
        format: AttributeFormat,
        table: Table,
    ) -> Result<()> {
        if semantic == "POSITION" {
            // A position must have bounds. `fill` gives them their values.
            let written = self.object_at(&format!("/accessors/{accessor}"))?;
            written.extend(["min", "max"].map(|key| (key.to_owned(), json!([]))));
        }
        self.fill(accessor, format, table, ARRAY_BUFFER)
    }

    pub(super) fn fill_indices(&mut self, accessor: usize, indices: &[u32]) -> Result<()> {
        // The greatest value of a type restarts a strip, and may not be an index.
        let are_short = indices.iter().all(|&index| index < u32::from(u16::MAX));
        let component = if are_short { ComponentType::U16 } else { ComponentType::U32 };
        let format = AttributeFormat { component, normalized: false, width: 1 };
        let table = Table { width: 1, values: indices.iter().copied().map(f64::from).collect() };
        self.fill(accessor, format, table, ELEMENT_ARRAY_BUFFER)
    }

    /// The accessor keeps its name, extras and extensions.
    fn fill(
        &mut self,
        accessor: usize,
        format: AttributeFormat,
        mut table: Table,
        target: u32,
    ) -> Result<()> {
        let pointer = format!("/accessors/{accessor}");
        require!(!table.values.is_empty(), "{pointer} has no elements; export it again");
        table.values.iter_mut().for_each(|value| *value = format.stored(*value));
        let view = self.add_view(format, &table, target);
        let written = self.object_at(&pointer)?;
        written.shift_remove("byteOffset");
        written.shift_remove("sparse");
        if !format.normalized {
            written.shift_remove("normalized");
        }
        written.insert("bufferView".into(), view.into());
        written.insert("componentType".into(), format.component.as_gl_enum().into());
        written.insert("count".into(), table.rows().len().into());
        if let Some(least) = written.get_mut("min") {
            *least = json!(bound(&table, f64::min));
        }
        if let Some(greatest) = written.get_mut("max") {
            *greatest = json!(bound(&table, f64::max));
        }
        Ok(())
    }

    fn add_view(&mut self, format: AttributeFormat, stored: &Table, target: u32) -> usize {
        let element = format.component.size() * format.width;
        let alignment = if target == ARRAY_BUFFER { VERTEX_ALIGNMENT } else { 1 };
        let stride = element.next_multiple_of(alignment);
        let mut bytes = Vec::with_capacity(stride * stored.rows().len());
        for row in stored.rows() {
            row.iter().for_each(|&value| format.append(value, &mut bytes));
            bytes.resize(bytes.len() + stride - element, 0);
        }
        let mut view = self.store(&bytes);
        view["target"] = target.into();
        if stride > element {
            view["byteStride"] = stride.into();
        }
        self.push(&["bufferViews"], view)
    }
}

/// The least or the greatest of each column.
fn bound(table: &Table, pick: fn(f64, f64) -> f64) -> Vec<f64> {
    let of_column = |column: usize| table.rows().map(|row| row[column]).reduce(pick);
    (0..table.width).filter_map(of_column).collect()
}
