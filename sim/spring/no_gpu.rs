//! Takes the place of `gpu/` in a build without the `gpu` feature, so that callers need no `cfg`.

use std::convert::Infallible;

use super::batch::{Batch, Stepping};
use super::reference::Instance;
use super::rig::SpringRig;
use crate::error::{GpuError, Result};

/// No value of this type can exist.
pub struct Gpu {
    pub name: String,
    pub is_software: bool,
    never: Infallible,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        Err(GpuError::NotBuilt.into())
    }

    pub(super) fn start(
        &self,
        _: &SpringRig,
        _: Vec<Instance>,
        _: Stepping,
    ) -> Result<Box<dyn Batch>> {
        match self.never {}
    }
}
