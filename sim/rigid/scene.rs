//! What the engine starts from, in f64 and without scale.

use std::sync::Arc;

use forge_asset::Shape;
use forge_asset::physics::{BodyKind, Filter, Material};
use forge_geometry::{Aabb, Mesh, Primitive, Surface, convex_hull};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use rustc_hash::FxHashSet;

use super::animated::AnimatedBody;
use super::joint::Joint;
use super::polyhedron::Polyhedron;
use super::world::State;

/// A round shape that is stretched becomes a hull which is this share of its size from it. By judgement:
/// it is under the slop for a shape of up to 5 m, and trades that against the cost of a support point.
const STRETCHED_SAG: f64 = 0.002;
/// In metres: the half extent of a plane's box. It is past any scene, and finite so that it can be moved.
const ENDLESS: f64 = 1e30;

#[derive(Clone)]
pub struct Scene {
    /// The first is the ground: all that is static.
    pub bodies: Vec<BodySpec>,
    pub(super) parts: Vec<Part>,
    pub(super) joints: Vec<Joint>,
    /// Each body with each part that it passes through, since a joint is between them.
    pub(super) joined: FxHashSet<(usize, usize)>,
    pub(super) animated: Vec<AnimatedBody>,
}

#[derive(Clone, Debug)]
pub struct BodySpec {
    pub kind: BodyKind,
    pub start: State,
    pub inverse_mass: f64,
    /// In the body's axes.
    pub inverse_inertia: DMat3,
    pub gravity_factor: f64,
}

/// A collider, placed on its body about the centre of mass.
#[derive(Clone)]
pub(super) struct Part {
    pub body: usize,
    pub position: DVec3,
    pub rotation: DQuat,
    pub geometry: Geometry,
    pub material: Material,
    pub filter: Option<Arc<Filter>>,
}

#[derive(Clone)]
pub(super) enum Geometry {
    Primitive(Primitive),
    Hull(Arc<Polyhedron>),
    Mesh(Arc<Surface>),
    /// Through the origin, facing +Y.
    Plane {
        double_sided: bool,
    },
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            bodies: vec![BodySpec::driven(BodyKind::Static, State::default())],
            parts: Vec::new(),
            joints: Vec::new(),
            joined: FxHashSet::default(),
            animated: Vec::new(),
        }
    }
}

impl BodySpec {
    /// A body that contacts do not move.
    pub fn driven(kind: BodyKind, start: State) -> Self {
        Self { kind, start, inverse_mass: 0.0, inverse_inertia: DMat3::ZERO, gravity_factor: 0.0 }
    }

    /// `inertia` is for 1 kg.
    pub fn dynamic(start: State, mass: f64, inertia: DMat3) -> Self {
        let inverse_mass = 1.0 / mass;
        let inverse_inertia = inertia.inverse() / mass;
        Self { kind: BodyKind::Dynamic, start, inverse_mass, inverse_inertia, gravity_factor: 1.0 }
    }
}

impl Scene {
    pub const GROUND: usize = 0;

    /// `world` is where the shape is at the start. A mesh on a dynamic body becomes its hull.
    pub fn add_collider(
        &mut self,
        body: usize,
        shape: &Shape,
        world: DAffine3,
        material: Material,
        filter: Option<Arc<Filter>>,
    ) {
        let BodySpec { start, kind, .. } = &self.bodies[body];
        let local =
            DAffine3::from_rotation_translation(start.rotation, start.position).inverse() * world;
        let (geometry, rotation) = geometry(shape, local.matrix3, *kind == BodyKind::Dynamic);
        self.parts.push(Part {
            body,
            position: local.translation,
            rotation,
            geometry,
            material,
            filter,
        });
    }

    pub(super) fn parts_by_body(&self) -> Vec<Vec<usize>> {
        let mut parts = vec![Vec::new(); self.bodies.len()];
        self.parts.iter().enumerate().for_each(|(index, part)| parts[part.body].push(index));
        parts
    }

    pub(super) fn may_collide(&self, colliders: [usize; 2]) -> bool {
        let parts = colliders.map(|collider| &self.parts[collider]);
        parts[0].body != parts[1].body
            && !self.joined.contains(&(parts[0].body, colliders[1]))
            && Filter::allow(parts.map(|part| part.filter.as_deref()))
    }

    /// Static triangles in world space.
    pub fn add_surface(&mut self, surface: Arc<Surface>) {
        self.parts.push(Part {
            body: Self::GROUND,
            position: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            geometry: Geometry::Mesh(surface),
            material: Material::PLAIN,
            filter: None,
        });
    }

    /// A solid of even density, centred on `start`. Returns its body.
    pub fn add_solid(
        &mut self,
        primitive: Primitive,
        mass: f64,
        start: State,
        material: Material,
    ) -> usize {
        let shape = Shape::Primitive(primitive);
        let inertia = shape.moments(DAffine3::IDENTITY).inertia_about(DVec3::ZERO);
        self.bodies.push(BodySpec::dynamic(start, mass, inertia));
        let world = DAffine3::from_rotation_translation(start.rotation, start.position);
        self.add_collider(self.bodies.len() - 1, &shape, world, material, None);
        self.bodies.len() - 1
    }
}

/// The shape with `linear` baked in, and the rotation that is left over.
fn geometry(shape: &Shape, linear: DMat3, is_dynamic: bool) -> (Geometry, DQuat) {
    let baked = DAffine3::from_mat3(linear);
    let mesh = match shape {
        Shape::Plane { double_sided } => {
            let up = (linear.inverse().transpose() * DVec3::Y).normalize_or(DVec3::Y);
            let plane = Geometry::Plane { double_sided: *double_sided };
            return (plane, DQuat::from_rotation_arc(DVec3::Y, up));
        }
        Shape::Mesh(mesh) if !is_dynamic => {
            return (Geometry::Mesh(Arc::new(Surface::new(mesh.placed(baked)))), DQuat::IDENTITY);
        }
        Shape::Primitive(primitive) => match primitive.placed(linear) {
            Some((scaled, rotation)) => return (Geometry::Primitive(scaled), rotation),
            None => primitive.tessellate(STRETCHED_SAG * primitive.half_extents().length()).0,
        },
        Shape::Mesh(mesh) => Mesh::clone(mesh).compacted(),
        Shape::Hull(hull) => hull.boundary.clone(),
    };
    let mesh = mesh.transformed(baked);
    // A flat shape has no hull, and stays as it is.
    let hull = convex_hull(&mesh.vertices).unwrap_or(mesh);
    (Geometry::Hull(Arc::new(Polyhedron::of(hull))), DQuat::IDENTITY)
}

impl Geometry {
    pub fn bounds(&self) -> Aabb {
        let about_origin = |half: DVec3| Aabb { min: -half, max: half };
        match self {
            Self::Primitive(primitive) => about_origin(primitive.half_extents()),
            Self::Hull(hull) => Aabb::around(hull.vertices.iter().copied()),
            Self::Mesh(surface) => surface.bounds(),
            Self::Plane { .. } => about_origin(DVec3::splat(ENDLESS)),
        }
    }
}
