//! The points at which two colliders touch along one normal, and the impulses that they carry from tick
//! to tick.

use smallvec::SmallVec;

use super::body::Body;
use super::touch::Points;
use super::{Pose, Real, Vector};
use crate::rigid::Scene;

#[derive(Clone)]
pub struct Manifold {
    /// The first is on a dynamic body.
    pub colliders: [usize; 2],
    pub bodies: [usize; 2],
    /// In world space, from the first to the second.
    pub normal: Vector,
    pub points: SmallVec<[Point; 4]>,
    /// Static, then dynamic.
    pub friction: [Real; 2],
    pub restitution: Real,
    /// On the second body, in world space.
    pub friction_impulse: Vector,
    pub twist_impulse: Real,
    /// In the first collider's axes when the points were made: the second collider, and the normal.
    pub made: (Pose, Vector),
}

#[derive(Clone, Copy)]
pub struct Point {
    /// On each surface, in its body's axes.
    pub anchors: [Vector; 2],
    pub impulse: Real,
    /// The speed at which the bodies are to part here, after landing in the tick before.
    pub rebound: Real,
}

impl Point {
    /// From each centre of mass, in world space.
    pub fn arms(&self, [first, second]: [&Body; 2]) -> [Vector; 2] {
        [first.pose.rotation * self.anchors[0], second.pose.rotation * self.anchors[1]]
    }
}

/// Differences come first, so that it keeps its digits far from the origin.
pub fn separation([first, second]: [&Body; 2], arms: [Vector; 2], normal: Vector) -> Real {
    ((second.pose.translation - first.pose.translation) + (arms[1] - arms[0])).dot(normal)
}

impl Manifold {
    /// Takes over the impulses of the earlier manifold whose normal is most like this one's. Each goes to
    /// the nearest point, so that the load as a whole is kept.
    pub fn inherit(&mut self, earlier: &[Self]) {
        let likeness = |old: &&Self| old.normal.dot(self.normal);
        let is_ground =
            |old: &Self| old.bodies[1] == Scene::GROUND && old.friction == self.friction;
        let is_same =
            |old: &&Self| old.colliders == self.colliders || (is_ground(old) && is_ground(self));
        let same_pair = earlier.iter().filter(is_same);
        let Some(old) = same_pair
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
            .filter(|old| likeness(old) > 0.95)
        else {
            return;
        };
        (self.friction_impulse, self.twist_impulse) = (old.friction_impulse, old.twist_impulse);
        for from in &old.points {
            let distance = |point: &Point| point.anchors[0].distance_squared(from.anchors[0]);
            if let Some(to) =
                self.points.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)))
            {
                (to.impulse, to.rebound) =
                    (to.impulse + from.impulse, to.rebound.max(from.rebound));
            }
        }
    }
}

/// At most four: the deepest, the one farthest from it, and the farthest to either side of those.
pub fn reduce(points: &Points, normal: Vector, slop: Real) -> Points {
    let best = |score: &dyn Fn(&(Vector, Real)) -> Real| {
        points.iter().copied().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default()
    };
    // Among points that are equally deep, a corner of the outline.
    let extent = points.iter().map(|(point, _)| point.length()).fold(slop, Real::max);
    let slant = Vector::new(0.83, 0.47, 0.29) * (0.01 * slop / extent);
    let first = best(&|(point, gap)| point.dot(slant) - gap);
    let second = best(&|(point, _)| point.distance_squared(first.0));
    let across = (second.0 - first.0).cross(normal);
    let chosen = [
        first,
        second,
        best(&|(point, _)| point.dot(across)),
        best(&|(point, _)| -point.dot(across)),
    ];
    let mut kept = Points::new();
    for point in if points.len() > 4 { &chosen[..] } else { &points[..] } {
        if kept.iter().all(|(other, _)| other.distance(point.0) > 0.1 * slop) {
            kept.push(*point);
        }
    }
    kept
}
