//! The error that each body would have under several budgets of convex parts.

use std::num::NonZeroUsize;

use forge_asset::measure::Measurement;
use forge_asset::{Asset, Tolerance};
use forge_formats::{Files, Imported};
use rayon::prelude::*;

use crate::error::Result;
use crate::job::Job;
use crate::order::Order;
use crate::plan::plan;
use crate::recipe::{Recipe, ShapeChoice};
use crate::ways::Ways;
use crate::{batch, compound, convex, parts};

const POINTS: [(usize, &str); 7] = [
    (1, "hull_error_1"),
    (2, "hull_error_2"),
    (4, "hull_error_4"),
    (8, "hull_error_8"),
    (16, "hull_error_16"),
    (32, "hull_error_32"),
    (64, "hull_error_64"),
];

/// What a cook with each budget would record. The instances of a mesh that would share their parts go by the
/// first one's name, and so do the meshes of a body.
pub fn error_curves(
    asset: &Imported,
    files: &dyn Files,
    order: &Order,
) -> Result<Vec<Measurement>> {
    let uncooked = asset.without_cooked_colliders(files)?;
    let asset = uncooked.as_ref().unwrap_or(asset);
    let divided = order.divide(asset);
    let asset: &Asset = divided.as_ref().unwrap_or(asset);
    let mut plan = plan(asset, order, with_budget)?;
    let ways = Ways::of(asset, &plan);
    let compounds = compound::take(&mut plan.alone, &plan.motions);
    let batches = batch::batches(asset, &plan.alone, &ways);

    let of_batches = batches.par_iter().map(|it| (it.pieces[0].node, it.job(asset, &ways)));
    let of_compounds = compounds.par_iter().map(|it| (it.first_node(), it.job(asset, &ways)));
    let curve = |(node, job): (usize, Job)| (node, rows(&asset.label(node), &job));
    let mut curves: Vec<_> = of_batches.chain(of_compounds).map(curve).collect();
    curves.sort_by_key(|(node, _)| *node);
    Ok(curves.into_iter().flat_map(|(_, rows)| rows).collect())
}

fn with_budget(recipe: Recipe) -> Recipe {
    Recipe {
        shape: if recipe.shape.is_mesh() { ShapeChoice::Auto } else { recipe.shape },
        tolerance: Tolerance(None),
        merge: false,
        hulls: Some(NonZeroUsize::MAX),
        triangles: None,
        ..recipe
    }
}

/// A number of parts that cannot let the ball pass has no row.
fn rows(subject: &str, job: &Job) -> Vec<Measurement> {
    let cap = job.recipe.max_hulls.map_or(usize::MAX, usize::from);
    let errors =
        convex::curve(&job.art, parts::terms(job), &POINTS.map(|(count, _)| count.min(cap)));
    let row = |((_, name), error): ((usize, &'static str), Option<f64>)| {
        Some(Measurement::length(subject, name, error?))
    };
    POINTS.into_iter().zip(errors).filter_map(row).collect()
}
