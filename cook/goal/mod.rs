//! What is asked of a cook, resolved once.
//!
//! The [`Rules`] say what is [`Asked`] of each node. [`Asked::resolve`] decides every conflict, and gives the [`Recipe`] that
//! all later stages follow, with its [`Goal`] and its [`Clearance`].

mod accuracy;
mod asked;
mod brief;
mod clearance;
mod levers;
mod margins;
mod recipe;
mod shape;

pub use accuracy::{Budget, Goal};
pub use asked::Asked;
pub use brief::{Brief, Rules};
pub use clearance::Clearance;
pub use levers::{Lever, Levers};
pub use margins::{LEAST_ERROR_SHARE, PROVEN_SHARE, Reproof, least_budget, rounded_up};
pub use recipe::{ConvexLimits, Limit, Recipe};
pub use shape::{ShapeChoice, ShapeKey};
