//! The checks. Each is one function from an asset to findings.

mod fit;
mod springs;

use forge_asset::Asset;

use crate::{Brief, Finding};

pub const ALL: [fn(&Asset, &Brief) -> Vec<Finding>; 2] = [fit::check, springs::check];
