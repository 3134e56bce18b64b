//! Keeps an output from replacing an input or another output.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::delivery::is_fbx;
use crate::config::{ModelSettings, OutputFormat, Project, Settings};
use crate::error::Cause;
use crate::inputs::{Input, Inputs};
use crate::paths::{caseless_key, name_key, resolved, slashed};
use crate::progress::{Notice, Progress};
use crate::source::Source;

/// The path of a model's output.
type Naming<'a> = &'a dyn Fn(&Input) -> PathBuf;

/// Optional files give way to a preferred model, or if they cannot be read. Models that still clash are
/// left out, as errors.
pub fn drop_clashes(
    inputs: &mut Inputs,
    output: &Path,
    project: &Project,
    overrides: &Settings,
    progress: &dyn Progress,
) {
    // An FBX that is to come back as one gives way to no GLB of its name.
    let identity = |model: &Input| {
        let format = ModelSettings::new(project, model, overrides).format();
        let stays_fbx = format == OutputFormat::Fbx && is_fbx(model);
        if stays_fbx { model.name.clone() } else { model.cooked_name() }
    };
    inputs.pass_over(identity, progress);
    let name = |model: &Input| ModelSettings::new(project, model, overrides).output_name(model);
    drop_unreadable_rivals(inputs, &name, project, overrides, progress);

    let mut clashing = BTreeSet::new();
    for [first, second] in sharing_an_output(&inputs.models, &name) {
        let cause = Cause::SharedOutput {
            first: inputs.models[first].path(),
            second: inputs.models[second].path(),
            output: output.join(name(&inputs.models[first])),
        };
        inputs.fail(cause.into(), progress);
        clashing.extend([first, second]);
    }
    for index in replacing_an_input(&inputs.models, &name, output) {
        let path = output.join(name(&inputs.models[index]));
        inputs.fail(Cause::OutputIsInput(path).into(), progress);
        clashing.insert(index);
    }
    inputs.remove(&clashing);
}

/// A compiler's `gear.obj` is no rival to `gear.stl`.
fn drop_unreadable_rivals(
    inputs: &mut Inputs,
    name: Naming,
    project: &Project,
    overrides: &Settings,
    progress: &dyn Progress,
) {
    let mut rivals: BTreeSet<usize> =
        sharing_an_output(&inputs.models, name).concat().into_iter().collect();
    rivals.retain(|&index| {
        let model = &inputs.models[index];
        if !model.is_optional {
            return false;
        }
        let assumptions = ModelSettings::new(project, model, overrides).assumptions();
        let imported = Source::new(model, project).import(&assumptions);
        imported
            .inspect_err(|error| progress.notice(Notice::Warning(model.passed_over(error))))
            .is_err()
    });
    inputs.remove(&rivals);
}

/// Pairs of indices.
fn sharing_an_output(models: &[Input], name: Naming) -> Vec<[usize; 2]> {
    let mut keys: Vec<(u64, usize)> =
        models.iter().map(|model| caseless_key(&name(model))).zip(0..).collect();
    keys.sort_unstable();
    let shared = keys.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    shared.map(|pair| [pair[0].1, pair[1].1]).collect()
}

fn replacing_an_input(models: &[Input], name: Naming, output: &Path) -> Vec<usize> {
    let identity = |path: &Path| name_key(&slashed(&resolved(path)));
    let sources: BTreeSet<u64> = models.iter().map(|model| identity(&model.absolute())).collect();
    let replaces = |model: &Input| sources.contains(&identity(&output.join(name(model))));
    (0..models.len()).filter(|&index| replaces(&models[index])).collect()
}
