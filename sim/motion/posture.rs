//! A whole body's posture in a few angles, and the normalised bone rotations that it stands for.

use glam::{EulerRot, Quat, Vec3, vec3};

/// Angles are degrees. Three together are pitch (forward), yaw (to the left) and roll.
#[derive(Default)]
pub struct Posture {
    /// Of the hips from their rest, in metres.
    pub shift: Vec3,
    /// A pitch of the hips alone.
    pub somersault: f32,
    /// A yaw of the whole body.
    pub spin: f32,
    pub trunk: Vec3,
    pub head: Vec3,
    /// Left, then right.
    pub sides: [Side; 2],
}

/// A leg and an arm.
#[derive(Clone, Copy, Default)]
pub struct Side {
    /// Flexion, as are the knee and the elbow.
    pub hip: f32,
    pub knee: f32,
    /// Of the leg, to the side.
    pub abduction: f32,
    /// Forward.
    pub arm_swing: f32,
    /// Down from the T-pose.
    pub arm_drop: f32,
    pub elbow: f32,
}

impl Posture {
    /// The same bones in the same order for every posture.
    pub fn bones(&self) -> Vec<(String, Quat)> {
        let mut hips = self.trunk * 0.35;
        hips.x += self.somersault;
        hips.y += self.spin;
        let midline = [
            ("hips", hips),
            ("spine", self.trunk * 0.35),
            ("chest", self.trunk * 0.3),
            ("neck", self.head * 0.4),
            ("head", self.head * 0.6),
        ];
        let [left, right] = self.sides.map(Side::bones);
        let mut bones = Vec::from(midline.map(|(bone, degrees)| (bone.to_owned(), euler(degrees))));
        bones.extend(left.map(|(bone, degrees)| (format!("left{bone}"), euler(degrees))));
        bones.extend(
            right.map(|(bone, degrees)| (format!("right{bone}"), mirrored(euler(degrees)))),
        );
        bones
    }
}

impl Side {
    /// As on the left.
    fn bones(self) -> [(&'static str, Vec3); 5] {
        [
            ("Shoulder", vec3(0.0, -0.2 * self.arm_swing, 0.0)),
            ("UpperArm", vec3(-self.arm_swing, 0.0, -self.arm_drop)),
            ("LowerArm", vec3(0.0, -self.elbow, 0.0)),
            ("UpperLeg", vec3(-self.hip, 0.0, 3.0 + self.abduction)),
            ("LowerLeg", vec3(self.knee, 0.0, 0.0)),
        ]
    }
}

pub fn euler(degrees: Vec3) -> Quat {
    let Vec3 { x: pitch, y: yaw, z: roll } = degrees.map(f32::to_radians);
    Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
}

/// The same turn on the other side of the body.
pub fn mirrored(rotation: Quat) -> Quat {
    Quat::from_xyzw(rotation.x, -rotation.y, -rotation.z, rotation.w)
}
