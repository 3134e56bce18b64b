//! What MJCF and URDF have in common: a tree of links, each with art and collision shapes, in metres with Z up.
//!
//! | Step | Modules |
//! | --- | --- |
//! | Read | `meshes`, `inertia`, into `model` |
//! | Make an asset, to measure or to play | `import`, `articulate` |
//! | Move it, and find which links meet | `motion` |
//! | Write | `part`, `volume`, `draft`, `bundle` |

mod articulate;
pub(super) mod bundle;
pub(super) mod draft;
mod import;
pub(super) mod inertia;
pub(super) mod meshes;
mod model;
pub mod motion;
pub(super) mod part;
mod volume;

pub use bundle::Written;
pub(crate) use model::Attached;
pub use model::{
    Changes, Dialect, Form, Geom, Joint, JointKind, Link, Mimic, Refit, Robot, Weight, Y_TO_Z,
};
