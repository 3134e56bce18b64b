//! The iterations of `velocity.rs`, eight contacts at a time.
//!
//! The usual way to this is to colour the contact graph, which changes the order of Gauss–Seidel. Here it is level
//! scheduling (Saad, Iterative Methods for Sparse Linear Systems, 11.6): a contact joins the first bundle with room
//! that comes after every earlier contact of its two bodies. So each body meets its contacts in the scalar order,
//! and ends with the same velocity. A test holds the two to that.

use super::manifold::MAX_POINTS;
use super::math::Real;
use super::row::{Row, Velocity};
use super::velocity::{ContactConstraint, VelocitySolver};
use super::wide::{LANES, Wide, WideVector};

/// As [`VelocitySolver::iterate`].
pub fn iterate(solver: &mut VelocitySolver, max_iterations: usize, target: Real) -> Real {
    let VelocitySolver { velocities, constraints, joint_rows } = solver;
    let schedule = schedule(constraints, velocities.len());
    // Lanes without a contact act on a body of their own.
    let idle = velocities.len();
    velocities.push(Velocity::default());
    let mut bundles =
        vec![Bundle { bodies: [[idle; LANES]; 2], ..Bundle::default() }; schedule.len()];
    for (bundle, members) in bundles.iter_mut().zip(&schedule) {
        for (lane, &index) in members.iter().enumerate() {
            bundle.load(lane, &constraints[index], velocities);
        }
    }

    let mut residual = 0.0;
    for _ in 0..max_iterations {
        residual = joint_rows.iter_mut().fold(0.0, |worst, row| row.solve(velocities).max(worst));
        residual = residual.max(sweep(&mut bundles, velocities));
        if residual <= target {
            break;
        }
    }

    velocities.pop();
    for (bundle, members) in bundles.iter().zip(&schedule) {
        for (lane, &index) in members.iter().enumerate() {
            bundle.store_impulses(lane, &mut constraints[index]);
        }
    }
    residual
}

type Members = smallvec::SmallVec<[usize; LANES]>;

fn schedule(constraints: &[ContactConstraint], bodies: usize) -> Vec<Members> {
    let mut bundles: Vec<Members> = Vec::new();
    // For each body, the first bundle that it may enter. For each full bundle, a later one to try.
    let mut earliest = vec![0; bodies];
    let mut onward: Vec<usize> = Vec::new();
    for (index, ContactConstraint { bodies: [first, second], .. }) in constraints.iter().enumerate()
    {
        let start: usize = earliest[*first].max(earliest[*second]);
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
        earliest[*first] = place + 1;
        earliest[*second] = place + 1;
    }
    bundles
}

fn sweep(bundles: &mut [Bundle], velocities: &mut [Velocity]) -> Real {
    let mut residuals = Wide::ZERO;
    for bundle in bundles {
        let mut pair = Pair { inverse_masses: bundle.inverse_masses, ..Pair::default() };
        for side in 0..2 {
            for lane in 0..LANES {
                let velocity = &velocities[bundle.bodies[side][lane]];
                pair.linear[side].set_lane(lane, velocity.linear);
                pair.angular[side].set_lane(lane, velocity.angular);
            }
        }
        residuals = residuals.fast_max(bundle.solve(&mut pair));
        for side in 0..2 {
            for lane in 0..LANES {
                let velocity = &mut velocities[bundle.bodies[side][lane]];
                velocity.linear = pair.linear[side].lane(lane);
                velocity.angular = pair.angular[side].lane(lane);
            }
        }
    }
    residuals.to_array().into_iter().fold(0.0, Real::max)
}

/// A [`ContactConstraint`] in each lane.
#[derive(Clone, Copy, Default)]
struct Bundle {
    bodies: [[usize; LANES]; 2],
    inverse_masses: [Wide; 2],
    tangents: [WideRow; 2],
    twist: WideRow,
    normals: [WideRow; MAX_POINTS],
    twist_radii: [Wide; MAX_POINTS],
    friction: Wide,
}

/// A [`Row`] in each lane.
#[derive(Clone, Copy, Default)]
struct WideRow {
    direction: WideVector,
    angular_jacobians: [WideVector; 2],
    angular_responses: [WideVector; 2],
    inverse_effective_mass: Wide,
    effective_mass: Wide,
    target_velocity: Wide,
    impulse: Wide,
}

#[derive(Default)]
struct Pair {
    linear: [WideVector; 2],
    angular: [WideVector; 2],
    inverse_masses: [Wide; 2],
}

