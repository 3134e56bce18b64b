//! Finds a human's bones in a skeleton, by where they are and not by their names.
//!
//! The lowest skin on each side is a foot, and the outermost is a hand. The legs meet at the hips, and the arms
//! at the chest. Along each limb, the joints are taken that lie nearest to a human's proportions. The figure must
//! stand along Y and face along Z, as glTF asks.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::Asset;
use forge_asset::skeleton::BONES;
use forge_geometry::Aabb;
use glam::DVec3;

use super::region::Regions;

// The shares are by judgement, from the figures that were tried. Each picks among joints, so none is sensitive.
/// The shoulder, the elbow and the wrist, on the way from the spine to the fingertips.
const ARM_SHARES: [f64; 3] = [0.2, 0.52, 0.8];
/// The hip, the knee and the ankle, on the way down from the hips to the sole.
const LEG_SHARES: [f64; 3] = [0.05, 0.48, 0.9];
/// Of the whole height: where the hips may be, from a toddler's to a model's.
const HIP_HEIGHTS: std::ops::Range<f64> = 0.2..0.7;
/// The cosine of 35°: the chest is this nearly over the hips. A quadruped's is level with them.
const UPRIGHT: f64 = 0.82;

#[derive(Clone)]
pub struct Humanoid {
    /// Nodes by VRM's names, of [`BONES`] alone.
    pub bones: BTreeMap<String, usize>,
    /// The sign of Z in front, and of X to the left.
    pub facing: f64,
    /// The file names its bones, so that no other is part of the body.
    pub is_declared: bool,
}

impl Humanoid {
    pub fn name_of(&self, node: usize) -> Option<&str> {
        self.bones.iter().find(|(_, bone)| **bone == node).map(|(name, _)| name.as_str())
    }

    /// A VRM's, if `joints` are its skeleton.
    pub(super) fn declared(asset: &Asset, joints: &BTreeSet<usize>) -> Option<Self> {
        let avatar = asset.avatar.as_ref()?;
        let mut bones = avatar.humanoid.clone();
        bones.retain(|name, _| BONES.contains(&name.as_str()));
        let is_its = bones.values().any(|bone| joints.contains(bone));
        is_its.then(|| Self { bones, facing: avatar.facing(), is_declared: true })
    }

    pub(super) fn measured(asset: &Asset, regions: &Regions) -> Option<Self> {
        let survey = LimbFinder { asset, regions };
        let bounds = Aabb::around(regions.values().flat_map(|it| it.points.iter().copied()));
        let middle = bounds.centre().x;
        let foot = |side: f64| {
            survey.farthest(DVec3::NEG_Y, |bone| side * (regions[&bone].centre().x - middle) > 0.0)
        };
        let feet = [foot(1.0)?, foot(-1.0)?];
        let hips = survey.meeting(feet)?;
        let legs = feet.map(|foot| survey.chain(hips, foot));
        let is_leg = |bone: usize| {
            asset.lineage(bone).any(|above| legs.iter().any(|leg| leg.first() == Some(&above)))
        };
        let hand = |side: f64| survey.farthest(DVec3::X * side, |bone| !is_leg(bone));
        let hands = [hand(1.0)?, hand(-1.0)?];
        let chest = survey.meeting(hands)?;
        let arms = hands.map(|hand| survey.chain(chest, hand));
        let is_head = |bone: usize| {
            let first = survey.chain(chest, bone).first().copied();
            first.is_some_and(|first| arms.iter().all(|arm| arm.first() != Some(&first)))
                && !is_leg(bone)
        };
        let heads = regions.iter().filter(|&(&bone, _)| is_head(bone));
        let (&head, _) = heads.max_by(|a, b| a.1.area.total_cmp(&b.1.area))?;

        let hip = survey.position(*legs[0].first()?).midpoint(survey.position(*legs[1].first()?));
        let is_upright = (survey.position(head) - hip).normalize_or_zero().y > UPRIGHT;
        if !is_upright || !HIP_HEIGHTS.contains(&((hip.y - bounds.min.y) / bounds.size().y)) {
            return None;
        }
        let legs = [
            survey.leg(&legs[0], hip.y, bounds.min.y)?,
            survey.leg(&legs[1], hip.y, bounds.min.y)?,
        ];
        let toward_toes = regions[&feet[0]].centre().z - survey.position(legs[0][2]).z;
        let facing = if toward_toes < 0.0 { -1.0 } else { 1.0 };

        let mut bones = BTreeMap::from([("hips".to_owned(), hips), ("head".to_owned(), head)]);
        let spine = survey.chain(hips, chest);
        let neck = survey.chain(chest, head);
        let trunk = [("spine", spine.first()), ("chest", spine.last()), ("neck", neck.first())];
        for (name, bone) in trunk {
            if let Some(&bone) = bone.filter(|bone| !bones.values().any(|known| known == *bone)) {
                bones.insert(name.into(), bone);
            }
        }
        let sides = if facing > 0.0 { ["left", "right"] } else { ["right", "left"] };
        for ((side, leg), arm) in sides.into_iter().zip(legs).zip(&arms) {
            let joints = survey.arm(arm, middle)?;
            let shoulder = arm.first().filter(|&&first| first != joints[0]);
            let names =
                ["UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand", "Shoulder"];
            let found = leg.into_iter().chain(joints).chain(shoulder.copied());
            bones.extend(names.map(|name| format!("{side}{name}")).into_iter().zip(found));
        }
        Some(Self { bones, facing, is_declared: false })
    }
}

