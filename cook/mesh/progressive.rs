//! A progressive mesh (Hoppe 1996, "Progressive meshes"): one whose edges can be collapsed, and each
//! collapse undone by a vertex split.
//!
//! Splits need not come in reverse order. As in selective refinement (Hoppe 1997, "View-dependent refinement
//! of progressive meshes"), a split first forces those that it depends on. The rule here is the strict one:
//! the faces round the edge must be just as the collapse left them. So every state that can be reached is
//! made of neighbourhoods that were checked when their collapses were made.
//!
//! Vertices and faces keep their numbers throughout. A removed face is only marked as dead.

use std::ops::Range;

use forge_geometry::{Mesh, Triangle};
use glam::DVec3;
use smallvec::SmallVec;

/// Past this many faces at a vertex, its neighbours are counted by sorting, since a search costs the square.
const MOST_FACES_TO_SEARCH: usize = 32;

/// Collapses are numbered from 1, in the order in which they were made.
pub type CollapseId = u32;
/// Sorts before every collapse.
pub const NO_COLLAPSE: CollapseId = 0;

#[derive(Clone)]
pub struct ProgressiveMesh {
    mesh: Mesh,
    /// For each face.
    is_alive: Vec<bool>,
    /// For each face, whether it changed since [`ProgressiveMesh::take_changes`].
    is_changed: Vec<bool>,
    /// For each vertex, its live faces.
    around: Vec<SmallVec<[u32; 8]>>,
    /// For each vertex, whether its faces are known to be wound alike, with two at each edge. A collapse that keeps the
    /// topology leaves that so.
    is_regular: Vec<bool>,
    /// For each vertex, the last collapse in force that had it as an end.
    latest: Vec<CollapseId>,
    log: Vec<Collapse>,
    /// The faces round each collapsed edge, in the order of [`Star::faces`].
    logged_faces: Vec<u32>,
    live_count: usize,
}

/// What a vertex split needs.
#[derive(Clone)]
struct Collapse {
    kept: u32,
    removed: u32,
    /// Of the kept vertex.
    old_position: DVec3,
    /// The `latest` of the kept and the removed vertex before this.
    earlier: [CollapseId; 2],
    /// In `logged_faces`. Those from `at_removed` on had the removed vertex, and were not lost.
    faces: Range<u32>,
    at_removed: u32,
}

/// The faces at either end of an edge.
pub struct Star {
    /// On the edge: a collapse removes these.
    pub lost: SmallVec<[u32; 2]>,
    /// The others: those at the first end, then those at the second.
    pub moved: SmallVec<[u32; 16]>,
    pub moved_at_first: usize,
}

impl Star {
    pub fn faces(&self) -> impl Iterator<Item = u32> {
        self.lost.iter().chain(&self.moved).copied()
    }
}

/// The far end of an edge.
#[derive(Clone, Copy)]
pub struct Neighbour {
    pub vertex: u32,
    /// How many faces the edge has.
    faces: u32,
}

impl Neighbour {
    /// Whether the edge is open or non-manifold.
    pub fn is_border(self) -> bool {
        self.faces != 2
    }
}

impl ProgressiveMesh {
    pub fn new(mesh: Mesh) -> Self {
        let mut around = vec![SmallVec::new(); mesh.vertices.len()];
        for (face, corners) in (0..).zip(&mesh.faces) {
            corners.iter().for_each(|&vertex| around[vertex as usize].push(face));
        }
        let is_regular =
            |(vertex, faces): (usize, &SmallVec<[u32; 8]>)| is_regular(&mesh, vertex as u32, faces);
        Self {
            is_regular: around.iter().enumerate().map(is_regular).collect(),
            is_alive: vec![true; mesh.faces.len()],
            is_changed: vec![false; mesh.faces.len()],
            latest: vec![NO_COLLAPSE; mesh.vertices.len()],
            live_count: mesh.faces.len(),
            log: Vec::new(),
            logged_faces: Vec::new(),
            around,
            mesh,
        }
    }

    /// Removed vertices count too.
    pub fn vertex_count(&self) -> usize {
        self.mesh.vertices.len()
    }

    /// Removed faces count too.
    pub fn face_count(&self) -> usize {
        self.mesh.faces.len()
    }

    pub fn live_count(&self) -> usize {
        self.live_count
    }

