//! The cook of one model: in memory, and through the cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forge_asset::clip::Clip;
use forge_audit::report::{FitSection, fit_section};
use forge_cook::{Brief, Cooked};
use forge_formats::robot::{Robot, Written};
use forge_formats::{Assumptions, Files, Format, Imported, Standing, description, fbx};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Origin, Receipt, Report};
use super::delivery::{self, Original};
use super::key::CacheKey;
use super::request::Request;
use super::{foreign, freshness, robot};
use crate::config::{ModelNames, ModelSettings, Project, Settings};
use crate::error::{Cause, Result};
use crate::files::{self, hash};
use crate::inputs::Input;
use crate::paths::{folder_of, resolved, slashed};
use crate::progress::Meter;
use crate::source::Source;
use crate::wording::idle::{IdleKeys, flag_of_key};
use crate::wording::plausibility;
use crate::wording::remarks::Said;

/// Cooks an asset that belongs to no project, as a whole cook would, and writes nothing.
pub fn in_memory(asset: &Imported, files: &dyn Files, settings: &Settings) -> Result<Cooked> {
    with_settings(asset, files, &ModelSettings::alone(settings), &[], &|_| ())
}

pub fn with_settings(
    asset: &Imported,
    files: &dyn Files,
    settings: &ModelSettings,
    clips: &[Clip],
    progress: Meter,
) -> Result<Cooked> {
    settings.refuse_tolerance_beyond(asset)?;
    let brief = Brief { rules: settings, clips, target: settings.target(), progress };
    Ok(forge_cook::cook(asset, files, &brief).map_err(Cause::Cook)?)
}

/// The bytes of the model's copy in the project's output folder, if a cook with these `settings` would leave that as it is.
pub fn up_to_date_copy(
    model: &Input,
    project: &Project,
    settings: &ModelSettings,
    key: &CacheKey,
) -> Option<Vec<u8>> {
    let cache = Cache::new(project.output.as_ref().filter(|_| settings.is_plain_copy())?);
    let receipt = cache.receipt(&slashed(&model.cooked_name()))?;
    let source = Source::new(model, project);
    let content = hash(&source.bytes().ok()?);
    let is_current = receipt.recipe == key.of(model, &content, settings, &receipt.report)
        && cache.is_intact(&receipt, &source);
    is_current.then(|| files::read(&cache.path_of(&model.cooked_name())).ok())?
}

/// What all the models of one cook share.
pub struct CookRun<'a> {
    project: &'a Project,
    request: &'a Request,
    cache: &'a Cache,
    clips: &'a [Clip],
    key: CacheKey,
}

/// An output that is up to date.
#[derive(Serialize, Deserialize)]
pub struct Refreshed {
    pub receipt: Receipt,
    /// What was made, or `None` if there was nothing to do.
    pub notes: Option<Vec<String>>,
}

/// The files of one model by their paths under the output folder, and what there is to say of them.
struct Made {
    files: Vec<(PathBuf, Vec<u8>)>,
    notes: Vec<String>,
    report: Report,
}

impl<'a> CookRun<'a> {
    pub fn new(
        project: &'a Project,
        request: &'a Request,
        cache: &'a Cache,
        clips: &'a [Clip],
    ) -> Self {
        Self { project, request, cache, clips, key: CacheKey::new(&request.build, clips) }
    }

    /// Brings one model's output up to date.
    pub fn refresh(&self, model: &Input, meter: Meter) -> Result<Refreshed> {
        let settings = ModelSettings::new(self.project, model, &self.request.overrides);
        let source = Source::new(model, self.project);
        let bytes = source.bytes()?;
        let bytes_hash = hash(&bytes);
        let key = |report: &Report| self.key.of(model, &bytes_hash, &settings, report);
        let origin = |report: &Report| Origin {
            content: bytes_hash.clone(),
            settings: freshness::settings_hash(model, report, self.project),
            flags: self.request.overrides.keys().map(flag_of_key).collect(),
        };
        let name = slashed(&settings.output_name(model));
        let refuse_idle_clips = |report: &Report| {
            model.refuse_idle_clips(
                &self.request.inputs,
                &self.request.clips,
                report.plays_clips(&settings),
            )
        };
        let source_key = self.cache.source_key(&model.absolute());

        if let Some(mut receipt) = self.cache.receipt(&name).filter(|_| !self.request.force)
            && receipt.recipe == key(&receipt.report)
            // A source of its own, so that the old references do not count as new ones.
            && self.cache.is_intact(&receipt, &Source::new(model, self.project))
        {
            refuse_idle_clips(&receipt.report)?;
            let origin = Some(origin(&receipt.report));
            if receipt.source != source_key || receipt.origin != origin {
                (receipt.source, receipt.origin) = (source_key, origin);
                self.cache.write_receipt(&name, &receipt)?;
            }
            return Ok(Refreshed { receipt, notes: None });
        }

        let Made { files, notes, report } = if model.standing() == Standing::Robot {
            self.make_robot(model, &source.describe(&bytes)?, &source, &settings, meter)?
        } else {
            let uncooked = if delivery::is_fbx(model) { fbx::uncooked(&bytes)? } else { None };
            let mut bytes = uncooked.unwrap_or(bytes);
            let asset = source.import_from(&bytes, &settings.assumptions())?;
            if settings.is_plain_copy() {
                bytes = Vec::new();
            }
            self.make(Original { model, source: &source, bytes, asset }, &settings, meter)?
        };
        refuse_idle_clips(&report)?;
        let receipt = Receipt {
            source: source_key,
            recipe: key(&report),
            references: source.references(),
            outputs: files.iter().map(|(path, bytes)| (slashed(path), Some(hash(bytes)))).collect(),
            origin: Some(origin(&report)),
            report,
        };
        self.refuse_to_replace_sources(model, &files, &receipt)?;
        if !(self.project.may_overwrite || settings.may_overwrite()) {
            foreign::refuse(self.cache, &files, self.cache.receipt(&name).as_ref())?;
        }
        self.store(&name, &files, &receipt)?;
        Ok(Refreshed { receipt, notes: Some(notes) })
    }

