//! Collapses edges, cheapest first, while the witnesses stay near.

use forge_asset::geometry::{Mesh, Surface, Triangle};
use forge_asset::measure::escape;
use glam::DVec3;

use super::certify::Fault;
use super::editable::{Editable, Star};
use super::quadric::Quadric;
use super::witness::{Fan, Host, Witnesses};
use crate::batch::Space;

/// Witnesses are held nearer than the limit, since the art between them may stray a little farther.
const WITNESS_SHARE: f64 = 0.97;
/// A triangle longer than this many limits gets witnesses on its edges as well as its corners.
const LONG_TRIANGLE: f64 = 12.0;
/// The share of the waiting edges that one pass tries. Passes stand in for a priority queue.
const PASS_SHARE: f64 = 0.3;
/// A face may turn by about 75° in one collapse.
const LEAST_TURN_COSINE: f64 = 0.25;
/// An edge waits while an end has more faces than this, which keeps fans from costing their square.
const MOST_FACES_AT_VERTEX: usize = 48;
/// How much more a border holds its vertices than a face does.
const BORDER_WEIGHT: f64 = 4.0;

pub struct Simplifier<'a> {
    mesh: Editable,
    art: &'a Surface,
    space: Space,
    limit: f64,
    /// Quadrics are about this point, to keep their digits far from the origin.
    centre: DVec3,
    quadrics: Vec<Quadric>,
    witnesses: Witnesses,
    /// Whether a face at the vertex has changed since its edges were last listed.
    is_stirred: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Edge {
    ends: [u32; 2],
    /// In squared limits.
    cost: f32,
}

impl<'a> Simplifier<'a> {
    /// Face `i` of `mesh` must be slot `i` of `art`.
    pub fn new(mesh: Mesh, art: &'a Surface, space: Space, limit: f64) -> Self {
        let mesh = Editable::new(mesh);
        let centre = art.bounds().centre();
        let (quadrics, witnesses) = (quadrics(&mesh, centre), witnesses(&mesh, limit));
        let is_stirred = vec![true; mesh.vertex_count()];
        Self { mesh, art, space, limit, centre, quadrics, witnesses, is_stirred }
    }

    pub fn mesh_mut(&mut self) -> &mut Editable {
        &mut self.mesh
    }

    pub fn into_mesh(self) -> Mesh {
        self.mesh.into_mesh()
    }

    /// With `prove`, each collapse must also prove that its new faces stay near the art.
    pub fn reduce(&mut self, prove: bool) {
        let mut is_touched = vec![false; self.mesh.vertex_count()];
        loop {
            let stirred = std::mem::replace(&mut self.is_stirred, is_touched.clone());
            let vertices = (0..stirred.len() as u32).filter(|&vertex| stirred[vertex as usize]);
            let mut edges = self.edges_at(vertices, &stirred);
            let (listed, mut collapsed) = (edges.len(), 0);
            while !edges.is_empty() {
                collapsed += self.pass(&mut edges, &mut is_touched, prove);
            }
            // Edges that failed get another try for as long as that still pays.
            if collapsed * 25 <= listed {
                self.is_stirred.fill(false);
                return;
            }
        }
    }

    /// Undoes the collapses that caused `faults`, and keeps their points as witnesses.
    pub fn retreat(&mut self, faults: &[Fault]) {
        for fault in faults {
            let Self { mesh, quadrics, witnesses, is_stirred, .. } = self;
            if let Some(point) = fault.abandoned {
                witnesses.add(point, fault.face);
            }
            mesh.undo(fault.cause, |mesh, collapse, faces| {
                let (kept, removed) = (collapse.kept as usize, collapse.removed as usize);
                quadrics[kept] = quadrics[kept] - quadrics[removed];
                [is_stirred[kept], is_stirred[removed]] = [true; 2];
                let fan: Fan =
                    faces.iter().map(|&face| Host::new(face, mesh.triangle(face))).collect();
                witnesses.redistribute(&fan);
            });
        }
    }

    /// The edges at `vertices` that may be worth a try, each once. `is_listed` marks the vertices.
    fn edges_at(&self, vertices: impl Iterator<Item = u32>, is_listed: &[bool]) -> Vec<Edge> {
        let mut edges = Vec::new();
        for a in vertices {
            for (b, _) in self.mesh.neighbours(a) {
                if a < b || !is_listed[b as usize] {
                    let (position, error) = self.placement([a, b]);
                    // Among equals, as on a plane, short edges go first and keep faces well shaped.
                    let span = position.distance_squared(self.mesh.position(a))
                        + position.distance_squared(self.mesh.position(b));
                    if error <= self.limit * self.limit {
                        let cost = (error + 1e-8 * span) / (self.limit * self.limit);
                        edges.push(Edge { ends: [a, b], cost: cost as f32 });
                    }
                }
            }
        }
        edges
    }

    /// Tries the cheapest edges, no two at one vertex, and returns how many collapsed.
    fn pass(&mut self, edges: &mut Vec<Edge>, is_touched: &mut [bool], prove: bool) -> usize {
        let stride = edges.len() / 1024 + 1;
        let mut costs: Vec<f32> = edges.iter().step_by(stride).map(|edge| edge.cost).collect();
        let rank = (costs.len() as f64 * PASS_SHARE) as usize;
        let dearest = *costs.select_nth_unstable_by(rank, f32::total_cmp).1;
        let mut collapsed = Vec::new();
        edges.retain(|&Edge { ends, cost }| {
            let is_due = cost <= dearest && !ends.iter().any(|&end| is_touched[end as usize]);
            if is_due && self.try_collapse(ends, prove) {
                ends.iter().for_each(|&end| is_touched[end as usize] = true);
                collapsed.push(ends);
            }
            !is_due
        });
        edges.retain(|edge| !edge.ends.iter().any(|&end| is_touched[end as usize]));
        edges.extend(self.edges_at(collapsed.iter().map(|&[kept, _]| kept), is_touched));
        collapsed.iter().flatten().for_each(|&end| is_touched[end as usize] = false);
        collapsed.len()
    }

