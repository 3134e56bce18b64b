//! The cache key: a hash of all that decides an output, apart from the files that its source refers to.

use forge_asset::clip::Clip;
use forge_cook::{Rules, ShapeChoice};
use forge_formats::Format;

use super::build_id::BuildId;
use super::cache::Report;
use crate::config::ModelSettings;
use crate::files::hash;
use crate::inputs::Input;

/// What the models of one run have in common.
#[derive(Debug)]
pub struct CacheKey {
    build: String,
    clips: String,
}

impl CacheKey {
    pub fn new(build: &BuildId, clips: &[Clip]) -> Self {
        Self { build: build.as_str().into(), clips: hash(format!("{clips:?}").as_bytes()) }
    }

    /// `content` is the hash of the model's file. Recipes enter whole, so a new field of theirs needs no change here.
    pub(super) fn of(
        &self,
        model: &Input,
        content: &str,
        settings: &ModelSettings,
        report: &Report,
    ) -> String {
        let format = Format::of(&model.name).map(|format| format.name);
        let clips = report.plays_clips(settings).then_some(&self.clips);
        let of_file =
            (&self.build, format, content, settings.target(), settings.assumptions(), clips);

        let mut key = blake3::Hasher::new();
        let output = (settings.format(), settings.is_colliders_only());
        key.update(format!("{of_file:?} {output:?}").as_bytes());
        for (node, material) in report.names.pairs() {
            let terms = (settings.asked(node, material), settings.substance(node, material));
            key.update(format!("{terms:?}").as_bytes());
            if report.is_robot {
                key.update(settings.terms_of_audit(node).as_bytes());
            }
        }
        hash(key.finalize().as_bytes())
    }
}

impl Report {
    pub(super) fn plays_clips(&self, settings: &ModelSettings) -> bool {
        let is_boned =
            |(node, it)| settings.asked(node, it).is_some_and(|it| it.shape == ShapeChoice::Bones);
        self.is_avatar || self.names.pairs().any(is_boned)
    }
}
