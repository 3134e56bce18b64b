//! An asset, and beside it what export must keep of its source.

use std::ops::Deref;
use std::sync::Arc;

use forge_asset::Asset;

use super::document::Document;
use crate::convert::Conversion;
use crate::robot::Robot;

pub struct Imported {
    pub asset: Asset,
    /// Where it was read from MJCF or URDF with its collision shapes. Link N is node N.
    pub robot: Option<Arc<Robot>>,
    /// Where it came from a format that does not have glTF's unit and axes.
    pub(crate) conversion: Option<Conversion>,
    /// The JSON and the buffers, to which export appends. A model from another format has its conversion here.
    pub(crate) document: Document,
}

impl Deref for Imported {
    type Target = Asset;

    fn deref(&self) -> &Asset {
        &self.asset
    }
}
