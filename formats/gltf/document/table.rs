//! The numbers of an accessor.

use glam::DVec3;
use gltf::json::accessor::ComponentType;

/// Finite numbers in rows.
pub struct Table {
    pub width: usize,
    pub values: Vec<f64>,
}

impl Table {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.width)
    }

    pub fn vectors(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.rows().map(DVec3::from_slice)
    }
}

/// Integers to the unit range, rounded to f32 as a renderer has them.
pub(super) fn normalise(values: &mut [f64], component: ComponentType) {
    let full = match component {
        ComponentType::I8 => 127.0,
        ComponentType::U8 => 255.0,
        ComponentType::I16 => 32767.0,
        ComponentType::U16 => 65535.0,
        ComponentType::U32 | ComponentType::F32 => return,
    };
    values.iter_mut().for_each(|value| *value = f64::from((*value as f32 / full).max(-1.0)));
}
