//! Built-in motions: cycles made from a few angles, each in endless seeded variations.

use std::f32::consts::{PI, TAU};

use forge_asset::clip::{Clip, HipsTrack, Track};
use glam::{EulerRot, Quat, Vec3, vec3};
use libm::{cosf, sinf};

use super::poses::mirrored;

const KEYS: u32 = 48;
/// The hips' height in the clip, in metres. Each leg bone is half of it.
const HIP_HEIGHT: f32 = 0.9;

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
}

impl Activity {
    pub const EVERYDAY: [Self; 6] = [
        Self::Walking,
        Self::Running,
        Self::Turning,
        Self::Bending,
        Self::Crouching,
        Self::Jumping,
    ];

    /// The name, and a cycle's length in seconds.
    fn cycle(self) -> (&'static str, f32) {
        match self {
            Self::Walking => ("walking", 1.1),
            Self::Running => ("running", 0.75),
            Self::Turning => ("turning", 1.5),
            Self::Bending => ("bending", 2.0),
            Self::Crouching => ("crouching", 1.8),
            Self::Jumping => ("jumping", 1.2),
            Self::Tumbling => ("tumbling", 1.3),
        }
    }

    fn posture(self, phase: f32, vigour: f32) -> Posture {
        let (swing, dip) = (sinf(phase), (1.0 - cosf(phase)) / 2.0);
        let gait = |stride: f32, lift: f32, elbow: f32| {
            [phase, phase + PI].map(|phase| Side {
                hip: vigour * stride * (sinf(phase) + 0.35),
                knee: 10.0 + vigour * lift * (1.0 + cosf(phase + 0.5)) / 2.0,
                arm_swing: -vigour * stride * sinf(phase) - 5.0,
                arm_drop: 72.0,
                elbow,
            })
        };
        let squat = |depth: f32, arm_swing: f32, arm_drop: f32| {
            [Side { hip: 1.3 * depth, knee: 2.0 * depth, arm_swing, arm_drop, elbow: 35.0 }; 2]
        };
        let sink = |depth: f32| vec3(0.0, HIP_HEIGHT * (cosf(depth.to_radians()) - 1.0), 0.0);
        let bounce = |height: f32| {
            vec3(0.02 * swing, -vigour * height * (1.0 - cosf(2.0 * phase - 0.6)), 0.0)
        };
        let (shift, trunk, head, sides) = match self {
            Self::Walking => (
                bounce(0.02),
                vec3(6.0, 9.0 * swing, 0.0),
                vec3(-3.0, -7.0 * swing, 0.0),
                gait(22.0, 50.0, 22.0),
            ),
            Self::Running => {
                let trunk = vec3(22.0 * vigour + 4.0 * cosf(2.0 * phase), 28.0 * swing, 0.0);
                (
                    bounce(0.07),
                    trunk,
                    vec3(-0.6 * trunk.x, -0.8 * trunk.y, 0.0),
                    gait(45.0, 90.0, 80.0),
                )
            }
            Self::Turning => {
                let trunk = vec3(5.0, 55.0 * swing, 10.0 * cosf(phase)) * vigour;
                let head = vec3(12.0 * sinf(2.0 * phase), 35.0 * sinf(phase + 0.7), 8.0 * swing);
                (vec3(0.1 * swing, 0.0, 0.0), trunk, head, gait(14.0, 25.0, 70.0))
            }
            Self::Bending => {
                let trunk = vec3(75.0 * dip - 12.0, 0.0, 16.0 * swing) * vigour;
                (
                    vec3(0.0, 0.0, -0.1 * dip),
                    trunk,
                    vec3(25.0 * swing, 0.0, 0.0),
                    squat(10.0 * dip, 45.0 * dip, 70.0),
                )
            }
            Self::Crouching => {
                let depth = 20.0 + 42.0 * dip * vigour.min(1.2);
                let trunk = vec3(0.8 * depth, 12.0 * swing, 0.0);
                (sink(depth), trunk, vec3(-0.5 * depth, 0.0, 0.0), squat(depth, 0.7 * depth, 68.0))
            }
            Self::Jumping => {
                let (depth, air) = (45.0 * swing.max(0.0), (-swing).max(0.0));
                let shift = sink(depth) + Vec3::Y * 0.3 * vigour * air;
                let sides = squat(depth + 15.0 * air, -35.0 * swing, 70.0 - 55.0 * air * vigour);
                (shift, vec3(0.7 * depth, 0.0, 0.0), vec3(-15.0 * swing, 0.0, 0.0), sides)
            }
            Self::Tumbling => {
                let tuck = dip * vigour.min(1.2);
                let sides = squat(10.0 + 60.0 * tuck, 70.0 * tuck, 65.0);
                (sink(65.0 * dip), vec3(80.0 * tuck, 0.0, 0.0), vec3(45.0 * tuck, 0.0, 0.0), sides)
            }
        };
        let somersault = if self == Self::Tumbling { (phase - swing).to_degrees() } else { 0.0 };
        Posture { shift, somersault, trunk, head, sides }
    }
}