impl Bundle {
    fn load(&mut self, lane: usize, constraint: &ContactConstraint, velocities: &[Velocity]) {
        for side in 0..2 {
            self.bodies[side][lane] = constraint.bodies[side];
            self.inverse_masses[side].as_mut_array()[lane] =
                velocities[constraint.bodies[side]].inverse_mass;
            self.tangents[side].load(lane, &constraint.tangents[side]);
        }
        self.twist.load(lane, &constraint.twist);
        for point in 0..MAX_POINTS {
            self.normals[point].load(lane, &constraint.normals[point]);
            self.twist_radii[point].as_mut_array()[lane] = constraint.twist_radii[point];
        }
        self.friction.as_mut_array()[lane] = constraint.friction;
    }

    fn store_impulses(&self, lane: usize, constraint: &mut ContactConstraint) {
        let ContactConstraint { tangents, twist, normals, .. } = constraint;
        twist.impulse = self.twist.impulse.as_array()[lane];
        tangents
            .iter_mut()
            .zip(&self.tangents)
            .for_each(|(row, wide)| row.impulse = wide.impulse.as_array()[lane]);
        normals
            .iter_mut()
            .zip(&self.normals)
            .for_each(|(row, wide)| row.impulse = wide.impulse.as_array()[lane]);
    }

    #[inline(always)]
    fn solve(&mut self, pair: &mut Pair) -> Wide {
        let mut load = Wide::ZERO;
        let mut moment = Wide::ZERO;
        for point in 0..MAX_POINTS {
            load += self.normals[point].impulse;
            moment += self.normals[point].impulse * self.twist_radii[point];
        }

        let u = self.tangents[0].sticking_impulse(pair);
        let v = self.tangents[1].sticking_impulse(pair);
        let length_squared = u * u + v * v;
        let limit = self.friction * load;
        let scale =
            length_squared.simd_gt(limit * limit).select(limit / length_squared.sqrt(), Wide::ONE);
        let mut residual = self.tangents[0].set_impulse(u * scale, pair);
        residual = residual.fast_max(self.tangents[1].set_impulse(v * scale, pair));

        let limit = self.friction * moment;
        let twist = self.twist.sticking_impulse(pair).fast_min(limit).fast_max(Wide::ZERO - limit);
        residual = residual.fast_max(self.twist.set_impulse(twist, pair));

        for row in &mut self.normals {
            let error = row.velocity(pair) - row.target_velocity;
            let impulse = (row.impulse - row.effective_mass * error).fast_max(Wide::ZERO);
            residual = residual.fast_max(row.set_impulse(impulse, pair));
        }
        residual
    }
}

impl WideRow {
    #[inline(always)]
    fn load(&mut self, lane: usize, row: &Row) {
        self.direction.set_lane(lane, row.direction);
        for side in 0..2 {
            self.angular_jacobians[side].set_lane(lane, row.angular_jacobians[side]);
            self.angular_responses[side].set_lane(lane, row.angular_responses[side]);
        }
        self.inverse_effective_mass.as_mut_array()[lane] = row.inverse_effective_mass;
        self.effective_mass.as_mut_array()[lane] = row.effective_mass;
        self.target_velocity.as_mut_array()[lane] = row.target_velocity;
        self.impulse.as_mut_array()[lane] = row.impulse;
    }

    #[inline(always)]
    fn velocity(&self, pair: &Pair) -> Wide {
        WideVector::dot(self.direction, pair.linear[1] - pair.linear[0])
            + WideVector::dot(self.angular_jacobians[1], pair.angular[1])
            - WideVector::dot(self.angular_jacobians[0], pair.angular[0])
    }

    #[inline(always)]
    fn sticking_impulse(&self, pair: &Pair) -> Wide {
        self.impulse - self.effective_mass * self.velocity(pair)
    }

    #[inline(always)]
    fn set_impulse(&mut self, impulse: Wide, pair: &mut Pair) -> Wide {
        let change = impulse - self.impulse;
        self.impulse = impulse;
        pair.linear[0] = pair.linear[0] - self.direction * (change * pair.inverse_masses[0]);
        pair.angular[0] = pair.angular[0] - self.angular_responses[0] * change;
        pair.linear[1] = pair.linear[1] + self.direction * (change * pair.inverse_masses[1]);
        pair.angular[1] = pair.angular[1] + self.angular_responses[1] * change;
        change.abs() * self.inverse_effective_mass
    }
}
