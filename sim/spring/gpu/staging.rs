//! The buffers through which a dispatch's drives go to the device, and its turns come back.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::{Affine3A, Quat};
use rayon::prelude::*;
use wgpu::{Buffer, BufferUsages, MapMode, WriteOnly};

use super::device::{Gpu, device_error};
use crate::error::Result;
use crate::spring::layout::SLOT_ROWS;

pub const MATRIX_BYTES: usize = SLOT_ROWS * size_of::<f32>();

/// The sizes of a dispatch's input and output, in bytes.
#[derive(Clone, Copy)]
pub struct Traffic {
    pub drives: usize,
    pub turns: usize,
}

/// In the host's memory, and mapped whenever no dispatch uses them.
pub struct Staging {
    pub upload: Buffer,
    pub readback: Buffer,
}

impl Staging {
    pub fn new(gpu: &Gpu, room: Traffic) -> Result<Self> {
        let staging = Self {
            upload: gpu.allocate(room.drives, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
            readback: gpu.allocate(room.turns, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        };
        staging.map_when_free();
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(device_error)?;
        Ok(staging)
    }

    /// A failure shows when a range is next read or written.
    pub fn map_when_free(&self) {
        self.upload.map_async(MapMode::Write, .., |_| ());
        self.readback.map_async(MapMode::Read, .., |_| ());
    }

    pub fn unmap(&self) {
        self.upload.unmap();
        self.readback.unmap();
    }

    /// Lays the instances' matrices end to end.
    pub fn write(&self, drives: &[&[Affine3A]]) -> Result<()> {
        let mut view = self.upload.get_mapped_range_mut(..).map_err(device_error)?;
        let mut rest = view.slice(..);
        let mut places: Vec<WriteOnly<[[u8; MATRIX_BYTES]]>> = Vec::new();
        for drive in drives {
            let place;
            (place, rest) = rest.split_at(drive.len() * MATRIX_BYTES);
            places.push(place.into_chunks().0);
        }
        let bytes_of = |matrix: &Affine3A| bytemuck::cast(matrix.to_cols_array());
        let pairs = places.into_par_iter().zip(drives);
        pairs.for_each(|(place, drive)| place.write_iter(drive.iter().map(bytes_of)));
        Ok(())
    }

    /// Fills the instances' turns, which are equally many and lie end to end.
    pub fn read(&self, turns: Vec<&mut [Quat]>) -> Result<()> {
        let view = self.readback.get_mapped_range(..).map_err(device_error)?;
        let results = view.par_chunks(cast_slice::<_, u8>(turns[0]).len());
        let pairs = turns.into_par_iter().zip(results);
        pairs.for_each(|(turns, result)| cast_slice_mut(turns).copy_from_slice(result));
        Ok(())
    }
}
