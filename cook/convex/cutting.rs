//! Cuts the art into *atoms*: more parts than are wanted, from which those are merged.
//!
//! A plane is chosen by the volume of the two hulls, as in V-HACD (Mamou 2016). One cut seldom lowers a part's error,
//! but nearly always its volume, which also takes no search of the art.

use std::sync::Arc;

use forge_geometry::{Aabb, Plane, Triangle, reduced_hull};
use glam::DVec3;
use rayon::prelude::*;

use super::cell::Cell;
use super::objective::{cheapest, nearly, untied};
use super::parameters::TUNED;
use super::part::{self, Part, Parts};
use super::planes::{Cut, candidates, is_curved, is_prism_at};
use super::primitives;
use super::problem::Problem;
use super::sketch::Sketch;
use super::skin::Group;
use super::supports::thinned;

/// Halving every other time, a part is by then as small as f64 can tell.
const MOST_DEPTH: u32 = 160;
/// Those of a six-sided prism. Planes through three of more would be too many to try.
const MOST_SIMPLE_CORNERS: usize = 12;

#[derive(Clone)]
pub struct Atoms<'a> {
    pub parts: Parts<'a>,
    /// Of twins, each counts.
    cuts: usize,
}

impl<'a> Atoms<'a> {
    /// One for each group, or for as much of it as is in front of the mirror.
    pub fn of(problem: &Problem, groups: &'a [Group<'a>]) -> Self {
        let in_front = |whole: Vec<Arc<Cell<'a>>>| {
            let Some(mirror) = &problem.mirror else {
                return Part::new(problem, whole, false, &[]);
            };
            let (low, high) = mirror.plane.span(&whole[0].corners);
            if low.abs().max(high.abs()) <= problem.exact() {
                return Part::new(problem, whole, true, &[]);
            }
            let [_, front] = part::split(problem, &whole, &mirror.plane);
            Part::new(problem, front, low < -problem.exact(), &[])
        };
        let atom = |group: &'a Group<'a>| {
            let whole = Arc::new(Cell::of_group(problem, group));
            let atom = in_front(vec![whole.clone()])?;
            let is_convex_solid =
                !group.is_sheet() && atom.witnesses.iter().all(|it| it.error <= problem.fineness);
            let round = is_convex_solid
                .then(|| primitives::as_round(problem, &group.faces, &whole.corners))
                .flatten();
            Some(round.map_or(atom.clone(), |placed| atom.rounded(placed)))
        };
        Self { parts: groups.par_iter().filter_map(atom).collect(), cuts: 0 }
    }

    /// Cuts those whose estimate is over `limit`, the costliest first, until there have been `cuts` in all. An eighth as
    /// many as were cut before are cut at a time, so the atoms do not depend on where the cutting has paused.
    /// False once none is left to cut.
    pub fn cut(&mut self, problem: &Problem, cuts: usize, limit: f64) -> bool {
        while self.cuts < cuts {
            let whole = part::cost(&self.parts);
            let need = |(index, atom): (usize, Arc<Part<'a>>)| {
                let is_wanted = atom.misfit.worst > limit && is_divisible(problem, &atom);
                (
                    if is_wanted { untied(atom.cost.share_of(whole, problem), index) } else { 0.0 },
                    atom,
                )
            };
            let mut by_need: Vec<_> =
                std::mem::take(&mut self.parts).into_iter().enumerate().map(need).collect();
            by_need.sort_by(|a, b| b.0.total_cmp(&a.0));
            let least = by_need.first().map_or(0.0, |(need, _)| need / 4.0);
            let count = by_need
                .iter()
                .take(self.cuts / 8 + 2)
                .take_while(|(need, _)| *need > least)
                .count();
            self.parts = by_need.into_iter().map(|(_, atom)| atom).collect();
            if count == 0 {
                return false;
            }

            let halve = |atom: &Arc<Part<'a>>| halves(problem, atom, atom.worst_air(problem));
            let halves: Parts = self.parts[..count].par_iter().flat_map_iter(halve).collect();
            self.cuts += part::count(&self.parts[..count]);
            self.parts.splice(..count, halves);
        }
        true
    }
}

pub fn is_divisible(problem: &Problem, part: &Part) -> bool {
    part.depth() < MOST_DEPTH && part.bounds.diagonal() > problem.fineness / 2.0
}

