//! Makes colliders, and writes them into a copy of the asset.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

mod avatar;
mod batch;
mod describe;
mod mesh;
mod recipe;

use std::sync::Arc;

use anyhow::Result;
use forge_asset::clip::Clip;
use forge_asset::export::{NewCollider, Output};
use forge_asset::{Asset, Files, Piece, Provenance, Shape, Transform};
use rayon::prelude::*;

use batch::Batch;
pub use describe::describe;
pub use recipe::{Recipe, ShapeChoice};

#[derive(Default)]
pub struct Cooked {
    /// A self-contained GLB.
    pub bytes: Vec<u8>,
    /// One for each mesh that was cooked, however many instances it has.
    pub products: Vec<Product>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Tolerances that could not be met.
    pub shortfalls: Vec<String>,
}

pub struct Product {
    pub subject: String,
    pub art_triangles: usize,
    pub shapes: Vec<(Shape, Transform)>,
}

pub struct Order<'a> {
    /// By the name of a visible node or a spring: its recipe, or `None` if it is to be left as it is.
    pub recipe_for: &'a (dyn Fn(&str) -> Option<Recipe> + Sync),
    /// Motions to fit an avatar to, beside the built-in ones.
    pub clips: &'a [Clip],
}

/// An avatar has its spring colliders fitted, unless a shape is asked for.
pub fn cook(asset: &Asset, files: &dyn Files, order: &Order) -> Result<Cooked> {
    let recipe_for = &|node: usize| (order.recipe_for)(&asset.label(node));
    let asks_for_shape = |piece: &Piece| {
        recipe_for(piece.node).is_some_and(|recipe| recipe.shape != ShapeChoice::Auto)
    };
    if asset.avatar.is_some() && !asset.pieces.iter().any(asks_for_shape) {
        return avatar::cook(asset, files, order.clips, &|spring| {
            (order.recipe_for)(spring).is_some()
        });
    }
    let mut notes = Vec::new();
    let batches = batch::plan(asset, recipe_for, &mut notes);
    let built: Vec<Result<Product>> = batches.par_iter().map(|batch| build(asset, batch)).collect();
    let (mut colliders, mut products, mut shortfalls) = (Vec::new(), Vec::new(), Vec::new());
    for (batch, product) in batches.iter().zip(built) {
        match product {
            Ok(product) => {
                colliders.extend(place(batch, &product));
                products.push(product);
            }
            Err(error) => {
                shortfalls.push(format!("{}: {error}", asset.label(batch.pieces[0].node)))
            }
        }
    }
    colliders.sort_by_key(|collider| (collider.parent, collider.provenance.instance));
    let mut output = Output::of(asset, files)?;
    output.remove_cooked_colliders();
    output.add_colliders(asset, &colliders);
    let warnings = std::mem::take(&mut output.warnings);
    Ok(Cooked { bytes: output.finish()?, products, notes, warnings, shortfalls })
}

fn build(asset: &Asset, batch: &Batch) -> Result<Product> {
    let piece = batch.pieces[0];
    let mesh = mesh::cook(&piece.mesh, batch.space, batch.tolerance)?;
    let shapes = vec![(Shape::Mesh(Arc::new(mesh)), Transform::IDENTITY)];
    Ok(Product { subject: asset.label(piece.node), art_triangles: piece.mesh.faces.len(), shapes })
}

fn place(batch: &Batch, product: &Product) -> Vec<NewCollider> {
    let mut colliders = Vec::new();
    for piece in &batch.pieces {
        let provenance = Provenance {
            tolerance: batch.recipe.tolerance.0,
            instance: piece.instance.map(|(number, _)| number),
        };
        colliders.extend(product.shapes.iter().map(|(shape, placement)| NewCollider {
            parent: piece.node,
            placement: piece.instance.map_or(*placement, |(_, at)| at),
            shape: shape.clone(),
            provenance: provenance.clone(),
        }));
    }
    colliders
}
