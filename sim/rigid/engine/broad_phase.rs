//! The broad phase: for each collider that can move, those whose boxes are near enough to touch it.
//!
//! It asks two of the bounding volume hierarchies that the cook and the audit use: one over the static
//! colliders, built once, and one over the rest. The answers are kept as neighbour lists (Verlet, 1967): they
//! are for boxes with room to spare, and hold until some collider leaves its own.

use forge_asset::geometry::{Aabb, Bvh};
use glam::DAffine3;
use rayon::prelude::*;

use super::colliders::{Colliders, PlacedColliders};
use crate::rigid::scene::Scene;

/// Of a box's diagonal. By judgement; it changes the speed alone.
const SPARE_ROOM: f64 = 0.02;
const COLLIDERS_PER_TASK: usize = 128;

pub struct BroadPhase {
    /// The colliders of dynamic and kinematic bodies, ascending.
    pub moving: Vec<usize>,
    fixed: Vec<usize>,
    fixed_tree: Bvh,
    /// For every collider, in this tick.
    boxes: Vec<Aabb>,
    /// For each of `moving`: the box that its list is for, and the colliders that it may meet there, ascending.
    lists: Vec<(Aabb, Vec<usize>)>,
}

impl BroadPhase {
    pub fn new(Colliders { parts, shapes, .. }: &Colliders) -> Self {
        let (fixed, moving): (Vec<usize>, Vec<usize>) =
            (0..parts.len()).partition(|&part| parts[part].body == Scene::GROUND);
        let on_body = |index: usize| {
            let part = &parts[index];
            shapes[index]
                .bounds
                .transformed(DAffine3::from_rotation_translation(part.rotation, part.position))
        };
        let boxes = Vec::from_iter((0..parts.len()).map(on_body));
        let fixed_tree = Bvh::new(fixed.len(), |item| boxes[fixed[item]]);
        let lists = vec![(Aabb::EMPTY, Vec::new()); moving.len()];
        Self { moving, fixed, fixed_tree, boxes, lists }
    }

    /// The static colliders that may reach into `region`.
    pub fn fixed_in(&self, region: Aabb) -> impl Iterator<Item = usize> {
        self.fixed_tree.items_in(region).map(|item| self.fixed[item])
    }

    pub fn update(&mut self, placed: &PlacedColliders) {
        let mut is_outgrown = false;
        for (&collider, (roomy, _)) in self.moving.iter().zip(&self.lists) {
            let bounds = placed.swept_bounds(collider);
            is_outgrown |= bounds.min.cmplt(roomy.min).any() || bounds.max.cmpgt(roomy.max).any();
            self.boxes[collider] = bounds;
        }
        if is_outgrown {
            self.list_neighbours(placed.scene);
        }
    }

    fn list_neighbours(&mut self, scene: &Scene) {
        let with_room = |&it: &usize| self.boxes[it].grown(SPARE_ROOM * self.boxes[it].diagonal());
        let roomy = Vec::from_iter(self.moving.iter().map(with_room));
        let tree = Bvh::new(roomy.len(), |item| roomy[item]);
        let mut lists = std::mem::take(&mut self.lists);
        let list = |(item, (bounds, near)): (usize, &mut (Aabb, Vec<usize>))| {
            *bounds = roomy[item];
            near.clear();
            near.extend(self.fixed_in(*bounds));
            let visit = |slot: usize| {
                let other = tree.items()[slot] as usize;
                if roomy[other].overlaps(bounds) {
                    near.push(self.moving[other]);
                }
            };
            tree.for_each_slot(|node| node.overlaps(bounds), visit);
            near.retain(|&other| scene.may_collide([self.moving[item], other]));
            near.sort_unstable();
        };
        lists.par_iter_mut().enumerate().with_min_len(COLLIDERS_PER_TASK).for_each(list);
        self.lists = lists;
    }

    /// What one item of `moving` may collide with, in ascending order.
    pub fn near(&self, item: usize) -> impl Iterator<Item = usize> + Clone {
        let bounds = &self.boxes[self.moving[item]];
        self.lists[item].1.iter().copied().filter(move |&other| self.boxes[other].overlaps(bounds))
    }
}
