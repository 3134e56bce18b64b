//! What an audit holds an asset to.

use std::collections::BTreeMap;

use forge_asset::clip::Clip;
use forge_asset::{Asset, Collider, Coverage, Length, NodeName, Piece, Target, Tolerance, Walker};
use forge_geometry::solid::Inside;
use forge_sim::motion::{Activity, POSE_NAMES, named_pose, perform};
use forge_sim::pose::{Rig, Runtime};
use forge_sim::skin::Take;

use crate::Check;

pub struct Brief<'a> {
    /// For the node or spring with the given name, and one of the node's materials.
    pub budgets: &'a (dyn Fn(&NodeName, Option<&str>) -> Budgets + Sync),
    /// Motions for avatars. With neither, the named poses and the built-in motions are played.
    pub clips: &'a [Clip],
    pub poses: &'a [String],
    pub segments: bool,
    /// The engine whose reading of the file is to be judged too.
    pub target: Option<Target>,
    /// Measure every copy of a mesh, and carry no bound over from another. Records compare bits, and released
    /// ones hold each copy's own.
    pub measures_each_copy: bool,
    /// For a cooked copy that is audited in the place of its source.
    pub freshness: Option<&'a Freshness>,
    /// Hears of each share of the work that is done.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Brief<'_> {
    /// The asset with a piece for each part of a node that has colliders of its own, and without the parts
    /// that are meant to have none. Each piece knows what it is said to hold. `None` if that changes nothing.
    pub(crate) fn divide(&self, asset: &Asset) -> Option<Asset> {
        let recast = asset.with_colliders_by_role(|name| (self.budgets)(name, None).is_collider);
        let asset = recast.as_ref().unwrap_or(asset);
        let divided =
            asset.divided_as_cooked(|node, it| (self.budgets)(&asset.name_of(node), it).is_exempt);
        let asset = divided.as_ref().unwrap_or(asset);
        let claims = |collider: &&Collider| {
            collider.provenance.as_ref().is_some_and(|it| it.inside.is_some())
        };
        let claiming = Coverage::new(asset, asset.colliders.iter().filter(claims));
        let inside = |piece: &Piece| {
            let budgets = (self.budgets)(&asset.name_of(piece.node), asset.first_material(piece));
            let claimed = || claiming.first_holding(piece)?.provenance.as_ref()?.inside;
            budgets.inside.or_else(|| claimed().filter(|_| budgets.given(Check::FILLED).is_none()))
        };
        asset.with_insides(inside).or(divided).or(recast)
    }

    /// Segment collision is for runtimes of one's own, which follow the specification.
    pub(crate) fn runtimes(&self) -> &'static [Runtime] {
        if self.segments { &[Runtime::Specification] } else { &Runtime::STOCK }
    }

    pub(crate) fn takes(&self, rig: &Rig) -> Vec<Take> {
        let of_pose = |name: &str| Some(Take::of_pose(rig, &named_pose(name)?));
        if self.clips.is_empty() && self.poses.is_empty() {
            let built_in =
                Activity::EVERYDAY.map(|activity| Take::of_clip(rig, &perform(activity, 0)));
            return POSE_NAMES.into_iter().filter_map(of_pose).chain(built_in).collect();
        }
        let named = self.poses.iter().filter_map(|name| of_pose(name));
        named.chain(self.clips.iter().map(|clip| Take::of_clip(rig, clip))).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Budgets {
    pub tolerance: Option<Length>,
    pub by_check: BTreeMap<Check, Length>,
    /// The node is meant to have no solid collider.
    pub is_exempt: bool,
    /// Its mesh is an artist's collider, and no art.
    pub is_collider: bool,
    /// A radius, in metres.
    pub ball: Option<f64>,
    /// Of the ball, in m/s.
    pub speed: Option<f64>,
    pub walker: Option<Walker>,
    pub inside: Option<Inside>,
    /// One that the file was cooked for. The authored colliders that the cook kept are held to it too.
    pub walker_of_file: Option<Walker>,
    /// Of all the art, if it is a robot's.
    pub robot_diagonal: Option<f64>,
}

/// The default budget of a robot's authored shapes: the larger of these shares of the link's diagonal and of the robot's, and at most
/// this many metres. Their authors choose a few capsules or hulls on purpose, and these let the sound ones of common robots pass.
const LINK_SHARE: f64 = 0.1;
const ROBOT_SHARE: f64 = 0.015;
const MOST_FOR_ROBOT: f64 = 0.025;

impl Budgets {
    /// In metres: the check's own budget, else the tolerance, else what the cook of `colliders` was
    /// asked for, else the default. The parts of a body may have been cooked on several terms, and the widest holds for all.
    pub(crate) fn fit(&self, check: Check, colliders: &[&Collider], diagonal: f64) -> f64 {
        let recorded =
            || colliders.iter().filter_map(|collider| collider.provenance.as_ref()?.tolerance);
        let asked = || recorded().max_by(|a, b| a.metres(diagonal).total_cmp(&b.metres(diagonal)));
        let of_robot = || {
            let are_authored = colliders.iter().all(|collider| collider.provenance.is_none());
            let robot = self.robot_diagonal.filter(|_| are_authored)?;
            let metres = (LINK_SHARE * diagonal).max(ROBOT_SHARE * robot).min(MOST_FOR_ROBOT);
            Some(Length::Metres(metres))
        };
        let length = self.given(check).or_else(asked).or_else(of_robot);
        Tolerance(length).for_track(self.track_ball(colliders)).metres(diagonal)
    }

    /// Of a check that does not follow the tolerance: its budget in forge.toml, else `default`.
    pub(crate) fn own(&self, check: Check, default: f64) -> f64 {
        self.by_check.get(&check).map_or(default, |given| given.metres(default))
    }

    /// The budget that the user gave, if any. With one, nothing that a file says of its cook lifts the check.
    pub(crate) fn given(&self, check: Check) -> Option<Length> {
        self.of_check(check).or(self.tolerance)
    }

    /// As forge.toml names it.
    pub(crate) fn of_check(&self, check: Check) -> Option<Length> {
        check.governed_by().find_map(|check| self.by_check.get(&check).copied())
    }

    /// The ball whose reach excuses colliders from the check: the file's own only without a budget.
    pub(crate) fn excusing_ball(&self, check: Check, colliders: &[&Collider]) -> Option<f64> {
        self.any_ball(colliders).filter(|_| self.ball.is_some() || self.given(check).is_none())
    }

    /// As [`Self::excusing_ball`].
    pub(crate) fn excusing_walker(&self, check: Check, colliders: &[&Collider]) -> Option<Walker> {
        self.any_walker(colliders).filter(|_| self.walker.is_some() || self.given(check).is_none())
    }

    /// The walker that was named, else any that `colliders` were cooked for.
    pub(crate) fn any_walker(&self, colliders: &[&Collider]) -> Option<Walker> {
        let cooked = || colliders.iter().find_map(|collider| collider.provenance.as_ref()?.walker);
        let are_authored =
            !colliders.is_empty() && colliders.iter().all(|it| it.provenance.is_none());
        let of_file = self.walker_of_file.filter(|_| are_authored);
        self.walker.or_else(cooked).or(of_file).filter(Walker::is_sound)
    }

    /// The ball that was named, else any that `colliders` were cooked for.
    pub(crate) fn any_ball(&self, colliders: &[&Collider]) -> Option<f64> {
        let cooked = || colliders.iter().find_map(|collider| collider.provenance.as_ref()?.ball);
        self.ball.or_else(cooked).filter(|radius| (1e-12..1e12).contains(radius))
    }

    /// The ball that was named, else the one that `colliders` were cooked as a track for.
    pub(crate) fn track_ball(&self, colliders: &[&Collider]) -> Option<f64> {
        let is_track =
            |collider: &&Collider| collider.provenance.as_ref().is_some_and(|cooked| cooked.track);
        self.any_ball(colliders).filter(|_| self.ball.is_some() || colliders.iter().any(is_track))
    }
}

/// What the caller found when it held a cooked copy against its source.
pub enum Freshness {
    /// What has changed since the cook, which may be nothing, and the flags that the cook had.
    Known { changed: Vec<String>, flags: Vec<String> },
    /// No record of its cook belongs to it, but its art and its authored colliders are its source's.
    SameArt,
    /// With the error that the source gives.
    SourceUnreadable(String),
}
