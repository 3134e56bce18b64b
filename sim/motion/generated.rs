//! Built-in motions: procedural cycles, each in endless seeded variations.
//!
//! In: an activity and a seed. Out: a clip. They give springs something to do where no clip is supplied.
//! Variation 0 is the plain motion. Others differ in pace and vigour, and each bone has a habit of its own.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use forge_asset::clip::{Clip, HipsTrack, Track};
use glam::{Quat, Vec3, vec3};
use libm::sinf;

use super::activity::{Activity, HIP_HEIGHT};
use super::posture::{Posture, euler};

/// In a cycle. Straight lines between so many stay within 1% of a sinusoid that goes round twice.
const KEYS: u32 = 48;
/// The length of a performance, which is a whole cycle of nearly every activity.
const PERFORMANCE_SECONDS: f64 = 2.5;
/// The most by which a variation's period and its vigour differ from the plain motion's, as shares. By judgement:
/// wide enough that a fit cannot learn one cycle by heart.
const PERIOD_SPREAD: f32 = 0.25;
const VIGOUR_SPREAD: f32 = 0.4;
/// Four variations in ten have their habits in full, and two a fifth of them, since much real motion is plain.
const LOOSENESS: f32 = 0.8;
const LEAST_LOOSENESS: f32 = 0.2;
/// In degrees: how far apart a variation sets its thighs, on average and at the most beyond that.
const STANCE: [f32; 2] = [12.0, 16.0];
/// In degrees: the most by which a variation rounds its back, as animators' figures do.
const MOST_HUNCH: f32 = 30.0;
/// In radians a second: how fast the plain motion's path bends, and the most by which another's differs.
const PLAIN_BEND: f32 = 0.5;
const BEND_SPREAD: f32 = 1.5;
/// More than there are activities, so that no two variations share a seed.
const SEEDS_PER_VARIATION: u64 = 32;

/// One cycle, on the spot, to be looped.
pub fn generate(activity: Activity, variation: u64) -> Clip {
    let mut style = Style::new(activity, variation);
    let key = |index: u32| {
        let share = f64::from(index) / f64::from(KEYS);
        let phase = share as f32 * TAU;
        Key { seconds: share * style.period, phase, posture: activity.posture(phase, style.vigour) }
    };
    let keys = Vec::from_iter((0..=KEYS).map(key));
    style.clip(&keys)
}

/// Some cycles along a path that bends. A variation starts at any phase and, as many games' clips do, may keep
/// to the spot.
pub fn perform(activity: Activity, variation: u64) -> Clip {
    let mut style = Style::new(activity, variation);
    let (_, _, plain_speed) = activity.pace();
    // A third of the variations keep to the spot, and nearly half go at full speed.
    let speed = plain_speed * (3.0 - 4.5 * style.share()).clamp(0.0, 1.0);
    let bend = if speed > 0.0 { PLAIN_BEND + BEND_SPREAD * style.spread() } else { 0.0 };
    let first_phase = PI * style.spread();

    let step = style.period / f64::from(KEYS);
    let mut place = Vec3::ZERO;
    let key = |index: u32| {
        let seconds = f64::from(index) * step;
        let phase = first_phase + TAU * index as f32 / KEYS as f32;
        let heading = Quat::from_rotation_y(bend * seconds as f32);
        let mut posture = activity.posture(phase, style.vigour);
        posture.spin += (bend * seconds as f32).to_degrees();
        posture.shift = place + heading * posture.shift;
        place += heading * Vec3::Z * speed * step as f32;
        Key { seconds, phase, posture }
    };
    let keys = Vec::from_iter((0..=(PERFORMANCE_SECONDS / step) as u32).map(key));
    style.clip(&keys)
}

struct Key {
    seconds: f64,
    phase: f32,
    posture: Posture,
}

/// What sets a variation apart.
struct Style {
    name: String,
    /// `None` for the plain motion.
    random: Option<Rng>,
    /// In seconds.
    period: f64,
    vigour: f32,
    /// Scales all its habits.
    looseness: f32,
}

