//! The steps of a cook of many models.

use std::collections::BTreeSet;
use std::path::PathBuf;

use forge_asset::NodeName;
use forge_audit::report::{FitSection, fit_page};
use forge_cook::Rules;

use super::cache::{Cache, Report};
use super::clashes::drop_clashes;
use super::dependencies::Dependencies;
use super::model::{CookRun, Refreshed};
use super::prune::sweep;
use super::request::{Cooked, Request, Summary};
use crate::batch::{self, Outcome};
use crate::clips::Clips;
use crate::config::{ModelSettings, Project, RuleUse};
use crate::error::{Cause, Result};
use crate::inputs::{Input, Inputs, Places};
use crate::ownership::{FileKind, ReportFile};
use crate::paths::slashed;
use crate::progress::{Meter, Progress, Silent};
use crate::status::Status;
use crate::wording::{idle, see_through};

/// Writes a cooked copy of each model whose copy is not up to date.
pub fn run(
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
    mut on_model: impl FnMut(Outcome<Cooked>) -> Result<()> + Send,
) -> Result<Summary> {
    let output = output_of(project, request)?;
    if output.is_file() {
        return Err(Cause::OutputIsFile(output.clone()).into());
    }
    let named = project.inputs_or_own(&request.inputs)?;
    if !project.tells_models_apart() {
        let settings = ModelSettings::of_defaults(project, &request.overrides);
        settings
            .asked(&NodeName::alone(""), None)
            .map_or(Ok(()), |it| it.check(settings.target()))
            .map_err(Cause::Cook)?;
    }
    let places = Places { output: Some(output), records: &project.baseline_dir };
    let mut inputs = Inputs::find(named, places, progress);
    let depfile = request
        .depfile
        .iter()
        .map(|it| ReportFile { path: it.path.clone(), kind: FileKind::Depfile });
    let page =
        request.html.iter().map(|path| ReportFile { path: path.clone(), kind: FileKind::Page });
    project.check_reports(&Vec::from_iter(depfile.chain(page)), &inputs.models, &request.clips)?;
    drop_clashes(&mut inputs, output, project, &request.overrides, progress);
    let mut rule_use = RuleUse::new(project, &inputs.models);
    inputs.keep_shard(request.shard);

    let clips = Clips::load(&request.clips, project, progress)?;
    let cache = Cache::new(output);
    let run = CookRun::new(project, request, &cache, &clips.clips);
    let mut dependencies = request
        .depfile
        .as_ref()
        .map(|depfile| Dependencies::new(depfile, project, output, &clips.paths));
    let name_of =
        |model: &Input| ModelSettings::new(project, model, &request.overrides).output_name(model);
    let mut cooked = 0;
    let mut up_to_date = 0;
    let mut fell_short = false;
    let mut are_clips_idle = None;
    let mut see_through = BTreeSet::new();
    let mut avatars = Vec::new();
    let mut sections = Vec::new();
    let hear = |model: &Input, outcome: Outcome<Refreshed>| {
        let refreshed = outcome.result.as_ref().ok();
        if let Some(dependencies) = &mut dependencies {
            dependencies.add(model, &name_of(model), refreshed.map(|refreshed| &refreshed.receipt));
        }
        let not_fitted =
            |reason: String| FitSection::NotFitted { file: outcome.label.clone(), reason };
        sections.extend(outcome.result.as_ref().err().map(|error| not_fitted(error.to_string())));
        let settings = ModelSettings::new(project, model, &request.overrides);
        if let Some(Refreshed { receipt, notes }) = refreshed {
            match notes {
                Some(_) => cooked += 1,
                None => up_to_date += 1,
            }
            fell_short |= !receipt.report.shortfalls.is_empty();
            match receipt.report.is_avatar {
                true if request.html.is_some() => {
                    avatars.push((model.clone(), outcome.label.clone()))
                }
                _ => sections.push(not_fitted("it is no VRM avatar".into())),
            }
            *are_clips_idle.get_or_insert(!request.clips.is_empty()) &=
                !receipt.report.plays_clips(&settings);
            rule_use.saw(model, &receipt.report.names);
            let unnamed =
                receipt.report.see_through.iter().filter(|it| !settings.names_material(it));
            see_through.extend(unnamed.cloned());
        }
        let line = |(node, material): (&NodeName, Option<&str>)| {
            let of_material = material.map(|it| format!(", material {it}")).unwrap_or_default();
            format!("{node}{of_material}: {}", settings.explain(node, material))
        };
        let idle = |report: &Report| {
            let has_walker =
                report.names.pairs().any(|(node, it)| settings.budgets(node, it).walker.is_some());
            idle::warnings(&report.idle_keys, &request.overrides, has_walker)
        };
        on_model(outcome.map(|Refreshed { receipt, notes }| Cooked {
            explanation:
                receipt.report.names.pairs().filter(|_| request.explain).map(line).collect(),
            output: output.join(name_of(model)),
            was_up_to_date: notes.is_none(),
            notes: notes.unwrap_or_default(),
            warnings: [idle(&receipt.report), receipt.report.warnings].concat(),
            shortfalls: receipt.report.shortfalls,
        }))
    };
    let refresh = |model: &Input, meter: Meter| run.refresh(model, meter);
    let finished = batch::run_anywhere(
        "cooking",
        (&inputs, request.cluster.as_deref()),
        progress,
        refresh,
        hear,
    )?;
    if are_clips_idle == Some(true) && request.shard.is_none() {
        return Err(Cause::NonePlaysClips.into());
    }
    see_through::warn(&see_through, progress);
    rule_use.report_rules(progress);

    let output_name = |model: &Input| slashed(&name_of(model));
    let unreadable: Vec<&Input> = finished.unreadable.iter().map(|(model, _)| *model).collect();
    let unmade: BTreeSet<String> = unreadable.iter().copied().map(output_name).collect();
    let current = inputs.models.iter().map(output_name).filter(|name| !unmade.contains(name));
    sweep(&cache, current, request.prune, output, progress)?;

    let depfile = dependencies.map(|it| it.into_text(named, &unreadable, progress));
    for (model, label) in avatars {
        sections.push(run.compare(&model, &label, &output.join(model.cooked_name()))?);
    }
    let html = request.html.as_ref().map(|_| fit_page(&sections));
    let status = Status::failure_if(fell_short).max(finished.status);
    Ok(Summary { output: output.clone(), cooked, up_to_date, depfile, html, status })
}

/// A worker's share of [`run`].
pub fn work(project: &Project, request: &Request, jobs: &[String]) -> Result<Vec<String>> {
    let clips = Clips::load(&request.clips, project, &Silent)?;
    let cache = Cache::new(output_of(project, request)?);
    let run = CookRun::new(project, request, &cache, &clips.clips);
    batch::answer(jobs, |model, meter| run.refresh(model, meter))
}

fn output_of<'a>(project: &'a Project, request: &'a Request) -> Result<&'a PathBuf> {
    Ok(request.output.as_ref().or(project.output.as_ref()).ok_or(Cause::NoOutput)?)
}
