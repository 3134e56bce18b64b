//! Where a standing capsule can walk, found from geometry alone. Y is up.
//!
//! The walker moves as a *floating capsule*, the usual character controller of games: a ray finds the ground
//! under its axis, and the capsule above the height of a step must be clear. There is no grid or navigation
//! mesh, whose size would follow the area of a level. Whatever stops a walker, trips it or lets it fall has
//! an edge nearby, so it is tried along edges.
//!
//! | Module | Gives |
//! | --- | --- |
//! | `scenery` | The placed meshes of a level, indexed for queries |
//! | `probes` | Points on their edges and faces, thinned to the walker's size |
//! | `course` | The walker's footing and room at a point, and short straight walks |
//! | `squeezes` | The passages that a collider's error could close, and the pinches that it could open |
//! | `contact` | The faces that the walker can get at, and the floors among them |
//! | `trial` | The places where it fares otherwise on the colliders than on the art |
//! | `nosings`, `flights` | Stairs, and the ramps that stand for them |
//!
//! Lengths are multiples of the walker's radius, and by judgement where no reason is given.

mod contact;
mod course;
mod flights;
mod nosings;
mod probes;
mod scenery;
mod squeezes;
mod trial;

pub use contact::{Contact, Touched};
pub use course::{Course, Stance, level};
pub use flights::{Flight, flights};
pub use probes::{Obstacle, Probe, Probes};
pub use scenery::{Hit, Scenery};
pub use squeezes::{Squeezes, squeezes};
pub use trial::{Blame, Fault, FaultKind, Footings, Trial, Tried};
