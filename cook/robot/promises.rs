//! The poses in which new parts meet though their links are to be free.
//!
//! | In | Two links are to be free if |
//! | --- | --- |
//! | The rest pose and each keyframe | Their old shapes were |
//! | Each joint's sweep, and random poses | Their old shapes were, and their art is |
//! | A sweep, for nearly as far as all the art is free | Always |
//!
//! Next to a joint, art often overlaps by design, as a shaft does with its bearing. No cut can part that and still cover the art, so
//! such a pair is excluded. Any other pair is cut back, since an exclusion would let it pass through itself in every pose.

use std::collections::BTreeSet;

use forge_formats::robot::motion::{
    Contacts, HOLDING_DEPTH, Pair, STEPS, Solid, Sweep, near_pairs,
};
use glam::DAffine3;
use rayon::prelude::*;

use super::apart::Cutter;

/// Enough that the fingers of a hand meet each other some dozens of times.
const RANDOM_POSES: usize = 256;
/// Of the steps that the art is free for. The last ones bring the art itself together, and would cost parts most.
const KEPT_SHARE: f64 = 0.95;
/// In metres. On the way, parts may graze by this, so that pads which meet flush in the art are not shaved.
const GRAZE: f64 = HOLDING_DEPTH / 4.0;

/// In metres: shapes that were drawn to touch overlap by no more, and were free.
const FLUSH: f64 = 1e-9;

/// Two links whose parts meet where they must not.
#[derive(Clone, Copy)]
pub struct Promise {
    pub pair: Pair,
    pub worlds: [DAffine3; 2],
    pub depth: f64,
    /// How deep they may stay.
    pub allowed: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Rest,
    Keyframe,
    /// An index into the sweeps, a side and a step.
    Sweep(usize, usize, usize),
    Random(usize),
}

struct Meeting {
    promise: Promise,
    occasion: Occasion,
    was_free: bool,
    /// It is known only where the old shapes were free, and at rest.
    art_meets: bool,
}

/// Adds the pairs to exclude to the `contacts`. MuJoCo reads no SRDF, so `for_urdf` those are cut back too where they were free.
pub fn find(contacts: &mut Contacts, cutter: &Cutter, for_urdf: bool) -> Vec<Promise> {
    for (link, collides) in contacts.collides.iter_mut().enumerate() {
        *collides |= cutter.family(link).is_some();
    }
    let sweeps = contacts.kinematics.sweeps().unwrap_or_default();
    let meetings = meetings(contacts, cutter, &sweeps);
    let encloses =
        |pair: Pair| pair.iter().any(|&it| cutter.family(it).is_some_and(|it| it.encloses()));
    let has_spheres = |pair: Pair| {
        pair.iter().any(|&it| cutter.family(it).is_some_and(|it| it.asked.spheres.is_some()))
    };
    let is_by_design = |Meeting { promise, occasion, was_free, art_meets }: &&Meeting| {
        let is_in_reach = !matches!(occasion, Occasion::Random(_));
        match contacts.joints_between(promise.pair) {
            Some(1) => is_in_reach && (*art_meets || encloses(promise.pair)),
            // Spheres cannot be cut, and are for planners, which leave such pairs out.
            Some(2) if has_spheres(promise.pair) => is_in_reach,
            Some(2) => {
                *occasion == Occasion::Rest && (*art_meets || (*was_free && encloses(promise.pair)))
            }
            _ => false,
        }
    };
    let mut excluded =
        BTreeSet::from_iter(meetings.iter().filter(is_by_design).map(|it| it.promise.pair));
    let others = BTreeSet::from_iter(meetings.iter().map(|it| it.promise.pair));
    let overlaps = |&pair: &Pair| sweeps.iter().any(|it| contacts.overlap_by_design(pair, it));
    excluded.par_extend(others.into_par_iter().filter(overlaps));
    contacts.excluded = excluded;

    let kept_steps = kept_steps(contacts, &sweeps, &meetings);
    let is_promised = |&Meeting { promise, occasion, was_free, art_meets }: &Meeting| {
        if contacts.excluded.contains(&promise.pair) {
            return for_urdf
                && was_free
                && !encloses(promise.pair)
                && !matches!(occasion, Occasion::Random(_));
        }
        match occasion {
            Occasion::Rest | Occasion::Keyframe => was_free,
            Occasion::Sweep(sweep, side, step)
                if step <= kept_steps[sweep][side] && contacts.can_stop(promise.pair) =>
            {
                true
            }
            Occasion::Sweep(..) | Occasion::Random(_) => was_free && !art_meets,
        }
    };
    meetings.iter().filter(|it| is_promised(it)).map(|it| it.promise).collect()
}

