//! The ways along which a piece is looked through, and what its openings lose in the colliders.

use forge_asset::Piece;
use forge_geometry::{Aabb, Opening, Shadow, Surface, each_axis_up, spread_of};
use glam::{DAffine3, DMat3, DVec3, dvec3};

// The constants are by judgement.
/// The principal axes are tried if their box has less than this share of the volume of the piece's own.
const TIGHTER_BOX: f64 = 0.8;
/// In diagonals: how far outside a thin piece a collider that caps it may lie.
const CAP_REACH: f64 = 0.1;
/// An outer wall lies within this share of a building's depth, and within this many metres.
const WALL_SHARE: f64 = 0.25;
const THICKEST_WALL: f64 = 1.0;

/// A frame whose Y is the way that is looked along, and the bounds in it of what is looked through.
pub struct View {
    to_world: DAffine3,
    bounds: Aabb,
    /// The piece goes on beyond its low end, or its high end. Nothing there is looked at.
    is_cut: [bool; 2],
}

/// Of one opening.
pub struct Loss {
    pub lost: f64,
    /// In the art.
    pub radius: f64,
    pub point: DVec3,
    /// Through it, of length 1.
    pub way: DVec3,
}

/// Along each of the piece's own axes, and along its principal axes where those fit it better.
pub fn views(piece: &Piece) -> Vec<View> {
    let points: Vec<DVec3> =
        piece.mesh.used_vertices().map(|vertex| piece.world.transform_point3(vertex)).collect();
    let view = |frame: DMat3| View {
        to_world: DAffine3::from_mat3(frame),
        bounds: Aabb::around(points.iter().map(|&point| frame.transpose() * point)),
        is_cut: [false; 2],
    };
    let box_volume = |frame: DMat3| view(frame).bounds.size().element_product();

    // Gram–Schmidt, since the node may be sheared.
    let x = piece.world.matrix3.x_axis.normalize_or(DVec3::X);
    let y = piece.world.matrix3.y_axis.reject_from(x).normalize_or(x.any_orthonormal_vector());
    let own = DMat3::from_cols(x, y, x.cross(y));
    let (_, principal) = spread_of(&points);
    let mut frames = vec![own];
    if box_volume(principal) < TIGHTER_BOX * box_volume(own) {
        frames.push(principal);
    }
    frames.into_iter().flat_map(each_axis_up).map(view).collect()
}

impl View {
    /// The near and the far wall alone, since no straight way leads through a house with one door. None from above.
    pub fn outer_walls(&self) -> Vec<Self> {
        let Aabb { min, max } = self.bounds;
        let depth = (WALL_SHARE * (max.y - min.y)).min(THICKEST_WALL);
        let near = Self {
            bounds: Aabb { min, max: max.with_y(min.y + depth) },
            is_cut: [false, true],
            ..*self
        };
        let far = Self {
            bounds: Aabb { min: min.with_y(max.y - depth), max },
            is_cut: [true, false],
            ..*self
        };
        let is_level = self.to_world.matrix3.y_axis.y.abs() < 0.5;
        if is_level { vec![near, far] } else { Vec::new() }
    }

    /// From a point in a wall to one that is `depth` behind that wall.
    pub fn behind(&self, point: DVec3, depth: f64) -> DVec3 {
        let inward = if self.is_cut[1] { 1.0 } else { -1.0 };
        point + self.to_world.matrix3.y_axis * inward * (self.bounds.size().y / 2.0 + depth)
    }

    fn region(&self, margin: f64) -> Aabb {
        let Aabb { min, max } = self.bounds.grown(margin);
        let [low, high] = self.is_cut;
        Aabb {
            min: if low { min.with_y(self.bounds.min.y) } else { min },
            max: if high { max.with_y(self.bounds.max.y) } else { max },
        }
    }

    /// Of the openings whose radius is over `least`.
    pub fn losses<'a>(
        &self,
        art: &Surface,
        collider: impl Fn() -> &'a Surface,
        least: f64,
    ) -> Vec<Loss> {
        let openings =
            Shadow::in_frame(art, self.to_world, self.region(least)).openings(self.bounds, least);
        if openings.is_empty() {
            return Vec::new();
        }
        // What the art itself loses in this deeper region is not the collider's fault.
        let region = self.region(least.max(CAP_REACH * self.bounds.diagonal()));
        let [on_art, on_collider] =
            [art, collider()].map(|surface| Shadow::in_frame(surface, self.to_world, region));
        let loss = |opening: Opening| {
            let middle = dvec3(opening.axis.x, self.bounds.centre().y, opening.axis.y);
            Loss {
                lost: (on_collider.loss(opening) - on_art.loss(opening)).max(0.0),
                radius: opening.radius,
                point: self.to_world.transform_point3(middle),
                way: self.to_world.transform_vector3(DVec3::Y).normalize_or(DVec3::Y),
            }
        };
        openings.into_iter().map(loss).collect()
    }
}
