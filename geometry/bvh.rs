//! A bounding volume hierarchy over any items that have boxes.
//!
//! It is binary, built top-down by splitting the items' centres at the middle of their longest axis. Most
//! trees here serve a few thousand queries and are thrown away, so there is no surface area heuristic.

use std::ops::Range;

use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use crate::Aabb;

/// The usual size: a triangle costs about as much to test as two boxes.
const LEAF_SIZE: usize = 4;
/// Past this depth splits halve the count, so that no layout of items makes the tree a list.
const SPATIAL_DEPTH: usize = 32;
/// Halving ends within 32 more levels, since slots are numbered in 32 bits.
const MOST_DEPTH: usize = SPATIAL_DEPTH + 34;

#[derive(Clone, Copy)]
pub struct Node {
    pub bounds: Aabb,
    /// A leaf's first slot, or the first of two adjacent children.
    first: u32,
    /// Zero for a branch.
    count: u32,
}

pub enum Content {
    Children([usize; 2]),
    Slots(Range<usize>),
}

impl Node {
    #[inline]
    pub fn content(&self) -> Content {
        let first = self.first as usize;
        match self.count {
            0 => Content::Children([first, first + 1]),
            count => Content::Slots(first..first + count as usize),
        }
    }
}

/// Items lie in *slots*, in leaf order. Parents come before their children in `nodes`.
#[derive(Clone)]
pub struct Bvh {
    nodes: Vec<Node>,
    items: Vec<u32>,
}

impl Bvh {
    pub fn new(count: usize, bounds_of: impl Fn(usize) -> Aabb) -> Self {
        let mut centres: Vec<_> = (0..count).map(|i| (bounds_of(i).centre(), i as u32)).collect();
        let leaf = |slots: Range<usize>| Node {
            bounds: Aabb::EMPTY,
            first: slots.start as u32,
            count: slots.len() as u32,
        };
        let mut nodes = Vec::with_capacity(count);
        nodes.extend((count > 0).then(|| leaf(0..count)));
        let mut pending = vec![(0, 0..count, 0)];
        while let Some((node, slots, depth)) = pending.pop() {
            if slots.len() > LEAF_SIZE {
                let middle = slots.start + partition(&mut centres[slots.clone()], depth);
                let left = slots.start..middle;
                let right = middle..slots.end;
                let first = nodes.len();
                nodes[node] = Node { bounds: Aabb::EMPTY, first: first as u32, count: 0 };
                nodes.extend([leaf(left.clone()), leaf(right.clone())]);
                pending.extend([(first + 1, right, depth + 1), (first, left, depth + 1)]);
            }
        }
        let items: Vec<u32> = centres.iter().map(|&(_, item)| item).collect();
        fit_bounds(&mut nodes, |slot| bounds_of(items[slot] as usize));
        nodes.shrink_to_fit();
        Self { nodes, items }
    }

    pub(super) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(super) fn slots_under_each_node(&self) -> Vec<Range<usize>> {
        let mut slots = vec![0..0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            slots[index] = match node.content() {
                Content::Children([left, right]) => slots[left].start..slots[right].end,
                Content::Slots(own) => own,
            };
        }
        slots
    }

    /// The item in each slot.
    pub fn items(&self) -> &[u32] {
        &self.items
    }

