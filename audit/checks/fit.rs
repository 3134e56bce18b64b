//! `phantom`, `missing` and `filled`: how far colliders and art stray from each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use forge_asset::measure::track::{Survey, TRIM_TOLERANCES, Zone};
use forge_asset::measure::walk::Touched;
use forge_asset::measure::{ArtView, Collision, Scope};
use forge_asset::{Asset, Collider, Coverage, Piece, Shape, Walker};
use forge_geometry::distance::Farthest;
use forge_geometry::{Art, Surface};
use rayon::prelude::*;

use super::copies;
use crate::advice::Case;
use crate::budgets::Budgets;
use crate::check::{Check, Release};
use crate::finding::{Finding, Severity, Verdict};
use crate::ground;
use crate::inspection::Inspection;

impl Check {
    pub const PHANTOM: Self = Self { family: "fit", ..Self::new("phantom", Release(0, 1)) };
    pub const MISSING: Self = Self { family: "fit", ..Self::new("missing", Release(0, 1)) };
    pub const FILLED: Self =
        Self { family: "fit", parent: Some(&Self::PHANTOM), ..Self::new("filled", Release(0, 2)) };
}

/// An error past this share of the art's diagonal leaves a major part wrong.
const CRITICAL_SHARE: f64 = 0.1;
/// Filled air in the open that is no deeper than this many times a failed `phantom` is the same fault, and
/// gets no second row. The two bounds are each within 2% of the truth.
const OVERHANG_RATIO: f64 = 1.05;

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let Inspection { asset, coverage, .. } = inspection;
    // An avatar collides through its springs, and needs nothing more.
    if asset.avatar.is_some() && asset.colliders.is_empty() {
        return Vec::new();
    }
    let fit = Fit { asset, coverage, inspection };
    let pieces: Vec<&Piece> = asset.pieces.iter().filter(|piece| piece.has_surface()).collect();
    let (mut alone, mut sharing) = (Vec::new(), BTreeMap::<_, Vec<&Piece>>::new());
    let mut members = BTreeMap::<usize, Vec<&Piece>>::new();
    for &piece in &pieces {
        let has_own = !fit.coverage.own(piece).is_empty();
        let above: Vec<usize> = fit.coverage.compound_owners(piece).collect();
        let is_for_whole =
            |it: &&Collider| it.provenance.as_ref().is_none_or(|it| it.materials.is_empty());
        let is_compound = fit.coverage.of_node(piece.node).iter().any(is_for_whole);
        for &owner in above.iter().chain(is_compound.then_some(&piece.node)) {
            members.entry(owner).or_default().push(piece);
        }
        if has_own {
            alone.push(piece);
        } else if !inspection.budgets(piece).is_exempt {
            sharing.entry((asset.scene_of(piece), above)).or_default().push(piece);
        }
    }
    members.retain(|&owner, pieces| pieces.len() > 1 || pieces[0].node != owner);
    let scenes: BTreeSet<usize> = asset.colliders.iter().map(|collider| collider.scene).collect();

    let (in_compounds, apart): (Vec<_>, Vec<_>) =
        alone.into_iter().partition(|piece| members.contains_key(&piece.node));
    let mut own = copies::measure_each(inspection, &apart, &|piece| fit.own(piece, true));
    own.extend(copies::measure_each(inspection, &in_compounds, &|piece| fit.own(piece, false)));
    let own =
        own.into_par_iter().map(|(piece, it)| of_piece(piece, fit.among_neighbours(piece, it)));
    let compounds = members.par_iter().flat_map_iter(|(&owner, pieces)| {
        fit.compound(owner, pieces).into_iter().map(move |finding| (owner, finding))
    });
    let shared = sharing.par_iter().flat_map_iter(|(_, pieces)| fit.shared(pieces));
    let by_node = Finding::worst_of_each(own.chain(compounds).chain(shared).collect());
    let strays = scenes.into_iter().flat_map(|scene| fit.strays(scene, &pieces));
    by_node.into_iter().chain(strays).collect()
}

struct Fit<'a> {
    asset: &'a Asset,
    coverage: &'a Coverage<'a>,
    inspection: &'a Inspection<'a>,
}

