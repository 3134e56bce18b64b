//! What a caller asks of a simplified mesh: how far it may stray, from place to place, and what it must
//! stay out of.

use forge_geometry::{Passages, Triangle};
use glam::DVec3;

/// How the tolerance varies over a mesh. A track, for one, is tight only where its ball runs.
pub trait ToleranceMap: Sync {
    /// The most that [`ToleranceMap::tolerances`] gives.
    fn most_tolerances(&self) -> f64;
    /// How many tolerances a triangle of the art or of the collider may be off; at least one.
    fn tolerances(&self, triangle: &Triangle) -> f64;
    /// Whether a vertex of the art must stay exactly where it is.
    fn is_fixed(&self, vertex: DVec3) -> bool;
    /// Whether it is one tolerance everywhere.
    fn is_uniform(&self) -> bool {
        false
    }

    /// Whether a ball is to roll on the mesh.
    fn has_lanes(&self) -> bool {
        false
    }

    /// Whether `is_fixed` knows the ends at which other pieces are joined on, so that no cap need be held.
    fn knows_ports(&self) -> bool {
        false
    }
}

/// One tolerance everywhere.
pub struct Uniform;

impl ToleranceMap for Uniform {
    fn is_uniform(&self) -> bool {
        true
    }

    fn most_tolerances(&self) -> f64 {
        1.0
    }

    fn tolerances(&self, _: &Triangle) -> f64 {
        1.0
    }

    fn is_fixed(&self, _: DVec3) -> bool {
        false
    }
}

/// The *limit* of a triangle is the distance that it may lie from the other surface.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The limit where it is tightest, in metres.
    pub tolerance: f64,
    pub map: &'a dyn ToleranceMap,
    /// No face may come into these.
    pub passages: &'a Passages,
    /// With one, `tolerance` is only a guess, and the least that keeps to the allowance is found.
    pub allowance: Option<Allowance>,
}

/// A budget of triangles, and where to look for the tolerance that keeps to it. Those are multiples of the guess.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub triangles: usize,
    pub tightest: f64,
    /// Past this, the search ends once the count has stalled.
    pub coarse: f64,
    pub loosest: f64,
}

impl Limits<'_> {
    pub(super) fn of(&self, triangle: &Triangle) -> f64 {
        self.tolerance * self.map.tolerances(triangle)
    }

    /// The limit where it is loosest.
    pub(super) fn widest(&self) -> f64 {
        self.tolerance * self.map.most_tolerances()
    }
}
