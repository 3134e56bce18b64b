//! Moves the vertices of a part's hull, so that its error is shared between the two sides of the art.
//!
//! In: a part and a limit. Out: a hull of few vertices whose air is no deeper than the limit, and from which no
//! point of the part is farther than that, as nearly as can be had.
//!
//! It is a cutting-plane method. Each point of air that is too deep gives a half-space, parallel to the face
//! that it lies on, and every vertex is projected into all of them in turn (Kaczmarz 1937), but no farther than
//! the limit from where it began. Since distance to a convex set is convex, the part is then within the limit
//! of the hull. Vertices that the cap on their number has left out pull the nearest face toward them.
//!
//! Nothing moves unless it must, so a part that fits keeps the art's own corners.

use forge_geometry::{Mesh, Plane, convex_hull, reduced_hull};
use glam::DVec3;

use super::cell::has_depth;
use super::clearance::{blocks_ball, deepest_intrusion, intrusions};
use super::enclose::enclosing;
use super::gauge::{Gauge, Witness, spread_out};
use super::ground::Ground;
use super::hull::ConvexMesh;
use super::part::Part;
use super::problem::Problem;

/// Air that is no deeper than this share of the limit is not worth reading.
pub const NOTABLE_SHARE: f64 = 0.7;
/// Of the limit: a step that moves no vertex farther has stalled. The shares here are by judgement.
const STALL: f64 = 0.002;
/// A step aims at this share of the limit, so that the air between samples is within it too.
const AIM: f64 = 0.95;
/// A face that is more oblique than this to the way out of the air is moved as if it were not.
const LEAST_COSINE: f64 = 0.4;
/// Witnesses that are refined, and that are remembered for the next step.
const CLIMBED: usize = 3;
const REMEMBERED: usize = 12;
/// Projections into a few half-spaces are done in three sweeps. Those for the ball must be exact.
const SWEEPS: usize = 3;
const CLEARING_SWEEPS: usize = 64;

pub struct Inset<'a> {
    problem: &'a Problem<'a>,
    part: &'a Part,
    vertices: Vec<Vertex>,
    /// The corners of the part that are not vertices.
    left_out: Vec<DVec3>,
    known: Vec<Witness>,
    pub hull: ConvexMesh,
}

struct Vertex {
    position: DVec3,
    /// The corner of the part that it stands for.
    anchor: DVec3,
    is_pinned: bool,
    /// Directions against which it may not move.
    holds: Vec<DVec3>,
}

/// The errors of a hull.
pub struct Reading {
    /// Sampled, so the truth may be more. The deepest first.
    pub air: Vec<Witness>,
    /// A bound on how far the art of the part is from the hull.
    pub missing: f64,
    pub blocks_ball: bool,
}

impl Reading {
    pub fn phantom(&self) -> f64 {
        self.air.first().map_or(0.0, |witness| witness.depth)
    }

    pub fn error(&self) -> f64 {
        self.phantom().max(self.missing)
    }
}

impl<'a> Inset<'a> {
    pub fn new(problem: &'a Problem<'a>, part: &'a Part) -> Self {
        let corners = &part.outline.mesh.vertices;
        let mut hull = capped_hull(problem, part);
        if problem.terms.encloses {
            let margin = if problem.skin.is_simplified { problem.skin.error } else { 0.0 };
            hull = enclosing(problem, hull, corners, margin);
        }
        let joints = joints(problem, part);
        let floors = part.floors(problem.terms.tolerance);
        let vertex = |&anchor: &DVec3| {
            let is_on_floor =
                floors.iter().any(|floor| (floor.y - anchor.y).abs() < problem.ridge());
            let on_joints = joints.iter().filter(|plane| plane.height(anchor) > -problem.exact());
            let on_grounds = problem.grounds.iter().filter(|ground| ground.touches(anchor));
            let vertical =
                on_grounds.flat_map(|ground| [ground.plane.normal, -ground.plane.normal]);
            Vertex {
                position: anchor,
                anchor,
                is_pinned: problem.terms.encloses || is_on_floor || problem.is_pinned(anchor),
                holds: on_joints.map(|plane| plane.normal).chain(vertical).collect(),
            }
        };
        Self {
            problem,
            part,
            vertices: hull.mesh.vertices.iter().map(vertex).collect(),
            left_out: corners
                .iter()
                .copied()
                .filter(|it| !hull.mesh.vertices.contains(it))
                .collect(),
            known: part.witnesses.clone(),
            hull,
        }
    }

