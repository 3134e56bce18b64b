//! The broad phase: for each collider that can move, those whose boxes are near enough to touch it.
//!
//! It asks two of the bounding volume hierarchies that the cook and the audit use: one over the static
//! colliders, built once, and one over the swept boxes of the rest, built again in each tick.

use forge_asset::geometry::{Aabb, Bvh};
use glam::DAffine3;

use super::colliders::{Colliders, PlacedColliders};
use crate::rigid::scene::Scene;

pub struct BroadPhase {
    /// The colliders of dynamic and kinematic bodies, ascending.
    pub moving: Vec<usize>,
    fixed: Vec<usize>,
    fixed_tree: Bvh,
}

/// The broad phase of one tick.
pub struct Neighbourhoods<'a> {
    broad_phase: &'a BroadPhase,
    /// For each of [`BroadPhase::moving`].
    boxes: Vec<Aabb>,
    moving_tree: Bvh,
}

impl BroadPhase {
    pub fn new(Colliders { parts, shapes, .. }: &Colliders) -> Self {
        let (fixed, moving): (Vec<usize>, _) =
            (0..parts.len()).partition(|&part| parts[part].body == Scene::GROUND);
        let fixed_tree = Bvh::new(fixed.len(), |item| {
            let part = &parts[fixed[item]];
            let world = DAffine3::from_rotation_translation(part.rotation, part.position);
            shapes[fixed[item]].bounds.transformed(world)
        });
        Self { moving, fixed, fixed_tree }
    }

    /// The static colliders that may reach into `region`.
    pub fn fixed_in(&self, region: Aabb) -> impl Iterator<Item = usize> {
        self.fixed_tree.items_in(region).map(|item| self.fixed[item])
    }

    pub fn neighbourhoods(&self, placed: &PlacedColliders) -> Neighbourhoods<'_> {
        let boxes: Vec<Aabb> = self.moving.iter().map(|&it| placed.swept_bounds(it)).collect();
        let moving_tree = Bvh::new(boxes.len(), |item| boxes[item]);
        Neighbourhoods { broad_phase: self, boxes, moving_tree }
    }
}

impl Neighbourhoods<'_> {
    /// Fills `near`, in ascending order, for one item of [`BroadPhase::moving`]. That one is among them.
    pub fn find(&self, item: usize, near: &mut Vec<usize>) {
        let moving = &self.broad_phase.moving;
        let bounds = self.boxes[item];
        near.clear();
        near.extend(self.broad_phase.fixed_in(bounds));
        let in_leaves = self.moving_tree.items_in(bounds);
        let overlapping = in_leaves.filter(|&other| self.boxes[other].overlaps(&bounds));
        near.extend(overlapping.map(|other| moving[other]));
        near.sort_unstable();
    }
}
