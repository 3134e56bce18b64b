//! Rigs an avatar's hair and clothes so that they stay out of its body in stock runtimes, and move much as before.
//!
//! In: a VRM, and the clips that it will play, if they are known. Out: the same VRM, with the colliders, skin weights and
//! joints that a rigger would give it.
//!
//! A collider that is added can steer hair into the body as well as out of it, so nothing is kept unless a simulation
//! agrees. Each garment is fitted alone.
//!
//! | Module | Step |
//! | --- | --- |
//! | `objective` | Records the body in training motions, and measures a garment's `rigging` in them |
//! | `budget` | Shares the colliders and the work among the garments |
//! | `colliders`, `weights` | The unknowns, and where they start |
//! | `descent` | Minimises the objective in those |
//! | `stages` | Tries the levers in turn, and keeps those that help and leave the garment hanging as it does when `still` |
//! | `export`, `gate` | Writes the file, and plays it in motions that the fit never saw |
//! | `notes` | Says what came of it |

mod budget;
mod colliders;
mod descent;
mod export;
mod gate;
mod notes;
mod objective;
mod rigging;
mod stages;
mod still;
mod subject;
mod weights;

use forge_formats::gltf::Output;
use forge_formats::{Files, Imported};
use rayon::prelude::*;

use crate::error::Result;
use crate::goal::Brief;
use crate::output::Cooked;
use crate::remark::{Note, Remark, Warning};
use gate::Gate;
use objective::{Objective, Recorder};
use rigging::Rigging;
use stages::{Kept, Stages};
use subject::Subject;

/// Twice what VRChat's "medium" rank allows, and little for a runtime to test.
const USUAL_COLLIDERS: usize = 64;
/// The shares of a cook's progress that the recordings and the stages stand for. The rest is the gate.
const PROGRESS_SHARES: [f64; 2] = [0.15, 0.65];

pub fn cook(asset: &Imported, files: &dyn Files, brief: &Brief) -> Result<Cooked> {
    // Starting from what the author made is what lets a cooked file cook to the same bytes.
    let mut output = Output::of(asset, files)?;
    let warnings = output.warnings.drain(..).map(Warning::OfFormat).collect();
    output.remove_avatar_fit();
    let source = output.finish()?;
    let authored = Imported::from_gltf(&source, files)?;
    let subject = Subject::new(&authored)?;
    let Subject { rig, skinned, .. } = &subject;
    if !skinned.can_clip() {
        let notes = vec![Remark::on_file(Note::NothingToFit)];
        return Ok(Cooked { bytes: source, notes, warnings, ..Cooked::default() });
    }

    let recorder = Recorder::new(rig, skinned);
    let recordings = recorder.built_in()?;
    let recordings = Vec::from_iter(&recordings);
    (brief.progress)(PROGRESS_SHARES[0]);

    let asked_of = |spring: &str| brief.rules.asked(&forge_asset::NodeName::alone(spring), None);
    let start = |garment| {
        let rigging =
            Rigging::authored(rig, skinned, garment, &|spring| Some(asked_of(spring)?.levers));
        Ok((Objective::new(&subject, &recorder, garment, &rigging, &recordings)?, rigging))
    };
    let (objectives, mut starts): (Vec<_>, Vec<_>) =
        skinned.garments.par_iter().map(start).collect::<Result<_>>()?;
    let asked = rig.avatar.chains.iter().find_map(|chain| asked_of(&chain.name)?.colliders);
    let most = asked.unwrap_or(USUAL_COLLIDERS.max(rig.colliders_in_use().len()));
    let allowances = budget::share(rig, &objectives, &mut starts, most)?;

    let body = colliders::body_spheres(&subject, &recorder.needles);
    let progress = |share: f64| (brief.progress)(PROGRESS_SHARES[1] * share);
    let stages = |index: usize| {
        Stages::new(&objectives[index], &starts[index], &body, allowances[index], &progress)
    };
    let stages: Vec<Stages> =
        (0..starts.len()).into_par_iter().map(stages).collect::<Result<_>>()?;
    let mut all_kept: Vec<Kept> = stages.par_iter().map(Stages::run).collect::<Result<_>>()?;

    let gate = Gate::new(&subject, files, brief.clips);
    let mut passed = gate.step_down(&mut all_kept)?;
    if !brief.clips.is_empty() {
        let of_clips = recorder.of_clips(brief.clips)?;
        let refine = |(stages, kept): (&Stages, &Kept)| stages.refined_for(kept.top(), &of_clips);
        let refined = stages.par_iter().zip(&all_kept).map(refine).collect::<Result<_>>()?;
        passed = gate.keep_better_in_clips(passed, &mut all_kept, refined)?;
    }
    let notes = notes::of(&gate, &passed, &starts, &all_kept);
    let shortfalls = notes::shortfalls(&gate, &passed, most);
    Ok(Cooked { bytes: passed.bytes, notes, warnings, shortfalls, ..Cooked::default() })
}
