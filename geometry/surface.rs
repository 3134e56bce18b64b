//! Triangles in a bounding volume hierarchy: the one place where the cook, the audit and the simulators ask
//! what is near or inside.
//!
//! | Question | Call | Method |
//! | --- | --- | --- |
//! | What is nearest? | `nearest`, `beneath` | The `wide_tree`, and then Voronoi regions |
//! | What does a ray meet? | `cast` | The `wide_tree`, and then Möller and Trumbore 1997 |
//! | Is it inside watertight shells? | `encloses` | Signed crossings of one ray |
//! | Is it inside an open surface? | `contains` | Generalised winding number, with far clusters as dipoles (Barill et al. 2018) |
//!
//! Art is first made watertight by `solid`, and asked by `encloses`. The winding number is for avatars.

use std::f64::consts::PI;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use glam::DVec3;
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use crate::bvh::Content;
use crate::neighbours::Neighbours;
use crate::shell_labels::ShellLabels;
use crate::wide_tree::WideTree;
use crate::{Aabb, Bvh, Plane, Triangle, position_key};

/// A cluster this many of its radii away counts as a dipole. Barill et al. take 2, with higher orders of the
/// expansion; this has the first alone, and so keeps farther off.
const FAR_FIELD: f64 = 2.5;
/// The part of that distance at which a rough winding number, good to about a tenth, takes dipoles.
const ROUGH_SHARE: f64 = 0.45;

#[derive(Clone)]
pub struct Surface {
    triangles: Vec<Triangle>,
    bvh: Bvh,
    /// Made at the first query for a point or a ray.
    wide: OnceLock<WideTree>,
    neighbours: OnceLock<Neighbours>,
    shells: OnceLock<ShellLabels>,
    /// `None` where the surface is watertight.
    dipoles: OnceLock<Option<Vec<Dipole>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    /// An index into [`Surface::triangles`].
    pub slot: usize,
    pub point: DVec3,
    pub distance: f64,
}

#[derive(Clone, Copy, Default)]
struct Dipole {
    centre: DVec3,
    moment: DVec3,
    area: f64,
    far_squared: f64,
}

impl Surface {
    pub fn new(triangles: impl IntoIterator<Item = Triangle>) -> Self {
        let given: Vec<Triangle> = triangles.into_iter().collect();
        let bvh = Bvh::new(given.len(), |item| given[item].bounds());
        let triangles = bvh.items().iter().map(|&item| given[item as usize]).collect();
        Self {
            triangles,
            bvh,
            wide: OnceLock::new(),
            neighbours: OnceLock::new(),
            shells: OnceLock::new(),
            dipoles: OnceLock::new(),
        }
    }

    #[inline]
    fn wide(&self) -> &WideTree {
        self.wide.get_or_init(|| WideTree::new(&self.bvh))
    }

    #[inline]
    pub(crate) fn neighbours(&self) -> &Neighbours {
        self.neighbours.get_or_init(|| Neighbours::of(&self.triangles))
    }

    /// Makes now what the first proof against it would, so that another core can do that meanwhile.
    pub fn prepare(&self) {
        self.wide();
        self.neighbours();
    }

    /// In slot order, in which neighbours are close in space.
    pub fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    /// Where the triangle in `slot` stood among those given to [`Surface::new`].
    pub fn source_index(&self, slot: usize) -> usize {
        self.bvh.items()[slot] as usize
    }

    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    pub fn bounds(&self) -> Aabb {
        self.bvh.bounds()
    }

    /// `hint` is any slot; one that is near the answer makes the search short. The surface must not
    /// be empty.
    pub fn nearest(&self, point: DVec3, hint: usize) -> Nearest {
        self.search(point, hint, f64::INFINITY, 0.0)
    }

