//! Boxes, spheres, capsules and cylinders round a hull.
//!
//! The least box has no closed form, so a few frames are tried: the mesh's own, that of its inertia, and those
//! flush with its largest faces. Round shapes are tried about each axis of the best of those.

use std::f64::consts::PI;

use forge_asset::Shape;
use forge_geometry::fitting::{Placed, bounds_in, enclosing_about_y, likely_frames, seen_in};
use forge_geometry::{Aabb, Mesh, Primitive, each_axis_up};
use glam::DMat3;

use super::form::{Form, Solidity};
use super::gauge::Gauge;
use super::hull::ConvexMesh;
use super::problem::Problem;

/// Such a box is tried while it has under this many times the volume of the tightest.
const LOOSEST_BOX: f64 = 2.0;
/// A round shape of more than this many times the hull's volume might fit, by being mostly buried, but would
/// say nothing of the part. A prism of six sides fills 0.83 of its cylinder.
const LOOSEST_ROUND: f64 = 1.2;
/// Fewer corners than that prism has make nothing round.
const FEWEST_ROUND_CORNERS: usize = 12;

/// `None` if parts are not primitives.
pub fn tightest_box(hull: &Mesh, solidity: Solidity, may_turn: bool) -> Option<Placed> {
    tightest_frame(hull, solidity, may_turn).map(|(frame, bounds)| Placed::of_box(frame, bounds))
}

/// That box's frame, and its bounds in that.
fn tightest_frame(hull: &Mesh, solidity: Solidity, may_turn: bool) -> Option<(DMat3, Aabb)> {
    let boxes = frames(hull, solidity, may_turn)
        .into_iter()
        .map(|frame| (frame, bounds_in(&hull.vertices, frame)));
    let volume = |(_, bounds): &(DMat3, Aabb)| bounds.size().element_product();
    // The earlier of two frames keeps its place unless the other is clearly better.
    boxes.reduce(|a, b| if volume(&b) < 0.9999 * volume(&a) { b } else { a })
}

/// The tightest box first. No art of the part is more than `tolerance` outside any of them.
pub fn candidates(
    problem: &Problem,
    hull: &Mesh,
    solidity: Solidity,
    tolerance: f64,
) -> Vec<Placed> {
    let may_turn = problem.terms.may_turn;
    let Some((frame, bounds)) = tightest_frame(hull, solidity, may_turn) else { return Vec::new() };
    let spare = (tolerance - problem.skin.error).max(tolerance / 2.0);
    let inset = if problem.terms.encloses { 0.0 } else { 0.9 * spare };
    let mut found = vec![Placed::of_box(frame, bounds)];
    if solidity == Solidity::Primitives {
        found.extend(round_shapes(hull, may_turn, inset));
    }
    found.extend(flush_boxes(hull, solidity, may_turn, frame, bounds));
    found
}

/// The two least spheres, capsules and cylinders, in that order. Each is round the hull or sunk into it by
/// `inset`.
fn round_shapes(hull: &Mesh, may_turn: bool, inset: f64) -> Vec<Placed> {
    let tightest = (hull.vertices.len() >= FEWEST_ROUND_CORNERS)
        .then(|| tightest_frame(hull, Solidity::Primitives, may_turn));
    let Some((frame, bounds)) = tightest.flatten() else { return Vec::new() };
    let mut round: Vec<(f64, Placed)> = Vec::new();
    let likely = frames(hull, Solidity::Primitives, may_turn).into_iter().take(2).chain([frame]);
    for frame in likely.flat_map(each_axis_up) {
        let points = Vec::from_iter(seen_in(&hull.vertices, frame));
        for (tight, sunk) in
            enclosing_about_y(&points, 0.0).into_iter().zip(enclosing_about_y(&points, inset))
        {
            let (volume, shape, centre) = tight;
            round.push((volume, Placed::new(shape, frame, centre)));
            round.push((volume, Placed::new(sunk.1, frame, sunk.2)));
        }
    }
    let most = bounds.size().element_product().min(LOOSEST_ROUND * hull.volume());
    round.retain(|(volume, ..)| PI * volume < most);
    round.sort_by(|a, b| a.0.total_cmp(&b.0));
    let least =
        |name: &'static str| round.iter().filter(move |it| it.1.primitive.name() == name).take(2);
    let found = ["sphere", "capsule", "cylinder"].into_iter().flat_map(least);
    found.map(|&(_, placed)| placed).collect()
}

