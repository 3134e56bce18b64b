//! The frame in which a mesh is cooked.

use forge_asset::Piece;
use forge_geometry::{Mesh, Primitive, axis_lengths, greatest_stretch, unit_axes};
use glam::{DAffine3, DVec3};

/// An axis that is scaled to less than this share of the longest keeps that much, so that there is a way back.
const LEAST_SCALE_SHARE: f64 = 1e-6;

/// A mesh's own axes at its world scale, where lengths are metres and cooking happens.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub scale: DVec3,
}

impl Space {
    /// The world itself.
    pub const METRES: Self = Self { scale: DVec3::ONE };

    pub fn of(piece: &Piece) -> Self {
        let scale = axis_lengths(piece.world.matrix3);
        Self { scale: scale.max(DVec3::splat(LEAST_SCALE_SHARE * scale.max_element())) }
    }

    /// With its proportions and without its size, so that a scaled node is cooked from the same bits.
    pub fn without_size(self) -> Self {
        Self { scale: (self.scale / self.scale.max_element()).as_vec3().as_dvec3() }
    }

    pub fn to_world(self, piece: &Piece) -> DAffine3 {
        Self::unflattened(piece) * DAffine3::from_scale(self.scale.recip())
    }

    /// The piece's place, in which a shape keeps its volume although a zero scale flattens the art.
    pub fn unflattened(piece: &Piece) -> DAffine3 {
        let mut world = piece.world;
        let lengths = axis_lengths(world.matrix3);
        let least = LEAST_SCALE_SHARE * lengths.max_element();
        for axis in (0..3).filter(|&axis| lengths[axis] < least) {
            *world.matrix3.col_mut(axis) = unit_axes(piece.world.matrix3).col(axis) * least;
        }
        world
    }

    pub fn enter(&self, mesh: &Mesh) -> Mesh {
        let vertices = mesh.vertices.iter().map(|&vertex| vertex * self.scale).collect();
        Mesh { vertices, faces: mesh.faces.clone() }
    }

    /// Back to the mesh's own units, in f32 as a file holds them.
    pub fn leave(&self, mut mesh: Mesh) -> Mesh {
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = self.stored(*vertex));
        mesh
    }

    /// The nearest point that [`Space::leave`] keeps exactly.
    pub fn snap(&self, point: DVec3) -> DVec3 {
        self.stored(point) * self.scale
    }

    fn stored(&self, point: DVec3) -> DVec3 {
        (point / self.scale).as_vec3().as_dvec3()
    }

    /// Whether a sphere here is one in the world, for `piece`.
    pub fn keeps_shapes(self, piece: &Piece) -> bool {
        Primitive::Sphere { radius: 1.0 }.placed(self.to_world(piece).matrix3).is_some()
    }

    /// The distance here that cannot grow past `tolerance` in the world, for `piece`.
    pub fn tolerance(&self, piece: &Piece, tolerance: f64) -> f64 {
        tolerance / greatest_stretch(self.to_world(piece).matrix3)
    }
}
