//! Lowers the objective of a partition without passing a number of parts, by local search. There are two moves:
//!
//! - *Recut*: two neighbours are joined, and their union is cut by a better plane.
//! - *Exchange*: a part is cut in two, and the cheapest pair anywhere is merged. That may hand one half to a
//!   neighbour, or move a hull to where it is needed more.

use std::sync::Arc;

use forge_geometry::Plane;
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::gauge::Witness;
use super::merging::{PartId, Partition};
use super::objective::{Cost, cheapest, untied};
use super::parameters::TUNED;
use super::part::{self, Part, Parts, copies};
use super::planes::candidates;
use super::problem::Problem;
use super::sketch::Sketch;
use super::survey::Survey;

/// A move must lower the objective by this, which is about as many parts in a thousand of the error. Less is noise.
const LEAST_GAIN: f64 = 0.002;
/// The steps of a plane: a share of the part's extent, and a slope.
const SLIDE: f64 = 0.08;
const TILT: f64 = 0.25;

/// A part that is paired with itself is exchanged.
type Move = [PartId; 2];

pub fn refined<'a>(problem: &'a Problem<'a>, parts: Parts<'a>, most: usize) -> Parts<'a> {
    let mut partition = Partition::new(problem, parts);
    let mut tried = FxHashSet::default();
    for _ in 0..most.saturating_mul(TUNED.recuts_per_part).clamp(TUNED.recuts[0], TUNED.recuts[1]) {
        let Some(next) = most_promising(problem, &mut partition, &tried, most) else { break };
        tried.insert(next);
        let Some(mut trial) = moved(problem, &partition, next, most) else { continue };
        while trial.count() > most && trial.merge(&|_| true) {}
        let gain = partition.cost().objective(problem) - trial.cost().objective(problem);
        if trial.count() <= most && gain > LEAST_GAIN {
            partition = trial;
        }
    }
    partition.parts()
}

/// The move whose parts have most to gain. A pair counts for less, the worse its union is beside it.
fn most_promising(
    problem: &Problem,
    partition: &mut Partition,
    tried: &FxHashSet<Move>,
    most: usize,
) -> Option<Move> {
    let whole = partition.cost();
    let pairs = partition.pairs();
    let has_spare = partition.count() < most;
    let recuts =
        pairs.iter().filter(|([a, b], _)| a != b && !has_spare).map(|&([a, b], ref union)| {
            let both = partition.get(a).cost + partition.get(b).cost;
            (
                both.share_of(whole, problem)
                    * (both.mean / union.cost.mean.max(1e-12)).min(1.0).sqrt(),
                [a, b],
            )
        });
    let exchanges = partition
        .members()
        .iter()
        .map(|&(id, ref part)| (part.cost.share_of(whole, problem), [id, id]));

    let moves = recuts
        .chain(exchanges)
        .filter(|(promise, ids)| *promise > LEAST_GAIN && !tried.contains(ids));
    let best =
        cheapest(moves.map(|(promise, [a, b])| (-untied(promise, a + 7 * b), [a, b])), |_| 0.0);
    best.map(|(_, ids)| ids)
}

/// The partition with the best plane that is found through the parts of the move.
fn moved<'a>(
    problem: &'a Problem<'a>,
    partition: &Partition<'a>,
    [a, b]: Move,
    most: usize,
) -> Option<Partition<'a>> {
    let (first, second) = (partition.get(a), partition.get(b));
    let members: Parts =
        if a == b { vec![first.clone()] } else { vec![first.clone(), second.clone()] };
    let cells = Vec::from_iter(members.iter().flat_map(|part| &part.cells).cloned());
    let known = Vec::from_iter(members.iter().flat_map(|part| &part.witnesses).copied());
    let sketch = Sketch::of(&cells);
    let rest = partition.cost() - part::cost(&members);
    let joints = [&first.joints[..], &second.joints].concat();
    let worse = if second.misfit.worst > first.misfit.worst { second } else { first };
    let is_sheet = cells.iter().all(|cell| cell.group.is_sheet());
    let fresh = candidates(problem, &sketch, worse.worst_air(problem), is_sheet)
        .into_iter()
        .map(|cut| cut.plane);
    let planes =
        Vec::from_iter((a != b).then(|| border(first, second)).flatten().into_iter().chain(fresh));

    let cut = |spans: [bool; 2]| {
        let search =
            PlaneSearch { problem, sketch: &sketch, joints: &joints, known: &known, rest, spans };
        let (_, plane) = search.nudged(search.best_of(planes.clone())?);
        let sides = part::split(problem, &cells, &plane).into_par_iter().zip(spans);
        Some(
            sides
                .filter_map(|(cells, spans)| Part::new(problem, cells, spans, &known))
                .collect::<Parts>(),
        )
    };
    // A part that spans the mirror may also lose a wing on each side, or become twins.
    let is_spanning = a == b && first.spans;
    let winged =
        (is_spanning && partition.count() + 2 <= most).then(|| cut([true, false])).flatten();
    let parted =
        is_spanning.then(|| Vec::from_iter(Part::new(problem, cells.clone(), false, &known)));
    let outcomes = [cut([first.spans, second.spans]), winged, parted]
        .into_iter()
        .flatten()
        .filter(|parts| !parts.is_empty());
    let (_, parts) = cheapest(
        outcomes.map(|parts| ((rest + part::cost(&parts)).objective(problem), parts)),
        |_| 0.0,
    )?;

    let mut trial = partition.clone();
    trial.replace(&FxHashSet::from_iter([a, b]), parts);
    Some(trial)
}

