//! What the body does in each built-in motion: a posture for each phase of a cycle.
//!
//! The angles, periods and speeds are keyframe values, chosen by judgement and not from motion capture. Audits
//! and baselines change with any of them.

use std::f32::consts::PI;

use glam::{Vec3, vec3};
use libm::{cosf, sinf};

use super::posture::{Posture, Side};

/// The hips' height, in metres. Each leg bone is half of it.
pub const HIP_HEIGHT: f32 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Walking,
    Running,
    Turning,
    Bending,
    Crouching,
    Jumping,
    /// A forward roll, which turns hair and skirts over.
    Tumbling,
    Sprinting,
    /// A walk in a deep crouch.
    Sneaking,
    /// Down on a chair, and up again.
    Sitting,
    Kicking,
    Spinning,
    /// A punch or a swing of a sword: a quick twist, and a sudden stop.
    Striking,
    Dancing,
    /// Over backward, and up again.
    Falling,
    /// A walk in a crouch so deep that the knees pass beside the chest.
    Prowling,
    /// From side to side, with the feet far apart.
    Lunging,
}

impl Activity {
    pub const EVERYDAY: [Self; 10] = [
        Self::Walking,
        Self::Running,
        Self::Turning,
        Self::Bending,
        Self::Crouching,
        Self::Jumping,
        Self::Sprinting,
        Self::Sitting,
        Self::Kicking,
        Self::Spinning,
    ];
    pub const ATHLETIC: [Self; 5] =
        [Self::Sneaking, Self::Striking, Self::Dancing, Self::Tumbling, Self::Falling];

    /// The name, a cycle's length in seconds, and the speed over the ground in m/s.
    pub(super) fn pace(self) -> (&'static str, f32, f32) {
        match self {
            Self::Walking => ("walking", 1.1, 1.3),
            Self::Running => ("running", 0.75, 3.0),
            Self::Turning => ("turning", 1.5, 0.0),
            Self::Bending => ("bending", 2.0, 0.0),
            Self::Crouching => ("crouching", 1.8, 0.0),
            Self::Jumping => ("jumping", 1.2, 0.6),
            Self::Tumbling => ("tumbling", 1.3, 1.5),
            Self::Sprinting => ("sprinting", 0.62, 4.5),
            Self::Sneaking => ("sneaking", 1.5, 0.7),
            Self::Sitting => ("sitting", 2.5, 0.0),
            Self::Kicking => ("kicking", 1.8, 0.0),
            Self::Spinning => ("spinning", 1.4, 0.0),
            Self::Striking => ("striking", 1.3, 0.3),
            Self::Dancing => ("dancing", 1.2, 0.0),
            Self::Falling => ("falling", 2.6, 0.0),
            Self::Prowling => ("prowling", 1.8, 0.5),
            Self::Lunging => ("lunging", 1.6, 0.0),
        }
    }

    /// `phase` runs from 0 to 2π. `vigour` scales the motion; 1 is plain.
    pub(super) fn posture(self, phase: f32, vigour: f32) -> Posture {
        let cycle = Cycle::new(phase, vigour);
        match self {
            Self::Walking => cycle.walking(),
            Self::Running => cycle.running(),
            Self::Turning => cycle.turning(),
            Self::Bending => cycle.bending(),
            Self::Crouching => cycle.crouching(),
            Self::Jumping => cycle.jumping(),
            Self::Tumbling => cycle.tumbling(),
            Self::Sprinting => cycle.sprinting(),
            Self::Sneaking => cycle.sneaking(),
            Self::Sitting => cycle.sitting(),
            Self::Kicking => cycle.kicking(),
            Self::Spinning => cycle.spinning(),
            Self::Striking => cycle.striking(),
            Self::Dancing => cycle.dancing(),
            Self::Falling => cycle.falling(),
            Self::Prowling => cycle.prowling(),
            Self::Lunging => cycle.lunging(),
        }
    }
}

/// One moment of a cycle.
#[derive(Clone, Copy)]
struct Cycle {
    phase: f32,
    vigour: f32,
    /// Goes from side to side, between −1 and 1.
    swing: f32,
    /// Goes from 0 to 1 and back.
    dip: f32,
}