    #[inline]
    pub fn position(&self, vertex: u32) -> DVec3 {
        self.mesh.vertices[vertex as usize]
    }

    #[inline]
    pub fn corners(&self, face: u32) -> [u32; 3] {
        self.mesh.faces[face as usize]
    }

    #[inline]
    pub fn triangle(&self, face: u32) -> Triangle {
        self.mesh.triangle(self.corners(face))
    }

    /// The live faces at a vertex.
    #[inline]
    pub fn around(&self, vertex: u32) -> &[u32] {
        &self.around[vertex as usize]
    }

    pub fn is_alive(&self, face: u32) -> bool {
        self.is_alive[face as usize]
    }

    pub fn live_faces(&self) -> impl Iterator<Item = u32> {
        (0..self.face_count() as u32).filter(|&face| self.is_alive(face))
    }

    /// The live faces, in order.
    pub fn into_mesh(self) -> Mesh {
        let faces = self.live_faces().map(|face| self.corners(face)).collect();
        Mesh { vertices: self.mesh.vertices, faces }.compacted()
    }

    /// For each face, whether it changed since the last call.
    pub fn take_changes(&mut self) -> Vec<bool> {
        std::mem::replace(&mut self.is_changed, vec![false; self.mesh.faces.len()])
    }

    #[inline]
    pub fn is_regular(&self, vertex: u32) -> bool {
        self.is_regular[vertex as usize]
    }

    /// The one-ring of a regular vertex.
    #[inline]
    pub fn ring(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.around(vertex).iter().map(move |&face| others(self.corners(face), vertex).0)
    }

    #[inline]
    pub fn for_each_neighbour(&self, vertex: u32, visit: impl FnMut(u32)) {
        match self.is_regular(vertex) {
            true => self.ring(vertex).for_each(visit),
            false => self.neighbours(vertex).iter().map(|edge| edge.vertex).for_each(visit),
        }
    }

    /// The one-ring of any vertex.
    pub fn neighbours(&self, vertex: u32) -> SmallVec<[Neighbour; 16]> {
        let faces = self.around(vertex);
        let corners = faces.iter().flat_map(|&face| self.corners(face));
        let others = corners.filter(|&other| other != vertex);
        if faces.len() > MOST_FACES_TO_SEARCH {
            let mut others: Vec<u32> = others.collect();
            others.sort_unstable();
            let runs = others.chunk_by(|a, b| a == b);
            return runs.map(|run| Neighbour { vertex: run[0], faces: run.len() as u32 }).collect();
        }
        let mut neighbours = SmallVec::<[Neighbour; 16]>::new();
        for other in others {
            match neighbours.iter_mut().find(|known| known.vertex == other) {
                Some(known) => known.faces += 1,
                None => neighbours.push(Neighbour { vertex: other, faces: 1 }),
            }
        }
        neighbours
    }

    /// Searches from the end with fewer faces, since the other may be the hub of a large fan.
    pub fn faces_on_edge(&self, a: u32, b: u32) -> impl Iterator<Item = u32> {
        let [from, to] = if self.around(b).len() < self.around(a).len() { [b, a] } else { [a, b] };
        self.around(from).iter().copied().filter(move |&face| self.corners(face).contains(&to))
    }

    pub fn star(&self, [a, b]: [u32; 2]) -> Star {
        let mut star = Star { lost: SmallVec::new(), moved: SmallVec::new(), moved_at_first: 0 };
        for &face in self.around(a) {
            let [first, second, third] = self.corners(face);
            if (first == b) | (second == b) | (third == b) {
                star.lost.push(face);
            } else {
                star.moved.push(face);
            }
        }
        star.moved_at_first = star.moved.len();
        star.moved.extend(self.around(b).iter().copied().filter(|face| !star.lost.contains(face)));
        star
    }

    /// Merges the second end into the first, at `position`. `star` is that of the edge.
    pub fn collapse(&mut self, [kept, removed]: [u32; 2], star: &Star, position: DVec3) {
        self.record([kept, removed], star);
        self.mesh.vertices[kept as usize] = position;
        self.live_count -= star.lost.len();
        self.is_regular[kept as usize] &= self.is_regular[removed as usize];
        for &face in &star.lost {
            self.is_alive[face as usize] = false;
            for corner in self.corners(face) {
                let faces = &mut self.around[corner as usize];
                if let Some(place) = faces.iter().position(|&other| other == face) {
                    faces.swap_remove(place);
                }
            }
        }
        for face in std::mem::take(&mut self.around[removed as usize]) {
            let corners = &mut self.mesh.faces[face as usize];
            corners
                .iter_mut()
                .filter(|corner| **corner == removed)
                .for_each(|corner| *corner = kept);
            self.around[kept as usize].push(face);
        }
    }

