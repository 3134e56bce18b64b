//! The direct step: an active-set method that solves an island's constraints together, where Gauss–Seidel
//! would take hundreds of iterations.
//!
//! In and out: the velocities and impulses of a [`VelocitySolver`]. The active rows are the normals
//! that are loaded, touch or close too fast, and the friction that sticks; sliding friction keeps
//! its impulse. With M the masses, J the active rows, r their velocity errors and D a large
//! multiple of each row's effective mass, it solves in f64
//!
//! ```text
//! (M + Jᵀ D J) Δv = −Jᵀ D r        Δλ = −D (r + J Δv)
//! ```
//!
//! This is one iteration of the augmented Lagrangian method (Nocedal and Wright, Numerical Optimization,
//! chapter 17) on r + J Δv = 0. Unlike J M⁻¹ Jᵀ, the matrix is positive definite however redundant the
//! contacts are. A normal whose impulse comes out negative is released, and the rest are solved again.
//! A joint's rows are active too, with their softness added to 1 / D, and are released at their own bounds.
//!
//! The system is written in the variables u of Δv = S u with S Sᵀ = M⁻¹, where M is the identity and
//! locked axes vanish. It is solved by envelope Cholesky, with the bodies in reverse Cuthill–McKee order.

use forge_geometry::principal_axes;
use glam::{DMat3, DVec3};

use super::body::Body;
use super::joints::IslandJoint;
use super::manifold::Contact;
use super::math::{Real, matrix_f64, rotation_f64, vector, vector_f64};
use super::row::{Row, Velocity};
use super::velocity::{ContactConstraint, RowKind, VelocitySolver};
use crate::rigid::cholesky::{Column, DOF, EnvelopeMatrix, add_scaled, dot};
use crate::rigid::ordering::EnvelopeOrdering;

/// D, in effective masses. A lone row keeps 1 / (1 + D) of its error, and the factorisation loses about
/// seven of an f64's sixteen digits. Tuned to hold a stack of 100 cubes, and a mass ratio of 10,000.
const PENALTY: f64 = 1e7;
/// The most solves in a step. By judgement: the iterations that follow clamp what still pulls.
const MAX_ACTIVE_SET_ROUNDS: usize = 8;
/// The most that a factorisation may cost, in the units of [`EnvelopeOrdering::cost`]. A stack costs 4 a
/// body, so it passes at any height; the base is by judgement, and lets 22 bodies all touch each other.
const BASE_COST: usize = 4000;
const COST_PER_BODY: usize = 6;
/// Joints stretch without a direct step, so each buys this much more. By judgement: it lets a ragdoll lie in a heap.
const COST_PER_JOINT: usize = 100;
/// An island with more contacts than its budget over this is given up before it is ordered. By judgement.
const COST_PER_CONTACT: usize = 3;
/// Friction sticks if it is under this share of its limit, so that a clamped impulse is never taken for a
/// free one. By judgement: 1%, which is 2% in the square.
const STICKING_SHARE: Real = 0.99;
const STICKING_SHARE_SQUARED: Real = 0.98;

pub struct DirectSolver {
    /// For each dynamic body.
    blocks: Vec<MassBlock>,
    matrix: EnvelopeMatrix,
}

/// One body's block of S.
struct MassBlock {
    /// The body's row and column in the matrix.
    place: usize,
    linear: f64,
    angular: DMat3,
}

/// One active row.
struct Equation {
    place: RowPlace,
    /// The row of J S, for each of its bodies that is dynamic.
    jacobian: [Option<JacobianBlock>; 2],
    /// Its entries of D and r.
    penalty: f64,
    error: f64,
    /// λ before the step.
    impulse: f64,
    /// The least and the greatest λ.
    bounds: [f64; 2],
    /// The bound at which it has left the active set.
    released_at: Option<f64>,
}

/// Where a row is in the [`VelocitySolver`].
#[derive(Clone, Copy)]
enum RowPlace {
    Contact(usize, RowKind),
    Joint(usize),
}

struct JacobianBlock {
    place: usize,
    entries: Column,
}