/// By sweep and side. It is worked out only for those in which some parts meet.
fn kept_steps(contacts: &Contacts, sweeps: &[Sweep], meetings: &[Meeting]) -> Vec<[usize; 2]> {
    let stopped = BTreeSet::from_iter(meetings.iter().filter_map(|it| match it.occasion {
        Occasion::Sweep(sweep, side, _) if contacts.can_stop(it.promise.pair) => {
            Some((sweep, side))
        }
        _ => None,
    }));
    let of_sweep = |(index, sweep): (usize, &Sweep)| {
        [0, 1].map(|side| match stopped.contains(&(index, side)) && !sweep.is_uncoupled {
            true => (KEPT_SHARE * contacts.steps_of_art(sweep, side) as f64).round() as usize,
            false => 0,
        })
    };
    sweeps.par_iter().enumerate().map(of_sweep).collect()
}

fn meetings(contacts: &Contacts, cutter: &Cutter, sweeps: &[Sweep]) -> Vec<Meeting> {
    let kinematics = &contacts.kinematics;
    let solids =
        Vec::from_iter((0..contacts.solids.len()).map(|link| cutter.solids(contacts, link)));
    let bounds = Vec::from_iter(solids.iter().map(|it| Solid::bounds_of(it.iter()).grown(GRAZE)));
    let in_pose = |occasion: Occasion, pose: Vec<DAffine3>| {
        let is_still = matches!(occasion, Occasion::Rest | Occasion::Keyframe);
        let bears = |&pair: &Pair| {
            let is_moved = match occasion {
                Occasion::Sweep(sweep, ..) => sweeps[sweep].parts(pair),
                _ => true,
            };
            is_moved
                && pair.iter().any(|&link| cutter.family(link).is_some())
                && (is_still || contacts.are_one_machine(pair))
                && contacts.robot.may_touch(pair)
        };
        let meeting = |pair: Pair| {
            let worlds = pair.map(|link| pose[link]);
            let allowed = if is_still { 0.0 } else { GRAZE };
            let depth = contacts.depth_of(pair, pair.map(|link| &solids[link][..]), worlds);
            (depth > allowed).then(|| {
                let before = contacts.depth(pair, worlds);
                let was_free =
                    before <= if occasion == Occasion::Rest { FLUSH } else { HOLDING_DEPTH };
                let art_meets =
                    (was_free || occasion == Occasion::Rest) && contacts.art_meets(pair, worlds);
                Meeting {
                    promise: Promise { pair, worlds, depth, allowed },
                    occasion,
                    was_free,
                    art_meets,
                }
            })
        };
        Vec::from_iter(near_pairs(&bounds, &pose).into_iter().filter(bears).filter_map(meeting))
    };
    let mut moving = Vec::new();
    for (index, sweep) in sweeps.iter().enumerate() {
        for side in sweep.sides() {
            moving.extend((1..=STEPS).map(|step| Occasion::Sweep(index, side, step)));
        }
    }
    moving.extend((0..RANDOM_POSES).filter(|_| sweeps.len() > 1).map(Occasion::Random));
    let pose = |occasion: Occasion| match occasion {
        Occasion::Sweep(sweep, side, step) => kinematics.in_sweep(&sweeps[sweep], side, step),
        Occasion::Random(number) => kinematics.random(number),
        Occasion::Rest | Occasion::Keyframe => kinematics.rest(),
    };
    let mut all = in_pose(Occasion::Rest, kinematics.rest());
    all.extend(kinematics.keyframes().flat_map(|pose| in_pose(Occasion::Keyframe, pose)));
    all.par_extend(moving.into_par_iter().flat_map_iter(|it| in_pose(it, pose(it))));
    all
}
