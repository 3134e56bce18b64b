//! `phantom` and `missing` of a character's hitboxes: at rest, and through its animations or the given clips.

use std::sync::Arc;

use forge_asset::{Collider, Length, Provenance};
use forge_formats::NoFiles;
use forge_sim::character::{Character, Deviation, Hitbox, Repertoire};
use forge_sim::motion::named_pose;
use forge_sim::rigid::RigidPlay;

use crate::advice::Step;
use crate::check::Check;
use crate::finding::{Finding, Site};
use crate::inspection::Inspection;
use crate::rigged::Rigged;

/// For hitboxes that name no error of their own, as a share of the character's diagonal. By judgement: 10 cm on
/// a human, which lets an ear or a sleeve stick out, and not a hand.
const DEFAULT_SHARE: f64 = 0.05;

const FIX_MISSING: &str = "the skin leaves the hitboxes here: give this bone one or enlarge it";
const FIX_PHANTOM: &str = "this bone's hitbox reaches into the air: shrink or move it";
const FIX_NO_HUMANOID: &str =
    "it is no humanoid, so it cannot play a clip or a pose; audit it without them";
const FIX_TOO_FEW: &str = "bones had to share hitboxes: cook it with a higher `hulls`";

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    if inspection.rigged.is_empty() {
        return Vec::new();
    }
    let brief = inspection.brief;
    let poses = brief.poses.iter().filter_map(|name| named_pose(name));
    let clips = Vec::from_iter(poses.chain(brief.clips.iter().cloned()));
    // A ragdoll's bones have left their skeleton, and a clip is played on that.
    let is_ragdoll = RigidPlay::is_ragdoll(inspection.asset) && !clips.is_empty();
    let uncooked =
        is_ragdoll.then(|| inspection.imported.without_cooked_colliders(&NoFiles).ok()?).flatten();
    let skeletons =
        uncooked.as_ref().map_or(Vec::new(), |it| Character::all(it, it.first_instances()));
    let animations = inspection.imported.own_animations();
    let judge = |rigged: &Rigged| match &animations {
        Ok(animations) => {
            let whole = skeletons.iter().find(|it| it.includes(&rigged.character.pieces[0]));
            let of_clips = Repertoire::of_clips(whole.unwrap_or(&rigged.character), &clips);
            match &of_clips {
                Some(repertoire) => findings(inspection, rigged, repertoire, true),
                None if !clips.is_empty() => not_evaluable(rigged, FIX_NO_HUMANOID),
                None => findings(
                    inspection,
                    rigged,
                    &Repertoire::own(&rigged.character, animations),
                    false,
                ),
            }
        }
        Err(error) => not_evaluable(rigged, &format!("its animations cannot be read: {error}")),
    };
    inspection.rigged.iter().flat_map(judge).collect()
}

fn not_evaluable(rigged: &Rigged, fix: &str) -> [Finding; 2] {
    [Check::PHANTOM, Check::MISSING]
        .map(|it| Finding::not_evaluable(&rigged.character.label(), it, 0.0, fix))
}

fn findings(
    inspection: &Inspection,
    rigged: &Rigged,
    repertoire: &Repertoire,
    plays_clips: bool,
) -> [Finding; 2] {
    let character = &rigged.character;
    let hitbox =
        |&(bone, it): &(usize, &Collider)| Hitbox::new(character, bone, &it.shape, it.world);
    let hitboxes = Vec::from_iter(rigged.hitboxes.iter().map(hitbox));
    let Some(error) = character.hitbox_error(&hitboxes, repertoire) else {
        return not_evaluable(rigged, "its hitboxes have no triangle with area; export them again");
    };

    let subject = character.label();
    let metres = |length: Length| length.metres(character.diagonal());
    let usual = DEFAULT_SHARE * character.diagonal();
    let recorded =
        rigged.hitboxes.iter().find_map(|(_, it)| it.provenance.as_ref()?.tolerance).map(metres);
    // The cook's own figure need not hold in a clip that it never saw.
    let default = recorded.map_or(usual, |it| if plays_clips { it.max(usual) } else { it });
    let budgets = inspection.budgets_for(&subject, Some(&character.pieces[0]));
    let finding = |(check, worst, fix): (Check, Deviation, &str)| {
        let budget = budgets.given(check).map_or(default, metres);
        let bone = character.asset.label(worst.bone);
        let (fix, step) = match &rigged.hitboxes[0].1.provenance {
            Some(Provenance { limit: Some(_), .. }) => (FIX_TOO_FEW, None),
            Some(_) => (fix, Some(Step::RefitHitboxes)),
            None => (fix, Some(Step::CookHitboxes)),
        };
        let worlds = repertoire.worlds(worst.frame);
        Finding {
            point: Some(worst.point),
            site: Some(Arc::new(Site::Pose { bone: worst.bone, worlds })),
            samples: error.frames as u64,
            context: format!("hitboxes at {bone}, {}; sampled", repertoire.describe(worst.frame)),
            ..Finding::measured(&subject, check, worst.distance, budget, fix).with_step(step)
        }
    };
    [(Check::PHANTOM, error.phantom, FIX_PHANTOM), (Check::MISSING, error.missing, FIX_MISSING)]
        .map(finding)
}
