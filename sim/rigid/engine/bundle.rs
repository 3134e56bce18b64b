//! Eight contacts that share no dynamic body, one in each lane: what `velocity.rs` and `row.rs` do to one, step for step.

use fearless_simd::prelude::*;

use super::manifold::{Impulses, MAX_POINTS};
use super::math::{Matrix, Real};
use super::row::{Row, Velocity};
use super::velocity::ContactConstraint;
use super::wide::{
    LANES, Wide, WideMatrix, WideVector, gather, gather_matrix, gather_vector, in_lane,
};

pub struct Bundle<S: Simd> {
    bodies: [[usize; LANES]; 2],
    inverse_masses: [Wide<S>; 2],
    /// The rows' directions. The twist row has none, and the normal rows share one.
    tangent_directions: [WideVector<S>; 2],
    normal: WideVector<S>,
    tangents: [WideRow<S>; 2],
    twist: WideRow<S>,
    normals: [WideRow<S>; MAX_POINTS],
    twist_radii: [Wide<S>; MAX_POINTS],
    friction: Wide<S>,
    rebounds: [[Real; MAX_POINTS]; LANES],
}

/// A [`Row`] in each lane, but for its direction.
struct WideRow<S: Simd> {
    angular_jacobians: [WideVector<S>; 2],
    angular_responses: [WideVector<S>; 2],
    inverse_effective_mass: Wide<S>,
    effective_mass: Wide<S>,
    target_velocity: Wide<S>,
    impulse: Wide<S>,
}

/// The velocities of each lane's two bodies.
struct Pair<S: Simd> {
    linear: [WideVector<S>; 2],
    angular: [WideVector<S>; 2],
    inverse_masses: [Wide<S>; 2],
}

