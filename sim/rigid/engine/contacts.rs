//! Finds the manifolds of a tick.
//!
//! All that a collider touches of the scenery is weighed together, nearest first. A touch on or behind
//! the tangent plane of a nearer one is a ghost: an inner edge of a mesh, or a seam between flush pieces.

use forge_asset::geometry::{Aabb, Bvh};
use forge_asset::physics::Filter;
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::body::Body;
use super::convex::{Convex, Core};
use super::manifold::{Manifold, Point, reduce};
use super::touch::{Pair, Points, Touch};
use super::{Pose, Real, Tuning, Vector, pose, vector, wide, wide_rotation};
use crate::rigid::Scene;
use crate::rigid::scene::{Geometry, Part};

/// The least reach of speculative contacts, in slops.
const MARGIN_SLOPS: Real = 4.0;
/// Normals that agree to this cosine share a manifold: about 0.25°.
const SAME_NORMAL: Real = 0.99999;

pub struct Colliders<'a> {
    parts: &'a [Part],
    convexes: Vec<Option<Convex>>,
    /// In each collider's own axes, and the farthest that turning moves a point of it, per radian.
    extents: Vec<(Aabb, Real)>,
    moving: Vec<usize>,
    fixed: Vec<usize>,
    fixed_tree: Bvh,
}

/// The colliders as they stand in one tick.
struct Frame<'a> {
    colliders: &'a Colliders<'a>,
    bodies: &'a [Body],
    tuning: &'a Tuning,
    earlier: &'a [Manifold],
}

/// A convex piece of the scenery, or one of its triangles, near a collider.
struct Candidate {
    collider: usize,
    triangle: Option<Convex>,
    pose: Pose,
    touch: Touch,
}

impl<'a> Colliders<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let parts = &scene.parts[..];
        let convex = |part: &Part| match &part.geometry {
            Geometry::Primitive(primitive) => Some(Convex::of_primitive(primitive)),
            Geometry::Hull(hull) => Some(Convex::of_polytope(hull)),
            Geometry::Mesh(_) | Geometry::Plane { .. } => None,
        };
        let convexes: Vec<Option<Convex>> = parts.iter().map(convex).collect();
        let extent = |(part, convex): (&Part, &Option<Convex>)| {
            let bounds = part.geometry.bounds();
            let rounding = convex.as_ref().map_or(0.0, |convex| f64::from(convex.rounding));
            let core = (bounds.max.max(-bounds.min) - rounding).length();
            (bounds, (part.position.length() + core).min(1e6) as Real)
        };
        let extents: Vec<_> = parts.iter().zip(&convexes).map(extent).collect();
        let (fixed, moving): (Vec<usize>, _) =
            (0..parts.len()).partition(|&part| parts[part].body == Scene::GROUND);
        let place = |part: &Part| DAffine3::from_rotation_translation(part.rotation, part.position);
        let fixed_tree = Bvh::new(fixed.len(), |item| {
            extents[fixed[item]].0.transformed(place(&parts[fixed[item]]))
        });
        Self { parts, convexes, extents, moving, fixed, fixed_tree }
    }

    /// Replaces `manifolds`, and returns the number of ghosts.
    pub fn update(&self, manifolds: &mut Vec<Manifold>, bodies: &[Body], tuning: &Tuning) -> u64 {
        let frame = Frame { colliders: self, bodies, tuning, earlier: manifolds };
        let boxes: Vec<Aabb> =
            self.moving.iter().map(|&collider| frame.swept_bounds(collider)).collect();
        let moving_tree = Bvh::new(boxes.len(), |item| boxes[item]);
        let of_chunk = |(chunk, colliders): (usize, &[usize])| {
            let (mut found, mut ghosts, mut near) =
                (Vec::with_capacity(4 * colliders.len()), 0, Vec::new());
            for (&collider, bounds) in colliders.iter().zip(&boxes[chunk * CHUNK..]) {
                let in_tree = |tree: &Bvh, slot: usize| tree.items()[slot] as usize;
                let touches = |other: &Aabb| other.overlaps(bounds);
                near.clear();
                near.extend(
                    self.fixed_tree
                        .slots_where(touches)
                        .map(|slot| self.fixed[in_tree(&self.fixed_tree, slot)]),
                );
                let items =
                    moving_tree.slots_where(touches).map(|slot| in_tree(&moving_tree, slot));
                near.extend(
                    items.filter(|&item| touches(&boxes[item])).map(|item| self.moving[item]),
                );
                near.sort_unstable();
                ghosts += frame.collide(collider, &near, &mut found);
            }
            (found, ghosts)
        };
        const CHUNK: usize = 128;
        let found: Vec<(Vec<Manifold>, u64)> =
            self.moving.par_chunks(CHUNK).enumerate().map(of_chunk).collect();
        manifolds.clear();
        found.into_iter().fold(0, |sum, (chunk, ghosts)| {
            manifolds.extend(chunk);
            sum + ghosts
        })
    }
}

