//! The index behind every nearest point and ray: a hierarchy of eight children a node (Wald, Benthin and Boulos 2008,
//! "Getting rid of packets"), with eight triangles in a leaf.
//!
//! It only culls. Its arithmetic is in f32, with vector instructions that are chosen at run time, and gives a lower
//! bound on how far a box or a triangle is. The caller tests what is left in f64. Every processor works on the same
//! eight lanes with the same operations, so the order of the visits, and with it the result, is the same on all.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use glam::{DVec3, Vec3};

use crate::bvh::Content;
use crate::{Aabb, Bvh, Plane, Triangle};

const LANES: usize = 8;
/// Marks a child that is a leaf.
const LEAF: u32 = 1 << 31;
/// Of the size of the coordinates: some eight roundings of f32, which no bound here takes more of.
const ROUNDING: f32 = 1e-6;
/// A triangle with a smaller squared sine has no normal that is good to [`ROUNDING`], and is never culled.
const LEAST_SINE_SQUARED: f64 = 1e-16;

type Row = [f32; LANES];

/// Its coordinates are from the middle of the triangles, in their diagonals.
#[derive(Clone)]
pub struct WideTree {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    middle: DVec3,
    per_metre: f64,
}

#[derive(Clone)]
#[repr(align(32))]
struct Node {
    /// The low and the high corner of each child's box, by axis. A lane without a child has them the wrong way round.
    corners: [[Row; 3]; 2],
    children: [u32; LANES],
}

#[derive(Clone)]
struct Leaf {
    slots: Range<u32>,
    /// Made at the first visit, since most leaves of a fine mesh never get one.
    packet: OnceLock<Box<Packet>>,
}

/// For each triangle of a leaf: its own plane, and the three that stand on its edges and face away from it.
#[derive(Clone)]
#[repr(align(32))]
struct Packet([[Row; 4]; 4]);

impl WideTree {
    /// By collapsing `bvh`. Each query is given the triangles that lie in its slots.
    pub fn new(bvh: &Bvh) -> Self {
        let bounds = bvh.bounds();
        let per_metre = bounds.diagonal().max(1e-30).recip();
        let mut tree =
            Self { nodes: Vec::new(), leaves: Vec::new(), middle: bounds.centre(), per_metre };
        if !bvh.items().is_empty() {
            tree.add_node(bvh, &bvh.slots_under_each_node(), 0);
        }
        tree
    }

    fn add_node(&mut self, bvh: &Bvh, slots: &[Range<usize>], top: usize) -> u32 {
        let mut members = smallvec::SmallVec::<[usize; LANES]>::from_slice(&[top]);
        while members.len() < LANES
            && let Some(fullest) = (0..members.len()).max_by_key(|&at| slots[members[at]].len())
            && slots[members[fullest]].len() > LANES
            && let Content::Children([left, right]) = bvh.nodes()[members[fullest]].content()
        {
            members[fullest] = left;
            members.push(right);
        }

        let index = self.nodes.len();
        let corners = [[[f32::INFINITY; LANES]; 3], [[f32::NEG_INFINITY; LANES]; 3]];
        self.nodes.push(Node { corners, children: [0; LANES] });
        for (lane, member) in members.into_iter().enumerate() {
            self.nodes[index].children[lane] = match slots[member].len() {
                ..=LANES => LEAF | self.add_leaf(&slots[member]),
                _ => self.add_node(bvh, slots, member),
            };
            let Aabb { min, max } = bvh.nodes()[member].bounds;
            let corners = [min, max].map(|corner| self.local(corner).as_vec3());
            for (rows, corner) in self.nodes[index].corners.iter_mut().zip(corners) {
                (0..3).for_each(|axis| rows[axis][lane] = corner[axis]);
            }
        }
        index as u32
    }

    fn add_leaf(&mut self, slots: &Range<usize>) -> u32 {
        self.leaves
            .push(Leaf { slots: slots.start as u32..slots.end as u32, packet: OnceLock::new() });
        self.leaves.len() as u32 - 1
    }

