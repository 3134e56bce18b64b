//! How far each joint of a ragdoll may turn: as a human's does, or else as far as the animations turn it.
//!
//! Either gives some extreme turns of the limb against its parent. The joint's axes on the parent are put in the
//! middle of those, and each limit is the least that admits them and the rest pose.

use forge_asset::additions::LimbJoint;
use forge_asset::animation::Animation;
use forge_geometry::Transform;
use forge_sim::character::{Character, Humanoid, Repertoire};
use glam::{DMat3, DQuat, DVec3, dvec3};

use super::segments::Segment;

// Angles are in degrees. A human's are by judgement, a little inside what a fit adult reaches.
const KNEE_FLEXION: f64 = 140.0;
const ELBOW_FLEXION: f64 = 145.0;
/// Where an upper arm and a thigh can point, with +X outward, +Y up and +Z in front.
const ARM_REACH: [DVec3; 4] =
    [dvec3(0.1, -1.0, 0.0), dvec3(0.5, 0.85, 0.2), dvec3(0.1, 0.0, 1.0), dvec3(0.8, -0.2, -0.55)];
const THIGH_REACH: [DVec3; 4] =
    [dvec3(0.0, 0.2, 1.0), dvec3(0.0, -1.0, -0.35), dvec3(0.7, -0.7, 0.2), dvec3(-0.3, -1.0, 0.2)];
/// By the end of a bone's name: its twist and its swing to either side. The first that fits holds.
const SWIVELS: [(&str, f64, f64); 7] = [
    ("UpperArm", 45.0, 0.0),
    ("UpperLeg", 30.0, 0.0),
    ("Shoulder", 5.0, 15.0),
    ("Hand", 30.0, 45.0),
    ("Foot", 15.0, 30.0),
    ("neck", 30.0, 25.0),
    ("head", 40.0, 30.0),
];
const SPINE_SWIVEL: (f64, f64) = (15.0, 20.0);
/// For a joint that no animation turns, and the least for any other.
const UNANIMATED_SWIVEL: (f64, f64) = (15.0, 30.0);
const LEAST_SWIVEL: (f64, f64) = (5.0, 10.0);
/// Past a right angle of swing, engines no longer agree on what a limit on one axis means.
const MOST_SWING: f64 = 80.0;
/// A limb that rests with more of a bend than this shows its own plane of bending.
const VISIBLE_BEND: f64 = 25.0;
/// Per second. By judgement: it stops round limbs from rocking, and hardly slows a fall.
const DAMPING_AT_ONE_METRE: f64 = 12.0;
const FRAMES: usize = 600;

pub struct Ranges<'a> {
    character: &'a Character<'a>,
    segments: &'a [Segment],
    /// For each frame, and each segment: its turn from rest, in world space.
    turns: Vec<Vec<DQuat>>,
}

impl<'a> Ranges<'a> {
    pub fn new(
        character: &'a Character,
        segments: &'a [Segment],
        animations: &'a [Animation],
    ) -> Self {
        let repertoire = Repertoire::own(character, animations);
        let in_frame = |frame| {
            let worlds = repertoire.worlds(frame);
            let turn = |it: &Segment| {
                let moved = worlds[it.bone] * character.asset.nodes[it.bone].world.inverse();
                if moved.is_finite() { Transform::nearest(moved).rotation } else { DQuat::IDENTITY }
            };
            segments.iter().map(turn).collect()
        };
        Self {
            character,
            segments,
            turns: repertoire.frames(FRAMES).into_iter().map(in_frame).collect(),
        }
    }

    /// `None` for the root.
    pub fn joint(&self, index: usize) -> Option<LimbJoint> {
        let segment = &self.segments[index];
        let parent = segment.parent?;
        let anatomical =
            self.character.humanoid.as_ref().and_then(|it| self.anatomical(it, segment));
        let (axes, turns) = anatomical.unwrap_or_else(|| self.animated(index, parent));
        let in_axes = Vec::from_iter(turns.iter().map(|&turn| axes.inverse() * turn * axes));

        let vectors = in_axes.iter().map(|&turn| the_short_way(turn).to_scaled_axis());
        let [least, most] =
            [DVec3::min, DVec3::max].map(|pick| vectors.clone().fold(DVec3::ZERO, pick));
        let middle = DQuat::from_scaled_axis(least.midpoint(most));
        let needed = |turn: DQuat| twists(middle.inverse() * turn).abs();
        let reach = in_axes.iter().map(|&turn| needed(turn)).fold(DVec3::ZERO, DVec3::max);
        let ceiling = DVec3::splat(MOST_SWING.to_radians());
        let reach = reach.min(ceiling).max(needed(DQuat::IDENTITY));
        // What rounding leaves of a hinge's other axes.
        let reach = reach.map(|angle| if angle < 1e-6 { 0.0 } else { angle });
        // A figure falls in a time that grows with the root of its size.
        let damping = DAMPING_AT_ONE_METRE / self.character.diagonal().sqrt();
        Some(LimbJoint { parent, frames: [axes * middle, axes], reach, damping })
    }

