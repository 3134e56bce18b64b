//! Visible triangles, with the sides from which they are drawn and the solid that they bound.

use std::sync::OnceLock;

use glam::{DAffine3, DQuat, DVec3, IVec3};

use crate::geometry::{Aabb, Surface, Triangle};
use crate::solid::{Circumstances, Face, Neighbour, Shells, Solid, Surroundings};
use crate::{Asset, Piece};

/// Of 26. A floor stops half of them, and the inside of a step or a doorway up to about 16.
const SURROUNDING_RAYS: usize = 17;

pub struct Art {
    pub surface: Surface,
    /// In the order in which `surface` was given them.
    faces: Vec<Face>,
    surroundings: Surroundings,
    solid: OnceLock<Solid>,
    with_undrawn: OnceLock<Surface>,
}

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
        let placed = self
            .pieces
            .iter()
            .zip(0..)
            .flat_map(|(piece, number)| faces_of(piece, number, from_world * piece.world));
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

impl Art {
    fn new(faces: Vec<Face>, surroundings: Surroundings) -> Self {
        let surface = Surface::new(faces.iter().map(|face| face.triangle));
        Self { surface, faces, surroundings, solid: OnceLock::new(), with_undrawn: OnceLock::new() }
    }

    /// With the same solid whichever way up it is placed.
    pub fn lying_any_way(mut self) -> Self {
        self.surroundings.lies_any_way = true;
        Self { solid: OnceLock::new(), with_undrawn: OnceLock::new(), ..self }
    }

    /// The triangles alone, in world space.
    pub fn surface_of<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Surface {
        Surface::new(pieces.into_iter().flat_map(|piece| piece.mesh.placed(piece.world)))
    }

    pub fn shells(&self) -> Shells {
        Shells::of(&self.faces)
    }

    pub fn solid(&self) -> &Solid {
        self.solid.get_or_init(|| {
            let shells = self.shells();
            shells.solid(&self.surface, &shells.circumstances(&self.surroundings))
        })
    }

    /// Whether some face within `reach` of the point is drawn to one who stands toward `side` of it.
    pub fn is_drawn_toward(&self, point: DVec3, side: DVec3, reach: f64) -> bool {
        self.faces_toward(point, side, reach, |face| self.faces[face].is_double_sided)
    }

    /// As [`Self::is_drawn_toward`], or that side is a room. The floor of a house that is drawn from outside must hold.
    pub fn is_met_from(&self, point: DVec3, side: DVec3, reach: f64) -> bool {
        let has_back =
            |face: usize| self.faces[face].is_double_sided || self.solid().is_hollow_behind(face);
        self.faces_toward(point, side, reach, has_back)
    }

    fn faces_toward(
        &self,
        point: DVec3,
        side: DVec3,
        reach: f64,
        has_back: impl Fn(usize) -> bool,
    ) -> bool {
        self.surface.slots_in(Aabb::around([point]).grown(reach)).any(|slot| {
            let triangle = self.surface.triangles()[slot];
            let cosine = triangle.normal().dot(side);
            let is_facing =
                cosine > 0.9 || (cosine < -0.9 && has_back(self.surface.source_index(slot)));
            is_facing && triangle.distance_squared(point) <= reach * reach
        })
    }

    /// Whether the point is air that has art on most sides of it, as in a room or a pipe.
    pub fn surrounds(&self, point: DVec3) -> bool {
        // Toward the 26 neighbours of a cell, turned a little so that no ray runs along a wall.
        let turn = DQuat::from_scaled_axis(DVec3::new(0.1, 0.2, 0.3));
        let cells = (0..27)
            .filter(|&cell| cell != 13)
            .map(|cell| IVec3::new(cell % 3, cell / 3 % 3, cell / 9) - 1);
        let directions = cells.map(|cell| turn * cell.as_dvec3().normalize());
        let hits = directions
            .filter(|&direction| self.surface.cast(point, direction, f64::MAX).is_some())
            .count();
        hits >= SURROUNDING_RAYS && !self.solid().contains(point)
    }

    /// What a convex shape is held to: the art, and the sides of its solid that are not drawn.
    pub fn outline(&self) -> &Surface {
        let undrawn = self.solid().undrawn();
        let both = || Surface::new(self.surface.triangles().iter().chain(undrawn).copied());
        if undrawn.is_empty() { &self.surface } else { self.with_undrawn.get_or_init(both) }
    }

    /// In the order that the solid's lumps refer to.
    pub fn faces(&self) -> &[Face] {
        &self.faces
    }

    /// The step that tells the two sides of a face apart.
    pub fn nudge(&self, budget: f64) -> f64 {
        let diagonal = self.surface.bounds().diagonal();
        // At least the rounding of f32 vertices, by which flush faces miss each other. The share of the
        // budget is by judgement: small enough that no gap which matters is stepped over.
        (budget / 25.0).clamp(1e-6 * diagonal, 1e-4 * diagonal)
    }
}
