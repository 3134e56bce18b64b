//! The position pass: non-linear Gauss–Seidel. It moves poses alone, so it adds no energy of motion.
//!
//! Each normal stays fixed in world space. Anchors, arms and inertias are derived again from the current
//! poses at every point.

use super::body::Body;
use super::island::Contact;
use super::manifold::separation;
use super::{Real, Tuning};

/// The share of an error that one visit removes.
const FACTOR: Real = 0.2;
/// The largest error that is acted on, in slops: 0.2 m.
const MOST_SLOPS: Real = 40.0;

/// Returns the number of corrections.
pub fn correct(bodies: &mut [Body], contacts: &[Contact], tuning: &Tuning) -> u64 {
    let mut corrections = 0;
    for _ in 0..tuning.settings.position_iterations {
        let before = corrections;
        for (indices, manifold) in contacts {
            for point in &manifold.points {
                let (pair, normal) = (indices.map(|body| &bodies[body]), manifold.normal);
                let arms = point.arms(pair);
                let error =
                    (separation(pair, arms, normal) + tuning.slop).max(-MOST_SLOPS * tuning.slop);
                if error >= 0.0 {
                    continue;
                }
                let levers = arms.map(|arm| arm.cross(normal));
                let spins = [0, 1].map(|side| pair[side].world_inverse_inertia() * levers[side]);
                let compliance: Real = (0..2)
                    .map(|side| pair[side].inverse_mass + spins[side].dot(levers[side]))
                    .sum();
                let push = -FACTOR * error / compliance;
                for (side, push) in [(0, -push), (1, push)] {
                    let body = &mut bodies[indices[side]];
                    body.displace(normal * (push * body.inverse_mass), spins[side] * push);
                }
                corrections += 1;
            }
        }
        if corrections == before {
            break;
        }
    }
    corrections
}
