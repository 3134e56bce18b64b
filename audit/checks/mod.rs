//! The checks. Each is one function from an asset to findings.

mod fit;

use forge_asset::Asset;

use crate::{Brief, Finding};

pub const ALL: [fn(&Asset, &Brief) -> Vec<Finding>; 1] = [fit::check];
