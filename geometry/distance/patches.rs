//! Bounds one triangle after another against a surface: by one face, by an overlay, or else by the branch and bound.

use std::ops::ControlFlow;

use glam::DVec3;

use super::bound::{Goal, Mask, Search};
use super::overlay::Overlay;
use crate::{Polygon, Surface, Triangle};

// All of these bear on speed alone.
/// Against fewer faces, a few cuts cost less than an overlay.
const FEWEST_FACES: usize = 64;
/// A face under a point is looked for this many steps from the last, before the tree is asked.
const MOST_STEPS: usize = 4;
/// A triangle whose overlay fails is halved if it has the area of this many faces, since the cause is often in one half alone.
const FACES_WORTH_HALVING: f64 = 16.0;
const MOST_HALVINGS: u32 = 12;

pub struct Patches<'a> {
    /// Must not be empty.
    target: &'a Surface,
    search: Search<'a, Polygon>,
    overlay: Overlay<'a>,
}

impl<'a> Patches<'a> {
    pub fn new(target: &'a Surface) -> Self {
        Self { target, search: Search::new(target), overlay: Overlay::new(target) }
    }

    /// The number of patches that were bounded.
    pub fn count(&self) -> u64 {
        self.search.cells
    }

    pub fn run(
        &mut self,
        triangle: &Triangle,
        mask: &impl Mask<Polygon>,
        goal: &mut impl Goal,
    ) -> ControlFlow<DVec3> {
        if self.target.triangles().len() < FEWEST_FACES {
            return self.search.run((*triangle).into(), mask, goal);
        }
        self.overlay_or_search(triangle, MOST_HALVINGS, mask, goal)
    }

    fn overlay_or_search(
        &mut self,
        triangle: &Triangle,
        halvings: u32,
        mask: &impl Mask<Polygon>,
        goal: &mut impl Goal,
    ) -> ControlFlow<DVec3> {
        let limit = goal.acceptable();
        let Some(slot) = self.face_near(triangle.centre(), limit) else {
            return self.search.run((*triangle).into(), mask, goal);
        };
        self.search.hint = slot;
        self.search.cells += 1;
        if let Some(bound) = self.search.bound_within(&triangle.0, slot, limit) {
            goal.accept(bound);
            return ControlFlow::Continue(());
        }

        if let Some(bound) = self.overlay.bound(triangle, slot, limit) {
            goal.accept(bound);
            self.search.cells += self.overlay.faces_seen() as u64;
            while let Some((patch, slot)) = self.overlay.patches.pop() {
                self.search.hint = slot;
                self.search.run(patch, mask, goal)?;
            }
            return ControlFlow::Continue(());
        }

        let is_large = triangle.area() > FACES_WORTH_HALVING * self.target.triangles()[slot].area();
        if !is_large || halvings == 0 {
            return self.search.run((*triangle).into(), mask, goal);
        }
        halves(triangle)
            .iter()
            .try_for_each(|half| self.overlay_or_search(half, halvings - 1, mask, goal))
    }

    /// A face within `reach` of the point. It walks from the last one, across the edges that the point is beyond.
    fn face_near(&self, point: DVec3, reach: f64) -> Option<usize> {
        let mut slot = self.search.hint;
        for _ in 0..MOST_STEPS {
            let face = &self.target.triangles()[slot];
            let normal = face.scaled_normal();
            let [a, b, c] = face.0;
            let weight = |from: DVec3, to: DVec3| (to - from).cross(point - from).dot(normal);
            let weights = DVec3::new(weight(a, b), weight(b, c), weight(c, a));
            if weights.min_element() >= 0.0 {
                let height = normal.dot(point - face.0[0]);
                if height * height <= reach * reach * normal.length_squared() {
                    return Some(slot);
                }
                break;
            }
            let Some(next) = self.target.neighbours().across(slot, weights.min_position()) else {
                break;
            };
            slot = next;
        }
        self.target.beneath(point, slot, reach).map(|found| found.slot)
    }
}

/// Across its longest edge.
fn halves(triangle: &Triangle) -> [Triangle; 2] {
    let longest =
        DVec3::from(triangle.edges().map(|[from, to]| from.distance_squared(to))).max_position();
    let [a, b, c] = [0, 1, 2].map(|next| triangle.0[(longest + next) % 3]);
    let middle = a.midpoint(b);
    [Triangle([a, middle, c]), Triangle([middle, b, c])]
}