    /// The joint's axes and its extreme turns, in world space.
    fn animated(&self, index: usize, parent: usize) -> (DQuat, Vec<DQuat>) {
        let axes = DQuat::from_rotation_arc(DVec3::X, self.segments[index].direction);
        let mut turns =
            Vec::from_iter(self.turns.iter().map(|it| it[parent].inverse() * it[index]));
        let is_turned =
            turns.iter().any(|turn| the_short_way(*turn).to_axis_angle().1 > 1_f64.to_radians());
        turns.extend(swivel(axes, if is_turned { LEAST_SWIVEL } else { UNANIMATED_SWIVEL }));
        (axes, turns)
    }

    /// `None` for a bone that no human has, such as a tail.
    fn anatomical(&self, humanoid: &Humanoid, segment: &Segment) -> Option<(DQuat, Vec<DQuat>)> {
        let is_spine =
            self.character.lineage(*humanoid.bones.get("head")?).any(|it| it == segment.bone);
        let name = humanoid.name_of(segment.bone).or(is_spine.then_some("spine"))?;
        let side =
            ["left", "right"].into_iter().find(|side| name.starts_with(side)).unwrap_or_default();
        let at = |bone: &str| {
            Some(self.character.position(*humanoid.bones.get(&format!("{side}{bone}"))?))
        };
        let front = DVec3::Z * humanoid.facing;
        let ball = |along: DVec3, reach: [DVec3; 4]| {
            let outward = if side == "left" { humanoid.facing } else { -humanoid.facing };
            let along = along.normalize_or(segment.direction);
            let to_world = |it: DVec3| (it * dvec3(outward, 1.0, humanoid.facing)).normalize();
            (along, reach.map(|it| DQuat::from_rotation_arc(along, to_world(it))).to_vec())
        };
        let (along, mut turns) = match &name[side.len()..] {
            "LowerLeg" => {
                return hinge(
                    [at("UpperLeg")?, at("LowerLeg")?, at("Foot")?],
                    -front,
                    KNEE_FLEXION,
                );
            }
            "LowerArm" => {
                return hinge(
                    [at("UpperArm")?, at("LowerArm")?, at("Hand")?],
                    front,
                    ELBOW_FLEXION,
                );
            }
            "UpperLeg" => ball(at("LowerLeg")? - at("UpperLeg")?, THIGH_REACH),
            "UpperArm" => ball(at("LowerArm")? - at("UpperArm")?, ARM_REACH),
            _ => (segment.direction, Vec::new()),
        };
        let across = along.cross(front).try_normalize().unwrap_or(along.any_orthonormal_vector());
        let axes = DQuat::from_mat3(&DMat3::from_cols(along, across, along.cross(across)));
        let known = SWIVELS.iter().find(|(ending, ..)| name.ends_with(ending));
        turns.extend(swivel(axes, known.map_or(SPINE_SWIVEL, |&(_, twist, swing)| (twist, swing))));
        Some((axes, turns))
    }
}

/// About X, from straight to `flexion` degrees. The far end goes `toward` a side.
fn hinge(
    [top, joint, end]: [DVec3; 3],
    toward: DVec3,
    flexion: f64,
) -> Option<(DQuat, Vec<DQuat>)> {
    let upper = (joint - top).try_normalize()?;
    let lower = (end - joint).try_normalize()?;
    let is_bent = upper.angle_between(lower) > VISIBLE_BEND.to_radians();
    let axis = upper.cross(if is_bent { lower } else { toward }).try_normalize()?;
    let bend = libm::atan2(upper.cross(lower).dot(axis), upper.dot(lower));
    let axes = DQuat::from_mat3(&DMat3::from_cols(axis, upper, axis.cross(upper)));
    let turns =
        [-bend, flexion.to_radians() - bend].map(|angle| DQuat::from_axis_angle(axis, angle));
    Some((axes, turns.to_vec()))
}

/// Turns to either side about each of `axes`: a twist about X, and swings about the others.
fn swivel(axes: DQuat, (twist, swing): (f64, f64)) -> impl Iterator<Item = DQuat> {
    let turns = [DVec3::X * twist, DVec3::Y * swing, DVec3::Z * swing].into_iter();
    turns
        .flat_map(|it| [it, -it])
        .map(move |it| DQuat::from_scaled_axis(axes * it.map(f64::to_radians)))
}

fn the_short_way(turn: DQuat) -> DQuat {
    if turn.w < 0.0 { -turn } else { turn }
}

/// About each axis, as a joint's limits measure them.
fn twists(turn: DQuat) -> DVec3 {
    let turn = the_short_way(turn);
    turn.xyz().map(|part| 2.0 * libm::atan2(part, turn.w))
}