impl<S: Simd> Bundle<S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        lanes: &[&ContactConstraint; LANES],
        velocities: &[Velocity],
        inverse_inertias: &[Matrix],
    ) -> Self {
        let bodies = [lanes.map(|it| it.bodies[0]), lanes.map(|it| it.bodies[1])];
        let inertias = &[
            gather_matrix(simd, &bodies[0].map(|body| &inverse_inertias[body])),
            gather_matrix(simd, &bodies[1].map(|body| &inverse_inertias[body])),
        ];
        let mut u = WideRow::weighed(simd, &lanes.map(|it| &it.tangents[0]), inertias);
        let mut v = WideRow::weighed(simd, &lanes.map(|it| &it.tangents[1]), inertias);
        let bound = u.inverse_effective_mass.max(v.inverse_effective_mass) + u.coupling(&v).abs();
        u.effective_mass = reciprocal_or_zero(simd, bound);
        v.effective_mass = u.effective_mass;
        Self {
            bodies,
            inverse_masses: [
                gather(simd, lanes, |it| velocities[it.bodies[0]].inverse_mass),
                gather(simd, lanes, |it| velocities[it.bodies[1]].inverse_mass),
            ],
            tangent_directions: [
                gather_vector(simd, lanes, |it| it.tangents[0].direction),
                gather_vector(simd, lanes, |it| it.tangents[1].direction),
            ],
            normal: gather_vector(simd, lanes, |it| it.normals[0].direction),
            tangents: [u, v],
            twist: WideRow::weighed(simd, &lanes.map(|it| &it.twist), inertias),
            normals: [
                WideRow::weighed(simd, &lanes.map(|it| &it.normals[0]), inertias),
                WideRow::weighed(simd, &lanes.map(|it| &it.normals[1]), inertias),
                WideRow::weighed(simd, &lanes.map(|it| &it.normals[2]), inertias),
                WideRow::weighed(simd, &lanes.map(|it| &it.normals[3]), inertias),
            ],
            twist_radii: std::array::from_fn(|point| {
                gather(simd, lanes, |it| it.twist_radii[point])
            }),
            friction: gather(simd, lanes, |it| it.friction),
            rebounds: std::array::from_fn(|lane| lanes[lane].rebounds),
        }
    }

    /// Applies last tick's impulses.
    #[inline(always)]
    pub fn warm_start(&self, simd: S, velocities: &mut [Velocity]) {
        let mut pair = self.load_pair(simd, velocities);
        for (row, direction) in self.tangents.iter().zip(self.tangent_directions) {
            row.apply(row.impulse, Some(direction), &mut pair);
        }
        self.twist.apply(self.twist.impulse, None, &mut pair);
        for row in &self.normals {
            row.apply(row.impulse, Some(self.normal), &mut pair);
        }
        self.store_pair(&pair, velocities);
    }

    #[inline(always)]
    pub fn impulses(&self, lane: usize) -> Impulses {
        let along = |axis: usize| {
            in_lane(&self.tangent_directions[axis], lane) * self.tangents[axis].impulse[lane]
        };
        Impulses {
            friction: along(0) + along(1),
            twist: self.twist.impulse[lane],
            normals: std::array::from_fn(|point| self.normals[point].impulse[lane]),
            rebounds: self.rebounds[lane],
        }
    }

    /// One visit of each contact. Returns their residuals.
    #[inline(always)]
    pub fn solve(&mut self, simd: S, velocities: &mut [Velocity]) -> Wide<S> {
        let mut pair = self.load_pair(simd, velocities);
        let friction_residual = self.solve_friction(simd, &mut pair);
        let normal_residual = self.solve_normals(simd, &mut pair);
        self.store_pair(&pair, velocities);
        friction_residual.max(normal_residual)
    }

    #[inline(always)]
    fn load_pair(&self, simd: S, velocities: &[Velocity]) -> Pair<S> {
        let first = self.bodies[0].map(|body| &velocities[body]);
        let second = self.bodies[1].map(|body| &velocities[body]);
        Pair {
            linear: [
                gather_vector(simd, &first, |it| it.linear),
                gather_vector(simd, &second, |it| it.linear),
            ],
            angular: [
                gather_vector(simd, &first, |it| it.angular),
                gather_vector(simd, &second, |it| it.angular),
            ],
            inverse_masses: self.inverse_masses,
        }
    }

    #[inline(always)]
    fn store_pair(&self, pair: &Pair<S>, velocities: &mut [Velocity]) {
        for side in 0..2 {
            for lane in 0..LANES {
                let velocity = &mut velocities[self.bodies[side][lane]];
                velocity.linear = in_lane(&pair.linear[side], lane);
                velocity.angular = in_lane(&pair.angular[side], lane);
            }
        }
    }

    #[inline(always)]
    fn solve_friction(&mut self, simd: S, pair: &mut Pair<S>) -> Wide<S> {
        let zero = Wide::splat(simd, 0.0);
        let mut load = zero;
        let mut moment = zero;
        for point in 0..MAX_POINTS {
            load += self.normals[point].impulse;
            moment += self.normals[point].impulse * self.twist_radii[point];
        }

        let [u_row, v_row] = &mut self.tangents;
        let [u_direction, v_direction] = self.tangent_directions;
        let u = u_row.impulse_against(u_row.velocity(pair.speed_along(u_direction), pair));
        let v = v_row.impulse_against(v_row.velocity(pair.speed_along(v_direction), pair));
        let length_squared = u * u + v * v;
        let limit = self.friction * load;
        let is_sliding = length_squared.simd_gt(limit * limit);
        let scale = is_sliding.select(limit / length_squared.sqrt(), Wide::splat(simd, 1.0));
        let u_residual = u_row.set_impulse(u * scale, Some(u_direction), pair);
        let v_residual = v_row.set_impulse(v * scale, Some(v_direction), pair);

        let limit = self.friction * moment;
        let twist = self.twist.impulse_against(self.twist.velocity(zero, pair));
        let twist_residual = self.twist.set_impulse(twist.min(limit).max(zero - limit), None, pair);
        u_residual.max(v_residual).max(twist_residual)
    }

    #[inline(always)]
    fn solve_normals(&mut self, simd: S, pair: &mut Pair<S>) -> Wide<S> {
        let zero = Wide::splat(simd, 0.0);
        let mut residual = zero;
        for row in &mut self.normals {
            let error = row.velocity(pair.speed_along(self.normal), pair) - row.target_velocity;
            let impulse = row.impulse_against(error).max(zero);
            residual = residual.max(row.set_impulse(impulse, Some(self.normal), pair));
        }
        residual
    }
}