/// The boxes, spheres and capsules that could stand in for a hull whose error is `limit`, with their sampled
/// errors. Cylinders cannot, since engines collide them no faster than hulls, if at all.
pub fn stand_ins(problem: &Problem, hull: &Mesh, limit: f64) -> Vec<(Placed, f64)> {
    let terms = &problem.terms;
    let mut shapes = Vec::from_iter(tightest_box(hull, terms.preferred, terms.may_turn));
    if terms.preferred == Solidity::Primitives {
        let round = round_shapes(hull, terms.may_turn, 0.0).into_iter().step_by(2);
        shapes.extend(round.filter(|it| !matches!(it.primitive, Primitive::Cylinder { .. })));
    }
    let is_enclosing_dense = terms.encloses && problem.skin.is_simplified;
    let judged = |placed: Placed| {
        let is_box = matches!(placed.primitive, Primitive::Box { .. });
        // A ball that stands for a faceted one dips under it by no more than its error.
        let stands = problem.grounds.iter().all(|ground| {
            let dip = ground.plane.span(&hull.vertices).0.min(0.0) + ground.plane.offset
                - placed.bottom(ground.plane.normal);
            dip <= if is_box { ground.band } else { limit }
        });
        let rough = ConvexMesh::new(placed.tessellate(f64::MAX).0);
        if !stands || is_enclosing_dense || sampled_depth(problem, &rough, limit) > limit {
            return None;
        }
        let radius = placed.primitive.half_extents().x;
        let fine = ConvexMesh::new(placed.tessellate(0.004 * radius).0);
        let error = sampled_depth(problem, &fine, limit);
        (error <= limit).then_some((placed, error))
    };
    shapes.into_iter().filter_map(judged).collect()
}

/// The error of a sphere or a capsule round the hull, if one may stand in and has less than `limit`.
pub fn error_as_round(problem: &Problem, hull: &Mesh, limit: f64) -> Option<f64> {
    if problem.terms.preferred != Solidity::Primitives {
        return None;
    }
    let round = stand_ins(problem, hull, limit).into_iter();
    let errors = round.filter(|(placed, _)| !matches!(placed.primitive, Primitive::Box { .. }));
    errors.map(|(_, error)| error).reduce(f64::min)
}

/// Of the deepest air that is found in a shape. Past `cutoff` it is only known to be that much.
pub fn sampled_depth(problem: &Problem, shape: &ConvexMesh, cutoff: f64) -> f64 {
    let mut gauge = Gauge::of_depths(problem, shape, problem.negligible);
    gauge.keep_worst_only();
    gauge.sample_vertices();
    gauge.follow_spokes(cutoff);
    gauge.sweep(problem.diagonal, cutoff);
    if gauge.worst() <= cutoff {
        gauge.climb(2);
    }
    gauge.worst()
}

/// For each of the largest faces, the tightest box that lies flush with it. A part of a slanted wall is
/// often held by no other: the rest of that box may sink into the solid.
fn flush_boxes(
    hull: &Mesh,
    solidity: Solidity,
    may_turn: bool,
    tightest: DMat3,
    least: Aabb,
) -> Vec<Placed> {
    let volume = |bounds: &Aabb| bounds.size().element_product();
    let mut taken = vec![tightest.x_axis, tightest.y_axis, tightest.z_axis];
    let mut boxes = Vec::new();
    for of_face in frames(hull, solidity, may_turn).get(2..).unwrap_or_default().chunks(3) {
        let normal = of_face[0].y_axis;
        let around = of_face.iter().map(|&frame| (frame, bounds_in(&hull.vertices, frame)));
        if taken.iter().all(|known| known.dot(normal).abs() < 0.9999)
            && let Some((frame, bounds)) =
                around.min_by(|a, b| volume(&a.1).total_cmp(&volume(&b.1)))
            && volume(&bounds) < LOOSEST_BOX * volume(&least)
        {
            taken.push(normal);
            boxes.push(Placed::of_box(frame, bounds));
        }
    }
    boxes
}

/// Those that the shapes may lie in.
fn frames(hull: &Mesh, solidity: Solidity, may_turn: bool) -> Vec<DMat3> {
    match solidity {
        Solidity::Hulls => return Vec::new(),
        Solidity::Boxes | Solidity::Primitives if may_turn => {}
        _ => return vec![DMat3::IDENTITY],
    }
    likely_frames(hull)
}

pub fn form_of(Placed { primitive, rotation, centre }: Placed, is_thickened: bool) -> Form {
    Form { shape: Shape::Primitive(primitive), rotation, centre, is_thickened }
}
