//! Biovision Hierarchy: a skeleton, and then a row of numbers for each frame. It states no unit and no up axis.

use forge_asset::clip::Clip;
use forge_asset::skeleton::{BoneNames, Skeleton, SkeletonAnimation};
use forge_asset::{Locate, OrInvalid, Result, limits, reject, require};
use glam::{DAffine3, DQuat, DVec3};

use crate::text;

#[derive(Default)]
struct BvhJoint {
    name: String,
    parent: Option<usize>,
    offset: DVec3,
    /// Each with its column in a frame's row.
    channels: Vec<(Channel, usize)>,
}

/// With its axis.
#[derive(Clone, Copy)]
enum Channel {
    Position(usize),
    Rotation(usize),
}

struct BvhMotion {
    frame_seconds: f64,
    frames: usize,
    /// `[frame][column]`.
    values: Vec<f64>,
}

pub fn clip(name: &str, bytes: &[u8], bones: &BoneNames) -> Result<Clip> {
    text::refuse_placeholder(bytes)?;
    let text = text::decode_lines(bytes);
    let lines = text.split('\n').zip(1..);
    let words =
        lines.flat_map(|(line, number)| line.split_whitespace().map(move |word| (word, number)));
    let mut words = Words { rest: words.peekable(), line: 1 };
    let parsed = words.hierarchy().and_then(|joints| {
        let columns = joints.iter().map(|joint| joint.channels.len()).sum();
        Ok((joints, words.motion(columns)?))
    });
    let (joints, motion) = parsed.at(|| format!("line {}", words.line))?;

    let mut rest: Vec<DAffine3> = Vec::new();
    for joint in &joints {
        let above = joint.parent.map_or(DAffine3::IDENTITY, |parent| rest[parent]);
        rest.push(above * DAffine3::from_translation(joint.offset));
    }
    let skeleton = Skeleton {
        names: joints.iter().map(|joint| joint.name.clone()).collect(),
        parents: joints.iter().map(|joint| joint.parent).collect(),
        rest,
    };
    let duration = motion.frame_seconds * (motion.frames - 1) as f64;
    let local = &|joint: usize, time: f64| motion.local(&joints[joint], time);
    skeleton.clip(&SkeletonAnimation { name: name.into(), duration, local }, bones)
}

impl BvhMotion {
    fn local(&self, joint: &BvhJoint, time: f64) -> DAffine3 {
        let frame = time / self.frame_seconds;
        let [before, after] = [frame.floor(), frame.ceil()].map(|it| self.at(joint, it as usize));
        let share = frame.fract();
        DAffine3::from_rotation_translation(
            before.0.slerp(after.0, share),
            before.1.lerp(after.1, share),
        )
    }

    /// A position takes the place of the offset. Rotations are in degrees, and the first is the outermost.
    fn at(&self, joint: &BvhJoint, frame: usize) -> (DQuat, DVec3) {
        let row = &self.values[frame.min(self.frames - 1) * (self.values.len() / self.frames)..];
        let mut rotation = DQuat::IDENTITY;
        let mut position = joint.offset;
        for &(channel, column) in &joint.channels {
            match channel {
                Channel::Position(axis) => position[axis] = row[column],
                Channel::Rotation(axis) => {
                    rotation *= DQuat::from_axis_angle(DVec3::AXES[axis], row[column].to_radians())
                }
            }
        }
        (rotation, position)
    }
}

struct Words<'a, I: Iterator<Item = (&'a str, usize)>> {
    rest: std::iter::Peekable<I>,
    /// Of the last that was taken.
    line: usize,
}

impl<'a, I: Iterator<Item = (&'a str, usize)>> Words<'a, I> {
    fn next(&mut self) -> Result<&'a str> {
        let word;
        (word, self.line) =
            self.rest.next().or_invalid(|| "the file is truncated; copy it again")?;
        Ok(word)
    }

    /// Exporters that follow their locale write a decimal comma.
    fn number(&mut self) -> Result<f64> {
        let word = self.next()?;
        let number = word.parse().or_else(|_| word.replace(',', ".").parse()).ok();
        number.filter(|it: &f64| it.is_finite()).or_invalid(|| format!("`{word}` is not a number"))
    }

    /// The number after a label such as `Frame Time:`, which may touch it.
    fn labelled(&mut self) -> Result<f64> {
        loop {
            match self.next()?.split_once(':') {
                Some((_, "")) => return self.number(),
                Some((_, word)) => {
                    return word.parse().or_invalid(|| format!("`{word}` is not a number"));
                }
                None => {}
            }
        }
    }

    /// The rest of the line, up to a brace.
    fn name(&mut self) -> String {
        let line = self.line;
        let words = std::iter::from_fn(|| self.rest.next_if(|it| it.1 == line && it.0 != "{"));
        Vec::from_iter(words.map(|(word, _)| word)).join(" ")
    }

    /// Parents come before their children.
    fn hierarchy(&mut self) -> Result<Vec<BvhJoint>> {
        require!(
            self.next()?.eq_ignore_ascii_case("HIERARCHY"),
            "this is not a BVH file; export it again"
        );
        let mut joints: Vec<BvhJoint> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let mut columns = 0;
        loop {
            let word = self.next()?;
            match (word.to_ascii_uppercase().as_str(), open.last()) {
                ("ROOT" | "JOINT" | "END", parent) => {
                    joints.push(BvhJoint {
                        name: self.name(),
                        parent: parent.copied(),
                        ..BvhJoint::default()
                    });
                    open.push(joints.len() - 1);
                    limits::NODES.check(joints.len() as u64)?;
                    limits::DEPTH.check(open.len() as u64)?;
                }
                ("{", Some(_)) => {}
                ("}", Some(_)) => drop(open.pop()),
                ("OFFSET", Some(&joint)) => {
                    joints[joint].offset =
                        DVec3::new(self.number()?, self.number()?, self.number()?)
                }
                ("CHANNELS", Some(&joint)) => {
                    for _ in 0..self.number()? as usize {
                        joints[joint].channels.push((self.channel()?, columns));
                        columns += 1;
                    }
                }
                ("MOTION", None) => return Ok(joints),
                _ => reject!("`{word}` has no place here; check the braces above it"),
            }
        }
    }

    fn channel(&mut self) -> Result<Channel> {
        let word = self.next()?.to_ascii_lowercase();
        let named = ["x", "y", "z"].into_iter().zip(0..);
        let found =
            named.into_iter().find_map(|(letter, axis)| match word.strip_prefix(letter)? {
                "position" => Some(Channel::Position(axis)),
                "rotation" => Some(Channel::Rotation(axis)),
                _ => None,
            });
        found.or_invalid(|| format!("`{word}` is not a channel, such as Xposition or Zrotation"))
    }

    /// Many files have a frame more or less than they say, so the rows are counted.
    fn motion(&mut self, columns: usize) -> Result<BvhMotion> {
        self.labelled()?;
        let frame_seconds = self.labelled()?;
        require!(
            frame_seconds.is_normal() && frame_seconds > 0.0,
            "its frame time is not a positive number of seconds"
        );
        let mut values = Vec::new();
        while self.rest.peek().is_some() {
            values.push(self.number()?);
        }
        require!(columns > 0 && !values.is_empty(), "it holds no frame; export it again");
        require!(
            values.len() % columns == 0,
            "its last frame lacks some of its {columns} numbers; copy the file again"
        );
        Ok(BvhMotion { frame_seconds, frames: values.len() / columns, values })
    }
}