    /// Where the merged vertex goes, and its mean squared error there. An end is preferred, so that
    /// corners and flat floors stay exact.
    fn placement(&self, ends: [u32; 2]) -> (DVec3, f64) {
        let quadric = self.quadrics[ends[0] as usize] + self.quadrics[ends[1] as usize];
        let [a, b] = ends.map(|end| {
            let position = self.mesh.position(end);
            (position, quadric.mean_square(position - self.centre))
        });
        let end = if b.1 < a.1 { b } else { a };
        let best = quadric.minimum(a.0.midpoint(b.0) - self.centre);
        let error = quadric.mean_square(best);
        let gain = end.1 - error;
        if gain > 1e-6 * self.limit * self.limit { (best + self.centre, error) } else { end }
    }

    fn try_collapse(&mut self, ends: [u32; 2], prove: bool) -> bool {
        let [kept, removed] = ends;
        if ends.iter().any(|&end| self.mesh.around(end).len() > MOST_FACES_AT_VERTEX) {
            return false;
        }
        let Some(star) = self.mesh.collapsible_star(kept, removed) else { return false };
        let (position, error) = self.placement(ends);
        let position = self.space.snap(position);
        let mut fan = Fan::new();
        let faces = || star.lost.iter().chain(&star.moved).copied();
        let is_sound = self.fill_fan(&mut fan, &star, ends, position)
            && self.witnesses.try_rehouse(faces(), &fan, WITNESS_SHARE * self.limit)
            && self.stays_near_art(&fan, position, error, prove);
        if is_sound {
            self.witnesses.rehouse(faces(), &fan);
            self.mesh.collapse(kept, removed, &star, position);
            self.quadrics[kept as usize] =
                self.quadrics[kept as usize] + self.quadrics[removed as usize];
            for corner in star.moved.iter().flat_map(|&face| self.mesh.corners(face)) {
                self.is_stirred[corner as usize] = true;
            }
        }
        is_sound
    }

    /// The faces as they would be. False if one would flip or lose its area.
    fn fill_fan(&self, fan: &mut Fan, star: &Star, ends: [u32; 2], position: DVec3) -> bool {
        for &face in &star.moved {
            let moved =
                |vertex| if ends.contains(&vertex) { position } else { self.mesh.position(vertex) };
            let triangle = Triangle(self.mesh.corners(face).map(moved));
            let (before, after) =
                (self.mesh.triangle(face).scaled_normal(), triangle.scaled_normal());
            let least =
                LEAST_TURN_COSINE * (before.length_squared() * after.length_squared()).sqrt();
            let is_sliver = after.length_squared() < 1e-6 * before.length_squared();
            if before.dot(after) <= least || is_sliver || !triangle.has_area() {
                return false;
            }
            fan.push(Host::new(face, triangle));
        }
        !fan.is_empty()
    }

    fn stays_near_art(&self, fan: &Fan, position: DVec3, error: f64, prove: bool) -> bool {
        let is_safe = error < 0.01 * self.limit * self.limit;
        let is_near = || {
            self.art.nearest(position, fan[0].face as usize).distance <= WITNESS_SHARE * self.limit
        };
        let triangles = fan.iter().map(|host| host.triangle);
        (is_safe || is_near()) && (!prove || escape(triangles, self.art, self.limit).is_empty())
    }
}

fn quadrics(mesh: &Editable, centre: DVec3) -> Vec<Quadric> {
    let mut quadrics = vec![Quadric::default(); mesh.vertex_count()];
    for face in mesh.live_faces() {
        let triangle = mesh.triangle(face);
        let plane = Quadric::of_plane(triangle.0[0] - centre, triangle.normal(), triangle.area());
        for corner in mesh.corners(face) {
            quadrics[corner as usize] = quadrics[corner as usize] + plane;
        }
    }
    for (vertex, quadric) in (0..).zip(&mut quadrics) {
        for (other, _) in mesh.neighbours(vertex).into_iter().filter(|&(_, faces)| faces != 2) {
            let (from, to) = (mesh.position(vertex), mesh.position(other));
            let ends = [[vertex, other], [other, vertex]].into_iter();
            let [quiet, busy] =
                ends.min_by_key(|ends| mesh.around(ends[0]).len()).unwrap_or_default();
            for &face in
                mesh.around(quiet).iter().filter(|&&face| mesh.corners(face).contains(&busy))
            {
                let outward = (to - from).cross(mesh.triangle(face).normal()).normalize_or_zero();
                let weight = BORDER_WEIGHT * from.distance_squared(to);
                *quadric = *quadric + Quadric::of_plane(from - centre, outward, weight);
            }
        }
    }
    quadrics
}

fn witnesses(mesh: &Editable, limit: f64) -> Witnesses {
    let mut witnesses = Witnesses::new(mesh.face_count());
    for vertex in 0..mesh.vertex_count() as u32 {
        witnesses.add(mesh.position(vertex), mesh.around(vertex)[0]);
    }
    for face in mesh.live_faces() {
        for [from, to] in mesh.triangle(face).edges() {
            // An inner edge is met once each way.
            if from.distance(to) > LONG_TRIANGLE * limit && from.to_array() < to.to_array() {
                witnesses.add(from.midpoint(to), face);
            }
        }
    }
    witnesses
}
