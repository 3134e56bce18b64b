//! Some cells that are to get one convex shape, and the error that this shape is expected to have.

use std::sync::{Arc, OnceLock};

use forge_geometry::{Aabb, Mesh, Plane, reduced_hull};
use glam::DVec3;
use rayon::prelude::*;

use super::cell::{Cell, Facet, has_depth};
use super::clearance::deepest_intrusion;
use super::form::{Form, Outline, Solidity};
use super::gauge::{Gauge, Witness, spread_out};
use super::hull::ConvexMesh;
use super::primitives;
use super::problem::Problem;
use super::terms::Aim;

/// A part remembers this many witnesses, which are tried first on whatever is made of it.
const WITNESSES: usize = 6;
/// This many of them are refined. Like the next two, it trades time against a missed peak.
const CLIMBED: usize = 2;
/// Rays are cast from about this many facets, and the longest few are sampled.
const RAYS: usize = 96;
const SAMPLED_RAYS: usize = 12;
/// A candidate's hull ignores points within this share of the error that it is compared with.
const ROUGHNESS: f64 = 0.03;
/// The error that a cap on vertices makes, over how far it leaves a point outside. Moving the hull out
/// shares that between the two sides, but not evenly; enclosing it puts it all outside, and a little more.
const SHARED_REDUCTION: f64 = 0.6;
const ENCLOSED_REDUCTION: f64 = 1.2;

pub struct Part {
    pub cells: Vec<Arc<Cell>>,
    /// Their hull holds the cells.
    pub points: Vec<DVec3>,
    pub outline: Outline,
    pub bounds: Aabb,
    /// An estimate, and no bound.
    pub error: f64,
    /// The worst first.
    pub witnesses: Vec<Witness>,
    /// A sphere or a capsule suits it better than a hull does.
    pub is_round: bool,
    /// Once it has been put to the proof: its shape, or a point at which that fails.
    pub proven: OnceLock<Result<Form, DVec3>>,
}

impl Part {
    /// `known` are the witnesses of the parts that it is made from. `None` if it has no extent.
    pub fn new(problem: &Problem, cells: Vec<Arc<Cell>>, known: &[Witness]) -> Option<Arc<Self>> {
        let points: Vec<DVec3> = cells.iter().flat_map(|cell| &cell.points).copied().collect();
        if points.is_empty() {
            return None;
        }
        let facets = cells.iter().flat_map(|cell| &cell.facets);
        let front = facets.map(|facet| facet.normal * facet.area).sum();
        let outline = problem.outline(&points, front)?;
        let mut part = Self {
            points: if outline.is_thickened { points } else { outline.mesh.vertices.clone() },
            bounds: Aabb::around(outline.mesh.vertices.iter().copied()),
            cells,
            outline,
            error: 0.0,
            witnesses: Vec::new(),
            is_round: false,
            proven: OnceLock::new(),
        };
        part.survey(problem, known);
        Some(Arc::new(part))
    }

    pub fn union(problem: &Problem, a: &Self, b: &Self) -> Option<Arc<Self>> {
        let known = [&a.witnesses[..], &b.witnesses].concat();
        Self::new(problem, [&a.cells[..], &b.cells].concat(), &known)
    }

    /// The cells below and above the plane, as parts.
    pub fn split(&self, problem: &Problem, plane: &Plane) -> [Option<Arc<Self>>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for cell in &self.cells {
            match cell.side_of(plane, problem.negligible) {
                Some(side) => sides[side].push(cell.clone()),
                None => {
                    for (side, half) in sides.iter_mut().zip(cell.split(problem, plane)) {
                        side.extend(half.map(Arc::new));
                    }
                }
            }
        }
        sides.map(|cells| Self::new(problem, cells, &self.witnesses))
    }

    /// The points that those two parts would have, or nearly.
    pub fn points_beside(&self, problem: &Problem, plane: &Plane) -> [Vec<DVec3>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        self.cells.iter().for_each(|cell| cell.sort_points(plane, problem.negligible, &mut sides));
        sides
    }

