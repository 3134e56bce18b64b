//! Greedy edge collapse, cheapest first (Garland and Heckbert 1997).
//!
//! In: a mesh, a limit for each place, and constraints. Out: the same mesh with as many edges collapsed as
//! pass the tests of [`Simplifier::try_collapse`]. It is likely, not proven, to be within the limits.
//!
//! The cost of an edge is its quadric error over the square of its limit. The paper keeps edges in a heap.
//! Here they are taken in passes instead: each tries the cheapest share of the waiting edges, in the order in
//! which they lie in memory. The edges of one *turn* share no face, so they are tested in parallel, and the result does not
//! depend on the thread count. The paper stops at a count of faces; this stops when the samples of the art allow no more.

use forge_geometry::Surface;
use glam::DVec3;
use rayon::prelude::*;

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

/// The edges that one turn looks at: few enough that their part of the mesh stays in the processor's cache.
const EDGES_PER_TURN: usize = 16_384;
/// The fewest collapses that are worth a thread's task. It bears on speed alone.
const COLLAPSES_PER_TASK: usize = 16;

pub struct Simplifier<'a> {
    pub mesh: ProgressiveMesh,
    art: &'a Surface,
    space: Space,
    limits: Limits<'a>,
    /// For each vertex, its limit in tolerances.
    tolerances: Vec<f32>,
    constraints: Constraints,
    placer: Placer,
    samples: Samples,
    sample_share: f64,
    /// For each vertex, whether one of its faces has changed since its edges were last listed.
    is_dirty: Vec<bool>,
    /// Turns are numbered from 1. For each vertex: the last in which it was an end of a collapse, and the last in which it
    /// was a corner of a face that a collapse might change.
    turn: u32,
    merged_in: Vec<u32>,
    claimed_in: Vec<u32>,
    /// Set while collapses are checked for defects.
    obstacles: Option<Obstacles<'a>>,
}

#[derive(Clone, Copy)]
struct Edge {
    ends: [u32; 2],
    /// In squared limits.
    cost: f32,
    /// The last turn before it was priced.
    turn: u32,
}

/// A collapse that has passed every test.
struct Collapse {
    ends: [u32; 2],
    star: Star,
    position: DVec3,
    moves: Vec<Move>,
}

impl<'a> Simplifier<'a> {
    /// Face `i` of `mesh` must be slot `i` of `art`.
    pub fn new(
        mesh: ProgressiveMesh,
        art: &'a Surface,
        space: Space,
        limits: Limits<'a>,
        constraints: Constraints,
    ) -> Self {
        let (placer, (samples, tolerances)) = rayon::join(
            || Placer::new(&mesh, art.bounds().centre()),
            || {
                let tolerances = vertex_tolerances(&mesh, limits);
                (Samples::of(&mesh, &tolerances, limits.tolerance), tolerances)
            },
        );
        Self {
            placer,
            samples,
            sample_share: SAMPLE_SHARE,
            is_dirty: vec![true; mesh.vertex_count()],
            turn: 0,
            merged_in: vec![0; mesh.vertex_count()],
            claimed_in: vec![0; mesh.vertex_count()],
            obstacles: None,
            tolerances,
            limits,
            mesh,
            art,
            space,
            constraints,
        }
    }

