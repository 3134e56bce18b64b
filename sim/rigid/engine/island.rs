//! A simulation island: bodies that touch or are joined, solved apart from all others. `grouping.rs` finds them.
//!
//! In: its bodies, contacts and joints. Out: the bodies one tick on, and the impulses of the contacts and joints.
//!
//! Most engines run a fixed number of iterations. Here an island works until its residual, the largest
//! change that an iteration makes to a constraint's velocity, is small: with iterations alone, jittered stacks of
//! 5, 7, 10 and 14 cubes needed 10, 40, 177 and 534 iterations. Every budget is counted, never timed.

use fearless_simd::Level;

use super::body::Body;
use super::direct::DirectSolver;
use super::joints::IslandJoint;
use super::manifold::Contact;
use super::math::Real;
use super::params::StepParams;
use super::velocity::VelocitySolver;
use super::{bundles, position, projection, sleep, tension};

/// In m/s: an island that ends above this residual has not converged. To stop here is enough to hold
/// a stack of 100 cubes, and a mass ratio of 10,000.
const CONVERGED_RESIDUAL: Real = 1e-5;
/// In m/s: what an island works toward. A tenth of the above, by judgement.
const TARGET_RESIDUAL: Real = 1e-6;
/// No residual can go under the rounding of the velocities. This many ε of the largest is allowed for it,
/// as in the engine's tests.
const ROUNDING_EPSILONS: Real = 16.0;
/// Iterations before the first direct step, which tell it what sticks and what is loaded, and after each
/// one, which restore the friction cones and measure the residual. Both were tuned on tall stacks.
const FIRST_ITERATIONS: usize = 4;
const ITERATIONS_AFTER_DIRECT_STEP: usize = 2;
/// By judgement: it bounds the time spent on an active set that keeps changing.
const MAX_DIRECT_STEPS: usize = 12;
/// Where the direct steps fell short. Tuned on ragdolls: with none they twitch for up to 25 s, with 50 for 10.
const LAST_ITERATIONS: usize = 100;
/// In an island of this many bodies, repeated direct steps are most of the time. They then end at a residual of
/// this share of its top speed, which is none at rest, and after this many that did not gain a tenth. Tuned on
/// dominoes and ragdolls, whose sliding friction never lets the active set settle.
const FEWEST_HURRIED: usize = 5;
const MOTION_SHARE: Real = 0.02;
const MOST_IDLE_STEPS: usize = 3;
/// From this many contacts on, an island is judged to be tangled or not before it iterates, and a tangled one
/// iterates in bundles. By judgement; fewer would leave most lanes idle.
const FEWEST_BUNDLED: usize = 200;
/// An island that is too tangled for direct steps gets this many manifold visits, within the bounds on
/// iterations. By judgement: they trade the time of a large pile against its jitter.
const MANIFOLD_VISITS: usize = 8000;
const MIN_ITERATIONS: usize = 8;
const MAX_ITERATIONS: usize = 200;

#[derive(Default)]
pub struct Island<'a> {
    /// Its dynamic bodies, then copies of the ground and of the others that they touch.
    pub bodies: Vec<Body>,
    /// The index in the world of each dynamic body.
    pub members: Vec<usize>,
    pub contacts: Vec<Contact<'a>>,
    pub links: Vec<IslandJoint<'a>>,
    pub work: Work,
}

/// What an island's tick took, and left undone.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Zero if it converged.
    pub residual: Real,
    pub direct_steps: u64,
    pub position_corrections: u64,
}

