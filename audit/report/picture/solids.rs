//! A prop, a level or a robot at rest, with the error painted on its art and its colliders.

use std::collections::BTreeMap;

use forge_asset::measure::ArtView;
use glam::DVec3;

use super::content::Picture;
use super::excerpt::Excerpt;
use super::focus::{Capsule, Focus, Role, point};
use super::lanes::Cutter;
use super::stage::Drawn;
use crate::check::Unit;
use crate::finding::Site;
use crate::{Check, Finding, Inspection};

/// In metres: decides the colours of an asset that has no finding of fit.
const USUAL_BUDGET: f64 = 0.01;
// A close view, by judgement of what leaves enough round a fault to tell where it is.
const VIEW_IN_ERRORS: f64 = 5.0;
const SHARES_OF_SUBJECT: [f64; 2] = [0.3, 0.6];
const VIEW_IN_WALKERS: f64 = 2.0;

pub fn picture(inspection: &Inspection, findings: &[Finding]) -> Picture {
    let excerpt = Excerpt::of(inspection, findings);
    let fits = findings.iter().filter(|it| matches!(it.check, Check::PHANTOM | Check::MISSING));
    let budget = fits.clone().map(|it| it.budget).reduce(f64::min).unwrap_or(USUAL_BUDGET);
    let worst = fits.filter_map(|finding| finding.value).fold(0.0, f64::max);
    let shapes: Vec<_> = excerpt.colliders.iter().map(|it| (&it.shape, it.world)).collect();
    let (art, drawn) = rayon::join(
        || ArtView::new(inspection.asset, &excerpt.pieces).in_world(),
        || Drawn::new(&shapes, worst, budget),
    );
    let Drawn { collision, scale, .. } = &drawn;
    let is_comparable = !art.surface.is_empty() && !collision.surface().is_empty();
    let on_art = |at, normal| match is_comparable {
        true => collision.excess_over(&art, at, normal, budget) / scale,
        false => -1.0,
    };
    let on_colliders = |at, normal| match is_comparable {
        true => collision.excess_at(&art, at, normal, budget) / scale,
        false => 1.0,
    };

    let asset = inspection.asset;
    let sizes: BTreeMap<String, f64> =
        asset.first_instances().map(|piece| (asset.label(piece.node), piece.diagonal)).collect();
    let whole = art.surface.bounds().union(collision.surface().bounds()).diagonal();
    let focus_on = |it: &Finding| focus(it, sizes.get(&it.subject).copied().unwrap_or(whole));
    let mut picture = Picture {
        stages: vec![drawn.painted(&art.surface, [&on_art, &on_colliders])],
        foci: findings.iter().map(focus_on).collect(),
        notes: Vec::from_iter(
            excerpt.is_partial.then_some("Only what lies round the worst findings is drawn."),
        ),
        ..Picture::default()
    };
    if is_comparable {
        let mut cutter = Cutter::new(&inspection.tracks, [&art.surface, collision.surface()]);
        for (index, finding) in picture.detailed(findings, |it| cutter.is_on_track(it)) {
            picture.foci[index].section = cutter.cut(finding);
        }
        picture.lanes = cutter.profiles;
    }
    picture
}

/// `size` is the diagonal of the finding's subject.
fn focus(finding: &Finding, size: f64) -> Focus {
    let error = finding.value.filter(|_| finding.check.unit == Unit::Metres).map_or(0.0, f64::abs);
    let [least, most] = SHARES_OF_SUBJECT.map(|share| share * size);
    let mut extent = (VIEW_IN_ERRORS * error).max(least).min(most);
    let mut capsules = Vec::new();
    if let Some(&Site::Walker { foot, walker }) = finding.site.as_deref() {
        let ends = [walker.radius, walker.height - walker.radius].map(|up| foot + up * DVec3::Y);
        capsules.push(Capsule::new(Role::Walker, ends, walker.radius));
        extent = VIEW_IN_WALKERS * walker.height;
    }
    // The value is how far the point is from any art, so this ball is all air.
    let fills_air = finding.check == Check::FILLED && error > finding.budget;
    if let Some(centre) = finding.point.filter(|_| fills_air) {
        capsules.push(Capsule::new(Role::FilledAir, [centre; 2], error));
    }
    Focus { point: finding.point.map(point), extent: extent as f32, capsules, ..Focus::default() }
}
