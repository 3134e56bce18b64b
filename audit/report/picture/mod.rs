//! What the HTML report draws of one asset.

mod avatar;
mod excerpt;
mod lanes;
mod paint;
mod soup;
mod stage;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use forge_asset::Imported;
use forge_asset::measure::{ArtView, Collision};
use serde::{Deserialize, Serialize};

use crate::{Brief, Check, Finding, Inspection};
use excerpt::Excerpt;
use soup::Soup;
use stage::Stage;

/// Of zlib. Level 6 takes about as long as the audit of a mesh does.
const COMPRESSION: u8 = 1;
/// The colours span the worst error, within these many budgets.
const SCALE_BUDGETS: [f64; 2] = [3.0, 100.0];

#[derive(Default, Serialize, Deserialize)]
pub struct Illustration {
    /// The picture as deflated JSON, in base 64.
    pub(super) packed: Option<String>,
    /// For each stage, the [`Finding::moment`] that it shows.
    pub(super) moments: Vec<Option<crate::Moment>>,
    /// The findings' points have Z up, as a robot's file has. The picture has Y up.
    pub(super) is_z_up: bool,
    /// What was left out.
    pub(super) note: String,
}

#[derive(Serialize)]
struct Picture {
    stages: Vec<Stage>,
    lanes: Vec<lanes::Profile>,
}

impl Illustration {
    pub fn of(asset: &Imported, brief: &Brief, findings: &[Finding]) -> Self {
        let (picture, is_partial) = if asset.avatar.is_some() && asset.colliders.is_empty() {
            let stages = avatar::stages(asset, brief, findings).unwrap_or_default();
            (Picture { stages, lanes: Vec::new() }, false)
        } else {
            let divided = brief.divide(asset);
            let inspection = Inspection::without_walkways(asset, divided.as_ref(), brief);
            let excerpt = Excerpt::of(&inspection, findings);
            (of_colliders(&inspection, &excerpt, findings), excerpt.is_partial)
        };
        let is_coarse =
            picture.stages.iter().any(|stage| stage.art.is_coarsened || stage.outline.is_coarsened);
        let deflated = serde_json::to_vec(&picture)
            .map(|json| miniz_oxide::deflate::compress_to_vec_zlib(&json, COMPRESSION));
        let notes = [
            is_partial.then_some("Only what lies round the worst findings is drawn."),
            is_coarse.then_some("Fine detail was left out of the drawing."),
        ];
        Self {
            packed: deflated.ok().map(|bytes| BASE64_STANDARD.encode(bytes)),
            moments: picture.stages.iter().map(|stage| stage.moment).collect(),
            is_z_up: asset.is_robot,
            note: Vec::from_iter(notes.into_iter().flatten()).join(" "),
        }
    }
}

fn of_colliders(inspection: &Inspection, excerpt: &Excerpt, findings: &[Finding]) -> Picture {
    let fits = || {
        findings.iter().filter(|finding| matches!(finding.check, Check::PHANTOM | Check::MISSING))
    };
    let budget = fits().map(|finding| finding.budget).reduce(f64::min).unwrap_or(0.01);
    let worst = fits().filter_map(|finding| finding.value).fold(0.0, f64::max);
    let scale = worst.clamp(SCALE_BUDGETS[0] * budget, SCALE_BUDGETS[1] * budget);
    let shapes = excerpt.colliders.iter().map(|collider| (&collider.shape, collider.world));
    let (art, collision) = rayon::join(
        || ArtView::new(inspection.asset, &excerpt.pieces).in_world(),
        // Round shapes are cut to 0.4% of the budget that is given here.
        || Collision::of(shapes, 10.0 * scale),
    );
    let surface = collision.surface();
    let is_comparable = !art.surface.is_empty() && !surface.is_empty();

    let on_art = |at, normal| match is_comparable {
        true => collision.excess_over(&art, at, normal, budget) / scale,
        false => -1.0,
    };
    let on_colliders = |at, normal| match is_comparable {
        true => collision.excess_at(&art, at, normal, budget) / scale,
        false => 1.0,
    };
    let stage = Stage {
        scale,
        outline: Soup::of(surface.triangles(), None),
        art: Soup::of(art.surface.triangles(), Some(&on_art)),
        collider: Soup::of(surface.triangles(), Some(&on_colliders)),
        ..Stage::default()
    };
    let tracks = inspection.tracks.iter().filter(|_| is_comparable);
    Picture {
        stages: vec![stage],
        lanes: tracks.flat_map(|track| lanes::profiles(track, &art.surface, surface)).collect(),
    }
}
