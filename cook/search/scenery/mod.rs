//! The static art of a level, for an engine that takes no mesh: convex pieces, and each node with its own.
//!
//! Each mesh gets a `draft` of its pieces, and then each `level` is tried as a whole, which mends the drafts.

mod draft;
mod level;

use forge_asset::Walker;
use forge_asset::physics::BodyKind;

use super::a_few_at_a_time;
use super::colliders::{Built, Maker};
use crate::error::Result;
use crate::plan::Batch;
use draft::{Draft, Source};
pub use draft::{slabs, solid_parts};
use level::Level;

/// The walker, if the batch is convex scenery that is cooked for one.
pub fn walker_of(batch: &Batch) -> Option<Walker> {
    let recipe = batch.recipe;
    let is_fixed = recipe.body == BodyKind::Static;
    let is_for_walker = recipe.is_convex_scenery() && is_fixed && recipe.clearance.ball.is_none();
    recipe.clearance.walker.filter(|_| is_for_walker)
}

/// A result for each of the batches, which all have a [walker](walker_of).
pub fn cook<'a>(
    maker: &Maker<'a, '_>,
    batches: &[Batch<'a>],
    done: impl Fn() + Sync,
) -> Vec<Result<Built<'a>>> {
    let source = |batch: &Batch| Source::new(batch.job(maker.asset, maker.passages));
    let sources = a_few_at_a_time(batches, source);
    let mut drafts = a_few_at_a_time(&sources, |source| {
        let draft = Draft::new(source);
        done();
        draft
    });
    let mut levels: Vec<(usize, Walker)> = Vec::new();
    for batch in batches {
        for piece in &batch.pieces {
            let level = walker_of(batch).map(|walker| (maker.asset.scene_of(piece), walker));
            levels.extend(level.filter(|level| !levels.contains(level)));
        }
    }
    for (scene, walker) in levels {
        Level::new(maker, batches, scene, walker).mend(&mut drafts);
    }
    let built = |((batch, source), draft): ((&Batch<'a>, &Source), Draft)| {
        Ok(maker.place(batch, &source.job, draft.shapes?))
    };
    batches.iter().zip(&sources).zip(drafts).map(built).collect()
}