    #[cold]
    fn packet_of(&self, triangles: &[Triangle]) -> Box<Packet> {
        let mut planes = [[[0.0; LANES]; 4]; 4];
        for (lane, triangle) in triangles.iter().enumerate() {
            let triangle = Triangle(triangle.0.map(|corner| self.local(corner)));
            let [a, b, c] = triangle.0;
            let sides = a.distance_squared(b) * a.distance_squared(c);
            if triangle.scaled_normal().length_squared() <= LEAST_SINE_SQUARED * sides {
                continue;
            }
            let own = triangle.plane();
            let wall = |[from, to]: [DVec3; 2]| {
                Plane::through(from, (to - from).cross(own.normal).normalize_or_zero())
            };
            let [ab, bc, ca] = triangle.edges().map(wall);
            for (rows, plane) in planes.iter_mut().zip([own, ab, bc, ca]) {
                let numbers = plane.normal.extend(plane.offset).as_vec4();
                (0..4).for_each(|row| rows[row][lane] = numbers[row]);
            }
        }
        Box::new(Packet(planes))
    }

    #[inline]
    fn local(&self, point: DVec3) -> DVec3 {
        (point - self.middle) * self.per_metre
    }

    /// Visits the slots that may be within `reach` of the point, about from near to far. `visit` returns the reach
    /// that is left, which is negative to stop. Nothing is near a point that is not finite.
    #[inline]
    pub fn near(
        &self,
        triangles: &[Triangle],
        point: DVec3,
        reach: f64,
        visit: impl FnMut(usize) -> f64,
    ) {
        let query = Ball { centre: self.local(point).as_vec3() };
        let reach = if query.centre.is_finite() { reach } else { -1.0 };
        dispatch!(Level::new(), simd => self.traverse(simd, triangles, &query, reach, visit));
    }

    /// As [`Self::near`], for an upright segment, which is given by its box.
    #[inline]
    pub fn near_upright(
        &self,
        triangles: &[Triangle],
        segment: Aabb,
        reach: f64,
        visit: impl FnMut(usize) -> f64,
    ) {
        let centre = self.local(segment.centre()).as_vec3();
        let half_height = (segment.size().y / 2.0 * self.per_metre) as f32;
        let reach = if centre.is_finite() { reach } else { -1.0 };
        let query = Capsule { centre, half_height };
        dispatch!(Level::new(), simd => self.traverse(simd, triangles, &query, reach, visit));
    }

    /// As [`Self::near`], for the slots that a ray of unit `direction` may meet.
    #[inline]
    pub fn along(
        &self,
        triangles: &[Triangle],
        origin: DVec3,
        direction: DVec3,
        reach: f64,
        visit: impl FnMut(usize) -> f64,
    ) {
        let (origin, direction) = (self.local(origin).as_vec3(), direction.as_vec3());
        let inverse = direction.map(|part| part.abs().max(1e-20).copysign(part).recip());
        let reach = if origin.is_finite() && direction.is_finite() { reach } else { -1.0 };
        let query = Ray { origin, direction, inverse, margin: margin_at(origin) };
        dispatch!(Level::new(), simd => self.traverse(simd, triangles, &query, reach, visit));
    }

    #[inline(always)]
    fn traverse<S: Simd>(
        &self,
        simd: S,
        triangles: &[Triangle],
        query: &impl Query,
        mut reach: f64,
        mut visit: impl FnMut(usize) -> f64,
    ) {
        let limit_of = |reach: f64| query.limit((reach * self.per_metre) as f32).min(f32::MAX);
        let mut limit = limit_of(reach);
        let mut pending = smallvec::SmallVec::<[(f32, u32); 64]>::new();
        let mut next = (!self.nodes.is_empty() && reach >= 0.0).then_some((0.0, 0));

        while let Some((gap, child)) = next.take().or_else(|| pending.pop()) {
            if gap > limit {
                continue;
            }
            if child & LEAF == 0 {
                let node = &self.nodes[child as usize];
                let gaps = query.gaps_to_boxes(simd, node);
                // The nearest is next. To sort the others costs more than it saves.
                for lane in lanes_of(gaps.simd_le(limit).to_bitmask()) {
                    let other = (gaps[lane], node.children[lane]);
                    match next {
                        Some(nearest) if nearest.0 <= other.0 => pending.push(other),
                        Some(nearest) => {
                            pending.push(nearest);
                            next = Some(other);
                        }
                        None => next = Some(other),
                    }
                }
                continue;
            }

            let leaf = &self.leaves[(child & !LEAF) as usize];
            let packet = leaf.packet.get_or_init(|| {
                self.packet_of(&triangles[leaf.slots.start as usize..leaf.slots.end as usize])
            });
            let gaps = query.gaps_to_triangles(simd, packet);
            let mut left: u64 = (1 << leaf.slots.len()) - 1;
            loop {
                left &= gaps.simd_le(limit).to_bitmask();
                let nearer = |a: usize, b: usize| if gaps[b] < gaps[a] { b } else { a };
                let Some(lane) = lanes_of(left).reduce(nearer) else { break };
                left &= !(1 << lane);
                let remaining = visit(leaf.slots.start as usize + lane);
                if remaining < 0.0 {
                    return;
                }
                if remaining < reach {
                    reach = remaining;
                    limit = limit_of(reach);
                }
            }
        }
    }
}

