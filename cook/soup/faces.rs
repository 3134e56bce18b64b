//! The faces of the new surface, and the demands that each of them covers.
//!
//! Each face starts as a demand, and keeps its kind. Floors have vertices of their own, so that their exact outlines hold no wall
//! in place.

use forge_geometry::{Mesh, Surface, Triangle, position_key};
use glam::DVec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::demands::Demand;
use crate::plan::Space;

pub struct Faces {
    mesh: Mesh,
    /// For each demand, the corners that a face of it starts with.
    drawn: Vec<[u32; 3]>,
    /// For each face, the demand that it started as.
    origins: Vec<u32>,
    is_alive: Vec<bool>,
    count: usize,
    /// For each vertex, its live faces.
    around: Vec<SmallVec<[u32; 6]>>,
    /// For each face, the demands whose proofs rest on it. Some may since have come to rest on others.
    covered: Vec<SmallVec<[u32; 2]>>,
}

/// The live faces at one time, for finding what is near.
pub struct Snapshot {
    pub surface: Surface,
    /// Both by slot.
    pub normals: Vec<DVec3>,
    faces: Vec<u32>,
}

impl Snapshot {
    pub fn face_in(&self, slot: usize) -> u32 {
        self.faces[slot]
    }
}

impl Faces {
    /// With no face yet.
    pub fn new(demands: &[Demand], space: Space) -> Self {
        let mut mesh = Mesh::default();
        let mut drawn = Vec::with_capacity(demands.len());
        let mut numbers = FxHashMap::default();
        for demand in demands {
            let number = |corner: DVec3| {
                let position = space.snap(corner);
                let key = (position_key(position), demand.is_floor());
                *numbers.entry(key).or_insert_with(|| {
                    mesh.vertices.push(position);
                    mesh.vertices.len() as u32 - 1
                })
            };
            drawn.push(demand.triangle.0.map(number));
        }
        Self {
            drawn,
            origins: Vec::new(),
            is_alive: Vec::new(),
            count: 0,
            around: vec![SmallVec::new(); mesh.vertices.len()],
            covered: Vec::new(),
            mesh,
        }
    }

    /// Adds the demand as it is drawn, to cover itself, and returns its corners. One that rounding has left without area is within
    /// rounding of its neighbours, and needs no face.
    pub fn add(&mut self, demand: u32) -> [u32; 3] {
        let corners = self.drawn[demand as usize];
        if self.mesh.triangle(corners).has_area() {
            let face = self.mesh.faces.len() as u32;
            self.mesh.faces.push(corners);
            self.origins.push(demand);
            self.is_alive.push(true);
            self.covered.push(SmallVec::from_elem(demand, 1));
            self.count += 1;
            corners.iter().for_each(|&vertex| self.around[vertex as usize].push(face));
        }
        corners
    }

    /// The demand that the face started as.
    pub fn origin(&self, face: u32) -> usize {
        self.origins[face as usize] as usize
    }

    pub fn is_as_drawn(&self, face: u32) -> bool {
        self.corners(face) == self.drawn[self.origin(face)]
    }

    /// Those that have gone count too.
    pub fn face_count(&self) -> usize {
        self.mesh.faces.len()
    }

    pub fn cover(&mut self, face: u32, demand: u32) {
        self.covered[face as usize].push(demand);
    }

    /// Moves a vertex onto another. Of its faces, only those in `kept` live on, and they cover nothing yet.
    pub fn contract(&mut self, from: u32, onto: u32, kept: &[u32]) {
        for face in std::mem::take(&mut self.around[from as usize]) {
            if kept.contains(&face) {
                let corners = &mut self.mesh.faces[face as usize];
                *corners = corners.map(|corner| if corner == from { onto } else { corner });
                self.around[onto as usize].push(face);
                self.covered[face as usize].clear();
            } else {
                self.remove(face);
            }
        }
    }

    pub fn remove(&mut self, face: u32) {
        self.covered[face as usize].clear();
        self.corners(face).iter().for_each(|&it| self.around[it as usize].retain(|it| *it != face));
        self.is_alive[face as usize] = false;
        self.count -= 1;
    }

    /// Of live faces.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn vertex_count(&self) -> usize {
        self.mesh.vertices.len()
    }

    #[inline]
    pub fn position(&self, vertex: u32) -> DVec3 {
        self.mesh.vertices[vertex as usize]
    }

    #[inline]
    pub fn corners(&self, face: u32) -> [u32; 3] {
        self.mesh.faces[face as usize]
    }

    /// The corners of the face that follow `vertex`.
    #[inline]
    pub fn others(&self, face: u32, vertex: u32) -> [u32; 2] {
        match self.corners(face) {
            [a, b, c] if a == vertex => [b, c],
            [a, b, c] if b == vertex => [c, a],
            [a, b, _] => [a, b],
        }
    }

    #[inline]
    pub fn triangle(&self, face: u32) -> Triangle {
        self.mesh.triangle(self.corners(face))
    }

    #[inline]
    pub fn around(&self, vertex: u32) -> &[u32] {
        &self.around[vertex as usize]
    }

    /// The far corners of the vertex's faces. Most come twice.
    pub fn ring(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.around(vertex).iter().flat_map(move |&face| self.others(face, vertex))
    }

    /// The open edges at the vertex, by their faces and their far ends. A face's own back does not close an edge.
    pub fn borders(&self, vertex: u32) -> impl Iterator<Item = (u32, u32)> {
        let rims = move || self.around(vertex).iter().map(move |&it| self.others(it, vertex));
        self.around(vertex)
            .iter()
            .flat_map(move |&face| {
                let [next, last] = self.others(face, vertex);
                let is_next_open = !rims().any(|[from, to]| to == next && from != last);
                let is_last_open = !rims().any(|[from, to]| from == last && to != next);
                [is_next_open.then_some((face, next)), is_last_open.then_some((face, last))]
            })
            .flatten()
    }

    pub fn is_at_border(&self, face: u32) -> bool {
        self.corners(face).iter().any(|&corner| self.borders(corner).any(|(it, _)| it == face))
    }

    pub fn covered_by(&self, face: u32) -> &[u32] {
        &self.covered[face as usize]
    }

    pub fn live(&self) -> impl Iterator<Item = u32> {
        (0..self.is_alive.len() as u32).filter(|&face| self.is_alive[face as usize])
    }

    pub fn snapshot(&self) -> Snapshot {
        let live = Vec::from_iter(self.live());
        let surface = Surface::new(live.iter().map(|&face| self.triangle(face)));
        Snapshot {
            normals: surface.triangles().iter().map(Triangle::normal).collect(),
            faces: (0..live.len()).map(|slot| live[surface.source_index(slot)]).collect(),
            surface,
        }
    }

    /// With one vertex for each place, by which engines tell an edge that lies between two faces from one that stands out.
    pub fn mesh_with(&self, others: &[Triangle]) -> Mesh {
        let triangles = self.live().map(|face| self.triangle(face)).chain(others.iter().copied());
        let mut mesh = Mesh::of(triangles);
        let mut first_at = FxHashMap::default();
        for corner in mesh.faces.as_flattened_mut() {
            let key = position_key(mesh.vertices[*corner as usize]);
            *corner = *first_at.entry(key).or_insert(*corner);
        }
        mesh.compacted()
    }
}
