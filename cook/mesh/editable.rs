//! A mesh whose edges can be collapsed, and any collapse undone.

use std::ops::Range;

use forge_asset::geometry::{Mesh, Triangle};
use glam::DVec3;
use smallvec::SmallVec;

/// Collapses are numbered from 1, so that 0 is "none" and sorts first.
pub type CollapseId = u32;
pub type Faces = SmallVec<[u32; 16]>;

pub struct Editable {
    mesh: Mesh,
    is_alive: Vec<bool>,
    around: Vec<SmallVec<[u32; 8]>>,
    /// For each vertex, the last collapse in force that had it as an end.
    latest: Vec<CollapseId>,
    log: Vec<Collapse>,
    /// The faces round each collapsed edge, with the corners that they had.
    logged_faces: Vec<(u32, [u32; 3])>,
    /// The faces that changed since [`Editable::take_changes`].
    is_changed: Vec<bool>,
}

#[derive(Clone)]
struct Collapse {
    kept: u32,
    removed: u32,
    old_position: DVec3,
    earlier: [CollapseId; 2],
    faces: Range<usize>,
}

/// The faces at either end of an edge.
pub struct Star {
    /// On the edge: a collapse removes these.
    pub lost: SmallVec<[u32; 2]>,
    pub moved: Faces,
}

impl Editable {
    pub fn new(mesh: Mesh) -> Self {
        let mut around = vec![SmallVec::new(); mesh.vertices.len()];
        for (index, face) in mesh.faces.iter().enumerate() {
            face.iter().for_each(|&vertex| around[vertex as usize].push(index as u32));
        }
        Self {
            is_alive: vec![true; mesh.faces.len()],
            is_changed: vec![false; mesh.faces.len()],
            latest: vec![0; mesh.vertices.len()],
            log: Vec::new(),
            logged_faces: Vec::new(),
            around,
            mesh,
        }
    }

    pub fn vertex_count(&self) -> usize {
        self.mesh.vertices.len()
    }

    /// Removed faces count too.
    pub fn face_count(&self) -> usize {
        self.mesh.faces.len()
    }

    pub fn position(&self, vertex: u32) -> DVec3 {
        self.mesh.vertices[vertex as usize]
    }

    pub fn corners(&self, face: u32) -> [u32; 3] {
        self.mesh.faces[face as usize]
    }

    pub fn triangle(&self, face: u32) -> Triangle {
        self.mesh.triangle(self.corners(face))
    }

    pub fn around(&self, vertex: u32) -> &[u32] {
        &self.around[vertex as usize]
    }

    pub fn is_alive(&self, face: u32) -> bool {
        self.is_alive[face as usize]
    }

    pub fn live_faces(&self) -> impl Iterator<Item = u32> {
        (0..self.face_count() as u32).filter(|&face| self.is_alive(face))
    }

    pub fn into_mesh(self) -> Mesh {
        let faces = self.live_faces().map(|face| self.corners(face)).collect();
        Mesh { vertices: self.mesh.vertices, faces }.compacted()
    }

    /// For each face, whether it changed since the last call.
    pub fn take_changes(&mut self) -> Vec<bool> {
        std::mem::replace(&mut self.is_changed, vec![false; self.mesh.faces.len()])
    }