/// The earlier cut that best parts the two, with the first below it.
fn border(first: &Arc<Part>, second: &Arc<Part>) -> Option<Plane> {
    let overlap = |plane: &Plane| {
        let (first_low, first_high) = plane.span(&first.points);
        let (second_low, second_high) = plane.span(&second.points);
        (first_high.abs() + second_low.abs())
            / (first_high.max(second_high) - first_low.min(second_low))
    };
    let sides = first.cells.iter().flat_map(|cell| cell.region.planes());
    cheapest(sides.map(|plane| (overlap(plane), *plane)), |_| 1e-4).map(|(_, plane)| plane)
}

struct PlaneSearch<'a> {
    problem: &'a Problem<'a>,
    sketch: &'a Sketch<'a>,
    joints: &'a [Plane],
    known: &'a [Witness],
    /// Of the parts that stay as they are.
    rest: Cost,
    /// Whether the parts below and above the plane span the mirror.
    spans: [bool; 2],
}

impl PlaneSearch<'_> {
    /// With the objective that it gives, roughly.
    fn best_of(&self, planes: Vec<Plane>) -> Option<(f64, Plane)> {
        let priced: Vec<(f64, Plane)> =
            planes.into_par_iter().map(|plane| self.priced(plane)).collect();
        cheapest(priced, |_| LEAST_GAIN)
    }

    fn priced(&self, mut plane: Plane) -> (f64, Plane) {
        let problem = self.problem;
        // Two parts that span the mirror meet in a plane that is square to it, or else they overlap.
        if let Some(mirror) = problem.mirror.as_ref().filter(|_| self.spans == [true; 2]) {
            let square = plane.normal.reject_from(mirror.plane.normal);
            if square.length() < 0.3 {
                return (f64::MAX, plane);
            }
            plane = Plane::through(self.pivot(&plane), square.normalize());
        }
        // Where one spans it, that is the one that reaches it.
        if let Some(mirror) = problem.mirror.as_ref().filter(|_| self.spans[0] != self.spans[1])
            && (plane.normal.dot(mirror.plane.normal) < -0.01) == self.spans[0]
        {
            plane = plane.reversed();
        }

        let joints = [self.joints, &[plane, plane.reversed()]].concat();
        let survey =
            Survey { joints: &joints, known: self.known, ..Survey::new(problem, &problem.rough) };
        let cost_of = |(points, spans): (Vec<DVec3>, bool)| {
            let (misfit, _) = survey.of(&problem.completed(points, spans))?;
            Some(Cost::of(problem, misfit, copies(problem, spans)))
        };
        let sides = self.sketch.beside(&plane, problem.negligible).into_iter().zip(self.spans);
        let cost: Option<Cost> = sides.map(cost_of).sum();
        (cost.map_or(f64::MAX, |cost| (self.rest + cost).objective(problem)), plane)
    }

    /// Slides and tilts the plane for as long as that helps. Finer steps would be lost in the noise of the estimate.
    fn nudged(&self, mut best: (f64, Plane)) -> (f64, Plane) {
        for _ in 0..TUNED.nudging_rounds {
            let (_, plane) = best;
            let (low, high) = plane.span(&self.sketch.points);
            let pivot = self.pivot(&plane);
            // No plane of the art is square to this.
            let across = plane.normal.cross(DVec3::new(0.02, 1.0, 0.03)).normalize();
            let slid =
                |sign: f64| Plane { offset: plane.offset + sign * SLIDE * (high - low), ..plane };
            let tilted =
                |way: DVec3| Plane::through(pivot, (plane.normal + way * TILT).normalize());
            let ways = [across, plane.normal.cross(across)].into_iter().flat_map(|way| [way, -way]);

            match self.best_of([1.0, -1.0].map(slid).into_iter().chain(ways.map(tilted)).collect())
            {
                Some(better) if better.0 < best.0 - LEAST_GAIN => best = better,
                _ => break,
            }
        }
        best
    }

    /// A point of the plane amid the art that it cuts.
    fn pivot(&self, plane: &Plane) -> DVec3 {
        let (low, high) = plane.span(&self.sketch.points);
        let weighed = |&point: &DVec3| {
            point.extend(1.0) / (plane.height(point).abs() + 0.02 * (high - low)).powi(2)
        };
        let sum: glam::DVec4 = self.sketch.points.iter().map(weighed).sum();
        let middle = sum.truncate() / sum.w;
        middle - plane.normal * plane.height(middle)
    }
}
