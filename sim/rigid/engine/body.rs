//! One body's state, and how it moves when nothing touches it.

use forge_asset::physics::BodyKind;

use super::{Matrix, Pose, Real, Rotation, Tuning, Vector, pose, vector};
use crate::rigid::BodySpec;

/// No scene means a body to be this fast or this far away, in SI units.
const BLOWN_UP: Real = 1e9;

#[derive(Clone, Copy)]
pub struct Body {
    pub kind: BodyKind,
    /// About the centre of mass.
    pub pose: Pose,
    pub linear: Vector,
    pub angular: Vector,
    pub inverse_mass: Real,
    /// In the body's axes.
    pub inverse_inertia: Matrix,
    /// Where it is not the same about all axes, and no axis is locked.
    uneven_inertia: Option<Matrix>,
    gravity_factor: Real,
    /// For how many seconds it has hardly moved.
    pub rested: Real,
    pub is_asleep: bool,
}

impl Body {
    pub fn new(spec: &BodySpec) -> Self {
        let narrow = |m: glam::DMat3| {
            Matrix::from_cols(vector(m.x_axis), vector(m.y_axis), vector(m.z_axis))
        };
        let (inverse, size) = (spec.inverse_inertia, spec.inverse_inertia.x_axis.length());
        let is_even = inverse.abs_diff_eq(glam::DMat3::IDENTITY * size, 1e-6 * size);
        let is_free = inverse.determinant() > 1e-12 * size * size * size;
        Self {
            kind: spec.kind,
            pose: pose(spec.start.position, spec.start.rotation),
            linear: vector(spec.start.linear),
            angular: vector(spec.start.angular),
            inverse_mass: spec.inverse_mass as Real,
            inverse_inertia: narrow(inverse),
            uneven_inertia: (is_free && !is_even).then(|| narrow(inverse.inverse())),
            gravity_factor: spec.gravity_factor as Real,
            rested: 0.0,
            is_asleep: false,
        }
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
        !([self.pose.translation, self.linear, self.angular].iter().all(is_sane)
            && self.pose.rotation.is_finite())
    }

    pub fn world_inverse_inertia(&self) -> Matrix {
        let turn = Matrix::from_quat(self.pose.rotation);
        turn * self.inverse_inertia * turn.transpose()
    }

    pub fn acceleration(&self, tuning: &Tuning) -> Vector {
        tuning.gravity * self.gravity_factor
    }

    pub fn integrate_velocity(&mut self, tuning: &Tuning) {
        let kept = 1.0 / (1.0 + tuning.dt * tuning.settings.damping as Real);
        self.linear = (self.linear + self.acceleration(tuning) * tuning.dt) * kept;
        self.angular *= kept;
        if let Some(inertia) = self.uneven_inertia {
            // Euler's equations, rescaled so that the explicit step adds no energy.
            let before = self.pose.rotation.inverse() * self.angular;
            let after = before - self.inverse_inertia * before.cross(inertia * before) * tuning.dt;
            let ratio = before.dot(inertia * before) / after.dot(inertia * after);
            if ratio.is_normal() {
                self.angular += self.pose.rotation * (after * ratio.sqrt() - before);
            }
        }
    }

    pub fn integrate_pose(&mut self, dt: Real) {
        self.pose.translation += self.linear * dt;
        if self.angular != Vector::ZERO {
            self.pose.rotation =
                (Rotation::from_scaled_axis(self.angular * dt) * self.pose.rotation).normalize();
        }
    }

    /// Moves it as an impulse would in one second, turning it by a first-order step. A part that would
    /// not change keeps its bits.
    pub fn displace(&mut self, shift: Vector, turn: Vector) {
        if shift != Vector::ZERO {
            self.pose.translation += shift;
        }
        if turn != Vector::ZERO {
            let half = turn * 0.5;
            let step = Rotation::from_xyzw(half.x, half.y, half.z, 0.0) * self.pose.rotation;
            self.pose.rotation = (self.pose.rotation + step).normalize();
        }
    }
}
