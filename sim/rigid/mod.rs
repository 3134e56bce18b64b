//! Rigid bodies.
//!
//! In: a [`Scene`], from an asset or built by a check, and [`Settings`]. Out: a [`World`] that steps it.
//!
//! Velocities are solved by sequential impulses without bias, with a direct step where those converge too
//! slowly. Penetration is removed by non-linear Gauss–Seidel, which moves poses alone. So the solver adds
//! no drift, sag or kick of its own, and what an audit sees is the collider's doing. `engine/tick.rs` is
//! the place to start reading.

mod animated;
mod assemble;
mod cholesky;
mod joining;
mod joint;
mod ordering;
mod play;
mod polyhedron;
mod scene;
mod settings;
mod start;
mod world;

pub use play::RigidPlay;
pub use scene::{BodySpec, Scene};
pub use settings::{GRAVITY, Precision, Settings};
pub use world::{SolverStats, State, World};
