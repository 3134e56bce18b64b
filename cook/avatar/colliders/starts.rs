//! The set-ups of colliders from which a fit starts: the author's with a body under it, and the body alone.

use forge_asset::avatar::{Chain, SpringCollider};
use rayon::prelude::*;

use super::sizes::Sizes;
use crate::avatar::objective::Objective;
use crate::avatar::objective::Player;
use crate::avatar::rigging::Rigging;
use crate::avatar::still::Stillness;
use crate::error::Result;

/// A spring is not linked to a sphere that would have to shrink below this share of itself to clear its tails at rest.
const LEAST_SHARE_KEPT: f32 = 0.6;

/// In metres on an adult: a spring needs a sphere that its tails come this near to. By judgement.
const MARGIN: f32 = 0.03;
/// A sphere that has less than this share of the contacts of the most needed one is not worth its place. By judgement.
const LEAST_NEED: f32 = 0.02;

/// Without the author's colliders, but for those that hold the garment where it hangs, and those on the forearms,
/// whose work a fit cannot see. `None` if that leaves them all.
pub fn without_authored(authored: &Rigging, still: &Stillness) -> Option<Rigging> {
    let mut bare = authored.clone();
    bare.keep_links(|entry, index| {
        let unit =
            authored.colliders().iter().filter(|it| it.goes_with(&authored.colliders()[index]));
        let chains = authored.chains().iter().filter(|chain| chain.entry == entry);
        let joints = chains.flat_map(|chain| &chain.joints);
        let holds = |it: &SpringCollider| {
            joints
                .clone()
                .any(|joint| still.gap(it, joint) < joint.hit_radius as f32 + Stillness::TOUCHING)
        };
        unit.into_iter().any(|it| authored.rig.is_on_forearm(it.node) || holds(it))
    });
    let links =
        |rigging: &Rigging| rigging.chains().iter().map(|it| it.colliders.len()).sum::<usize>();
    Some(bare).filter(|bare| links(bare) < links(authored))
}

/// Links each spring to the spheres of `body` that it comes near, of the `most` that are needed most.
pub fn with_body(
    objective: &Objective,
    start: &Rigging,
    still: &Stillness,
    body: &[SpringCollider],
    most: usize,
) -> Result<Rigging> {
    let mut contacts = contacts(objective, start, body, MARGIN)?;
    let springs = Vec::from_iter(start.springs());
    for (chains, contacts) in springs.iter().zip(&mut contacts) {
        for (sphere, contact) in body.iter().zip(contacts) {
            if !may_link(start, chains, sphere, still) {
                *contact = 0.0;
            }
        }
    }
    let need = |sphere: &usize| contacts.iter().map(|of_spring| of_spring[*sphere]).sum::<f32>();
    let mut chosen = Vec::from_iter((0..body.len()).filter(|sphere| need(sphere) > 0.0));
    chosen.sort_by(|a, b| need(b).total_cmp(&need(a)));
    let greatest = chosen.first().map_or(0.0, need);
    chosen.retain(|sphere| need(sphere) > LEAST_NEED * greatest);
    chosen.truncate(most);

    let mut rigging = start.clone();
    for sphere in chosen {
        let users = springs.iter().zip(&contacts).filter(|(_, contacts)| contacts[sphere] > 0.0);
        let entries = Vec::from_iter(users.map(|(chains, _)| chains[0].entry));
        rigging.add_collider(body[sphere], |entry| entries.contains(&entry));
    }
    let sizes = Sizes::of(objective.subject, &rigging, still);
    let mut values = sizes.start.clone();
    sizes.make_room(&mut values);
    sizes.project(&mut values);
    Ok(sizes.applied(&values, &rigging))
}

fn may_link(
    rigging: &Rigging,
    chains: &[Chain],
    sphere: &SpringCollider,
    still: &Stillness,
) -> bool {
    let authored = || chains[0].colliders.iter().map(|&index| &rigging.colliders()[index]);
    chains.iter().flat_map(|chain| &chain.joints).all(|joint| {
        let hit_radius = joint.hit_radius as f32;
        let is_held = authored().any(|it| still.gap(it, joint) < hit_radius + Stillness::TOUCHING);
        let overlap = if is_held { hit_radius } else { 0.0 } - still.gap(sphere, joint);
        overlap < (1.0 - LEAST_SHARE_KEPT) * sphere.radius as f32
    })
}

/// `[spring][sphere]`: the sum over tails and measured frames of how far they are within `margin` of touching it. That
/// is in metres on an adult.
pub fn contacts(
    objective: &Objective,
    rigging: &Rigging,
    spheres: &[SpringCollider],
    margin: f32,
) -> Result<Vec<Vec<f32>>> {
    let player = Player::new(objective.recorder, rigging);
    let performances = objective.trials.par_iter().map(|trial| player.play_alone(trial.recording));
    let performances: Vec<_> = performances.collect::<Result<_>>()?;
    let mut contacts = vec![vec![0.0; spheres.len()]; rigging.springs().count()];
    for palette in performances.iter().flat_map(|it| &it.palettes) {
        let place = |node: usize, local: glam::DVec3| {
            let at_rest = rigging.rig.bones[node].world.transform_point3a(local.as_vec3a());
            palette.mean[player.slot(node)].transform_point3a(at_rest)
        };
        let centres = Vec::from_iter(spheres.iter().map(|it| place(it.node, it.offset)));
        for (chains, contacts) in rigging.springs().zip(&mut contacts) {
            for joint in chains.iter().flat_map(|chain| &chain.joints) {
                let tail = place(joint.node, joint.tail);
                for ((sphere, centre), contact) in spheres.iter().zip(&centres).zip(&mut *contacts)
                {
                    let reach =
                        (sphere.radius + joint.hit_radius) as f32 + margin * objective.stature;
                    *contact += (reach - tail.distance(*centre)).max(0.0);
                }
            }
        }
    }
    Ok(contacts)
}
