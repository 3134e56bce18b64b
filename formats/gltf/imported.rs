//! An asset, and beside it what export must keep of its source.

use std::ops::Deref;

use forge_asset::Asset;

use super::document::Document;

pub struct Imported {
    pub asset: Asset,
    /// The JSON and the buffers, to which export appends. A model from another format has its conversion here.
    pub(crate) document: Document,
}

impl Deref for Imported {
    type Target = Asset;

    fn deref(&self) -> &Asset {
        &self.asset
    }
}