    pub fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::EMPTY, |root| root.bounds)
    }

    /// The slots of every leaf whose box, and whose ancestors' boxes, pass `wanted`.
    pub fn slots_where(&self, wanted: impl Fn(&Aabb) -> bool) -> impl Iterator<Item = usize> {
        let mut pending: SmallVec<[u32; 32]> = smallvec![0; self.nodes.len().min(1)];
        let mut slots = 0..0;
        std::iter::from_fn(move || {
            while slots.is_empty() {
                let mut node = &self.nodes[pending.pop()? as usize];
                while slots.is_empty() && wanted(&node.bounds) {
                    match node.content() {
                        Content::Children([left, right]) => {
                            pending.push(right as u32);
                            node = &self.nodes[left];
                        }
                        Content::Slots(own) => slots = own,
                    }
                }
            }
            slots.next()
        })
    }

    /// As [`Self::slots_where`], for the hottest queries, where an iterator costs a third of the time.
    #[inline]
    pub fn for_each_slot(&self, wanted: impl Fn(&Aabb) -> bool, mut visit: impl FnMut(usize)) {
        let mut pending = [0_u32; MOST_DEPTH];
        let mut waiting = self.nodes.len().min(1);
        while waiting > 0 {
            waiting -= 1;
            let mut node = &self.nodes[pending[waiting] as usize];
            while wanted(&node.bounds) {
                match node.content() {
                    Content::Children([left, right]) => {
                        pending[waiting] = right as u32;
                        waiting += 1;
                        node = &self.nodes[left];
                    }
                    Content::Slots(slots) => {
                        slots.for_each(&mut visit);
                        break;
                    }
                }
            }
        }
    }

    /// The items of every leaf whose box touches `region`.
    pub fn items_in(&self, region: Aabb) -> impl Iterator<Item = usize> {
        let slots = self.slots_where(move |bounds| bounds.overlaps(&region));
        slots.map(|slot| self.items[slot] as usize)
    }

    /// Visits slots from near to far. `visit` returns the squared distance still worth searching.
    #[inline]
    pub fn search(&self, point: DVec3, reach: f64, visit: impl FnMut(usize) -> f64) {
        self.search_by(|bounds| bounds.distance_squared(point), reach, visit);
    }

    /// As [`Self::search`], by any measure of how far a box is.
    #[inline]
    pub fn search_by(
        &self,
        gap_to: impl Fn(&Aabb) -> f64,
        mut reach: f64,
        mut visit: impl FnMut(usize) -> f64,
    ) {
        let mut pending = [(0.0, 0_u32); MOST_DEPTH];
        let mut waiting = self.nodes.len().min(1);
        while waiting > 0 {
            waiting -= 1;
            let (mut gap, mut node) = pending[waiting];
            while gap < reach {
                match self.nodes[node as usize].content() {
                    Content::Children([left, right]) => {
                        let gap_to = |child: usize| gap_to(&self.nodes[child].bounds);
                        let (a, b) = ((gap_to(left), left as u32), (gap_to(right), right as u32));
                        let (near, far) = if a.0 <= b.0 { (a, b) } else { (b, a) };
                        pending[waiting] = far;
                        waiting += usize::from(far.0 < reach);
                        (gap, node) = near;
                    }
                    Content::Slots(slots) => {
                        for slot in slots {
                            reach = visit(slot);
                        }
                        break;
                    }
                }
            }
        }
    }
}

fn fit_bounds(nodes: &mut [Node], bounds_of_slot: impl Fn(usize) -> Aabb) {
    for node in (0..nodes.len()).rev() {
        nodes[node].bounds = match nodes[node].content() {
            Content::Children([left, right]) => nodes[left].bounds.union(nodes[right].bounds),
            Content::Slots(slots) => slots.map(&bounds_of_slot).fold(Aabb::EMPTY, Aabb::union),
        };
    }
}

/// Splits at the middle of the longest axis, and returns the size of the first part.
fn partition(centres: &mut [(DVec3, u32)], depth: usize) -> usize {
    let bounds = Aabb::around(centres.iter().map(|&(centre, _)| centre));
    let axis = bounds.size().max_position();
    let middle = bounds.centre()[axis];
    let mut below = 0;
    for index in 0..centres.len() {
        let is_below = centres[index].0[axis] < middle;
        centres.swap(index, below);
        below += usize::from(is_below);
    }
    if below == 0 || below == centres.len() || depth >= SPATIAL_DEPTH {
        below = centres.len() / 2;
        centres.select_nth_unstable_by(below, |a, b| {
            a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1))
        });
    }
    below
}
