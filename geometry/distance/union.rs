//! The volume, centre and inertia of a union of watertight shells.
//!
//! By the divergence theorem each is a sum over the union's boundary. A face of a shell is cut wherever
//! another crosses it, and each part counts by how much the solid ends there: wholly, not at all, or by a
//! share where faces lie on each other.

use glam::DVec3;
use rayon::prelude::*;

use super::exposure::Exposure;
use crate::{Moments, Plane, Polygon, Surface, Triangle};

/// In diagonals: the step off a face, which is a few roundings of f32.
const STEP_SHARE: f64 = 3e-7;
/// Within this share of the plain sum, nothing overlaps, and the plain sum is the more exact.
const NO_OVERLAP: f64 = 1e-4;
/// A face is cut at most this often, which is far more than art needs.
const MOST_CUTS: usize = 10_000;

pub fn union_moments(shells: &Surface) -> Moments {
    let step = STEP_SHARE * shells.bounds().diagonal();
    let layers = Exposure::new(step).without_buried(shells);
    let of_face = |face: &Triangle| {
        let normal = face.normal();
        let mut pending = vec![Polygon::from(*face)];
        let mut cuts = 0..if may_be_crossed(face, shells, step) { MOST_CUTS } else { 0 };
        let mut parts = Vec::new();
        while let Some(part) = pending.pop() {
            match cuts.next().and_then(|_| layers.border_in(&part, normal)) {
                Some(border) => pending
                    .extend(part.split(&border).into_iter().filter(|it| it.corners.len() >= 3)),
                None => parts.push(part),
            }
        }
        let weighted = |part: &Polygon| {
            let share = share_of_boundary(shells, part.centre(), normal * step);
            part.triangles().map(Moments::of_cone).sum::<Moments>() * share
        };
        parts.iter().map(weighted).sum::<Moments>()
    };
    let of_each: Vec<Moments> =
        shells.triangles().par_iter().with_min_len(256).map(of_face).collect();
    let union: Moments = of_each.into_iter().sum();
    let plain: Moments = shells.triangles().iter().copied().map(Moments::of_cone).sum();
    if (union.volume / plain.volume - 1.0).abs() < NO_OVERLAP { plain } else { union }
}

/// Whether the plane of another face divides it, and that face passes through its own plane or stands on it. Most of its
/// neighbours only touch that at a corner.
fn may_be_crossed(face: &Triangle, shells: &Surface, step: f64) -> bool {
    let (plane, gap) = (face.plane(), 2.0 * step);
    let divides = |plane: &Plane, corners: &[DVec3], margin: f64| {
        let (low, high) = plane.span(corners);
        low < -margin && high > margin
    };
    shells.slots_in(face.bounds().grown(gap)).map(|slot| &shells.triangles()[slot]).any(|other| {
        let stands_on =
            || other.0.iter().filter(|&&corner| plane.height(corner).abs() <= gap).count() > 1;
        (divides(&plane, &other.0, gap) || stands_on())
            && divides(&other.plane(), &face.0, step / 8.0)
    })
}

/// The jump in solidity across the face, shared among the faces that make the jump in winding number.
fn share_of_boundary(shells: &Surface, point: DVec3, step: DVec3) -> f64 {
    let behind = shells.crossings(point - step);
    let before = shells.crossings(point + step);
    match behind - before {
        0 => 0.0,
        faces => f64::from(i32::from(behind > 0) - i32::from(before > 0)) / f64::from(faces),
    }
}
