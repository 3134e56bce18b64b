//! The iterations of `velocity.rs`, eight contacts at a time.
//!
//! The usual way to this is to colour the contact graph, which changes the order of Gauss–Seidel. Here it is level
//! scheduling (Saad, Iterative Methods for Sparse Linear Systems, 11.6): a contact joins the first bundle with room
//! that comes after every earlier contact of its dynamic bodies. So each body meets its contacts in the scalar
//! order, and ends with the same velocity. A test holds the two to that.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bundle::Bundle;
use super::island::Island;
use super::manifold::Contact;
use super::math::{Matrix, Real};
use super::params::StepParams;
use super::row::Velocity;
use super::velocity::{ContactConstraint, VelocitySolver};
use super::wide::{LANES, Wide};

/// As [`VelocitySolver::start_contacts`], then [`VelocitySolver::iterate`]; and the island's manifolds get their impulses.
/// Each `level` of vector instructions gives the same result.
pub fn solve(
    level: Level,
    solver: &mut VelocitySolver,
    island: &mut Island,
    params: &StepParams,
    (max_iterations, target): (usize, Real),
) -> Real {
    dispatch!(level, simd => solve_with(simd, solver, island, params, (max_iterations, target)))
}

#[inline(always)]
fn solve_with<S: Simd>(
    simd: S,
    solver: &mut VelocitySolver,
    island: &mut Island,
    params: &StepParams,
    (max_iterations, target): (usize, Real),
) -> Real {
    let VelocitySolver { velocities, inverse_inertias, joint_rows, .. } = solver;
    let schedule = schedule(&island.contacts, island.members.len());

    // Lanes without a contact act on a body of their own.
    let idle = [velocities.len(); 2];
    velocities.push(Velocity::default());
    inverse_inertias.push(Matrix::ZERO);

    // The scalar rows are large, so only those of one bundle are there at a time.
    let mut bundles = Vec::with_capacity(schedule.len());
    for members in &schedule {
        let mut constraints = [ContactConstraint::default(); LANES];
        for (lane, constraint) in constraints.iter_mut().enumerate() {
            match members.get(lane) {
                Some(&index) => constraint.prepare(&island.contacts[index], &island.bodies, params),
                None => constraint.bodies = idle,
            }
        }
        let bundle = bundles.push_mut(Bundle::new(
            simd,
            &constraints.each_ref(),
            velocities,
            inverse_inertias,
        ));
        bundle.warm_start(simd, velocities);
    }

    let mut residual = 0.0;
    for _ in 0..max_iterations {
        residual = joint_rows.iter_mut().fold(0.0, |worst, row| row.solve(velocities).max(worst));
        let mut residuals = Wide::splat(simd, 0.0);
        for bundle in &mut bundles {
            residuals = residuals.max(bundle.solve(simd, velocities));
        }
        residual = residuals.iter().copied().fold(residual, Real::max);
        if residual <= target {
            break;
        }
    }

    velocities.pop();
    inverse_inertias.pop();
    for (bundle, members) in bundles.iter().zip(&schedule) {
        for (lane, &index) in members.iter().enumerate() {
            island.contacts[index].manifold.keep(&bundle.impulses(lane));
        }
    }
    residual
}

type Members = smallvec::SmallVec<[usize; LANES]>;

fn schedule(contacts: &[Contact], dynamic: usize) -> Vec<Members> {
    let mut bundles: Vec<Members> = Vec::new();
    // For each dynamic body, the first bundle that it may enter. For each full bundle, a later one to try.
    let mut earliest = vec![0; dynamic];
    let mut onward: Vec<usize> = Vec::new();
    for (index, contact) in contacts.iter().enumerate() {
        let moved = contact.bodies.into_iter().filter(|&body| body < dynamic);
        let start = moved.clone().map(|body| earliest[body]).fold(0, usize::max);
        let mut place = start;
        while bundles.get(place).is_some_and(|bundle| bundle.len() == LANES) {
            place = onward[place];
        }
        if place == bundles.len() {
            bundles.push(Members::new());
            onward.push(place + 1);
        }
        onward[start] = onward[start].max(place);
        bundles[place].push(index);
        moved.for_each(|body| earliest[body] = place + 1);
    }
    bundles
}