impl Cycle {
    fn new(phase: f32, vigour: f32) -> Self {
        Self { phase, vigour, swing: sinf(phase), dip: (1.0 - cosf(phase)) / 2.0 }
    }

    fn walking(self) -> Posture {
        Posture {
            shift: self.bounce(0.02),
            trunk: vec3(6.0, 9.0 * self.swing, 0.0),
            head: vec3(-3.0, -7.0 * self.swing, 0.0),
            sides: self.gait(22.0, 50.0, 22.0),
            ..Posture::default()
        }
    }

    fn running(self) -> Posture {
        let Self { phase, vigour, swing, .. } = self;
        let trunk = vec3(22.0 * vigour + 4.0 * cosf(2.0 * phase), 28.0 * swing, 0.0);
        Posture {
            shift: self.bounce(0.07),
            trunk,
            head: vec3(-0.6 * trunk.x, -0.8 * trunk.y, 0.0),
            sides: self.gait(45.0, 90.0, 80.0),
            ..Posture::default()
        }
    }

    fn turning(self) -> Posture {
        let Self { phase, vigour, swing, .. } = self;
        Posture {
            shift: vec3(0.1 * swing, 0.0, 0.0),
            trunk: vec3(5.0, 55.0 * swing, 10.0 * cosf(phase)) * vigour,
            head: vec3(12.0 * sinf(2.0 * phase), 35.0 * sinf(phase + 0.7), 8.0 * swing),
            sides: self.gait(14.0, 25.0, 70.0),
            ..Posture::default()
        }
    }

    fn bending(self) -> Posture {
        let Self { vigour, swing, dip, .. } = self;
        Posture {
            shift: vec3(0.0, 0.0, -0.1 * dip),
            trunk: vec3(75.0 * dip - 12.0, 0.0, 16.0 * swing) * vigour,
            head: vec3(25.0 * swing, 0.0, 0.0),
            sides: squat(10.0 * dip, 45.0 * dip, 70.0),
            ..Posture::default()
        }
    }

    fn crouching(self) -> Posture {
        let depth = 10.0 + 60.0 * self.dip * self.vigour.min(1.2);
        let knees_apart = |side: Side| Side { hip: 1.6 * depth, abduction: 0.15 * depth, ..side };
        Posture {
            shift: sink(depth),
            trunk: vec3(0.55 * depth, 12.0 * self.swing, 0.0),
            head: vec3(-0.2 * depth, 0.0, 0.0),
            sides: squat(depth, 0.7 * depth, 68.0).map(knees_apart),
            ..Posture::default()
        }
    }

    /// Half of the cycle squats, and half is in the air.
    fn jumping(self) -> Posture {
        let Self { vigour, swing, .. } = self;
        let depth = 45.0 * swing.max(0.0);
        let air = (-swing).max(0.0);
        Posture {
            shift: sink(depth) + Vec3::Y * 0.3 * vigour * air,
            trunk: vec3(0.7 * depth, 0.0, 0.0),
            head: vec3(-15.0 * swing, 0.0, 0.0),
            sides: squat(depth + 15.0 * air, -35.0 * swing, 70.0 - 55.0 * air * vigour),
            ..Posture::default()
        }
    }

    fn tumbling(self) -> Posture {
        let tuck = self.dip * self.vigour.min(1.2);
        Posture {
            shift: sink(65.0 * self.dip),
            // A whole turn that starts and ends at rest.
            somersault: (self.phase - self.swing).to_degrees(),
            trunk: vec3(80.0 * tuck, 0.0, 0.0),
            head: vec3(45.0 * tuck, 0.0, 0.0),
            sides: squat(10.0 + 60.0 * tuck, 70.0 * tuck, 65.0)
                .map(|it| Side { hip: it.hip + 40.0 * tuck, ..it }),
            ..Posture::default()
        }
    }

    /// The thighs come up to the level, and the heels to the seat.
    fn sprinting(self) -> Posture {
        let Self { phase, vigour, swing, .. } = self;
        let trunk = vec3(32.0 * vigour + 5.0 * cosf(2.0 * phase), 32.0 * swing, 5.0 * swing);
        let lifted = |side: Side| Side { hip: side.hip + 0.35 * trunk.x, ..side };
        Posture {
            shift: self.bounce(0.06),
            trunk,
            head: vec3(-0.7 * trunk.x, -0.9 * trunk.y, 0.0),
            sides: self.gait(60.0, 115.0, 90.0).map(lifted),
            ..Posture::default()
        }
    }

