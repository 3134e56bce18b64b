//! What a record holds of simulations.

use anyhow::Result;
use forge_asset::Asset;
use forge_asset::avatar::Avatar;
use forge_asset::physics::BodyKind;
use forge_sim::motion::{Activity, Motion, generate};
use forge_sim::pose::Rig;
use forge_sim::rigid::{Precision, RigidPlay, Settings};
use forge_sim::spring::Backend;
use forge_sim::{AvatarPlay, NodePose, Observer};
use glam::DVec3;

use super::{Record, Value};

const AVATAR_FRAMES: u64 = 90;
const BODY_FRAMES: u64 = 120;
const RATES: [f64; 5] = [30.0, 60.0, 90.0, 120.0, 480.0];

impl Record {
    pub fn add_traces(&mut self, asset: &Asset, backend: &Backend) -> Result<()> {
        match &asset.avatar {
            Some(avatar) => self.add_avatar_traces(asset, avatar, backend),
            None => self.add_body_traces(asset),
        }
    }

    /// In both precisions, if anything is dynamic.
    fn add_body_traces(&mut self, asset: &Asset) -> Result<()> {
        let dynamic = asset.bodies.iter().filter(|body| body.kind == BodyKind::Dynamic);
        let watched: Vec<usize> =
            dynamic.map(|body| body.node).filter(|&node| asset.is_shown(node)).collect();
        if watched.is_empty() {
            return Ok(());
        }
        let play = RigidPlay::new(asset)?;
        for (name, precision) in [("f32", Precision::F32), ("f64", Precision::F64)] {
            let settings = Settings { precision, ..Settings::default() };
            self.add_trace(asset, name, &watched, |observer| {
                play.run(settings, BODY_FRAMES, Some(observer)).map(drop)
            })?;
        }
        Ok(())
    }

    /// At each rate, with and without segment collision.
    fn add_avatar_traces(
        &mut self,
        asset: &Asset,
        avatar: &Avatar,
        backend: &Backend,
    ) -> Result<()> {
        let rig = &Rig::new(asset)?;
        let motion = &Motion::looping(rig, &generate(Activity::Running, 0));
        let ends = avatar.chains.iter().filter_map(|chain| chain.joints.last());
        let mut watched: Vec<usize> =
            ends.map(|joint| joint.tail_node.unwrap_or(joint.node)).collect();
        watched.extend(avatar.constraints.iter().map(|constraint| constraint.node));
        for (hz, segments) in RATES.into_iter().flat_map(|hz| [(hz, false), (hz, true)]) {
            let name = format!("{hz} Hz{}", if segments { " segments" } else { "" });
            let play = AvatarPlay { rig, motion, frames: AVATAR_FRAMES, hz, segments, backend };
            self.add_trace(asset, &name, &watched, |observer| play.run(Some(observer)).map(drop))?;
        }
        Ok(())
    }

    /// Holds the mean position in each frame, which dates a divergence; where the `watched` nodes end,
    /// which places it; and a digest of every bit.
    fn add_trace(
        &mut self,
        asset: &Asset,
        name: &str,
        watched: &[usize],
        run: impl FnOnce(Observer) -> Result<()>,
    ) -> Result<()> {
        let (mut numbers, mut last) = (Vec::new(), (0, Vec::new()));
        run(&mut |frame: u64, poses: &[NodePose]| {
            let mean = poses.iter().map(|pose| pose.position).sum::<DVec3>() / poses.len() as f64;
            self.push(
                "trace",
                name,
                &format!("frame {frame}"),
                Value::Lengths(mean.to_array().into()),
            );
            numbers.extend(
                poses
                    .iter()
                    .flat_map(|p| p.position.to_array().into_iter().chain(p.rotation.to_array())),
            );
            last = (frame, poses.to_vec());
            Ok(())
        })?;
        for pose in last.1.iter().filter(|pose| watched.contains(&pose.node)) {
            let subject = format!("{name}: {}", asset.label(pose.node));
            self.push(
                "trace",
                &subject,
                &format!("frame {}", last.0),
                Value::Lengths(pose.position.to_array().into()),
            );
        }
        self.push("trace", name, "poses", Value::digest(numbers));
        Ok(())
    }
}
