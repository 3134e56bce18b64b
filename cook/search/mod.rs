//! Runs the plan's jobs, each with the kind of collider that its recipe asks for, and places the results.

mod choice;
mod colliders;
mod convex_parts;
mod curve;
#[cfg(test)]
mod tests;
mod triangle_budget;

use forge_asset::Asset;
use rayon::prelude::*;

pub use convex_parts::DEFAULT_HULL_VERTICES;
pub use curve::error_curves;

use crate::error::Result;
use crate::goal::Brief;
use crate::output::{Cooked, Fitted};
use crate::plan::{PassageMap, Plan, batches, take_compounds};
use crate::remark::{Remark, Shortfall};
use colliders::{Built, Maker};

/// The share of a cook's progress that the searches stand for. The rest is writing and reading back.
const SEARCH_SHARE: f64 = 0.9;

/// Takes the pieces out of the plan, and returns their colliders.
pub fn run<'a>(
    asset: &'a Asset,
    plan: &mut Plan<'a>,
    passages: &PassageMap,
    brief: &Brief,
    cooked: &mut Cooked,
) -> Vec<Fitted<'a>> {
    let mut alone = std::mem::take(&mut plan.alone);
    let compounds = take_compounds(&mut alone, &plan.motions, &plan.substances);
    let batches = batches(asset, &alone, passages);
    drop(alone);

    let maker = Maker { asset, passages, substances: &plan.substances };
    let searches = batches.len() + compounds.len() + plan.levels.len();
    let done = |subject: String, built| {
        (brief.progress)(SEARCH_SHARE / searches as f64);
        (subject, built)
    };
    // One search a task, so that no core is left with a run of large meshes.
    let of_batches = batches.par_iter().with_max_len(1);
    let of_batches = of_batches.map(|it| done(asset.label(it.pieces[0].node), maker.batch(it)));
    let of_compounds =
        compounds.par_iter().map(|it| done(asset.label(it.root), maker.compound(it)));
    let of_levels = plan.levels.par_iter().map(|it| done("merged".into(), maker.level(it)));
    let built: Vec<_> = of_batches.chain(of_compounds).chain(of_levels).collect();
    built.into_iter().flat_map(|(subject, built)| take(&subject, built, cooked)).collect()
}

/// Keeps what there is to say of `subject`, and returns its colliders.
fn take<'a>(subject: &str, built: Result<Built<'a>>, cooked: &mut Cooked) -> Vec<Fitted<'a>> {
    let Built { products, mut fitted, notes, shortfall } = match built {
        Ok(built) => built,
        Err(error) => {
            cooked.shortfalls.push(Remark::on(subject, Shortfall::Failed(error)));
            return Vec::new();
        }
    };
    cooked.products.extend(products);
    cooked.notes.extend(notes.into_iter().map(|note| Remark::on(subject, note)));
    if let Some(shortfall) = shortfall {
        cooked.shortfalls.push(Remark::on(subject, shortfall));
        fitted.iter_mut().for_each(|it| it.promise.tolerance = None);
    }
    fitted
}
