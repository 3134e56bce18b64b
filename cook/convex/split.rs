//! Chooses the plane by which a part is cut in two.
//!
//! There are two prices. While the art is cut into atoms, it is the volume of the two hulls, as in V-HACD
//! (Mamou 2016): one cut seldom lowers a part's error, but nearly always its volume. When a finished
//! partition is improved, it is the greater of the two errors.

use std::sync::Arc;

use forge_geometry::{Aabb, Plane, reduced_hull, spread_of};
use glam::DVec3;

use super::part::{Part, estimate};
use super::planes::{Cut, candidates, is_curved, is_prism_at};
use super::primitives;
use super::problem::Problem;

/// From this depth every other cut halves the part, so that parts shrink whatever the other cuts do.
const GUIDED_DEPTH: u32 = 16;
/// A hull of this many vertices is near enough to compare volumes by.
const ESTIMATE_VERTICES: usize = 32;
/// Of a half's diagonal cubed, against volume. It decides where no cut saves any, as on a ring. Ten times
/// as much gave props 2% more error.
const LENGTH_PRICE: f64 = 0.003;
/// A cut along a face pays this share of the price of length, which outweighs any halving of the part.
const NOTCH_DISCOUNT: f64 = 0.25;

// The local search for a plane, by judgement.
/// In goals: a plane with more error than this is not slid, or not tilted.
const WORTH_SLIDING: f64 = 2.5;
const WORTH_TILTING: f64 = 1.25;
const SLIDES: usize = 5;
/// About 11°.
const TILT_SLOPE: f64 = 0.2;

/// How the art is cut into atoms.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// By any of the candidate planes.
    Free,
    /// By notch planes alone, wherever there is one.
    AlongFaces,
}

/// The halves that have anything in them. `air` is the point at which the part fits worst.
pub fn by_volume(problem: &Problem, part: &Part, air: DVec3, style: Style) -> Vec<Arc<Part>> {
    let plane = least_volume_plane(problem, part, air, style);
    part.split(problem, &plane).into_iter().flatten().collect()
}

fn least_volume_plane(problem: &Problem, part: &Part, air: DVec3, style: Style) -> Plane {
    let depth = part.depth();
    if depth >= GUIDED_DEPTH
        && depth.is_multiple_of(2)
        && !(style == Style::AlongFaces && depth < 3 * GUIDED_DEPTH)
    {
        let longest = DVec3::AXES[part.bounds.size().max_position()];
        return Plane::through(part.bounds.centre(), longest);
    }
    let mut cuts = candidates(problem, part, air);
    let is_curved = is_curved(part);
    if style == Style::AlongFaces && cuts.iter().any(|cut| cut.is_notch) {
        cuts.retain(|cut| cut.is_notch);
    } else if is_curved {
        cuts.retain(|cut| !is_prism_at(part, &cut.plane, problem.negligible));
    }
    // Where no cut saves volume, as round a cavity, one along a face of a flat-sided solid ends a notch.
    let favours_notches = !is_curved && !part.cells.iter().all(|cell| cell.is_sheet);
    let price = |cut: &Cut| {
        let discount = if cut.is_notch && favours_notches { NOTCH_DISCOUNT } else { 1.0 };
        let of_side = |points: &Vec<DVec3>| {
            let length = Aabb::around(points.iter().copied()).diagonal();
            volume_round(problem, points) + discount * LENGTH_PRICE * length.powi(3)
        };
        part.points_beside(problem, &cut.plane).iter().map(of_side).sum::<f64>()
    };
    let best = cuts.iter().map(|cut| (price(cut), cut.plane)).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or_else(
        || {
            let (mean, axes) = spread_of(&part.points);
            Plane::through(mean, axes.x_axis)
        },
        |(_, plane)| plane,
    )
}

/// Of the hull, or of the box where parts are primitives.
fn volume_round(problem: &Problem, points: &[DVec3]) -> f64 {
    let Some((hull, _)) = reduced_hull(points, ESTIMATE_VERTICES, problem.negligible) else {
        return 0.0;
    };
    let tightest = primitives::tightest_box(&hull, problem.terms.solidity, problem.terms.may_turn);
    tightest.map_or_else(|| hull.volume(), |placed| placed.volume())
}

