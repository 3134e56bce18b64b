//! A whole audit: measuring the colliders of models against their art.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use forge_audit::report::{self, Illustration, Page, Reason, Unjudged, junit};
use forge_audit::{Brief, Finding};
use forge_formats::Imported;
use serde::{Deserialize, Serialize};

use crate::batch::{self, Outcome};
use crate::clips::Clips;
use crate::cluster::Cluster;
use crate::config::{ModelNames, ModelSettings, Project, RuleUse, Settings};
use crate::cook::freshness;
use crate::error::{InFile, Result};
use crate::findings::{Method, findings, with_brief};
use crate::inputs::{Input, Inputs, Root, Shard};
use crate::ownership::ReportFile;
use crate::progress::{Meter, Notice, Progress, Silent};
use crate::reports::Reports;
use crate::source::Source;
use crate::status::Status;
use crate::wording::idle::{self, AuditFlags};

#[derive(Default)]
pub struct Request {
    /// Models and folders. Without any, the project's, as cooked where they have been.
    pub inputs: Vec<PathBuf>,
    pub overrides: Settings,
    /// A file whose colliders replace each model's own, or a folder that has such a file for each.
    pub collider: Option<PathBuf>,
    /// Motions to play avatars in. Without any, the project's.
    pub clips: Vec<PathBuf>,
    pub poses: Vec<String>,
    /// Play avatars with segment collision.
    pub segments: bool,
    pub shard: Option<Shard>,
    pub cluster: Option<Arc<dyn Cluster>>,
    pub wants_html: bool,
    pub wants_junit: bool,
    /// Files that the caller will write. It is an error if one is an input.
    pub reports: Vec<ReportFile>,
}

