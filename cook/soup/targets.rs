//! Where a vertex might go: onto a neighbour or, from an open edge, onto the nearest vertex across the crack.
//!
//! The cost is the quadric error of Garland and Heckbert 1997, which only sets the order.

use forge_geometry::Aabb;
use glam::DVec3;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::demands::Demand;
use super::faces::{Faces, Snapshot};
use crate::mesh::Quadric;

/// What the squared length of a move adds to its cost: enough to order the moves within a plane, so that short ones go first.
const LENGTH_WEIGHT: f64 = 1e-8;

/// Vertices with their costs, in square metres, cheapest first.
pub type Targets = SmallVec<[(f64, u32); 8]>;

pub struct Pricer {
    /// Quadrics are about this point, so that a level far from the origin does not cancel their digits.
    centre: DVec3,
    quadrics: Vec<Quadric>,
}

impl Pricer {
    pub fn new(faces: &Faces, bounds: Aabb) -> Self {
        let centre = bounds.centre();
        let of_vertex = |vertex: u32| {
            let from = faces.position(vertex);
            let mut quadric = Quadric::default();
            for &face in faces.around(vertex) {
                quadric += Quadric::of_face(from - centre, &faces.triangle(face));
            }
            for (face, end) in faces.borders(vertex) {
                let edge = faces.position(end) - from;
                quadric += Quadric::of_border(from - centre, edge, &faces.triangle(face));
            }
            quadric
        };
        let vertices = (0..faces.vertex_count() as u32).into_par_iter();
        Self { centre, quadrics: vertices.map(of_vertex).collect() }
    }

    pub fn merge(&mut self, from: u32, onto: u32) {
        let of_removed = self.quadrics[from as usize];
        self.quadrics[onto as usize] += of_removed;
    }

    pub fn targets(&self, faces: &Faces, vertex: u32, across: Option<u32>) -> Targets {
        let priced = |onto: u32| {
            let position = faces.position(onto);
            let error = self.quadrics[vertex as usize].mean_square(position - self.centre);
            (error + LENGTH_WEIGHT * position.distance_squared(faces.position(vertex)), onto)
        };
        let mut ring = SmallVec::<[u32; 16]>::from_iter(faces.ring(vertex).chain(across));
        ring.sort_unstable();
        ring.dedup();
        let mut targets = Targets::from_iter(ring.into_iter().map(priced));
        targets.sort_by(|a, b| a.0.total_cmp(&b.0));
        targets
    }
}

/// For a vertex on an open edge: the nearest within `reach` that shares no face with it. Floors pair with floors.
pub fn across_crack(
    faces: &Faces,
    snapshot: &Snapshot,
    demands: &[Demand],
    vertex: u32,
    reach: f64,
) -> Option<u32> {
    let (own, _) = faces.borders(vertex).next()?;
    let is_floor = |face: u32| demands[faces.origin(face)].is_floor();
    let from = faces.position(vertex);
    let mut nearest = (reach, None);
    snapshot.surface.visit_near(from, reach, |slot| {
        let face = snapshot.face_in(slot);
        for corner in faces.corners(face) {
            let distance = faces.position(corner).distance(from);
            if distance < nearest.0
                && corner != vertex
                && is_floor(face) == is_floor(own)
                && faces.ring(vertex).all(|neighbour| neighbour != corner)
            {
                nearest = (distance, Some(corner));
            }
        }
        nearest.0
    });
    nearest.1
}
