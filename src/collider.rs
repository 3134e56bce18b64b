//! Colliders, whoever made them.

use std::ops::Not;
use std::sync::Arc;

use forge_geometry::solid::Inside;
use forge_geometry::{Aabb, Mesh, Moments, Primitive, convex_hull};
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use crate::physics::{Filter, Material};
use crate::{Length, Walker};

/// Stands for the side of an endless plane, in metres.
pub const ENDLESS: f64 = 1e5;

/// A mesh is convex if it has its hull's volume and area to this share, which allows for coordinates in rounded text.
const CONVEX_SHARE: f64 = 1e-3;

#[derive(Clone)]
pub struct Collider {
    /// The node that carries it, and that node's name or index.
    pub node: usize,
    pub label: String,
    pub shape: Shape,
    pub world: DAffine3,
    pub material: Material,
    pub filter: Option<Arc<Filter>>,
    pub scene: usize,
    /// The visible node that it stands for, or the body that holds the visible nodes.
    pub owner: Option<usize>,
    /// Present if forge cooked it.
    pub provenance: Option<Provenance>,
    pub convention: Convention,
    pub is_trigger: bool,
}

impl Collider {
    /// Whether anything can meet it. A trigger stops nothing, and a filter may accept nothing.
    pub fn is_solid(&self) -> bool {
        let accepted = self.filter.as_ref().and_then(|filter| filter.collide_with_systems.as_ref());
        !self.is_trigger && accepted.is_none_or(|systems| !systems.is_empty())
    }

    /// Whether an artist gave it its shape, even if a cook has since put that into a body.
    pub fn is_authored(&self) -> bool {
        self.provenance.as_ref().is_none_or(|cooked| cooked.authored)
    }

    pub fn is_cooked_hitbox(&self) -> bool {
        self.provenance.as_ref().is_some_and(|cooked| cooked.hitbox)
    }

    /// Whether it was cooked for all the art of its body together.
    pub fn is_shared(&self) -> bool {
        self.provenance.as_ref().is_some_and(|cooked| cooked.shared)
    }
}

/// How the file says that it is a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    /// A physics extension.
    Declared,
    /// A name such as `UCX_Wall_01` or `Wall-colonly`.
    Named,
    /// A suffix such as `-col`, by which Godot's editor makes a collider of art.
    /// It is incidental after an underscore, where it may be no more than part of a name.
    ArtSuffix { is_incidental: bool },
}

#[derive(Clone)]
pub enum Shape {
    Mesh(Arc<Mesh>),
    Hull(Arc<Hull>),
    Primitive(Primitive),
    /// Endless, through the origin, facing +Y.
    Plane {
        double_sided: bool,
    },
}

impl Shape {
    /// Of the solid that the shape collides as on a dynamic body.
    pub fn moments(&self, world: DAffine3) -> Moments {
        let mesh = match self {
            Self::Primitive(primitive) => match (primitive, primitive.placed(world.matrix3)) {
                (_, Some((Primitive::Sphere { radius }, _))) => {
                    return Moments::of_ball(world.translation, radius);
                }
                (Primitive::Cylinder { .. }, _) => {
                    primitive.tessellate(2e-5 * primitive.half_extents().x).0
                }
                _ => primitive.tessellate(1e-3 * primitive.half_extents().x).0,
            },
            Self::Hull(hull) => convex_hull(&hull.boundary.vertices).unwrap_or_default(),
            Self::Mesh(mesh) => {
                convex_hull(&Vec::from_iter(mesh.used_vertices())).unwrap_or_default()
            }
            Self::Plane { .. } => Mesh::default(),
        };
        Moments::of(mesh.placed(world))
    }