/// Those that have anything in them. A part that spans the mirror is first cut by that.
pub fn halves<'a>(problem: &Problem, part: &Part<'a>, air: DVec3) -> Parts<'a> {
    if part.spans {
        return Vec::from_iter(Part::new(problem, part.cells.clone(), false, &part.witnesses));
    }
    let sides = part::split(problem, &part.cells, &least_volume_plane(problem, part, air));
    sides
        .into_par_iter()
        .filter_map(|cells| Part::new(problem, cells, false, &part.witnesses))
        .collect()
}

fn least_volume_plane(problem: &Problem, part: &Part, air: DVec3) -> Plane {
    let bisecting =
        Plane::through(part.bounds.centre(), DVec3::AXES[part.bounds.size().max_position()]);
    if part.depth() >= TUNED.guided_depth && part.depth().is_multiple_of(2) {
        return bisecting;
    }

    let sketch = Sketch::of(&part.cells);
    if let Some(plane) = through_corners(problem, part, &sketch) {
        return plane;
    }
    let is_sheet = part.cells.iter().all(|cell| cell.group.is_sheet());
    let is_curved = is_curved(&sketch);
    let mut cuts = candidates(problem, &sketch, air, is_sheet);
    if sketch.facets.len() < TUNED.few_facets && cuts.iter().any(|cut| cut.is_notch) {
        cuts.retain(|cut| cut.is_notch);
    }
    cuts.retain(|cut| !is_curved || !is_prism_at(&sketch, &cut.plane, problem.negligible));

    let priced = |cut: Cut| {
        // Where no cut saves volume, as round a cavity, one along a face of a flat-sided solid ends a notch.
        let discount =
            if cut.is_notch && !is_curved && !is_sheet { TUNED.notch_discount } else { 1.0 };
        let of_side = |points: Vec<DVec3>| {
            let points = thinned(points, &problem.thorough.corners);
            let length = if points.is_empty() {
                0.0
            } else {
                Aabb::around(points.iter().copied()).diagonal()
            };
            volume_round(problem, &points) + discount * TUNED.length_price * length.powi(3)
        };
        let is_level = cut.is_notch && cut.plane.normal.dot(problem.up).abs() > TUNED.level_cosine;
        let price: f64 =
            sketch.beside(&cut.plane, problem.negligible).into_iter().map(of_side).sum();
        (if is_level { TUNED.level_discount * price } else { price }, cut.plane)
    };
    cheapest(cuts.into_iter().map(priced), nearly).map_or(bisecting, |(_, plane)| plane)
}

/// For a simple polyhedron that only has too many vertices: the plane through three of them that leaves the fewest. Any other cut
/// would make two boxes of a box.
fn through_corners(problem: &Problem, part: &Part, sketch: &Sketch) -> Option<Plane> {
    let corners = &part.points;
    if !part.witnesses.is_empty()
        || !(problem.terms.most_vertices + 1..=MOST_SIMPLE_CORNERS).contains(&corners.len())
    {
        return None;
    }
    let vertices_of = |points: Vec<DVec3>| {
        Some(reduced_hull(&points, usize::MAX, problem.exact())?.0.vertices.len())
    };
    let priced = |[a, b, c]: [usize; 3]| {
        let plane = Triangle([corners[a], corners[b], corners[c]]).plane();
        let (low, high) = plane.span(corners);
        let mut sides = ((-low).min(high) > problem.exact())
            .then(|| sketch.beside(&plane, problem.negligible))?;
        sides.iter_mut().for_each(|side| {
            side.extend(corners.iter().filter(|&&it| plane.height(it).abs() <= problem.negligible))
        });
        let [below, above] = sides.map(vertices_of);
        Some(((below?.pow(2) + above?.pow(2)) as f64, plane))
    };
    let triples =
        (0..corners.len()).flat_map(|c| (0..c).flat_map(move |b| (0..b).map(move |a| [a, b, c])));
    cheapest(triples.filter_map(priced), nearly).map(|(_, plane)| plane)
}

/// Of the hull, or of the box where parts are primitives.
fn volume_round(problem: &Problem, points: &[DVec3]) -> f64 {
    let Some((hull, _)) = reduced_hull(points, usize::MAX, problem.negligible) else { return 0.0 };
    let tightest = primitives::tightest_box(&hull, problem.terms.solidity, problem.terms.may_turn);
    tightest.map_or_else(|| hull.volume(), |placed| placed.volume())
}
