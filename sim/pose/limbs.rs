//! S3: legs hold the feet where they are, a step catches the centre of mass, and the arms are thrown out.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::balance::{Balance, centre_of_mass};
use super::manner::eased;
use super::member::Moment;
use super::{Pose, WorldRotation};

/// In metres at the usual size: an ankle this near its height at rest is on the ground.
const GROUNDED: f32 = 0.02;
/// Of a leg's length: a foot this far to the side of its hip must step, balanced or not.
const WIDEST_STANCE: f32 = 0.45;
/// In metres at the usual size: a leg that misses its foot by this much has lost it.
const PULLED: f32 = 0.0005;
/// The palms turn by this share of the arms' swing.
const PALM_TURN: f32 = 0.8;

#[derive(Clone, Copy)]
struct Footprint {
    ankle: Vec3,
    orientation: WorldRotation,
}

#[derive(Clone, Copy)]
enum Foot {
    Planted(Footprint),
    Swinging { from: Footprint, to: Footprint, lift: f32, progress: f32 },
}

#[derive(Clone, Copy, Default)]
pub struct Limbs {
    /// `None` while the feet still travel with the ring.
    feet: Option<[Foot; 2]>,
    since_step: f32,
    arm_swing: f32,
    pub steps: u64,
    /// The farthest that a planted ankle has been from its place, in metres.
    pub slide: f32,
    pub balance: Balance,
}

impl Foot {
    fn place(&self) -> Footprint {
        match *self {
            Self::Planted(print) => print,
            Self::Swinging { from, to, lift, progress } => {
                let share = progress * progress * (3.0 - 2.0 * progress);
                let ankle = from.ankle.lerp(to.ankle, share)
                    + Vec3::Y * (lift * libm::sinf(PI * progress).max(0.0));
                Footprint { ankle, orientation: from.orientation.toward(to.orientation, share) }
            }
        }
    }

    fn planted(&self) -> Option<Vec3> {
        if let Self::Planted(print) = self { Some(print.ankle) } else { None }
    }

    fn advance(&mut self, by: f32) {
        if let Self::Swinging { to, progress, .. } = self {
            *progress += by;
            if *progress >= 1.0 {
                *self = Self::Planted(*to);
            }
        }
    }
}

impl Limbs {
    /// Where each ankle is to be, once the feet have left the ring.
    pub fn ankles(&self) -> [Option<Vec3>; 2] {
        self.feet.map_or([None; 2], |feet| feet.map(|foot| Some(foot.place().ankle)))
    }

    /// Moves the swinging feet on. It comes before S2b, which makes room for the legs to reach them.
    pub fn advance(&mut self, moment: &Moment) {
        let by = moment.dt / moment.manner.step_seconds;
        self.feet.iter_mut().flatten().for_each(|foot| foot.advance(by));
    }

    /// The feet leave the ring in the first frame in which `may_plant`.
    pub fn pose(&mut self, pose: &mut Pose, moment: &Moment, may_plant: bool) {
        if self.feet.is_none() && may_plant {
            self.feet = Some([0, 1].map(|side| plant(pose, moment, side)));
        }
        let Some(mut feet) = self.feet else { return };
        self.hold(pose, moment, &mut feet);
        let [left, right] = feet.map(|foot| foot.planted());
        let both = feet.map(|foot| foot.place().ankle);
        let support = left.or(right).zip(right.or(left)).map_or(both, <[Vec3; 2]>::from);
        self.balance =
            Balance::over(centre_of_mass(pose, moment.physique), support, moment.manner.support);
        self.since_step =
            if left.is_some() && right.is_some() { self.since_step + moment.dt } else { 0.0 };
        if self.since_step > moment.manner.step_pause {
            self.catch(pose, moment, &mut feet);
        }
        self.feet = Some(feet);
        self.throw_arms(pose, moment);
    }

