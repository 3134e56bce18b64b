//! Makes the colliders of one batch or one level, and places them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use forge_asset::export::{Holder, NewCollider};
use forge_asset::geometry::Mesh;
use forge_asset::{Length, Piece, Provenance, Shape, Transform, readable};

use crate::batch::Batch;
use crate::convex::{self, Decomposition, Solidity, Terms};
use crate::mesh::{self, Even};
use crate::track::{Layout, merge};
use crate::{Product, Recipe, ShapeChoice};

pub struct Built {
    pub product: Product,
    pub colliders: Vec<NewCollider>,
    /// Each follows the subject's name.
    pub note: Option<String>,
    pub shortfall: Option<String>,
}

/// In the mesh's own units.
#[derive(Default)]
struct Shapes {
    placed: Vec<(Shape, Transform)>,
    note: Option<String>,
    shortfall: Option<String>,
}

pub fn batch(batch: &Batch) -> Result<Built> {
    let Shapes { placed, note, shortfall } = shapes(batch)?;
    let mut colliders = Vec::new();
    for piece in &batch.pieces {
        let instance = piece.instance.map(|(number, _)| number);
        colliders.extend(placed.iter().map(|(shape, placement)| NewCollider {
            holder: Holder::Node(piece.node),
            placement: piece.instance.map_or(*placement, |(_, at)| at.holding(placement)),
            shape: shape.clone(),
            provenance: Provenance { instance, ..batch.recipe.provenance() },
        }));
    }
    let product = Product { art_triangles: batch.pieces[0].mesh.faces.len(), shapes: placed };
    Ok(Built { product, colliders, note, shortfall })
}

fn shapes(batch: &Batch) -> Result<Shapes> {
    let Batch { space, tolerance, recipe, .. } = *batch;
    let piece = batch.pieces[0];
    let of_mesh = |mesh: Mesh, note: Option<String>| Shapes {
        placed: vec![(Shape::Mesh(Arc::new(mesh)), Transform::IDENTITY)],
        note,
        shortfall: None,
    };
    if let ball @ Some(_) = recipe.track_ball() {
        let layout = Layout::of(&[(piece, ball)], space.to_world(piece))?;
        let note = (!layout.has_lanes()).then(|| "has no lane, so it is tight all over".into());
        return Ok(of_mesh(mesh::cook(&piece.mesh, space, tolerance, &layout)?, note));
    }
    let primitives = match batch.pieces.iter().all(|piece| space.keeps_shapes(piece)) {
        true if recipe.target.takes_round_shapes() => Solidity::Primitives,
        true => Solidity::Boxes,
        false => Solidity::AlignedBoxes,
    };
    // A turned shape under an uneven scale would need a shear, which glTF does not have.
    let is_even = space.scale.max_element() < (1.0 + 1e-6) * space.scale.min_element();
    let solidity =
        if recipe.shape == ShapeChoice::Primitive { primitives } else { Solidity::Hulls };
    let most_parts = recipe.max_hulls.map(usize::from);
    let terms =
        Terms { space, tolerance, solidity, may_turn: is_even, ball: recipe.ball, most_parts };
    let single = || convex::single(&piece.mesh, terms, &[primitives, Solidity::Hulls]);
    let found = match recipe.shape {
        ShapeChoice::Auto if let Some(form) = single() => {
            Decomposition { forms: vec![form], shortfall: None }
        }
        ShapeChoice::Convex | ShapeChoice::Primitive => convex::decompose(&piece.mesh, terms),
        ShapeChoice::Auto if !recipe.may_be_mesh() => convex::decompose(&piece.mesh, terms),
        _ => return Ok(of_mesh(mesh::cook(&piece.mesh, space, tolerance, &Even)?, None)),
    };
    ensure!(!found.forms.is_empty(), "it is too small for f32 to hold a shape with volume");
    let is_thickened = found.forms.iter().any(|form| form.is_thickened);
    let shortfall = found.shortfall.map(|error| {
        let advice = if most_parts == Some(found.forms.len()) {
            "--max-hulls or the tolerance"
        } else {
            "the tolerance"
        };
        let (count, error, tolerance) = (found.forms.len(), readable(error), readable(tolerance));
        format!("{count} convex parts reach an error of {error}, not {tolerance}; raise {advice}")
    });
    Ok(Shapes {
        placed: found.forms.iter().map(|form| form.leave(space)).collect(),
        note: is_thickened.then(|| "has flat parts, which are thickened behind their faces".into()),
        shortfall,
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
        shortfall: None,
    })
}
