//! The broad phase: for each collider that can move, those whose boxes are near enough to touch it.
//!
//! It asks two of the bounding volume hierarchies that the cook and the audit use: one over the static
//! colliders, built once, and one over the rest. The answers are kept as neighbour lists (Verlet, 1967): they
//! are for boxes with room to spare, and hold until a collider leaves its own. A few such *strays* are listed
//! again one by one, and kept beside the hierarchy. When there are many, it is built again.

use forge_geometry::{Aabb, Bvh};
use glam::DAffine3;
use rayon::prelude::*;

use super::colliders::{Colliders, PlacedColliders};
use super::math::Pose;
use crate::rigid::scene::Scene;

/// Of a box's diagonal. By judgement; it changes the speed alone.
const SPARE_ROOM: f64 = 0.08;
/// The hierarchy is built again when more than one collider in this many is a stray, or when there are more than
/// the most, as each is tested against all the others. By judgement; they change the speed alone.
const COLLIDERS_PER_STRAY: usize = 4;
const MOST_STRAYS: usize = 256;
const COLLIDERS_PER_TASK: usize = 128;

pub struct BroadPhase {
    /// The colliders of dynamic and kinematic bodies, ascending. An *item* is an index into this.
    pub moving: Vec<usize>,
    fixed: Vec<usize>,
    fixed_tree: Bvh,
    /// Over the items' rooms as they once were. It is out of date for the `strays`.
    moving_tree: Bvh,
    strays: Vec<usize>,
    /// For every collider, in this tick.
    boxes: Vec<Aabb>,
    is_moving: Vec<bool>,
    /// For each item: the pose of its body, if that stood still when its box was made.
    rest_poses: Vec<Option<Pose>>,
    /// For each item: the box that its list is for, and the colliders that it may meet there, ascending.
    rooms: Vec<Aabb>,
    lists: Vec<Vec<usize>>,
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
        Self {
            fixed_tree: Bvh::new(fixed.len(), |item| boxes[fixed[item]]),
            moving_tree: Bvh::new(0, |_| Aabb::EMPTY),
            strays: Vec::new(),
            is_moving: vec![false; parts.len()],
            rest_poses: vec![None; moving.len()],
            rooms: vec![Aabb::EMPTY; moving.len()],
            lists: vec![Vec::new(); moving.len()],
            moving,
            fixed,
            boxes,
        }
    }

    /// The static colliders that may reach into `region`.
    pub fn fixed_in(&self, region: Aabb) -> impl Iterator<Item = usize> {
        self.fixed_tree.items_in(region).map(|item| self.fixed[item])
    }

    pub fn update(&mut self, placed: &PlacedColliders) {
        let outgrown = self.update_boxes(placed);
        self.strays.extend(&outgrown);
        self.strays.sort_unstable();
        self.strays.dedup();
        if self.strays.len() > MOST_STRAYS.min(self.moving.len() / COLLIDERS_PER_STRAY) {
            self.list_all(placed.scene);
        } else {
            outgrown.into_iter().for_each(|item| self.list_stray(item, placed.scene));
        }
    }

    /// Returns the items that have left their rooms.
    fn update_boxes(&mut self, placed: &PlacedColliders) -> Vec<usize> {
        let mut outgrown = Vec::new();
        for (item, &collider) in self.moving.iter().enumerate() {
            let body = placed.body(collider);
            self.is_moving[collider] = body.is_moving();
            if !body.is_moving() && self.rest_poses[item] == Some(body.pose) {
                continue;
            }
            self.rest_poses[item] = (!body.is_moving()).then_some(body.pose);
            let bounds = placed.swept_bounds(collider);
            let room = &self.rooms[item];
            if bounds.min.cmplt(room.min).any() || bounds.max.cmpgt(room.max).any() {
                outgrown.push(item);
            }
            self.boxes[collider] = bounds;
        }
        outgrown
    }

    fn new_room(&self, item: usize) -> Aabb {
        let bounds = self.boxes[self.moving[item]];
        bounds.grown(SPARE_ROOM * bounds.diagonal())
    }

    fn list_all(&mut self, scene: &Scene) {
        self.rooms = (0..self.moving.len()).map(|item| self.new_room(item)).collect();
        self.moving_tree = Bvh::new(self.rooms.len(), |item| self.rooms[item]);
        self.strays.clear();
        let mut lists = std::mem::take(&mut self.lists);
        let list = |(item, near)| self.find_neighbours(item, scene, near);
        lists.par_iter_mut().enumerate().with_min_len(COLLIDERS_PER_TASK).for_each(list);
        self.lists = lists;
    }

    /// Gives it a new room and list, and moves it from its old neighbours' lists to its new ones'.
    fn list_stray(&mut self, item: usize, scene: &Scene) {
        let collider = self.moving[item];
        let mut near = std::mem::take(&mut self.lists[item]);
        for neighbour in near.iter().filter_map(|old| self.moving.binary_search(old).ok()) {
            self.lists[neighbour].retain(|&other| other != collider);
        }
        self.rooms[item] = self.new_room(item);
        self.find_neighbours(item, scene, &mut near);
        for neighbour in near.iter().filter_map(|new| self.moving.binary_search(new).ok()) {
            let list = &mut self.lists[neighbour];
            list.insert(list.partition_point(|&other| other < collider), collider);
        }
        self.lists[item] = near;
    }

    fn find_neighbours(&self, item: usize, scene: &Scene, near: &mut Vec<usize>) {
        let room = &self.rooms[item];
        near.clear();
        near.extend(self.fixed_in(*room));
        let body = scene.parts[self.moving[item]].body;
        let mut visit = |other: usize| {
            if self.rooms[other].overlaps(room) && scene.parts[self.moving[other]].body != body {
                near.push(self.moving[other]);
            }
        };
        let items = self.moving_tree.items();
        self.moving_tree.for_each_slot(|it| it.overlaps(room), |slot| visit(items[slot] as usize));
        self.strays.iter().copied().for_each(visit);
        near.retain(|&other| scene.may_collide([self.moving[item], other]));
        near.sort_unstable();
        near.dedup();
    }

    /// Whether an item moves, or anything that it may collide with.
    pub fn is_near_motion(&self, item: usize) -> bool {
        let collider = self.moving[item];
        // Not `near`: most of a sleeper's neighbours sleep, and need no test of their boxes.
        let stirs = |&other: &usize| {
            self.is_moving[other] && self.boxes[other].overlaps(&self.boxes[collider])
        };
        self.is_moving[collider] || self.lists[item].iter().any(stirs)
    }

    /// What an item may collide with, in ascending order.
    pub fn near(&self, item: usize) -> impl Iterator<Item = usize> {
        let bounds = &self.boxes[self.moving[item]];
        self.lists[item].iter().copied().filter(move |&other| self.boxes[other].overlaps(bounds))
    }
}
