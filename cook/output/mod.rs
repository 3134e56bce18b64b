//! Gathers the colliders into bodies, weighs and writes those, and proves the written bytes.

mod authored;
mod bodies;
mod cooked;
mod export;
mod mass;
mod verify;

pub use bodies::{Fitted, cost_of_parts, gather};
pub use cooked::{Cooked, Product};
pub use export::write;
pub use mass::masses;
pub use verify::Promise;