#[inline(always)]
fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
fn margin_at(point: Vec3) -> f32 {
    ROUNDING * (1.0 + point.abs().element_sum())
}

/// A *gap* is any measure that grows with distance.
trait Query {
    /// The greatest gap, with its rounding, of what is within `reach`.
    fn limit(&self, reach: f32) -> f32;
    fn gaps_to_boxes<S: Simd>(&self, simd: S, node: &Node) -> f32x8<S>;
    fn gaps_to_triangles<S: Simd>(&self, simd: S, packet: &Packet) -> f32x8<S>;
}

/// Its gaps are squared distances.
struct Ball {
    centre: Vec3,
}

impl Query for Ball {
    #[inline(always)]
    fn limit(&self, reach: f32) -> f32 {
        let reach = reach * (1.0 + ROUNDING) + margin_at(self.centre);
        reach * reach
    }

    #[inline(always)]
    fn gaps_to_boxes<S: Simd>(&self, simd: S, node: &Node) -> f32x8<S> {
        let [low, high] = &node.corners;
        let mut squared = f32x8::splat(simd, 0.0);
        for axis in 0..3 {
            let at = f32x8::splat(simd, self.centre[axis]);
            let outside = (load(simd, &low[axis]) - at).max(at - load(simd, &high[axis])).max(0.0);
            squared += outside * outside;
        }
        squared
    }

    /// Exact over a face or beside an edge, and too low only beyond a corner.
    #[inline(always)]
    fn gaps_to_triangles<S: Simd>(&self, simd: S, packet: &Packet) -> f32x8<S> {
        let [own, walls @ ..] = &packet.0;
        let over = height(simd, own, self.centre);
        let mut beside = f32x8::splat(simd, 0.0);
        for wall in walls {
            beside = beside.max(height(simd, wall, self.centre));
        }
        over * over + beside * beside
    }
}

/// Upright. Its gaps are squared distances from its axis.
struct Capsule {
    centre: Vec3,
    half_height: f32,
}

impl Query for Capsule {
    #[inline(always)]
    fn limit(&self, reach: f32) -> f32 {
        Ball { centre: self.centre.abs() + Vec3::Y * self.half_height }.limit(reach)
    }

    #[inline(always)]
    fn gaps_to_boxes<S: Simd>(&self, simd: S, node: &Node) -> f32x8<S> {
        let [low, high] = &node.corners;
        let mut squared = f32x8::splat(simd, 0.0);
        for (axis, half) in [0.0, self.half_height, 0.0].into_iter().enumerate() {
            let at = f32x8::splat(simd, self.centre[axis]);
            let from_centre = (load(simd, &low[axis]) - at).max(at - load(simd, &high[axis]));
            let outside = (from_centre - half).max(0.0);
            squared += outside * outside;
        }
        squared
    }

    /// As a ball's, with each plane met by the point of the axis that is nearest to it.
    #[inline(always)]
    fn gaps_to_triangles<S: Simd>(&self, simd: S, packet: &Packet) -> f32x8<S> {
        let [own, walls @ ..] = &packet.0;
        let over =
            height(simd, own, self.centre).abs() - load(simd, &own[1]).abs() * self.half_height;
        let over = over.max(0.0);
        let mut beside = f32x8::splat(simd, 0.0);
        for wall in walls {
            let lean = load(simd, &wall[1]).abs() * self.half_height;
            beside = beside.max(height(simd, wall, self.centre) - lean);
        }
        over * over + beside * beside
    }
}

