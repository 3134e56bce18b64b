//! forge's asset model, which knows no file format, and what is measured on it.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

pub mod additions;
mod adopt;
mod ancestry;
pub mod animation;
mod asset;
pub mod avatar;
pub mod clip;
mod collider;
mod coverage;
mod error;
pub mod joint;
mod length;
pub mod limits;
pub mod measure;
pub mod naming;
mod node_name;
mod parts;
pub mod physics;
mod roles;
pub mod skeleton;
mod target;
mod walker;

pub use ancestry::{Ancestry, lineage};
pub use asset::{
    Animated, Asset, DrawnMaterial, Influences, MaterialRun, Node, Piece, PieceId, Skin,
};
pub use collider::{Collider, Convention, ENDLESS, Hull, Provenance, Shape};
pub use coverage::Coverage;
pub use error::{Cause, Error, Locate, OrInvalid, Result};
pub use length::{Length, Tolerance, readable, readable_area, readable_mass};
pub use node_name::NodeName;
pub use target::Target;
pub use walker::{Stairs, Walker};