impl Island<'_> {
    pub fn advance_whole(&mut self, params: &StepParams) {
        let is_hurried = self.members.len() >= FEWEST_HURRIED;
        let leeway = if is_hurried { MOTION_SHARE * self.top_speed() } else { 0.0 };
        for body in &mut self.bodies[..self.members.len()] {
            body.integrate_velocity(params);
        }
        let dynamic = self.members.len();
        if !self.links.is_empty() {
            tension::stiffen(&mut self.bodies[..dynamic], &self.links, params.dt);
        }
        let mut solver = VelocitySolver::new(&self.bodies, &self.links, params);
        self.solve_velocities(&mut solver, leeway, params);
        solver.store(&mut self.bodies, &mut self.contacts, &mut self.links);
        for body in &mut self.bodies {
            body.integrate_pose(params.dt);
        }
        self.work.position_corrections = position::solve(&mut self.bodies, &self.contacts, params);
        if !self.links.is_empty() {
            self.work.position_corrections +=
                projection::close_joints(&mut self.bodies, dynamic, &self.links, params);
        }
        let (members, others) = self.bodies.split_at_mut(dynamic);
        sleep::update(members, others, params);
    }

    fn top_speed(&self) -> Real {
        let speed = |body: &Body| body.linear.length() + body.angular.length();
        self.bodies.iter().map(speed).fold(0.0, Real::max)
    }

    /// A residual under `leeway` is lost in the motion, so direct steps need not be repeated for it.
    fn solve_velocities(&mut self, solver: &mut VelocitySolver, leeway: Real, params: &StepParams) {
        let noise = ROUNDING_EPSILONS * Real::EPSILON * self.top_speed();
        let target = TARGET_RESIDUAL + noise;
        // An iteration hardly sees the slow sway of a tall stack, so more bodies must show a smaller
        // residual to be let off without a direct step.
        let count = self.members.len() as Real;
        let strict_target = TARGET_RESIDUAL / count.powi(2) + noise / count;
        let constraints = self.contacts.len() + self.links.len();
        let iterations =
            (MANIFOLD_VISITS / constraints.max(1)).clamp(MIN_ITERATIONS, MAX_ITERATIONS);

        let plan =
            || DirectSolver::new(&self.bodies[..self.members.len()], &self.contacts, &self.links);
        let planned = (self.contacts.len() >= FEWEST_BUNDLED).then(plan);
        let residual = if let Some(None) = planned {
            bundles::solve(Level::new(), solver, self, params, (iterations, target))
        } else {
            solver.start_contacts(&self.bodies, &self.contacts, params);
            let first_residual = solver.iterate(FIRST_ITERATIONS, strict_target);
            if first_residual <= strict_target {
                return;
            }
            match planned.unwrap_or_else(plan) {
                Some(direct) => {
                    self.take_direct_steps(direct, solver, first_residual, target.max(leeway))
                }
                None => solver.iterate(iterations - FIRST_ITERATIONS, target),
            }
        };
        self.work.residual =
            if residual > leeway.max(CONVERGED_RESIDUAL + noise) { residual } else { 0.0 };
    }

    /// A direct step on a wrong active set can make things worse, so the best state is kept. Returns its
    /// residual.
    fn take_direct_steps(
        &mut self,
        mut direct: DirectSolver,
        solver: &mut VelocitySolver,
        mut best_residual: Real,
        target: Real,
    ) -> Real {
        let mut best = solver.clone();
        let mut idle_steps = 0;
        for _ in 0..MAX_DIRECT_STEPS {
            direct.step(solver);
            self.work.direct_steps += 1;
            let residual = solver.iterate(ITERATIONS_AFTER_DIRECT_STEP, target);
            idle_steps = if residual < 0.9 * best_residual { 0 } else { idle_steps + 1 };
            if residual < best_residual.max(target) {
                best_residual = residual;
                best.clone_from(solver);
            }
            let is_stuck = idle_steps == MOST_IDLE_STEPS && self.members.len() >= FEWEST_HURRIED;
            if residual <= target || is_stuck {
                break;
            }
        }
        *solver = best;
        if best_residual <= target {
            best_residual
        } else {
            solver.iterate(LAST_ITERATIONS, target)
        }
    }

    /// Its dynamic bodies, each with its index in the world.
    pub fn members_mut(&mut self) -> impl Iterator<Item = (usize, &mut Body)> {
        self.members.iter().copied().zip(&mut self.bodies)
    }

    /// Writes its dynamic bodies back to the world's, which keep their own inertias.
    pub fn store(self, bodies: &mut [Body]) {
        for (index, body) in self.members.into_iter().zip(self.bodies) {
            let inverse_inertia = bodies[index].inverse_inertia;
            bodies[index] = body;
            bodies[index].inverse_inertia = inverse_inertia;
        }
    }
}