/// Its gaps are the distances at which it enters shapes that are grown by `margin`, and infinite where it misses them.
struct Ray {
    origin: Vec3,
    direction: Vec3,
    inverse: Vec3,
    margin: f32,
}

impl Query for Ray {
    #[inline(always)]
    fn limit(&self, reach: f32) -> f32 {
        reach * (1.0 + ROUNDING) + self.margin
    }

    #[inline(always)]
    fn gaps_to_boxes<S: Simd>(&self, simd: S, node: &Node) -> f32x8<S> {
        let mut enters = f32x8::splat(simd, 0.0);
        let mut leaves = f32x8::splat(simd, f32::INFINITY);
        for axis in 0..3 {
            let (origin, inverse) = (self.origin[axis], self.inverse[axis]);
            let front = usize::from(inverse < 0.0);
            let margin = self.margin.copysign(inverse);
            enters =
                enters.max((load(simd, &node.corners[front][axis]) - (origin + margin)) * inverse);
            leaves = leaves
                .min((load(simd, &node.corners[1 - front][axis]) - (origin - margin)) * inverse);
        }
        enters.simd_le(leaves).select(enters, f32x8::splat(simd, f32::INFINITY))
    }

    /// The ray is clipped to a slab round the triangle's plane. It misses if both ends are beyond one wall.
    #[inline(always)]
    fn gaps_to_triangles<S: Simd>(&self, simd: S, packet: &Packet) -> f32x8<S> {
        let [own, walls @ ..] = &packet.0;
        let rise = slope(simd, own, self.direction);
        let per_rise = f32x8::splat(simd, 1.0) / rise.abs().max(1e-12).copysign(rise);
        let crossing = -height(simd, own, self.origin) * per_rise;
        let half_run = per_rise.abs() * self.margin;
        let enters = (crossing - half_run).max(0.0);
        // Nothing lies farther off than this.
        let leaves = (crossing + half_run).min(self.margin / ROUNDING);

        let mut beside = f32x8::splat(simd, f32::NEG_INFINITY);
        for wall in walls {
            let (start, rise) =
                (height(simd, wall, self.origin), slope(simd, wall, self.direction));
            beside = beside.max(start + (rise * enters).min(rise * leaves));
        }
        let missed_by = (beside - self.margin).max(enters - leaves);
        missed_by.simd_le(0.0).select(enters, f32x8::splat(simd, f32::INFINITY))
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &Row) -> f32x8<S> {
    f32x8::load_array_ref(simd, row)
}

#[inline(always)]
fn slope<S: Simd>(simd: S, [x, y, z, _]: &[Row; 4], direction: Vec3) -> f32x8<S> {
    load(simd, x) * direction.x + load(simd, y) * direction.y + load(simd, z) * direction.z
}

#[inline(always)]
fn height<S: Simd>(simd: S, plane: &[Row; 4], point: Vec3) -> f32x8<S> {
    slope(simd, plane, point) - load(simd, &plane[3])
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use crate::{Directions, Surface, Triangle};

    /// Needles, specks and plain triangles, far from the origin.
    fn soup() -> Surface {
        let directions = Directions::spread(600);
        let at = |index: usize| directions.all()[index * 37 % 600];
        let triangle = |index: usize| {
            let corner = at(index) * (index % 7) as f64 + dvec3(900.0, -300.0, 50.0);
            let (length, width) = [(1.0, 1.0), (4.0, 1e-9), (1e-5, 1e-5), (3.0, 1e-3)][index % 4];
            Triangle([corner, corner + at(index + 1) * length, corner + at(index + 2) * width])
        };
        Surface::new((0..500).map(triangle))
    }

    #[test]
    fn nothing_is_culled_that_testing_every_triangle_finds() {
        let surface = soup();
        let all = surface.triangles();
        for (index, &direction) in Directions::spread(500).all().iter().enumerate() {
            let point = all[index].centre() - direction * [1e-6, 0.3, 5.0, 1e4][index / 4 % 4];
            let nearest = all.iter().map(|it| it.distance_squared(point)).fold(f64::MAX, f64::min);
            assert_eq!(surface.nearest(point, 0).distance, nearest.sqrt());

            let first = all.iter().filter_map(|it| it.cast(point, direction)).reduce(f64::min);
            assert_eq!(surface.cast(point, direction, f64::MAX).map(|hit| hit.distance), first);
        }
    }
}
