//! Accessors of every layout, as numbers.

use forge_asset::{Locate, OrInvalid, Result, limits, reject, require};
use gltf::json::Accessor;
use gltf::json::accessor::ComponentType;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::validation::Checked;

use super::file::Document;
use super::table::{Table, normalise};

struct Layout {
    component: ComponentType,
    width: usize,
    count: usize,
    offset: usize,
}

impl Document {
    /// Reads an accessor whose elements must have `width` components.
    pub fn table(&self, index: usize, width: usize) -> Result<Table> {
        let pointer = format!("/accessors/{index}");
        let accessor: Accessor = self.parse(&pointer)?;
        self.read_table(&accessor, width).at(|| &pointer)
    }

    fn read_table(&self, accessor: &Accessor, width: usize) -> Result<Table> {
        let found = valid(accessor.type_, "type")?.multiplicity();
        require!(found == width, "its elements have {found} components where {width} are needed");
        limits::ELEMENTS.check(accessor.count.0)?;
        let count = accessor.count.0 as usize;
        self.reserve((count * width * size_of::<f64>()) as u64)?;
        let component = valid(accessor.component_type, "componentType")?.0;
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0 as usize);
        let layout = Layout { component, width, count, offset };
        let mut values = match accessor.buffer_view {
            Some(view) => self.numbers(view.value(), &layout)?,
            None => vec![0.0; count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(sparse, &layout, &mut values)?;
        }
        if accessor.normalized {
            normalise(&mut values, component);
        }
        let bad = values.iter().position(|value| !value.is_finite());
        require!(bad.is_none(), "element {} is not a finite number", bad.unwrap_or(0) / width);
        Ok(Table { width, values })
    }

    fn apply_sparse(&self, sparse: &Sparse, dense: &Layout, values: &mut [f64]) -> Result<()> {
        let count = sparse.count.0 as usize;
        require!(count <= dense.count, "it has more sparse elements than elements");
        let component = valid(sparse.indices.component_type, "sparse componentType")?.0;
        let offset = sparse.indices.byte_offset.0 as usize;
        let layout = Layout { component, width: 1, count, offset };
        let places = self.numbers(sparse.indices.buffer_view.value(), &layout)?;
        let layout = Layout { count, offset: sparse.values.byte_offset.0 as usize, ..*dense };
        let replacements = self.numbers(sparse.values.buffer_view.value(), &layout)?;
        for (place, row) in places.iter().zip(replacements.chunks_exact(dense.width)) {
            let target = values.chunks_exact_mut(dense.width).nth(*place as usize);
            target
                .or_invalid(|| format!("sparse index {place} is past its end"))?
                .copy_from_slice(row);
        }
        Ok(())
    }

    fn numbers(&self, view: usize, layout: &Layout) -> Result<Vec<f64>> {
        let (bytes, stride) = self.view(view)?;
        let size = layout.component.size();
        let element = size * layout.width;
        let stride = stride.unwrap_or(element);
        require!(stride >= element, "/bufferViews/{view} has a stride shorter than an element");
        let Some(last) = layout.count.checked_sub(1) else { return Ok(Vec::new()) };
        let end = last.saturating_mul(stride).saturating_add(layout.offset).saturating_add(element);
        let data = bytes.get(layout.offset..end).or_invalid(|| {
            let have = bytes.len();
            format!("it needs {end} bytes of /bufferViews/{view}, which has {have}; is the data truncated?")
        })?;
        let mut values = Vec::with_capacity(layout.count * layout.width);
        for row in data.chunks(stride) {
            values.extend(row[..element].chunks_exact(size).map(|b| match layout.component {
                ComponentType::I8 => f64::from(b[0] as i8),
                ComponentType::U8 => f64::from(b[0]),
                ComponentType::I16 => f64::from(i16::from_le_bytes([b[0], b[1]])),
                ComponentType::U16 => f64::from(u16::from_le_bytes([b[0], b[1]])),
                ComponentType::U32 => f64::from(u32::from_le_bytes([b[0], b[1], b[2], b[3]])),
                ComponentType::F32 => f64::from(f32::from_le_bytes([b[0], b[1], b[2], b[3]])),
            }));
        }
        Ok(values)
    }
}

fn valid<T>(checked: Checked<T>, key: &str) -> Result<T> {
    match checked {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => reject!("its {key} is not one that glTF defines"),
    }
}
