//! What a cook is asked to make.

use anyhow::{Result, ensure};
use forge_asset::{Provenance, Tolerance};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeChoice {
    #[default]
    Auto,
    Mesh,
    Track,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Recipe {
    pub shape: ShapeChoice,
    pub tolerance: Tolerance,
    /// A radius, in metres.
    pub ball: Option<f64>,
    pub merge: bool,
}

impl Recipe {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            self.shape != ShapeChoice::Track || self.ball.is_some(),
            "a track needs the radius of its ball: pass --ball, or set `ball` in forge.toml"
        );
        Ok(())
    }

    /// The ball, if a track is to be made for it.
    pub(crate) fn track_ball(&self) -> Option<f64> {
        self.ball.filter(|_| matches!(self.shape, ShapeChoice::Track | ShapeChoice::Auto))
    }

    pub(crate) fn metres(&self, diagonal: f64) -> f64 {
        self.tolerance.for_track(self.track_ball()).metres(diagonal)
    }

    pub(crate) fn provenance(&self) -> Provenance {
        let (tolerance, track) = (self.tolerance.0, self.track_ball().is_some());
        Provenance { tolerance, ball: self.track_ball(), track, ..Provenance::default() }
    }
}
