//! Which links of a robot get new shapes, and on what terms.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use forge_asset::NodeName;
use forge_asset::physics::BodyKind;
use forge_formats::robot::{Dialect, Form, Geom, Link, Robot};
use forge_geometry::Aabb;

use crate::Asked;
use crate::goal::Brief;
use crate::remark::{Note, Remark};

/// Primitives that span less than this share of a link's visible collision shapes only decorate them, as eyes do.
/// By judgement.
const DECORATION_SHARE: f64 = 0.5;
/// The least and the most parts of a link where nothing is asked. Between them it gets as many as its author gave it. Three make a
/// fork, and keep a step of MuJoCo within half as long again as with one hull.
const DEFAULT_PARTS: [usize; 2] = [3, 32];

#[derive(Default)]
pub struct Choice {
    /// By link. Of replicas, it has the first.
    pub cooked: BTreeMap<usize, Asked>,
    /// The links that have art, and stay without collision as their author left them.
    pub bare: Vec<usize>,
    pub notes: Vec<Remark<Note>>,
}

/// `fails_audit` is asked only where it decides.
pub fn choose(robot: &Robot, fails_audit: &dyn Fn(&Link) -> bool, brief: &Brief) -> Choice {
    let mut choice = Choice::default();
    let mut elements = BTreeSet::new();
    let mut kept = 0;
    let has_shapes = |link: &Link| link.solids().next().is_some();
    // The author of a file that has no collision at all has not chosen anything.
    let is_authored = robot.links.iter().any(has_shapes);
    for (index, link) in robot.links.iter().enumerate() {
        let asked = brief.rules.asked(&NodeName::alone(&link.name), None);
        let Some(asked) = asked.filter(|_| elements.insert(link.element)) else { continue };
        let is_own_hull = |geom: &Geom| geom.is_art && matches!(geom.form, Form::Mesh(_));
        let is_exact = |geom: &Geom| geom.is_ground() || (geom.is_collision && !is_own_hull(geom));
        let is_cooked = link.provenance.as_ref().is_some_and(|it| !it.bare);
        let changes_kind =
            asked.spheres.is_some() || (asked.triangles.is_some() && has_shapes(link));
        let is_wanted = if link.art().all(is_exact) {
            false
        } else if is_cooked || link.solids().any(is_own_hull) || asked.replaces || changes_kind {
            true
        } else if is_decorated(link) || is_marker(link, robot.dialect) {
            choice.notes.push(Remark::on(&link.name, Note::Marker));
            false
        } else if is_authored && !has_shapes(link) {
            choice.bare.push(index);
            false
        } else {
            fails_audit(link)
        };
        kept += usize::from(!is_wanted && has_shapes(link));
        choice.cooked.extend(is_wanted.then(|| (index, for_link(asked, link))));
    }
    let bare = Vec::from_iter(choice.bare.iter().map(|&link| robot.links[link].name.clone()));
    let notes = [
        (kept > 0).then_some(Note::LinksKept(kept)),
        (!bare.is_empty()).then_some(Note::LinksBare(bare)),
    ];
    choice.notes.extend(notes.into_iter().flatten().map(Remark::on_file));
    choice
}

fn for_link(asked: Asked, link: &Link) -> Asked {
    let has_goal = asked.tolerance.0.is_some()
        || asked.hulls.or(asked.spheres).is_some()
        || asked.triangles.is_some()
        || asked.shape.is_mesh();
    let parts = link.solids().count().clamp(DEFAULT_PARTS[0], DEFAULT_PARTS[1]);
    let parts = parts.min(asked.max_hulls.map_or(parts, usize::from));
    let hulls = if has_goal { asked.hulls } else { NonZeroUsize::new(parts) };
    Asked { hulls, body: BodyKind::Static, merge: false, is_trigger: false, ..asked }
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
