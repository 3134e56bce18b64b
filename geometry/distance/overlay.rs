//! Bounds the distance from a triangle to a surface that lies along it, with no search and no cut.
//!
//! In: a triangle, a limit, and a face of the surface that is near it. Out: a bound on the triangle's distance from the
//! surface, but for a few patches that are left to the branch and bound.
//!
//! Both are seen along one direction, as in the planar mappings of Cohen, Manocha and Olano 1997 ("Simplifying polygonal
//! models using successive mappings"). The argument:
//!
//! 1. Faces are gathered outward from the first, across every edge that is seen to meet the triangle. So no border of
//!    what is gathered is seen within the triangle.
//! 2. Count the gathered faces that are seen over a point: those that face the viewer, less those that face away. That
//!    count changes only at a border, so it is the same all over the triangle. If it is not zero at one point, some face
//!    is seen over every point.
//! 3. A point is no farther from such a face than the gap between them along the line of sight. That gap is an affine
//!    function, so it is greatest at a corner of the part of the triangle that the face is seen over.
//!
//! It fails where the surface ends or turns away, which the caller must then bound by other means.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use crate::{Plane, Polygon, Surface, Triangle};

/// Of the limit: the triangle is first drawn in by this much, and the bound raised by as much. An edge that it shares
/// with a crease or a border of the surface then lies outside it.
const INSET_SHARE: f64 = 0.005;
/// The weights of the point at which faces are counted. No grid has a vertex there.
const COUNTING_POINT: [f64; 3] = [0.317_113, 0.329_771, 0.353_116];
/// It gives up when it has left this many patches, and one more for every so many faces. Both bear on speed alone.
const FEW_PATCHES: usize = 4;
const FACES_PER_PATCH: usize = 4;

pub struct Overlay<'a> {
    surface: &'a Surface,
    gathered: Gathered,
    /// The parts of the last triangle that its bound does not hold for, each with the slot that is seen over it.
    pub patches: Vec<(Polygon, usize)>,
}

/// Slots in the order in which they were met. A few are searched, and the rest are hashed.
#[derive(Default)]
struct Gathered {
    slots: Vec<u32>,
    later: FxHashSet<u32>,
}

impl Gathered {
    const SEARCHED: usize = 24;

    fn start_at(&mut self, slot: usize) {
        self.slots.clear();
        self.later.clear();
        self.slots.push(slot as u32);
    }

    #[inline]
    fn add(&mut self, slot: usize) {
        let (slot, count) = (slot as u32, self.slots.len());
        let is_new = !self.slots[..count.min(Self::SEARCHED)].contains(&slot)
            && (count < Self::SEARCHED || self.later.insert(slot));
        self.slots.extend(is_new.then_some(slot));
    }
}

/// A triangle as it is seen: x and y are across the line of sight, from the counting point, and z is along it.
struct View {
    origin: DVec3,
    to_view: DMat3,
    corners: [DVec3; 3],
    /// 1 if the corners are seen to run anticlockwise, and else −1.
    sense: f64,
    /// Whether the line of sight is the triangle's own normal.
    is_square_on: bool,
}

impl<'a> Overlay<'a> {
    pub fn new(surface: &'a Surface) -> Self {
        Self { surface, gathered: Gathered::default(), patches: Vec::new() }
    }

    /// The number of faces that the last triangle took.
    pub fn faces_seen(&self) -> usize {
        self.gathered.slots.len()
    }

    /// A bound within `limit` for all of the triangle but `patches`.
    pub fn bound(&mut self, triangle: &Triangle, first: usize, limit: f64) -> Option<f64> {
        let (faces, neighbours) = (self.surface.triangles(), self.surface.neighbours());
        let inset = INSET_SHARE * limit;
        let room = limit - inset;
        let view = View::of(triangle, &faces[first], inset)?;

        self.patches.clear();
        self.gathered.start_at(first);

        let (mut worst, mut count) = (0.0_f64, 0);
        let mut next = 0;
        while let Some(slot) = self.gathered.slots.get(next).map(|&slot| slot as usize) {
            next += 1;
            let [a, b, c] = faces[slot].0;
            let face = [view.see(a), view.see(b), view.see(c)];
            count += view.count(&face)?;

            let weights = view.weights_in(&face);
            let sides = [
                view.sides_beyond(face[0]),
                view.sides_beyond(face[1]),
                view.sides_beyond(face[2]),
            ];
            for edge in 0..3 {
                let is_beside =
                    weights[edge].min_element() > 0.0 || weights[edge].max_element() < 0.0;
                if !is_beside && sides[edge] & sides[(edge + 1) % 3] == 0 {
                    self.gathered.add(neighbours.across(slot, edge)?);
                }
            }

            let gap = view.greatest_gap(&face, &weights);
            if gap <= room {
                worst = worst.max(gap);
            } else if let Some(patch) = view.part_under(triangle, &face, inset) {
                // The true distance may be much less than the gap along the line of sight.
                let distances = patch.corners.iter().map(|&it| faces[slot].distance_squared(it));
                match distances.fold(0.0, f64::max).sqrt() {
                    distance if distance <= room => worst = worst.max(distance),
                    _ => self.patches.push((patch, slot)),
                }
                if self.patches.len() > FEW_PATCHES + self.gathered.slots.len() / FACES_PER_PATCH {
                    return None;
                }
            }
        }
        (count != 0).then_some(worst + inset)
    }
}