impl<S: Simd> Pair<S> {
    /// d · (v₂ − v₁).
    #[inline(always)]
    fn speed_along(&self, direction: WideVector<S>) -> Wide<S> {
        direction.dot(self.linear[1] - self.linear[0])
    }
}

impl<S: Simd> WideRow<S> {
    /// New rows, after [`Row::weigh`].
    #[inline(always)]
    fn weighed(simd: S, rows: &[&Row; LANES], inverse_inertias: &[WideMatrix<S>; 2]) -> Self {
        let first = gather_vector(simd, rows, |row| row.angular_jacobians[0]);
        let second = gather_vector(simd, rows, |row| row.angular_jacobians[1]);
        let responses = [first.through(inverse_inertias[0]), second.through(inverse_inertias[1])];
        let k = gather(simd, rows, |row| row.inverse_effective_mass)
            + responses[0].dot(first)
            + responses[1].dot(second);
        Self {
            angular_jacobians: [first, second],
            angular_responses: responses,
            inverse_effective_mass: k,
            effective_mass: reciprocal_or_zero(simd, k),
            target_velocity: gather(simd, rows, |row| row.target_velocity),
            impulse: gather(simd, rows, |row| row.impulse),
        }
    }

    #[inline(always)]
    fn coupling(&self, other: &Self) -> Wide<S> {
        self.angular_responses[0].dot(other.angular_jacobians[0])
            + self.angular_responses[1].dot(other.angular_jacobians[1])
    }

    /// J v, given its linear part.
    #[inline(always)]
    fn velocity(&self, linear_part: Wide<S>, pair: &Pair<S>) -> Wide<S> {
        linear_part + self.angular_jacobians[1].dot(pair.angular[1])
            - self.angular_jacobians[0].dot(pair.angular[0])
    }

    /// The accumulated impulse that would remove this error from J v.
    #[inline(always)]
    fn impulse_against(&self, error: Wide<S>) -> Wide<S> {
        self.impulse - self.effective_mass * error
    }

    #[inline(always)]
    fn set_impulse(
        &mut self,
        impulse: Wide<S>,
        direction: Option<WideVector<S>>,
        pair: &mut Pair<S>,
    ) -> Wide<S> {
        let change = impulse - self.impulse;
        self.impulse = impulse;
        self.apply(change, direction, pair);
        change.abs() * self.inverse_effective_mass
    }

    #[inline(always)]
    fn apply(&self, impulse: Wide<S>, direction: Option<WideVector<S>>, pair: &mut Pair<S>) {
        if let Some(direction) = direction {
            pair.linear[0] = pair.linear[0] - direction * (impulse * pair.inverse_masses[0]);
            pair.linear[1] = pair.linear[1] + direction * (impulse * pair.inverse_masses[1]);
        }
        pair.angular[0] = pair.angular[0] - self.angular_responses[0] * impulse;
        pair.angular[1] = pair.angular[1] + self.angular_responses[1] * impulse;
    }
}

#[inline(always)]
fn reciprocal_or_zero<S: Simd>(simd: S, value: Wide<S>) -> Wide<S> {
    let zero = Wide::splat(simd, 0.0);
    value.simd_gt(zero).select(Wide::splat(simd, 1.0) / value, zero)
}
