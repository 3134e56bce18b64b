//! Settings: forge.toml, and how its defaults and rules and a caller's overrides come to bear on one node.
//!
//! To add a setting of the cook, give it a line in the table of `settings.rs`, and hand it to the cook in
//! `ModelSettings::asked`. That makes it a key of `[defaults]` and `[[rule]]`, and part of the cache key.

mod explain;
mod model;
mod names;
mod project;
mod rule;
mod schema;
mod settings;
mod text;
mod unused;
mod values;

pub(crate) use model::ModelSettings;
pub(crate) use names::ModelNames;
pub use project::{FILE_NAME, Project, TEMPLATE};
pub use settings::OutputFormat;
pub use settings::Settings;
pub(crate) use unused::RuleUse;
pub use values::{
    Capsule, Count, Degrees, FileUnit, HullVertices, Metres, Positive, Speed, StepHeight,
    Triangles, TypedLength,
};
