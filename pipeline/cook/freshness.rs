//! Tells an audit whether a cooked copy is older than its source or its settings.
//!
//! It goes by content, since a checkout gives every file the same time.

use std::collections::HashMap;
use std::sync::Arc;

use forge_asset::geometry::Aabb;
use forge_asset::{Asset, Imported, Piece};
use forge_audit::Freshness;
use glam::DVec3;

use super::cache::{Cache, Origin, Receipt, Report};
use crate::config::{FILE_NAME, ModelSettings, Project, Settings};
use crate::error::{InFile, Result};
use crate::files::{self, hash};
use crate::inputs::Input;
use crate::paths::slashed;
use crate::source::Source;

/// Of a point's distance from the origin: what writing it in single precision may move it by.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

/// `content` is the hash of the model's bytes.
pub(super) fn origin(model: &Input, content: &str, report: &Report, project: &Project) -> Origin {
    let no_flags = Settings::default();
    let settings = ModelSettings::new(project, model, &no_flags);
    let mut terms = blake3::Hasher::new();
    for (node, material) in report.names.pairs() {
        terms.update(settings.terms_of_cook(node, material).as_bytes());
        if report.is_robot {
            terms.update(settings.terms_of_audit(node).as_bytes());
        }
        terms.update(b"\n");
    }
    for clip in project.clips.iter().filter(|_| report.is_avatar) {
        terms.update(&files::read(clip).unwrap_or_default());
    }
    Origin { content: content.into(), settings: hash(terms.finalize().as_bytes()) }
}

/// `None` unless `copy`, which was read as `cooked`, takes the place of a source.
pub fn of_copy(copy: &Input, cooked: &Imported, project: &Project) -> Option<Freshness> {
    let source = copy.source.as_deref()?;
    let cache = Cache::new(&copy.root.resolved);
    let receipt = cache.receipt(&slashed(&copy.name)).filter(|it| cache.holds_outputs_of(it));
    let freshness = match &receipt {
        Some(receipt @ Receipt { origin: Some(then), .. }) => {
            by_receipt(source, receipt, then, project)
        }
        _ => by_art(source, cooked, project),
    };
    let unreadable = |error: crate::Error| Freshness::SourceUnreadable(error.to_string());
    Some(freshness.in_file(&source.path()).unwrap_or_else(unreadable))
}

fn by_receipt(
    model: &Input,
    receipt: &Receipt,
    then: &Origin,
    project: &Project,
) -> Result<Freshness> {
    let source = Source::new(model, project);
    let now = origin(model, &hash(&source.bytes()?), &receipt.report, project);
    let mut changed = Vec::new();
    if now.content != then.content {
        changed.push(slashed(&model.name));
    }
    changed.extend(receipt.changed_references(&source).cloned());
    if now.settings != then.settings {
        changed.push(format!("its settings in {FILE_NAME}"));
    }
    Ok(Freshness::Known(changed))
}

/// For a copy that came without its receipt, as from version control.
fn by_art(model: &Input, cooked: &Asset, project: &Project) -> Result<Freshness> {
    let no_flags = Settings::default();
    let assumptions = ModelSettings::new(project, model, &no_flags).assumptions();
    let source = Source::new(model, project).import(&assumptions)?;
    Ok(match ArtSignature::of(&source).agrees_with(&ArtSignature::of(cooked)) {
        true => Freshness::SameArt,
        false => Freshness::Known(vec![format!("the art of {}", slashed(&model.name))]),
    })
}

/// What nearly any edit of the art changes, and the order of its faces does not.
struct ArtSignature {
    faces: usize,
    sum_of_centres: DVec3,
    bounds: Aabb,
}

impl ArtSignature {
    fn of(asset: &Asset) -> Self {
        let mut signature = Self { faces: 0, sum_of_centres: DVec3::ZERO, bounds: Aabb::EMPTY };
        let mut sums_by_mesh = HashMap::new();
        for Piece { mesh, world, bounds, .. } in asset.pieces.iter().filter(|it| it.has_surface()) {
            let sum = || mesh.triangles().map(|face| face.centre()).sum::<DVec3>();
            let own_sum = *sums_by_mesh.entry(Arc::as_ptr(mesh)).or_insert_with(sum);
            let faces = mesh.faces.len();
            signature.faces += faces;
            signature.sum_of_centres += world.matrix3 * own_sum + world.translation * faces as f64;
            signature.bounds = signature.bounds.union(*bounds);
        }
        signature
    }

    fn agrees_with(&self, other: &Self) -> bool {
        if self.faces == 0 || self.faces != other.faces {
            return self.faces == other.faces;
        }
        let Aabb { min, max } = self.bounds;
        let slack = ROUNDING * min.abs().max(max.abs()).length();
        // An error in a node's transform moves all its faces alike.
        let slack_of_sum = slack * self.faces as f64;
        self.sum_of_centres.abs_diff_eq(other.sum_of_centres, slack_of_sum)
            && min.abs_diff_eq(other.bounds.min, slack)
            && max.abs_diff_eq(other.bounds.max, slack)
    }
}
