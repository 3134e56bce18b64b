//! New collision shapes for a robot's links. Each link's art is cooked as any moving piece is, and the parts are then made to suit
//! the machine.
//!
//! | Step | Module |
//! | --- | --- |
//! | Which links get new shapes | `choice` |
//! | Links that are alike or mirrored share their parts | `twins` |
//! | A finger's or a foot's flat faces stay flat and in place | `pads` |
//! | The poses in which links must stay free, and the pairs that are excluded instead | `promises` |
//! | Cutting parts back for those | `apart` |

mod apart;
mod choice;
mod pads;
mod promises;
mod twins;

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::measure::{ArtView, Collision, Scope};
use forge_asset::physics::Substance;
use forge_asset::{Asset, Length, NodeName, Provenance, Target, Tolerance};
use forge_formats::robot::motion::{Contacts, Pair};
use forge_formats::robot::{Changes, Link, Refit, Robot, Y_TO_Z};
use forge_formats::{Imported, NoFiles};
use glam::DAffine3;
use rayon::prelude::*;

use crate::Asked;
use crate::error::Result;
use crate::goal::{Brief, LEAST_ERROR_SHARE, Reproof, Rules, least_budget};
use crate::output::Cooked;
use crate::remark::{Note, Remark, Shortfall, Warning};
use apart::Cutter;
use twins::Family;

/// By the names of the links that are cooked.
struct Chosen(BTreeMap<String, Asked>);

impl Rules for Chosen {
    fn asked(&self, node: &NodeName, _: Option<&str>) -> Option<Asked> {
        self.0.get(&node.own).copied()
    }

    fn substance(&self, _: &NodeName, _: Option<&str>) -> Substance {
        Substance::default()
    }
}

/// `fails_audit` is asked only where it decides. The bytes that come back are of no use.
pub fn cook_robot(
    robot: &Robot,
    fails_audit: &dyn Fn(&Link) -> bool,
    brief: &Brief,
) -> Result<(Changes, Cooked)> {
    let mut choice = choice::choose(robot, fails_audit, brief);
    let mut families = twins::families(robot, &choice.cooked);
    let name = |link: usize| robot.links[link].name.clone();
    let chosen = Chosen(families.iter().map(|it| (name(it.first()), it.asked)).collect());
    let art = robot.import_art()?;
    let mut cooked = crate::file::cook(&art, &NoFiles, &Brief { rules: &chosen, ..*brief })?;
    cooked.notes.append(&mut choice.notes);
    let has_substance =
        |link: &String| brief.rules.substance(&NodeName::alone(link), None) != Substance::default();
    cooked
        .warnings
        .extend(chosen.0.keys().any(has_substance).then_some(Warning::RobotKeepsSubstance));
    take_parts(robot, &Imported::from_gltf(&cooked.bytes, &NoFiles)?.asset, &mut families);
    families.retain(|family| !family.parts.is_empty());
    families.par_iter_mut().for_each(|family| pads::flatten(robot, family));

    let mut contacts = Contacts::of(robot);
    let mut cutter = Cutter::new(robot, &mut families);
    let promises = promises::find(&mut contacts, &cutter, brief.target == Target::Urdf);
    let outcome = cutter.keep(&contacts, promises);

    let members = families.iter().flat_map(|it| it.members.iter().map(move |member| (it, member)));
    let proven = Vec::from_iter(members).into_par_iter().map(|(family, &(link, map))| {
        let parts = family.parts.iter().map(|(shape, place)| (shape.clone(), map * *place));
        let mut refit =
            Refit { link, parts: parts.collect(), provenance: family.provenance.clone() };
        let is_changed = family.is_reshaped || link != family.first();
        let proof =
            if is_changed { prove_again(robot, &art, &mut refit) } else { Proof::default() };
        (family, refit, proof)
    });
    let mut refits = Vec::new();
    for (family, refit, proof) in proven.collect::<Vec<_>>() {
        let neighbours = outcome.cut_back.get(&family.first()).cloned().unwrap_or_default();
        remark_on_link(robot, family, refit.link, &neighbours, proof, &mut cooked);
        refits.push(refit);
    }
    remark_on_pairs(&contacts, &outcome, &mut cooked);
    let provenance = Provenance { bare: true, ..Provenance::default() };
    let bare = |link| Refit { link, parts: Vec::new(), provenance: provenance.clone() };
    refits.extend(choice.bare.into_iter().map(bare));
    refits.sort_by_key(|refit| refit.link);
    Ok((Changes { refits, excluded: contacts.excluded }, cooked))
}

