//! New collision shapes for a robot's links. Each link's art is cooked as any moving piece is.

mod apart;
mod gap;

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::measure::{ArtView, Collision, Scope};
use forge_asset::physics::{BodyKind, Substance};
use forge_asset::{Asset, Length, NodeName, Provenance, Tolerance};
use forge_formats::robot::{Dialect, Form, Geom, Link, Refit, Robot, Y_TO_Z};
use forge_formats::{Imported, NoFiles};
use forge_geometry::Aabb;
use glam::DAffine3;

use crate::Asked;
use crate::error::Result;
use crate::goal::{Brief, LEAST_ERROR_SHARE, Reproof, Rules, least_budget};
use crate::output::Cooked;
use crate::remark::{Note, Remark, Shortfall, Warning};
use crate::search::DEFAULT_HULL_VERTICES;

/// Primitives that span less than this share of a link's visible collision shapes only decorate them, as eyes do.
/// By judgement.
const DECORATION_SHARE: f64 = 0.5;

/// By the names of the links that get new shapes.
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
) -> Result<(Vec<Refit>, Cooked)> {
    let mut notes = Vec::new();
    let chosen = choose(robot, fails_audit, brief, &mut notes);
    let art = robot.import_art()?;
    let mut cooked = crate::file::cook(&art, &NoFiles, &Brief { rules: &chosen, ..*brief })?;
    cooked.notes.append(&mut notes);
    if chosen
        .0
        .keys()
        .any(|link| brief.rules.substance(&NodeName::alone(link), None) != Substance::default())
    {
        cooked.warnings.push(Warning::RobotKeepsSubstance);
    }

    let mut refits = refits(robot, &Imported::from_gltf(&cooked.bytes, &NoFiles)?.asset);
    let most_vertices =
        |link: &Link| chosen.0[&link.name].hull_vertices.unwrap_or(DEFAULT_HULL_VERTICES);
    let has_spheres =
        |link: &Link| chosen.0.get(&link.name).is_some_and(|asked| asked.spheres.is_some());
    let outcome = apart::keep_apart(robot, &mut refits, &most_vertices, &has_spheres);
    cooked
        .notes
        .extend(outcome.has_whole_spheres.then(|| Remark::on_file(Note::SpheresMayOverlap)));
    for (index, neighbours) in outcome.cut_back {
        let refit = &mut refits[index];
        let name = &robot.links[refit.link].name;
        let neighbours = neighbours.iter().map(|&it| robot.links[it].name.clone()).collect();
        match (prove_again(robot, &art, refit), chosen.0[name].tolerance.0) {
            (Some(error), Some(_)) => {
                cooked.shortfalls.push(Remark::on(name, Shortfall::CutBack { neighbours, error }))
            }
            (error, _) => cooked.notes.push(Remark::on(name, Note::CutBack { neighbours, error })),
        }
    }
    for pair in outcome.touching {
        let [subject, link] = pair.map(|link| robot.links[link].name.clone());
        cooked.shortfalls.push(Remark::on(subject, Shortfall::Touches { link }));
    }
    Ok((refits, cooked))
}

fn choose(
    robot: &Robot,
    fails_audit: &dyn Fn(&Link) -> bool,
    brief: &Brief,
    notes: &mut Vec<Remark<Note>>,
) -> Chosen {
    let mut chosen = BTreeMap::new();
    let mut elements = BTreeSet::new();
    let mut kept = 0;
    for link in robot.links.iter().filter(|link| elements.insert(link.element)) {
        let Some(asked) = brief.rules.asked(&NodeName::alone(&link.name), None) else { continue };
        let is_own_hull = |geom: &Geom| geom.is_art && matches!(geom.form, Form::Mesh(_));
        let is_wanted =
            if link.art().all(|geom| geom.is_ground() || (geom.is_collision && !is_own_hull(geom)))
            {
                false
            } else if link.provenance.is_some()
                || link.solids().any(is_own_hull)
                || asked.replaces
                || asked.spheres.is_some()
            {
                true
            } else if is_decorated(link) || is_marker(link, robot.dialect) {
                notes.push(Remark::on(&link.name, Note::Marker));
                false
            } else {
                fails_audit(link)
            };
        kept += usize::from(!is_wanted && link.solids().next().is_some());
        if is_wanted {
            chosen.insert(
                link.name.clone(),
                Asked { body: BodyKind::Static, merge: false, is_trigger: false, ..asked },
            );
        }
    }
    notes.extend((kept > 0).then(|| Remark::on_file(Note::LinksKept(kept))));
    Chosen(chosen)
}

/// In MJCF a primitive collides unless its author says otherwise, as for a target or a ghost.
fn is_marker(link: &Link, dialect: Dialect) -> bool {
    let is_ghost = dialect == Dialect::Mjcf && has_only_primitives(link);
    link.solids().next().is_none() && (link.is_mocap || is_ghost)
}

fn has_only_primitives(link: &Link) -> bool {
    link.art().all(|geom| matches!(geom.form, Form::Primitive(_)))
}

fn is_decorated(link: &Link) -> bool {
    let bounds = |geom: &Geom| geom.shape().bounds().transformed(geom.place);
    let span = |geoms: &mut dyn Iterator<Item = &Geom>| {
        geoms.map(bounds).fold(Aabb::EMPTY, Aabb::union).diagonal()
    };
    link.solids().any(|geom| geom.is_drawn)
        && has_only_primitives(link)
        && span(&mut link.art()) < DECORATION_SHARE * span(&mut link.solids())
}

fn refits(robot: &Robot, cooked: &Asset) -> Vec<Refit> {
    let mut by_link = BTreeMap::new();
    for collider in &cooked.colliders {
        let Some(known @ &Provenance { owner: Some(link), .. }) = collider.provenance.as_ref()
        else {
            continue;
        };
        let provenance = Provenance { owner: None, ..known.clone() };
        let place =
            robot.links[link].world.inverse() * DAffine3::from_mat3(Y_TO_Z) * collider.world;
        let refit = by_link.entry(link).or_insert(Refit { link, parts: Vec::new(), provenance });
        refit.parts.push((collider.shape.clone(), place));
    }
    by_link.into_values().collect()
}

/// Returns the new error, if that is more than the refit claimed. It then claims that.
fn prove_again(robot: &Robot, asset: &Asset, refit: &mut Refit) -> Option<f64> {
    let piece = asset.piece_at(refit.link)?;
    let art = ArtView::new(asset, &[piece]).in_world();
    let to_world = DAffine3::from_mat3(Y_TO_Z.transpose()) * robot.links[refit.link].world;
    let bound = |budget: f64| {
        let collision = Collision::of(
            refit.parts.iter().map(|(shape, place)| (shape, to_world * *place)),
            budget,
        );
        Some(collision.error(&art, Scope::everywhere(budget))?.bound)
    };
    let claimed = Tolerance(refit.provenance.tolerance).metres(piece.diagonal);
    let found = bound(claimed).filter(|&found| found > claimed)?;
    let error = least_budget(&bound, found, LEAST_ERROR_SHARE * piece.diagonal, Reproof::Needless)?;
    refit.provenance.tolerance = Some(Length::Metres(error));
    Some(error)
}
