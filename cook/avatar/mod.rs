//! Fits an avatar's spring colliders, so that it clips less in stock runtimes and moves as before.
//!
//! In: a VRM, and the clips that it will play, if they are known. Out: the same VRM, whose springs share a
//! budget of colliders.
//!
//! This is simulation-based optimisation, without derivatives. A collider that is added can steer
//! hair into the body as well as out of it, so a change is kept only if simulation agrees.
//!
//! A *set-up* is one spring group's colliders and hit radii. A *probe* is a vertex that is tested
//! in place of its neighbours.
//!
//! | Module | Step |
//! | --- | --- |
//! | `training` | Records the body in the training motions, once |
//! | `group`, `probes` | Splits the avatar into spring groups, and picks vertices to test for each |
//! | `pool` | Shares the work and the colliders among the groups, round by round |
//! | `search` | Optimises one group for one round, by threshold accepting |
//! | `propose`, `levers` | The moves of that search |
//! | `evaluate`, `distance` | Simulates a set-up, and measures its probes against the body |
//! | `cost` | What is minimised: clipping, with penalties for a changed look |
//! | `gate` | Plays the exported avatar in motions that the search never saw, and drops the fits that do harm |
//! | `notes` | Says what came of it |

mod cost;
mod distance;
mod evaluate;
mod gate;
mod group;
mod levers;
mod notes;
mod pool;
mod probes;
mod propose;
mod search;
mod training;

use forge_asset::additions::SpringFit;
use forge_asset::formats::gltf::Output;
use forge_asset::{Files, Imported};
use forge_sim::pose::Rig;
use forge_sim::skin::Skinned;

pub use levers::{Lever, Levers};

use crate::cooked::Cooked;
use crate::error::Result;
use crate::order::Order;
use gate::Gate;
use group::SpringGroup;
use training::TrainingMotions;

/// Twice what VRChat's "medium" rank allows, and little for a runtime to test.
const USUAL_COLLIDERS: usize = 64;

pub fn cook(asset: &Imported, files: &dyn Files, order: &Order) -> Result<Cooked> {
    // Starting from what the author made is what lets a cooked file cook to the same bytes.
    let mut output = Output::of(asset, files)?;
    let warnings = std::mem::take(&mut output.warnings);
    output.remove_spring_fits();
    let source = output.finish()?;
    let authored = Imported::from_gltf(&source, files)?;
    let rig = Rig::new(&authored)?;
    let skinned = Skinned::new(&authored, &rig);
    if skinned.driven.is_empty() || skinned.body.is_empty() {
        let notes =
            vec!["no hair or cloth swings against a body, so there is nothing to fit".into()];
        return Ok(Cooked { bytes: source, notes, warnings, ..Cooked::default() });
    }

    let recipe = |spring: &str| order.rules.recipe(spring, None);
    let groups = SpringGroup::all(&authored, &rig, &skinned, &|it| Some(recipe(it)?.levers));
    let asked = rig.avatar.chains.iter().find_map(|chain| recipe(&chain.name)?.colliders);
    let most = asked.unwrap_or(USUAL_COLLIDERS.max(rig.colliders_in_use().len()));
    let motions = TrainingMotions::record(&rig, &skinned, order.clips)?;
    let mut fits =
        pool::fit(&rig, &groups, &motions, (most, skinned.driven.len()), order.progress)?;
    drop(motions);

    let export = |fits: &[SpringFit]| {
        let mut output = Output::of(&authored, files)?;
        output.add_spring_fits(rig.avatar.version, fits);
        output.finish()
    };
    // Dropping one fit changes the vertices that it shares with others, so repeat until none drops.
    let gate = Gate::new(&rig, &skinned, order.clips)?;
    loop {
        let bytes = export(&Vec::from_iter(fits.iter().filter_map(pool::Fit::for_export)))?;
        let after = gate.try_out(Rig::new(&Imported::from_gltf(&bytes, files)?.asset)?)?;
        if !gate.drop_harmful(&mut fits, &after) {
            let notes = notes::of(&gate, &after, &fits);
            let shortfalls = notes::shortfalls(&gate, &after, most);
            return Ok(Cooked { bytes, notes, warnings, shortfalls, ..Cooked::default() });
        }
    }
}
