//! Removes ghost collisions: the bumps that a shape would get from the internal edges of a mesh, or from
//! the seams between flush colliders.
//!
//! In: every triangle and convex piece of the scenery that is near one shape. Out: patches of contact
//! points, one for each surface that the shape really touches.
//!
//! The usual cure marks a mesh's inactive edges beforehand, and does nothing for separate colliders. This
//! one needs no adjacency. Candidates are taken nearest first, and each one that is accepted leaves its
//! tangent plane. A later one that lies on or behind such a plane is a ghost. If it has a face in that
//! plane it still bears load, along the plane's normal; otherwise it is dropped.

use super::clip::{ContactPoint, ContactPoints};
use super::colliders::PlacedColliders;
use super::convex::Convex;
use super::math::{Pose, Real, Vector};
use super::narrow_phase::{Proximity, ShapePair};

/// Normals that agree to this cosine are the same: about 0.25°. By judgement; it is some 80 ε of an f32.
const SAME_NORMAL: Real = 0.99999;
/// Surfaces that are this near to one plane are flush. By judgement: 0.1 mm, which is more than an f32
/// rounds off a coordinate under 1 km.
const FLUSH_SLOPS: Real = 0.02;

/// A convex piece of the scenery, or one of its triangles, near the shape.
pub struct Candidate {
    pub collider: usize,
    /// `None` if the collider is itself convex.
    pub triangle: Option<Convex>,
    /// In the shape's axes.
    pub pose: Pose,
    pub proximity: Proximity,
}

/// What becomes one manifold, in the shape's axes.
pub struct Patch {
    /// The nearest of those that it lies on.
    pub collider: usize,
    pub normal: Vector,
    pub points: ContactPoints,
}

/// Of an accepted candidate.
struct TangentPlane {
    /// From the shape into the scenery.
    normal: Vector,
    offset: Real,
}

/// Adds to `ghosts` the candidates whose own normals would have bumped the shape.
pub fn merge_into_patches(
    placed: &PlacedColliders,
    (own, shape): (usize, &Convex),
    mut candidates: Vec<Candidate>,
    ghosts: &mut u64,
) -> Vec<Patch> {
    let slop = placed.params.slop;
    let flush = FLUSH_SLOPS * slop;
    // Among those that are as near, a face comes before an edge.
    let rank = |it: &Proximity| it.gap - if it.is_on_face { flush } else { 0.0 };
    candidates.sort_by(|a, b| rank(&a.proximity).total_cmp(&rank(&b.proximity)));

    let mut planes = Vec::<TangentPlane>::new();
    let mut patches = Vec::new();
    for &Candidate { collider, ref triangle, pose, ref proximity } in &candidates {
        let Some(second) = triangle.as_ref().or(placed.convex(collider)) else { continue };
        let pair = ShapePair::new(shape, second, pose, slop);
        let mut normal = proximity.normal;
        let mut points = pair.contact_points(proximity);
        if let Some(plane) =
            planes.iter().find(|plane| plane.hides(&pair, proximity, &points, flush))
        {
            *ghosts += u64::from(plane.normal.dot(normal) < SAME_NORMAL);
            normal = plane.normal;
            points = plane.points_of_flush_face(&pair);
        } else if !points.is_empty() {
            planes.push(TangentPlane {
                normal,
                offset: shape.support_distance(normal) + proximity.gap,
            });
        }
        // Landing on one end flings the other at the floor, so over a face the far points stay too.
        if !proximity.is_on_face {
            points.retain(|point| point.gap <= placed.speculative_margin([own, collider]));
        }
        add_patch(&mut patches, Patch { collider, normal, points }, placed);
    }
    patches
}

impl TangentPlane {
    /// Whether the pair's second shape is wholly behind it, or has an edge whose contacts are.
    fn hides(
        &self,
        pair: &ShapePair,
        proximity: &Proximity,
        points: &ContactPoints,
        flush: Real,
    ) -> bool {
        let limit = self.offset - flush;
        let nearest = pair.along(self.normal).gap + pair.first.support_distance(self.normal);
        let witness = proximity.witness.filter(|_| pair.second.rounding == 0.0);
        let is_behind = |point: &ContactPoint| {
            let on_scenery = witness.unwrap_or(point.position + proximity.normal * point.gap);
            on_scenery.dot(self.normal) >= limit
        };
        nearest >= limit || (!proximity.is_on_face && points.iter().all(is_behind))
    }

    /// None unless the pair's second shape has a face that is parallel to it.
    fn points_of_flush_face(&self, pair: &ShapePair) -> ContactPoints {
        let [_, feature] = pair.features(self.normal);
        let is_parallel = feature.normal.is_some_and(|face| -face.dot(self.normal) > SAME_NORMAL);
        if is_parallel { pair.clipped_features(self.normal) } else { ContactPoints::new() }
    }
}

/// Flush pieces of one body and material hold a shape as one floor would.
fn add_patch(patches: &mut Vec<Patch>, patch: Patch, placed: &PlacedColliders) {
    let part = &placed.parts[patch.collider];
    let is_same_surface = |known: &&mut Patch| {
        let other = &placed.parts[known.collider];
        other.body == part.body
            && other.material == part.material
            && known.normal.dot(patch.normal) > SAME_NORMAL
    };
    match patches.iter_mut().find(is_same_surface) {
        Some(known) => known.points.extend(patch.points),
        None => patches.push(patch),
    }
}