    /// A point that is at most 1 / `share` times as far as the nearest, and usually all but as near. Far from a fine mesh it is
    /// found several times as fast (Arya et al. 1998).
    pub fn about_nearest(&self, point: DVec3, hint: usize, share: f64) -> Nearest {
        let mut found = self.nearest_of(hint, point);
        self.wide().near(&self.triangles, point, share * found.distance, |slot| {
            let other = self.nearest_of(slot, point);
            if other.distance < found.distance {
                found = other;
            }
            share * found.distance
        });
        found
    }

    #[inline]
    fn nearest_of(&self, slot: usize, point: DVec3) -> Nearest {
        let foot = self.triangles[slot].nearest(point);
        Nearest { slot, point: foot, distance: foot.distance(point) }
    }

    /// A triangle within `radius`: the first that is found squarely under the point, or else the
    /// nearest.
    pub fn beneath(&self, point: DVec3, hint: usize, radius: f64) -> Option<Nearest> {
        Some(self.search(point, hint, radius, radius)).filter(|found| found.distance <= radius)
    }

    /// Looks no farther than `radius`, and stops at a triangle squarely under the point and within `enough`.
    fn search(&self, point: DVec3, hint: usize, radius: f64, enough: f64) -> Nearest {
        // The distance that is still worth searching.
        let remaining = |found: &Nearest| {
            let [a, b, c] = self.triangles[found.slot].0;
            let lean =
                || (point - found.point).dot(b - a).abs() + (point - found.point).dot(c - a).abs();
            let is_square = || lean().powi(2) <= 1e-12 * enough * enough * a.distance_squared(b);
            if found.distance <= enough && is_square() { -1.0 } else { found.distance.min(radius) }
        };

        let mut found = self.nearest_of(hint, point);
        let mut reach = remaining(&found);
        if reach >= 0.0 {
            self.wide().near(&self.triangles, point, reach, |slot| {
                let other = self.nearest_of(slot, point);
                if other.distance < reach {
                    found = other;
                    reach = remaining(&found);
                }
                reach
            });
        }
        found
    }

    /// Whether a slot that may be within `radius` of the point passes the test. The nearer ones are tried first.
    pub fn any_near(&self, point: DVec3, radius: f64, passes: impl Fn(usize) -> bool) -> bool {
        let mut is_found = false;
        self.wide().near(&self.triangles, point, radius, |slot| {
            is_found = passes(slot);
            if is_found { -1.0 } else { radius }
        });
        is_found
    }

    /// Visits the slots that may be within `reach` of the point, about from near to far. `visit` returns the reach that is
    /// left, which is negative to stop.
    pub fn visit_near(&self, point: DVec3, reach: f64, visit: impl FnMut(usize) -> f64) {
        self.wide().near(&self.triangles, point, reach, visit);
    }

    /// As [`Self::visit_near`], for an upright segment, which is given by its box.
    pub fn visit_near_upright(&self, segment: Aabb, reach: f64, visit: impl FnMut(usize) -> f64) {
        self.wide().near_upright(&self.triangles, segment, reach, visit);
    }

    /// As [`Self::visit_near`], for a ray of unit `direction`.
    pub fn visit_along(
        &self,
        origin: DVec3,
        direction: DVec3,
        reach: f64,
        visit: impl FnMut(usize) -> f64,
    ) {
        self.wide().along(&self.triangles, origin, direction, reach, visit);
    }

