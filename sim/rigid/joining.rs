//! Adds an asset's joints to its scene.

use std::collections::BTreeMap;

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Collider};

use super::joint::{Joint, JointFrame, conditions};
use super::scene::Scene;

impl Scene {
    /// `bodies` has the index of each body that moves, by its node. `fixed` are the colliders of the ground, which are
    /// the first parts.
    pub(super) fn add_joints(
        &mut self,
        asset: &Asset,
        bodies: &BTreeMap<usize, usize>,
        fixed: &[&Collider],
    ) {
        if asset.joints.is_empty() {
            return;
        }
        let moving_parts = self.parts_by_body();
        let objects = static_objects(asset, fixed);
        let index_at = |node: usize| bodies.get(&asset.body_of(node)?.node).copied();
        for joint in asset.joints.iter().filter(|joint| asset.is_shown(joint.nodes[0])) {
            let pair = joint.nodes.map(|node| index_at(node).unwrap_or(Self::GROUND));
            if pair[0] == pair[1]
                || pair.iter().all(|&it| self.bodies[it].kind != BodyKind::Dynamic)
            {
                continue;
            }
            let frames = [0, 1].map(|side| {
                let (start, node) =
                    (self.bodies[pair[side]].start, &asset.nodes[joint.nodes[side]]);
                let to_body = start.rotation.inverse();
                JointFrame {
                    position: to_body * (node.world.translation - start.position),
                    rotation: to_body * node.orientation,
                }
            });
            self.joints.push(Joint {
                bodies: pair,
                frames,
                conditions: conditions(&joint.settings),
            });

            for side in (0..2).filter(|_| !joint.has_collision) {
                // A door on a static frame passes through that frame, and not through the floor.
                let parts = match pair[side] {
                    Self::GROUND => {
                        asset.lineage(joint.nodes[side]).find_map(|it| objects.get(&it))
                    }
                    body => moving_parts.get(body),
                };
                self.joined.extend(parts.into_iter().flatten().map(|&part| (pair[1 - side], part)));
            }
        }
    }
}

/// For each node that is a static body, has a static collider, or has art with one: the parts at or below it.
fn static_objects(asset: &Asset, fixed: &[&Collider]) -> BTreeMap<usize, Vec<usize>> {
    let declared = asset.bodies.iter().map(|body| body.node);
    let colliding = fixed.iter().flat_map(|it| [Some(it.node), it.owner]).flatten();
    let mut objects = BTreeMap::from_iter(declared.chain(colliding).map(|node| (node, Vec::new())));
    for (part, collider) in fixed.iter().enumerate() {
        for node in asset.lineage(collider.node) {
            objects.entry(node).and_modify(|parts: &mut Vec<usize>| parts.push(part));
        }
    }
    objects
}