    pub fn facets(&self) -> impl Iterator<Item = &Facet> {
        self.cells.iter().flat_map(|cell| &cell.facets)
    }

    /// The point at which it fits worst, or its middle if no air was found in it.
    pub fn worst_air(&self) -> DVec3 {
        self.witnesses.first().map_or(self.bounds.centre(), |witness| witness.point)
    }

    /// The most cuts that made any of its cells.
    pub fn depth(&self) -> u32 {
        self.cells.iter().map(|cell| cell.depth).max().unwrap_or(0)
    }

    /// A point of each floor that is larger than `width` squared.
    pub fn floors(&self, width: f64) -> Vec<DVec3> {
        let floors = self.facets().filter(|facet| facet.is_floor && facet.area > width * width);
        floors.map(|facet| facet.polygon.centre()).collect()
    }

    /// Sets the error and the witnesses, with more care than [`estimate`] takes.
    fn survey(&mut self, problem: &Problem, known: &[Witness]) {
        let envelope = Envelope::of_hull(problem, self.outline.mesh.clone());
        // Lesser peaks are kept too, since a cut that removes the worst makes one of them the worst.
        let mut gauge = envelope.gauge(problem, 0.5);
        known.iter().for_each(|witness| gauge.revisit(witness));
        gauge.follow_spokes(f64::MAX);
        gauge.sweep(envelope.vertex_depth, f64::MAX);
        self.cast_rays(&envelope.hull, &mut gauge);
        gauge.climb(CLIMBED);
        self.error = gauge.worst().max(envelope.other_errors(problem));
        self.witnesses = spread_out(&gauge.into_witnesses(), WITNESSES);

        if envelope.left_out > 0.0
            && let Some(error) = primitives::error_as_round(problem, &self.outline.mesh, self.error)
        {
            self.error = error;
            self.is_round = true;
        }
    }

    /// Samples where the normals of facets leave the hull (Mamou and Ghorbel 2009), which finds a small
    /// recess in a large face, and halfway there, which finds a room that the hull fills.
    fn cast_rays(&self, hull: &ConvexMesh, gauge: &mut Gauge) {
        let stride = self.facets().count() / RAYS + 1;
        let mut rays: Vec<(f64, DVec3, DVec3)> = Vec::new();
        for cell in &self.cells {
            let sides: &[f64] = if cell.is_sheet { &[1.0, -1.0] } else { &[1.0] };
            for (facet, side) in cell
                .facets
                .iter()
                .step_by(stride)
                .flat_map(|facet| sides.iter().map(move |side| (facet, side)))
            {
                let origin = facet.polygon.centre();
                let direction = facet.normal * *side;
                let run = hull.exit(origin, direction);
                if run > gauge.worst() && run < f64::MAX {
                    rays.push((run, origin, direction));
                }
            }
        }
        rays.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(run, origin, direction) in rays.iter().step_by(rays.len() / SAMPLED_RAYS + 1) {
            let middle = origin + direction * (run / 2.0);
            let exit = origin + direction * run;
            // A hull with few vertices may leave a facet outside.
            for point in
                [middle, exit].into_iter().filter(|&it| hull.highest_over(it).1 < 1e-6 * run)
            {
                gauge.sample(point);
            }
            if hull.highest_over(middle).1 < 0.0 {
                gauge.sample(hull.nearest_on_boundary(middle).1);
            }
        }
    }
}

/// One part for each solid and each set of sheets.
pub fn whole_groups(problem: &Problem) -> Vec<Arc<Part>> {
    let whole = |group| Part::new(problem, vec![Arc::new(Cell::of_group(problem, group)?)], &[]);
    (0..problem.skin.groups.len()).into_par_iter().filter_map(whole).collect()
}