    /// Makes later readings try a point that a proof has found.
    pub fn remember(&mut self, point: DVec3) {
        let nearest = self.problem.art.outline().nearest(point, 0);
        let depth = nearest.distance;
        self.known.insert(0, Witness { point, foot: nearest.point, depth, error: depth, face: 0 });
    }

    /// Air no deeper than `least` is not reported.
    pub fn read(&mut self, least: f64) -> Reading {
        let mut gauge = Gauge::of_depths(self.problem, &self.hull, least);
        let moves = self.vertices.iter().map(|vertex| vertex.position.distance(vertex.anchor));
        let vertex_depth = match self.problem.terms.encloses {
            true => self.problem.diagonal,
            false => moves.fold(0.0, f64::max) + self.problem.skin.error,
        };
        if vertex_depth > least {
            gauge.sample_vertices();
        }
        self.known.iter().for_each(|witness| gauge.revisit(witness));
        gauge.follow_spokes(f64::MAX);
        gauge.sweep(vertex_depth, f64::MAX);
        gauge.climb(CLIMBED);
        let air = gauge.into_witnesses();
        self.known.splice(0..0, spread_out(&air, CLIMBED));
        self.known = spread_out(&self.known, REMEMBERED);

        let corners = self.part.outline.mesh.vertices.iter();
        let outside = corners.map(|&corner| self.hull.distance_to(corner)).fold(0.0, f64::max);
        let missing = if self.problem.terms.encloses {
            outside
        } else {
            outside + self.problem.skin_margin()
        };
        let blocks_ball = blocks_ball(self.problem.terms.passages, &self.hull);
        Reading { air, missing, blocks_ball }
    }

    /// One round toward the limit. False if nothing could move.
    pub fn step(&mut self, reading: &Reading, limit: f64) -> bool {
        let allowance = (0.99 * limit - self.problem.skin_margin()).max(0.0);
        let half_space = |witness: &Witness| {
            let normal = self.hull.planes[witness.face].normal;
            let cosine = normal.dot(witness.uphill()).max(LEAST_COSINE);
            let shift = ((witness.depth - AIM * limit) / cosine).min(limit);
            Plane::through(witness.point - normal * shift, normal)
        };
        let too_deep = reading.air.iter().filter(|witness| witness.depth > 0.98 * limit);
        let for_ball = intrusions(self.problem.terms.passages, &self.hull).map(|(plane, _)| plane);
        let half_spaces: Vec<Plane> = too_deep.map(half_space).chain(for_ball).collect();

        let pulls = self.pulls(allowance);
        let mut farthest_move = 0.0_f64;
        for vertex in self.vertices.iter_mut().filter(|vertex| !vertex.is_pinned) {
            let before = vertex.position;
            for (plane, _) in pulls.iter().filter(|(_, corners)| corners.contains(&before)) {
                vertex.project(plane);
            }
            for plane in half_spaces.iter().cycle().take(SWEEPS * half_spaces.len()) {
                vertex.project(plane);
            }
            let mut position =
                vertex.anchor + (vertex.position - vertex.anchor).clamp_length_max(allowance);
            for ground in
                self.problem.grounds.iter().filter(|it| it.plane.height(vertex.anchor) >= 0.0)
            {
                position = ground.settle(position, 0.0);
            }
            vertex.position = self.problem.terms.space.snap(position);
            farthest_move = farthest_move.max(vertex.position.distance(before));
        }
        farthest_move > STALL * limit && self.rebuild()
    }

    /// For each face that a left-out corner is too far from: the half-space that would bring it near enough,
    /// and the face's corners.
    fn pulls(&self, allowance: f64) -> Vec<(Plane, [DVec3; 3])> {
        let pull = |&corner: &DVec3| {
            if self.hull.distance_to(corner) <= allowance {
                return None;
            }
            let (face, foot) = self.hull.nearest_on_boundary(corner);
            let inward = (foot - corner).normalize();
            let plane = Plane::through(corner + inward * (AIM * allowance), inward);
            Some((plane, self.hull.triangle(face).0))
        };
        self.left_out.iter().filter_map(pull).collect()
    }

