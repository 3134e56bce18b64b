//! Chooses where the two ends of a collapsed edge meet.
//!
//! In: the ends, with their quadrics and freedoms. Out: a point and its quadric error. Free ends meet at the
//! quadric's minimum, which is Garland and Heckbert's optimal placement. Otherwise one end goes to the other,
//! which is their subset placement, or a half-edge collapse.

use glam::DVec3;
use rayon::prelude::*;

use super::borders::Freedom;
use super::constraints::Constraints;
use super::progressive::ProgressiveMesh;
use super::quadric::Quadric;

/// In squared limits: what the minimum must gain over the better end. An end is preferred, so that corners
/// and flat floors stay exact. Chosen by judgement, as a thousandth of the limit.
const LEAST_GAIN: f64 = 1e-6;
/// It bears on speed alone.
const VERTICES_PER_TASK: usize = 1024;

#[derive(Clone, Copy)]
pub struct Placement {
    pub position: DVec3,
    /// The mean squared distance from the planes that the two ends stand for.
    pub error: f64,
}

/// The quadric of each vertex.
#[derive(Clone)]
pub struct Placer {
    /// Quadrics are about this point, so that a mesh far from the origin does not cancel their digits.
    centre: DVec3,
    quadrics: Vec<Quadric>,
}

impl Placer {
    pub fn new(mesh: &ProgressiveMesh, centre: DVec3) -> Self {
        let mut placer = Self { centre, quadrics: vec![Quadric::default(); mesh.vertex_count()] };
        placer.measure_from(mesh);
        placer
    }

    /// From the mesh as it is now.
    pub fn measure_from(&mut self, mesh: &ProgressiveMesh) {
        let vertices = self.quadrics.par_iter_mut().enumerate().with_min_len(VERTICES_PER_TASK);
        let live = vertices.filter(|(vertex, _)| !mesh.around(*vertex as u32).is_empty());
        live.for_each(|(vertex, quadric)| {
            *quadric = Quadric::of_vertex(mesh, vertex as u32, self.centre)
        });
    }

    pub fn merge(&mut self, kept: u32, removed: u32) {
        let of_removed = self.quadrics[removed as usize];
        self.quadrics[kept as usize] += of_removed;
    }

    /// `None` if the ends' freedoms leave no place.
    pub fn place(
        &self,
        mesh: &ProgressiveMesh,
        constraints: &Constraints,
        ends: [u32; 2],
        limit: f64,
    ) -> Option<Placement> {
        let quadric = self.quadrics[ends[0] as usize] + self.quadrics[ends[1] as usize];
        let at = |end: u32| {
            let position = mesh.position(end);
            Placement { position, error: quadric.mean_square(position - self.centre) }
        };
        let (at_a, at_b) = (at(ends[0]), at(ends[1]));
        let better_end = if at_b.error < at_a.error { at_b } else { at_a };

        let (of_a, of_b) =
            (&constraints.freedoms[ends[0] as usize], &constraints.freedoms[ends[1] as usize]);
        if let (Freedom::Free, Freedom::Free) = (of_a, of_b) {
            let minimum = quadric.minimum(at_a.position.midpoint(at_b.position) - self.centre);
            let error = quadric.mean_square(minimum);
            let is_worth_moving = better_end.error - error > LEAST_GAIN * limit.powi(2);
            let optimal = Placement { position: minimum + self.centre, error };
            return Some(if is_worth_moving { optimal } else { better_end });
        }
        // The freer end goes to the other.
        let may_go = |own: &Freedom, other: &Freedom, to: DVec3| {
            own.degrees() >= other.degrees() && own.admits(to, constraints.rounding)
        };
        match (may_go(of_b, of_a, at_a.position), may_go(of_a, of_b, at_b.position)) {
            (true, true) => Some(better_end),
            (true, false) => Some(at_a),
            (false, true) => Some(at_b),
            (false, false) => None,
        }
    }
}
