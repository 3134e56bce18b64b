//! The planes that are worth trying on a part.
//!
//! A polyhedron is convex once it has no reflex edge, and a cut along the plane of either face at such an
//! edge, or between the two, removes it (Chazelle 1984). On flat-sided art those *notch* planes find the
//! exact pieces. Curved art has a reflex edge everywhere, so it is also cut across its axes and through its
//! deepest concavity.

use forge_geometry::{Plane, spread_of};
use glam::DVec3;

use super::cell::Facet;
use super::objective::{cheapest, nearly, untied};
use super::problem::Problem;
use super::sketch::Sketch;
use super::supports::supports;

/// Notch planes are taken from this many of the faces that look at the deepest concavity, and from this many
/// of the largest faces.
const FACING_PLANES: usize = 5;
const LARGE_PLANES: usize = 3;
/// Faces within 2.5° are parallel.
const PARALLEL_COSINE: f64 = 0.999;
/// A part whose faces look along more lines than this is curved. Two boxes at an angle have six.
const MOST_FLAT_DIRECTIONS: usize = 8;

#[derive(Clone, Copy)]
pub struct Cut {
    pub plane: Plane,
    pub is_notch: bool,
}

/// `air` is the point at which the part fits worst.
pub fn candidates(problem: &Problem, sketch: &Sketch, air: DVec3, is_sheet: bool) -> Vec<Cut> {
    let points = supports(&sketch.points, &problem.thorough.corners);
    let mut list = CutList { problem, sketch, points: &points, is_sheet, cuts: Vec::new() };

    // About the solid angle that each facet fills, seen from the air.
    let seen = |facet: &Facet| {
        let squared = facet.polygon.centre().distance_squared(air) + facet.area;
        facet.area * (facet.plane().height(air).abs() + problem.exact())
            / (squared * squared.sqrt())
    };
    let facing = list.along_faces(&seen, FACING_PLANES);
    list.along_faces(&|facet| facet.area, LARGE_PLANES);
    if let [first, others @ ..] = &facing[..] {
        for other in others.iter().take(2) {
            let (normal, length) = (first.normal - other.normal).normalize_and_length();
            if length > 0.01 {
                list.consider(
                    Plane { normal, offset: (first.offset - other.offset) / length },
                    false,
                );
            }
        }
    }

    // Through a vertex, a cut leaves no slivers.
    let corners = sketch.facets.iter().flat_map(|facet| &facet.polygon.corners);
    let vertex = cheapest(corners.map(|&corner| (corner.distance(air), corner)), nearly)
        .map_or(air, |(_, it)| it);
    let outward = (air - vertex).normalize_or(DVec3::Y);
    let (mean, axes) = spread_of(&points);
    let through = [
        (vertex, DVec3::X),
        (vertex, DVec3::Y),
        (vertex, DVec3::Z),
        (air, outward),
        (vertex, axes.x_axis.reject_from(outward)),
        (vertex, axes.y_axis.reject_from(outward)),
        (mean, axes.x_axis),
        (mean, axes.y_axis),
    ];
    for (point, normal) in through.into_iter().filter(|(_, normal)| normal.length() > 0.01) {
        list.consider(Plane::through(point, normal.normalize()), false);
    }
    list.cuts
}

struct CutList<'a> {
    problem: &'a Problem<'a>,
    sketch: &'a Sketch<'a>,
    points: &'a [DVec3],
    is_sheet: bool,
    cuts: Vec<Cut>,
}

impl CutList<'_> {
    /// Adds the plane if it is new and divides the points, and says whether it did.
    fn consider(&mut self, plane: Plane, is_notch: bool) -> bool {
        let (low, high) = plane.span(self.points);
        let is_same = |known: &Cut| {
            let cosine = known.plane.normal.dot(plane.normal);
            let foot = self.points[0] - plane.normal * plane.height(self.points[0]);
            cosine.abs() > PARALLEL_COSINE && known.plane.height(foot).abs() < 1e-3 * (high - low)
        };
        let is_useful = (-low).min(high) > self.problem.exact() && !self.cuts.iter().any(is_same);
        self.cuts.extend(is_useful.then_some(Cut { plane, is_notch }));
        is_useful
    }

    /// Adds the planes of up to `count` facets, the weightiest first, and returns them.
    fn along_faces(&mut self, weight: &dyn Fn(&Facet) -> f64, count: usize) -> Vec<Plane> {
        let weighed = self
            .sketch
            .facets
            .iter()
            .enumerate()
            .map(|(index, &it)| (untied(weight(it), index), it));
        let mut facets: Vec<(f64, &Facet)> = weighed.collect();
        facets.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut added = Vec::new();
        for (_, facet) in facets.into_iter().take(16 * count) {
            let plane = facet.plane();
            // A face of an open mesh that has nothing in front of it can be peeled off.
            let peeled = Plane { offset: plane.offset - 1.2 * self.problem.exact(), ..plane };
            if self.consider(plane, true) || (self.is_sheet && self.consider(peeled, false)) {
                added.push(plane);
            }
            if added.len() == count {
                break;
            }
        }
        added
    }
}

/// Whether it faces more ways than a few boxes do.
pub fn is_curved(sketch: &Sketch) -> bool {
    let mut directions: Vec<DVec3> = Vec::new();
    sketch.facets.iter().any(|facet| {
        if directions.iter().all(|known| known.dot(facet.normal).abs() < PARALLEL_COSINE) {
            directions.push(facet.normal);
        }
        directions.len() > MOST_FLAT_DIRECTIONS
    })
}

/// Whether both halves would have the section that the whole has: every face stands within 15° of square to
/// the plane, or lies within 15° of level with it and elsewhere.
pub fn is_prism_at(sketch: &Sketch, plane: &Plane, gap: f64) -> bool {
    sketch.facets.iter().all(|facet| {
        let cosine = facet.normal.dot(plane.normal).abs();
        cosine < 0.25 || (cosine > 0.96 && plane.height(facet.polygon.corners[0]).abs() > gap)
    })
}
