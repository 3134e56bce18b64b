//! What the HTML report draws of one asset.

mod avatar;
mod content;
mod excerpt;
mod figure;
mod focus;
mod hitboxes;
mod lanes;
mod paint;
mod solids;
mod soup;
mod stage;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use forge_formats::Imported;
use serde::{Deserialize, Serialize};

use crate::{Brief, Finding, Inspection};

/// Of zlib. Level 6 takes about as long as the audit of a mesh does.
const COMPRESSION: u8 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Illustration {
    /// The picture as deflated JSON, in base 64.
    pub(super) packed: Option<String>,
    /// What was left out.
    pub(super) note: String,
}

impl Illustration {
    /// The findings' points are in world space, and the page must be given them in the same order.
    pub fn of(asset: &Imported, brief: &Brief, findings: &[Finding]) -> Self {
        let mut picture = if asset.avatar.is_some() && asset.colliders.is_empty() {
            avatar::picture(asset, brief, findings).unwrap_or_default()
        } else {
            let divided = brief.divide(asset);
            let inspection = Inspection::without_walkways(asset, divided.as_ref(), brief);
            let mut picture = solids::picture(&inspection, findings);
            hitboxes::add_frames(&mut picture, &inspection, findings);
            picture
        };
        if picture.stages.iter().any(|stage| stage.art.is_coarsened || stage.outline.is_coarsened) {
            picture.notes.push("Fine detail was left out of the drawing.");
        }
        let deflated = serde_json::to_vec(&picture)
            .map(|json| miniz_oxide::deflate::compress_to_vec_zlib(&json, COMPRESSION));
        Self {
            packed: deflated.ok().map(|bytes| BASE64_STANDARD.encode(bytes)),
            note: picture.notes.join(" "),
        }
    }
}
