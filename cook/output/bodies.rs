//! Gathers the colliders that were made into bodies.

use std::collections::BTreeMap;

use forge_asset::additions::{Motion, NewBody, NewCollider};
use forge_asset::{Asset, Piece, Shape};
use forge_geometry::Aabb;
use rayon::prelude::*;

use super::mass;
use super::verify::Promise;
use crate::plan::Plan;
use crate::remark::{Note, Remark};

/// Past this many convex parts on a body, the cook says what they cost. Games allow a handful.
const MANY_PARTS: usize = 32;

/// Some colliders, and the art that they stand for.
pub struct Fitted<'a> {
    pub promise: Promise<'a>,
    pub colliders: Vec<NewCollider>,
}

pub struct Gathered<'a> {
    pub bodies: Vec<NewBody>,
    /// In the order of the bodies' colliders.
    pub promises: Vec<Promise<'a>>,
}

impl Gathered<'_> {
    /// The longest side of one, in metres.
    pub fn largest_dynamic_body(&self, asset: &Asset) -> f64 {
        let size = |body: &NewBody| {
            let pieces = body.art.iter().filter_map(|&node| asset.piece_at(node));
            pieces.map(|piece| piece.bounds).fold(Aabb::EMPTY, Aabb::union).size().max_element()
        };
        self.bodies
            .iter()
            .filter(|it| matches!(it.motion, Motion::Dynamic(..)))
            .map(size)
            .fold(0.0, f64::max)
    }
}

/// Equal for the colliders of one body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    /// Each part of a static node is a body, so that an engine can give it a material of its own.
    Still(usize, Option<u32>),
    Authored(usize),
    Animated(usize),
    Free(usize),
    Merged(usize, Option<u32>),
}

/// In the order of their first nodes, with merged levels last.
pub fn gather<'a>(
    asset: &Asset,
    plan: &Plan,
    mut fitted: Vec<Fitted<'a>>,
    notes: &mut Vec<Remark<Note>>,
) -> Gathered<'a> {
    let is_merged = |it: &Fitted| it.colliders.iter().any(|it| it.provenance.merged);
    fitted.sort_unstable_by_key(|it| (is_merged(it), it.promise.pieces[0].id()));
    let mut bodies: Vec<(NewBody, Vec<Promise>)> = Vec::new();
    let mut known = BTreeMap::new();
    for one in fitted {
        let first = one.promise.pieces[0];
        let (identity, motion) = match is_merged(&one) {
            true => (Identity::Merged(first.node, first.part), Motion::Static(None)),
            false => motion_of(plan, first),
        };
        let index = *known.entry(identity).or_insert(bodies.len());
        if index == bodies.len() {
            let scene = asset.nodes[first.node].scene.unwrap_or_default();
            let body = NewBody {
                motion,
                scene,
                art: vec![],
                colliders: vec![],
                replaces: vec![],
                is_hitbox: false,
            };
            bodies.push((body, Vec::new()));
        }
        let (body, promises) = &mut bodies[index];
        body.art.extend(one.promise.pieces.iter().map(|piece| piece.node));
        promises.push(Promise { count: one.colliders.len(), ..one.promise });
        body.colliders.extend(one.colliders);
    }
    for (&collider, art) in &plan.retired {
        let index = asset.piece_at(*art).and_then(|piece| known.get(&motion_of(plan, piece).0));
        index.into_iter().for_each(|&index| bodies[index].0.replaces.push(collider));
    }
    notes.par_extend(bodies.par_iter_mut().flat_map_iter(|(body, promises)| {
        body.art.sort_unstable();
        body.art.dedup();
        weigh(asset, plan, body, promises)
    }));

    let (bodies, promises): (Vec<NewBody>, Vec<_>) = bodies.into_iter().unzip();
    let mut promises: Vec<Promise> = promises.into_iter().flatten().collect();
    let mut first = 0;
    for promise in &mut promises {
        promise.first = first;
        first += promise.count;
    }
    Gathered { bodies, promises }
}

/// A trigger is no part of a body. It hangs under its art, and so goes wherever that does.
fn motion_of(plan: &Plan, piece: &Piece) -> (Identity, Motion) {
    let motion = match plan.substances.of(piece).is_trigger {
        true => Motion::Static(piece.anchor),
        false => plan.motions[&piece.node].clone(),
    };
    let identity = match &motion {
        Motion::Static(_) => Identity::Still(piece.node, piece.part),
        Motion::Authored(node) => Identity::Authored(*node),
        Motion::Animated(node) => Identity::Animated(*node),
        Motion::Kinematic(parts) | Motion::Dynamic(parts, _) => Identity::Free(parts[0]),
    };
    (identity, motion)
}

/// Gives a dynamic body its mass. Returns what there is to say of it.
fn weigh(
    asset: &Asset,
    plan: &Plan,
    body: &mut NewBody,
    promises: &[Promise],
) -> Vec<Remark<Note>> {
    let Motion::Dynamic(parts, mass) = &mut body.motion else { return Vec::new() };
    let mut pieces: Vec<&Piece> = promises.iter().flat_map(|it| it.pieces.clone()).collect();
    pieces.sort_by_key(|piece| piece.id());
    let (found, is_open) = mass::of_body(asset, &pieces, &plan.substances);
    *mass = found;
    let joined = (body.art.len() > 1).then(|| Note::JoinedWith { meshes: body.art.len() - 1 });
    let masses = || pieces.iter().filter_map(|piece| plan.substances.of(piece).mass);
    let heaviest = masses().reduce(f64::max);
    let weight = found
        .map(|it| Note::Weighs { kilograms: it.mass, is_shell: is_open && heaviest.is_none() });
    let disputed = heaviest.filter(|&most| masses().any(|mass| mass != most));
    let disputed = disputed.map(|greatest| Note::SeveralMasses { greatest });
    let notes = joined.into_iter().chain(weight).chain(disputed);
    notes.map(|note| Remark::on(asset.label(parts[0]), note)).collect()
}

/// What the body with the most convex parts costs, if they are many. `is_budgeted` says of a piece whether
/// their number was the user's choice.
pub fn cost_of_parts(
    asset: &Asset,
    Gathered { bodies, .. }: &Gathered,
    is_budgeted: &dyn Fn(&Piece) -> bool,
) -> Option<Remark<Note>> {
    let parts = |body: &NewBody| {
        let is_convex = |it: &&NewCollider| !matches!(it.shape, Shape::Mesh(_));
        // The GPU instances of a static node are separate things to the user.
        let is_counted = |it: &&NewCollider| {
            !matches!(body.motion, Motion::Static(_)) || it.instance.unwrap_or(0) == 0
        };
        body.colliders.iter().filter(is_convex).filter(is_counted).count()
    };
    let is_dear = |&(count, node): &(usize, usize)| {
        count > MANY_PARTS && !asset.piece_at(node).is_some_and(is_budgeted)
    };
    let counted = bodies.iter().map(|body| (parts(body), body.art[0]));
    let dear: Vec<(usize, usize)> = counted.filter(is_dear).collect();
    let &(count, node) = dear.iter().max()?;
    Some(Remark::on(
        asset.label(node),
        Note::ManyParts { count, usual: MANY_PARTS, others: dear.len() - 1 },
    ))
}