impl View {
    /// The triangle, drawn in by `inset`, and seen along the normal of itself or of `face`, whichever is the larger.
    fn of(triangle: &Triangle, face: &Triangle, inset: f64) -> Option<Self> {
        let origin = DMat3::from_cols(triangle.0[0], triangle.0[1], triangle.0[2])
            * DVec3::from(COUNTING_POINT);
        let spokes = DMat3::from_cols(
            triangle.0[0] - origin,
            triangle.0[1] - origin,
            triangle.0[2] - origin,
        );
        let longest = spokes
            .x_axis
            .length_squared()
            .max(spokes.y_axis.length_squared())
            .max(spokes.z_axis.length_squared());
        let kept = (1.0 - inset / longest.sqrt()).max(0.5);

        let (own, other) = (triangle.scaled_normal(), face.scaled_normal());
        let is_square_on = own.length_squared() > other.length_squared();
        let sight = if is_square_on { own } else { other }.try_normalize()?;
        let (x, y) = sight.any_orthonormal_pair();
        let to_view = DMat3::from_cols(x, y, sight).transpose();

        let seen = to_view * spokes * kept;
        let corners = [seen.x_axis, seen.y_axis, seen.z_axis];
        let sense = turn(corners[0], corners[1], corners[2]).signum();
        Some(Self { origin, to_view, corners, sense, is_square_on })
    }

    #[inline]
    fn see(&self, point: DVec3) -> DVec3 {
        self.to_view * (point - self.origin)
    }

    /// What the face adds to the count at the counting point. Two faces get the very same product for the edge that they
    /// share, so rounding cannot count both or neither. `None` if the point is seen on the line of an edge.
    #[inline]
    fn count(&self, face: &[DVec3; 3]) -> Option<i32> {
        let (a, b, c) = (face[0].xy(), face[1].xy(), face[2].xy());
        let sides = DVec3::new(a.perp_dot(b), b.perp_dot(c), c.perp_dot(a));
        let (least, most) = (sides.min_element(), sides.max_element());
        let is_on_edge = (least == 0.0) || (most == 0.0);
        (!is_on_edge).then_some(i32::from(least > 0.0) - i32::from(most < 0.0))
    }

    /// For each edge of the face, and each corner of the triangle: twice the signed area that they are seen to span.
    #[inline]
    fn weights_in(&self, face: &[DVec3; 3]) -> [DVec3; 3] {
        let [a, b, c] = self.corners;
        let of_edge =
            |from, to| DVec3::new(turn(from, to, a), turn(from, to, b), turn(from, to, c));
        [of_edge(face[0], face[1]), of_edge(face[1], face[2]), of_edge(face[2], face[0])]
    }

    /// A bit for each side of the triangle that the point is seen beyond, as in Cohen and Sutherland's clipping.
    #[inline]
    fn sides_beyond(&self, point: DVec3) -> u8 {
        let [a, b, c] = self.corners;
        let is_beyond = |from, to| u8::from(self.sense * turn(from, to, point) < 0.0);
        is_beyond(a, b) | is_beyond(b, c) << 1 | is_beyond(c, a) << 2
    }

    /// Along the line of sight, between the face and the part of the triangle that it is seen over. That part lies
    /// within each of the two, so the corners of either give a bound.
    #[inline]
    fn greatest_gap(&self, face: &[DVec3; 3], weights: &[DVec3; 3]) -> f64 {
        let [a, b, c] = face;
        if self.is_square_on {
            return a.z.abs().max(b.z.abs()).max(c.z.abs());
        }
        let area = turn(*a, *b, *c);
        let heights = (weights[0] * c.z + weights[1] * a.z + weights[2] * b.z) / area;
        let gaps =
            (heights - DVec3::new(self.corners[0].z, self.corners[1].z, self.corners[2].z)).abs();
        if gaps.is_finite() { gaps.max_element() } else { f64::INFINITY }
    }

    /// The part of the whole triangle that is seen within `inset` of the face, which takes in what was drawn in.
    fn part_under(&self, triangle: &Triangle, face: &[DVec3; 3], inset: f64) -> Option<Polygon> {
        let sense = turn(face[0], face[1], face[2]).signum();
        let mut part = Polygon::from(*triangle);
        for [from, to] in Triangle(*face).edges() {
            let outward: DVec2 = -(to - from).xy().perp().normalize_or_zero() * sense;
            let normal = self.to_view.transpose() * outward.extend(0.0);
            let offset = normal.dot(self.origin) + outward.dot(from.xy()) + inset;
            [part, _] = part.split(&Plane { normal, offset });
        }
        (part.corners.len() >= 3).then_some(part)
    }
}

/// Positive if the three are seen to run anticlockwise.
#[inline(always)]
fn turn(a: DVec3, b: DVec3, c: DVec3) -> f64 {
    (b - a).xy().perp_dot((c - a).xy())
}
