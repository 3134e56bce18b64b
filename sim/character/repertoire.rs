//! The frames in which a character is measured: its rest, and then its own animations or some clips.

use forge_asset::animation::Animation;
use forge_asset::avatar::{Avatar, VrmVersion};
use forge_asset::clip::Clip;
use forge_asset::{Asset, limits};
use glam::{DAffine3, DVec3, Quat};

use super::figure::Character;
use super::humanoid::Humanoid;
use crate::motion::Motion;
use crate::pose::{Rig, resolve_constraints};
use crate::rate::STOCK_HZ;

pub struct Repertoire<'a> {
    asset: &'a Asset,
    acts: Acts<'a>,
}

enum Acts<'a> {
    Own(&'a [Animation]),
    /// Each with its length in seconds.
    Retargeted(Box<Rig>, Vec<(Motion, f64)>),
}

/// Frame k is k / 60 s into its animation or clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frame {
    Rest,
    Playing { act: usize, number: u64 },
}

impl<'a> Repertoire<'a> {
    pub fn own(character: &Character<'a>, animations: &'a [Animation]) -> Self {
        Self { asset: character.asset, acts: Acts::Own(animations) }
    }

    /// `None` if there is no clip, or the character is no humanoid.
    pub fn of_clips(character: &Character<'a>, clips: &[Clip]) -> Option<Self> {
        let humanoid = character.humanoid.as_ref().filter(|_| !clips.is_empty())?;
        let asset = character.asset;
        let declared = asset.avatar.clone().filter(|_| humanoid.is_declared);
        let rig = Rig::of_avatar(asset, declared.unwrap_or_else(|| bare_avatar(humanoid)));
        let motion = |clip: &Clip| {
            (Motion::held(&rig, &from_rest_of(character, humanoid, clip)), clip.duration)
        };
        let motions = clips.iter().map(motion).collect();
        Some(Self { asset, acts: Acts::Retargeted(Box::new(rig), motions) })
    }

    /// The rest, and about `most` more that are evenly spread. Each act has at least its first.
    pub fn frames(&self, most: usize) -> Vec<Frame> {
        let seconds: Vec<f64> = match &self.acts {
            Acts::Own(animations) => animations.iter().map(|it| it.span[1] - it.span[0]).collect(),
            Acts::Retargeted(_, motions) => motions.iter().map(|&(_, seconds)| seconds).collect(),
        };
        let last =
            |seconds: &f64| (seconds.min(limits::CLIP_SECONDS.most as f64) * STOCK_HZ) as u64;
        let stride = (seconds.iter().map(last).sum::<u64>() as usize).div_ceil(most).max(1);
        let playing = seconds.iter().enumerate().flat_map(|(act, seconds)| {
            (0..=last(seconds)).step_by(stride).map(move |number| Frame::Playing { act, number })
        });
        [Frame::Rest].into_iter().chain(playing).collect()
    }

    /// The world matrix of every node.
    pub fn worlds(&self, frame: Frame) -> Vec<DAffine3> {
        let Frame::Playing { act, number } = frame else {
            return self.asset.nodes.iter().map(|node| node.world).collect();
        };
        let seconds = number as f64 / STOCK_HZ;
        match &self.acts {
            Acts::Own(animations) => {
                animations[act].worlds(self.asset, animations[act].span[0] + seconds)
            }
            Acts::Retargeted(rig, motions) => {
                let mut pose = resolve_constraints(motions[act].0.sample(rig, seconds));
                pose.sway([]);
                (0..rig.bones.len()).map(|node| pose.world(node).as_daffine3()).collect()
            }
        }
    }

    pub fn describe(&self, frame: Frame) -> String {
        match (frame, &self.acts) {
            (Frame::Rest, _) => "at rest".into(),
            (Frame::Playing { act, number }, Acts::Own(animations)) => {
                format!("in animation {}, frame {number}", animations[act].name)
            }
            (Frame::Playing { act, number }, Acts::Retargeted(_, motions)) => {
                format!("in {}, frame {number}", motions[act].0.name)
            }
        }
    }
}

fn bare_avatar(humanoid: &Humanoid) -> Avatar {
    Avatar {
        version: if humanoid.facing > 0.0 { VrmVersion::One } else { VrmVersion::Zero },
        humanoid: humanoid.bones.clone(),
        chains: Vec::new(),
        colliders: Vec::new(),
        constraints: Vec::new(),
        is_fitted: false,
    }
}

/// A clip starts from a T-pose. Arms that rest lower are first raised to one.
fn from_rest_of(character: &Character, humanoid: &Humanoid, clip: &Clip) -> Clip {
    let mut clip = clip.clone();
    for (side, outward) in [("left", DVec3::X), ("right", DVec3::NEG_X)] {
        let bone = |name: &str| humanoid.bones.get(&format!("{side}{name}")).copied();
        let Some((shoulder, elbow)) = bone("UpperArm").zip(bone("LowerArm")) else { continue };
        let facing = DVec3::new(humanoid.facing, 1.0, humanoid.facing);
        let along = (character.position(elbow) - character.position(shoulder)) * facing;
        let raise =
            Quat::from_rotation_arc(along.normalize_or(outward).as_vec3(), outward.as_vec3());
        for (name, track) in &mut clip.rotations {
            match name.strip_prefix(side) {
                Some("UpperArm") => *track = track.mapped(|turn| turn * raise, None),
                Some("LowerArm" | "Hand") => {
                    *track = track.mapped(|turn| raise.inverse() * turn * raise, None)
                }
                _ => {}
            }
        }
    }
    clip
}