    /// The nearest of the slots within `reach` that are `wanted`.
    pub fn nearest_where(
        &self,
        point: DVec3,
        reach: f64,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<Nearest> {
        let mut found: Option<Nearest> = None;
        self.visit_near(point, reach, |slot| {
            let left = found.map_or(reach, |it| it.distance);
            let other = wanted(slot).then(|| self.nearest_of(slot, point));
            found = other.filter(|it| it.distance < left).or(found);
            found.map_or(reach, |it| it.distance)
        });
        found
    }

    /// The slots of the triangles whose boxes touch `region`.
    pub fn slots_in(&self, region: Aabb) -> impl Iterator<Item = usize> {
        let near = self.bvh.slots_where(move |bounds| bounds.overlaps(&region));
        near.filter(move |&slot| self.triangles[slot].bounds().overlaps(&region))
    }

    /// The triangles that may pass through `plane` within `region`.
    pub fn slots_across(&self, plane: Plane, region: Aabb) -> impl Iterator<Item = usize> {
        self.bvh.slots_where(move |bounds| {
            let reach = plane.normal.abs().dot(bounds.size()) / 2.0;
            bounds.overlaps(&region) && plane.height(bounds.centre()).abs() <= reach * (1.0 + 1e-9)
        })
    }

    /// The triangles that may lie within `region` and behind all the planes.
    pub fn slots_behind<'a>(
        &self,
        planes: impl Iterator<Item = &'a Plane> + Clone,
        region: Aabb,
    ) -> impl Iterator<Item = usize> {
        self.bvh.slots_where(move |bounds| {
            let is_reached = |plane: &Plane| {
                plane.height(bounds.centre()) <= plane.normal.abs().dot(bounds.size()) / 2.0
            };
            bounds.overlaps(&region) && planes.clone().all(is_reached)
        })
    }

    /// The first triangle within `reach` along a ray of unit `direction`.
    pub fn cast(&self, origin: DVec3, direction: DVec3, reach: f64) -> Option<Nearest> {
        let mut first: Option<Nearest> = None;
        self.wide().along(&self.triangles, origin, direction, reach, |slot| {
            // Of faces that coincide, the last is taken.
            let is_first = |distance: &f64| match first {
                Some(known) => {
                    *distance < known.distance || (*distance == known.distance && slot > known.slot)
                }
                None => *distance <= reach,
            };
            if let Some(distance) = self.triangles[slot].cast(origin, direction).filter(is_first) {
                first = Some(Nearest { slot, point: origin + direction * distance, distance });
            }
            first.map_or(reach, |known| known.distance)
        });
        first
    }

    /// 1 inside a closed surface that faces outward, −1 if it faces inward, 0 outside.
    pub fn winding_number(&self, point: DVec3) -> f64 {
        self.winding_with_dipoles_past(point, 1.0)
    }

    fn winding_with_dipoles_past(&self, point: DVec3, share: f64) -> f64 {
        let dipoles =
            self.dipoles.get_or_init(|| (!self.is_watertight()).then(|| self.fit_dipoles()));
        let Some(dipoles) = dipoles else { return self.crossings(point).into() };
        let mut pending: SmallVec<[usize; 64]> = smallvec![0; dipoles.len().min(1)];
        let mut total = 0.0;
        while let Some(node) = pending.pop() {
            let toward = dipoles[node].centre - point;
            let gap = toward.length_squared();
            if gap > share * share * dipoles[node].far_squared {
                total += dipoles[node].moment.dot(toward) / (4.0 * PI * gap * gap.sqrt());
                continue;
            }
            match self.bvh.nodes()[node].content() {
                Content::Children(children) => pending.extend(children),
                Content::Slots(slots) => {
                    total += slots.map(|s| self.triangles[s].winding_number(point)).sum::<f64>();
                }
            }
        }
        total
    }

    /// By the generalised winding number, which suits the flesh of an avatar. For art, see `solid`.
    pub fn contains(&self, point: DVec3) -> bool {
        self.bounds().distance_squared(point) == 0.0 && self.winding_number(point).abs() > 0.5
    }

    /// As [`Surface::contains`] at nearly all points, and several times as fast.
    pub fn seems_to_contain(&self, point: DVec3) -> bool {
        if self.bounds().distance_squared(point) > 0.0 {
            return false;
        }
        let rough = self.winding_with_dipoles_past(point, ROUGH_SHARE).abs();
        if (0.3..0.7).contains(&rough) { self.contains(point) } else { rough > 0.5 }
    }

