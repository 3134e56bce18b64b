//! Makes colliders, and writes them into a copy of the asset.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.
//!
//! | Step | Modules |
//! | --- | --- |
//! | The whole, in order | `whole`; `robot` |
//! | Decide which pieces get a collider, and how they move | `plan`, `motion`, `ramps` |
//! | Find what one search can serve, and where ball and walker must pass | `batch`, `compound`, `ways`, `floors`, `job` |
//! | Search | `make`; `triangles`, `mesh` and `track`; `parts` and `convex`; `avatar`; `bones` |
//! | Gather bodies, and measure the written bytes | `bodies`, `mass`, `export`, `verify` |

mod avatar;
mod batch;
mod bodies;
mod bones;
mod compound;
mod convex;
mod cooked;
mod curve;
mod describe;
mod error;
mod export;
mod floors;
mod job;
mod make;
mod mass;
mod mesh;
mod motion;
mod order;
mod parts;
mod plan;
mod proof;
mod ramps;
mod recipe;
mod rehouse;
mod robot;
mod space;
mod track;
mod triangles;
mod verify;
mod ways;
mod whole;

pub use avatar::{Lever, Levers};
pub use cooked::{Cooked, Product};
pub use curve::error_curves;
pub use describe::describe;
pub use error::{Error, Result};
pub use mass::masses;
pub use order::{Order, Rules};
pub use recipe::{Recipe, ShapeChoice};
pub use robot::cook_robot;
pub use whole::cook;
