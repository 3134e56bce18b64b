//! Estimates the error of a convex shape from samples. It steers the search, and proves nothing.
//!
//! The *depth* d of a point in the air is its distance from the art, and a shape's concavity is the greatest
//! depth in it (Wei et al. 2022, "Approximate convex decomposition for 3D meshes with collision-aware
//! concavity and tree search"). forge departs from that in what it charges for a point, since its hulls may
//! be inset. Moving the nearest face in by t leaves art t outside the hull, and the point, which lay s under
//! that face, at a depth of d − g (t − s). Here g is the cosine between the face's normal and the gradient of
//! the depth. The two errors are equal at
//!
//! ```text
//! error = (d + g s) / (1 + g)
//! ```
//!
//! So a chord across a curved wall costs half its depth, and a lid over a mug all of it.

use forge_geometry::{Aabb, Surface};
use glam::DVec3;

use super::hull::ConvexMesh;
use super::problem::Problem;
use super::spokes::Spoke;

/// By judgement: it trades time against a missed peak.
const SPOKES_FOLLOWED: usize = 3;
/// The steps of a pattern search on a face, as shares of its edges. They end within 3% of an edge of the peak.
const CLIMBING_STEPS: [f64; 4] = [0.25, 0.12, 0.06, 0.03];

/// A point of air in a shape.
#[derive(Clone, Copy, Debug)]
pub struct Witness {
    pub point: DVec3,
    /// The nearest point of the art.
    pub foot: DVec3,
    pub depth: f64,
    pub error: f64,
    /// The face whose moving in would help most.
    pub face: usize,
}

impl Witness {
    /// The gradient of the depth.
    pub fn uphill(&self) -> DVec3 {
        (self.point - self.foot) / self.depth
    }
}

pub struct Gauge<'a> {
    problem: &'a Problem<'a>,
    surface: &'a Surface,
    solid: &'a Surface,
    hull: &'a ConvexMesh,
    /// Without it, a point's error is its depth.
    may_inset: bool,
    /// Errors up to this are of no interest.
    least: f64,
    /// Nor are those under this share of the worst so far.
    kept_share: f64,
    worst: f64,
    found: Vec<Witness>,
    hint: usize,
}

impl<'a> Gauge<'a> {
    /// For the search: errors as they would be after an inset, against the skin.
    pub fn rough(
        problem: &'a Problem,
        hull: &'a ConvexMesh,
        may_inset: bool,
        kept_share: f64,
    ) -> Self {
        let surface = problem.rough_surface();
        let solid = problem.rough_solid();
        Self {
            surface,
            solid,
            may_inset,
            kept_share,
            ..Self::of_depths(problem, hull, problem.exact())
        }
    }

    /// For a finished shape: all depths over `least`, against the art itself.
    pub fn of_depths(problem: &'a Problem, hull: &'a ConvexMesh, least: f64) -> Self {
        Self {
            problem,
            surface: problem.art.outline(),
            solid: problem.art.solid().fillable(),
            hull,
            may_inset: false,
            least,
            kept_share: 0.0,
            worst: 0.0,
            found: Vec::new(),
            hint: 0,
        }
    }

    pub fn keep_worst_only(&mut self) {
        self.kept_share = 1.0;
    }

    pub fn worst(&self) -> f64 {
        self.worst
    }

    /// The worst first.
    pub fn into_witnesses(mut self) -> Vec<Witness> {
        self.found.sort_by(|a, b| b.error.total_cmp(&a.error));
        self.found
    }

    fn threshold(&self) -> f64 {
        self.least.max(self.kept_share * self.worst)
    }

    /// Tries a point of the shape.
    pub fn sample(&mut self, point: DVec3) {
        if let Some(witness) = self.witness_at(point, self.threshold()) {
            self.keep(witness);
        }
    }

    fn keep(&mut self, witness: Witness) {
        self.worst = self.worst.max(witness.error);
        self.found.push(witness);
    }

    /// Tries the places at which a like shape was found wanting.
    pub fn revisit(&mut self, known: &Witness) {
        let (face, height) = self.hull.highest_over(known.point);
        if known.depth <= self.threshold() || height > known.depth {
            return;
        }
        if height < -self.least {
            self.sample(known.point);
        }
        match height > 0.0 {
            true => self.sample(self.hull.nearest_on_boundary(known.point).1),
            false => self.sample(known.point - self.hull.planes[face].normal * height),
        }
    }

    /// Tries the ends of the spokes that reach deepest within the shape, and their places on its faces.
    pub fn follow_spokes(&mut self, cutoff: f64) {
        if self.worst > cutoff {
            return;
        }
        let bounds = self.hull.mesh.bounds();
        let mut least = self.threshold();
        let mut ends: Vec<Witness> = Vec::new();
        for &Spoke { foot, direction, length } in &self.problem.spokes {
            if length <= least {
                break;
            }
            let reach = Aabb::around([foot + direction * least, foot + direction * length]);
            if reach.overlaps(&bounds)
                && let Some(depth) = self.hull.last_within(foot, direction, least..length)
            {
                // An inset halves a depth at best, so a shallower end cannot be the worst.
                least = least.max(depth / 2.0);
                ends.push(Witness {
                    point: foot + direction * depth,
                    foot,
                    depth,
                    error: depth,
                    face: 0,
                });
            }
        }
        ends.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        spread_out(&ends, SPOKES_FOLLOWED).iter().for_each(|end| self.revisit(end));
    }

