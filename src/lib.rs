//! forge's asset model, which knows no file format; the formats; geometry; and measurement.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

pub mod additions;
mod adopt;
pub mod animation;
mod asset;
pub mod avatar;
pub mod clip;
mod collider;
mod coverage;
mod error;
mod files;
pub mod formats;
pub mod geometry;
pub mod joint;
mod length;
pub mod limits;
pub mod measure;
mod naming;
mod parts;
pub mod physics;
pub mod skeleton;
pub mod solid;
mod target;
mod walker;

pub use asset::{
    Animated, Asset, DrawnMaterial, Influences, MaterialRun, Node, Piece, PieceId, Skin,
};
pub use collider::{Collider, Convention, Hull, Provenance, Shape};
pub use coverage::Coverage;
pub use error::{Cause, Error, Locate, Result};
pub use files::{Files, NoFiles};
pub use formats::Imported;
pub use geometry::Transform;
pub use length::{Length, Tolerance, readable, readable_area, readable_mass};
pub use solid::Inside;
pub use target::Target;
pub use walker::{Stairs, Walker};
