//! The error that each body would have under several budgets of convex parts.

use std::num::NonZeroUsize;

use forge_asset::measure::Measurement;
use forge_asset::physics::Substance;
use forge_asset::{Asset, NodeName, Tolerance};
use forge_formats::{Files, Imported};
use forge_geometry::greatest_stretch;
use rayon::prelude::*;

use super::convex_parts;
use crate::convex;
use crate::error::Result;
use crate::goal::{Asked, Brief, Rules, ShapeChoice, rounded_up};
use crate::plan::{Job, PassageMap, batches, plan, take_compounds};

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
    brief: &Brief,
) -> Result<Vec<Measurement>> {
    let uncooked = asset.without_cooked_colliders(files)?;
    let asset = uncooked.as_ref().unwrap_or(asset);
    let divided = brief.divide(asset);
    let asset: &Asset = divided.as_ref().unwrap_or(asset);
    let mut plan = plan(asset, &Brief { rules: &AnyBudget(brief.rules), ..*brief })?;
    let passages = PassageMap::of(asset, &plan);
    let compounds = take_compounds(&mut plan.alone, &plan.motions, &plan.substances);
    let batches = batches(asset, &plan.alone, &passages);

    let of_batches = batches.par_iter().map(|it| (it.pieces[0].node, it.job(asset, &passages)));
    let of_compounds = compounds.par_iter().map(|it| (it.root, it.job(asset, &passages)));
    let curve = |(node, job): (usize, Job)| (node, rows(&asset.label(node), &job));
    let mut curves: Vec<_> = of_batches.chain(of_compounds).map(curve).collect();
    curves.sort_by_key(|(node, _)| *node);
    Ok(curves.into_iter().flat_map(|(_, rows)| rows).collect())
}

/// The same rules, with a budget of convex parts for everything.
struct AnyBudget<'a>(&'a dyn Rules);

impl Rules for AnyBudget<'_> {
    fn asked(&self, node: &NodeName, material: Option<&str>) -> Option<Asked> {
        let asked = self.0.asked(node, material)?;
        Some(Asked {
            shape: if asked.shape.is_mesh() { ShapeChoice::Auto } else { asked.shape },
            tolerance: Tolerance(None),
            merge: false,
            hulls: Some(NonZeroUsize::MAX),
            triangles: None,
            spheres: None,
            ..asked
        })
    }

    fn is_collider(&self, node: &NodeName) -> bool {
        self.0.is_collider(node)
    }

    fn substance(&self, node: &NodeName, material: Option<&str>) -> Substance {
        self.0.substance(node, material)
    }
}

/// A number of parts that cannot let the ball pass has no row.
fn rows(subject: &str, job: &Job) -> Vec<Measurement> {
    let cap = job.recipe.convex.most_parts.map_or(usize::MAX, usize::from);
    let errors =
        convex::curve(&job.art, convex_parts::terms(job), &POINTS.map(|(count, _)| count.min(cap)));
    let row = |((_, name), error): ((usize, &'static str), Option<f64>)| {
        Some(Measurement::length(
            subject,
            name,
            rounded_up(error? * greatest_stretch(job.to_world.matrix3)),
        ))
    };
    POINTS.into_iter().zip(errors).filter_map(row).collect()
}
