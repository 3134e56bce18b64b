//! The scalar functions of two frames' relative pose that a joint can hold, and their rates of change.
//!
//! With q = (v, w) the second frame's rotation in the first, the twist about the axis e is that of the swing–twist
//! decomposition, and changes with their relative angular velocity ω as
//!
//! ```text
//! θ = 2 atan2(v · e, w)        θ′ = ω · (w² e + w v × e + (v · e) v) / (w² + (v · e)²)
//! ```

use glam::{DQuat, DVec3};

/// A swing of half a turn leaves the twist undefined. This bounds its gradient there, to about 30.
const LEAST_TWIST_NORM: f64 = 1e-3;

#[derive(Clone, Copy)]
pub struct JointFrame {
    pub position: DVec3,
    pub rotation: DQuat,
}

/// A frame in world space.
#[derive(Clone, Copy)]
pub struct PlacedFrame {
    /// Its body's centre of mass, and from there to the frame.
    pub centre: DVec3,
    pub arm: DVec3,
    pub rotation: DQuat,
}

/// Each axis is one of the first frame's.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Offset(usize),
    /// Within the axes for which this is 1 and not 0.
    Distance(DVec3),
    Twist(usize),
    /// The angle between the two frames' like axes.
    Swing(usize),
    /// The sine of the angle by which the second frame's `axis` leans toward another.
    Lean {
        axis: usize,
        toward: usize,
    },
    /// A component of the rotation vector, to first order.
    Turn(usize),
    /// Of the whole rotation.
    Angle,
}

/// A measure, and its row of the Jacobian in world space.
pub struct Gradient {
    pub value: f64,
    pub direction: DVec3,
    pub angular: [DVec3; 2],
}

impl Measure {
    pub fn of(self, [first, second]: &[PlacedFrame; 2]) -> Gradient {
        let offset = (second.centre - first.centre) + (second.arm - first.arm);
        let to_first = first.rotation.inverse();
        // The direction turns with the first body, which is as if its arm reached to the second frame.
        let linear = |local: DVec3| {
            let direction = first.rotation * local;
            let angular = [first.arm + offset, second.arm].map(|arm| arm.cross(direction));
            Gradient { value: offset.dot(direction), direction, angular }
        };
        let angular = |value: f64, local: DVec3| Gradient {
            value,
            direction: DVec3::ZERO,
            angular: [first.rotation * local; 2],
        };
        let relative = to_first * second.rotation;
        let q = if relative.w < 0.0 { -relative } else { relative };
        let (v, w) = (q.xyz(), q.w);
        match self {
            Self::Offset(axis) => linear(DVec3::AXES[axis]),
            Self::Distance(axes) => linear((to_first * offset * axes).normalize_or_zero()),
            Self::Twist(axis) => {
                let e = DVec3::AXES[axis];
                let norm = (w * w + v[axis] * v[axis]).max(LEAST_TWIST_NORM);
                angular(
                    2.0 * libm::atan2(v[axis], w),
                    (w * w * e + w * v.cross(e) + v[axis] * v) / norm,
                )
            }
            Self::Swing(axis) => {
                let turned = q * DVec3::AXES[axis];
                let hinge = DVec3::AXES[axis].cross(turned);
                angular(libm::atan2(hinge.length(), turned[axis]), hinge.normalize_or_zero())
            }
            Self::Lean { axis, toward } => {
                let turned = q * DVec3::AXES[axis];
                angular(turned[toward], turned.cross(DVec3::AXES[toward]))
            }
            Self::Turn(axis) => angular(2.0 * v[axis], DVec3::AXES[axis]),
            Self::Angle => angular(2.0 * libm::atan2(v.length(), w), v.normalize_or_zero()),
        }
    }
}
