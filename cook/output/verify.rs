//! Checks that the bytes that a cook wrote hold the shapes that it proved, before it reports success.
//!
//! Each shape was proven in memory, within a share of its tolerance. Export then moves scale into its
//! vertices and rounds them to f32. So the file is read back, and each collider compared with the proven
//! one, corner by corner in the world: no point of a shape moves farther than its corners do. Where that
//! takes more than the share that was kept, the written colliders are measured against the art afresh.

use forge_asset::additions::{NewBody, NewCollider};
use forge_asset::measure::{ArtView, Collision, Scope};
use forge_asset::{Asset, Collider, Piece, Shape, Target};
use forge_formats::{Files, Imported};
use forge_geometry::{Polytope, Primitive, greatest_stretch};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::goal::PROVEN_SHARE;
use crate::remark::{Miss, Remark, Shortfall};

/// What some colliders were proven to hold.
pub struct Promise<'a> {
    /// Their art: at least one piece.
    pub pieces: SmallVec<[&'a Piece; 1]>,
    /// In metres: the tolerance that was asked for, or else the error that the file records. It is `None`
    /// for an artist's colliders, and where the search fell short and has said so.
    pub tolerance: Option<f64>,
    /// The radius of the ball, and of what decides which hollows may be filled.
    pub ball: Option<f64>,
    pub reach: Option<f64>,
    /// Their place among all the colliders of the file, and their number.
    pub first: usize,
    pub count: usize,
}

/// What there is to say of each promise that the written colliders do not keep. `bytes` were written from
/// `bodies`, whose colliders are those of `promises`.
pub fn shortfalls(
    bytes: &[u8],
    files: &dyn Files,
    art: &Asset,
    bodies: &[NewBody],
    promises: &[Promise],
    target: Target,
) -> Result<Vec<Remark<Shortfall>>> {
    let read_back = Imported::from_gltf(bytes, files)?;
    let shapes = read_back.colliders.iter().chain(&read_back.triggers);
    let mut written: Vec<&Collider> = shapes.filter(|it| it.provenance.is_some()).collect();
    written.sort_by_key(|collider| collider.node);

    let made: Vec<&NewCollider> = bodies.iter().flat_map(|body| &body.colliders).collect();
    let mut rest = made.as_slice();
    let mut groups = Vec::new();
    let mut count = 0;
    for promise in promises {
        let own;
        (own, rest) = rest.split_at(promise.count);
        if !target.goes_by_prefixes() || !own.iter().any(|it| it.substance.is_trigger) {
            groups.push((promise, own, count));
            count += own.len();
        }
    }
    if count != written.len() {
        return Err(Error::CollidersLost { made: count, read_back: written.len() });
    }

    let shortfall = |&(promise, made, first): &(&Promise, &[&NewCollider], usize)| {
        let written = &written[first..][..made.len()];
        let shifts = made.iter().zip(written).map(|(made, written)| shift(made, written));
        let shift = shifts.fold(0.0, f64::max);
        let tolerance = promise.tolerance?;
        if shift <= (1.0 - PROVEN_SHARE) * tolerance {
            return None;
        }
        let error = measure(art, promise, tolerance, written).unwrap_or(tolerance + shift);
        let miss = Miss::of(error, tolerance)?;
        Some(Remark::on(art.label(promise.pieces[0].node), Shortfall::Rounding(miss)))
    };
    Ok(groups.par_iter().filter_map(shortfall).collect())
}

/// The farthest that a corner of the written collider is from where it was made.
fn shift(made: &NewCollider, written: &Collider) -> f64 {
    let before = corners(&made.shape, made.world);
    let after = corners(&written.shape, written.world);
    let is_same_kind =
        |a: &Shape, b: &Shape| a.name() == b.name() || (a.name() == "box" && b.name() == "hull");
    let to_nearest = |point: &DVec3, among: &[DVec3]| {
        among.iter().map(|other| other.distance(*point)).fold(f64::MAX, f64::min)
    };
    match &made.shape {
        _ if before.len() != after.len() || !is_same_kind(&made.shape, &written.shape) => f64::MAX,
        Shape::Mesh(_) => {
            before.iter().zip(&after).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
        }
        // A convex shape has few corners, in no set order.
        _ => {
            let lost = before.iter().map(|point| to_nearest(point, &after));
            lost.chain(after.iter().map(|point| to_nearest(point, &before))).fold(0.0, f64::max)
        }
    }
}

/// A sphere or a capsule may be turned about its axis, so it is fixed by the extremes of the balls at its ends. Any other primitive is
/// fixed by its kind and the corners of its box.
fn corners(shape: &Shape, world: DAffine3) -> Vec<DVec3> {
    let placed =
        |points: &[DVec3]| points.iter().map(|&point| world.transform_point3(point)).collect();
    match shape {
        Shape::Mesh(mesh) => placed(&mesh.vertices),
        Shape::Hull(hull) => placed(&hull.written.vertices),
        Shape::Primitive(round @ (Primitive::Sphere { .. } | Primitive::Capsule { .. })) => {
            let half = round.half_extents();
            let radius = half.x * greatest_stretch(world.matrix3);
            let ends =
                [-1.0, 1.0].map(|it| world.transform_point3(DVec3::Y * it * (half.y - half.x)));
            ends.into_iter().flat_map(|end| [end - radius, end + radius]).collect()
        }
        Shape::Primitive(_) | Shape::Plane { .. } => {
            placed(Polytope::from(shape.bounds()).corners())
        }
    }
}

/// The error of the written colliders.
fn measure(
    asset: &Asset,
    promise: &Promise,
    tolerance: f64,
    colliders: &[&Collider],
) -> Option<f64> {
    let Promise { ref pieces, ball, reach, .. } = *promise;
    let art = ArtView { ball, ..ArtView::new(asset, pieces) }.in_world();
    let collision = Collision::of(colliders.iter().map(|it| (&it.shape, it.world)), tolerance);
    Some(collision.error(&art, Scope { ball: reach, ..Scope::everywhere(tolerance) })?.bound)
}
