//! Contact manifolds: the points at which two colliders touch along one normal, and the impulses that
//! they carry from tick to tick for warm starting.
//!
//! Points are matched between ticks by nearness and not by feature IDs, as those would change whenever a
//! shape slid from one triangle to the next.

use smallvec::SmallVec;

use super::body::Body;
use super::clip::{ContactPoint, ContactPoints};
use super::math::{Pose, Real, Vector};
use crate::rigid::scene::Scene;

/// Enough to hold a face against tipping in any direction.
pub const MAX_POINTS: usize = 4;
/// Impulses are inherited if the normal has turned by less than this cosine, about 18°. By judgement: it
/// trades a cold start against a push in a stale direction.
const INHERIT_COSINE: Real = 0.95;
/// Points that are nearer to each other are one. By judgement: 0.5 mm.
const DUPLICATE_SLOPS: Real = 0.1;
/// Points that are equally deep are ranked along this direction, so that a corner of their outline wins.
/// It is arbitrary, but along no axis or diagonal, and shifts a depth by 0.05 mm at the most.
const TIE_BREAK_DIRECTION: Vector = Vector::new(0.83, 0.47, 0.29);
const TIE_BREAK_SLOPS: Real = 0.01;

#[derive(Clone)]
pub struct Manifold {
    /// The first is on a dynamic body.
    pub colliders: [usize; 2],
    pub bodies: [usize; 2],
    /// In world space, from the first to the second.
    pub normal: Vector,
    pub points: SmallVec<[ManifoldPoint; MAX_POINTS]>,
    pub friction: Friction,
    pub restitution: Real,
    /// The penetration that is left alone.
    pub slop: Real,
    /// On the second body, in world space.
    pub friction_impulse: Vector,
    pub twist_impulse: Real,
    /// The second collider and the normal, in the first collider's axes when the points were made.
    pub relative_pose: Pose,
    pub local_normal: Vector,
}

/// The static and the dynamic coefficient.
#[derive(Clone, Copy, PartialEq)]
pub struct Friction {
    pub sticking: Real,
    pub sliding: Real,
}

#[derive(Clone, Copy)]
pub struct ManifoldPoint {
    /// On each surface, in its body's axes.
    pub anchors: [Vector; 2],
    /// Along the normal.
    pub impulse: Real,
    /// The speed at which the bodies are to part here, after landing in the tick before.
    pub rebound: Real,
}

/// What a tick's solve has given a manifold.
pub struct Impulses {
    pub friction: Vector,
    pub twist: Real,
    pub normals: [Real; MAX_POINTS],
    /// For each point, the speed at which it is to rebound if the manifold has landed.
    pub rebounds: [Real; MAX_POINTS],
}

/// A manifold in an island.
pub struct Contact<'a> {
    /// Indices into the island's bodies.
    pub bodies: [usize; 2],
    pub manifold: &'a mut Manifold,
}

impl ManifoldPoint {
    /// From each centre of mass, in world space.
    #[inline(always)]
    pub fn arms(&self, [first, second]: [&Body; 2]) -> [Vector; 2] {
        [first.pose.rotation * self.anchors[0], second.pose.rotation * self.anchors[1]]
    }
}

/// Differences come first, so that it keeps its digits far from the origin.
#[inline(always)]
pub fn separation([first, second]: [&Body; 2], arms: [Vector; 2], normal: Vector) -> Real {
    ((second.pose.translation - first.pose.translation) + (arms[1] - arms[0])).dot(normal)
}

impl Manifold {
    #[inline]
    pub fn keep(&mut self, impulses: &Impulses) {
        self.friction_impulse = impulses.friction;
        self.twist_impulse = impulses.twist;
        let has_landed = impulses.normals.iter().any(|&impulse| impulse > 0.0);
        for (index, point) in self.points.iter_mut().enumerate() {
            point.impulse = impulses.normals[index];
            point.rebound = if has_landed { impulses.rebounds[index] } else { 0.0 };
        }
    }
    /// Each old impulse goes to the nearest point, so that the load as a whole is kept. `previous` holds
    /// last tick's manifolds of the same first collider.
    pub fn inherit_impulses(&mut self, previous: &[Self]) {
        let Some(old) = self.predecessor(previous) else { return };
        self.friction_impulse = old.friction_impulse;
        self.twist_impulse = old.twist_impulse;
        for from in &old.points {
            let distance =
                |point: &ManifoldPoint| point.anchors[0].distance_squared(from.anchors[0]);
            let nearest = self.points.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            if let Some(to) = nearest {
                to.impulse += from.impulse;
                to.rebound = to.rebound.max(from.rebound);
            }
        }
    }

    /// The one on the same surface whose normal is most like this one's. Static colliders with the same
    /// friction count as one surface.
    fn predecessor<'a>(&self, previous: &'a [Self]) -> Option<&'a Self> {
        let is_ground = |it: &Self| it.bodies[1] == Scene::GROUND && it.friction == self.friction;
        let is_same_surface =
            |old: &&Self| old.colliders == self.colliders || (is_ground(old) && is_ground(self));
        let cosine = |old: &Self| old.normal.dot(self.normal);
        let best =
            previous.iter().filter(is_same_surface).max_by(|a, b| cosine(a).total_cmp(&cosine(b)));
        best.filter(|old| cosine(old) > INHERIT_COSINE)
    }
}

/// Manifold reduction: at most [`MAX_POINTS`] distinct points that keep the depth and most of the area.
pub fn reduce(points: &ContactPoints, normal: Vector, slop: Real) -> ContactPoints {
    let chosen =
        if points.len() > MAX_POINTS { &extremes(points, normal, slop)[..] } else { &points[..] };
    let mut kept = ContactPoints::new();
    for point in chosen {
        if kept.iter().all(|it| it.position.distance(point.position) > DUPLICATE_SLOPS * slop) {
            kept.push(*point);
        }
    }
    kept
}

/// The deepest, the one farthest from it, and the farthest to either side of those two.
fn extremes(points: &ContactPoints, normal: Vector, slop: Real) -> [ContactPoint; MAX_POINTS] {
    let best = |score: &dyn Fn(&ContactPoint) -> Real| {
        points.iter().copied().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default()
    };
    let extent = points.iter().map(|point| point.position.length()).fold(slop, Real::max);
    let slant = TIE_BREAK_DIRECTION * (TIE_BREAK_SLOPS * slop / extent);
    let deepest = best(&|point| point.position.dot(slant) - point.gap);
    let farthest = best(&|point| point.position.distance_squared(deepest.position));
    let across = (farthest.position - deepest.position).cross(normal);
    let left = best(&|point| point.position.dot(across));
    let right = best(&|point| -point.position.dot(across));
    [deepest, farthest, left, right]
}