    /// Tries the middles of the edges and faces, longest first, until the error passes `cutoff`. The
    /// vertices are taken to be within `vertex_depth` of the art, so short edges need no try.
    pub fn sweep(&mut self, vertex_depth: f64, cutoff: f64) {
        let mesh = &self.hull.mesh;
        // Each with the distance from its nearest vertex, which its depth cannot pass by more than theirs.
        let mut samples: Vec<(f64, DVec3)> = Vec::with_capacity(3 * mesh.faces.len());
        for &[a, b, c] in &mesh.faces {
            let triangle = mesh.triangle([a, b, c]);
            for ([from, to], is_first_use) in
                triangle.edges().into_iter().zip([a < b, b < c, c < a])
            {
                if is_first_use {
                    samples.push((from.distance(to) / 2.0, from.midpoint(to)));
                }
            }
            let centre = triangle.centre();
            let squared = triangle.0.map(|corner| corner.distance_squared(centre));
            samples.push((squared[0].min(squared[1]).min(squared[2]).sqrt(), centre));
        }
        samples.retain(|&(reach, _)| reach + vertex_depth > self.threshold());
        samples.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (reach, point) in samples {
            if self.worst > cutoff || reach + vertex_depth <= self.threshold() {
                return;
            }
            self.sample(point);
        }
    }

    /// For shapes whose vertices are not points of the art.
    pub fn sample_vertices(&mut self) {
        self.hull.mesh.vertices.iter().for_each(|&vertex| self.sample(vertex));
    }

    /// Moves the `count` worst witnesses that lie apart to the peaks of their faces, by pattern search.
    pub fn climb(&mut self, count: usize) {
        self.found.sort_by(|a, b| b.error.total_cmp(&a.error));
        for start in spread_out(&self.found, count) {
            let mut best = start;
            for step in CLIMBING_STEPS {
                let triangle = self.hull.triangle(best.face);
                for [from, to] in triangle.edges() {
                    let stride = (to - from) * step;
                    let better = [stride, -stride].into_iter().find_map(|stride| {
                        self.witness_at(triangle.nearest(best.point + stride), 1.001 * best.error)
                    });
                    best = better.unwrap_or(best);
                }
            }
            if best.error > start.error {
                self.keep(best);
            }
        }
    }

    /// `None` unless the point counts, and its error is over `threshold`.
    fn witness_at(&mut self, point: DVec3, threshold: f64) -> Option<Witness> {
        if let Some(near) = self.surface.beneath(point, self.hint, threshold) {
            self.hint = near.slot;
            return None;
        }
        if self.solid.encloses(point) {
            return None;
        }
        let nearest = self.surface.nearest(point, self.hint);
        self.hint = nearest.slot;
        let depth = nearest.distance;
        let mut witness = Witness { point, foot: nearest.point, depth, error: depth, face: 0 };
        let (face, under) = self.facing_face(&witness);
        witness.face = face;
        if self.may_inset {
            let cosine = self.hull.planes[face].normal.dot(witness.uphill()).max(0.0);
            let gain = cosine * self.mobility(face, point);
            witness.error = depth.min((depth + gain * under) / (1.0 + gain));
        }
        let is_reached = || {
            let tolerance = witness.error.max(self.problem.terms.tolerance);
            let normal = self.hull.planes[face].normal;
            self.problem.reach(tolerance).is_none_or(|reach| reach.covers(point, normal))
        };
        (witness.error > threshold && is_reached()).then_some(witness)
    }

    /// Of the faces nearest the witness, the one that looks most nearly uphill, and how far under it that lies.
    fn facing_face(&self, witness: &Witness) -> (usize, f64) {
        let (mut face, height) = self.hull.highest_over(witness.point);
        let uphill = witness.uphill();
        let mut nearest = f64::MAX;
        let mut best_cosine = f64::MIN;
        for (other, plane) in self.hull.planes.iter().enumerate() {
            if plane.height(witness.point) < height - self.problem.negligible {
                continue;
            }
            // Of coplanar triangles, the one that the point is on.
            let cosine = plane.normal.dot(uphill);
            let gap = self.hull.triangle(other).distance_squared(witness.point);
            if cosine > best_cosine + 1e-6 || (cosine > best_cosine - 1e-6 && gap < nearest) {
                face = other;
                best_cosine = cosine;
                nearest = gap;
            }
        }
        (face, (-height).max(0.0))
    }

    /// The share of an inset that moves the point: its barycentric weight on corners that are not pinned.
    fn mobility(&self, face: usize, point: DVec3) -> f64 {
        let [a, b, c] = self.hull.triangle(face).0;
        let mut free = 0.0;
        let mut whole = 0.0;
        for [corner, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            let weight = (from - point).cross(to - point).length();
            whole += weight;
            free += if self.problem.is_pinned(corner) { 0.0 } else { weight };
        }
        let is_on_ground = |corner: DVec3| self.problem.grounds.iter().any(|it| it.touches(corner));
        if [a, b, c].into_iter().all(is_on_ground) || whole == 0.0 { 0.0 } else { free / whole }
    }
}

/// The first `count` witnesses of which none lies within the depth of an earlier one.
pub fn spread_out(witnesses: &[Witness], count: usize) -> Vec<Witness> {
    let mut kept: Vec<Witness> = Vec::with_capacity(count);
    for witness in witnesses {
        if kept.len() < count && kept.iter().all(|it| it.point.distance(witness.point) > it.depth) {
            kept.push(*witness);
        }
    }
    kept
}
