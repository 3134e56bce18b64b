//! Boxes, spheres, capsules and cylinders round a hull.
//!
//! The least box has no closed form, so a few frames are tried: the mesh's own, that of its inertia, and those
//! flush with its largest faces. Round shapes are tried about each axis of the best of those.

use std::f64::consts::PI;

use forge_asset::Shape;
use forge_geometry::{Aabb, Mesh, Moments, Primitive, Triangle, each_axis_up, principal_axes};
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3Swizzles};

use super::form::{Form, Solidity};
use super::gauge::Gauge;
use super::hull::ConvexMesh;
use super::problem::Problem;

/// Boxes are tried flush with this many of the largest faces: three sides of a box, as triangles.
const FACES: usize = 6;
/// Such a box is tried while it has under this many times the volume of the tightest.
const LOOSEST_BOX: f64 = 2.0;
/// A round shape of more than this many times the hull's volume might fit, by being mostly buried, but would
/// say nothing of the part. A prism of six sides fills 0.83 of its cylinder.
const LOOSEST_ROUND: f64 = 1.2;
/// Fewer corners than that prism has make nothing round.
const FEWEST_ROUND_CORNERS: usize = 12;

#[derive(Clone, Copy)]
pub struct Placed {
    primitive: Primitive,
    rotation: DQuat,
    centre: DVec3,
}

impl Placed {
    fn new(primitive: Primitive, frame: DMat3, centre: DVec3) -> Self {
        Self { primitive, rotation: DQuat::from_mat3(&frame), centre: frame * centre }
    }

    fn of_box(frame: DMat3, bounds: Aabb) -> Self {
        Self::new(Primitive::Box { size: bounds.size() }, frame, bounds.centre())
    }

    /// Of its box.
    pub fn volume(&self) -> f64 {
        8.0 * self.primitive.half_extents().element_product()
    }

    /// See [`Primitive::tessellate`].
    pub fn tessellate(&self, wanted: f64) -> (Mesh, f64) {
        let (mesh, sag) = self.primitive.tessellate(wanted);
        (mesh.transformed(DAffine3::from_rotation_translation(self.rotation, self.centre)), sag)
    }

    pub fn into_form(self, is_thickened: bool) -> Form {
        let Self { primitive, rotation, centre } = self;
        Form { shape: Shape::Primitive(primitive), rotation, centre, is_thickened }
    }

    /// The least height of the shape along `up`.
    fn bottom(&self, up: DVec3) -> f64 {
        let local = (self.rotation.inverse() * up).abs();
        let reach = match self.primitive {
            Primitive::Box { size } => local.dot(size) / 2.0,
            Primitive::Sphere { radius } => radius,
            Primitive::Capsule { height, radius_top, .. } => local.y * height / 2.0 + radius_top,
            Primitive::Cylinder { height, radius_top, .. } => {
                local.y * height / 2.0 + local.xz().length() * radius_top
            }
        };
        self.centre.dot(up) - reach
    }
}

/// `None` if parts are not primitives.
pub fn tightest_box(hull: &Mesh, solidity: Solidity, may_turn: bool) -> Option<Placed> {
    tightest_frame(hull, solidity, may_turn).map(|(frame, bounds)| Placed::of_box(frame, bounds))
}

/// That box's frame, and its bounds in that.
fn tightest_frame(hull: &Mesh, solidity: Solidity, may_turn: bool) -> Option<(DMat3, Aabb)> {
    let boxes = frames(hull, solidity, may_turn)
        .into_iter()
        .map(|frame| (frame, Aabb::around(seen_in(hull, frame))));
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
        let points = Vec::from_iter(seen_in(hull, frame));
        for (tight, sunk) in about_y(&points, 0.0).into_iter().zip(about_y(&points, inset)) {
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
        let around = of_face.iter().map(|&frame| (frame, Aabb::around(seen_in(hull, frame))));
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

fn seen_in(hull: &Mesh, frame: DMat3) -> impl Iterator<Item = DVec3> {
    hull.vertices.iter().map(move |&point| frame.transpose() * point)
}

/// The mesh's own axes, its axes of inertia, and those of its largest faces and their edges.
fn frames(hull: &Mesh, solidity: Solidity, may_turn: bool) -> Vec<DMat3> {
    match solidity {
        Solidity::Hulls => return Vec::new(),
        Solidity::Boxes | Solidity::Primitives if may_turn => {}
        _ => return vec![DMat3::IDENTITY],
    }
    let moments = Moments::of(hull.triangles());
    let mut frames =
        vec![DMat3::IDENTITY, principal_axes(moments.inertia_about(moments.centre())).1];
    let mut faces: Vec<Triangle> = hull.triangles().collect();
    faces.sort_by(|a, b| b.area().total_cmp(&a.area()));
    for face in faces.iter().take(FACES) {
        frames.extend(face.edges().map(|[from, to]| {
            let along = (to - from).normalize();
            DMat3::from_cols(along, face.normal(), along.cross(face.normal()))
        }));
    }
    frames.iter_mut().filter(|frame| !frame.is_finite()).for_each(|frame| *frame = DMat3::IDENTITY);
    frames
}

/// Each with its volume over π and its centre, and sunk `inset` into the points.
fn about_y(points: &[DVec3], inset: f64) -> [(f64, Primitive, DVec3); 3] {
    let bounds = Aabb::around(points.iter().copied());
    let (centre, length) = (bounds.centre(), bounds.size().y);
    let most = |of: &dyn Fn(DVec3) -> f64| {
        points.iter().map(|&point| of(point - centre)).fold(0.0, f64::max)
    };
    let sunk = |radius: f64| (radius - inset).max(radius / 2.0);
    let ball = sunk(most(&DVec3::length));
    let radius = most(&|point| point.xz().length());
    // The caps reach the ends, and then the radius grows until the shoulders are in.
    let half = (length / 2.0 - radius).max(1e-3 * radius);
    let rounded = sunk(most(&|point| point.distance(DVec3::Y * point.y.clamp(-half, half))));
    let capsule =
        Primitive::Capsule { height: 2.0 * half, radius_bottom: rounded, radius_top: rounded };
    let radius = sunk(radius);
    let cylinder =
        Primitive::Cylinder { height: length, radius_bottom: radius, radius_top: radius };
    [
        (4.0 / 3.0 * ball.powi(3), Primitive::Sphere { radius: ball }, centre),
        (rounded * rounded * (2.0 * half + 4.0 / 3.0 * rounded), capsule, centre),
        (radius * radius * length, cylinder, centre),
    ]
}
