//! The scene's colliders as collision detection needs them: prepared once, and placed in each tick.

use std::sync::OnceLock;

use forge_geometry::{Aabb, Primitive};
use glam::{DAffine3, DVec3};

use super::body::Body;
use super::convex::Convex;
use super::math::{Pose, Real, Vector, pose, rotation_f64, vector, vector_f64};
use super::params::StepParams;
use crate::rigid::polyhedron::Polyhedron;
use crate::rigid::scene::{Geometry, Part, Scene};

/// The least distance at which a pair gets speculative contacts: 2 cm, as in Box2D 3.
const SPECULATIVE_SLOPS: Real = 4.0;
/// In metres. It keeps an endless plane's margin finite; any value past the size of a scene would do.
const MAX_SWEEP_RADIUS: f64 = 1e6;
/// A thin shape may sink by this share of the depth of its centre, and no less than this share of the usual slop.
/// By judgement: a coin of 2 mm sinks by a quarter of a millimetre.
const THIN_SLOP_SHARE: Real = 0.25;
const LEAST_SLOP_SHARE: Real = 0.02;
/// Of a round shape's radius, for the polyhedron that stands for it. By judgement.
const INSCRIBED_SAG: f64 = 0.01;

pub struct Colliders<'a> {
    pub scene: &'a Scene,
    pub parts: &'a [Part],
    /// For each part.
    pub shapes: Vec<PreparedShape>,
    /// For each body, its parts.
    pub of_body: Vec<Vec<usize>>,
    /// For each part, as it was last placed.
    reaches: Vec<Reach>,
}

pub struct PreparedShape {
    /// `None` for a mesh or a plane.
    pub convex: Option<Convex>,
    /// In the collider's own axes.
    pub bounds: Aabb,
    /// In its body's axes, unless it is at their origin.
    offset: Option<Pose>,
    /// The farthest that the body's turning moves its surface, per radian. A centred ball's is zero.
    pub sweep_radius: Real,
    /// A point well inside a convex shape, and its distance from the surface.
    pub centre: DVec3,
    depth: Real,
    /// A ball round the shape: its centre in the body's axes, and its radius.
    ball: (Vector, Real),
    inscribed: OnceLock<Polyhedron>,
}

impl<'a> Colliders<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let shapes = scene.parts.iter().map(PreparedShape::new).collect();
        Self {
            scene,
            parts: &scene.parts,
            shapes,
            of_body: scene.parts_by_body(),
            reaches: Vec::new(),
        }
    }

    /// Only the `moving` parts may have changed since the last call.
    pub fn placed_on<'t>(
        &'t mut self,
        moving: &[usize],
        bodies: &'t [Body],
        params: &'t StepParams,
    ) -> PlacedColliders<'t> {
        let Self { scene, parts, shapes, reaches, .. } = self;
        let reach = |part: usize| {
            let (body, shape) = (&bodies[parts[part].body], &shapes[part]);
            let (centre, radius) = shape.ball;
            Reach {
                centre: body.pose.transform_point(centre),
                radius,
                half_margin: half_margin(body, shape, params),
            }
        };
        if reaches.is_empty() {
            reaches.extend((0..parts.len()).map(reach));
        }
        moving.iter().for_each(|&part| reaches[part] = reach(part));
        PlacedColliders { scene, parts, shapes, bodies, params, reaches }
    }
}

impl PreparedShape {
    fn new(part: &Part) -> Self {
        let convex = match &part.geometry {
            Geometry::Primitive(primitive) => Some(Convex::of_primitive(primitive)),
            Geometry::Hull(hull) => Some(Convex::of_polyhedron(hull)),
            Geometry::Mesh(_) | Geometry::Plane { .. } => None,
        };
        let bounds = part.geometry.bounds();
        let rounding = convex.as_ref().map_or(0.0, |convex| f64::from(convex.rounding));
        let core_radius = (bounds.max.max(-bounds.min) - rounding).length();
        let sweep_radius = (part.position.length() + core_radius).min(MAX_SWEEP_RADIUS) as Real;
        let (centre, depth) = match &part.geometry {
            Geometry::Hull(hull) => (hull.centre(), hull.depth(hull.centre())),
            _ => (DVec3::ZERO, bounds.size().min_element() / 2.0),
        };
        let radius = match &part.geometry {
            Geometry::Hull(hull) => {
                hull.vertices.iter().map(|it| it.distance(centre)).fold(0.0, f64::max)
            }
            _ => (core_radius + rounding).min(MAX_SWEEP_RADIUS),
        };
        Self {
            ball: (vector(part.position + part.rotation * centre), radius as Real),
            convex,
            bounds,
            offset: Some(pose(part.position, part.rotation)).filter(|it| *it != Pose::IDENTITY),
            sweep_radius,
            centre,
            depth: depth as Real,
            inscribed: OnceLock::new(),
        }
    }