/// Halves whose errors are both under `goal`, and the greater as low as a local search finds. `hints` are
/// planes to try beside the usual ones.
pub fn by_error(
    problem: &Problem,
    part: &Part,
    hints: &[Plane],
    goal: f64,
) -> Option<Vec<Arc<Part>>> {
    let cuts = candidates(problem, part, part.worst_air());
    let mut search = PlaneSearch { problem, part, goal, best: None };
    for plane in hints.iter().copied().chain(cuts.iter().map(|cut| cut.plane)) {
        search.consider(plane);
    }
    search.slide();
    if search.best?.error() < WORTH_TILTING * goal {
        search.tilt();
        search.slide();
    }
    let best = search.best.filter(|best| best.error() < goal)?;
    let halves: Vec<Arc<Part>> = part.split(problem, &best.plane).into_iter().flatten().collect();
    halves.iter().all(|half| half.error < goal).then_some(halves)
}

#[derive(Clone, Copy)]
struct Trial {
    plane: Plane,
    /// Below and above.
    errors: [f64; 2],
}

impl Trial {
    fn error(&self) -> f64 {
        self.errors[0].max(self.errors[1])
    }

    /// Of two cuts with the same worse half, the one with the better other half is cheaper.
    fn price(&self) -> f64 {
        self.error() + 0.05 * self.errors[0].min(self.errors[1])
    }
}

struct PlaneSearch<'a> {
    problem: &'a Problem<'a>,
    part: &'a Part,
    goal: f64,
    best: Option<Trial>,
}

impl PlaneSearch<'_> {
    /// Keeps the plane if it is the best so far, and says whether it is.
    fn consider(&mut self, plane: Plane) -> bool {
        let cutoff = self.best.map_or(WORTH_SLIDING * self.goal, |best| best.price());
        let sides = self.part.points_beside(self.problem, &plane);
        let mut trial = Trial { plane, errors: [0.0; 2] };
        // The larger half is the likelier to fail.
        let larger = usize::from(sides[1].len() > sides[0].len());
        for side in [larger, 1 - larger] {
            trial.errors[side] =
                estimate(self.problem, &sides[side], &self.part.witnesses, self.goal, cutoff);
            if trial.price() >= cutoff {
                return false;
            }
        }
        self.best = Some(trial);
        true
    }

    /// Moves the plane into the worse half, by steps that halve when they fail.
    fn slide(&mut self) {
        let mut share = 0.2;
        for _ in 0..SLIDES {
            let Some(Trial { plane, errors: [below, above] }) = self.best else { return };
            let (low, high) = plane.span(&self.part.points);
            let imbalance = (below - above).abs() / below.max(above).max(f64::MIN_POSITIVE);
            if imbalance < 0.03 || below.max(above) <= self.problem.exact() {
                return;
            }
            let toward = if below > above { low } else { high };
            let offset = plane.offset + toward * share * (2.0 * imbalance).min(1.0);
            if !self.consider(Plane { offset, ..plane }) {
                share /= 2.0;
            }
        }
    }

    /// Turns the plane both ways about two lines through the middle of its section.
    fn tilt(&mut self) {
        let Some(Trial { plane, .. }) = self.best.filter(|it| it.error() > self.problem.exact())
        else {
            return;
        };
        let crossings = self.part.facets().filter(|it| it.side_of(&plane, 0.0).is_none());
        let section = Aabb::around(crossings.map(|facet| facet.polygon.centre()));
        let middle =
            if section == Aabb::EMPTY { self.part.bounds.centre() } else { section.centre() };
        let pivot = middle - plane.normal * plane.height(middle);
        let (across, along) = plane.normal.any_orthonormal_pair();
        for axis in [across, along] {
            let normal = self.best.map_or(plane.normal, |best| best.plane.normal);
            let turned = |slope: f64| Plane::through(pivot, (normal + axis * slope).normalize());
            let _ = self.consider(turned(TILT_SLOPE)) || self.consider(turned(-TILT_SLOPE));
        }
    }
}