    /// In the shape's own axes.
    pub fn bounds(&self) -> Aabb {
        let about_origin = |half: DVec3| Aabb { min: -half, max: half };
        match self {
            Self::Mesh(mesh) => mesh.bounds(),
            Self::Hull(hull) => hull.boundary.bounds(),
            Self::Primitive(primitive) => about_origin(primitive.half_extents()),
            Self::Plane { .. } => about_origin(DVec3::new(ENDLESS, 0.0, ENDLESS) / 2.0),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Mesh(_) => "mesh",
            Self::Hull(_) => "hull",
            Self::Primitive(primitive) => primitive.name(),
            Self::Plane { .. } => "plane",
        }
    }
}

pub struct Hull {
    /// The mesh as it was written, which an engine replaces with `boundary`.
    pub written: Arc<Mesh>,
    /// Closed and facing outward; the written triangles where they lie in one plane.
    pub boundary: Mesh,
    pub is_flat: bool,
}

impl Hull {
    pub fn of(written: Arc<Mesh>) -> Self {
        let points: Vec<DVec3> = match written.faces.is_empty() {
            true => written.vertices.clone(),
            false => Mesh::clone(&written).compacted().vertices,
        };
        let hull = convex_hull(&points);
        let is_flat = hull.is_none();
        Self { boundary: hull.unwrap_or_else(|| Mesh::clone(&written)), written, is_flat }
    }

    /// The mesh as one hull, or as one for each of its islands. `None` unless those are closed and convex.
    pub fn parts_of(mesh: &Mesh) -> Option<Vec<Self>> {
        let as_hull = |mesh: Mesh| Some(Self::of(Arc::new(mesh))).filter(Self::is_as_written);
        let whole = as_hull(mesh.clone()).map(|hull| vec![hull]);
        whole
            .or_else(|| mesh.islands().into_iter().map(as_hull).collect())
            .filter(|parts| !parts.is_empty())
    }

    fn is_as_written(&self) -> bool {
        let area = |mesh: &Mesh| mesh.triangles().map(|face| face.area()).sum::<f64>();
        let agree = |a: f64, b: f64| (a.abs() / b - 1.0).abs() < CONVEX_SHARE;
        !self.is_flat
            && agree(self.written.volume(), self.boundary.volume())
            && agree(area(&self.written), area(&self.boundary))
    }
}

/// The terms of a cook, kept in the collider node's `extras.forge`. An audit measures the file against them,
/// and believes none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provenance {
    /// The one that was asked for or, under a budget of parts or triangles, the error that was proven.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Length>,
    /// The GPU instance of the parent node that the collider stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<usize>,
    /// The radius of the ball that it was cooked for, in metres.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ball: Option<f64>,
    /// The character that it was cooked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walker: Option<Walker>,
    /// If it stands for a part of its node's mesh: the labels of that part's materials, with an empty one
    /// for faces that have none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub materials: Vec<String>,
    /// What the ball cannot touch was given a wider tolerance.
    #[serde(skip_serializing_if = "Not::not")]
    pub track: bool,
    /// It stands for several pieces.
    #[serde(skip_serializing_if = "Not::not")]
    pub merged: bool,
    /// It stands only for the faces that its walker can get at, and keeps the floors among them exact.
    #[serde(skip_serializing_if = "Not::not")]
    pub contact: bool,
    /// It is a robot's link that its author left without collision, and so has no collider.
    #[serde(skip_serializing_if = "Not::not")]
    pub bare: bool,
    /// It stands for all the art of its moving body.
    #[serde(skip_serializing_if = "Not::not")]
    pub shared: bool,
    /// It stands for the part of a skinned mesh that one bone moves.
    #[serde(skip_serializing_if = "Not::not")]
    pub hitbox: bool,
    /// Its shape is that of an artist's collider, which the cook has put into a moving body.
    #[serde(skip_serializing_if = "Not::not")]
    pub authored: bool,
    /// What the rules said that its art's shells hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inside: Option<Inside>,
    /// The setting, such as `hulls`, that kept it from fitting better.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    /// The visible node that it stands for, where it is not under that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<usize>,
    /// The release that cooked it. 0.1 did not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}
