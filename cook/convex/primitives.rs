//! Boxes, spheres, capsules and cylinders round a hull.
//!
//! The least box has no closed form, so a few frames are tried: the mesh's own, that of its inertia, and those
//! flush with its largest faces. Round shapes are tried about each axis of the best of those.

use std::f64::consts::PI;

use forge_geometry::fitting::{Placed, bounds_in, enclosing_about_y, likely_frames, seen_in};
use forge_geometry::{
    Aabb, Mesh, Moments, Triangle, each_axis_up, nearest_on_segment, principal_axes,
};
use glam::{DMat3, DVec3};

use super::form::Solidity;
use super::hull::ConvexMesh;
use super::problem::Problem;

/// Such a box is tried while it has under this many times the volume of the tightest.
const LOOSEST_BOX: f64 = 2.0;
/// A round shape of more than this many times the hull's volume might fit, by being mostly buried, but would
/// say nothing of the part. A prism of six sides fills 0.83 of its cylinder.
const LOOSEST_ROUND: f64 = 1.2;
/// In finenesses: how far inside a sphere or a capsule the middle of a face may be, for that to stand for the art.
const ROUND_SAG: f64 = 0.8;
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

/// The tightest box first. Each round shape is there twice if it may be sunk into the hull by `inset`.
pub fn candidates(problem: &Problem, hull: &Mesh, solidity: Solidity, inset: f64) -> Vec<Placed> {
    let may_turn = problem.terms.may_turn;
    let Some((frame, bounds)) = tightest_frame(hull, solidity, may_turn) else { return Vec::new() };
    let mut found = vec![Placed::of_box(frame, bounds)];
    if matches!(solidity, Solidity::Primitives | Solidity::NoCylinders) {
        let is_taken =
            |it: &Placed| solidity == Solidity::Primitives || it.primitive.name() != "cylinder";
        found.extend(round_shapes(hull, may_turn, inset).into_iter().filter(is_taken));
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
            round.extend((inset > 0.0).then(|| (volume, Placed::new(sunk.1, frame, sunk.2))));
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

/// The box that the hull is, if boxes are preferred.
pub fn as_box(problem: &Problem, hull: &Mesh) -> Option<Placed> {
    let placed = tightest_box(hull, problem.terms.preferred, problem.terms.may_turn)?;
    let hull = ConvexMesh::new(hull.clone());
    rough_mesh(&placed)
        .vertices
        .iter()
        .all(|&corner| hull.distance_to(corner) <= problem.exact())
        .then_some(placed)
}

/// The sphere or the capsule that a solid's faces lie on, if those are preferred. Cylinders are not, since engines collide
/// them no faster than hulls, if at all.
pub fn as_round(
    problem: &Problem,
    faces: &[(Triangle, bool)],
    corners: &[DVec3],
) -> Option<Placed> {
    if !matches!(problem.terms.preferred, Solidity::Primitives | Solidity::NoCylinders)
        || corners.len() <= problem.terms.most_vertices
    {
        return None;
    }
    let spread = problem.terms.may_turn.then(|| principal_frame(faces));
    let frames = [DMat3::IDENTITY].into_iter().chain(spread).flat_map(each_axis_up);
    let around = |frame: DMat3| {
        let [sphere, capsule, _] = enclosing_about_y(&Vec::from_iter(seen_in(corners, frame)), 0.0);
        [sphere, capsule].map(|(_, primitive, centre)| Placed::new(primitive, frame, centre))
    };
    frames.flat_map(around).find(|placed| {
        let extents = placed.primitive.half_extents();
        let half = placed.rotation * DVec3::Y * (extents.y - extents.x);
        let sag = |at: DVec3| {
            extents.x
                - nearest_on_segment(placed.centre - half, placed.centre + half, at).distance(at)
        };
        faces.iter().all(|(face, _)| sag(face.centre()) <= ROUND_SAG * problem.fineness)
    })
}

fn principal_frame(faces: &[(Triangle, bool)]) -> DMat3 {
    let moments = Moments::of(faces.iter().map(|(face, _)| *face));
    principal_axes(moments.inertia_about(moments.centre())).1
}

/// Exact for a box, and within a fiftieth of the radius of a round shape.
pub fn rough_mesh(placed: &Placed) -> Mesh {
    placed.tessellate(0.02 * placed.primitive.half_extents().x).0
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
        Solidity::Boxes | Solidity::NoCylinders | Solidity::Primitives if may_turn => {}
        _ => return vec![DMat3::IDENTITY],
    }
    likely_frames(hull)
}
