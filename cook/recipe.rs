//! What a cook is asked to make.

use forge_asset::Tolerance;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeChoice {
    #[default]
    Auto,
    Mesh,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Recipe {
    pub shape: ShapeChoice,
    pub tolerance: Tolerance,
}
