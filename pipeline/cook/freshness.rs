//! Tells an audit whether a cooked copy is older than its source or its settings.
//!
//! It goes by content, since a checkout gives every file the same time.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use forge_asset::{Asset, Piece};
use forge_audit::Freshness;
use forge_formats::Imported;
use forge_geometry::Aabb;
use glam::DVec3;

use super::cache::{Cache, Origin, Receipt, Report};
use crate::config::{FILE_NAME, ModelSettings, Project, Settings};
use crate::error::{InFile, Result};
use crate::files::{self, hash};
use crate::inputs::Input;
use crate::paths::{resolved, slashed};
use crate::source::Source;

/// Of a point's distance from the origin: what writing it in single precision may move it by.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;

/// Of all that forge.toml says of the model's cook.
pub(super) fn settings_hash(model: &Input, report: &Report, project: &Project) -> String {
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
    hash(terms.finalize().as_bytes())
}

/// Of `copy`, which was read as `cooked`. Unless it takes the place of a project's source, this is `None` while it is
/// up to date.
pub fn of_copy(copy: &Input, cooked: &Imported, project: &Project) -> Option<Freshness> {
    let cache = Cache::new(&copy.root.resolved);
    let receipt = cache.receipt(&slashed(&copy.name)).filter(|it| cache.holds_outputs_of(it));
    let Some(source) = copy.source.as_deref() else {
        return changed_source(&cache, &receipt?, project);
    };
    let freshness = match &receipt {
        Some(receipt @ Receipt { origin: Some(then), .. }) => {
            by_receipt(source, receipt, then, project)
        }
        _ => by_art(source, cooked, project),
    };
    let unreadable = |error: crate::Error| Freshness::SourceUnreadable(error.to_string());
    Some(freshness.in_file(&source.path()).unwrap_or_else(unreadable))
}

/// Of a file of colliders alone. It has no art to compare, so this is `None` without the receipt of its cook.
pub fn of_colliders(file: &Input, project: &Project) -> Option<Freshness> {
    let cache = Cache::new(&file.root.resolved);
    let receipt = cache.receipt(&slashed(&file.name)).filter(|it| cache.holds_outputs_of(it))?;
    let freshness =
        by_receipt(file.source.as_deref()?, &receipt, receipt.origin.as_ref()?, project);
    Some(freshness.unwrap_or_else(|error| Freshness::SourceUnreadable(error.to_string())))
}

/// The cook may have had another forge.toml, so its settings are not compared.
fn changed_source(cache: &Cache, receipt: &Receipt, project: &Project) -> Option<Freshness> {
    let then = receipt.origin.as_ref()?;
    let model = Input::of_file(&resolved(&cache.path_of(Path::new(&receipt.source))));
    let has_changed = hash(&Source::new(&model, project).bytes().ok()?) != then.content;
    has_changed.then(|| Freshness::Known {
        changed: vec![slashed(&model.name)],
        flags: then.flags.clone(),
    })
}

fn by_receipt(
    model: &Input,
    receipt: &Receipt,
    then: &Origin,
    project: &Project,
) -> Result<Freshness> {
    let source = Source::new(model, project);
    let mut changed = Vec::new();
    if hash(&source.bytes()?) != then.content {
        changed.push(slashed(&model.name));
    }
    changed.extend(files::changed(&receipt.references, &source).cloned());
    if settings_hash(model, &receipt.report, project) != then.settings {
        changed.push(format!("its settings in {FILE_NAME}"));
    }
    Ok(Freshness::Known { changed, flags: then.flags.clone() })
}

/// For a copy that came without its receipt, as from version control.
fn by_art(model: &Input, cooked: &Asset, project: &Project) -> Result<Freshness> {
    let no_flags = Settings::default();
    let assumptions = ModelSettings::new(project, model, &no_flags).assumptions();
    let source = Source::new(model, project).import(&assumptions)?;
    let agree = |of: fn(&Asset) -> Signature| of(&source).agrees_with(&of(cooked));
    // A cook replaces the shapes of a robot.
    let part = if !agree(Signature::of_art) {
        "art"
    } else if !source.is_robot && !agree(Signature::of_authored_colliders) {
        "authored colliders"
    } else {
        return Ok(Freshness::SameArt);
    };
    let changed = vec![format!("the {part} of {}", slashed(&model.name))];
    Ok(Freshness::Known { changed, flags: Vec::new() })
}

/// What nearly any edit of some faces or shapes changes, and their order does not.
struct Signature {
    count: usize,
    sum_of_centres: DVec3,
    bounds: Aabb,
}

impl Signature {
    const EMPTY: Self = Self { count: 0, sum_of_centres: DVec3::ZERO, bounds: Aabb::EMPTY };

    fn of_art(asset: &Asset) -> Self {
        let mut signature = Self::EMPTY;
        let mut sums_by_mesh = HashMap::new();
        for Piece { mesh, world, bounds, .. } in asset.pieces.iter().filter(|it| it.has_surface()) {
            let sum = || mesh.triangles().map(|face| face.centre()).sum::<DVec3>();
            let own_sum = *sums_by_mesh.entry(Arc::as_ptr(mesh)).or_insert_with(sum);
            let faces = mesh.faces.len();
            signature.count += faces;
            signature.sum_of_centres += world.matrix3 * own_sum + world.translation * faces as f64;
            signature.bounds = signature.bounds.union(*bounds);
        }
        signature
    }

    fn of_authored_colliders(asset: &Asset) -> Self {
        let mut signature = Self::EMPTY;
        for collider in asset.colliders.iter().filter(|it| it.is_authored()) {
            let bounds = collider.shape.bounds().transformed(collider.world);
            signature.count += 1;
            signature.sum_of_centres += bounds.centre();
            signature.bounds = signature.bounds.union(bounds);
        }
        signature
    }

    fn agrees_with(&self, other: &Self) -> bool {
        if self.count == 0 || self.count != other.count {
            return self.count == other.count;
        }
        let Aabb { min, max } = self.bounds;
        let slack = ROUNDING * min.abs().max(max.abs()).length();
        // An error in a node's transform moves all its faces alike.
        let slack_of_sum = slack * self.count as f64;
        self.sum_of_centres.abs_diff_eq(other.sum_of_centres, slack_of_sum)
            && min.abs_diff_eq(other.bounds.min, slack)
            && max.abs_diff_eq(other.bounds.max, slack)
    }
}
