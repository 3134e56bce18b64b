//! Runs the plan's jobs, each with the kind of collider that its recipe asks for, and places the results.

mod choice;
mod colliders;
mod convex_parts;
mod curve;
mod scenery;
#[cfg(test)]
mod tests;
mod triangle_budget;

use std::sync::atomic::{AtomicUsize, Ordering};

use forge_asset::Asset;
use rayon::prelude::*;

pub use convex_parts::DEFAULT_HULL_VERTICES;
pub use curve::error_curves;

use crate::error::Result;
use crate::goal::Brief;
use crate::output::{Cooked, Fitted};
use crate::plan::{Batch, PassageMap, Plan, batches, take_compounds};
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
    let has_walker = plan.members().any(|(_, recipe)| recipe.clearance.walker.is_some());
    let fixtures = if has_walker { plan.fixtures(asset).collect() } else { Vec::new() };
    let mut alone = std::mem::take(&mut plan.alone);
    let compounds = take_compounds(&mut alone, &plan.motions, &plan.substances);
    let (scenery, batches): (Vec<_>, Vec<_>) = batches(asset, &alone, passages)
        .into_iter()
        .partition(|batch| scenery::walker_of(batch).is_some());
    drop(alone);

    let maker = Maker { asset, passages, substances: &plan.substances, fixtures };
    let searches = scenery.len() + batches.len() + compounds.len() + plan.levels.len();
    let advance = || (brief.progress)(SEARCH_SHARE / searches as f64);
    let done = |subject: String, built| {
        advance();
        (subject, built)
    };
    let label = |batch: &Batch| asset.label(batch.pieces[0].node);
    let mut built = a_few_at_a_time(&batches, |it| done(label(it), maker.batch(it)));
    built.extend(scenery.iter().map(label).zip(scenery::cook(&maker, &scenery, advance)));
    built.extend(a_few_at_a_time(&compounds, |it| done(asset.label(it.root), maker.compound(it))));
    built.extend(a_few_at_a_time(&plan.levels, |it| done("merged".into(), maker.level(it))));
    built.into_iter().flat_map(|(subject, built)| take(&subject, built, cooked)).collect()
}

/// In parallel, with no more searches under way than there are threads. A thread that waits for a part of its own search takes
/// up any other task meanwhile. With a task for each search, it would so begin hundreds, and hold the memory of them all.
fn a_few_at_a_time<'a, T: Sync, R: Send>(
    items: &'a [T],
    search: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let taken = AtomicUsize::new(0);
    let next = || {
        let index = taken.fetch_add(1, Ordering::Relaxed);
        Some((index, search(items.get(index)?)))
    };
    let lanes = (0..rayon::current_num_threads().min(items.len())).into_par_iter().with_max_len(1);
    let mut results: Vec<(usize, R)> = lanes.flat_map_iter(|_| std::iter::from_fn(&next)).collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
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
