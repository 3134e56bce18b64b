//! Groups the world's bodies into islands: the connected components of the graph of contacts and joints.
//!
//! Static and kinematic bodies do not connect islands; each island has copies of those that it touches.
//! A component in which nothing moves is left out.

use forge_geometry::UnionFind;

use super::body::Body;
use super::island::Island;
use super::joints::{IslandJoint, JointState};
use super::manifold::{Contact, Manifold};
use crate::rigid::scene::Scene;

/// Where a dynamic body of the world has gone, unless all of its island sleeps.
#[derive(Clone, Copy)]
struct Membership {
    island: usize,
    index: usize,
}

/// In the order of their first bodies.
pub fn awake_islands<'a>(
    bodies: &[Body],
    manifolds: &'a mut [Vec<Manifold>],
    joints: &'a mut [JointState],
) -> Vec<Island<'a>> {
    let touching = manifolds.iter().flatten().map(|it| it.bodies);
    let joined = joints.iter().map(|it| it.joint.bodies);
    let (mut islands, memberships) = group_bodies(bodies, touching.chain(joined));
    for manifold in manifolds.iter_mut().flatten() {
        let Some(Membership { island, .. }) = memberships[manifold.bodies[0]] else { continue };
        let island = &mut islands[island];
        let pair = manifold.bodies.map(|body| place(island, body, bodies, memberships[body]));
        island.contacts.push(Contact { bodies: pair, manifold });
    }
    for JointState { joint, impulses, load } in joints {
        let member = joint.bodies.into_iter().find_map(|body| memberships[body]);
        let Some(Membership { island, .. }) = member else { continue };
        let island = &mut islands[island];
        let pair = joint.bodies.map(|body| place(island, body, bodies, memberships[body]));
        island.links.push(IslandJoint { bodies: pair, joint, impulses, load });
    }
    islands
}

/// The index in `island` of one of the world's `bodies`. A kinematic one gets a new copy.
fn place(
    island: &mut Island,
    body: usize,
    bodies: &[Body],
    membership: Option<Membership>,
) -> usize {
    match membership {
        Some(Membership { index, .. }) => index,
        None if body == Scene::GROUND => island.members.len(),
        None => {
            island.bodies.push(bodies[body]);
            island.bodies.len() - 1
        }
    }
}

/// The islands that are awake, holding their dynamic bodies and the ground, and each body's place in them.
fn group_bodies<'a>(
    bodies: &[Body],
    pairs: impl Iterator<Item = [usize; 2]>,
) -> (Vec<Island<'a>>, Vec<Option<Membership>>) {
    let mut components = UnionFind::new(bodies.len());
    // Bodies are large, and most pairs need no more of them than this.
    let (is_dynamic, is_moving): (Vec<bool>, Vec<bool>) =
        bodies.iter().map(|body| (body.is_dynamic(), body.is_moving())).unzip();
    let mut stirred = Vec::from_iter((0..bodies.len()).filter(|&body| is_moving[body]));
    pairs.for_each(|[first, second]| match [is_dynamic[first], is_dynamic[second]] {
        [true, true] => components.join(first, second),
        [true, false] if is_moving[second] => stirred.push(first),
        [false, true] if is_moving[first] => stirred.push(second),
        _ => {}
    });
    let mut is_awake = vec![false; bodies.len()];
    for body in stirred {
        is_awake[components.root(body)] = true;
    }

    let mut islands = Vec::<Island>::new();
    let mut memberships: Vec<Option<Membership>> = vec![None; bodies.len()];
    for index in (0..bodies.len()).filter(|&body| is_dynamic[body]) {
        let root = components.root(index);
        if !is_awake[root] {
            continue;
        }
        // A component's root is its lowest member, so it is the first to be met.
        let island = memberships[root].map_or(islands.len(), |root| root.island);
        if root == index {
            islands.push(Island::default());
        }
        memberships[index] = Some(Membership { island, index: islands[island].members.len() });
        islands[island].members.push(index);
    }
    for island in &mut islands {
        let own = island.members.iter().chain([&Scene::GROUND]);
        island.bodies = own.map(|&body| bodies[body]).collect();
    }
    (islands, memberships)
}
