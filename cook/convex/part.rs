//! Some cells that are to get one convex shape, and the error that this shape is expected to have.

use std::sync::{Arc, OnceLock};

use forge_geometry::fitting::Placed;
use forge_geometry::{Aabb, Plane};
use glam::DVec3;

use super::cell::{Cell, Facet};
use super::form::Form;
use super::gauge::Witness;
use super::objective::{Cost, Misfit};
use super::problem::Problem;
use super::sketch::Sketch;
use super::supports::extremes;
use super::survey::Survey;

pub type Parts<'a> = Vec<Arc<Part<'a>>>;

pub struct Part<'a> {
    pub cells: Vec<Arc<Cell<'a>>>,
    /// A few that stand for the cells' hull.
    pub points: Vec<DVec3>,
    pub bounds: Aabb,
    /// Its shape reaches across the mirror, and holds the cells' images too.
    pub spans: bool,
    /// The shapes that it makes: two if it has a twin.
    pub copies: usize,
    /// The cuts at which it ends against other parts.
    pub joints: Vec<Plane>,
    /// Of one shape. An estimate, and no bound.
    pub misfit: Misfit,
    /// Of all its copies.
    pub cost: Cost,
    /// The worst first.
    pub witnesses: Vec<Witness>,
    /// The sphere or the capsule that it is.
    pub round: Option<Placed>,
    /// Once it has been put to the proof on its own: its shape, or a point at which that fails.
    pub proven: OnceLock<Result<Form, DVec3>>,
}

impl<'a> Part<'a> {
    /// `known` are the witnesses of the parts that it is made from. `None` if it has no extent.
    pub fn new(
        problem: &Problem,
        cells: Vec<Arc<Cell<'a>>>,
        spans: bool,
        known: &[Witness],
    ) -> Option<Arc<Self>> {
        let points = cells.iter().flat_map(|cell| &cell.points).copied().collect();
        let cuts = cells.iter().flat_map(|cell| cell.region.planes());
        Self::surveyed(
            problem,
            cells.clone(),
            points,
            cuts,
            spans,
            known,
            &Sketch::of(&cells).facets,
        )
    }

    /// The air in the parts is known, and what lies between them is wide, so a union needs no look at its facets.
    pub fn union(problem: &Problem, parts: &[&Self], spans: bool) -> Option<Arc<Self>> {
        let cells = parts.iter().flat_map(|part| &part.cells).cloned().collect();
        let points = parts.iter().flat_map(|part| &part.points).copied().collect();
        let known =
            Vec::from_iter(parts.iter().flat_map(|part| part.witnesses.iter().take(2)).copied());
        Self::surveyed(
            problem,
            cells,
            points,
            parts.iter().flat_map(|part| &part.joints),
            spans,
            &known,
            &[],
        )
    }

    fn surveyed<'b>(
        problem: &Problem,
        cells: Vec<Arc<Cell<'a>>>,
        points: Vec<DVec3>,
        cuts: impl Iterator<Item = &'b Plane>,
        spans: bool,
        known: &[Witness],
        facets: &[&Facet],
    ) -> Option<Arc<Self>> {
        let points = if cells.len() == 1 {
            points
        } else {
            extremes(points, &problem.kept, problem.negligible)
        };
        let completed = problem.completed(points.clone(), spans);
        let mut joints: Vec<Plane> = Vec::new();
        for cut in cuts {
            if !joints.contains(cut) && cut.span(&completed).1.abs() <= problem.exact() {
                joints.push(*cut);
            }
        }

        let survey = Survey {
            joints: &joints,
            problem,
            effort: &problem.thorough,
            front: cells.iter().map(|cell| cell.front).sum(),
            floors: &Vec::from_iter(cells.iter().flat_map(|cell| &cell.floors).copied()),
            known,
            facets,
        };
        let (misfit, witnesses) = survey.of(&completed)?;
        let copies = copies(problem, spans);
        let cost = Cost::of(problem, misfit, copies);
        let bounds = Aabb::around(points.iter().copied());
        Some(Arc::new(Self {
            cells,
            points,
            bounds,
            spans,
            copies,
            misfit,
            cost,
            witnesses,
            joints,
            round: None,
            proven: OnceLock::new(),
        }))
    }

    /// As a shape with no error.
    pub fn rounded(&self, placed: Placed) -> Arc<Self> {
        let (cells, points) = (self.cells.clone(), self.points.clone());
        let (joints, misfit, cost, witnesses, proven) = Default::default();
        Arc::new(Self {
            cells,
            points,
            joints,
            proven,
            misfit,
            cost,
            witnesses,
            round: Some(placed),
            ..*self
        })
    }

    pub fn facets(&self) -> impl Iterator<Item = &Facet> {
        self.cells.iter().flat_map(|cell| &cell.facets)
    }

    /// The point at which it fits worst, in front of any mirror, or its middle if no air was found in it.
    pub fn worst_air(&self, problem: &Problem) -> DVec3 {
        let air = self.witnesses.first().map_or(self.bounds.centre(), |witness| witness.point);
        problem.mirror.as_ref().map_or(air, |mirror| mirror.folded(air))
    }

    /// The most cuts that made any of its cells.
    pub fn depth(&self) -> u32 {
        self.cells.iter().map(|cell| cell.depth).max().unwrap_or(0)
    }
}

pub fn copies(problem: &Problem, spans: bool) -> usize {
    if problem.mirror.is_some() && !spans { 2 } else { 1 }
}

/// The cells below and above the plane, with those that it crosses cut in two.
pub fn split<'a>(
    problem: &Problem,
    cells: &[Arc<Cell<'a>>],
    plane: &Plane,
) -> [Vec<Arc<Cell<'a>>>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    for cell in cells {
        match cell.side_of(plane, problem.negligible) {
            Some(side) => sides[side].push(cell.clone()),
            None => {
                for (side, half) in sides.iter_mut().zip(cell.split(problem, plane)) {
                    side.extend(half.map(Arc::new));
                }
            }
        }
    }
    sides
}

/// The number of shapes that the parts make.
pub fn count(parts: &[Arc<Part>]) -> usize {
    parts.iter().map(|part| part.copies).sum()
}

pub fn cost(parts: &[Arc<Part>]) -> Cost {
    parts.iter().map(|part| part.cost).sum()
}

/// The greatest of their estimates.
pub fn worst(parts: &[Arc<Part>]) -> f64 {
    parts.iter().map(|part| part.misfit.worst).fold(0.0, f64::max)
}