    /// Logs a collapse that is about to be made.
    fn record(&mut self, ends: [u32; 2], star: &Star) {
        let first = self.logged_faces.len() as u32;
        for face in star.faces() {
            self.logged_faces.push(face);
            self.is_changed[face as usize] = true;
        }
        let id = self.log.len() as CollapseId + 1;
        let [kept, removed] = ends;
        let earlier = ends.map(|end| std::mem::replace(&mut self.latest[end as usize], id));
        let faces = first..self.logged_faces.len() as u32;
        self.log.push(Collapse {
            kept,
            removed,
            old_position: self.position(kept),
            earlier,
            faces,
            at_removed: first + (star.lost.len() + star.moved_at_first) as u32,
        });
    }

    /// The last collapse that moved or removed a corner of the face.
    pub fn latest_at(&self, face: u32) -> CollapseId {
        self.corners(face)
            .iter()
            .fold(NO_COLLAPSE, |last, &corner| last.max(self.latest[corner as usize]))
    }

    /// Whether the face is still the triangle of the art that it began as.
    pub fn is_intact(&self, face: u32) -> bool {
        self.is_alive(face) && self.latest_at(face) == NO_COLLAPSE
    }

    /// Undoes a collapse, after the later ones that rest on it. One that is undone already stays so.
    pub fn undo(&mut self, id: CollapseId) {
        let mut pending = Vec::from_iter((id != NO_COLLAPSE).then_some(id));
        while let Some(&id) = pending.last() {
            let collapse = self.log[id as usize - 1].clone();
            let is_in_force = self.latest[collapse.removed as usize] == id;
            if !is_in_force {
                pending.pop();
                continue;
            }
            match self.latest_near(&collapse) {
                later if later > id => pending.push(later),
                _ => self.split_vertex(&collapse),
            }
        }
    }

    /// The last collapse in force at any corner of the faces that `collapse` changed.
    fn latest_near(&self, collapse: &Collapse) -> CollapseId {
        let logged = collapse.faces.clone().map(|place| self.logged_faces[place as usize]);
        logged.map(|face| self.latest_at(face)).max().unwrap_or(NO_COLLAPSE)
    }

    fn split_vertex(&mut self, collapse: &Collapse) {
        let kept = collapse.kept as usize;
        let removed = collapse.removed as usize;
        self.mesh.vertices[kept] = collapse.old_position;
        [self.latest[kept], self.latest[removed]] = collapse.earlier;
        self.around[kept].clear();
        for place in collapse.faces.clone() {
            let face = self.logged_faces[place as usize];
            let had_removed = |corner: u32| corner == collapse.kept && place >= collapse.at_removed;
            let corners =
                self.corners(face).map(|it| if had_removed(it) { collapse.removed } else { it });
            let was_lost = !std::mem::replace(&mut self.is_alive[face as usize], true);
            self.is_changed[face as usize] = true;
            self.mesh.faces[face as usize] = corners;
            self.live_count += usize::from(was_lost);
            for corner in corners.map(|corner| corner as usize) {
                if was_lost || corner == kept || corner == removed {
                    self.around[corner].push(face);
                }
            }
        }
    }
}

/// The corners of a face that follow and precede `vertex`.
#[inline]
fn others([a, b, c]: [u32; 3], vertex: u32) -> (u32, u32) {
    let next = if a == vertex {
        b
    } else if b == vertex {
        c
    } else {
        a
    };
    (next, a ^ b ^ c ^ vertex ^ next)
}

fn is_regular(mesh: &Mesh, vertex: u32, faces: &[u32]) -> bool {
    let ring = faces.iter().map(|&face| others(mesh.faces[face as usize], vertex));
    let (mut following, mut preceding): (SmallVec<[u32; 16]>, SmallVec<[u32; 16]>) = ring.unzip();
    following.sort_unstable();
    preceding.sort_unstable();
    following == preceding && following.is_sorted_by(|a, b| a < b)
}