impl DirectSolver {
    /// `None` if the island is too tangled for its matrix to be narrow.
    pub fn new(dynamic: &[Body], contacts: &[Contact], links: &[IslandJoint]) -> Option<Self> {
        let pairs = contacts.iter().map(|it| it.bodies).chain(links.iter().map(|it| it.bodies));
        let edges = pairs.filter(|pair| pair[0].max(pair[1]) < dynamic.len());
        let budget = BASE_COST + COST_PER_BODY * dynamic.len() + COST_PER_JOINT * links.len();
        let mut edges = Vec::from_iter(edges.map(|[a, b]| [a.min(b), a.max(b)]));
        if edges.len() > budget / COST_PER_CONTACT {
            return None;
        }
        edges.sort_unstable();
        edges.dedup();
        // No ordering can do better than to make all rows equally wide, with no gap in any.
        if (edges.len() + dynamic.len()).pow(2) > budget * dynamic.len() {
            return None;
        }
        let ordering = EnvelopeOrdering::reverse_cuthill_mckee(dynamic.len(), edges.into_iter());
        if ordering.cost() > budget {
            return None;
        }
        let block = |(body, place): (&Body, &usize)| MassBlock::new(body, *place);
        Some(Self {
            blocks: dynamic.iter().zip(&ordering.places).map(block).collect(),
            matrix: EnvelopeMatrix::new(ordering.first_columns),
        })
    }

    /// Changes nothing if the factorisation fails.
    pub fn step(&mut self, solver: &mut VelocitySolver) {
        let mut equations = self.active_set(solver);
        let mut solution = vec![[0.0; DOF]; self.blocks.len()];
        for round in 1..=MAX_ACTIVE_SET_ROUNDS {
            self.assemble(&equations, &mut solution);
            if !self.matrix.solve(&mut solution) {
                return;
            }
            if round == MAX_ACTIVE_SET_ROUNDS || !release_bounded(&mut equations, &solution) {
                break;
            }
        }
        self.apply(&equations, &solution, solver);
    }

    fn active_set(&self, solver: &VelocitySolver) -> Vec<Equation> {
        let mut equations =
            Vec::with_capacity(solver.joint_rows.len() + 4 * solver.constraints.len());
        let mut add = |place,
                       bodies: [usize; 2],
                       row: &Row,
                       error: Real,
                       bounds: [Real; 2],
                       softness: Real| {
            let block = |side: usize, sign: f64| {
                Some(self.blocks.get(bodies[side])?.jacobian(row, side, sign))
            };
            if row.inverse_effective_mass > 0.0 {
                equations.push(Equation {
                    place,
                    jacobian: [block(0, -1.0), block(1, 1.0)],
                    penalty: PENALTY
                        / (f64::from(row.inverse_effective_mass) + PENALTY * f64::from(softness)),
                    error: error.into(),
                    impulse: row.impulse.into(),
                    bounds: bounds.map(f64::from),
                    released_at: None,
                });
            }
        };
        for (index, constraint) in solver.constraints.iter().enumerate() {
            let pair = constraint.bodies.map(|body| solver.velocities[body]);
            for_each_active_row(constraint, &pair, |kind, row| {
                let least =
                    if matches!(kind, RowKind::Normal(_)) { 0.0 } else { Real::NEG_INFINITY };
                let error = row.velocity(&pair) - row.target_velocity;
                add(
                    RowPlace::Contact(index, kind),
                    constraint.bodies,
                    row,
                    error,
                    [least, Real::INFINITY],
                    0.0,
                );
            });
        }
        for (index, it) in solver.joint_rows.iter().enumerate() {
            let pair = it.pair(&solver.velocities);
            if it.is_active(&pair) {
                add(
                    RowPlace::Joint(index),
                    it.bodies,
                    &it.row,
                    it.error(&pair),
                    it.bounds,
                    it.softness,
                );
            }
        }
        equations
    }

    /// Fills in the matrix 1 + (J S)ᵀ D (J S), and the right-hand side.
    fn assemble(&mut self, equations: &[Equation], right_side: &mut [Column]) {
        self.matrix.set_identity();
        right_side.fill([0.0; DOF]);
        for equation in equations {
            if let Some(bound) = equation.released_at {
                equation.add_to_vector(bound - equation.impulse, right_side);
            } else {
                equation.add_to_vector(-equation.penalty * equation.error, right_side);
                equation.add_to_matrix(&mut self.matrix);
            }
        }
    }