    fn sneaking(self) -> Posture {
        let depth = 20.0 + 35.0 * self.vigour.min(1.3);
        let crouched = |side: Side| Side {
            hip: side.hip + 1.2 * depth,
            knee: side.knee + 1.6 * depth,
            abduction: 6.0,
            ..side
        };
        Posture {
            shift: sink(depth) + self.bounce(0.015),
            trunk: vec3(0.8 * depth, 14.0 * self.swing, 0.0),
            head: vec3(-0.3 * depth, -12.0 * self.swing, 0.0),
            sides: self.gait(40.0, 25.0, 50.0).map(crouched),
            ..Posture::default()
        }
    }

    fn prowling(self) -> Posture {
        let crouched = |side: Side| Side {
            hip: side.hip + 60.0,
            knee: side.knee + 80.0,
            abduction: 10.0,
            ..side
        };
        Posture {
            shift: sink(55.0) + self.bounce(0.015),
            trunk: vec3(55.0, 12.0 * self.swing, 0.0),
            head: vec3(-25.0, -10.0 * self.swing, 0.0),
            sides: self.gait(44.0, 35.0, 40.0).map(crouched),
            ..Posture::default()
        }
    }

    fn lunging(self) -> Posture {
        let Self { phase, vigour, swing, .. } = self;
        let side = |lead: f32| Side {
            hip: 25.0 + 40.0 * lead * vigour,
            knee: 55.0 + 30.0 * lead,
            abduction: (25.0 + 10.0 * lead * cosf(phase)) * vigour,
            arm_swing: 30.0 - 50.0 * lead,
            arm_drop: 50.0,
            elbow: 40.0,
        };
        let trunk = vec3(25.0, 60.0 * cosf(phase), 12.0 * swing) * vigour;
        Posture {
            shift: sink(35.0) + vec3(0.15 * swing, 0.0, 0.0),
            trunk,
            head: vec3(-10.0, -trunk.y, 0.0),
            sides: [swing, -swing].map(side),
            ..Posture::default()
        }
    }

    /// The trunk leans forward on the way down, and is upright on the seat.
    fn sitting(self) -> Posture {
        let down = (1.6 * self.dip).min(1.0);
        let lean = 45.0 * self.vigour * sinf(PI * down) + 5.0;
        let side = Side {
            hip: 88.0 * down + 0.35 * lean,
            knee: 90.0 * down,
            arm_swing: 25.0 * down,
            arm_drop: 72.0,
            elbow: 55.0 * down,
            abduction: 4.0 * down,
        };
        Posture {
            shift: vec3(0.0, -0.42 * down, -0.35 * down),
            trunk: vec3(lean, 6.0 * self.swing, 0.0),
            head: vec3(-0.5 * lean, 15.0 * self.swing, 0.0),
            sides: [side; 2],
            ..Posture::default()
        }
    }

    /// With each leg in turn: the knee comes up, and then the shin flies out.
    fn kicking(self) -> Posture {
        let Self { vigour, swing, .. } = self;
        let side = |lift: f32| Side {
            hip: 10.0 + 90.0 * vigour.min(1.2) * lift * lift,
            knee: 15.0 + 85.0 * sinf(PI * lift * lift),
            abduction: 60.0 * (vigour - 0.7) * lift,
            arm_swing: 35.0 - 60.0 * lift,
            arm_drop: 60.0,
            elbow: 95.0,
        };
        Posture {
            trunk: vec3(8.0 - 28.0 * swing * swing, -30.0 * swing, -10.0 * swing) * vigour,
            head: vec3(15.0 * swing * swing, 22.0 * swing, 0.0),
            sides: [swing.max(0.0), (-swing).max(0.0)].map(side),
            ..Posture::default()
        }
    }

    fn spinning(self) -> Posture {
        let Self { phase, vigour, swing, dip } = self;
        let open = |side: Side| Side { arm_drop: 70.0 - 55.0 * dip * vigour, ..side };
        Posture {
            shift: self.bounce(0.02),
            // A whole turn that starts and ends at rest.
            spin: (phase - swing).to_degrees(),
            trunk: vec3(4.0, 20.0 * swing, 8.0 * dip),
            head: vec3(0.0, -30.0 * swing, 0.0),
            sides: self.gait(12.0, 30.0, 30.0).map(open),
            ..Posture::default()
        }
    }