fn take_parts(robot: &Robot, cooked: &Asset, families: &mut [Family]) {
    let mut by_link = BTreeMap::from_iter(families.iter_mut().map(|it| (it.first(), it)));
    for collider in &cooked.colliders {
        let Some(known @ &Provenance { owner: Some(link), .. }) = collider.provenance.as_ref()
        else {
            continue;
        };
        let Some(family) = by_link.get_mut(&link) else { continue };
        let place =
            robot.links[link].world.inverse() * DAffine3::from_mat3(Y_TO_Z) * collider.world;
        family.provenance = Provenance { owner: None, ..known.clone() };
        family.parts.push((collider.shape.clone(), place));
    }
}

/// Of parts that were changed after their cook.
#[derive(Default)]
struct Proof {
    /// If it is more than they claimed.
    error: Option<f64>,
    /// How far the art sticks out of them, if it does.
    exposed: Option<f64>,
}

/// The refit then claims the new error.
fn prove_again(robot: &Robot, asset: &Asset, refit: &mut Refit) -> Proof {
    let Some(piece) = asset.piece_at(refit.link) else { return Proof::default() };
    let art = ArtView::new(asset, &[piece]).in_world();
    let to_world = DAffine3::from_mat3(Y_TO_Z.transpose()) * robot.links[refit.link].world;
    let collision = |budget: f64| {
        Collision::of(refit.parts.iter().map(|(shape, place)| (shape, to_world * *place)), budget)
    };
    let bound = |budget: f64| Some(collision(budget).error(&art, Scope::everywhere(budget))?.bound);
    let claimed = Tolerance(refit.provenance.tolerance).metres(piece.diagonal);
    let least = LEAST_ERROR_SHARE * piece.diagonal;
    let found = bound(claimed).filter(|&found| found > claimed);
    let error = found.and_then(|found| least_budget(&bound, found, least, Reproof::Needless));
    let exposed = collision(claimed).missing(&art, &art, Scope::everywhere(claimed));
    let exposed = exposed.map(|it| it.reached).filter(|&reached| reached > least);
    refit.provenance.tolerance = error.map(Length::Metres).or(refit.provenance.tolerance);
    Proof { error, exposed }
}

/// `neighbours` are the links that its family gave way to.
fn remark_on_link(
    robot: &Robot,
    family: &Family,
    link: usize,
    neighbours: &BTreeSet<usize>,
    Proof { error, exposed }: Proof,
    cooked: &mut Cooked,
) {
    let name = |link: usize| robot.links[link].name.clone();
    let neighbours = Vec::from_iter(neighbours.iter().copied().map(name));
    let shortfall = match (error.filter(|_| family.asked.tolerance.0.is_some()), exposed) {
        _ if neighbours.is_empty() => None,
        (Some(error), _) => Some(Shortfall::CutBack { neighbours: neighbours.clone(), error }),
        (None, Some(by)) if family.asked.encloses => {
            Some(Shortfall::CutOpen { neighbours: neighbours.clone(), by })
        }
        _ => None,
    };
    let note = match link == family.first() {
        false => Some(Note::Twin { of: name(family.first()), error }),
        true if neighbours.is_empty() => error.map(|error| Note::PadsFlattened { error }),
        true => Some(Note::CutBack { neighbours, error }).filter(|_| shortfall.is_none()),
    };
    cooked.notes.extend(note.map(|note| Remark::on(name(link), note)));
    cooked.shortfalls.extend(shortfall.map(|shortfall| Remark::on(name(link), shortfall)));
}

fn remark_on_pairs(contacts: &Contacts, outcome: &apart::Outcome, cooked: &mut Cooked) {
    let names = |pair: &Pair| pair.map(|link| contacts.robot.links[link].name.clone());
    if !contacts.excluded.is_empty() {
        let pairs = contacts.excluded.iter().map(names).collect();
        cooked.notes.push(Remark::on_file(Note::Excluded(pairs)));
    }
    cooked
        .notes
        .extend(outcome.has_whole_spheres.then(|| Remark::on_file(Note::SpheresMayOverlap)));
    for (pair, &worlds) in &outcome.misfits {
        let [subject, other] = names(pair);
        let gap = contacts.art_gap(*pair, worlds).filter(|&gap| gap > 0.0);
        cooked.notes.extend(gap.map(|gap| Remark::on(subject, Note::FitsClosely { other, gap })));
    }
    for [subject, link] in outcome.touching.iter().map(names) {
        cooked.shortfalls.push(Remark::on(subject, Shortfall::Touches { link }));
    }
}