    /// The page's section on an avatar whose output is up to date.
    pub fn compare(&self, model: &Input, label: &str, output: &Path) -> Result<FitSection> {
        let import =
            |input: &Input| Source::new(input, self.project).import(&Assumptions::default());
        let [source, fitted] = [import(model)?, import(&Input::of_file(output))?];
        fit_section(label, [&source, &fitted], self.clips)
            .map_err(|error| Cause::Cook(error.into()).into())
    }

    /// A file that the model refers to may be written only with the bytes that it has.
    fn refuse_to_replace_sources(
        &self,
        model: &Input,
        files: &[(PathBuf, Vec<u8>)],
        receipt: &Receipt,
    ) -> Result<()> {
        let folder = folder_of(&model.absolute()).to_owned();
        let found = receipt.references.iter().filter(|(_, known)| known.is_some());
        let sources =
            BTreeMap::from_iter(found.map(|(path, known)| (resolved(&folder.join(path)), known)));
        for (name, bytes) in files {
            let known = sources.get(&resolved(&self.cache.path_of(name)));
            if known.is_some_and(|known| **known != Some(hash(bytes))) {
                return Err(Cause::OutputIsInput(self.cache.as_named(name)).into());
            }
        }
        Ok(())
    }

    fn make(&self, mut original: Original, settings: &ModelSettings, meter: Meter) -> Result<Made> {
        delivery::refuse_impossible(&original, settings)?;
        if !settings.is_plain_copy() {
            // What a GLB would lack stays in the source.
            original.asset.asset.warnings.retain(|it| !it.starts_with("not carried over"));
        }
        let Original { model, source, ref asset, .. } = original;
        let cooked = with_settings(asset, source, settings, self.clips, meter)?;
        let idle_keys = IdleKeys::of_model(asset, &cooked).0;
        let format = Format::of(&model.name).map_or("", |format| format.name);
        let Said { notes, mut warnings, shortfalls } = Said::of(&cooked);
        warnings.extend(plausibility::of_size(asset, format, settings.of_whole_file(), &cooked));
        warnings.extend(plausibility::of_up_axis(asset, settings));
        let Cooked { bytes, see_through, .. } = cooked;
        let mut files = Vec::new();
        if let Some(dialect) = settings.dialect(None) {
            let path = slashed(&model.name.with_extension(""));
            let cooked = Imported::from_gltf(&bytes, source)?;
            files =
                beside(model, description::write_plain(&cooked, dialect, &path)?, &mut warnings);
        }
        files.extend(delivery::files(&original, bytes, settings)?);
        let report = Report {
            names: ModelNames::of(asset),
            see_through,
            is_avatar: asset.avatar.is_some(),
            is_robot: false,
            idle_keys,
            warnings: [asset.warnings.clone(), warnings].concat(),
            shortfalls,
        };

        Ok(Made { files, notes, report })
    }

    fn make_robot(
        &self,
        model: &Input,
        robot: &Arc<Robot>,
        source: &Source,
        settings: &ModelSettings,
        meter: Meter,
    ) -> Result<Made> {
        let Some(dialect) = settings.dialect(Some(robot.dialect)) else {
            let original =
                Original { model, source, bytes: Vec::new(), asset: robot.import_still()? };
            let mut made = self.make(original, settings, meter)?;
            let lost = "its art is cooked at rest, without its joints and shapes; --target mujoco and urdf keep those";
            made.report.warnings.push(lost.into());
            return Ok(made);
        };
        let name = settings.output_name(model);
        let name = name.file_name().unwrap_or_default().to_string_lossy();
        let (written, cooked) = robot::cook(robot, (dialect, &name), source, settings, meter)?;
        let Said { notes, warnings, shortfalls } = Said::of(&cooked);
        let mut warnings = [robot.warnings.clone(), warnings].concat();
        let files = beside(model, written, &mut warnings);
        let names = ModelNames::of_robot(robot);
        let idle_keys = IdleKeys::of_robot().0;
        let report =
            Report { names, is_robot: true, idle_keys, warnings, shortfalls, ..Report::default() };
        Ok(Made { files, notes, report })
    }

    /// Writes the files, removes those that only the previous cook made, and writes the receipt last.
    fn store(&self, name: &str, files: &[(PathBuf, Vec<u8>)], receipt: &Receipt) -> Result<()> {
        files.iter().try_for_each(|(path, bytes)| self.cache.write_output(path, bytes))?;
        let earlier = self.cache.receipt(name).into_iter().flat_map(|earlier| earlier.outputs);
        for (path, known) in earlier.filter(|(path, _)| !receipt.outputs.contains_key(path)) {
            self.cache.remove_output(&path, &known)?;
        }
        self.cache.write_receipt(name, receipt)
    }
}

/// The files, by their paths under the output folder.
fn beside(model: &Input, written: Written, warnings: &mut Vec<String>) -> Vec<(PathBuf, Vec<u8>)> {
    warnings.extend(written.warnings);
    written
        .files
        .into_iter()
        .map(|(path, bytes)| (model.name.with_file_name(path), bytes))
        .collect()
}
