//! Joins coincident vertices, and drops degenerate and duplicate triangles.
//!
//! In: a triangle soup. Out: an indexed mesh whose vertices f32 holds exactly, and a bound on how far that
//! has moved the surface.
//!
//! Each vertex in turn joins an earlier one within the welding radius, which a spatial hash finds. Vertices
//! join only those that were kept, so no chain of them drifts by more than one radius.

use std::collections::hash_map::Entry;

use forge_geometry::distance::escape;
use forge_geometry::{Mesh, Surface, Triangle};
use glam::{DVec3, I64Vec3};
use rustc_hash::FxHashMap;

use super::orient::orient_two_sided;
use crate::plan::Space;

/// The welding radius, in diagonals: about a hundred times the rounding of f32. Chosen by judgement, to close
/// the seams that exporters leave, and no gap that was modelled.
const RADIUS_SHARE: f64 = 1e-5;
/// The radius is also at most this many times smaller than the tolerance, so that welding spends little of it.
const RADII_PER_TOLERANCE: f64 = 200.0;
/// The width of a cell of the hash, in radii. Two points in three then search one cell: (1 − 2/16)³.
const CELL_RADII: f64 = 16.0;
/// The least width of a cell, in diagonals, which keeps the numbers of cells finite when the radius is zero.
const LEAST_CELL_SHARE: f64 = 1e-9;

pub struct Welded {
    pub mesh: Mesh,
    /// A bound on the distance between this mesh and the one that was given, both ways.
    pub moved: f64,
}

/// Points this near are one.
pub fn welding_radius(diagonal: f64, tolerance: f64) -> f64 {
    (RADIUS_SHARE * diagonal).min(tolerance / RADII_PER_TOLERANCE)
}

pub fn weld(mut mesh: Mesh, space: Space, tolerance: f64) -> Welded {
    let mut faces = std::mem::take(&mut mesh.faces);
    faces.retain(|&face| mesh.triangle(face).has_area());
    let mesh = Mesh { faces, ..mesh }.compacted();
    let radius = welding_radius(mesh.bounds().diagonal(), tolerance);
    let (welded, lost) = weld_within(&mesh, space, radius);
    if lost.is_empty() {
        return welded;
    }
    // A sliver that welding closes must have a neighbour to stand for it.
    let moved = welded.moved + 2.0 * radius;
    let surface = Surface::new(welded.mesh.triangles());
    if !surface.is_empty() && escape(lost, &surface, |_| moved).is_empty() {
        return Welded { moved, ..welded };
    }
    weld_within(&mesh, space, 0.0).0
}

/// Also returns the triangles that lost their area. With no radius, those are kept instead.
fn weld_within(mesh: &Mesh, space: Space, radius: f64) -> (Welded, Vec<Triangle>) {
    let mut grid = SpatialHash::new(radius, mesh);
    let merged: Vec<u32> =
        mesh.vertices.iter().map(|&vertex| grid.insert(space.snap(vertex))).collect();
    let shift = |(vertex, &to): (&DVec3, &u32)| vertex.distance(grid.points[to as usize]);
    let moved = mesh.vertices.iter().zip(&merged).map(shift).fold(0.0, f64::max);
    let mut welded = Mesh { vertices: grid.points, faces: Vec::with_capacity(mesh.faces.len()) };
    let mut lost = Vec::new();
    let mut two_sided = Vec::new();
    // By its sorted corners, the number of each face that was kept.
    let mut seen = FxHashMap::with_capacity_and_hasher(mesh.faces.len(), Default::default());
    for &source in &mesh.faces {
        let mut face = source.map(|vertex| merged[vertex as usize]);
        if !welded.triangle(face).has_area() {
            lost.push(mesh.triangle(source));
            let repeats_corner = face[0] == face[1] || face[1] == face[2] || face[2] == face[0];
            if radius > 0.0 || repeats_corner {
                continue;
            }
        }
        let lowest = (0..3).min_by_key(|&corner| face[corner]).unwrap_or(0);
        face.rotate_left(lowest);
        match seen.entry([face[0], face[1].min(face[2]), face[1].max(face[2])]) {
            Entry::Vacant(entry) => {
                entry.insert(welded.faces.len() as u32);
                welded.faces.push(face);
                two_sided.push(false);
            }
            Entry::Occupied(first) => {
                let first = *first.get() as usize;
                two_sided[first] |= welded.faces[first] != face;
            }
        }
    }
    if two_sided.contains(&true) {
        orient_two_sided(&mut welded, two_sided);
    }
    (Welded { mesh: welded, moved }, lost)
}

struct SpatialHash {
    radius: f64,
    cell: f64,
    points: Vec<DVec3>,
    /// The newest point of each cell, and for each point the one before it.
    newest: FxHashMap<I64Vec3, u32>,
    older: Vec<Option<u32>>,
}

impl SpatialHash {
    fn new(radius: f64, mesh: &Mesh) -> Self {
        let cell = (CELL_RADII * radius).max(LEAST_CELL_SHARE * mesh.bounds().diagonal());
        let newest = FxHashMap::with_capacity_and_hasher(mesh.vertices.len(), Default::default());
        Self { radius, cell, points: Vec::new(), newest, older: Vec::new() }
    }

    /// The index of a point within the radius, which is added if there is none.
    fn insert(&mut self, point: DVec3) -> u32 {
        let cell_of = |point: DVec3| (point / self.cell + 0.5).as_i64vec3();
        let low = cell_of(point - self.radius);
        let high = cell_of(point + self.radius);
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    let newest = self.newest.get(&I64Vec3::new(x, y, z)).copied();
                    let mut chain = std::iter::successors(newest, |&at| self.older[at as usize]);
                    let is_near =
                        |at: &u32| self.points[*at as usize].distance(point) <= self.radius;
                    if let Some(near) = chain.find(is_near) {
                        return near;
                    }
                }
            }
        }
        let index = self.points.len() as u32;
        self.older.push(self.newest.insert(cell_of(point), index));
        self.points.push(point);
        index
    }
}