    fn apply(&self, equations: &[Equation], solution: &[Column], solver: &mut VelocitySolver) {
        for equation in equations {
            let row = match equation.place {
                RowPlace::Contact(index, kind) => solver.constraints[index].row_mut(kind),
                RowPlace::Joint(index) => &mut solver.joint_rows[index].row,
            };
            row.impulse = equation.impulse_after(solution) as Real;
        }
        for (velocity, block) in solver.velocities.iter_mut().zip(&self.blocks) {
            let (linear, angular) = solution[block.place].split_at(3);
            velocity.linear += vector(DVec3::from_slice(linear) * block.linear);
            velocity.angular += vector(block.angular * DVec3::from_slice(angular));
        }
    }
}

fn for_each_active_row(
    constraint: &ContactConstraint,
    pair: &[Velocity; 2],
    mut visit: impl FnMut(RowKind, &Row),
) {
    let limits = constraint.friction_limits();
    let [u, v] = &constraint.tangents;
    let friction_squared = u.impulse * u.impulse + v.impulse * v.impulse;
    if friction_squared < STICKING_SHARE_SQUARED * limits.tangent * limits.tangent {
        visit(RowKind::Tangent(0), u);
        visit(RowKind::Tangent(1), v);
    }
    if constraint.twist.impulse.abs() < STICKING_SHARE * limits.twist {
        visit(RowKind::Twist, &constraint.twist);
    }
    for (index, row) in constraint.normals().iter().enumerate() {
        // A point that touches, or is about to, is tried too, and released if it would have to pull.
        let is_loaded = row.impulse > 0.0;
        let is_touching = row.target_velocity == 0.0;
        if is_loaded || is_touching || row.velocity(pair) < row.target_velocity {
            visit(RowKind::Normal(index), row);
        }
    }
}

/// Releases the rows whose impulses would pass a bound, such as normals that would pull. False if there are none.
fn release_bounded(equations: &mut [Equation], solution: &[Column]) -> bool {
    let mut has_released = false;
    for equation in equations {
        let impulse = equation.impulse_after(solution);
        let [least, most] = equation.bounds;
        if impulse < least || impulse > most {
            equation.released_at = Some(impulse.clamp(least, most));
            has_released = true;
        }
    }
    has_released
}

impl MassBlock {
    fn new(body: &Body, place: usize) -> Self {
        let (inverse_moments, axes) = principal_axes(matrix_f64(body.inverse_inertia));
        let world_axes = DMat3::from_quat(rotation_f64(body.pose.rotation)) * axes;
        let roots = inverse_moments.map(|inverse| inverse.max(0.0).sqrt());
        Self {
            place,
            linear: f64::from(body.inverse_mass).sqrt(),
            angular: world_axes * DMat3::from_diagonal(roots),
        }
    }

    /// This body's part of J S, where it is on the given `side` of the row.
    fn jacobian(&self, row: &Row, side: usize, sign: f64) -> JacobianBlock {
        let linear = vector_f64(row.direction) * self.linear * sign;
        let angular = self.angular.transpose() * vector_f64(row.angular_jacobians[side]) * sign;
        let entries = [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z];
        JacobianBlock { place: self.place, entries }
    }
}

impl Equation {
    fn blocks(&self) -> impl Iterator<Item = &JacobianBlock> {
        self.jacobian.iter().flatten()
    }

    /// Adds (J S)ᵀ times `impulse`.
    fn add_to_vector(&self, impulse: f64, vector: &mut [Column]) {
        for block in self.blocks() {
            add_scaled(&mut vector[block.place], &block.entries, impulse);
        }
    }

    /// Adds the lower triangle of (J S)ᵀ D (J S).
    fn add_to_matrix(&self, matrix: &mut EnvelopeMatrix) {
        for rows in self.blocks() {
            for columns in self.blocks().filter(|it| it.place <= rows.place) {
                matrix.add_product(
                    [rows.place, columns.place],
                    &rows.entries,
                    &columns.entries,
                    self.penalty,
                );
            }
        }
    }

    /// λ + Δλ.
    fn impulse_after(&self, solution: &[Column]) -> f64 {
        if let Some(bound) = self.released_at {
            return bound;
        }
        let velocity_change: f64 =
            self.blocks().map(|it| dot(&it.entries, &solution[it.place])).sum();
        self.impulse - self.penalty * (self.error + velocity_change)
    }
}
