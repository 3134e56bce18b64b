//! Collision detection for one tick.
//!
//! In: the colliders at their current poses, and last tick's manifolds. Out: this tick's manifolds, with the
//! impulses that they inherit. A collider that is far from all motion keeps those that it has.
//!
//! Each collider of a dynamic body is taken in turn, and all is worked out in its axes. Against another
//! dynamic body it gets at most one manifold. All that it touches of the *scenery*, the static and
//! kinematic colliders, goes through `ghosts.rs` together.

use glam::DVec3;
use rayon::prelude::*;

use super::broad_phase::BroadPhase;
use super::clip::{ContactPoint, ContactPoints};
use super::colliders::PlacedColliders;
use super::convex::{Convex, Core};
use super::ghosts::{Candidate, Patch, merge_into_patches};
use super::manifold::{Friction, Manifold, ManifoldPoint, reduce};
use super::math::{Pose, Real, Vector, vector};
use super::narrow_phase::{Proximity, ShapePair};
use super::triangles::{moved_triangle, triangle_under, trimmed};
use crate::rigid::scene::Geometry;

/// Colliders in one thread's task. By judgement; it changes the speed alone.
const COLLIDERS_PER_TASK: usize = 128;
/// A manifold is kept while its two shapes have moved less than this against each other. By judgement:
/// 1 mm, as in Jolt's body pair cache. It spares a resting stack the narrow phase.
const REUSE_SLOPS: Real = 0.2;

/// Replaces `manifolds`, which has a list for each item of the broad phase, and returns the number of ghost contacts.
pub fn update_manifolds(
    manifolds: &mut [Vec<Manifold>],
    placed: &PlacedColliders,
    broad_phase: &BroadPhase,
) -> u64 {
    let run_task = |(task, lists): (usize, &mut [Vec<Manifold>])| {
        let mut found = Found::default();
        for (item, list) in (task * COLLIDERS_PER_TASK..).zip(lists) {
            if broad_phase.is_near_motion(item)
                && let Some(query) = ContactQuery::new(placed, broad_phase.moving[item], list)
            {
                query.collide(broad_phase.near(item), &mut found);
                list.clear();
                list.append(&mut found.manifolds);
            }
        }
        found.ghosts
    };
    manifolds.par_chunks_mut(COLLIDERS_PER_TASK).enumerate().map(run_task).sum()
}

#[derive(Default)]
struct Found {
    /// Of one collider, in ascending order of the other.
    manifolds: Vec<Manifold>,
    /// Of all that a task has visited.
    ghosts: u64,
}

/// Finds the manifolds in which one collider comes first.
struct ContactQuery<'a> {
    placed: &'a PlacedColliders<'a>,
    collider: usize,
    shape: &'a Convex,
    /// Those of the last tick.
    previous: &'a [Manifold],
}

impl<'a> ContactQuery<'a> {
    /// `None` for a collider that is not on a dynamic body.
    fn new(placed: &'a PlacedColliders, collider: usize, previous: &'a [Manifold]) -> Option<Self> {
        let shape = placed.convex(collider).filter(|_| placed.body(collider).is_dynamic())?;
        Some(Self { placed, collider, shape, previous })
    }

    fn collide(&self, near: impl Iterator<Item = usize>, found: &mut Found) {
        let Self { placed, collider, shape, .. } = *self;
        let mut candidates = Vec::new();
        for other in near {
            if !placed.body(other).is_dynamic() {
                self.add_candidates(other, &mut candidates);
            } else if other > collider && !placed.are_clear([collider, other]) {
                found.manifolds.extend(self.against_dynamic(other));
            }
        }
        let patches = merge_into_patches(placed, (collider, shape), candidates, &mut found.ghosts);
        found.manifolds.extend(patches.into_iter().filter_map(
            |Patch { collider, normal, points }| self.manifold(collider, normal, points),
        ));
        found.manifolds.sort_by_key(|manifold| manifold.colliders);
    }

    fn margin_to(&self, other: usize) -> Real {
        self.placed.speculative_margin([self.collider, other])
    }

    fn pair_with<'s>(&'s self, second: &'s Convex, second_pose: Pose) -> ShapePair<'s> {
        ShapePair::new(self.shape, second, second_pose, self.placed.params.slop)
    }

    fn against_dynamic(&self, other: usize) -> Option<Manifold> {
        let second = self.placed.convex(other)?;
        let relative = self.placed.relative_pose([self.collider, other]);
        // A round shape rolls, so its points do not stay where they were on it.
        let are_sharp = self.shape.rounding + second.rounding == 0.0;
        if are_sharp && let Some(manifold) = self.reused(other, &relative) {
            return Some(manifold);
        }
        let pair = self.pair_with(second, relative);
        let margin = self.margin_to(other);
        // The line between their centres parts most pairs whose boxes meet, for less than a search costs.
        let [own_centre, centre] =
            [self.collider, other].map(|it| vector(self.placed.shapes[it].centre));
        let between = (relative.transform_point(centre) - own_centre).normalize_or(Vector::Y);
        if pair.along(between).gap > margin {
            return None;
        }
        let proximity = pair.proximity(margin)?;
        let mut points = pair.contact_points(&proximity);
        points.retain(|point| point.gap <= margin);
        self.manifold(other, proximity.normal, points)
    }

