//! The position solver: non-linear Gauss–Seidel (NGS), as in Box2D 2 (Catto, "Understanding
//! Constraints", GDC 2014).
//!
//! In: an island's bodies after their poses were integrated, and its contacts. Out: poses with less
//! penetration. Velocities and impulses are not touched, so it adds no kinetic energy.
//!
//! For each point in turn, with the separation s, the normal n and the arms r from the centres of mass:
//!
//! ```text
//! C = clamp(s + slop, −max, 0)
//! K = Σ (1/m + (r × n)ᵀ I⁻¹ (r × n))      over both bodies
//! λ = −β C / K
//! Δx = ∓ λ n / m        Δθ = ∓ λ I⁻¹ (r × n)
//! ```
//!
//! Unlike Box2D's, each normal stays fixed in world space, and the `position_iterations` passes end
//! early only when one moves nothing.
//! Arms and inertias are derived again from the current poses at every point.

use super::body::Body;
use super::manifold::{Contact, ManifoldPoint, separation};
use super::math::{Real, Vector};
use super::params::StepParams;

/// β, the share of an error that one visit removes. Box2D's value.
const BAUMGARTE: Real = 0.2;
/// The largest error that is acted on: Box2D's 0.2 m at the default slop.
const MAX_CORRECTION_SLOPS: Real = 40.0;

/// Returns the number of corrections.
pub fn solve(bodies: &mut [Body], contacts: &[Contact], params: &StepParams) -> u64 {
    let mut corrections = 0;
    for _ in 0..params.settings.position_iterations {
        let before = corrections;
        for Contact { bodies: indices, manifold } in contacts {
            for point in &manifold.points {
                let has_moved = solve_point(
                    bodies,
                    *indices,
                    point,
                    manifold.normal,
                    [manifold.slop, MAX_CORRECTION_SLOPS * params.slop],
                );
                corrections += u64::from(has_moved);
            }
        }
        if corrections == before {
            break;
        }
    }
    corrections
}

/// False if the point is within the slop.
#[inline(always)]
fn solve_point(
    bodies: &mut [Body],
    indices: [usize; 2],
    point: &ManifoldPoint,
    normal: Vector,
    [slop, max_correction]: [Real; 2],
) -> bool {
    let pair = [&bodies[indices[0]], &bodies[indices[1]]];
    let arms = point.arms(pair);
    let error = (separation(pair, arms, normal) + slop).max(-max_correction);
    if error >= 0.0 {
        return false;
    }
    let jacobians = [0, 1].map(|side| pair[side].lever(arms[side], normal));
    let responses = [0, 1].map(|side| pair[side].world_inverse_inertia() * jacobians[side]);
    let inverse_effective_mass: Real =
        (0..2).map(|side| pair[side].inverse_mass + responses[side].dot(jacobians[side])).sum();
    if inverse_effective_mass <= 0.0 {
        return false;
    }
    let lambda = -BAUMGARTE * error / inverse_effective_mass;
    for (side, lambda) in [(0, -lambda), (1, lambda)] {
        let body = &mut bodies[indices[side]];
        body.displace(normal * (lambda * body.inverse_mass), responses[side] * lambda);
    }
    true
}
