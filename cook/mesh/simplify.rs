//! Greedy edge collapse, cheapest first (Garland and Heckbert 1997).
//!
//! In: a mesh, a limit for each place, and constraints. Out: the same mesh with as many edges collapsed as
//! pass the tests of [`Simplifier::try_collapse`]. It is likely, not proven, to be within the limits.
//!
//! The cost of an edge is its quadric error over the square of its limit. The paper keeps edges in a heap.
//! Here they are taken in passes instead: each tries the cheapest share of the waiting edges, in the order in
//! which they lie in memory, and no two at one vertex. The paper stops at a count of faces; this stops when
//! the samples of the art allow no more.

use forge_geometry::{Passages, Surface};
use glam::DVec3;

use super::constraints::Constraints;
use super::defects::Defects;
use super::fan::{Fan, TrialCollapse};
use super::limits::Limits;
use super::link::keeps_topology;
use super::obstacles::Obstacles;
use super::placement::{Placement, Placer};
use super::progressive::{ProgressiveMesh, Star};
use super::samples::{Move, Samples};
use crate::plan::Space;

/// Samples are held nearer than the limit, so that the surface between them seldom fails the proof.
const SAMPLE_SHARE: f64 = 0.6;
/// The share of the waiting edges that one pass tries. Chosen by judgement: less comes nearer to a heap's
/// order, and takes more passes.
const PASS_SHARE: f64 = 0.3;
/// That share's cost is estimated from about this many edges, which finds it to within a few percent.
const COST_SAMPLES: usize = 1024;
/// Edges that failed get another round while more than one in this many collapsed. Chosen by judgement.
const RETRY_YIELD: usize = 8;
/// An edge waits while an end has more faces than this, which keeps fans from costing their square. Chosen by
/// judgement, at eight times the mean.
const MOST_FACES_AT_VERTEX: usize = 48;
/// What an edge's squared length adds to its error: enough to order the edges of a plane, so that short ones
/// go first and faces stay well shaped, and too little to matter elsewhere.
const LENGTH_WEIGHT: f64 = 1e-8;
/// In squared limits. A vertex whose quadric error is under a tenth of the limit is taken to be near the art
/// without a search. Chosen by judgement; the proof catches the exceptions.
const SAFE_ERROR: f64 = 0.01;

pub struct Simplifier<'a> {
    pub mesh: &'a mut ProgressiveMesh,
    art: &'a Surface,
    space: Space,
    /// For each vertex.
    limits: Vec<f64>,
    constraints: Constraints,
    passages: &'a Passages,
    placer: Placer,
    samples: Samples,
    sample_share: f64,
    /// Kept between collapses for its memory.
    moves: Vec<Move>,
    /// For each vertex, whether one of its faces has changed since its edges were last listed.
    is_dirty: Vec<bool>,
    /// Set while collapses are checked for defects.
    obstacles: Option<Obstacles<'a>>,
}

#[derive(Clone, Copy)]
struct Edge {
    ends: [u32; 2],
    /// In squared limits.
    cost: f32,
}

impl<'a> Simplifier<'a> {
    /// Face `i` of `mesh` must be slot `i` of `art`.
    pub fn new(
        mesh: &'a mut ProgressiveMesh,
        art: &'a Surface,
        space: Space,
        limits: Limits<'a>,
        constraints: Constraints,
    ) -> Self {
        let vertex_limits = vertex_limits(mesh, limits);
        Self {
            placer: Placer::new(mesh, art.bounds().centre()),
            samples: Samples::of(mesh, &vertex_limits, SAMPLE_SHARE),
            sample_share: SAMPLE_SHARE,
            moves: Vec::new(),
            is_dirty: vec![true; mesh.vertex_count()],
            obstacles: None,
            limits: vertex_limits,
            passages: limits.passages,
            mesh,
            art,
            space,
            constraints,
        }
    }

    /// Goes on after collapses have been undone, and refuses those that would make a defect. Samples
    /// may now stray by `share` of the limit.
    pub fn reduce_without_defects(&mut self, defects: &'a Defects<'a>, share: f64) {
        let faces: Vec<u32> = self.mesh.live_faces().collect();
        let surface = Surface::new(faces.iter().map(|&face| self.mesh.triangle(face)));
        self.samples.reassign(&surface, &faces, share / self.sample_share);
        self.sample_share = share;
        self.placer = Placer::new(self.mesh, self.art.bounds().centre());
        self.is_dirty.fill(true);
        self.obstacles = Some(Obstacles::new(self.mesh, defects));
        self.reduce();
    }

    /// Collapses in rounds. Each lists the edges whose surroundings have changed, and tries them all.
    pub fn reduce(&mut self) {
        let vertex_count = self.mesh.vertex_count();
        let mut is_merged = vec![false; vertex_count];
        loop {
            let was_dirty = std::mem::replace(&mut self.is_dirty, vec![false; vertex_count]);
            let vertices = (0..vertex_count as u32).filter(|&vertex| was_dirty[vertex as usize]);
            let mut edges = self.edges_at(vertices, &was_dirty);
            let listed = edges.len();
            let mut collapsed = 0;
            while !edges.is_empty() {
                collapsed += self.pass(&mut edges, &mut is_merged);
            }
            if collapsed * RETRY_YIELD <= listed {
                return;
            }
        }
    }

