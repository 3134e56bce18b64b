//! The error that the shape of some points will have: of a hull with few vertices, or of the best primitive.

use forge_geometry::fitting::Placed;
use forge_geometry::{Mesh, Plane, reduced_hull};
use glam::DVec3;

use super::cell::Facet;
use super::clearance::deepest_intrusion;
use super::form::{Outline, Solidity};
use super::gauge::{Gauge, Witness};
use super::hull::ConvexMesh;
use super::objective::{Misfit, cheapest, nearly, untied};
use super::parameters::TUNED;
use super::primitives;
use super::problem::{Effort, Problem};
use super::spokes::deepest_in;
use super::supports::supports;

/// Of the rays from a part's facets, this many are followed.
const FOLLOWED_RAYS: usize = 6;
/// Of a hull's diagonal.
const THIN_WEDGE: f64 = 0.015;
/// The worst and the mean error that a cap on vertices makes, over how far the support points leave a point outside
/// their hull. A fit shares that between the two sides; to enclose it puts it all outside. Measured on spheres and tori.
const SHARED_REDUCTION: Misfit = Misfit { worst: 0.5, integral: 0.15 };
const ENCLOSED_REDUCTION: Misfit = Misfit { worst: 1.2, integral: 0.6 };

pub struct Survey<'a> {
    pub problem: &'a Problem<'a>,
    pub effort: &'a Effort,
    /// A flat part is thickened away from this.
    pub front: DVec3,
    /// Points that the shape must hold, and not rise over.
    pub floors: &'a [DVec3],
    /// Planes at which the shape may end against others.
    pub joints: &'a [Plane],
    /// Where like shapes were found wanting.
    pub known: &'a [Witness],
    /// Some of the part's, over which air is looked for.
    pub facets: &'a [&'a Facet],
}

impl<'a> Survey<'a> {
    /// Of points alone.
    pub fn new(problem: &'a Problem<'a>, effort: &'a Effort) -> Self {
        Self { problem, effort, front: DVec3::Y, floors: &[], joints: &[], known: &[], facets: &[] }
    }
    /// With its witnesses. `None` if the points have no extent.
    pub fn of(&self, points: &[DVec3]) -> Option<(Misfit, Vec<Witness>)> {
        let terms = &self.problem.terms;
        if points.len() < 3 {
            return None;
        }
        if terms.solidity != Solidity::Hulls {
            let outline = self.problem.outline(points, self.front, usize::MAX)?;
            return self.best_primitive(&outline).map(|(_, misfit, witnesses)| (misfit, witnesses));
        }

        let corners = supports(points, &self.effort.corners);
        let is_low_poly = points.len() <= corners.len();
        let outline = self.problem.outline(
            if is_low_poly { points } else { &corners },
            self.front,
            usize::MAX,
        )?;
        let hull = ConvexMesh::new(outline.mesh);
        let corners = if outline.is_thickened { &hull.mesh.vertices } else { &corners };
        let (air, witnesses) = self.gauged(&hull, corners, outline.is_thickened, !terms.encloses);
        let lost =
            if self.effort.climbs { self.lost_to_cap(&hull, points) } else { Misfit::default() };
        Some((
            Misfit { integral: air.integral + lost.integral, worst: air.worst.max(lost.worst) },
            witnesses,
        ))
    }

    /// Of those that hold the outline, the one with the least worst error.
    pub fn best_primitive(&self, outline: &Outline) -> Option<(Placed, Misfit, Vec<Witness>)> {
        let mut candidates =
            primitives::candidates(self.problem, &outline.mesh, self.problem.terms.solidity, 0.0);
        candidates.truncate(if self.effort.climbs { usize::MAX } else { 1 });
        let gauged = |placed: Placed| {
            let shape = ConvexMesh::new(primitives::rough_mesh(&placed));
            let (misfit, witnesses) =
                self.gauged(&shape, &shape.mesh.vertices, outline.is_thickened, false);
            (misfit.worst, (placed, misfit, witnesses))
        };
        cheapest(candidates.into_iter().map(gauged), nearly).map(|(_, best)| best)
    }

