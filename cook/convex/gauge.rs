//! Estimates the error of a convex shape from samples. It steers the search, and proves nothing.
//!
//! The *depth* d of a point in the air is its distance from the art. A shape is charged for the integral of that over its
//! boundary, which is what things that touch it feel, and for the greatest depth in it (Wei et al. 2022, "Approximate convex
//! decomposition for 3D meshes with collision-aware concavity and tree search"). Over level art it is also charged for its
//! height, at which a cup would float.
//!
//! A hull will be fitted, so it is charged for what will then be left. Moving the nearest face in by t leaves art t outside
//! the hull, and a point that lay s under that face at a depth of d − g (t − s). Here g is the cosine between the face's
//! normal and the gradient of the depth. The two errors are equal at
//!
//! ```text
//! error = (d + g s) / (1 + g)
//! ```
//!
//! So a chord across a curved wall costs half its depth, and a lid over a mug all of it. A face at a joint cannot move, and one
//! that slopes down to the ground is pinned there, so for those g is less.

use forge_geometry::{Aabb, Directions, Mesh, Plane};
use glam::DVec3;

use super::hull::ConvexMesh;
use super::parameters::TUNED;
use super::problem::Problem;
use super::supports::Ellipsoid;

/// A point of air in a shape.
#[derive(Clone, Copy, Debug)]
pub struct Witness {
    pub point: DVec3,
    /// The gradient of the depth.
    pub uphill: DVec3,
    pub depth: f64,
    pub error: f64,
}

pub struct Gauge<'a> {
    problem: &'a Problem<'a>,
    hull: &'a ConvexMesh,
    /// Where the shape ends against others, if it will be fitted. If not, a point's error is its depth.
    joints: Option<&'a [Plane]>,
    /// No lesser depth is reported.
    least: f64,
    found: Vec<Witness>,
    /// The art's triangle that was nearest last.
    hint: usize,
    /// The last point whose side was asked, its distance from the art, and whether it is solid.
    last: (DVec3, f64, bool),
}

impl<'a> Gauge<'a> {
    pub fn new(
        problem: &'a Problem,
        hull: &'a ConvexMesh,
        least: f64,
        joints: Option<&'a [Plane]>,
    ) -> Self {
        let last = (DVec3::ZERO, f64::NEG_INFINITY, false);
        Self { problem, hull, joints, least, found: Vec::new(), hint: 0, last }
    }

    pub fn worst(&self) -> f64 {
        self.found.iter().map(|witness| witness.error).fold(0.0, f64::max)
    }

    /// The worst `count` that lie apart, the worst first.
    pub fn witnesses(&mut self, count: usize) -> Vec<Witness> {
        self.found.sort_by(|a, b| b.error.total_cmp(&a.error));
        let mut kept: Vec<Witness> = Vec::with_capacity(count);
        for witness in &self.found {
            if kept.len() < count
                && kept.iter().all(|it| it.point.distance(witness.point) > it.depth)
            {
                kept.push(*witness);
            }
        }
        kept
    }

    /// The error integrated over the boundary, which is sampled where rays from the middle leave it. Unlike samples of its
    /// triangles, those do not depend on how flat sides happen to be split.
    pub fn integrate(&mut self, corners: &[DVec3], directions: &Directions) -> f64 {
        let Ellipsoid { centre, axes } = Ellipsoid::of(corners, 1e-5);
        // A ray leaves by the face whose pole lies farthest along it.
        let room = |face: usize| {
            (-self.hull.planes[face].height(centre)).max(1e-3 * self.problem.negligible)
        };
        let pole = |face: usize| axes.transpose() * self.hull.planes[face].normal / room(face);
        let poles: Vec<DVec3> = (0..self.hull.planes.len()).map(pole).collect();
        let exits = directions.supports(&Vec::from_iter(poles.iter().map(|pole| pole.as_vec3())));

        let (mut sum, mut total) = (0.0, 0.0);
        for (&direction, face) in directions.all().iter().zip(exits) {
            let run = poles[face].dot(direction).recip();
            // The cone of a ray has the volume of its base times a third of the room.
            let area = run.powi(3) / room(face);
            total += area;
            if let Some(witness) = self.sample_face(centre + axes * direction * run, face) {
                let over_level =
                    self.height_over_level(witness.point, face) * witness.error / witness.depth;
                let is_sheltered = self.is_joint(face) || self.faces_art(witness.point, face);
                let exposure = if is_sheltered { TUNED.sheltered_weight } else { 1.0 };
                sum += area * (exposure * witness.error + self.problem.level_weight * over_level);
            }
        }
        self.sample(centre);
        sum / total * self.hull.area()
    }

    /// For a point of a face: its height over level art, by how squarely the face looks up. Zero over other art.
    pub fn height_over_level(&self, point: DVec3, face: usize) -> f64 {
        let (art, up) = (&self.problem.art.surface, self.problem.up);
        let rise = self.hull.planes[face].normal.dot(up);
        // The sides of a box stand upright to within rounding.
        let under = (rise > 0.05).then(|| art.cast(point, -up, f64::MAX)).flatten();
        let is_level =
            |slot: usize| art.triangles()[slot].normal().dot(up).abs() > TUNED.level_cosine;
        under.filter(|hit| is_level(hit.slot)).map_or(0.0, |hit| rise * hit.distance)
    }

    /// Tries a point of a face.
    pub fn sample_face(&mut self, point: DVec3, face: usize) -> Option<Witness> {
        let air = self.air_at(point)?;
        let witness = self.charged(air, face, 0.0);
        self.found.push(witness);
        Some(witness)
    }

