//! An asset to bytes. Export appends, so the source's indices, extensions and extras survive.

mod animation;
mod bodies;
mod colliders_alone;
mod embed;
mod hierarchy;
mod json;
mod named;
mod output;
mod plain;
mod prefixed;
mod ragdoll;
mod rename;
mod retire;
mod sealed;
mod shapes;
mod springs;
mod strip;
mod substances;
mod twins;
mod weights;

pub use animation::BakedNode;
pub(crate) use named::{unreal_key, unreal_name};
pub use output::Output;