    /// The vertices joined to `vertex`, each with the number of faces on that edge.
    pub fn neighbours(&self, vertex: u32) -> SmallVec<[(u32, u32); 16]> {
        let mut neighbours = SmallVec::<[(u32, u32); 16]>::new();
        let faces = self.around(vertex);
        if faces.len() > 32 {
            let mut others: Vec<u32> = faces.iter().flat_map(|&face| self.corners(face)).collect();
            others.sort_unstable();
            neighbours.extend(others.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)));
            neighbours.retain(|(other, _)| *other != vertex);
            return neighbours;
        }
        for &face in faces {
            for &other in self.mesh.faces[face as usize].iter().filter(|&&other| other != vertex) {
                match neighbours.iter_mut().find(|(known, _)| *known == other) {
                    Some((_, count)) => *count += 1,
                    None => neighbours.push((other, 1)),
                }
            }
        }
        neighbours
    }

    /// `None` if collapsing the edge would close a hole, pinch the surface or remove a part: the link
    /// condition of Dey et al. 1999, with every edge that has other than two faces as a border.
    pub fn collapsible_star(&self, a: u32, b: u32) -> Option<Star> {
        let mut star = Star { lost: SmallVec::new(), moved: Faces::new() };
        for &face in self.around(a) {
            if self.corners(face).contains(&b) {
                star.lost.push(face)
            } else {
                star.moved.push(face)
            }
        }
        let moved_at_a = star.moved.len();
        star.moved.extend(self.around(b).iter().copied().filter(|face| !star.lost.contains(face)));
        let (of_a, of_b) = (self.neighbours(a), self.neighbours(b));
        let mut common = 0;
        for &(vertex, faces_at_a) in &of_a {
            if let Some(&(_, faces_at_b)) = of_b.iter().find(|(other, _)| *other == vertex) {
                common += 1;
                if faces_at_a != 2 && faces_at_b != 2 {
                    return None;
                }
            }
        }
        let on_border = |neighbours: &[(u32, u32)]| neighbours.iter().any(|&(_, faces)| faces != 2);
        let pinches = star.lost.len() == 2 && on_border(&of_a) && on_border(&of_b);
        let (at_a, at_b) = star.moved.split_at(moved_at_a);
        let is_twin = |first: &u32| {
            let shares_far_edge = |second: &u32| {
                let others = self.corners(*second);
                self.corners(*first).iter().all(|corner| *corner == a || others.contains(corner))
            };
            at_b.iter().any(shares_far_edge)
        };
        // Only a face between the far corners of two lost faces can have a twin, as in a tetrahedron.
        let is_between = |face: &&u32| {
            let is_far =
                |corner: &u32| star.lost.iter().any(|&lost| self.corners(lost).contains(corner));
            self.corners(**face).iter().all(is_far)
        };
        let folds_flat = at_a.iter().filter(is_between).any(is_twin);
        (common == star.lost.len() && common > 0 && !pinches && !folds_flat).then_some(star)
    }

    pub fn collapse(&mut self, kept: u32, removed: u32, star: &Star, position: DVec3) {
        let first = self.logged_faces.len();
        for &face in star.lost.iter().chain(&star.moved) {
            self.logged_faces.push((face, self.corners(face)));
            self.is_changed[face as usize] = true;
        }
        let id = self.log.len() as CollapseId + 1;
        let earlier =
            [kept, removed].map(|end| std::mem::replace(&mut self.latest[end as usize], id));
        let old_position = std::mem::replace(&mut self.mesh.vertices[kept as usize], position);
        let faces = first..self.logged_faces.len();
        self.log.push(Collapse { kept, removed, old_position, earlier, faces });
        for &face in &star.lost {
            self.is_alive[face as usize] = false;
            for corner in self.corners(face) {
                self.around[corner as usize].retain(|other| *other != face);
            }
        }
        for face in std::mem::take(&mut self.around[removed as usize]) {
            let corners = &mut self.mesh.faces[face as usize];
            *corners = corners.map(|corner| if corner == removed { kept } else { corner });
            self.around[kept as usize].push(face);
        }
    }

    /// The last collapse that moved or removed a corner of the face.
    pub fn latest_at(&self, face: u32) -> CollapseId {
        self.corners(face).iter().map(|&v| self.latest[v as usize]).max().unwrap_or(0)
    }

    /// Undoes a collapse, after the later ones that rest on it.
    pub fn undo(&mut self, id: CollapseId) {
        let mut pending = Vec::from_iter((id > 0).then_some(id));
        while let Some(&id) = pending.last() {
            let collapse = self.log[id as usize - 1].clone();
            let logged = &self.logged_faces[collapse.faces.clone()];
            let ring = logged.iter().flat_map(|(_, corners)| corners);
            let newest = ring.map(|&vertex| self.latest[vertex as usize]).max().unwrap_or(0);
            if self.latest[collapse.removed as usize] != id {
                pending.pop();
            } else if newest > id {
                pending.push(newest);
            } else {
                self.restore(&collapse);
            }
        }
    }

    fn restore(&mut self, collapse: &Collapse) {
        let (kept, removed) = (collapse.kept as usize, collapse.removed as usize);
        self.mesh.vertices[kept] = collapse.old_position;
        [self.latest[kept], self.latest[removed]] = collapse.earlier;
        self.around[kept].clear();
        for &(face, corners) in &self.logged_faces[collapse.faces.clone()] {
            let was_lost = !std::mem::replace(&mut self.is_alive[face as usize], true);
            self.is_changed[face as usize] = true;
            self.mesh.faces[face as usize] = corners;
            for corner in corners.map(|corner| corner as usize) {
                if was_lost || corner == kept || corner == removed {
                    self.around[corner].push(face);
                }
            }
        }
    }
}