    fn striking(self) -> Posture {
        let Self { vigour, dip, .. } = self;
        let blow = libm::tanhf(3.0 * self.swing);
        let trunk = vec3(12.0 + 25.0 * dip, 55.0 * blow, -8.0 * blow) * vigour;
        let side = |lead: f32| Side {
            hip: 35.0 + 20.0 * lead,
            knee: 45.0,
            abduction: 18.0,
            arm_swing: 35.0 + 55.0 * lead * vigour,
            arm_drop: 55.0,
            elbow: 60.0 - 45.0 * lead,
        };
        Posture {
            shift: sink(25.0) + vec3(0.0, 0.0, 0.12 * blow),
            trunk,
            head: vec3(15.0 - 0.3 * trunk.x, -0.75 * trunk.y, 0.0),
            sides: [-blow, blow].map(side),
            ..Posture::default()
        }
    }

    /// The hips swing against the chest, the head nods to the beat, and the arms go up in turn.
    fn dancing(self) -> Posture {
        let Self { phase, vigour, swing, .. } = self;
        let beat = cosf(2.0 * phase);
        let side = |lead: f32| Side {
            hip: 22.0 + 14.0 * beat + 14.0 * lead,
            knee: 38.0 + 22.0 * beat + 14.0 * lead,
            abduction: 7.0 + 7.0 * lead,
            arm_swing: 35.0 + 25.0 * beat,
            arm_drop: 35.0 - 50.0 * lead * vigour,
            elbow: 75.0,
        };
        Posture {
            shift: vec3(0.09 * swing, -0.05 * (1.0 + beat), 0.0) * vigour,
            trunk: vec3(8.0 + 12.0 * beat, 25.0 * cosf(phase), 16.0 * swing) * vigour,
            head: vec3(16.0 * sinf(2.0 * phase), -15.0 * cosf(phase), -14.0 * swing) * vigour,
            sides: [swing, -swing].map(side),
            ..Posture::default()
        }
    }

    fn falling(self) -> Posture {
        let down = (1.5 * self.dip).min(1.0);
        let buckle = sinf(PI * down);
        Posture {
            shift: vec3(0.0, -0.75 * down * down, -0.5 * down),
            somersault: -85.0 * down * down,
            trunk: vec3(30.0 * buckle - 10.0, 15.0 * self.swing, 0.0) * self.vigour,
            head: vec3(25.0 * buckle - 15.0 * down, 0.0, 0.0),
            sides: squat(8.0 + 35.0 * buckle, 50.0 * buckle, 65.0 - 35.0 * down),
            ..Posture::default()
        }
    }

    /// The legs are half a cycle apart, and each arm swings against its leg.
    fn gait(self, stride: f32, knee_lift: f32, elbow: f32) -> [Side; 2] {
        let Self { phase, vigour, .. } = self;
        [phase, phase + PI].map(|phase| Side {
            hip: vigour * stride * (sinf(phase) + 0.35),
            knee: 10.0 + vigour * knee_lift * (1.0 + cosf(phase + 0.5)) / 2.0,
            arm_swing: -vigour * stride * sinf(phase) - 5.0,
            arm_drop: 72.0,
            elbow,
            abduction: 0.0,
        })
    }

    /// The hips sway once in a cycle, and drop at each of its two steps.
    fn bounce(self, height: f32) -> Vec3 {
        vec3(0.02 * self.swing, -self.vigour * height * (1.0 - cosf(2.0 * self.phase - 0.6)), 0.0)
    }
}

/// `depth` is half of the knees' flexion.
fn squat(depth: f32, arm_swing: f32, arm_drop: f32) -> [Side; 2] {
    [Side { hip: 1.3 * depth, knee: 2.0 * depth, arm_swing, arm_drop, elbow: 35.0, abduction: 0.0 };
        2]
}

/// How far the hips go down in such a squat.
fn sink(depth: f32) -> Vec3 {
    vec3(0.0, HIP_HEIGHT * (cosf(depth.to_radians()) - 1.0), 0.0)
}