    pub fn limits(&self) -> Limits<'a> {
        self.limits
    }

    pub fn set_tolerance(&mut self, tolerance: f64) {
        self.limits.tolerance = tolerance;
    }

    /// The tolerance that this share of the samples would allow as they lie now.
    pub fn tolerance_held_by(&mut self, share: f64) -> f64 {
        let faces: Vec<u32> = self.mesh.live_faces().collect();
        let mut gaps = self.samples.reassign(&self.mesh, &faces);
        let rank = (share * (gaps.len() - 1) as f64) as usize;
        *gaps.select_nth_unstable_by(rank, f64::total_cmp).1 / self.sample_share
    }

    /// After the collapses that changed `faces` have been undone.
    pub fn note_undone(&mut self, faces: &[u32]) {
        self.samples.reassign(&self.mesh, faces);
        self.placer.measure_from(&self.mesh);
    }

    /// From now on, collapses that would make a defect are refused, and samples may stray by `share` of the limit.
    pub fn avoid(&mut self, defects: &'a Defects<'a>, share: f64) {
        self.sample_share = share;
        self.obstacles = Some(Obstacles::new(&self.mesh, defects));
    }

    /// Collapses in rounds, down to no fewer than about `fewest` faces. Each round lists the edges whose surroundings
    /// have changed, and tries them all.
    pub fn reduce(&mut self, fewest: usize) {
        self.samples.reach = self.sample_share * self.limits.tolerance;
        self.is_dirty.fill(true);
        let vertex_count = self.mesh.vertex_count();
        while self.mesh.live_count() > fewest {
            let was_dirty = std::mem::replace(&mut self.is_dirty, vec![false; vertex_count]);
            let is_due =
                |&vertex: &u32| was_dirty[vertex as usize] && !self.mesh.around(vertex).is_empty();
            let vertices = Vec::from_iter((0..vertex_count as u32).filter(is_due));
            let mut edges = self.edges_at(&vertices, |vertex| was_dirty[vertex as usize]);

            let listed = edges.len();
            let mut collapsed = 0;
            while !edges.is_empty() && self.mesh.live_count() > fewest {
                collapsed += self.pass(&mut edges, fewest);
            }
            if collapsed * RETRY_YIELD <= listed {
                return;
            }
        }
    }

    /// The edges at `vertices` that may be worth a try, each once. `is_listed` tells those vertices from others.
    fn edges_at(&self, vertices: &[u32], is_listed: impl Fn(u32) -> bool + Sync) -> Vec<Edge> {
        let of_task = |vertices: &[u32]| {
            let mut edges = Vec::with_capacity(8 * vertices.len());
            for &a in vertices {
                self.mesh.for_each_neighbour(a, |b| {
                    edges.extend((a < b || !is_listed(b)).then(|| self.priced([a, b])).flatten());
                });
            }
            edges
        };
        vertices.par_chunks(4 * COLLAPSES_PER_TASK).map(of_task).collect::<Vec<_>>().concat()
    }

    /// `None` for an edge that has no placement, or whose mean error is already too much for the samples.
    fn priced(&self, ends: [u32; 2]) -> Option<Edge> {
        let Placement { position, error } = self.placement(ends)?;
        let limit = self.limit(ends);
        let to = |end: u32| position.distance_squared(self.mesh.position(end));
        let cost = (error + LENGTH_WEIGHT * (to(ends[0]) + to(ends[1]))) / (limit * limit);
        (error <= (self.sample_share * limit).powi(2)).then_some(Edge {
            ends,
            cost: cost as f32,
            turn: self.turn,
        })
    }

    /// Tries the cheapest edges and takes them off the list, prices those at each merged vertex anew, and
    /// returns how many collapsed.
    fn pass(&mut self, edges: &mut Vec<Edge>, fewest: usize) -> usize {
        let dearest = cost_at_pass_share(edges);
        let mut waiting = Vec::with_capacity(edges.len());
        let mut collapsed = 0;
        for listed in edges.chunks(EDGES_PER_TURN) {
            self.turn += 1;
            let mut due = Vec::new();
            for edge in listed {
                let is_stale =
                    edge.ends.iter().any(|&end| self.merged_in[end as usize] > edge.turn);
                if is_stale {
                    continue;
                }
                if edge.cost > dearest
                    || edge.ends.iter().any(|&end| self.claimed_in[end as usize] == self.turn)
                {
                    waiting.push(*edge);
                } else if edge
                    .ends
                    .iter()
                    .all(|&end| self.mesh.around(end).len() <= MOST_FACES_AT_VERTEX)
                {
                    self.claim(edge.ends);
                    due.push(edge.ends);
                }
            }
            let kept = self.take_turn(&due, fewest);
            collapsed += kept.len();
            waiting.extend(self.edges_at(&kept, |_| false));
        }
        *edges = waiting;
        collapsed
    }

    /// Keeps the other edges of this turn off the faces round this one.
    fn claim(&mut self, ends: [u32; 2]) {
        for end in ends {
            self.mesh.for_each_neighbour(end, |other| self.claimed_in[other as usize] = self.turn);
        }
    }

    /// Collapses those of the edges that pass the tests, and returns the vertices that they leave.
    fn take_turn(&mut self, due: &[[u32; 2]], fewest: usize) -> Vec<u32> {
        let tested =
            due.par_iter().with_min_len(COLLAPSES_PER_TASK).map(|&ends| self.try_collapse(ends));
        let tested: Vec<Option<Collapse>> = tested.collect();
        let mut kept = Vec::new();
        for collapse in tested.iter().flatten() {
            if self.mesh.live_count() > fewest {
                self.carry_out(collapse);
                kept.push(collapse.ends[0]);
            }
        }
        if let Some(obstacles) = &mut self.obstacles {
            obstacles.note_collapses(&self.mesh, kept.len());
        }
        kept
    }

    fn limit(&self, [a, b]: [u32; 2]) -> f64 {
        self.limits.tolerance
            * f64::from(self.tolerances[a as usize].min(self.tolerances[b as usize]))
    }

    fn placement(&self, ends: [u32; 2]) -> Option<Placement> {
        self.placer.place(&self.mesh, &self.constraints, ends, self.limit(ends))
    }

    /// The collapse of the edge, if it passes every test. The cheap tests come first.
    fn try_collapse(&self, ends: [u32; 2]) -> Option<Collapse> {
        let mesh = &self.mesh;
        let star = mesh.star(ends);
        if !keeps_topology(mesh, ends, &star) {
            return None;
        }
        let Placement { position, error } = self.placement(ends)?;
        let position = self.space.snap(position);

        let trial = TrialCollapse { mesh, ends, star: &star, position };
        let facing = self.constraints.facing.as_ref();
        let mut fan = Fan::new();
        let mut moves = Vec::with_capacity(2 * star.moved.len());
        let is_sound = trial.fill(&mut fan, facing)
            && self.samples.plan(&star, &fan, &mut moves)
            && self.is_near_art(position, error, self.limit(ends), fan[0].face)
            && fan
                .iter()
                .all(|face| self.limits.passages.obstruction(&face.triangle, 0.0).is_none())
            && !(facing.is_some() && trial.folds(&fan))
            && !self
                .obstacles
                .as_ref()
                .is_some_and(|all| all.block(mesh, &star, &fan, self.limits));
        is_sound.then_some(Collapse { ends, star, position, moves })
    }

    /// The samples measure from the art to the mesh. This is the other direction, for the new vertex alone.
    /// `hint` is a face of the art that is near it.
    fn is_near_art(&self, position: DVec3, error: f64, limit: f64, hint: u32) -> bool {
        // After a first try, quadrics measure from the mesh that it left and not from the art.
        let is_safe = self.obstacles.is_none() && error < SAFE_ERROR * limit * limit;
        is_safe || self.art.beneath(position, hint as usize, self.sample_share * limit).is_some()
    }

    fn carry_out(&mut self, collapse: &Collapse) {
        let Collapse { ends, ref star, position, ref moves } = *collapse;
        let [kept, removed] = ends;
        self.samples.apply(star, moves);
        self.mesh.collapse(ends, star, position);

        ends.iter().for_each(|&end| self.merged_in[end as usize] = self.turn);
        self.tolerances[kept as usize] =
            self.tolerances[kept as usize].min(self.tolerances[removed as usize]);
        self.constraints.merge(kept, removed);
        self.placer.merge(kept, removed);
        self.is_dirty[kept as usize] = true;
        self.mesh.for_each_neighbour(kept, |other| self.is_dirty[other as usize] = true);
    }
}

/// The cost that about [`PASS_SHARE`] of the edges are within. There must be an edge.
fn cost_at_pass_share(edges: &[Edge]) -> f32 {
    let stride = edges.len() / COST_SAMPLES + 1;
    let mut costs: Vec<f32> = edges.iter().step_by(stride).map(|edge| edge.cost).collect();
    let rank = (costs.len() as f64 * PASS_SHARE) as usize;
    *costs.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// For each vertex, the least limit of its faces, in tolerances.
fn vertex_tolerances(mesh: &ProgressiveMesh, limits: Limits) -> Vec<f32> {
    let mut least = vec![f32::MAX; mesh.vertex_count()];
    for face in mesh.live_faces() {
        let tolerances = limits.map.tolerances(&mesh.triangle(face)) as f32;
        for corner in mesh.corners(face) {
            least[corner as usize] = least[corner as usize].min(tolerances);
        }
    }
    least
}
