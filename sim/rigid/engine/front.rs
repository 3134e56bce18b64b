//! Partial sleep: in an island that is mostly at rest, only the *front*, the bodies near the motion, is solved.
//!
//! In: an island. Out: its front one tick on and the rest of it asleep, or the island as it was.
//!
//! A row of dominoes is one island from the first that fell to the one that falls now, so its whole fall would
//! cost the square of its length. Here the sleepers that the front touches are held fixed. That is right only
//! while the impulses on them stay those with which they came to rest. If the change would wake one, as when a
//! row of crates is pushed from its end, the front's step is thrown away, and one that reaches twice as far is tried.

use super::body::Body;
use super::island::Island;
use super::manifold::{Contact, Manifold};
use super::math::{Real, Vector};
use super::params::StepParams;
use super::sleep::{has_rested, is_rest, put_to_sleep};

/// At first the front reaches this many contacts past the last body that is not at rest. By judgement: behind a wave of
/// dominoes, speeds fall about sevenfold over as many.
const REACH: usize = 8;

/// Its front alone where that is right, and else all of it.
pub fn advance(island: &mut Island, params: &StepParams) {
    if !try_advance(island, params) {
        island.advance_whole(params);
    }
}

/// Returns false, with nothing changed, if the island must be solved whole.
fn try_advance(island: &mut Island, params: &StepParams) -> bool {
    let (members, others) = island.bodies.split_at(island.members.len());
    let count = members.len();
    // A front of over half the island would save little.
    let is_few = |front: usize| front > 0 && 2 * front <= count;
    let mut is_near = Vec::from_iter(members.iter().map(|body| !has_rested(body)));
    let restless = is_near.iter().filter(|&&is_restless| is_restless).count();
    if !is_few(restless) || !island.links.is_empty() || others.iter().any(Body::is_moving) {
        return false;
    }
    let pairs = island.contacts.iter().map(|contact| contact.bodies);
    let pairs = Vec::from_iter(pairs.filter(|pair| pair.iter().all(|&it| it < count)));
    let mut reach = 0;
    loop {
        let further = reach.max(REACH);
        (0..further).for_each(|_| spread(&mut is_near, &pairs));
        reach += further;
        let front = Vec::from_iter((0..count).filter(|&member| is_near[member]));
        if !is_few(front.len()) {
            return false;
        }
        if try_front(island, front, params) {
            return true;
        }
    }
}

/// To the bodies that touch one that is near.
fn spread(is_near: &mut [bool], pairs: &[[usize; 2]]) {
    let across = pairs.iter().filter(|&&[first, second]| is_near[first] != is_near[second]);
    for body in Vec::from_iter(across.flatten()) {
        is_near[*body] = true;
    }
}

/// Returns false, with nothing changed, if to solve these members alone would wake another.
fn try_front(island: &mut Island, members: Vec<usize>, params: &StepParams) -> bool {
    let mut places = vec![None; island.bodies.len()];
    for (place, &member) in members.iter().enumerate() {
        places[member] = Some(place);
    }
    let is_touched = |contact: &&mut Contact| contact.bodies.iter().any(|&it| places[it].is_some());
    let touched = Vec::from_iter(island.contacts.iter_mut().filter(is_touched));
    let mut trials = Vec::from_iter(touched.iter().map(|contact| contact.manifold.clone()));

    let mut front = Island::default();
    front.bodies.extend(members.iter().map(|&member| island.bodies[member]));
    front.members = members;
    for (contact, manifold) in touched.iter().zip(&mut trials) {
        let bodies = contact.bodies.map(|body| {
            places[body].unwrap_or_else(|| {
                front.bodies.push(island.bodies[body].held_fixed());
                front.bodies.len() - 1
            })
        });
        front.contacts.push(Contact { bodies, manifold });
    }
    front.advance_whole(params);

    let is_sleeper = |body: usize| places[body].is_none() && body < island.members.len();
    let sleeping_side = |contact: &Contact| contact.bodies.into_iter().position(is_sleeper);
    let wakes_a_sleeper = touched.iter().zip(&front.contacts).any(|(contact, trial)| {
        sleeping_side(contact).is_some_and(|side| {
            let sleeper = &island.bodies[contact.bodies[side]];
            would_wake(sleeper, side, [contact.manifold, trial.manifold], params)
        })
    });
    if wakes_a_sleeper {
        return false;
    }

    island.work = front.work;
    front.store(&mut island.bodies);
    for (contact, trial) in touched.into_iter().zip(trials) {
        // A sleeper's contact keeps its old impulses, so that a load that grows slowly is seen too.
        if sleeping_side(contact).is_none() {
            *contact.manifold = trial;
        }
    }
    for sleeper in (0..island.members.len()).filter(|&body| is_sleeper(body)) {
        put_to_sleep(&mut island.bodies[sleeper]);
    }
    true
}

/// Whether the change in a manifold's impulses would move the body on one side of it too fast for sleep.
fn would_wake(body: &Body, side: usize, manifolds: [&Manifold; 2], params: &StepParams) -> bool {
    let [(old_push, old_turn), (push, turn)] = manifolds.map(|it| total_impulse(it, body, side));
    let linear = (push - old_push) * body.inverse_mass;
    let angular = body.world_inverse_inertia() * (turn - old_turn);
    !is_rest(linear, angular, params)
}

/// The linear impulse and the angular one, about the centre of mass of the body on one side. Both have the sign
/// that they have for the second.
fn total_impulse(manifold: &Manifold, body: &Body, side: usize) -> (Vector, Vector) {
    let mut linear = Vector::ZERO;
    let mut angular = manifold.normal * manifold.twist_impulse;
    let friction = manifold.friction_impulse / manifold.points.len() as Real;
    for point in &manifold.points {
        let impulse = manifold.normal * point.impulse + friction;
        linear += impulse;
        angular += (body.pose.rotation * point.anchors[side]).cross(impulse);
    }
    (linear, angular)
}
