//! Makes the colliders of one batch or one level, and places them.

use std::sync::Arc;

use anyhow::Result;
use forge_asset::export::{Holder, NewCollider};
use forge_asset::{Length, Piece, Provenance, Shape, Transform};

use crate::batch::Batch;
use crate::mesh::{self, Even};
use crate::track::{Layout, merge};
use crate::{Product, Recipe};

pub struct Built {
    pub product: Product,
    pub colliders: Vec<NewCollider>,
    /// Follows the subject's name.
    pub note: Option<String>,
}

pub fn batch(batch: &Batch) -> Result<Built> {
    let Batch { space, tolerance, recipe, .. } = *batch;
    let (piece, mut note) = (batch.pieces[0], None);
    let mesh = match recipe.track_ball() {
        None => mesh::cook(&piece.mesh, space, tolerance, &Even)?,
        ball => {
            let layout = Layout::of(&[(piece, ball)], space.to_world(piece))?;
            note = (!layout.has_lanes()).then(|| "has no lane, so it is tight all over".into());
            mesh::cook(&piece.mesh, space, tolerance, &layout)?
        }
    };
    let shapes = vec![(Shape::Mesh(Arc::new(mesh)), Transform::IDENTITY)];
    let mut colliders = Vec::new();
    for piece in &batch.pieces {
        let instance = piece.instance.map(|(number, _)| number);
        colliders.extend(shapes.iter().map(|(shape, placement)| NewCollider {
            holder: Holder::Node(piece.node),
            placement: piece.instance.map_or(*placement, |(_, at)| at),
            shape: shape.clone(),
            provenance: Provenance { instance, ..recipe.provenance() },
        }));
    }
    Ok(Built {
        product: Product { art_triangles: piece.mesh.faces.len(), shapes },
        colliders,
        note,
    })
}

pub fn level(scene: usize, pieces: &[(&Piece, Recipe)]) -> Result<Built> {
    let tolerances = pieces.iter().map(|(piece, recipe)| recipe.metres(piece.diagonal));
    let tolerance = tolerances.fold(f64::MAX, f64::min);
    let (mesh, translation) = merge::cook(pieces, tolerance)?;
    let (shape, placement) =
        (Shape::Mesh(Arc::new(mesh)), Transform { translation, ..Transform::IDENTITY });
    let first = pieces[0].1;
    let mut provenance = Provenance { merged: true, ..first.provenance() };
    if pieces.iter().any(|(_, recipe)| *recipe != first) {
        provenance.tolerance = Some(Length::Metres(tolerance));
    }
    let art_triangles = pieces.iter().map(|(piece, _)| piece.mesh.faces.len()).sum();
    Ok(Built {
        product: Product { art_triangles, shapes: vec![(shape.clone(), placement)] },
        colliders: vec![NewCollider { holder: Holder::Scene(scene), placement, shape, provenance }],
        note: Some(format!("{} pieces into one collider", pieces.len())),
    })
}