impl Frame<'_> {
    fn body(&self, collider: usize) -> &Body {
        &self.bodies[self.colliders.parts[collider].body]
    }

    fn local_pose(&self, collider: usize) -> Pose {
        let part = &self.colliders.parts[collider];
        pose(part.position, part.rotation)
    }

    fn world(&self, collider: usize) -> DAffine3 {
        let (part, body) = (&self.colliders.parts[collider], &self.body(collider).pose);
        let rotation = wide_rotation(body.rotation);
        DAffine3::from_rotation_translation(
            rotation * part.rotation,
            wide(body.translation) + rotation * part.position,
        )
    }

    /// The second collider in the axes of the first.
    fn relative_pose(&self, first: usize, second: usize) -> Pose {
        let bodies = self.body(first).pose.inv_mul(&self.body(second).pose);
        self.local_pose(first).inv_mul(&(bodies * self.local_pose(second)))
    }

    /// One collider's half of a pair's speculative margin.
    fn margin(&self, collider: usize) -> Real {
        let (body, Tuning { dt, slop, settings, .. }) = (self.body(collider), self.tuning);
        let speed =
            body.linear.length() + body.angular.length() * self.colliders.extents[collider].1;
        if settings.is_speculative { MARGIN_SLOPS / 2.0 * slop + speed * dt } else { 0.0 }
    }

    fn swept_bounds(&self, collider: usize) -> Aabb {
        let bounds = self.colliders.extents[collider].0.transformed(self.world(collider));
        bounds.grown((self.margin(collider) + MARGIN_SLOPS / 2.0 * self.tuning.slop).into())
    }

    /// Appends the manifolds in which `collider` comes first, and returns the number of ghosts.
    fn collide(&self, collider: usize, near: &[usize], found: &mut Vec<Manifold>) -> u64 {
        let Colliders { parts, convexes, .. } = self.colliders;
        let Some(shape) = convexes[collider].as_ref().filter(|_| self.body(collider).is_dynamic())
        else {
            return 0;
        };
        let from = self.earlier.partition_point(|old| old.colliders[0] < collider);
        let earlier = &self.earlier[from..]
            [..self.earlier[from..].iter().take_while(|old| old.colliders[0] == collider).count()];
        if !near.iter().any(|&other| self.body(other).is_moving()) {
            found.extend_from_slice(earlier);
            return 0;
        }
        let (start, mut scenery) = (found.len(), Vec::new());
        for &other in near {
            let filters = [collider, other].map(|index| parts[index].filter.as_deref());
            if parts[other].body == parts[collider].body || !Filter::allow(filters) {
                continue;
            }
            if !self.body(other).is_dynamic() {
                self.candidates(collider, shape, other, &mut scenery);
            } else if let Some(second) = convexes[other].as_ref().filter(|_| other > collider) {
                found.extend(self.between_bodies([collider, other], [shape, second], earlier));
            }
        }
        let ghosts = self.on_scenery(collider, shape, scenery, earlier, found);
        found[start..].sort_by_key(|manifold| manifold.colliders);
        ghosts
    }

    fn pair<'s>(&self, first: &'s Convex, second: &'s Convex, second_pose: Pose) -> Pair<'s> {
        // A ball's contacts are exact, so it needs room for rounding alone.
        let slops = if matches!(first.core, Core::Point) { 2e-4 } else { 0.04 };
        Pair { first, second, second_pose, leeway: slops * self.tuning.slop }
    }

    fn between_bodies(
        &self,
        colliders: [usize; 2],
        [first, second]: [&Convex; 2],
        earlier: &[Manifold],
    ) -> Option<Manifold> {
        let relative = self.relative_pose(colliders[0], colliders[1]);
        let is_unmoved = |old: &&Manifold| {
            let (then, reach) = (old.made.0, self.colliders.extents[colliders[1]].1);
            let turn = 2.0 * (relative.rotation - then.rotation).length();
            old.colliders == colliders
                && relative.translation.distance(then.translation) + turn * reach
                    < 0.2 * self.tuning.slop
        };
        if let Some(old) =
            earlier.iter().find(is_unmoved).filter(|_| first.rounding + second.rounding == 0.0)
        {
            let rotation =
                self.body(colliders[0]).pose.rotation * self.local_pose(colliders[0]).rotation;
            return Some(Manifold { normal: rotation * old.made.1, ..old.clone() });
        }
        let pair = self.pair(first, second, relative);
        let touch = pair.touch(self.margin(colliders[0]) + self.margin(colliders[1]))?;
        self.manifold(colliders, touch.normal, pair.points(&touch), earlier)
    }

    fn candidates(
        &self,
        collider: usize,
        shape: &Convex,
        other: usize,
        candidates: &mut Vec<Candidate>,
    ) {
        let (margin, extent) =
            (self.margin(collider) + self.margin(other), self.colliders.extents[collider].0);
        if let Some(second) = &self.colliders.convexes[other] {
            let pose = self.relative_pose(collider, other);
            let touch = self.pair(shape, second, pose).touch(margin);
            return candidates.extend(touch.map(|touch| Candidate {
                collider: other,
                triangle: None,
                pose,
                touch,
            }));
        }
        // Triangles come to the collider in f64, and keep their digits however large the mesh is.
        let to_own = self.world(collider).inverse() * self.world(other);
        let mut add = |corners: [DVec3; 3], normal: Option<Vector>| {
            let triangle = Convex::sharp(Core::Triangle(
                corners.map(|corner| vector(to_own.transform_point3(corner))),
            ));
            let pair = self.pair(shape, &triangle, Pose::IDENTITY);
            let touch =
                normal.map_or_else(|| pair.touch(margin), |normal| Some(pair.along(normal)));
            if let Some(touch) = touch.filter(|touch| touch.gap <= margin) {
                candidates.push(Candidate {
                    collider: other,
                    triangle: Some(triangle),
                    pose: Pose::IDENTITY,
                    touch,
                });
            }
        };
        let region = extent.transformed(to_own.inverse()).grown(margin.into());
        match &self.colliders.parts[other].geometry {
            Geometry::Mesh(surface) => {
                surface.slots_in(region).for_each(|slot| add(surface.triangles()[slot].0, None))
            }
            &Geometry::Plane { double_sided } => {
                let side = if double_sided { region.centre().y.signum() } else { 1.0 };
                let corners = [(-2.0, -1.0), (0.0, 2.0), (2.0, -1.0)];
                let corners = corners.map(|(x, z)| {
                    region.centre().with_y(0.0) + DVec3::new(x, 0.0, z) * region.diagonal()
                });
                add(corners, Some(vector(to_own.transform_vector3(DVec3::NEG_Y * side))));
            }
            Geometry::Primitive(_) | Geometry::Hull(_) => {}
        }
    }

    fn on_scenery(
        &self,
        collider: usize,
        shape: &Convex,
        mut candidates: Vec<Candidate>,
        earlier: &[Manifold],
        found: &mut Vec<Manifold>,
    ) -> u64 {
        let flush = 0.02 * self.tuning.slop;
        let rank = |touch: &Touch| touch.gap - if touch.is_on_face { flush } else { 0.0 };
        candidates.sort_by(|a, b| rank(&a.touch).total_cmp(&rank(&b.touch)));
        // Each accepted plane's normal, and its distance along that.
        let (mut planes, mut ghosts) = (Vec::<(Vector, Real)>::new(), 0);
        let mut groups: Vec<(usize, Vector, Points)> = Vec::new();
        for Candidate { collider: other, triangle, pose, touch } in &candidates {
            let Some(second) = triangle.as_ref().or(self.colliders.convexes[*other].as_ref())
            else {
                continue;
            };
            let pair = self.pair(shape, second, *pose);
            let (mut normal, mut points) = (touch.normal, pair.points(touch));
            let hides = |&&(plane, distance): &&(Vector, Real)| {
                let is_behind = |&(point, gap): &(Vector, Real)| {
                    touch
                        .point
                        .filter(|_| second.rounding == 0.0)
                        .unwrap_or(point + touch.normal * gap)
                        .dot(plane)
                        >= distance - flush
                };
                let is_clear =
                    pair.along(plane).gap + shape_reach(shape, plane) >= distance - flush;
                is_clear || (!touch.is_on_face && points.iter().all(is_behind))
            };
            if let Some(&(plane, _)) = planes.iter().find(hides) {
                ghosts += u64::from(plane.dot(normal) < SAME_NORMAL);
                let is_level = pair.features(plane)[1]
                    .normal
                    .is_some_and(|face| -face.dot(plane) > SAME_NORMAL);
                (normal, points) =
                    (plane, if is_level { pair.overlap(plane) } else { Points::new() });
            } else if !points.is_empty() {
                planes.push((normal, shape_reach(shape, normal) + touch.gap));
            }
            // Flush pieces of one body and material hold a shape as one floor would.
            let part = &self.colliders.parts[*other];
            let is_alike =
                |known: &Part| known.body == part.body && known.material == part.material;
            match groups.iter_mut().find(|group| {
                is_alike(&self.colliders.parts[group.0]) && group.1.dot(normal) > SAME_NORMAL
            }) {
                Some(group) => group.2.extend(points),
                None => groups.push((*other, normal, points)),
            }
        }
        found.extend(groups.into_iter().filter_map(|(other, normal, points)| {
            self.manifold([collider, other], normal, points, earlier)
        }));
        ghosts
    }

    /// `normal` and `points` are in the first collider's axes.
    fn manifold(
        &self,
        colliders: [usize; 2],
        normal: Vector,
        mut points: Points,
        earlier: &[Manifold],
    ) -> Option<Manifold> {
        let margin = self.margin(colliders[0]) + self.margin(colliders[1]);
        points.retain(|point| point.1 <= margin);
        if points.is_empty() {
            return None;
        }
        let [first, second] = colliders.map(|collider| &self.colliders.parts[collider]);
        let (on_body, body) = (self.local_pose(colliders[0]), &self.bodies[first.body].pose);
        let on_other = self.bodies[second.body].pose.inv_mul(body) * on_body;
        let point = |&(point, gap): &(Vector, Real)| Point {
            anchors: [
                on_body.transform_point(point),
                on_other.transform_point(point + normal * gap),
            ],
            impulse: 0.0,
            rebound: 0.0,
        };
        let material = first.material.against(&second.material);
        let mut manifold = Manifold {
            colliders,
            bodies: [first.body, second.body],
            normal: body.rotation * (on_body.rotation * normal),
            points: reduce(&points, normal, self.tuning.slop).iter().map(point).collect(),
            friction: [material.static_friction as Real, material.dynamic_friction as Real],
            restitution: material.restitution as Real,
            friction_impulse: Vector::ZERO,
            twist_impulse: 0.0,
            made: (self.relative_pose(colliders[0], colliders[1]), normal),
        };
        manifold.inherit(earlier);
        Some(manifold)
    }
}

fn shape_reach(shape: &Convex, toward: Vector) -> Real {
    super::parry::shape::SupportMap::local_support_point(&shape.core, toward).dot(toward)
        + shape.rounding
}
