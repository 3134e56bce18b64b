//! Simplifies a mesh to a number of triangles, in one sequence of collapses.
//!
//! The simplifier is asked for an error and not for a count, since only so is its result proven. So the tolerance starts too
//! tight, and is widened in steps while the collapses go on. The count of a smooth surface is about inversely proportional to
//! the tolerance, which sizes the steps. Nothing is proven until the count is nearly reached.

use super::limits::Allowance;
use super::refinement::Refinement;

// These were tuned on scans and production props, for the least error at a count.
/// In allowances: down to this many triangles, the order of the quadrics alone does little harm.
const UNBOUNDED_COUNT: f64 = 8.0;
/// The tolerance then starts at what this share of the samples hold.
const HELD_SHARE: f64 = 0.99;
/// In allowances: the count at which the first proof is made. The second simplification saves about a third.
const FIRST_PROOF_COUNT: f64 = 1.7;
/// A step is this power of the excess, so that the tolerance is neared from below, and is within these bounds.
const STEP_EXPONENT: f64 = 0.7;
const LEAST_STEP: f64 = 1.03;
const MOST_STEP: f64 = 2.0;

/// Leaves the mesh proven, or else returns false as it cannot have so few triangles. `triangles` counts those that the mesh
/// would be written with.
pub fn reduce_to(
    refinement: &mut Refinement,
    allowance: Allowance,
    triangles: &dyn Fn(&Refinement) -> usize,
) -> bool {
    let guess = refinement.tolerance();
    let most = allowance.triangles as f64;
    let mut search = Search { refinement, allowance, guess, triangles };

    search.reduce(UNBOUNDED_COUNT * most);
    let held = search.refinement.simplifier.tolerance_held_by(HELD_SHARE);
    search.refinement.simplifier.set_tolerance(held.max(allowance.tightest * guess));
    if !search.widen_to(FIRST_PROOF_COUNT * most) {
        return false;
    }
    search.refinement.prove_and_go_on();

    let mut least_step = LEAST_STEP;
    while search.widen_to(most) {
        search.refinement.prove();
        if triangles(search.refinement) <= allowance.triangles {
            return true;
        }
        search.widen_by(least_step);
        least_step = (least_step * LEAST_STEP).min(MOST_STEP);
    }
    false
}

struct Search<'a, 'b> {
    refinement: &'a mut Refinement<'b>,
    allowance: Allowance,
    guess: f64,
    triangles: &'a dyn Fn(&Refinement) -> usize,
}

impl Search<'_, '_> {
    /// Collapses what the tolerance allows, down to about `count` triangles, and returns how many are left.
    fn reduce(&mut self, count: f64) -> f64 {
        let faces = self.refinement.simplifier.mesh.live_count() as f64;
        let faces_per_triangle = faces / (self.triangles)(self.refinement) as f64;
        self.refinement.simplifier.reduce((count * faces_per_triangle) as usize);
        (self.triangles)(self.refinement) as f64
    }

    fn widen_by(&mut self, step: f64) {
        let wider = step * self.refinement.tolerance();
        self.refinement.simplifier.set_tolerance(wider);
    }

    /// False if the count nears its floor, well over `count`.
    fn widen_to(&mut self, count: f64) -> bool {
        let mut before = f64::MAX;
        loop {
            let multiple = self.refinement.tolerance() / self.guess;
            if multiple > self.allowance.loosest {
                return false;
            }
            let left = self.reduce(count);
            if left <= count {
                return true;
            }
            let step = libm::pow(left / count, STEP_EXPONENT).clamp(LEAST_STEP, MOST_STEP);
            let has_stalled = step == MOST_STEP && left > count + 3.0 * (before - left);
            if multiple > self.allowance.coarse && has_stalled {
                return false;
            }
            before = left;
            self.widen_by(step);
        }
    }
}
