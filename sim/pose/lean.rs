//! S1: the back yields to a partner.

use glam::{Quat, Vec3};

use super::Pose;
use super::manner::eased;
use super::member::Moment;

#[derive(Clone, Copy, Default)]
pub struct Lean {
    /// Level, toward the lean, and as long as its angle.
    angle: Vec3,
}

impl Lean {
    pub fn compose(&mut self, pose: &mut Pose, moment: &Moment) {
        let Moment { physique, manner, partners, dt, .. } = *moment;
        let wanted = partners.overlap(physique.trunk(pose)).away * manner.lean_per_metre;
        self.angle = self
            .angle
            .lerp(wanted.clamp_length_max(manner.most_lean), eased(manner.lean_easing, dt));
        if self.angle != Vec3::ZERO {
            let share =
                Quat::from_scaled_axis(Vec3::Y.cross(self.angle) / physique.back.len() as f32);
            physique.back.iter().for_each(|&bone| pose.turn(bone, share));
        }
    }
}
