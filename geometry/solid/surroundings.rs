//! What the art's place in its scene, and the rules, say of its shells.

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};

use super::shell::{Shell, Shells};
use crate::{Aabb, Bvh, Triangle};

/// A thing stands in a room if points toward this many of its triangles all do.
const NEIGHBOUR_SAMPLES: usize = 24;
// In metres, and on the low side, since hollow is the safe reading: a cupboard is no room, and a garden shed is.
const LEAST_ROOM_HEIGHT: f64 = 1.2;
/// Of 3 V / A, which is the radius of the ball in a cube.
const LEAST_ROOM_RADIUS: f64 = 0.45;
/// What takes more of a shell's box is a copy of it or a coat, and no furniture.
const MOST_FURNITURE_SHARE: f64 = 0.5;

/// What a closed shell holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inside {
    Air,
    Solid,
}

#[derive(Clone, Default)]
pub struct Surroundings {
    /// For each piece.
    pub is_moving: Vec<bool>,
    pub inside: Vec<Option<Inside>>,
    /// From the art's frame to the world.
    pub to_world: DMat3,
    /// Any side may be the one that it stands on.
    pub lies_any_way: bool,
    /// An opening that a ball of this radius fits is no pinhole.
    pub ball: Option<f64>,
    /// The pieces that may stand inside this art.
    pub neighbours: Vec<Neighbour>,
}

impl Surroundings {
    /// Up is the normal of the ground, and goes into a frame as a normal does.
    pub(super) fn up(&self) -> DVec3 {
        (self.to_world.transpose() * DVec3::Y).normalize_or(DVec3::Y)
    }

    pub(super) fn has_room_to_stand_in(&self, shell: &Shell) -> bool {
        let up = self.to_world.transpose() * DVec3::Y;
        let heights = || shell.triangles.iter().flat_map(|face| face.0).map(|point| point.dot(up));
        let in_world = |face: &Triangle| Triangle(face.0.map(|point| self.to_world * point));
        let volume = shell.volume * self.to_world.determinant().abs();
        heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min) >= LEAST_ROOM_HEIGHT
            && 3.0 * volume
                >= LEAST_ROOM_RADIUS
                    * shell.closed().map(|face| in_world(&face).area()).sum::<f64>()
    }
}

#[derive(Clone)]
pub struct Neighbour {
    /// Its number, if it is part of this art too.
    piece: Option<u32>,
    /// Spread through it. It is in a shell if they all are.
    points: Vec<DVec3>,
}

impl Neighbour {
    /// Each point is drawn a tenth of the way to `middle`, so that furniture which stands on a floor, or a little in it, is
    /// still in the room.
    pub fn new(
        piece: Option<u32>,
        faces: usize,
        face: impl Fn(usize) -> Triangle,
        middle: DVec3,
    ) -> Self {
        let sampled = (0..faces).step_by(faces / NEIGHBOUR_SAMPLES + 1).zip(0..);
        Self {
            piece,
            points: sampled
                .map(|(index, turn)| face(index).0[turn % 3].lerp(middle, 0.1))
                .collect(),
        }
    }

    fn bounds(&self) -> Aabb {
        Aabb::around(self.points.iter().copied())
    }
}

/// Finds what stands in a shell.
pub(super) struct Furniture<'a> {
    shells: &'a Shells,
    neighbours: &'a [Neighbour],
    neighbour_tree: Bvh,
    shell_tree: Bvh,
}

impl<'a> Furniture<'a> {
    pub fn new(shells: &'a Shells, neighbours: &'a [Neighbour]) -> Self {
        Self {
            shells,
            neighbours,
            neighbour_tree: Bvh::new(neighbours.len(), |index| neighbours[index].bounds()),
            shell_tree: Bvh::new(shells.shells.len(), |index| shells.shells[index].bounds),
        }
    }

    /// Whether another piece stands in the shell.
    pub fn has_piece_in(&self, shell: &Shell) -> bool {
        self.pieces_near(shell).any(|neighbour| self.holds(shell, neighbour))
    }

    /// Whether something much smaller stands in the shell, be it of the same mesh.
    pub fn has_anything_in(&self, shell: &Shell) -> bool {
        let size = |bounds: Aabb| bounds.size().element_product();
        let is_small = |bounds: Aabb| size(bounds) < MOST_FURNITURE_SHARE * size(shell.bounds);
        let others = self.shell_tree.items_in(shell.bounds).map(|index| &self.shells.shells[index]);
        let mut others = others.filter(|other| {
            !other.faces_inward
                && is_small(other.bounds)
                && shell.bounds.distance_squared(other.bounds.centre()) == 0.0
        });
        let as_neighbour = |it: &Shell| {
            Neighbour::new(None, it.triangles.len(), |face| it.triangles[face], it.bounds.centre())
        };
        self.pieces_near(shell).any(|piece| is_small(piece.bounds()) && self.holds(shell, piece))
            || others.any(|other| self.holds(shell, &as_neighbour(other)))
    }

    fn pieces_near(&self, shell: &Shell) -> impl Iterator<Item = &Neighbour> {
        let near = self.neighbour_tree.items_in(shell.bounds).map(|index| &self.neighbours[index]);
        near.filter(|it| it.piece.is_none_or(|piece| shell.pieces.binary_search(&piece).is_err()))
    }

    /// Whether the neighbour stands in the shell itself, and not in a room that is hollowed out of it.
    fn holds(&self, shell: &Shell, neighbour: &Neighbour) -> bool {
        let encloses = |shell: &Shell| neighbour.points.iter().all(|&point| shell.encloses(point));
        let is_inner_room =
            |other: &Shell| other.faces_inward && other.volume < shell.volume && encloses(other);
        let mut around =
            self.shell_tree.items_in(neighbour.bounds()).map(|index| &self.shells.shells[index]);
        encloses(shell) && !around.any(is_inner_room)
    }
}
