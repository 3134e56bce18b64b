//! Builds `engine/` twice, once on each precision of parry, and starts the one that is asked for.

#[path = "."]
mod single {
    pub use fearless_simd::f32x8 as Wide;
    pub use parry3d as parry;
    #[path = "engine/mod.rs"]
    #[allow(clippy::useless_conversion, clippy::unnecessary_cast)]
    pub mod engine;
}

#[path = "."]
mod double {
    pub use fearless_simd::f64x8 as Wide;
    pub use parry3d_f64 as parry;
    #[path = "engine/mod.rs"]
    #[allow(clippy::duplicate_mod, clippy::useless_conversion, clippy::unnecessary_cast)]
    pub mod engine;
}

use super::scene::Scene;
use super::settings::{Precision, Settings};
use super::world::World;

impl Scene {
    pub fn start(&self, settings: Settings) -> Box<dyn World + '_> {
        match settings.precision {
            Precision::F32 => Box::new(single::engine::Engine::new(self, settings)),
            Precision::F64 => Box::new(double::engine::Engine::new(self, settings)),
        }
    }
}
