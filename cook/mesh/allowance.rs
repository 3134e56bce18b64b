//! Simplifies a mesh to a number of triangles, in one sequence of collapses.
//!
//! The simplifier is asked for an error and not for a count, since only so is its result proven. So the tolerance starts too
//! tight, and is widened in steps while the collapses go on. The count of a smooth surface is about inversely proportional to
//! the tolerance, which sizes the steps. Nothing is proven until the count is nearly reached.

use super::certify::Extent;
use super::limits::Allowance;
use super::refinement::Refinement;

// These are by judgement. `make bench BENCH=triangles` shows the error and the time that they give.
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
/// In allowances: how far under it the count is first aimed, and the lowest that it is.
const FIRST_MARGIN: f64 = 0.01;
const LEAST_AIM: f64 = 0.7;

/// Leaves the mesh proven, or else returns false as it cannot have so few triangles. `triangles` counts those that the mesh
/// would be written with.
pub fn reduce_to(
    refinement: &mut Refinement,
    allowance: Allowance,
    triangles: &dyn Fn(&Refinement) -> usize,
) -> bool {
    let guess = refinement.tolerance();
    let most = allowance.triangles as f64;
    let mut search = Search { refinement, allowance, guess, triangles, is_spent: false };

    search.reduce(UNBOUNDED_COUNT * most);
    let held = search.refinement.simplifier.tolerance_held_by(HELD_SHARE);
    search.refinement.simplifier.set_tolerance(held.max(allowance.tightest * guess));
    if !search.widen_to(FIRST_PROOF_COUNT * most, FIRST_PROOF_COUNT * most) {
        return false;
    }
    search.refinement.end_first_try();

    // The proof undoes some collapses, so the count is aimed under the allowance, by more each time that it ends over.
    let mut aim = (1.0 - FIRST_MARGIN) * most;
    while search.widen_to(aim, most) {
        let undone = search.refinement.prove(Extent::Whole);
        let excess = triangles(search.refinement) as f64 - most;
        if excess <= 0.0 {
            return true;
        }
        search.refinement.simplifier.note_undone(&undone);
        let reached = aim;
        aim = (aim - excess - FIRST_MARGIN * most).max(LEAST_AIM * most);
        if aim == reached || search.is_spent {
            search.widen_by(LEAST_STEP.max(1.0 + excess / most).min(MOST_STEP));
        }
    }
    false
}

struct Search<'a, 'b> {
    refinement: &'a mut Refinement<'b>,
    allowance: Allowance,
    guess: f64,
    triangles: &'a dyn Fn(&Refinement) -> usize,
    /// The last collapses were all that the tolerance allows.
    is_spent: bool,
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

    /// Collapses toward `aim`, and widens the tolerance while more than `count` triangles are left. False if their number nears its
    /// floor, well over that.
    fn widen_to(&mut self, aim: f64, count: f64) -> bool {
        let mut before = f64::MAX;
        loop {
            let multiple = self.refinement.tolerance() / self.guess;
            if multiple > self.allowance.loosest {
                return false;
            }
            let left = self.reduce(aim);
            self.is_spent = left > aim;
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