    /// Tries a point of the shape, or one of its boundary near a point that is outside.
    pub fn sample(&mut self, point: DVec3) -> Option<Witness> {
        let witness = self.witness_near(point)?;
        self.found.push(witness);
        Some(witness)
    }

    pub fn sample_vertices(&mut self) {
        self.hull.mesh.vertices.iter().for_each(|&vertex| _ = self.sample(vertex));
    }

    /// Tries the middles of those that are long enough to be the worst.
    pub fn sample_edges(&mut self) {
        let mesh = &self.hull.mesh;
        let least_length = 4.0 * self.worst().max(self.least);
        let edges = mesh.faces.iter().flat_map(|&face| Mesh::edges_of(face));
        for [from, to] in edges
            .filter(|[from, to]| from < to)
            .map(|ends| ends.map(|it| mesh.vertices[it as usize]))
        {
            if from.distance(to) > least_length {
                self.sample(from.midpoint(to));
            }
        }
    }

    /// Moves the worst witnesses up the gradient of the depth, along the boundary where they are on it.
    pub fn climb(&mut self, count: usize) {
        let least = 0.6 * self.worst();
        for mut best in self.witnesses(count).into_iter().filter(|witness| witness.error > least) {
            let mut stride = best.depth / 2.0;
            for _ in 0..TUNED.climbing_steps {
                let (face, height) = self.hull.highest_over(best.point);
                let normal = self.hull.planes[face].normal;
                let blocked = if height > -self.problem.exact() {
                    best.uphill.dot(normal).max(0.0)
                } else {
                    0.0
                };
                let way = best.uphill - normal * blocked;
                // A slight slope is followed less far, so that the step is continuous where there is none.
                let next = self.witness_near(best.point + way * (stride / way.length().max(0.1)));
                match next.filter(|next| next.error > 1.002 * best.error) {
                    Some(next) => (best, stride) = (next, 1.5 * stride),
                    None => stride /= 2.5,
                }
            }
            self.found.push(best);
        }
    }

    fn witness_near(&mut self, point: DVec3) -> Option<Witness> {
        let (face, height) = self.hull.highest_over(point);
        let (face, point) = if height > self.problem.negligible {
            self.hull.nearest_on_boundary(point)
        } else {
            (face, point)
        };
        let witness = self.air_at(point)?;
        // At an edge, the face that would be moved is the one that looks most nearly uphill.
        let planes = &self.hull.planes;
        let is_nearest =
            |other: &usize| planes[*other].height(point) > height.min(0.0) - self.problem.exact();
        let cosine = |face: &usize| planes[*face].normal.dot(witness.uphill);
        let nearest = (0..planes.len()).filter(|other| self.joints.is_some() && is_nearest(other));
        let face = nearest.max_by(|a, b| cosine(a).total_cmp(&cosine(b))).unwrap_or(face);
        Some(self.charged(witness, face, (-height).max(0.0)))
    }

    fn charged(&self, witness: Witness, face: usize, under: f64) -> Witness {
        let gain = self.hull.planes[face].normal.dot(witness.uphill).max(0.0)
            * self.mobility(face, witness.point);
        Witness {
            error: witness.depth.min((witness.depth + gain * under) / (1.0 + gain)),
            ..witness
        }
    }

    /// About the share of a move of its face that a point would follow.
    fn mobility(&self, face: usize, point: DVec3) -> f64 {
        let Some(ground) = self.problem.grounds.first().map(|ground| ground.plane) else {
            return 0.0;
        };
        let (low, high) = ground.span(&self.hull.triangle(face).0);
        match () {
            () if self.joints.is_none() || self.is_joint(face) => 0.0,
            () if low <= self.problem.exact() => {
                (ground.height(point) / high.max(self.problem.exact())).clamp(0.0, 1.0)
            }
            () => 1.0,
        }
    }

    fn faces_art(&self, point: DVec3, face: usize) -> bool {
        self.problem.art.surface.cast(point, self.hull.planes[face].normal, f64::MAX).is_some()
    }

    fn is_joint(&self, face: usize) -> bool {
        let (normal, corner) = (self.hull.planes[face].normal, self.hull.triangle(face).0[0]);
        let lies_in = |joint: &Plane| {
            joint.normal.dot(normal) > 0.999 && joint.height(corner).abs() <= self.problem.exact()
        };
        self.joints.is_some_and(|joints| joints.iter().any(lies_in))
    }

    /// `None` unless the point is air that counts.
    fn air_at(&mut self, point: DVec3) -> Option<Witness> {
        let art = self.problem.art;
        let nearest = art.outline().about_nearest(point, self.hint, TUNED.depth_share);
        self.hint = nearest.slot;
        let depth = nearest.distance;
        if depth <= self.least {
            return None;
        }
        // Two empty balls that overlap are on the same side of the art.
        let (before, radius, was_solid) = self.last;
        let overlap = before.distance(point) < TUNED.depth_share * (radius + depth);
        let is_solid = if overlap && art.solid().is_drawn_in(Aabb::around([before, point])) {
            was_solid
        } else {
            art.solid().fillable().encloses(point)
        };
        self.last = (point, depth, is_solid);

        let uphill = (point - nearest.point) / depth;
        let is_reached = || {
            self.problem
                .reach(depth.max(self.problem.fineness))
                .is_none_or(|it| it.covers(point, uphill))
        };
        (!is_solid && is_reached()).then_some(Witness { point, uphill, depth, error: depth })
    }
}
