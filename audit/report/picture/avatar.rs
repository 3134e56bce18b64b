//! An avatar in the frame of each finding, with that finding's chain, its colliders and the vertices that clip.

use std::collections::BTreeSet;

use forge_asset::Asset;
use forge_asset::avatar::SpringJoint;
use forge_sim::pose::{FinalPose, Rig};
use forge_sim::skin::{SUNK, Sample, Skinned, way_out};
use glam::DVec3;

use super::content::Picture;
use super::figure::Figure;
use super::focus::{Capsule, Chain, Focus, Role, point};
use super::stage::Stage;
use crate::finding::{Moment, Site};
use crate::{Brief, Finding};

/// In heights of the hips: a close view takes in about a torso.
const CLOSE_VIEW: f64 = 0.7;

pub fn picture(
    asset: &Asset,
    brief: &Brief,
    findings: &[Finding],
) -> Result<Picture, forge_sim::Error> {
    let rig = Rig::new(asset)?;
    let skinned = Skinned::new(asset, &rig);
    let figure = Figure::new(&rig, &skinned);
    let extent = CLOSE_VIEW * asset.nodes[rig.hips].world.translation.y.abs();
    let subject = PosedAvatar { rig: &rig, skinned: &skinned, extent };

    let rest = FinalPose::rest(&rig);
    let mut picture = Picture::default();
    picture.stages.push(Stage {
        label: "At rest.".into(),
        pose: figure.pose(&rest),
        ..Stage::default()
    });
    let at_rest = |finding: &Finding| match moment(finding) {
        None => subject.focus(finding, &rest),
        Some(_) => Focus::default(),
    };
    picture.foci = findings.iter().map(at_rest).collect();

    let takes = brief.takes(&rig);
    let mut waiting = picture.detailed(findings, |finding| moment(finding).is_some());
    while let Some(Moment { take, runtime, .. }) = waiting.first().and_then(|it| moment(it.1)) {
        takes[take].play(&rig.played_in(runtime), brief.segments, |frame, pose| {
            let now = Some(Moment { take, runtime, frame });
            let here: Vec<_> = waiting.iter().filter(|it| moment(it.1) == now).collect();
            if here.is_empty() {
                return;
            }
            let stage = picture.stages.len();
            let label =
                format!("{} frame {frame}, in {}.", takes[take].motion.name, runtime.name());
            picture.stages.push(Stage { label, pose: figure.pose(pose), ..Stage::default() });
            for &(index, finding) in here {
                picture.foci[index] = Focus { stage, ..subject.focus(finding, pose) };
            }
        })?;
        waiting
            .retain(|it| moment(it.1).is_some_and(|it| (it.take, it.runtime) != (take, runtime)));
    }
    Ok(Picture { figure: Some(figure), ..picture })
}

fn moment(finding: &Finding) -> Option<Moment> {
    match finding.site.as_deref()? {
        Site::Chain { moment, .. } => *moment,
        Site::Garment { moment, .. } => Some(*moment),
        _ => None,
    }
}

struct PosedAvatar<'a> {
    rig: &'a Rig,
    skinned: &'a Skinned,
    extent: f64,
}

impl PosedAvatar<'_> {
    fn focus(&self, finding: &Finding, pose: &FinalPose) -> Focus {
        let avatar = &self.rig.avatar;
        let (chain, colliders) = match finding.site.as_deref() {
            Some(&Site::Chain { chain, .. }) => self.chains(&[chain], pose, finding),
            Some(&Site::Garment { garment, .. }) => {
                self.chains(&self.skinned.garments[garment].chains, pose, finding)
            }
            Some(&Site::SpringCollider(index)) => (None, vec![index]),
            _ => (None, Vec::new()),
        };
        let capsule = |index: usize| {
            let collider = Some(&avatar.colliders[index]).filter(|it| it.is_solid())?;
            let ends = collider.ends(pose.world(collider.node).as_daffine3());
            Some(Capsule::new(Role::SpringCollider, ends, collider.radius))
        };
        Focus {
            point: finding.point.map(point),
            extent: self.extent as f32,
            capsules: colliders.into_iter().filter_map(capsule).collect(),
            chain,
            ..Focus::default()
        }
    }

    /// With the colliders that they link.
    fn chains(
        &self,
        indices: &[usize],
        pose: &FinalPose,
        finding: &Finding,
    ) -> (Option<Chain>, Vec<usize>) {
        let chains = || indices.iter().map(|&index| &self.rig.avatar.chains[index]);
        let bone = |joint: &SpringJoint| {
            let world = pose.world(joint.node).as_daffine3();
            [world.translation, world.transform_point3(joint.tail)]
        };
        let bones: Vec<_> = chains().flat_map(|chain| &chain.joints).map(bone).collect();
        let Skinned { vertices, body, arms, garments, .. } = self.skinned;
        let body = self.skinned.surface(&[body.as_slice(), arms].concat(), pose.worlds());
        let is_own =
            |sample: &&Sample| indices.contains(&sample.chain) && moment(finding).is_some();
        let own = garments.iter().flat_map(|garment| &garment.samples).filter(is_own);
        let places = own.map(|sample| sample.position(vertices, pose.worlds()).as_dvec3());
        let clipped = places.filter(|&at| way_out(&body, at).is_some_and(|it| it.distance > SUNK));
        let at = finding.point.unwrap_or(bones[0][1]);
        let outward = match way_out(&body, at) {
            Some(out) => out.point - at,
            None if body.is_empty() => DVec3::Z,
            None => at - body.nearest(at, 0).point,
        };
        let shown = Chain {
            indices: indices.to_vec(),
            bones: bones.iter().map(|ends| ends.map(point)).collect(),
            clipped: clipped.map(point).collect(),
            outward: point(outward),
        };
        let colliders =
            BTreeSet::from_iter(chains().flat_map(|chain| chain.colliders.iter().copied()));
        (Some(shown), Vec::from_iter(colliders))
    }
}