    /// Last tick's manifold, if the two have hardly moved against each other since it was made.
    fn reused(&self, other: usize, relative: &Pose) -> Option<Manifold> {
        let Self { placed, collider, .. } = *self;
        let drift = |then: &Pose| {
            // Two unit quaternions that are close are half their angle apart.
            let angle = 2.0 * (relative.rotation - then.rotation).length();
            relative.translation.distance(then.translation)
                + angle * placed.shapes[other].sweep_radius
        };
        let old = self.previous.iter().find(|old| {
            old.colliders[1] == other
                && drift(&old.relative_pose) < REUSE_SLOPS * placed.params.slop
        })?;
        let rotation = placed.body(collider).pose.rotation * placed.local_pose(collider).rotation;
        Some(Manifold { normal: rotation * old.local_normal, ..old.clone() })
    }

    /// Adds what is within the margin of one collider of the scenery.
    fn add_candidates(&self, other: usize, candidates: &mut Vec<Candidate>) {
        let Some(second) = self.placed.convex(other) else {
            return self.add_triangles(other, candidates);
        };
        let pose = self.placed.relative_pose([self.collider, other]);
        if let Some(proximity) = self.pair_with(second, pose).proximity(self.margin_to(other)) {
            candidates.push(Candidate { collider: other, triangle: None, pose, proximity });
        }
    }

    /// Of a mesh or a plane.
    fn add_triangles(&self, other: usize, candidates: &mut Vec<Candidate>) {
        let Self { placed, collider, .. } = *self;
        let margin = self.margin_to(other);
        // Triangles come to the collider in f64, and keep their digits however large the mesh is.
        let to_own = placed.world(collider).inverse() * placed.world(other);
        let region =
            placed.shapes[collider].bounds.transformed(to_own.inverse()).grown(margin.into());
        let mut add = |triangle: Convex, proximity: Option<Proximity>| {
            if let Some(proximity) = proximity.filter(|proximity| proximity.gap <= margin) {
                let triangle = Some(triangle);
                candidates.push(Candidate {
                    collider: other,
                    triangle,
                    pose: Pose::IDENTITY,
                    proximity,
                });
            }
        };
        match &placed.parts[other].geometry {
            Geometry::Mesh(surface) => surface.slots_in(region).for_each(|slot| {
                let whole = surface.triangles()[slot];
                // A ball's contact is in closed form, which does not mind a large triangle.
                let is_ball = matches!(self.shape.core, Core::Point);
                let Some(near) = (if is_ball { Some(whole.0) } else { trimmed(whole, region) })
                else {
                    return;
                };
                let triangle = moved_triangle(near, &to_own);
                let pair = self.pair_with(&triangle, Pose::IDENTITY);
                let centre = vector(placed.shapes[collider].centre);
                let proximity = pair.proximity(margin).map(|it| pair.toward_side_of(centre, it));
                add(triangle, proximity);
            }),
            &Geometry::Plane { double_sided } => {
                let side = if double_sided { region.centre().y.signum() } else { 1.0 };
                let normal = vector(to_own.transform_vector3(DVec3::NEG_Y * side));
                let triangle = moved_triangle(triangle_under(region), &to_own);
                let proximity = self.pair_with(&triangle, Pose::IDENTITY).along(normal);
                add(triangle, Some(proximity));
            }
            Geometry::Primitive(_) | Geometry::Hull(_) => {}
        }
    }

    /// `normal` and `points` are in this collider's axes. `None` if no point is within the margin.
    fn manifold(&self, other: usize, normal: Vector, points: ContactPoints) -> Option<Manifold> {
        let Self { placed, collider, .. } = *self;
        let margin = self.margin_to(other);
        if !points.iter().any(|point| point.gap <= margin) {
            return None;
        }
        let colliders = [collider, other];
        let first_body = &placed.body(collider).pose;
        let to_first_body = placed.local_pose(collider);
        let to_second_body = placed.body(other).pose.inv_mul(first_body) * to_first_body;
        let anchored = |&ContactPoint { position, gap }: &ContactPoint| ManifoldPoint {
            anchors: [
                to_first_body.transform_point(position),
                to_second_body.transform_point(position + normal * gap),
            ],
            impulse: 0.0,
            rebound: 0.0,
        };
        let material = placed.parts[collider].material.against(&placed.parts[other].material);
        let mut manifold = Manifold {
            colliders,
            bodies: colliders.map(|collider| placed.parts[collider].body),
            normal: first_body.rotation * (to_first_body.rotation * normal),
            points: reduce(&points, normal, placed.params.slop).iter().map(anchored).collect(),
            friction: Friction {
                sticking: material.static_friction as Real,
                sliding: material.dynamic_friction as Real,
            },
            restitution: material.restitution as Real,
            slop: placed.slop(colliders),
            friction_impulse: Vector::ZERO,
            twist_impulse: 0.0,
            relative_pose: placed.relative_pose(colliders),
            local_normal: normal,
        };
        manifold.inherit_impulses(self.previous);
        Some(manifold)
    }
}