    /// Cuts the hull out of the ball's way, however much art that leaves bare. False if nothing is left of it.
    pub fn clear_passages(&mut self) -> bool {
        let lowest = |ground: &Ground| ground.plane.span(&self.hull.mesh.vertices).0.min(0.0);
        let over = |ground: &Ground| {
            Plane { offset: ground.plane.offset + lowest(ground), ..ground.plane }.reversed()
        };
        let mut half_spaces: Vec<Plane> = self.problem.grounds.iter().map(over).collect();
        for _ in 0..CLEARING_SWEEPS {
            // The deepest intrusion first, since its cut often ends the others.
            let deepest = deepest_intrusion(self.problem.terms.passages, &self.hull, 0.0);
            let Some((plane, _)) = deepest else { return true };
            half_spaces.push(plane);
            for vertex in &mut self.vertices {
                for _ in 0..CLEARING_SWEEPS {
                    let before = vertex.position;
                    for plane in &half_spaces {
                        vertex.position -= plane.normal * plane.height(vertex.position).max(0.0);
                    }
                    if vertex.position == before {
                        break;
                    }
                }
                vertex.position = self.problem.terms.space.snap(vertex.position);
            }
            if !self.rebuild() {
                return false;
            }
        }
        false
    }

    /// False, and the hull stays, if the vertices have been pressed flat.
    fn rebuild(&mut self) -> bool {
        let positions: Vec<DVec3> = self.vertices.iter().map(|vertex| vertex.position).collect();
        let hull = convex_hull(&positions).filter(|hull| has_depth(hull, self.problem.negligible));
        hull.map(|hull| self.hull = ConvexMesh::new(hull)).is_some()
    }
}

impl Vertex {
    /// Moves under the plane, as far as its holds allow.
    fn project(&mut self, plane: &Plane) {
        let height = plane.height(self.position);
        if height <= 0.0 {
            return;
        }
        let mut direction = -plane.normal;
        for hold in self.holds.iter().chain(&self.holds) {
            direction -= *hold * direction.dot(*hold).min(0.0);
        }
        let approach = -direction.dot(plane.normal);
        if self.holds.iter().all(|hold| direction.dot(*hold) > -1e-6) && approach > 0.0 {
            self.position += direction * (height / approach.max(LEAST_COSINE));
        }
    }
}

/// The hull of as many of the part's corners as are allowed, the farthest first, and with its feet.
fn capped_hull(problem: &Problem, part: &Part) -> ConvexMesh {
    let whole = &part.outline.mesh;
    let most = problem.terms.most_vertices;
    if whole.vertices.len() <= most {
        return ConvexMesh::new(whole.clone());
    }
    let reduced = |most: usize| Some(reduced_hull(&whole.vertices, most, problem.negligible)?.0);
    let feet = problem.grounds.first().map_or(Vec::new(), |it| it.feet_among(&whole.vertices));
    let stands = |hull: &Mesh| {
        let kept = problem.grounds.first().map_or(0, |it| it.feet_among(&hull.vertices).len());
        kept >= feet.len().min(3)
    };
    let with_feet = || {
        // A tetrahedron has room for three feet and the top.
        let feet = &feet[..feet.len().min(most - 1)];
        let mut others = reduced((most - feet.len()).max(4))?.vertices;
        let up = problem.grounds.first()?.plane.normal;
        others.sort_by(|a, b| b.dot(up).total_cmp(&a.dot(up)));
        others.truncate(most - feet.len());
        convex_hull(&[feet, &others].concat())
    };
    let hull = reduced(most).filter(stands).or_else(with_feet).or_else(|| reduced(most));
    ConvexMesh::new(hull.unwrap_or_else(|| whole.clone()))
}

/// The planes at which the part ends against another, or against the next tile. No gap may open there.
fn joints(problem: &Problem, part: &Part) -> Vec<Plane> {
    let bounds = problem.art.surface.bounds();
    let tile = DVec3::AXES
        .into_iter()
        .flat_map(|axis| [Plane::through(bounds.max, axis), Plane::through(bounds.min, -axis)]);
    let cuts = part.cells.iter().flat_map(|cell| cell.region.planes()).copied();
    let mut joints: Vec<Plane> = Vec::new();
    for plane in cuts.chain(tile.filter(|_| problem.terms.is_static)) {
        let (_, top) = plane.span(&part.points);
        if top.abs() <= problem.exact() && !joints.contains(&plane) {
            joints.push(plane);
        }
    }
    joints
}
