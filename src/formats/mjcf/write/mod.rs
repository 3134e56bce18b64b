//! Writes a cooked asset as MJCF and OBJ files for MuJoCo, whose Z is up.
//!
//! Each visible node, or each moving body with all that it carries, is one MJCF body. Its art is a
//! geom that does not collide.

mod body;
mod contact;
mod geom;
mod volume;
mod xml;

use crate::Asset;

pub struct Mjcf {
    /// By their paths from the model's folder. The model comes last, after all that it names.
    pub files: Vec<(String, Vec<u8>)>,
    pub warnings: Vec<String>,
}

/// `stem` is the model's file name without its extension.
pub fn write(asset: &Asset, stem: &str) -> Mjcf {
    let mut warnings = Vec::new();
    let bodies = body::bodies_of(asset, &mut warnings);
    let files = xml::files(&bodies, stem).expect("a string takes any text");
    Mjcf { files, warnings }
}
