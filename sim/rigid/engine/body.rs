//! One body's state, and how it moves when nothing touches it: semi-implicit (symplectic) Euler.
//!
//! ```text
//! v ← (v + g h) / (1 + c h)        ω ← ω / (1 + c h) − I⁻¹ (ω × I ω) h
//! x ← x + v h                      q ← exp(ω h / 2) q
//! ```
//!
//! Here h is the time step, c the damping and I the inertia tensor. Contacts change v and ω between the
//! two lines. The gyroscopic term is explicit, which would add energy, so ω is then scaled back to the
//! kinetic energy that it had.

use forge_asset::physics::BodyKind;
use glam::DMat3;

use super::math::{Matrix, Pose, Real, Rotation, Vector, matrix, pose, vector};
use super::params::StepParams;
use crate::rigid::scene::BodySpec;

/// No scene means a body to be this fast or this far away, in SI units. Its square is finite in f32.
const BLOWN_UP: Real = 1e9;
/// An inertia that is this near to a multiple of the identity, relatively, has no gyroscopic term. It is
/// about eight roundings of an f32.
const ISOTROPY_TOLERANCE: f64 = 1e-6;
/// An inverse inertia with a smaller relative determinant has a locked axis, and cannot be inverted. By
/// judgement: well above the rounding of an f64.
const SINGULAR_DETERMINANT: f64 = 1e-12;
/// As a share of the arm. By judgement.
const LEAST_LEVER: Real = 0.01;

#[derive(Clone, Copy)]
pub struct Body {
    pub kind: BodyKind,
    /// About the centre of mass.
    pub pose: Pose,
    /// The velocities, in world space.
    pub linear: Vector,
    pub angular: Vector,
    pub inverse_mass: Real,
    /// In the body's axes.
    pub inverse_inertia: Matrix,
    /// The inertia, where it is not the same about all axes and no axis is locked.
    gyroscopic_inertia: Option<Matrix>,
    gravity_factor: Real,
    /// For how many seconds it has hardly moved.
    pub sleep_timer: Real,
    pub is_asleep: bool,
}

impl Body {
    pub fn new(spec: &BodySpec) -> Self {
        Self {
            kind: spec.kind,
            pose: pose(spec.start.position, spec.start.rotation),
            linear: vector(spec.start.linear),
            angular: vector(spec.start.angular),
            inverse_mass: spec.inverse_mass as Real,
            inverse_inertia: matrix(spec.inverse_inertia),
            gyroscopic_inertia: gyroscopic_inertia(spec.inverse_inertia).map(matrix),
            gravity_factor: spec.gravity_factor as Real,
            sleep_timer: 0.0,
            is_asleep: false,
        }
    }

    /// A copy that nothing can move. One that is not dynamic stays as it is.
    pub fn held_fixed(mut self) -> Self {
        if self.is_dynamic() {
            self.kind = BodyKind::Static;
            [self.linear, self.angular] = [Vector::ZERO; 2];
            self.inverse_mass = 0.0;
            self.inverse_inertia = Matrix::ZERO;
            self.gravity_factor = 0.0;
        }
        self
    }

    pub fn is_dynamic(&self) -> bool {
        self.kind == BodyKind::Dynamic
    }

    pub fn is_moving(&self) -> bool {
        if self.is_dynamic() {
            !self.is_asleep
        } else {
            self.linear != Vector::ZERO || self.angular != Vector::ZERO
        }
    }

    pub fn has_blown_up(&self) -> bool {
        let is_sane = |v: &Vector| v.length_squared() < BLOWN_UP * BLOWN_UP;
        let vectors = [self.pose.translation, self.linear, self.angular];
        !(vectors.iter().all(is_sane) && self.pose.rotation.is_finite())
    }

    /// R I⁻¹ Rᵀ.
    pub fn world_inverse_inertia(&self) -> Matrix {
        let rotation = Matrix::from_quat(self.pose.rotation);
        rotation * self.inverse_inertia * rotation.transpose()
    }

    /// r × d: the angular part of a Jacobian. A body of infinite mass would have to spin wildly to yield to
    /// a push that passes next to its centre, so it does not.
    #[inline(always)]
    pub fn lever(&self, arm: Vector, direction: Vector) -> Vector {
        let lever = arm.cross(direction);
        let is_pinned = self.inverse_mass == 0.0 && self.is_dynamic();
        if is_pinned && lever.length() < LEAST_LEVER * arm.length() { Vector::ZERO } else { lever }
    }

    pub fn acceleration(&self, params: &StepParams) -> Vector {
        params.gravity * self.gravity_factor
    }

    pub fn integrate_velocity(&mut self, params: &StepParams) {
        let damping_factor = 1.0 / (1.0 + params.dt * params.settings.damping as Real);
        self.linear = (self.linear + self.acceleration(params) * params.dt) * damping_factor;
        self.angular *= damping_factor;
        if let Some(inertia) = self.gyroscopic_inertia {
            self.apply_gyroscopic_torque(inertia, params.dt);
        }
    }

    /// One explicit step of Euler's equations, in the body's axes, at constant energy.
    fn apply_gyroscopic_torque(&mut self, inertia: Matrix, dt: Real) {
        let before = self.pose.rotation.inverse() * self.angular;
        let after = before - self.inverse_inertia * before.cross(inertia * before) * dt;
        let energy_ratio = before.dot(inertia * before) / after.dot(inertia * after);
        if energy_ratio.is_normal() {
            self.angular += self.pose.rotation * (after * energy_ratio.sqrt() - before);
        }
    }

    pub fn integrate_pose(&mut self, dt: Real) {
        self.pose.translation += self.linear * dt;
        if self.angular != Vector::ZERO {
            let step = Rotation::from_scaled_axis(self.angular * dt);
            self.pose.rotation = (step * self.pose.rotation).normalize();
        }
    }

    /// For the position solver: x ← x + Δx, and to first order q ← q + ½ Δθ q. A part that would not
    /// change keeps its bits.
    pub fn displace(&mut self, translation: Vector, rotation: Vector) {
        if translation != Vector::ZERO {
            self.pose.translation += translation;
        }
        if rotation != Vector::ZERO {
            let half = rotation * 0.5;
            let step = Rotation::from_xyzw(half.x, half.y, half.z, 0.0) * self.pose.rotation;
            self.pose.rotation = (self.pose.rotation + step).normalize();
        }
    }
}

fn gyroscopic_inertia(inverse: DMat3) -> Option<DMat3> {
    let size = inverse.x_axis.length();
    let is_isotropic = inverse.abs_diff_eq(DMat3::IDENTITY * size, ISOTROPY_TOLERANCE * size);
    let is_invertible = inverse.determinant() > SINGULAR_DETERMINANT * size * size * size;
    (is_invertible && !is_isotropic).then(|| inverse.inverse())
}
