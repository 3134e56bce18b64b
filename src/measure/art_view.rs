//! The pieces of an asset as [`Art`], in a frame of the caller's choice.

use forge_geometry::solid::{Circumstances, Face, Neighbour, Shells, Surroundings};
use forge_geometry::{Aabb, Art, Surface, Triangle};
use glam::{DAffine3, DVec3};

use crate::{Asset, Piece};

/// Some pieces of an asset, and how they are to be looked at.
#[derive(Clone, Copy)]
pub struct ArtView<'a> {
    pub asset: &'a Asset,
    pub pieces: &'a [&'a Piece],
    /// Whether they all move, where a cook has decided that. Otherwise the file's bodies say.
    pub is_moving: Option<bool>,
    pub ball: Option<f64>,
}

impl<'a> ArtView<'a> {
    pub fn new(asset: &'a Asset, pieces: &'a [&'a Piece]) -> Self {
        Self { asset, pieces, is_moving: None, ball: None }
    }

    pub fn in_world(self) -> Art {
        self.in_frame(DAffine3::IDENTITY)
    }

    /// `from_world` must be invertible.
    pub fn in_frame(self, from_world: DAffine3) -> Art {
        self.placed(from_world, |placement| placement)
    }

    /// As [`Self::in_frame`], with the same bits however the nodes above the frame are moved or scaled. Rounding leaves some 10⁻¹⁶
    /// of those in each piece's place, so that is rounded again, to a grid of about 10⁻¹⁰ of its size.
    pub fn in_steady_frame(self, from_world: DAffine3) -> Art {
        let bounds = self
            .pieces
            .iter()
            .map(|piece| piece.bounds.transformed(from_world))
            .fold(Aabb::EMPTY, Aabb::union);
        let rounded = |vector: DVec3, size: f64| {
            // The third keeps round sizes away from the steps of the floor.
            let grid = libm::exp2((libm::log2(size.max(1e-100)) + 1.0 / 3.0).floor() - 33.0);
            (vector / grid).round() * grid + 0.0
        };
        self.placed(from_world, |place| {
            let [x, y, z] =
                [place.x_axis, place.y_axis, place.z_axis].map(|axis| rounded(axis, axis.length()));
            DAffine3::from_cols(x, y, z, rounded(place.translation, bounds.diagonal()))
        })
    }

    fn placed(self, from_world: DAffine3, adjusted: impl Fn(DAffine3) -> DAffine3) -> Art {
        let placed = self.pieces.iter().zip(0..).flat_map(|(piece, number)| {
            faces_of(piece, number, adjusted(from_world * piece.world))
        });
        Art::new(placed.collect(), self.surroundings(from_world))
    }

    /// Of one piece, in its mesh's own axes times `scale`. `to_world` places that frame.
    pub fn in_own_axes(self, scale: DVec3, to_world: DAffine3) -> Art {
        let faces = faces_of(self.pieces[0], 0, DAffine3::from_scale(scale));
        Art::new(faces.collect(), self.surroundings(to_world.inverse()))
    }

    /// What `shells`, in the frame that `to_world` places, meet with here.
    pub fn circumstances(self, shells: &Shells, to_world: DAffine3) -> Circumstances {
        shells.circumstances(&self.surroundings(to_world.inverse()))
    }

    fn surroundings(self, from_world: DAffine3) -> Surroundings {
        let Self { asset, pieces, ball, .. } = self;
        let is_moving =
            |piece: &&Piece| self.is_moving.unwrap_or_else(|| !asset.is_static(piece.node));
        let bounds = pieces.iter().map(|piece| piece.bounds).fold(Aabb::EMPTY, Aabb::union);
        let mut numbers: Vec<(*const Piece, u32)> =
            pieces.iter().map(|&piece| std::ptr::from_ref(piece)).zip(0..).collect();
        numbers.sort_unstable();
        let may_be_inside = |other: &&Piece| {
            pieces.first().is_some_and(|first| asset.scene_of(other) == asset.scene_of(first))
                && bounds.distance_squared(other.bounds.centre()) == 0.0
                && !other.mesh.faces.is_empty()
                && !asset.nodes[other.node].is_coarser_level
        };
        let neighbour = |other: &Piece| {
            let found =
                numbers.binary_search_by_key(&std::ptr::from_ref(other), |&(piece, _)| piece);
            let placement = from_world * other.world;
            let face = |index: usize| {
                Triangle(
                    other
                        .mesh
                        .triangle(other.mesh.faces[index])
                        .0
                        .map(|at| placement.transform_point3(at)),
                )
            };
            let middle = from_world.transform_point3(other.bounds.centre());
            Neighbour::new(found.ok().map(|at| numbers[at].1), other.mesh.faces.len(), face, middle)
        };
        Surroundings {
            is_moving: pieces.iter().map(is_moving).collect(),
            inside: pieces.iter().map(|piece| piece.inside).collect(),
            to_world: from_world.matrix3.inverse(),
            lies_any_way: false,
            ball,
            neighbours: asset.pieces_in(bounds).filter(may_be_inside).map(neighbour).collect(),
        }
    }
}

fn faces_of(piece: &Piece, number: u32, transform: DAffine3) -> impl Iterator<Item = Face> {
    let is_mirrored = transform.matrix3.determinant() < 0.0;
    piece.mesh.faces.iter().zip(piece.double_sided.iter()).filter_map(
        move |(&face, &is_double_sided)| {
            let own = piece.mesh.triangle(face);
            let placed = Triangle(own.0.map(|corner| transform.transform_point3(corner)));
            let triangle = if is_mirrored { placed.reversed() } else { placed };
            (own.has_area() && triangle.has_area()).then_some(Face {
                triangle,
                is_double_sided,
                piece: number,
            })
        },
    )
}

/// Pieces that stand still in the world, with no other art around them, as a ball of that radius finds them.
pub(super) fn art_apart(pieces: &[&Piece], ball: f64) -> Art {
    let numbered = pieces.iter().zip(0..);
    let faces = numbered.flat_map(|(piece, number)| faces_of(piece, number, piece.world));
    let surroundings = Surroundings {
        is_moving: vec![false; pieces.len()],
        inside: pieces.iter().map(|piece| piece.inside).collect(),
        ball: Some(ball),
        ..Surroundings::default()
    };
    Art::new(faces.collect(), surroundings)
}

/// The triangles alone, in world space.
pub fn surface_of<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Surface {
    Surface::new(pieces.into_iter().flat_map(|piece| piece.mesh.placed(piece.world)))
}