    fn hold(&mut self, pose: &mut Pose, moment: &Moment, feet: &mut [Foot; 2]) {
        let front = pose.root().rotation * moment.physique.forward;
        for (side, (leg, foot)) in moment.physique.legs.iter().zip(feet).enumerate() {
            let Footprint { ankle, orientation } = foot.place();
            leg.reach(pose, ankle, front);
            pose.set_orientation(leg.end, orientation);
            // A clip that carries the hips out of reach pulls the foot off the ground, and it steps after them.
            let reached = Footprint { ankle: pose.position(leg.end), orientation };
            if reached.ankle.distance(ankle) > PULLED * moment.physique.size {
                self.steps += u64::from(foot.planted().is_some());
                let to = under_hip(pose, moment, side);
                *foot = Foot::Swinging {
                    from: reached,
                    to,
                    lift: moment.manner.step_lift,
                    progress: 0.0,
                };
            }
            self.slide = foot
                .planted()
                .map_or(self.slide, |at| self.slide.max(pose.position(leg.end).distance(at)));
        }
    }

    /// Starts a step with whichever foot leaves the better balance.
    fn catch(&mut self, pose: &Pose, moment: &Moment, feet: &mut [Foot; 2]) {
        let (Balance { centre, offset, margin }, manner) = (self.balance, moment.manner);
        let (ankles, homes) =
            (feet.map(|foot| foot.place().ankle), [0, 1].map(|side| under_hip(pose, moment, side)));
        let step = |side: usize| {
            let beside = (homes[side].ankle - homes[1 - side].ankle) / 2.0;
            let goal = centre + offset.normalize_or_zero() * manner.step_lead + beside;
            let landing = ankles[side].lerp(goal, manner.step_share).with_y(homes[side].ankle.y);
            (
                side,
                landing,
                Balance::over(centre, [landing, ankles[1 - side]], manner.support).margin,
            )
        };
        let is_stretched = |side: &usize| {
            let [hip, knee, ankle] = moment.physique.legs[*side].joints(pose);
            (ankle - hip).with_y(0.0).length()
                > WIDEST_STANCE * (hip.distance(knee) + knee.distance(ankle))
        };
        let (side, ankle, _) = match (0..2).find(is_stretched) {
            Some(side) => (side, homes[side].ankle, margin),
            None if margin < manner.step_margin => {
                std::cmp::max_by(step(0), step(1), |a, b| a.2.total_cmp(&b.2))
            }
            None => return,
        };
        let to = Footprint { ankle, ..homes[side] };
        feet[side] =
            Foot::Swinging { from: feet[side].place(), to, lift: manner.step_lift, progress: 0.0 };
        self.steps += 1;
    }

    fn throw_arms(&mut self, pose: &mut Pose, moment: &Moment) {
        let Moment { physique, manner, dt, .. } = *moment;
        let imbalance =
            ((manner.step_margin - self.balance.margin) / manner.arm_imbalance).clamp(0.0, 1.0);
        self.arm_swing +=
            (imbalance * manner.most_arm_swing - self.arm_swing) * eased(manner.arm_easing, dt);
        let front = pose.root().rotation * physique.forward;
        for (arm, angle) in physique.arms.iter().zip([self.arm_swing, -self.arm_swing]) {
            pose.turn(arm.upper, Quat::from_axis_angle(front, angle));
            let forearm = (pose.position(arm.end) - pose.position(arm.lower)).normalize_or_zero();
            pose.turn(arm.end, Quat::from_scaled_axis(forearm * (-PALM_TURN * angle)));
        }
    }
}

/// A foot that the clip has in the air comes down first.
fn plant(pose: &Pose, moment: &Moment, side: usize) -> Foot {
    let (node, flat) = (moment.physique.legs[side].end, under_hip(pose, moment, side));
    let from = Footprint { ankle: pose.position(node), orientation: pose.orientation(node) };
    let to = Footprint { ankle: from.ankle.with_y(flat.ankle.y), ..flat };
    match (from.ankle.y - flat.ankle.y).abs() <= GROUNDED * moment.physique.size {
        true => Foot::Planted(from),
        false => Foot::Swinging { from, to, lift: 0.0, progress: 0.0 },
    }
}

/// Flat on the ground, as at rest.
fn under_hip(pose: &Pose, moment: &Moment, side: usize) -> Footprint {
    let leg = moment.physique.legs[side];
    let rest = &pose.rig.bones[leg.end];
    let orientation = WorldRotation::IDENTITY.turned(pose.root().rotation * rest.orientation);
    Footprint { ankle: pose.position(leg.upper).with_y(rest.world.translation.y), orientation }
}
