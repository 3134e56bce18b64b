//! A prop, a level or a robot at rest, with the error painted on its art and its colliders.

use std::collections::BTreeMap;

use forge_asset::measure::ArtView;
use forge_asset::measure::track::TRIM_TOLERANCES;
use forge_asset::{Collider, Piece};
use forge_geometry::{Aabb, Art};
use glam::DVec3;

use super::content::Picture;
use super::excerpt::Excerpt;
use super::focus::{Capsule, Focus, Role, point};
use super::lanes::Cutter;
use super::stage::{Drawn, Stage};
use crate::check::Unit;
use crate::finding::Site;
use crate::{Check, Finding, Inspection, Verdict};

/// In metres: decides the colours of an asset that has no finding of fit.
const USUAL_BUDGET: f64 = 0.01;
/// Budgets within this factor of each other get one key, in metres.
const UNEVEN: f64 = 1.25;
// A close view, by judgement of what leaves enough round a fault to tell where it is.
const VIEW_IN_ERRORS: f64 = 5.0;
const SHARES_OF_SUBJECT: [f64; 2] = [0.3, 0.6];
const VIEW_IN_WALKERS: f64 = 2.0;

/// A subject that is under this share of all that is drawn gets a stage of its own, with what lies within so many of its
/// diagonals and is no larger than that. Only a few do, since each is a whole painted mesh.
const SMALL_SHARE: f64 = 0.02;
const SURROUNDINGS: f64 = 3.0;
const MOST_CLOSE_STAGES: usize = 12;

pub fn picture(inspection: &Inspection, findings: &[Finding]) -> Picture {
    let asset = inspection.asset;
    let excerpt = Excerpt::of(inspection, findings);
    let painter = Painter::new(inspection, findings);
    let (stage, art, drawn) = painter.stage(&excerpt.pieces, &excerpt.colliders);

    let sizes: BTreeMap<String, f64> =
        asset.first_instances().map(|piece| (asset.label(piece.node), piece.diagonal)).collect();
    let whole = art.surface.bounds().union(drawn.collision.surface().bounds()).diagonal();
    let size_of = |finding: &Finding| sizes.get(&finding.subject).copied().unwrap_or(whole);
    let mut picture = Picture {
        stages: vec![stage],
        foci: findings.iter().map(|it| focus(it, size_of(it))).collect(),
        notes: Vec::from_iter(
            excerpt.is_partial.then_some("Only what lies round the worst findings is drawn."),
        ),
        ..Picture::default()
    };
    let is_small = |it: &Finding| it.verdict != Verdict::Pass && size_of(it) < SMALL_SHARE * whole;
    for (index, finding) in picture.detailed(findings, is_small).into_iter().take(MOST_CLOSE_STAGES)
    {
        let Some(point) = finding.point else { continue };
        let reach = SURROUNDINGS * size_of(finding);
        let is_near = |bounds: Aabb| {
            bounds.diagonal() <= reach && bounds.distance_squared(point) <= reach * reach
        };
        let pieces = Vec::from_iter(excerpt.pieces.iter().copied().filter(|it| is_near(it.bounds)));
        let colliders = pieces.iter().flat_map(|piece| inspection.coverage.own(piece));
        let colliders = Vec::from_iter(colliders);
        if !colliders.is_empty() {
            let label = "Only what is small and near this finding is drawn.".into();
            picture.foci[index].stage = picture.stages.len();
            picture.stages.push(Stage { label, ..painter.stage(&pieces, &colliders).0 });
        }
    }
    if !art.surface.is_empty() && !drawn.collision.surface().is_empty() {
        let sides = [&art.surface, drawn.collision.surface()];
        let mut cutter = Cutter::new(&inspection.tracks, sides);
        for (index, finding) in picture.detailed(findings, |it| cutter.is_on_track(it)) {
            picture.foci[index].section = cutter.cut(finding);
        }
        picture.lanes = cutter.profiles;
    }
    picture
}

/// Colours each place by its error against the budget that it is held to.
struct Painter<'a> {
    inspection: &'a Inspection<'a>,
    /// By subject: its finest budget of fit, and its worst error.
    fits: BTreeMap<&'a str, [f64; 2]>,
}