#[derive(Serialize, Deserialize)]
pub struct Audited {
    /// Passes included, with waivers applied, and with points in the file's own axes.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

pub struct Summary {
    /// The counts, and the worst failures.
    pub verdicts: report::Summary,
    pub html: Option<String>,
    pub junit: Option<Vec<u8>>,
    pub status: Status,
}

/// A model's result, with what only the run itself needs.
#[derive(Serialize, Deserialize)]
struct Inspected {
    audited: Audited,
    illustration: Option<Illustration>,
    names: ModelNames,
    plays_clips: bool,
}

pub fn run(
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
    mut on_model: impl FnMut(Outcome<Audited>) -> Result<()> + Send,
) -> Result<Summary> {
    let inputs = find_inputs(project, request, progress)?;
    let work = inspector(project, request, progress)?;

    let mut reports = Reports {
        verdicts: report::Summary::default(),
        suites: request.wants_junit.then(Vec::new),
        page: request.wants_html.then(Page::default),
    };
    let unjudged = |file: &str, reason, text| Unjudged { file: file.into(), reason, text };
    for (file, text) in &inputs.problems {
        reports.add_unjudged(unjudged(file, Reason::Unreadable, text.clone()));
    }
    let mut rule_use = RuleUse::new(project, &inputs.models);
    let mut are_clips_idle = None;
    let hear = |model: &Input, mut outcome: Outcome<Inspected>| {
        let label = &outcome.label;
        match &mut outcome.result {
            Ok(Inspected { audited, illustration, names, plays_clips }) => {
                *are_clips_idle.get_or_insert(!request.clips.is_empty()) &= !*plays_clips;
                rule_use.saw(model, names);
                reports.add(label, &audited.findings, illustration.take());
            }
            Err(error) => {
                reports.add_unjudged(unjudged(label, Reason::Unreadable, error.to_string()));
            }
        }
        on_model(outcome.map(|inspected| inspected.audited))
    };
    let finished = batch::run_anywhere(
        "auditing",
        (&inputs, request.cluster.as_deref()),
        progress,
        work,
        hear,
    )?;

    if are_clips_idle == Some(true) && request.shard.is_none() {
        return Err(crate::Cause::NonePlaysClips.into());
    }
    for (model, warning) in finished.unreadable {
        reports.add_unjudged(unjudged(&inputs.label(model), Reason::PassedOver, warning));
    }
    rule_use.report_rules(progress);
    for (file, text) in rule_use.waivers_of_gone_files() {
        progress.notice(Notice::Failure(text.clone()));
        reports.add_unjudged(unjudged(file, Reason::StaleWaiver, text));
    }

    let Reports { verdicts, suites, page } = reports;
    let junit = suites.map(|suites| junit("forge audit", &suites)).transpose()?;
    let html = page.map(|page| page.html(&verdicts));
    let status = Status::failure_if(verdicts.has_failures()).max(finished.status);
    Ok(Summary { verdicts, html, junit, status })
}

/// A worker's share of [`run`].
pub fn work(project: &Project, request: &Request, jobs: &[String]) -> Result<Vec<String>> {
    batch::answer(jobs, inspector(project, request, &Silent)?)
}

/// Loads what all the models share.
fn inspector(
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
) -> Result<impl Fn(&Input, Meter) -> Result<Inspected> + Sync> {
    let import = |path: &Path| import_colliders(path, project, &request.overrides);
    let colliders =
        request.collider.as_deref().filter(|it| !it.is_dir()).map(import).transpose()?;
    let clips = Clips::load(&request.clips, project, progress)?.clips;
    Ok(move |model: &Input, meter: Meter| {
        let Request { poses, segments, .. } = request;
        let method = Method { clips: &clips, poses, segments: *segments, ..Method::default() };
        inspect(model, project, request, colliders.as_ref(), method, meter)
    })
}

fn find_inputs(project: &Project, request: &Request, progress: &dyn Progress) -> Result<Inputs> {
    let mut inputs = project.find_models(&request.inputs, progress)?;
    inputs.keep_shard(request.shard);
    if let Some(output) = project.output.as_deref().filter(|_| request.inputs.is_empty()) {
        inputs.pass_over(Input::cooked_name, progress);
        let no_flags = Settings::default();
        inputs.prefer_cooked_copies(output, |it| {
            ModelSettings::new(project, it, &no_flags).output_name(it)
        });
    }
    inputs.add_descriptions();
    let sources = inputs.models.iter().filter_map(|model| Some(model.source.as_ref()?.path()));
    let others =
        Vec::from_iter(request.clips.iter().chain(&request.collider).cloned().chain(sources));
    project.check_reports(&request.reports, &inputs.models, &others)?;
    Ok(inputs)
}

fn import_colliders(path: &Path, project: &Project, overrides: &Settings) -> Result<Imported> {
    let input = Input::of_file(path);
    let assumptions = ModelSettings::new(project, &input, overrides).assumptions();
    Source::new(&input, project).import(&assumptions).in_file(path)
}

/// The file at `path` or, if that is a folder, the model's own file in it. It has the model for its source.
fn collider_file_of(model: &Input, path: &Path) -> Result<Input> {
    let file = match path.is_dir() {
        false => Input::of_file(path),
        true => {
            let files =
                ["glb", "fbx"].map(|it| Input::new(Root::new(path), model.collider_name(it)));
            let found = files.iter().find(|file| file.path().is_file()).cloned();
            found.ok_or_else(|| crate::Cause::NoColliderFile(files[0].path()))?
        }
    };
    Ok(Input { source: Some(Box::new(model.clone())), ..file })
}

fn inspect(
    model: &Input,
    project: &Project,
    request: &Request,
    colliders: Option<&Imported>,
    method: Method,
    meter: Meter,
) -> Result<Inspected> {
    let copy = model.source.as_ref().filter(|_| model.holds_colliders_alone()).map(|_| model);
    let model = copy.and_then(|it| it.source.as_deref()).unwrap_or(model);
    let settings = ModelSettings::new(project, model, &request.overrides);
    let mut asset = Source::new(model, project).import(&settings.assumptions())?;
    settings.refuse_tolerance_beyond(&asset)?;
    let named =
        request.collider.as_deref().map(|path| collider_file_of(model, path)).transpose()?;
    let collider_file = named.or(copy.cloned());
    let own = collider_file.as_ref().filter(|_| colliders.is_none());
    let own =
        own.map(|it| import_colliders(&it.path(), project, &request.overrides)).transpose()?;
    let colliders = colliders.or(own.as_ref());
    let freshness = match &collider_file {
        Some(file) => freshness::of_colliders(file, project),
        None => freshness::of_copy(model, &asset, project),
    };
    let method = Method { freshness: freshness.as_ref(), ..method };
    if let Some(colliders) = colliders {
        asset.asset.adopt_colliders(colliders);
    }
    let has_hitboxes = || {
        with_brief(&asset, &settings, method, meter, |brief| {
            forge_audit::has_hitboxes(&asset, brief)
        })
    };
    let plays_clips = request.clips.is_empty() || asset.avatar.is_some() || has_hitboxes();
    model.refuse_idle_clips(&request.inputs, &request.clips, plays_clips)?;
    let mut findings = findings(&asset, &settings, method, meter);
    let illustrate = |brief: &Brief| Illustration::of(&asset, brief, &findings);
    let illustration =
        request.wants_html.then(|| with_brief(&asset, &settings, method, meter, illustrate));
    findings.iter_mut().for_each(|it| it.point = it.point.map(|point| asset.in_file_axes(point)));
    let mut warnings = std::mem::take(&mut asset.asset.warnings);
    if asset.is_from_first_release() && colliders.is_none() && !asset.is_robot {
        let advice = "forge 0.1 cooked it, and Godot 4 may misread it; cook it again for Godot";
        warnings.push(advice.into());
    }
    let given = AuditFlags {
        settings: &request.overrides,
        has_collider: colliders.is_some(),
        has_poses: !request.poses.is_empty(),
        segments: request.segments,
    };
    warnings.extend(idle::of_audit(&asset, &given, &findings));
    let names = ModelNames::of(&asset);
    Ok(Inspected { audited: Audited { findings, warnings }, illustration, names, plays_clips })
}
