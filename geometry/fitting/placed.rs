//! A primitive with its place.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3Swizzles};

use crate::{Aabb, Mesh, Primitive};

#[derive(Clone, Copy)]
pub struct Placed {
    pub primitive: Primitive,
    pub rotation: DQuat,
    pub centre: DVec3,
}

impl Placed {
    pub fn new(primitive: Primitive, frame: DMat3, centre: DVec3) -> Self {
        Self { primitive, rotation: DQuat::from_mat3(&frame), centre: frame * centre }
    }

    pub fn of_box(frame: DMat3, bounds: Aabb) -> Self {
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

    /// The least height of the shape along `up`.
    pub fn bottom(&self, up: DVec3) -> f64 {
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

pub fn seen_in(points: &[DVec3], frame: DMat3) -> impl Iterator<Item = DVec3> {
    points.iter().map(move |&point| frame.transpose() * point)
}

pub fn bounds_in(points: &[DVec3], frame: DMat3) -> Aabb {
    Aabb::around(seen_in(points, frame))
}
