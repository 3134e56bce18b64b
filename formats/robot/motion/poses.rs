//! Forward kinematics, and the poses in which a robot is tried. A pose is each link's place in the world.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DAffine3, DQuat, DVec3};

use crate::robot::{Joint, JointKind, Robot};

/// From where a joint starts to either end of its range. Over half a turn, a corner at 50 mm from the axis then passes within
/// 0.01 mm of the chord between two steps.
pub const STEPS: usize = 96;
/// The work grows with the joints times the links. A humanoid with two hands has about 70 joints.
pub const MOST_SWEEPS: usize = 512;
const SEED: u64 = 1;

pub struct Kinematics<'a> {
    robot: &'a Robot,
    /// Each with its link, in the order of MuJoCo's `qpos`.
    joints: Vec<(usize, &'a Joint)>,
    couplings: Vec<Coupling>,
}

/// Of two indices into the joints: the follower stands at `offset + multiplier × leader`.
struct Coupling {
    follower: usize,
    leader: usize,
    offset: f64,
    multiplier: f64,
}

/// One joint on its way through its range, with all others at rest but for those that follow it.
pub struct Sweep<'a> {
    pub link: usize,
    pub joint: &'a Joint,
    /// The robot cannot make it, since it parts joints that are coupled. A test of one joint at a time makes it all the same.
    pub is_uncoupled: bool,
    index: usize,
    start: f64,
    ends: [f64; 2],
    /// By link: the nearest link at or above it whose joint moves, or the world.
    stages: Vec<usize>,
}

impl Sweep<'_> {
    /// In radians or metres, toward the lower end or the upper.
    pub fn step_length(&self, side: usize) -> f64 {
        (self.ends[side] - self.start).abs() / STEPS as f64
    }

    pub fn value(&self, side: usize, step: usize) -> f64 {
        self.start + (self.ends[side] - self.start) * step as f64 / STEPS as f64
    }

    /// The sides to which it can go.
    pub fn sides(&self) -> impl Iterator<Item = usize> {
        (0..2).filter(|&side| self.step_length(side) > 0.0)
    }

    /// Whether it moves the two links against each other.
    pub fn parts(&self, [a, b]: [usize; 2]) -> bool {
        self.stages[a] != self.stages[b]
    }
}

/// `None` for a joint that has no one path to follow.
fn range_of(joint: &Joint) -> Option<[f64; 2]> {
    match (joint.kind, joint.range) {
        (JointKind::Hinge, Some([low, high])) if high - low <= 4.0 * PI => Some([low, high]),
        (JointKind::Hinge, _) => Some([-PI, PI]),
        (JointKind::Slide, range) => range,
        (JointKind::Ball | JointKind::Free, _) => None,
    }
}

fn turn_about(anchor: DVec3, rotation: DQuat) -> DAffine3 {
    DAffine3::from_rotation_translation(rotation, anchor - rotation * anchor)
}

fn displacement(joint: &Joint, value: f64) -> DAffine3 {
    match joint.kind {
        JointKind::Hinge => turn_about(joint.position, DQuat::from_axis_angle(joint.axis, value)),
        JointKind::Slide => DAffine3::from_translation(joint.axis * value),
        JointKind::Ball | JointKind::Free => DAffine3::IDENTITY,
    }
}

/// With W first.
fn quaternion(numbers: &[f64]) -> DQuat {
    let rotation = DQuat::from_xyzw(numbers[1], numbers[2], numbers[3], numbers[0]).normalize();
    if rotation.is_finite() { rotation } else { DQuat::IDENTITY }
}

impl<'a> Kinematics<'a> {
    pub fn of(robot: &'a Robot) -> Self {
        let links = robot.links.iter().enumerate();
        let joints = Vec::from_iter(
            links.flat_map(|(index, link)| link.joints.iter().map(move |joint| (index, joint))),
        );
        let by_name = BTreeMap::from_iter(joints.iter().zip(0..).map(|(it, at)| (&it.1.name, at)));
        let mimics = joints.iter().filter_map(|(_, it)| Some((&it.name, it.mimic.as_ref()?)));
        let equalities = robot.equalities.iter().map(|(follower, mimic)| (follower, mimic));
        let couplings = mimics.chain(equalities).filter_map(|(follower, mimic)| {
            Some(Coupling {
                follower: *by_name.get(follower)?,
                leader: *by_name.get(&mimic.leader)?,
                offset: mimic.offset,
                multiplier: mimic.multiplier,
            })
        });
        let couplings = couplings.collect();
        Self { robot, joints, couplings }
    }

