//! The convex shapes that stand for parts of the art.

use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_geometry::fitting::Placed;
use forge_geometry::{Mesh, Transform, convex_hull};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::problem::Problem;
use crate::plan::Space;

/// What a part may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solidity {
    Hulls,
    Primitives,
    /// Boxes, spheres and capsules.
    NoCylinders,
    /// For engines that are given meshes alone.
    Boxes,
    /// Along the mesh's own axes, which alone stay boxes under any scale.
    AlignedBoxes,
}

/// In the space of the cook.
#[derive(Clone)]
pub struct Form {
    pub shape: Shape,
    pub rotation: DQuat,
    pub centre: DVec3,
    pub is_thickened: bool,
}

/// The hull of a part, with all its vertices.
#[derive(Clone)]
pub struct Outline {
    pub mesh: Mesh,
    /// The part was flat, and has been given a depth behind its face.
    pub is_thickened: bool,
}

impl Form {
    /// The hull of the points as a file will hold them. `None` if that leaves them flat.
    pub(super) fn of_points(
        problem: &Problem,
        points: &[DVec3],
        is_thickened: bool,
    ) -> Option<Self> {
        let mesh = convex_hull(&Vec::from_iter(
            points.iter().map(|&point| problem.terms.space.snap(point)),
        ))?;
        let hull = Hull { written: Arc::new(mesh.clone()), boundary: mesh, is_flat: false };
        let shape = Shape::Hull(Arc::new(hull));
        Some(Self { shape, rotation: DQuat::IDENTITY, centre: DVec3::ZERO, is_thickened })
    }

    pub fn of_primitive(
        Placed { primitive, rotation, centre }: Placed,
        is_thickened: bool,
    ) -> Self {
        Self { shape: Shape::Primitive(primitive), rotation, centre, is_thickened }
    }

    pub fn hull(&self) -> Option<&Mesh> {
        if let Shape::Hull(hull) = &self.shape { Some(&hull.boundary) } else { None }
    }

    pub fn placement(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.centre)
    }

    /// With how far the shape bulges out of it, which is about `sag` at most, and nothing for a hull or a box.
    pub fn tessellated(&self, sag: f64) -> (Mesh, f64) {
        match self.shape {
            Shape::Primitive(primitive) => {
                Placed { primitive, rotation: self.rotation, centre: self.centre }.tessellate(sag)
            }
            _ => (self.hull().cloned().unwrap_or_default(), 0.0),
        }
    }

    /// In the mesh's own units, for a node under the mesh's.
    pub fn leave(&self, space: Space) -> (Shape, Transform) {
        let primitive = match &self.shape {
            Shape::Primitive(primitive) => primitive,
            Shape::Hull(hull) => {
                let hull = Hull::of(Arc::new(space.leave(hull.boundary.clone())));
                return (Shape::Hull(Arc::new(hull)), Transform::IDENTITY);
            }
            other => return (other.clone(), Transform::IDENTITY),
        };
        let linear = DMat3::from_diagonal(space.scale.recip()) * DMat3::from_quat(self.rotation);
        let placement = Transform {
            translation: self.centre / space.scale,
            rotation: self.rotation,
            scale: DVec3::ONE,
        };
        match primitive.placed(linear) {
            Some((scaled, _)) => (Shape::Primitive(scaled), placement),
            // The node undoes its parent's scale, so that the shape is round in the world.
            None => {
                let scale = DVec3::from([0, 1, 2].map(|axis| linear.col(axis).length()));
                (self.shape.clone(), Transform { scale, ..placement })
            }
        }
    }
}