    /// Whether every edge is met as often in one direction as in the other.
    fn is_watertight(&self) -> bool {
        let key = |ends: [DVec3; 2]| FxBuildHasher.hash_one(ends.map(position_key));
        // Squaring makes the sum depend on which ends belong together.
        let mixed = |ends: [DVec3; 2]| u128::from(key(ends)).pow(2) >> 32;
        let edges = self.triangles.iter().flat_map(Triangle::edges);
        edges.fold(0_u128, |sum, [from, to]| {
            sum.wrapping_add(mixed([from, to])).wrapping_sub(mixed([to, from]))
        }) == 0
    }

    /// For watertight shells that face outward, or inward round a cavity: whether the point is in their union.
    pub fn encloses(&self, point: DVec3) -> bool {
        self.bounds().distance_squared(point) == 0.0 && self.crossings(point) > 0
    }

    /// The winding number of a watertight surface: the faces that a ray leaves, less those it enters.
    pub fn crossings(&self, point: DVec3) -> i32 {
        let mut sum = 0;
        self.for_each_crossing(point, |_, sign| sum += sign);
        sum
    }

    /// For a watertight surface: says of a slot whether the solid round the point may end there. Of a point in the air, all may.
    pub fn borders_round(&self, point: DVec3) -> impl Fn(usize) -> bool {
        let mut crossings = SmallVec::<[(usize, i32); 16]>::new();
        self.for_each_crossing(point, |slot, sign| crossings.push((slot, sign)));
        let is_within = crossings.iter().map(|(_, sign)| sign).sum::<i32>() > 0;
        let labels =
            is_within.then(|| self.shells.get_or_init(|| ShellLabels::of(&self.triangles)));
        let holder = labels.and_then(|labels| Some((labels, labels.holder(&crossings)?)));
        move |slot| holder.is_none_or(|(labels, shell)| labels.may_end(shell, slot))
    }

    #[inline]
    fn for_each_crossing(&self, point: DVec3, mut visit: impl FnMut(usize, i32)) {
        // No model's edges lie along this.
        let direction = DVec3::new(0.137_035_999, 0.976_218_31, 0.167_492_75);
        self.wide().along(&self.triangles, point, direction, f64::MAX, |slot| {
            let triangle = &self.triangles[slot];
            if triangle.cast(point, direction).is_some() {
                visit(slot, triangle.scaled_normal().dot(direction).signum() as i32);
            }
            f64::MAX
        });
    }

    /// For each node: the area-weighted centre c and normal m of its triangles. From a far point p they
    /// add m · (c − p) / (4π |c − p|³) to the winding number.
    fn fit_dipoles(&self) -> Vec<Dipole> {
        let nodes = self.bvh.nodes();
        let mut dipoles = vec![Dipole::default(); nodes.len()];
        for (index, node) in nodes.iter().enumerate().rev() {
            let mut weighted_centre = DVec3::ZERO;
            let mut moment = DVec3::ZERO;
            let mut area = 0.0;
            let mut add = |part_centre: DVec3, part_moment: DVec3, part_area: f64| {
                weighted_centre += part_centre * part_area;
                moment += part_moment;
                area += part_area;
            };
            match node.content() {
                Content::Children(children) => {
                    children
                        .map(|c| dipoles[c])
                        .iter()
                        .for_each(|d| add(d.centre, d.moment, d.area));
                }
                Content::Slots(slots) => self.triangles[slots]
                    .iter()
                    .for_each(|t| add(t.centre(), t.scaled_normal() / 2.0, t.area())),
            }
            let centre = if area > 0.0 { weighted_centre / area } else { node.bounds.centre() };
            let radius = (centre - node.bounds.min).max(node.bounds.max - centre);
            let far_squared = FAR_FIELD * FAR_FIELD * radius.length_squared();
            dipoles[index] = Dipole { centre, moment, area, far_squared };
        }
        dipoles
    }
}