impl Style {
    fn new(activity: Activity, variation: u64) -> Self {
        let (name, period, _) = activity.pace();
        let seed = variation * SEEDS_PER_VARIATION + activity as u64;
        let mut style = Self {
            name: if variation == 0 { name.into() } else { format!("{name}-{variation}") },
            random: (variation != 0).then(|| Rng::with_seed(seed)),
            period: 0.0,
            vigour: 0.0,
            looseness: 0.0,
        };
        style.period = f64::from(period * (1.0 + PERIOD_SPREAD * style.spread()));
        style.vigour = 1.0 + VIGOUR_SPREAD * style.spread();
        style.looseness = (LOOSENESS + style.spread()).clamp(LEAST_LOOSENESS, 1.0);
        style
    }

    /// From 0 to 1.
    fn share(&mut self) -> f32 {
        self.random.as_mut().map_or(0.0, Rng::f32)
    }

    /// From −1 to 1.
    fn spread(&mut self) -> f32 {
        self.random.as_mut().map_or(0.0, |random| 2.0 * random.f32() - 1.0)
    }

    /// The largest pitch, yaw and roll are in degrees. They are set so that the variations cover the joint angles
    /// of the tuning clips of docs/performance.md.
    fn habit(&mut self, bone: &str, stance: f32, hunch: f32) -> Habit {
        let most = match bone {
            "neck" | "head" => vec3(13.0, 18.0, 8.0),
            "spine" | "chest" => vec3(6.0, 10.0, 6.0),
            _ if bone.ends_with("Arm") => Vec3::splat(18.0),
            _ if bone.ends_with("Shoulder") => vec3(5.0, 15.0, 8.0),
            _ if bone.ends_with("UpperLeg") => vec3(10.0, 8.0, 8.0),
            _ => Vec3::splat(6.0),
        };
        let most = most * self.looseness;
        let mut up_to = |most: Vec3| vec3(self.spread(), self.spread(), self.spread()) * most;
        let mut habit =
            Habit { lasting: up_to(most), sway: up_to(most), phase_lag: up_to(Vec3::splat(PI)) };
        match bone {
            "leftUpperLeg" => habit.lasting.z += stance,
            "rightUpperLeg" => habit.lasting.z -= stance,
            "spine" | "chest" => habit.lasting.x += hunch / 2.0,
            "neck" | "head" => habit.lasting.x -= hunch / 3.0,
            _ => {}
        }
        habit
    }

    fn clip(&mut self, keys: &[Key]) -> Clip {
        let bones = Vec::from_iter(keys.iter().map(|key| key.posture.bones()));
        let stance = if self.random.is_some() {
            self.looseness * (STANCE[0] + STANCE[1] * self.spread())
        } else {
            0.0
        };
        let hunch = MOST_HUNCH * self.share();
        let mut rotations = Vec::new();
        for (index, (bone, _)) in bones[0].iter().enumerate() {
            let habit = self.habit(bone, stance, hunch);
            let turns = keys
                .iter()
                .zip(&bones)
                .map(|(key, all)| (key.seconds, all[index].1 * habit.at(key.phase)));
            rotations.push((bone.clone(), Track::linear(turns)));
        }
        let positions =
            keys.iter().map(|key| (key.seconds, Vec3::Y * HIP_HEIGHT + key.posture.shift));
        let hips = HipsTrack { positions: Track::linear(positions), rest_height: Some(HIP_HEIGHT) };
        let duration = keys[keys.len() - 1].seconds;
        Clip {
            name: self.name.clone(),
            duration,
            rotations,
            hips: Some(hips),
            warnings: Vec::new(),
        }
    }
}

/// What a variation adds to one bone: a lasting turn and a sway, in degrees about each axis.
struct Habit {
    lasting: Vec3,
    sway: Vec3,
    phase_lag: Vec3,
}

impl Habit {
    fn at(&self, phase: f32) -> Quat {
        euler(self.lasting + self.sway * (self.phase_lag + phase).map(sinf))
    }
}