struct LimbFinder<'a> {
    asset: &'a Asset,
    regions: &'a Regions,
}

impl LimbFinder<'_> {
    fn position(&self, bone: usize) -> DVec3 {
        self.asset.nodes[bone].world.translation
    }

    /// The bone whose skin is centred farthest along a direction.
    fn farthest(&self, toward: DVec3, is_eligible: impl Fn(usize) -> bool) -> Option<usize> {
        let reach = |bone: &usize| self.regions[bone].centre().dot(toward);
        let eligible = self.regions.keys().copied().filter(|&bone| is_eligible(bone));
        eligible.max_by(|a, b| reach(a).total_cmp(&reach(b)))
    }

    /// The lowest common ancestor.
    fn meeting(&self, [first, second]: [usize; 2]) -> Option<usize> {
        self.asset.lineage(first).find(|&node| self.asset.lineage(second).any(|it| it == node))
    }

    /// The joints from just under `top` down to `end`. None if `end` is not under it.
    fn chain(&self, top: usize, end: usize) -> Vec<usize> {
        let lineage = Vec::from_iter(self.asset.lineage(end));
        let below = lineage.iter().position(|&node| node == top).unwrap_or(0);
        lineage[..below].iter().rev().copied().filter(|&it| self.asset.nodes[it].is_joint).collect()
    }

    fn leg(&self, chain: &[usize], top: f64, sole: f64) -> Option<[usize; 3]> {
        let shares = chain.iter().map(|&joint| (top - self.position(joint).y) / (top - sole));
        Some(nearest_in_order(&Vec::from_iter(shares), LEG_SHARES)?.map(|index| chain[index]))
    }

    fn arm(&self, chain: &[usize], middle: f64) -> Option<[usize; 3]> {
        let mut previous = self.position(*chain.first()?).with_x(middle);
        let mut length = 0.0;
        let mut lengths = Vec::new();
        for &joint in chain {
            length += self.position(joint).distance(previous);
            previous = self.position(joint);
            lengths.push(length);
        }
        let tip = self.regions[chain.last()?].points.iter().map(|point| point.distance(previous));
        let whole = length + tip.fold(0.0, f64::max);
        let shares = Vec::from_iter(lengths.iter().map(|length| length / whole));
        Some(nearest_in_order(&shares, ARM_SHARES)?.map(|index| chain[index]))
    }
}

/// Three ascending indices, whose shares are nearest to those that are wanted.
fn nearest_in_order(shares: &[f64], wanted: [f64; 3]) -> Option<[usize; 3]> {
    let nearest = |among: std::ops::Range<usize>, wanted: f64| {
        among.min_by(|&a, &b| (shares[a] - wanted).abs().total_cmp(&(shares[b] - wanted).abs()))
    };
    let middle = nearest(1..shares.len().checked_sub(1)?, wanted[1])?;
    Some([nearest(0..middle, wanted[0])?, middle, nearest(middle + 1..shares.len(), wanted[2])?])
}