/// One comparison's terms.
struct Terms<'a> {
    asset: &'a Asset,
    budgets: Budgets,
    subject: String,
    check: Check,
    budget: f64,
    diagonal: f64,
    colliders: &'a [&'a Collider],
    /// Where there are any, the budget holds in their zones, and a wider one elsewhere.
    lanes: Vec<&'a Survey>,
    /// Convex shapes may fill what a ball of this radius cannot reach.
    ball: Option<f64>,
    /// Where a ramp may stand for stairs, or ground may be thick.
    excused: Option<Surface>,
    has_ramps: bool,
    /// Where some of the colliders are thick ground, the others.
    beside_ground: Option<Vec<&'a Collider>>,
    /// The piece whose rules hold.
    piece: Option<&'a Piece>,
}

impl Fit<'_> {
    fn art(&self, pieces: &[&Piece]) -> Art {
        let ball_of =
            |piece: &&Piece| self.inspection.budgets(piece).any_ball(&self.coverage.holding(piece));
        ArtView { ball: pieces.first().and_then(ball_of), ..ArtView::new(self.asset, pieces) }
            .in_world()
    }

    fn terms<'a>(
        &'a self,
        subject: String,
        check: Check,
        colliders: &'a [&'a Collider],
        (pieces, diagonal): (&[&'a Piece], f64),
    ) -> Terms<'a> {
        let piece = pieces.first().copied();
        let budgets = self.inspection.budgets_for(&subject, piece);
        let budget = budgets.fit(check, colliders, diagonal);
        let has_ball = budgets.excusing_ball(check, colliders).is_some();
        let lanes = if has_ball { self.inspection.lanes_on(pieces) } else { Vec::new() };
        let ball = self.reach(&subject, piece, check, colliders);
        let ramps = self.inspection.ramps(pieces, check, colliders);
        let has_ramps = ramps.is_some();

        let asset = self.asset;
        let is_ground =
            |collider: &&Collider| check == Check::PHANTOM && ground::is_ground(asset, collider);
        let (grounds, others): (Vec<&Collider>, Vec<&Collider>) =
            colliders.iter().copied().partition(is_ground);
        let earth =
            Vec::from_iter(grounds.iter().flat_map(|it| ground::earth_under(pieces, it, budget)));
        let beside_ground = (!earth.is_empty()).then_some(others);
        let excused = match earth.is_empty() {
            true => ramps,
            false => {
                Some(Surface::new(ramps.iter().flat_map(Surface::triangles).copied().chain(earth)))
            }
        };
        Terms {
            asset,
            budgets,
            subject,
            check,
            budget,
            diagonal,
            colliders,
            ball,
            lanes,
            excused,
            has_ramps,
            beside_ground,
            piece,
        }
    }

    /// A subject that is no piece may have a ball by its own name.
    fn reach(
        &self,
        subject: &str,
        piece: Option<&Piece>,
        check: Check,
        colliders: &[&Collider],
    ) -> Option<f64> {
        let ball = self.inspection.budgets_for(subject, piece).excusing_ball(check, colliders);
        let of_art = piece.and_then(|piece| self.inspection.reach(piece, check, colliders));
        ball.into_iter().chain(of_art).reduce(f64::min)
    }

    /// `phantom` and, for convex shapes, `filled`. `collision` holds the colliders of `terms`, and `all`
    /// those that may cover them.
    fn too_large(
        &self,
        terms: Terms,
        collision: &Collision,
        all: &Collision,
        art: &Art,
    ) -> Vec<Finding> {
        let everywhere = OnceLock::new();
        let phantom = terms.judge(|scope| {
            let found = collision.phantom_among(all, art, scope);
            everywhere
                .get_or_init(|| found.filter(|_| scope.zone.is_none() && terms.lanes.is_empty()));
            found
        });
        let budget = terms.budgets.fit(Check::FILLED, terms.colliders, terms.diagonal);
        // What a ball meets is `phantom`'s to judge, so a track's air is held as loosely as its trim.
        let budget = if terms.lanes.is_empty() { budget } else { TRIM_TOLERANCES * budget };
        let ball = self.reach(&terms.subject, terms.piece, Check::FILLED, terms.colliders);
        let known = everywhere
            .into_inner()
            .flatten()
            .filter(|_| budget == terms.budget && ball == terms.ball);
        let scope = Scope { budget, zone: None, ball, excused: terms.excused.as_ref() };
        // Ground holds no cellar, so any air in it that is not earth shows at its faces.
        let others = terms.beside_ground.as_ref().map(|others| place(others, budget));
        let Some(found) = others.as_ref().unwrap_or(collision).filled(art, scope, known) else {
            return vec![phantom];
        };
        let is_overhang = phantom.verdict == Verdict::Fail
            && found.bound > budget
            && known.is_some_and(|known| found.bound <= OVERHANG_RATIO * known.bound)
            && ![found.point, collision.solids().bounds().centre()]
                .iter()
                .any(|&at| art.surrounds(at));
        let terms = Terms { check: Check::FILLED, ball, lanes: Vec::new(), ..terms };
        let filled = (!is_overhang).then(|| terms.finding(Some(found), budget));
        [phantom].into_iter().chain(filled).collect()
    }

    /// A piece against its own colliders.
    fn own(&self, piece: &Piece, with_phantom: bool) -> Vec<Finding> {
        let colliders = self.coverage.own(piece);
        let [phantom, missing] = [Check::PHANTOM, Check::MISSING].map(|check| {
            self.terms(self.asset.label(piece.node), check, &colliders, (&[piece], piece.diagonal))
        });
        let (art, collision) =
            (self.art(&[piece]), place(&colliders, phantom.budget.min(missing.budget)));
        let (too_large, missing) = rayon::join(
            || with_phantom.then(|| self.too_large(phantom, &collision, &collision, &art)),
            || missing.judge(|scope| collision.missing(&art, &art, scope)),
        );
        too_large.into_iter().flatten().chain([missing]).collect()
    }

    /// A robot's link that fails alone is measured again, with the art and the shapes of the links next to it.
    fn among_neighbours(&self, piece: &Piece, alone: Finding) -> Finding {
        let fails = alone.verdict == Verdict::Fail;
        let neighbours = if fails { self.inspection.neighbours(piece) } else { Vec::new() };
        if neighbours.is_empty() {
            return alone;
        }
        let own = self.coverage.own(piece);
        let theirs = self.asset.colliders.iter().filter(|it| neighbours.contains(&it.node));
        let all = Vec::from_iter(own.iter().copied().chain(theirs));
        let others = neighbours.iter().filter_map(|&link| self.asset.piece_at(link));
        let whole = self.art(&Vec::from_iter([piece].into_iter().chain(others)));
        let extent = (&[piece][..], piece.diagonal);
        let terms = |check| self.terms(self.asset.label(piece.node), check, &own, extent);
        let (collision, all) = (place(&own, alone.budget), place(&all, alone.budget));
        let again = match alone.check == Check::MISSING {
            true => {
                let art = self.art(&[piece]);
                Some(terms(Check::MISSING).judge(|scope| all.missing(&art, &whole, scope)))
            }
            false => (self.too_large(terms(Check::PHANTOM), &collision, &all, &whole).into_iter())
                .find(|it| it.check == alone.check),
        };
        // A link without shapes keeps its own words, unless its neighbours cover it.
        let is_better = |it: &Finding| match own.is_empty() {
            true => it.verdict == Verdict::Pass,
            false => it.excess() < alone.excess(),
        };
        let Some(mut finding) = again.filter(is_better) else { return alone };
        finding.add_context("with the links next to it");
        if finding.verdict == Verdict::Pass && finding.check == Check::MISSING {
            finding.aliases = neighbours.iter().map(|&link| self.asset.label(link)).collect();
        }
        finding
    }

    /// The colliders of a body against all the art in it.
    fn compound(&self, owner: usize, pieces: &[&Piece]) -> Vec<Finding> {
        let (art, colliders) = (self.art(pieces), self.coverage.of_node(owner));
        let terms = self.terms(
            self.asset.label(owner),
            Check::PHANTOM,
            colliders,
            (pieces, art.surface.bounds().diagonal()),
        );
        let collision = place(colliders, terms.budget);
        self.too_large(terms, &collision, &collision, &art)
    }

    /// Pieces without colliders of their own, against those that they all may rest on.
    fn shared<'a>(&'a self, pieces: &[&'a Piece]) -> Vec<(usize, Finding)> {
        let colliders = self.coverage.shared(pieces[0]);
        let terms = |piece: &'a Piece| {
            self.terms(
                self.asset.label(piece.node),
                Check::MISSING,
                &colliders,
                (&[piece], piece.diagonal),
            )
        };
        if colliders.is_empty() {
            let bare = |piece: &&'a Piece| self.among_neighbours(piece, terms(piece).bare(piece));
            return pieces.par_iter().map(|piece| of_piece(piece, bare(piece))).collect();
        }
        let finest = pieces.iter().map(|piece| terms(piece).budget).fold(f64::MAX, f64::min);
        let (whole, collision) = (self.art(pieces), place(&colliders, finest));
        if let Some(walker) = self.inspection.walker_in_contact(pieces[0], &colliders) {
            let touched = Touched::in_each(&whole, pieces.len(), walker);
            let judge = |(piece, touched): (&&'a Piece, Touched)| {
                let found = terms(piece).judge_touched(touched, walker, &collision, &whole);
                found.into_iter().map(|finding| of_piece(piece, finding)).collect::<Vec<_>>()
            };
            return pieces.par_iter().zip(touched).flat_map_iter(judge).collect();
        }
        let judge = |piece: &&'a Piece| {
            let terms = terms(piece);
            let art = self.art(&[*piece]);
            let mut finding = terms.judge(|scope| collision.missing(&art, &whole, scope));
            if finding.severity == Severity::Critical {
                Finding { fix: finding.fix, advice: finding.advice, .. } = terms.bare(piece);
            }
            of_piece(piece, finding)
        };
        pieces.par_iter().map(judge).collect()
    }

    /// Colliders that belong to no visible node, each against the whole scene.
    fn strays(&self, scene: usize, pieces: &[&Piece]) -> Vec<Finding> {
        let strays = self.coverage.strays(scene);
        if strays.is_empty() {
            return Vec::new();
        }
        let pieces: Vec<&Piece> =
            pieces.iter().copied().filter(|piece| self.asset.scene_of(piece) == scene).collect();
        let art = self.art(&pieces);
        let extent = (pieces.as_slice(), art.surface.bounds().diagonal());
        let all = place(strays, self.terms("scene".into(), Check::PHANTOM, strays, extent).budget);
        let judge = |stray: &[&Collider]| {
            let terms = self.terms(stray[0].label.clone(), Check::PHANTOM, stray, extent);
            let collision = place(stray, terms.budget);
            let mut findings = self.too_large(terms, &collision, &all, &art);
            for finding in findings.iter_mut().filter(|_| stray[0].provenance.is_none()) {
                finding.add_context("belongs to no visible node, so it is held to the whole scene");
                if finding.severity >= Severity::Critical {
                    finding.fix =
                        "delete this collider if it is left over, or put it under its art".into();
                    finding.advice = None;
                }
            }
            findings
        };
        strays.par_chunks(1).flat_map_iter(judge).collect()
    }
}

