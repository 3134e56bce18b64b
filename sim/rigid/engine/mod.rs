//! The rigid-body engine, written once against [`math::Real`] and built in both precisions.
//!
//! `tick.rs` has the order of a step. Collision detection goes from `broad_phase.rs` through
//! `narrow_phase.rs`, `clip.rs` and `ghosts.rs` to `contacts.rs`. `grouping.rs` finds the islands. Each is solved by
//! `velocity.rs`, `direct.rs` and `position.rs`, and `backstop.rs` keeps its bodies out of the scenery.
//! A large pile takes the same iterations eight contacts at a time, in `bundles.rs` and `bundle.rs`. Joints
//! enter through `joints.rs`, `tension.rs` and `projection.rs`. `sleep.rs` and `front.rs` spare the work on
//! what is at rest.

mod backstop;
mod body;
mod broad_phase;
mod bundle;
mod bundles;
mod clip;
mod colliders;
mod contacts;
mod convex;
mod direct;
mod front;
mod ghosts;
mod grouping;
mod island;
mod joints;
mod manifold;
mod math;
mod narrow_phase;
mod params;
mod position;
mod projection;
mod row;
mod sleep;
mod tension;
#[cfg(test)]
mod tests;
mod tick;
mod triangles;
mod velocity;
mod wide;

pub use tick::Engine;
