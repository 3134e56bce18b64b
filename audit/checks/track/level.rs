//! The static part of one scene, as two surfaces: its art and its colliders.

use std::sync::Arc;

use forge_asset::measure::Collision;
use forge_asset::{Collider, Piece, Provenance};
use forge_geometry::Surface;

use crate::check::Check;
use crate::inspection::Inspection;

pub struct Level<'a> {
    pub inspection: &'a Inspection<'a>,
    pub pieces: Vec<&'a Piece>,
    pub art: Arc<Surface>,
    /// For each triangle that `art` was given, an index into `pieces`.
    owners: Vec<u32>,
    pub collision: Collision,
    /// The surface of `collision`, in the form that the rigid solver takes.
    pub collider: Arc<Surface>,
}

impl<'a> Level<'a> {
    pub fn of(inspection: &'a Inspection, scene: usize) -> Self {
        let (pieces, colliders) = inspection.scenery(scene);
        let mut triangles = Vec::new();
        let mut owners = Vec::new();
        for (index, piece) in (0..).zip(&pieces) {
            triangles.extend(piece.mesh.placed(piece.world));
            owners.resize(triangles.len(), index);
        }
        let budget = |piece: &&Piece| {
            let holding = inspection.coverage.holding(piece);
            inspection.budgets(piece).fit(Check::FLOOR, &holding, piece.diagonal)
        };
        let finest = pieces.iter().map(budget).fold(f64::MAX, f64::min);
        let collision = Collision::of(colliders.iter().map(|c| (&c.shape, c.world)), finest);
        let art = Arc::new(Surface::new(triangles));
        let collider = Arc::new(collision.surface().clone());
        Self { inspection, pieces, art, owners, collision, collider }
    }

    /// The piece that a triangle of `art` belongs to.
    pub fn owner(&self, slot: usize) -> &'a Piece {
        self.pieces[self.owners[self.art.source_index(slot)] as usize]
    }

    /// One measurement, on the art and on the colliders.
    pub fn on_both<T>(&self, measure: impl FnMut(&Surface) -> T) -> [T; 2] {
        [&*self.art, &*self.collider].map(measure)
    }
}

/// Whether it was merged with a promise to keep seams. A budget of triangles makes none, and the seams of a walker's surface are
/// the `walk` check's to judge.
pub fn is_merged(collider: &Collider) -> bool {
    let keeps_seams = |cooked: &Provenance| {
        !cooked.contact && (cooked.track || cooked.limit.as_deref() != Some("triangles"))
    };
    collider.provenance.as_ref().is_some_and(|cooked| cooked.merged && keeps_seams(cooked))
}
