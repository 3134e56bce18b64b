//! What a reader takes for granted where a file does not say.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Assumptions {
    /// One unit of the source, in metres. Without it, a metre.
    pub unit: Option<f64>,
    pub up: UpAxis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UpAxis {
    #[default]
    Y,
    Z,
}
