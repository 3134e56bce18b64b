//! One scalar velocity constraint between two bodies: a row J of the Jacobian.
//!
//! With a direction d, and for each body an angular part a (r × d for a point with the arm r):
//!
//! ```text
//! J = [−d  −a₁  d  a₂]        J v = d · (v₂ − v₁) + a₂ · ω₂ − a₁ · ω₁
//! K = J M⁻¹ Jᵀ                an impulse λ changes v by M⁻¹ Jᵀ λ
//! ```

use super::body::Body;
use super::math::{Matrix, Real, Vector};

/// What the velocity solver keeps of a body.
#[derive(Clone, Copy, Default)]
pub struct Velocity {
    pub linear: Vector,
    pub angular: Vector,
    pub inverse_mass: Real,
}

impl Velocity {
    pub fn of(&Body { linear, angular, inverse_mass, .. }: &Body) -> Self {
        Self { linear, angular, inverse_mass }
    }

    pub fn at_rest(body: &Body) -> Self {
        Self { linear: Vector::ZERO, angular: Vector::ZERO, inverse_mass: body.inverse_mass }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// d. Zero for twist friction.
    pub direction: Vector,
    /// a, for each body.
    pub angular_jacobians: [Vector; 2],
    /// I⁻¹ a, for each body: the angular velocity that a unit impulse gives it.
    pub angular_responses: [Vector; 2],
    /// K.
    pub inverse_effective_mass: Real,
    /// 1 / K, or zero if nothing can move along the row.
    pub effective_mass: Real,
    /// The least J v that is allowed, for a normal row. Zero for friction.
    pub target_velocity: Real,
    /// λ, accumulated over the tick.
    pub impulse: Real,
}

impl Row {
    /// `inverse_mass` is the sum of both bodies', or zero if `direction` is. It is all of K until [`Self::weigh`].
    #[inline(always)]
    pub fn new(direction: Vector, angular_jacobians: [Vector; 2], inverse_mass: Real) -> Self {
        Self {
            direction,
            angular_jacobians,
            inverse_effective_mass: inverse_mass,
            ..Self::default()
        }
    }

    /// Completes a new row with its bodies' inverse inertias, in world space.
    #[inline(always)]
    pub fn weigh(&mut self, inverse_inertias: [&Matrix; 2]) {
        let [first, second] = self.angular_jacobians;
        let responses = [*inverse_inertias[0] * first, *inverse_inertias[1] * second];
        let k = self.inverse_effective_mass + responses[0].dot(first) + responses[1].dot(second);
        self.angular_responses = responses;
        self.inverse_effective_mass = k;
        self.effective_mass = if k > 0.0 { k.recip() } else { 0.0 };
    }

    /// J M⁻¹ Jᵀ between this row and one whose direction is at right angles to it.
    pub fn coupling(&self, other: &Self) -> Real {
        self.angular_responses[0].dot(other.angular_jacobians[0])
            + self.angular_responses[1].dot(other.angular_jacobians[1])
    }

    /// J v.
    #[inline(always)]
    pub fn velocity(&self, [first, second]: &[Velocity; 2]) -> Real {
        self.direction.dot(second.linear - first.linear)
            + self.angular_jacobians[1].dot(second.angular)
            - self.angular_jacobians[0].dot(first.angular)
    }

    /// The accumulated impulse at which J v would be zero.
    #[inline(always)]
    pub fn sticking_impulse(&self, pair: &[Velocity; 2]) -> Real {
        self.impulse - self.effective_mass * self.velocity(pair)
    }

    /// Sets the accumulated impulse, and applies the difference. Returns the size of the change
    /// in J v.
    #[inline(always)]
    pub fn set_impulse(&mut self, impulse: Real, pair: &mut [Velocity; 2]) -> Real {
        let change = impulse - self.impulse;
        self.impulse = impulse;
        self.apply(change, pair);
        change.abs() * self.inverse_effective_mass
    }

    /// v ← v + M⁻¹ Jᵀ λ.
    #[inline(always)]
    pub fn apply(&self, impulse: Real, [first, second]: &mut [Velocity; 2]) {
        first.linear -= self.direction * (impulse * first.inverse_mass);
        first.angular -= self.angular_responses[0] * impulse;
        second.linear += self.direction * (impulse * second.inverse_mass);
        second.angular += self.angular_responses[1] * impulse;
    }
}
