//! Puts the colliders that an artist gave a prop into the body that the prop is asked to be.

use std::sync::Arc;

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Collider, Coverage, Hull, Piece, Shape};

use crate::goal::Recipe;

/// A loose collider that is over this many times a piece's size is there for something else, such as the floor.
const MOST_SIZE_RATIO: f64 = 1.5;

pub struct Rehoused<'a> {
    pub piece: &'a Piece,
    /// Empty for a piece that the colliders of another in its body hold.
    pub shapes: Vec<(&'a Collider, Shape)>,
}

/// Whether the piece is to move, and the file has no body for it. Names cannot say that one moves in Unreal.
pub fn is_needed(asset: &Asset, piece: &Piece, recipe: &Recipe) -> bool {
    let is_to_move = match asset.body_of(piece.node) {
        Some(body) => body.is_named,
        None => recipe.body != BodyKind::Static,
    };
    is_to_move && !recipe.target.goes_by_prefixes() && piece.instance.is_none()
}

/// The authored colliders that go where the piece does.
pub fn colliders_of<'a>(piece: &Piece, authored: &Coverage<'a>) -> Vec<&'a Collider> {
    let is_for_piece = |collider: &&Collider| {
        let bounds = collider.shape.bounds().transformed(collider.world);
        collider.owner.is_some()
            || (bounds.overlaps(&piece.bounds)
                && bounds.diagonal() <= MOST_SIZE_RATIO * piece.bounds.diagonal())
    };
    authored.holding(piece).into_iter().filter(is_for_piece).collect()
}

/// `None` if a body of this kind cannot hold the collider, as a dynamic one cannot a concave mesh.
pub fn shapes_for(body: BodyKind, collider: &Collider) -> Option<Vec<Shape>> {
    let as_built = |hull: &Hull| Shape::Hull(Arc::new(Hull::of(Arc::new(hull.boundary.clone()))));
    match &collider.shape {
        Shape::Hull(hull) => Some(vec![as_built(hull)]),
        Shape::Mesh(mesh) if body == BodyKind::Dynamic => {
            Some(Hull::parts_of(mesh)?.iter().map(as_built).collect())
        }
        Shape::Plane { .. } => None,
        shape => Some(vec![shape.clone()]),
    }
}