/// The error of a part with these points, from few samples. Past `cutoff` it is only known to be that much.
/// `scale` is about the error that matters.
pub fn estimate(
    problem: &Problem,
    points: &[DVec3],
    known: &[Witness],
    scale: f64,
    cutoff: f64,
) -> f64 {
    let Some(envelope) = Envelope::of_points(problem, points, ROUGHNESS * scale) else {
        return 0.0;
    };
    let mut gauge = envelope.gauge(problem, 1.0);
    for witness in known {
        if gauge.worst() > cutoff {
            return gauge.worst();
        }
        gauge.revisit(witness);
    }
    gauge.follow_spokes(cutoff);
    gauge.sweep(envelope.vertex_depth, cutoff);
    match gauge.worst() > cutoff {
        true => gauge.worst(),
        false => gauge.worst().max(envelope.other_errors(problem)),
    }
}

/// What a part's shape will be, before it is inset: a hull with few enough vertices, or a box.
struct Envelope {
    hull: ConvexMesh,
    /// How far the cap on vertices leaves a point outside.
    left_out: f64,
    /// How far from the art its vertices may be.
    vertex_depth: f64,
}

impl Envelope {
    fn of_points(problem: &Problem, points: &[DVec3], ignored: f64) -> Option<Self> {
        if points.len() < 3 {
            return None;
        }
        let ignored = ignored.max(problem.negligible);
        let rough = reduced_hull(points, problem.terms.most_vertices, ignored);
        match rough.filter(|(hull, _)| has_depth(hull, ignored)) {
            Some((hull, left)) if !is_box(problem) => Some(Self::reduced(hull, &left)),
            _ => Some(Self::of_hull(problem, problem.outline(points, DVec3::Y)?.mesh)),
        }
    }

    fn of_hull(problem: &Problem, hull: Mesh) -> Self {
        let terms = &problem.terms;
        if is_box(problem)
            && let Some(tightest) = primitives::tightest_box(&hull, terms.solidity, terms.may_turn)
        {
            let hull = ConvexMesh::new(tightest.tessellate(f64::MAX).0);
            return Self { hull, left_out: 0.0, vertex_depth: problem.diagonal };
        }
        let is_large =
            terms.solidity == Solidity::Hulls && hull.vertices.len() > terms.most_vertices;
        let reduced =
            is_large.then(|| reduced_hull(&hull.vertices, terms.most_vertices, problem.negligible));
        let (hull, left) = reduced.flatten().unwrap_or((hull, Vec::new()));
        Self::reduced(hull, &left)
    }

    fn reduced(hull: Mesh, left: &[DVec3]) -> Self {
        let hull = ConvexMesh::new(hull);
        let left_out = left.iter().map(|&point| hull.highest_over(point).1).fold(0.0, f64::max);
        Self { hull, left_out, vertex_depth: 0.0 }
    }

    fn gauge<'a>(&'a self, problem: &'a Problem, kept_share: f64) -> Gauge<'a> {
        let may_inset = problem.terms.solidity == Solidity::Hulls && !problem.terms.encloses;
        let mut gauge = Gauge::rough(problem, &self.hull, may_inset, kept_share);
        if self.vertex_depth > 0.0 {
            gauge.sample_vertices();
        }
        gauge
    }

    /// What is lost to the cap on vertices, and to the ball.
    fn other_errors(&self, problem: &Problem) -> f64 {
        let terms = &problem.terms;
        let reduction = match terms.solidity {
            Solidity::Hulls if terms.encloses => ENCLOSED_REDUCTION * self.left_out,
            Solidity::Hulls => SHARED_REDUCTION * self.left_out,
            _ => 0.0,
        };
        deepest_intrusion(terms.passages, &self.hull, reduction)
            .map_or(reduction, |(_, depth)| depth)
    }
}

/// Within a tolerance, the proof tries several primitives, and the hull's error is a floor under them all.
fn is_box(problem: &Problem) -> bool {
    problem.aim == Aim::LeastError && problem.terms.solidity != Solidity::Hulls
}
