//! Track colliders: mesh colliders that are tight where the ball can touch them and exact at ports.
//!
//! They are made by the simplifier in `mesh`. `layout` tells it how far each triangle may move, and
//! `merge` joins the pieces of a level into one mesh for it.

mod layout;
pub mod merge;

pub use layout::Layout;
