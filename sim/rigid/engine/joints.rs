//! A joint's conditions as rows of the solver.
//!
//! A hard condition has no bias, as a contact has none: `projection.rs` removes its error. A limit that is not reached
//! yet is speculative. Springs are implicit, and so stable at any stiffness (Catto, "Soft Constraints", GDC 2011).
//! With the stiffness k, the damping c, the error x, the wanted rate u and the time step h, their rows ask for
//!
//! ```text
//! J v + γ λ = (c u − k x) / (c + h k)        γ = 1 / (h (c + h k))
//! ```

use forge_asset::joint::DriveMode;

use super::body::Body;
use super::math::{Matrix, Real, Vector, rotation_f64, vector, vector_f64};
use super::row::{Row, Velocity};
use crate::rigid::joint::{Condition, Gradient, Joint, LimitSide, PlacedFrame, Spring};

/// What a joint carries from tick to tick.
pub struct JointState<'a> {
    pub joint: &'a Joint,
    /// For each condition.
    pub impulses: Vec<Real>,
    /// The size of their linear impulse together.
    pub load: Real,
}

/// A joint in an island.
pub struct IslandJoint<'a> {
    /// Indices into the island's bodies.
    pub bodies: [usize; 2],
    pub joint: &'a Joint,
    pub impulses: &'a mut [Real],
    pub load: &'a mut Real,
}

#[derive(Clone, Copy)]
pub struct JointRow {
    pub bodies: [usize; 2],
    pub row: Row,
    /// The least and the greatest impulse.
    pub bounds: [Real; 2],
    /// γ.
    pub softness: Real,
}

impl<'a> JointState<'a> {
    pub fn new(joint: &'a Joint) -> Self {
        Self { joint, impulses: vec![0.0; joint.conditions.len()], load: 0.0 }
    }
}

impl IslandJoint<'_> {
    /// One for each condition. `inverse_inertias` are in world space.
    pub fn velocity_rows(
        &self,
        bodies: &[Body],
        inverse_inertias: &[Matrix],
        dt: Real,
    ) -> impl Iterator<Item = JointRow> {
        self.rows(bodies, inverse_inertias).map(move |(condition, error, mut row)| {
            let is_slack = condition.side.allows(error.into());
            match condition.spring {
                Some(_) if is_slack => row.bounds = [0.0; 2],
                Some(spring) => row.soften(&spring, error, dt),
                None if is_slack => row.row.target_velocity = -error / dt,
                None => {}
            }
            row
        })
    }

    /// Each condition with its error, and its row with no target.
    pub fn rows(
        &self,
        bodies: &[Body],
        inverse_inertias: &[Matrix],
    ) -> impl Iterator<Item = (&Condition, Real, JointRow)> {
        let frames = [0, 1].map(|side| {
            let (pose, frame) = (bodies[self.bodies[side]].pose, self.joint.frames[side]);
            let turn = rotation_f64(pose.rotation);
            PlacedFrame {
                centre: vector_f64(pose.translation),
                arm: turn * frame.position,
                rotation: turn * frame.rotation,
            }
        });
        let inverse_mass: Real = self.bodies.iter().map(|&body| bodies[body].inverse_mass).sum();
        let inverse_inertias = self.bodies.map(|body| inverse_inertias[body]);
        self.joint.conditions.iter().map(move |condition| {
            let Gradient { value, direction, angular } = condition.error(&frames);
            let along = inverse_mass * direction.length_squared() as Real;
            let mut row = Row::new(vector(direction), angular.map(vector), along);
            row.weigh(inverse_inertias.each_ref());
            let bounds = match condition.side {
                LimitSide::At => [Real::NEG_INFINITY, Real::INFINITY],
                LimitSide::Above => [0.0, Real::INFINITY],
                LimitSide::Below => [Real::NEG_INFINITY, 0.0],
            };
            (condition, value as Real, JointRow { bodies: self.bodies, row, bounds, softness: 0.0 })
        })
    }

    /// Keeps the impulses of its rows for the next tick.
    pub fn store(&mut self, rows: &[JointRow]) {
        self.impulses.iter_mut().zip(rows).for_each(|(kept, it)| *kept = it.row.impulse);
        *self.load =
            rows.iter().map(|it| it.row.direction * it.row.impulse).sum::<Vector>().length();
    }
}

impl JointRow {
    fn soften(&mut self, spring: &Spring, error: Real, dt: Real) {
        let [stiffness, damping, velocity, max_force] =
            [spring.stiffness, spring.damping, spring.velocity, spring.max_force]
                .map(|it| it as Real);
        let resistance = damping + dt * stiffness;
        if resistance == 0.0 {
            self.bounds = [0.0; 2];
            return;
        }
        let per_mass = match spring.mode {
            DriveMode::Force => 1.0,
            DriveMode::Acceleration => self.row.inverse_effective_mass,
        };
        self.softness = per_mass / (dt * resistance);
        self.row.target_velocity = (damping * velocity - stiffness * error) / resistance;
        self.bounds = self.bounds.map(|bound| bound.clamp(-max_force * dt, max_force * dt));
    }

    #[inline(always)]
    pub fn pair(&self, velocities: &[Velocity]) -> [Velocity; 2] {
        [velocities[self.bodies[0]], velocities[self.bodies[1]]]
    }

    /// How much faster the row moves than it should.
    pub fn error(&self, pair: &[Velocity; 2]) -> Real {
        self.row.velocity(pair) - self.row.target_velocity + self.softness * self.row.impulse
    }

    /// Sets the accumulated impulse, as near as the bounds allow. Returns the size of the change in J v.
    #[inline(always)]
    pub fn set_impulse(&mut self, impulse: Real, velocities: &mut [Velocity]) -> Real {
        // Most rows are limits that are not reached, whose impulse stays zero.
        let impulse = impulse.max(self.bounds[0]).min(self.bounds[1]);
        if impulse == self.row.impulse {
            return 0.0;
        }
        let mut pair = self.pair(velocities);
        let change = self.row.set_impulse(impulse, &mut pair);
        [velocities[self.bodies[0]], velocities[self.bodies[1]]] = pair;
        change
    }

    /// One visit of Gauss–Seidel. Returns the residual.
    #[inline]
    pub fn solve(&mut self, velocities: &mut [Velocity]) -> Real {
        if self.row.inverse_effective_mass <= 0.0 {
            return 0.0;
        }
        let error = self.error(&self.pair(velocities));
        let change = error / (self.row.inverse_effective_mass + self.softness);
        self.set_impulse(self.row.impulse - change, velocities)
    }

    /// Whether its impulse is free to change, or is at a bound that it would leave.
    pub fn is_active(&self, pair: &[Velocity; 2]) -> bool {
        let [may_fall, may_rise] =
            [self.row.impulse > self.bounds[0], self.row.impulse < self.bounds[1]];
        (may_fall && may_rise) || if self.error(pair) > 0.0 { may_fall } else { may_rise }
    }
}
