//! Makes colliders, and writes them into a copy of the asset.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

mod batch;
mod describe;
mod mesh;
mod recipe;

use std::sync::Arc;

use anyhow::Result;
use forge_asset::export::{NewCollider, Output};
use forge_asset::{Asset, Files, Provenance, Shape, Transform};
use rayon::prelude::*;

use batch::Batch;
pub use describe::describe;
pub use recipe::{Recipe, ShapeChoice};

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

/// `recipe_for` gives each visible node's recipe, or `None` for a node that gets no collider.
pub fn cook(
    asset: &Asset,
    files: &dyn Files,
    recipe_for: &dyn Fn(usize) -> Option<Recipe>,
) -> Result<Cooked> {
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