    fn gauged(
        &self,
        hull: &ConvexMesh,
        corners: &[DVec3],
        is_thickened: bool,
        will_be_fitted: bool,
    ) -> (Misfit, Vec<Witness>) {
        let problem = self.problem;
        // No search could do away with the depth that a flat part is given.
        let least = if is_thickened { 1.1 * problem.thickness() } else { problem.exact() };
        let mut gauge = Gauge::new(problem, hull, least, will_be_fitted.then_some(self.joints));
        let integral = gauge.integrate(corners, &self.effort.soundings);
        for known in
            self.known.iter().filter(|known| hull.highest_over(known.point).1 < known.depth)
        {
            gauge.sample(known.point);
        }
        if problem.terms.solidity != Solidity::Hulls {
            gauge.sample_vertices();
        }
        // Where the soundings have found next to nothing, a thin wedge of air may lie between them.
        if self.effort.climbs && gauge.worst() < THIN_WEDGE * hull.mesh.bounds().diagonal() {
            gauge.sample_edges();
        }
        if let Some(deepest) = deepest_in(&problem.spokes, hull, gauge.worst().max(least)) {
            gauge.sample(deepest);
        }
        self.follow_normals(hull, &mut gauge);
        if self.effort.climbs {
            gauge.climb(TUNED.witnesses);
        }

        let mut witnesses = gauge.witnesses(TUNED.witnesses);
        if let Some((point, tolerance)) =
            uneven_floor(problem, hull, self.floors).zip(problem.terms.tolerance)
            && gauge.worst() < 2.0 * tolerance
        {
            witnesses.insert(
                0,
                Witness { point, uphill: problem.up, depth: 0.0, error: 2.0 * tolerance },
            );
        }
        let worst = witnesses.first().map_or(0.0, |witness| witness.error);
        let in_way = deepest_intrusion(problem.terms.passages, hull, worst);
        (Misfit { integral, worst: in_way.map_or(worst, |(_, depth)| depth) }, witnesses)
    }

    /// Samples where the normals of facets leave the hull (Mamou and Ghorbel 2009), which finds a small recess in a
    /// large face, and halfway there, which finds a room that the hull fills.
    fn follow_normals(&self, hull: &ConvexMesh, gauge: &mut Gauge) {
        let worst = gauge.worst().max(self.problem.exact());
        let ray = |(index, facet): (usize, &&Facet)| {
            let origin = facet.polygon.centre();
            let run = hull.exit(origin, facet.normal);
            (run > worst && run < f64::MAX)
                .then(|| (untied(run, index), origin, facet.normal * run))
        };
        let mut rays: Vec<(f64, DVec3, DVec3)> =
            self.facets.iter().enumerate().filter_map(ray).collect();
        rays.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The longest may all be buried, or cross one narrow slot.
        let stride = if gauge.worst() > 0.0 { rays.len() / FOLLOWED_RAYS + 1 } else { 1 };
        for &(_, origin, run) in rays.iter().step_by(stride) {
            gauge.sample(origin + run / 2.0);
            gauge.sample(origin + run);
        }
    }

    fn lost_to_cap(&self, hull: &ConvexMesh, points: &[DVec3]) -> Misfit {
        let Problem { terms, negligible, .. } = self.problem;
        let left_out = |hull: &ConvexMesh| {
            points.iter().map(|&it| hull.highest_over(it).1).fold(0.0, f64::max)
        };
        let most = terms.most_vertices;
        let capped = || {
            reduced_hull(points, most, *negligible)
                .map(|(hull, _): (Mesh, _)| left_out(&ConvexMesh::new(hull)))
        };

        let outside = match hull.mesh.vertices.len() {
            _ if points.len() <= most => 0.0,
            // The support points stand for no hull that is so much smaller.
            count if count > 3 * most / 2 => capped().unwrap_or(0.0),
            count if count <= most && capped().is_none_or(|it| it <= self.problem.exact()) => 0.0,
            _ => left_out(hull),
        };
        let shares = if terms.encloses { ENCLOSED_REDUCTION } else { SHARED_REDUCTION };
        Misfit { integral: shares.integral * outside * hull.area(), worst: shares.worst * outside }
    }
}

/// A point over a floor that the hull holds, or one under it that it does not.
pub fn uneven_floor(problem: &Problem, hull: &ConvexMesh, floors: &[DVec3]) -> Option<DVec3> {
    let ridge = problem.ridge()?;
    let is_uneven = |&over: &DVec3| {
        let is_sunk = hull.highest_over(over - problem.up * ridge).1 > ridge;
        is_sunk || (hull.highest_over(over).1 < 0.0 && !problem.art.solid().contains(over))
    };
    floors.iter().map(|&floor| floor + problem.up * ridge).find(is_uneven)
}
