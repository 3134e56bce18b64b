//! The position pass for joints: Newton's method on all of an island's hard conditions together.
//!
//! Gauss–Seidel would take thousands of passes to close a light chain with a heavy load, so each step is a direct one.
//! It is the least move, in the metric of the masses, that zeroes the linearised errors (Hairer, Lubich and Wanner,
//! Geometric Numerical Integration, IV.4). Velocities are not touched.

use super::body::Body;
use super::direct::DirectSolver;
use super::joints::{IslandJoint, JointRow};
use super::math::Real;
use super::params::StepParams;
use super::velocity::VelocitySolver;

/// An error that is left alone, in metres or radians. By judgement: 0.05 mm.
const TOLERANCE_SLOPS: Real = 0.01;
/// The largest error that one step acts on, as the linearisation holds no farther: 0.2 m or radians.
const MAX_STEP_SLOPS: Real = 40.0;
/// For each of `position_iterations`. A whip's crack needs them all; most ticks, one.
const STEPS_PER_ITERATION: u32 = 4;
/// Where the joints are too tangled for a direct step. By judgement.
const ITERATIONS: usize = 50;

/// The first `dynamic` of `bodies` can move. Returns the number of steps.
pub fn close_joints(
    bodies: &mut [Body],
    dynamic: usize,
    links: &[IslandJoint],
    params: &StepParams,
) -> u64 {
    let most = STEPS_PER_ITERATION * params.settings.position_iterations;
    for step in 0..most {
        let (rows, worst) = hard_rows(bodies, links, MAX_STEP_SLOPS * params.slop);
        if worst <= TOLERANCE_SLOPS * params.slop {
            return step.into();
        }
        // The solver's velocities stand for the move.
        let mut solver = VelocitySolver::at_rest(bodies, rows);
        match DirectSolver::new(&bodies[..dynamic], &[], links) {
            Some(mut direct) => direct.step(&mut solver),
            None => drop(solver.iterate(ITERATIONS, 0.0)),
        }
        for (body, moved) in bodies[..dynamic].iter_mut().zip(&solver.velocities) {
            body.displace(moved.linear, moved.angular);
        }
    }
    most.into()
}

/// Each asks for its error to be undone. With them, the largest error.
fn hard_rows(bodies: &[Body], links: &[IslandJoint], max_step: Real) -> (Vec<JointRow>, Real) {
    let inverse_inertias = Vec::from_iter(bodies.iter().map(Body::world_inverse_inertia));
    let mut rows = Vec::new();
    let mut worst: Real = 0.0;
    for (condition, error, mut row) in
        links.iter().flat_map(|it| it.rows(bodies, &inverse_inertias))
    {
        if condition.spring.is_some() || row.row.inverse_effective_mass <= 0.0 {
            continue;
        }
        if !condition.side.allows(error.into()) {
            worst = worst.max(error.abs());
        }
        row.row.target_velocity = -error.clamp(-max_step, max_step);
        rows.push(row);
    }
    (rows, worst)
}
