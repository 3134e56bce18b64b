//! The binary chunk of a GLB that is being made.

use serde_json::{Value, json};

const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// The binary chunk and its tables. Each `add_` returns the index of what it added.
#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl Buffer {
    pub fn add_view(&mut self, bytes: impl Iterator<Item = u8>) -> usize {
        let start = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(start, 0);
        self.bytes.extend(bytes);
        let length = self.bytes.len() - start;
        self.views.push(json!({"buffer": 0, "byteOffset": start, "byteLength": length}));
        self.views.len() - 1
    }

    /// Of vertices.
    pub fn add_floats<const N: usize>(
        &mut self,
        vectors: impl ExactSizeIterator<Item = [f32; N]>,
    ) -> usize {
        let count = vectors.len();
        let view = self.add_view(vectors.flatten().flat_map(f32::to_le_bytes));
        self.views[view]["target"] = ARRAY_BUFFER.into();
        self.add_accessor(view, FLOAT, &format!("VEC{N}"), count)
    }

    /// Of keys or matrices, with the name that glTF has for each.
    pub fn add_data(
        &mut self,
        kind: &str,
        count: usize,
        values: impl Iterator<Item = f32>,
    ) -> usize {
        let view = self.add_view(values.flat_map(f32::to_le_bytes));
        self.add_accessor(view, FLOAT, kind, count)
    }

    pub fn add_joints(&mut self, joints: impl ExactSizeIterator<Item = [u16; 4]>) -> usize {
        let count = joints.len();
        let view = self.add_view(joints.flatten().flat_map(u16::to_le_bytes));
        self.views[view]["target"] = ARRAY_BUFFER.into();
        self.add_accessor(view, UNSIGNED_SHORT, "VEC4", count)
    }

    pub fn add_indices(&mut self, indices: &[u32]) -> usize {
        let view = self.add_view(indices.iter().copied().flat_map(u32::to_le_bytes));
        self.views[view]["target"] = ELEMENT_ARRAY_BUFFER.into();
        self.add_accessor(view, UNSIGNED_INT, "SCALAR", indices.len())
    }

    fn add_accessor(&mut self, view: usize, component: u32, kind: &str, count: usize) -> usize {
        self.accessors.push(
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
        );
        self.accessors.len() - 1
    }
}