    /// The edges at `vertices` that may be worth a try, each once. `is_listed` marks the vertices.
    fn edges_at(&self, vertices: impl Iterator<Item = u32>, is_listed: &[bool]) -> Vec<Edge> {
        let mut edges = Vec::new();
        for a in vertices {
            let others = self.mesh.neighbours(a).into_iter().map(|edge| edge.vertex);
            let unseen = others.filter(|&b| a < b || !is_listed[b as usize]);
            edges.extend(unseen.filter_map(|b| self.priced([a, b])));
        }
        edges
    }

    /// `None` for an edge that has no placement, or whose mean error is already too much for the samples.
    fn priced(&self, ends: [u32; 2]) -> Option<Edge> {
        let Placement { position, error } = self.placement(ends)?;
        let limit = self.limit(ends);
        let [to_a, to_b] = ends.map(|end| position.distance_squared(self.mesh.position(end)));
        let cost = (error + LENGTH_WEIGHT * (to_a + to_b)) / (limit * limit);
        (error.sqrt() <= self.sample_share * limit).then_some(Edge { ends, cost: cost as f32 })
    }

    /// Tries the cheapest edges and takes them off the list, prices those at each merged vertex anew, and
    /// returns how many collapsed. `is_merged` is all false before and after.
    fn pass(&mut self, edges: &mut Vec<Edge>, is_merged: &mut [bool]) -> usize {
        let dearest = cost_at_pass_share(edges);
        let is_stale =
            |ends: [u32; 2], is_merged: &[bool]| ends.iter().any(|&end| is_merged[end as usize]);
        let mut collapsed = Vec::new();
        edges.retain(|&Edge { ends, cost }| {
            let is_due = cost <= dearest && !is_stale(ends, is_merged);
            if is_due && self.try_collapse(ends) {
                ends.iter().for_each(|&end| is_merged[end as usize] = true);
                collapsed.push(ends);
            }
            !is_due
        });
        edges.retain(|edge| !is_stale(edge.ends, is_merged));
        edges.extend(self.edges_at(collapsed.iter().map(|&[kept, _]| kept), is_merged));
        collapsed.iter().flatten().for_each(|&end| is_merged[end as usize] = false);
        collapsed.len()
    }

    fn limit(&self, [a, b]: [u32; 2]) -> f64 {
        self.limits[a as usize].min(self.limits[b as usize])
    }

    fn placement(&self, ends: [u32; 2]) -> Option<Placement> {
        self.placer.place(self.mesh, &self.constraints, ends, self.limit(ends))
    }

    /// Collapses the edge if it passes every test. The cheap tests come first.
    fn try_collapse(&mut self, ends: [u32; 2]) -> bool {
        if ends.iter().any(|&end| self.mesh.around(end).len() > MOST_FACES_AT_VERTEX) {
            return false;
        }
        let star = self.mesh.star(ends);
        if !keeps_topology(self.mesh, ends, &star) {
            return false;
        }
        let Some(Placement { position, error }) = self.placement(ends) else { return false };
        let position = self.space.snap(position);
        let trial = TrialCollapse { mesh: self.mesh, ends, star: &star, position };
        let facing = self.constraints.facing.as_ref();
        let mut fan = Fan::new();
        self.moves.clear();
        let is_sound = trial.fill(&mut fan, facing)
            && self.samples.plan(&star, &fan, &mut self.moves)
            && self.is_near_art(position, error, self.limit(ends), fan[0].face)
            && fan.iter().all(|face| self.passages.obstruction(&face.triangle, 0.0).is_none())
            && !(facing.is_some() && trial.folds(&fan))
            && !self.obstacles.as_ref().is_some_and(|all| all.block(self.mesh, &star, &fan));
        if is_sound {
            self.collapse(ends, &star, position);
        }
        is_sound
    }

    /// The samples measure from the art to the mesh. This is the other direction, for the new vertex alone.
    /// `hint` is a face of the art that is near it.
    fn is_near_art(&self, position: DVec3, error: f64, limit: f64, hint: u32) -> bool {
        // After a first try, quadrics measure from the mesh that it left and not from the art.
        let is_safe = self.obstacles.is_none() && error < SAFE_ERROR * limit * limit;
        is_safe || self.art.beneath(position, hint as usize, self.sample_share * limit).is_some()
    }

    fn collapse(&mut self, ends: [u32; 2], star: &Star, position: DVec3) {
        let [kept, removed] = ends;
        self.samples.apply(star, &self.moves);
        self.mesh.collapse(ends, star, position);
        if let Some(obstacles) = &mut self.obstacles {
            obstacles.note_collapse(self.mesh);
        }
        self.limits[kept as usize] = self.limit(ends);
        self.constraints.merge(kept, removed);
        self.placer.merge(kept, removed);
        for corner in star.moved.iter().flat_map(|&face| self.mesh.corners(face)) {
            self.is_dirty[corner as usize] = true;
        }
    }
}

/// The cost that about [`PASS_SHARE`] of the edges are within. There must be an edge.
fn cost_at_pass_share(edges: &[Edge]) -> f32 {
    let stride = edges.len() / COST_SAMPLES + 1;
    let mut costs: Vec<f32> = edges.iter().step_by(stride).map(|edge| edge.cost).collect();
    let rank = (costs.len() as f64 * PASS_SHARE) as usize;
    *costs.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// For each vertex, the least limit of its faces.
fn vertex_limits(mesh: &ProgressiveMesh, limits: Limits) -> Vec<f64> {
    let mut least = vec![f64::MAX; mesh.vertex_count()];
    for face in mesh.live_faces() {
        let limit = limits.of(&mesh.triangle(face));
        for corner in mesh.corners(face) {
            least[corner as usize] = least[corner as usize].min(limit);
        }
    }
    least
}
