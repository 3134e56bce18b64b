//! Makes colliders, and writes them into a copy of the asset.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files. Start at [`cook`].

// The stages, in order.
mod goal;

mod plan;

mod search;

mod output;

// The kinds of collider.
mod avatar;
mod bones;
mod convex;
mod mesh;
mod robot;
mod soup;
mod spheres;
mod track;

mod error;
mod file;
pub mod remark;

pub use error::{Error, Result};
pub use file::cook;
pub use goal::{Asked, Brief, Clearance, Lever, Levers, Limit, Rules, ShapeChoice, ShapeKey};
pub use output::{Cooked, Product, masses};
pub use robot::cook_robot;
pub use search::error_curves;
