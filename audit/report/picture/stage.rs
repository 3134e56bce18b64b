//! One view of the report's 3D picture.

use serde::Serialize;

use super::soup::Soup;

#[derive(Default, Serialize)]
pub struct Stage {
    /// The [`crate::Finding::moment`] that it shows.
    #[serde(skip)]
    pub moment: Option<crate::Moment>,
    pub label: String,
    /// The error, in metres, that gets the strongest colour.
    pub scale: f64,
    pub art: Soup,
    pub collider: Soup,
    pub outline: Soup,
    pub marks: Vec<[f32; 3]>,
}
