//! A file's own animations, and the keyframes of one node.

use std::collections::BTreeMap;

use forge_geometry::Transform;
use glam::{Quat, Vec3};

use crate::clip::Track;

pub struct Animation {
    /// Its index, where it has none.
    pub name: String,
    /// In seconds: its first key and its last.
    pub span: [f64; 2],
    /// Of the nodes that it moves.
    pub nodes: BTreeMap<usize, NodeAnimation>,
}

#[derive(Clone, Default)]
pub struct NodeAnimation {
    pub translation: Option<Track<Vec3>>,
    pub rotation: Option<Track<Quat>>,
    pub scale: Option<Track<Vec3>>,
    /// In seconds: the last key of the animation that this is a part of.
    pub end: f64,
}

impl NodeAnimation {
    pub fn is_empty(&self) -> bool {
        self.translation.is_none() && self.rotation.is_none() && self.scale.is_none()
    }

    /// What has no keys stays as in `rest`.
    pub fn sample(&self, rest: Transform, time: f64) -> Transform {
        let vector = |track: &Option<Track<Vec3>>, rest| {
            track.as_ref().map_or(rest, |it| it.sample(time).as_dvec3())
        };
        let rotation = self.rotation.as_ref().map(|track| track.sample(time).as_dquat());
        Transform {
            translation: vector(&self.translation, rest.translation),
            rotation: rotation.unwrap_or(rest.rotation),
            scale: vector(&self.scale, rest.scale),
        }
    }
}