    /// A polyhedron just inside the shape, which is this primitive.
    pub fn inscribed(&self, primitive: &Primitive) -> &Polyhedron {
        let sag = INSCRIBED_SAG * primitive.half_extents().x;
        self.inscribed.get_or_init(|| Polyhedron::of(primitive.tessellate(sag).0))
    }
}

/// The colliders as they stand in one tick.
pub struct PlacedColliders<'a> {
    pub scene: &'a Scene,
    pub parts: &'a [Part],
    pub shapes: &'a [PreparedShape],
    bodies: &'a [Body],
    pub params: &'a StepParams,
    reaches: &'a [Reach],
}

/// A ball round a collider, in world space, and the collider's share of a pair's speculative margin.
#[derive(Clone, Copy)]
struct Reach {
    centre: Vector,
    radius: Real,
    half_margin: Real,
}

fn half_margin(body: &Body, shape: &PreparedShape, params: &StepParams) -> Real {
    if !params.settings.is_speculative {
        return 0.0;
    }
    let speed = body.linear.length() + body.angular.length() * shape.sweep_radius;
    SPECULATIVE_SLOPS / 2.0 * params.slop + speed * params.dt
}

impl PlacedColliders<'_> {
    pub fn body(&self, collider: usize) -> &Body {
        &self.bodies[self.parts[collider].body]
    }

    pub fn convex(&self, collider: usize) -> Option<&Convex> {
        self.shapes[collider].convex.as_ref()
    }

    /// In its body's axes.
    pub fn local_pose(&self, collider: usize) -> Pose {
        self.shapes[collider].offset.unwrap_or(Pose::IDENTITY)
    }

    pub fn world(&self, collider: usize) -> DAffine3 {
        let part = &self.parts[collider];
        let body = &self.body(collider).pose;
        let rotation = rotation_f64(body.rotation);
        let position = vector_f64(body.translation) + rotation * part.position;
        DAffine3::from_rotation_translation(rotation * part.rotation, position)
    }

    /// The second collider in the axes of the first.
    #[inline]
    pub fn relative_pose(&self, [first, second]: [usize; 2]) -> Pose {
        let bodies = self.body(first).pose.inv_mul(&self.body(second).pose);
        let in_first_body = self.shapes[second].offset.map_or(bodies, |offset| bodies * offset);
        self.shapes[first].offset.map_or(in_first_body, |offset| offset.inv_mul(&in_first_body))
    }

    /// The penetration that is left alone between two colliders: less than usual where a dynamic one is thin.
    pub fn slop(&self, colliders: [usize; 2]) -> Real {
        let usual = self.params.slop;
        let dynamic = colliders.into_iter().filter(|&it| self.body(it).is_dynamic());
        let own = dynamic.map(|it| THIN_SLOP_SHARE * self.shapes[it].depth);
        own.fold(usual, Real::min).max(LEAST_SLOP_SHARE * usual)
    }

    /// The gap under which a pair gets contacts: the least distance, and as far as each can move in a tick.
    /// With their relative speed in place of that sum, a stack that is dropped whole would fall.
    pub fn speculative_margin(&self, [first, second]: [usize; 2]) -> Real {
        self.reaches[first].half_margin + self.reaches[second].half_margin
    }

    /// Whether the balls round two colliders show that they are farther apart than that.
    #[inline]
    pub fn are_clear(&self, [first, second]: [usize; 2]) -> bool {
        let (first, second) = (&self.reaches[first], &self.reaches[second]);
        let reach = first.radius + first.half_margin + second.radius + second.half_margin;
        first.centre.distance_squared(second.centre) > reach * reach
    }

    /// In world space, grown by its whole margin against a collider that stands still.
    pub fn swept_bounds(&self, collider: usize) -> Aabb {
        let margin =
            self.reaches[collider].half_margin + SPECULATIVE_SLOPS / 2.0 * self.params.slop;
        self.shapes[collider].bounds.transformed(self.world(collider)).grown(margin.into())
    }
}