impl<'a> Painter<'a> {
    fn new(inspection: &'a Inspection<'a>, findings: &'a [Finding]) -> Self {
        let mut fits = BTreeMap::new();
        for it in findings.iter().filter(|it| matches!(it.check, Check::PHANTOM | Check::MISSING)) {
            let [budget, worst] = fits.entry(it.subject.as_str()).or_insert([f64::MAX, 0.0_f64]);
            // A track's row may be that of its trim, which has a wider budget.
            let is_of_trim = it.context.contains("undersides and trim");
            let in_lane = if is_of_trim { TRIM_TOLERANCES.recip() } else { 1.0 };
            *budget = budget.min(in_lane * it.budget);
            *worst = worst.max(in_lane * it.value.unwrap_or_default());
        }
        Self { inspection, fits }
    }

    fn stage(&self, pieces: &[&Piece], colliders: &[&Collider]) -> (Stage, Art, Drawn) {
        let Self { inspection, fits } = self;
        let fit_of =
            |piece: &&Piece| fits.get(inspection.asset.label(piece.node).as_str()).copied();
        let own_fits = Vec::from_iter(pieces.iter().map(fit_of));
        let budget = own_fits.iter().flatten().map(|[budget, _]| *budget).reduce(f64::min);
        let budget = budget.unwrap_or(USUAL_BUDGET);
        let worst = own_fits.iter().flatten().map(|[own, worst]| worst / own).fold(0.0, f64::max);
        let shapes: Vec<_> = colliders.iter().map(|it| (&it.shape, it.world)).collect();
        let (art, drawn) = rayon::join(
            || ArtView::new(inspection.asset, pieces).in_world(),
            || Drawn::new(&shapes, worst * budget, budget),
        );
        let Drawn { collision, scale, .. } = &drawn;
        let unpainted = match () {
            _ if collision.surface().is_empty() => "it has no collider",
            _ if art.surface.is_empty() => "it has no art",
            _ if !inspection.rigged.is_empty() => "hitboxes are coloured in their worst frames",
            _ => "",
        };

        let ends = pieces.iter().scan(0, |end, piece| {
            *end += piece.mesh.faces.len();
            Some(*end)
        });
        let ends = Vec::from_iter(ends);
        let has_lanes = |piece: &&Piece| !inspection.lanes_on(&[piece]).is_empty();
        let is_uneven = pieces.iter().any(has_lanes)
            || own_fits.iter().flatten().any(|[own, _]| *own > UNEVEN * budget);
        // How many of the finest budgets the place is allowed.
        let latitude = |at: DVec3| {
            let face = art.surface.source_index(art.surface.nearest(at, 0).slot);
            let index = ends.partition_point(|&end| end <= face).min(pieces.len() - 1);
            let lanes = inspection.lanes_on(&pieces[index..=index]);
            let is_trim = !lanes.is_empty() && !lanes.iter().any(|it| it.zone.contains(at));
            own_fits[index].map_or(1.0, |[own, _]| own / budget)
                * if is_trim { TRIM_TOLERANCES } else { 1.0 }
        };
        let share = |excess: &dyn Fn() -> f64, at: DVec3| match unpainted {
            "" if is_uneven => excess() / (scale * latitude(at)),
            "" => excess() / scale,
            _ => 0.0,
        };
        let on_art = |at, normal| share(&|| collision.excess_over(&art, at, normal, budget), at);
        let on_colliders =
            |at, normal| share(&|| collision.excess_at(&art, at, normal, budget), at);
        let stage = Stage {
            unpainted,
            scale_in_budgets: is_uneven.then_some(scale / budget),
            ..drawn.painted(&art.surface, [&on_art, &on_colliders])
        };
        (stage, art, drawn)
    }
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
    let way = match finding.site.as_deref() {
        Some(&Site::Opening(way)) => Some(point(way)),
        _ => None,
    };
    let point = finding.point.map(point);
    Focus { point, extent: extent as f32, way, capsules, ..Focus::default() }
}