/// Angles are degrees: forward, to the left, and sideways.
struct Posture {
    shift: Vec3,
    somersault: f32,
    trunk: Vec3,
    head: Vec3,
    sides: [Side; 2],
}

#[derive(Clone, Copy)]
struct Side {
    hip: f32,
    knee: f32,
    arm_swing: f32,
    arm_drop: f32,
    elbow: f32,
}

impl Posture {
    fn bones(&self) -> Vec<(String, Quat)> {
        let mut shares = [("hips", 0.35), ("spine", 0.35), ("chest", 0.3)]
            .map(|(bone, share)| (bone, self.trunk * share));
        shares[0].1.x += self.somersault;
        let centre =
            shares.into_iter().chain([("neck", self.head * 0.4), ("head", self.head * 0.6)]);
        let mut bones: Vec<_> =
            centre.map(|(bone, degrees)| (bone.to_owned(), euler(degrees))).collect();
        for (name, side) in ["left", "right"].into_iter().zip(self.sides) {
            let limbs = [
                ("Shoulder", vec3(0.0, -0.2 * side.arm_swing, 0.0)),
                ("UpperArm", vec3(-side.arm_swing, 0.0, -side.arm_drop)),
                ("LowerArm", vec3(0.0, -side.elbow, 0.0)),
                ("UpperLeg", vec3(-side.hip, 0.0, 3.0)),
                ("LowerLeg", vec3(side.knee, 0.0, 0.0)),
            ];
            let sided = |turn: Quat| if name == "left" { turn } else { mirrored(turn) };
            bones.extend(
                limbs.map(|(bone, degrees)| (format!("{name}{bone}"), sided(euler(degrees)))),
            );
        }
        bones
    }
}

fn euler(degrees: Vec3) -> Quat {
    Quat::from_euler(
        EulerRot::YXZ,
        degrees.y.to_radians(),
        degrees.x.to_radians(),
        degrees.z.to_radians(),
    )
}

/// Variation 0 is the plain motion. Others differ in pace and vigour, and each bone has a habit of its
/// own: a lasting turn and a sway.
pub fn generate(activity: Activity, variation: u64) -> Clip {
    let mut random = fastrand::Rng::with_seed(variation * 8 + activity as u64);
    let mut spread = || if variation == 0 { 0.0 } else { 2.0 * random.f32() - 1.0 };
    let (name, seconds) = activity.cycle();
    let (duration, vigour) = (f64::from(seconds * (1.0 + 0.25 * spread())), 1.0 + 0.4 * spread());
    let keys = (0..=KEYS).map(|key| f64::from(key) / f64::from(KEYS));
    let keys: Vec<(f64, f32)> = keys.map(|share| (share * duration, share as f32 * TAU)).collect();
    let postures: Vec<Posture> =
        keys.iter().map(|&(_, phase)| activity.posture(phase, vigour)).collect();
    let frames: Vec<_> = postures.iter().map(Posture::bones).collect();
    let track = |(index, (bone, _)): (usize, &(String, Quat))| {
        let degrees = if bone.ends_with("Arm") { 18.0 } else { 8.0 };
        let [lasting, sway, lag] =
            [degrees, degrees, PI].map(|most| vec3(spread(), spread(), spread()) * most);
        let habit = |phase: f32| euler(lasting + sway * (lag + phase).map(sinf));
        let keys = keys
            .iter()
            .zip(&frames)
            .map(|(&(time, phase), bones)| (time, bones[index].1 * habit(phase)));
        (bone.clone(), Track::linear(keys))
    };
    let rotations = frames[0].iter().enumerate().map(track).collect();
    let positions =
        keys.iter().zip(&postures).map(|(&(time, _), at)| (time, Vec3::Y * HIP_HEIGHT + at.shift));
    let hips =
        Some(HipsTrack { positions: Track::linear(positions), rest_height: Some(HIP_HEIGHT) });
    let name = if variation == 0 { name.into() } else { format!("{name}-{variation}") };
    Clip { name, duration, rotations, hips, warnings: Vec::new() }
}
