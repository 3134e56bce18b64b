//! The scene's colliders as collision detection needs them: prepared once, and placed in each tick.

use std::sync::OnceLock;

use forge_geometry::{Aabb, Primitive};
use glam::{DAffine3, DVec3};

use super::body::Body;
use super::convex::Convex;
use super::math::{Pose, Real, pose, rotation_f64, vector_f64};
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
    inscribed: OnceLock<Polyhedron>,
}

impl<'a> Colliders<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let shapes = scene.parts.iter().map(PreparedShape::new).collect();
        Self { scene, parts: &scene.parts, shapes, of_body: scene.parts_by_body() }
    }

    pub fn placed_on<'t>(
        &'t self,
        bodies: &'t [Body],
        params: &'t StepParams,
    ) -> PlacedColliders<'t> {
        PlacedColliders {
            scene: self.scene,
            parts: self.parts,
            shapes: &self.shapes,
            bodies,
            params,
        }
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
        Self {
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
        self.half_margin(first) + self.half_margin(second)
    }

    fn half_margin(&self, collider: usize) -> Real {
        let StepParams { dt, slop, settings, .. } = self.params;
        if !settings.is_speculative {
            return 0.0;
        }
        let body = self.body(collider);
        let speed =
            body.linear.length() + body.angular.length() * self.shapes[collider].sweep_radius;
        SPECULATIVE_SLOPS / 2.0 * slop + speed * dt
    }

    /// In world space, grown by its whole margin against a collider that stands still.
    pub fn swept_bounds(&self, collider: usize) -> Aabb {
        let margin = self.half_margin(collider) + SPECULATIVE_SLOPS / 2.0 * self.params.slop;
        self.shapes[collider].bounds.transformed(self.world(collider)).grown(margin.into())
    }
}
