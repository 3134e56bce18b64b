//! Skinned characters of any build, as hitboxes and ragdolls need them.
//!
//! | File | Job |
//! | --- | --- |
//! | `figure.rs`, `region.rs` | The meshes of one skeleton, and the region of skin that each bone moves |
//! | `loose.rs` | Which bones are hair or cloth |
//! | `humanoid.rs` | Which are a human's limbs, by measure |
//! | `repertoire.rs` | The frames of its animations or of clips |
//! | `hitboxes.rs` | Anyone's hitboxes, and their error in those frames |

mod figure;
mod hitboxes;
mod humanoid;
mod loose;
mod region;
mod repertoire;
mod rigid_parts;

pub use figure::Character;
pub use hitboxes::{Deviation, Hitbox, HitboxError};
pub use humanoid::Humanoid;
pub use region::{Region, Regions};
pub use repertoire::{Frame, Repertoire};