    /// `displacements` are of each joint, in its link's axes at rest.
    fn pose_of(&self, displacements: impl Iterator<Item = DAffine3>) -> Vec<DAffine3> {
        let links = &self.robot.links;
        let mut own = vec![None; links.len()];
        for (&(link, _), displacement) in self.joints.iter().zip(displacements) {
            if displacement != DAffine3::IDENTITY {
                own[link] = Some(own[link].unwrap_or(DAffine3::IDENTITY) * displacement);
            }
        }
        // How each link has moved from where it rests, in the world.
        let mut motions = vec![DAffine3::IDENTITY; links.len()];
        for (index, link) in links.iter().enumerate() {
            let above = motions[link.parent];
            motions[index] =
                own[index].map_or(above, |own| above * link.world * own * link.world.inverse());
        }
        motions.into_iter().zip(links).map(|(motion, link)| motion * link.world).collect()
    }

    fn pose_at(&self, values: &[f64]) -> Vec<DAffine3> {
        self.pose_of(self.joints.iter().zip(values).map(|(it, &value)| displacement(it.1, value)))
    }

    pub fn rest(&self) -> Vec<DAffine3> {
        self.robot.links.iter().map(|link| link.world).collect()
    }

    /// Joints past the end of a short keyframe rest, as in MuJoCo.
    pub fn keyframes(&self) -> impl Iterator<Item = Vec<DAffine3>> {
        self.robot.keyframes.iter().map(move |qpos| {
            let mut rest = qpos.as_slice();
            self.pose_of(self.joints.iter().map_while(move |&(link, joint)| {
                let count = match joint.kind {
                    JointKind::Hinge | JointKind::Slide => 1,
                    JointKind::Ball => 4,
                    JointKind::Free => 7,
                };
                let own = rest.split_off(..count)?;
                Some(match joint.kind {
                    JointKind::Ball => turn_about(joint.position, quaternion(own)),
                    JointKind::Free => {
                        let position = DVec3::from_slice(own);
                        let place =
                            DAffine3::from_rotation_translation(quaternion(&own[3..]), position);
                        self.robot.links[link].world.inverse() * place
                    }
                    _ => displacement(joint, own[0] - joint.reference),
                })
            }))
        })
    }

    /// Each joint is anywhere in its range, with even odds. A number always gives the same pose.
    pub fn random(&self, number: usize) -> Vec<DAffine3> {
        let mut random = fastrand::Rng::with_seed(SEED + number as u64);
        let value = |(_, joint): &(usize, &Joint)| {
            range_of(joint).map_or(0.0, |[low, high]| low + (high - low) * random.f64())
        };
        let mut values = Vec::from_iter(self.joints.iter().map(value));
        for it in &self.couplings {
            values[it.follower] = it.offset + it.multiplier * values[it.leader];
        }
        self.pose_at(&values)
    }

    /// `None` if there would be more than [`MOST_SWEEPS`].
    pub fn sweeps(&self) -> Option<Vec<Sweep<'a>>> {
        let mut wanted = Vec::new();
        for (index, (_, joint)) in self.joints.iter().enumerate() {
            let Some(ends) = range_of(joint).filter(|[low, high]| low < high) else { continue };
            let follows = self.couplings.iter().any(|it| it.follower == index);
            let leads = self.couplings.iter().any(|it| it.leader == index);
            wanted.extend((!follows).then_some((index, ends, false)));
            wanted.extend((follows || leads).then_some((index, ends, true)));
        }
        let sweep = |(index, ends, is_uncoupled): (usize, [f64; 2], bool)| {
            let (link, joint) = self.joints[index];
            let followers = self.followers(index, is_uncoupled).map(|it| it.follower);
            let moved = Vec::from_iter(followers.map(|it| self.joints[it].0).chain([link]));
            let mut stages = vec![0; self.robot.links.len()];
            for (at, link) in self.robot.links.iter().enumerate() {
                stages[at] = if moved.contains(&at) { at } else { stages[link.parent] };
            }
            let start = 0_f64.clamp(ends[0], ends[1]);
            Sweep { link, joint, is_uncoupled, index, start, ends, stages }
        };
        (wanted.len() <= MOST_SWEEPS).then(|| wanted.into_iter().map(sweep).collect())
    }

    fn followers(&self, leader: usize, is_uncoupled: bool) -> impl Iterator<Item = &Coupling> {
        self.couplings.iter().filter(move |it| it.leader == leader && !is_uncoupled)
    }

    /// Step 0 is where the sweep starts, on either side.
    pub fn in_sweep(&self, sweep: &Sweep, side: usize, step: usize) -> Vec<DAffine3> {
        let mut values = vec![0.0; self.joints.len()];
        let value = sweep.value(side, step);
        values[sweep.index] = value;
        for it in self.followers(sweep.index, sweep.is_uncoupled) {
            values[it.follower] = it.offset + it.multiplier * value;
        }
        self.pose_at(&values)
    }
}
