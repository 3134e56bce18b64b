//! What MJCF and URDF have in common: a tree of links, each with art and collision shapes, in metres with Z up.
//!
//! | Step | Modules |
//! | --- | --- |
//! | Read | `meshes`, `inertia`, into `model` |
//! | Make an asset, to measure or to play | `import`, `articulate` |
//! | Write | `part`, `volume`, `draft`, `bundle` |

mod articulate;
pub(super) mod bundle;
pub(super) mod draft;
mod import;
pub(super) mod inertia;
pub(super) mod meshes;
mod model;
pub(super) mod part;
mod volume;

pub use bundle::Written;
pub use model::{Dialect, Form, Geom, Joint, JointKind, Link, Mimic, Refit, Robot, Weight, Y_TO_Z};
