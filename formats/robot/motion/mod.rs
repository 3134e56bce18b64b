//! A robot in motion: the poses that its joints allow, and which links meet in each, by their shapes and by their art.
//!
//! | Step | Module |
//! | --- | --- |
//! | Forward kinematics; sweeps, keyframes and random poses | `poses` |
//! | The distance or the depth between convex shapes | `gap` |
//! | Whether two links' triangles pass through each other | `crossing` |
//! | Which pairs an engine tests, and how far a joint gets | `contacts` |

mod contacts;
mod crossing;
mod gap;
mod poses;

pub use contacts::{Contacts, HOLDING_DEPTH, Pair, Solid, near_pairs};
pub use gap::{Convex, Gap, Placed};
pub use poses::{Kinematics, MOST_SWEEPS, STEPS, Sweep};
