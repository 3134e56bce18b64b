//! The ways in which two triangles can meet badly: folded flat on a shared edge, intersecting, or touching.

use forge_geometry::Triangle;
use glam::DVec3;

/// Faces on one edge are folded flat when under 5° of air or solid is left between them. Chosen by
/// judgement: sharper than the wedges that are modelled on purpose.
const FLAT_COSINE: f64 = 0.996;

#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    Fold,
    Intersection,
}

/// How and where two faces fold or intersect. One must pass through the other by more than `rounding`.
pub fn contact(a: &Triangle, b: &Triangle, rounding: f64) -> Option<(Contact, DVec3)> {
    let shared_corners = a.0.iter().filter(|corner| b.0.contains(corner)).count();
    if shared_corners >= 2 {
        return fold(a, b).map(|middle| (Contact::Fold, middle));
    }
    // Triangles that are not coplanar intersect just where an edge of one passes through the other.
    let point = piercing(a, b, rounding).or_else(|| piercing(b, a, rounding))?;
    Some((Contact::Intersection, point))
}

/// The middle of the edge at which two faces lie flat on each other, however they are wound.
pub fn fold(a: &Triangle, b: &Triangle) -> Option<DVec3> {
    let [from, to] = a.edges().into_iter().find(|edge| edge.iter().all(|end| b.0.contains(end)))?;
    // The angle between these is the dihedral angle.
    let [first, second] = [a, b].map(|face| (to - from).cross(face.centre() - from));
    let is_flat = first.dot(second) > FLAT_COSINE * first.length() * second.length();
    is_flat.then(|| from.midpoint(to))
}

/// A point at which an edge of `a` passes through `b`, by more than `rounding` either way.
fn piercing(a: &Triangle, b: &Triangle, rounding: f64) -> Option<DVec3> {
    // Heights are in lengths of the scaled normal, which spares most pairs a division and a root.
    let normal = b.scaled_normal();
    let heights = DVec3::from(a.0.map(|corner| normal.dot(corner - b.0[0])));
    let depth = heights.max_element().min(-heights.min_element());
    if depth <= 0.0 || depth * depth <= rounding * rounding * normal.length_squared() {
        return None;
    }
    let rounding = rounding * normal.length();
    [[0, 1], [1, 2], [2, 0]].into_iter().find_map(|[from, to]| {
        let [start, end] = [heights[from], heights[to]];
        if start.min(end) >= -rounding || start.max(end) <= rounding {
            return None;
        }
        let point = a.0[from].lerp(a.0[to], start / (start - end));
        let is_inside = |[p, q]: &[DVec3; 2]| (q - p).cross(point - p).dot(normal) >= 0.0;
        b.edges().iter().all(is_inside).then_some(point)
    })
}

/// Whether a corner of `a` lies on `b` without being one of its corners.
pub fn touches(a: &Triangle, b: &Triangle, rounding: f64) -> bool {
    let near = b.bounds().grown(rounding);
    a.0.iter().any(|&corner| {
        near.distance_squared(corner) == 0.0
            && !b.0.contains(&corner)
            && b.distance_squared(corner) <= rounding * rounding
    })
}