impl Terms<'_> {
    fn judge(&self, measure: impl Fn(Scope) -> Option<Farthest> + Sync) -> Finding {
        let within = |budget: f64, zone: Option<&Zone>, context: &str| {
            let scope = Scope { budget, zone, ball: self.ball, excused: self.excused.as_ref() };
            let mut finding = self.finding(measure(scope), budget);
            finding.add_context(context);
            finding
        };
        let on_lanes = self
            .lanes
            .par_iter()
            .map(|survey| within(self.budget, Some(&survey.zone), "where the ball can touch"));
        let Some(on_lanes) = on_lanes.min_by(Finding::worst_first) else {
            return within(self.budget, None, "");
        };
        let trim = within(TRIM_TOLERANCES * self.budget, None, "undersides and trim");
        std::cmp::min_by(on_lanes, trim, Finding::worst_first)
    }

    /// `missing` for a surface that was made for the walker: its floors are exact, and what it cannot get at needs nothing.
    fn judge_touched(
        &self,
        Touched { floors, others }: Touched,
        walker: Walker,
        collision: &Collision,
        whole: &Art,
    ) -> Vec<Finding> {
        let scope = |budget| Scope { excused: self.excused.as_ref(), ..Scope::everywhere(budget) };
        let exact = walker.floor_tolerance().max(rounding_of(whole)).min(self.budget);
        let on_floors = collision.departure(&Surface::new(floors), whole, scope(exact));
        let elsewhere =
            collision.missing_among(&Surface::new(others), whole, whole, scope(self.budget));
        let places = [
            (on_floors, exact, "on the walker's floors"),
            (elsewhere, self.budget, "where the walker can touch; its reach is sampled"),
        ];
        let judge = |(found, budget, context): (Option<Farthest>, f64, &str)| {
            let mut finding = self.finding(Some(found?), budget);
            finding.add_context(context);
            Some(finding)
        };
        let mut findings = Vec::from_iter(places.into_iter().filter_map(judge));
        if findings.is_empty() {
            let context = "the walker cannot get at it; its reach is sampled".into();
            let pass = Finding::measured(&self.subject, self.check, 0.0, self.budget, "");
            findings.push(Finding { context, ..pass });
        }
        findings
    }

    fn finding(&self, found: Option<Farthest>, budget: f64) -> Finding {
        let Some(found) = found else {
            let fix = "the collider or the art has no triangle with area; export it again";
            return Finding::not_evaluable(&self.subject, self.check, budget, fix);
        };
        let finding = Finding::measured(&self.subject, self.check, found.bound, budget, self.fix());
        let finding = finding.critical_if(found.bound > CRITICAL_SHARE * self.diagonal);
        let has_convex =
            self.colliders.iter().any(|collider| !matches!(collider.shape, Shape::Mesh(_)));
        let is_by_reach = self.ball.is_some() && has_convex && self.check != Check::MISSING;
        let context = if is_by_reach { "the ball's reach is sampled" } else { "" }.into();
        let mut finding =
            Finding { point: Some(found.point), samples: found.patches, context, ..finding };
        if self.beside_ground.is_some() {
            finding.add_context("the ground may be thick");
        }
        if self.has_ramps {
            finding.add_context("stairs may be a ramp");
        }
        finding.advised(&self.case())
    }

    fn fix(&self) -> &'static str {
        let is_convex = |collider: &&Collider| !matches!(collider.shape, Shape::Mesh(_));
        match self.check {
            Check::FILLED => "a convex shape fills a room, a pipe or a hollow here: split it",
            Check::PHANTOM if self.colliders.iter().any(is_convex) => {
                "a convex shape overhangs the art or fills a hollow here: shrink or split it"
            }
            Check::PHANTOM => "move the collider back to the art here",
            _ => "extend the collider to the art here",
        }
    }

    fn bare(&self, piece: &Piece) -> Finding {
        let fix = "give the node `collider = false` in forge.toml if it needs none";
        let finding = Finding {
            verdict: Verdict::Fail,
            severity: Severity::Critical,
            point: piece.mesh.placed(piece.world).next().map(|triangle| triangle.centre()),
            context: "no collider".into(),
            ..Finding::not_evaluable(&self.subject, self.check, self.budget, fix)
        };
        finding.advised(&Case { colliders: &[], ..self.case() })
    }

    fn case(&self) -> Case<'_> {
        let Self { asset, ref budgets, colliders, diagonal, .. } = *self;
        Case { asset, budgets, colliders, diagonal, is_track: !self.lanes.is_empty() }
    }
}

/// How far rounding to f32 can move a vertex of the art, about its own middle or the origin, whichever a cook would take.
fn rounding_of(art: &Art) -> f64 {
    let bounds = art.surface.bounds();
    let farthest = bounds.min.abs().max(bounds.max.abs()).length();
    f64::from(f32::EPSILON) * farthest.min(9.0 * bounds.diagonal())
}

fn place(colliders: &[&Collider], budget: f64) -> Collision {
    Collision::of(colliders.iter().map(|collider| (&collider.shape, collider.world)), budget)
}

fn of_piece(piece: &Piece, mut finding: Finding) -> (usize, Finding) {
    if let Some((number, _)) = piece.instance {
        finding.add_context(&format!("instance {number}"));
    }
    (piece.node, finding)
}
