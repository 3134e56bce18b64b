//! Two-bone inverse kinematics, on joint positions, so that rest rotations do not matter.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::Pose;
use super::rotation::arc;

/// In metres: how far short of straight a limb stays when its target is beyond reach.
const SLACK: f32 = 0.001;

#[derive(Clone, Copy, Debug)]
pub struct Limb {
    pub upper: usize,
    pub lower: usize,
    pub end: usize,
}

impl Limb {
    pub fn joints(&self, pose: &Pose) -> [Vec3; 3] {
        [self.upper, self.lower, self.end].map(|node| pose.position(node))
    }

    /// Brings the end to `target`. The middle joint keeps its side; a straight limb bends toward `front`.
    pub fn reach(&self, pose: &mut Pose, target: Vec3, front: Vec3) {
        let [root, middle, end] = self.joints(pose);
        let (upper, lower) = (root.distance(middle), middle.distance(end));
        let line = (end - root).normalize_or(Vec3::NEG_Y);
        let (way, wanted) = ((target - root).normalize_or(line), root.distance(target));
        let longest = (upper + lower) * (1.0 + 1e-5);
        let span = if wanted > longest { upper + lower - SLACK } else { wanted }
            .max((upper - lower).abs() + 1e-3 * upper);
        let along = (span * span + upper * upper - lower * lower) / (2.0 * span);

        let side = (middle - root).reject_from_normalized(line);
        // On a straight limb the root would turn rounding into a visible bend.
        let is_as_long = (span - root.distance(end)).abs() <= 1e-6 * span;
        let out = if is_as_long {
            side.length()
        } else {
            (upper * upper - along * along).max(0.0).sqrt()
        };
        let front = front.reject_from_normalized(line).normalize_or(line.any_orthonormal_vector());
        // A nearly straight limb has a side by chance, so `front` leads the bend that is added.
        let is_straight = side.length() < 0.1 * upper;
        let side = (side
            + front * if is_straight { 2.0 * (out - side.length()).max(0.0) } else { 0.0 })
        .normalize_or(front);
        let swing = if line.dot(way) < -0.999 {
            arc(-line, way) * Quat::from_axis_angle(side, PI)
        } else {
            arc(line, way)
        };
        let placed = way * along + swing * side * out;
        pose.turn(self.upper, arc(swing * (middle - root), placed) * swing);
        let [_, middle, end] = self.joints(pose);
        pose.turn(self.lower, arc(end - middle, root + way * span - middle));
    }

    /// How far the limb's root must sink for its end to reach `target`. `None` if no sinking is enough.
    pub fn sinking_to_reach(&self, pose: &Pose, target: Vec3) -> Option<f32> {
        let [root, middle, end] = self.joints(pose);
        let (length, offset) =
            (0.9999 * (root.distance(middle) + middle.distance(end)), root - target);
        let room = length * length - offset.with_y(0.0).length_squared();
        (room > 0.25 * length * length).then(|| offset.y - room.sqrt())
    }
}
