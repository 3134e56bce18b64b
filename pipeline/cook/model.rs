//! The cook of one model: in memory, and through the cache.

use std::path::{Path, PathBuf};

use forge_asset::clip::Clip;
use forge_asset::formats::robot::{Robot, Written};
use forge_asset::formats::{Assumptions, Format, Standing, description};
use forge_asset::{Files, Imported};
use forge_audit::report::fit_section;
use forge_cook::{Cooked, Order, Rules, ShapeChoice};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Origin, Receipt, Report};
use super::freshness;
use super::request::Request;
use super::robot;
use crate::config::{ModelNames, ModelSettings, Project, Settings};
use crate::error::{Cause, Result};
use crate::files::hash;
use crate::inputs::Input;
use crate::paths::slashed;
use crate::progress::Meter;
use crate::source::Source;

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
    let order = Order { rules: settings, clips, target: settings.target(), progress };
    Ok(forge_cook::cook(asset, files, &order).map_err(Cause::Cook)?)
}

/// What all the models of one cook share.
pub struct CookRun<'a> {
    project: &'a Project,
    request: &'a Request,
    cache: &'a Cache,
    clips: &'a [Clip],
    clips_hash: String,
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
        Self { project, request, cache, clips, clips_hash: hash(format!("{clips:?}").as_bytes()) }
    }

    /// Brings one model's output up to date.
    pub fn refresh(&self, model: &Input, meter: Meter) -> Result<Refreshed> {
        let format = Format::of(&model.name);
        let settings = ModelSettings::new(self.project, model, &self.request.overrides);
        let source = Source::new(model, self.project);
        let bytes = source.bytes()?;
        let bytes_hash = hash(&bytes);
        let content = format!("{:?} {bytes_hash}", format.map(|format| format.name));
        let origin = |report: &Report| Origin {
            content: bytes_hash.clone(),
            settings: freshness::settings_hash(model, report, self.project),
            flags: self.request.overrides.keys().map(flag_of_key).collect(),
        };
        let name = slashed(&settings.output_name(model));
        let source_key = self.cache.source_key(&model.absolute());

        if let Some(mut receipt) = self.cache.receipt(&name).filter(|_| !self.request.force)
            && receipt.recipe == self.cache_key(&content, &settings, &receipt.report)
            // A source of its own, so that the old references do not count as new ones.
            && self.cache.is_intact(&receipt, &Source::new(model, self.project))
        {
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
            let asset = source.import_from(&bytes, &settings.assumptions())?;
            drop(bytes);
            self.make(model, asset, &source, &settings, meter)?
        };
        let receipt = Receipt {
            source: source_key,
            recipe: self.cache_key(&content, &settings, &report),
            references: source.references(),
            outputs: files.iter().map(|(path, bytes)| (slashed(path), Some(hash(bytes)))).collect(),
            origin: Some(origin(&report)),
            report,
        };
        self.store(&name, &files, &receipt)?;
        Ok(Refreshed { receipt, notes: Some(notes) })
    }

    /// The page's section on an avatar whose output is up to date.
    pub fn compare(&self, model: &Input, label: &str, output: &Path) -> Result<Option<String>> {
        let import =
            |input: &Input| Source::new(input, self.project).import(&Assumptions::default());
        let [source, fitted] = [import(model)?, import(&Input::of_file(output))?];
        fit_section(label, [&source, &fitted], self.clips)
            .map_err(|error| Cause::Cook(error.into()).into())
    }

    /// A hash of all that decides an output, apart from the files that its source refers to. Recipes enter
    /// whole, so a new field of theirs needs no change here.
    fn cache_key(&self, content: &str, settings: &ModelSettings, report: &Report) -> String {
        let build = self.request.build.as_str();
        let target = settings.target();
        let assumptions = settings.assumptions();
        let is_boned =
            |(node, it)| settings.recipe(node, it).is_some_and(|it| it.shape == ShapeChoice::Bones);
        let plays_clips = report.is_avatar || report.names.pairs().any(is_boned);
        let clips = if plays_clips { self.clips_hash.as_str() } else { "" };
        let terms = |(node, it)| (settings.recipe(node, it), settings.substance(node, it));
        let mut recipes = blake3::Hasher::new();
        for terms in report.names.pairs().map(terms) {
            recipes.update(format!("{terms:?}").as_bytes());
        }
        for (link, _) in report.names.pairs().filter(|_| report.is_robot) {
            recipes.update(settings.terms_of_audit(link).as_bytes());
        }
        let recipes = recipes.finalize();
        hash(format!("{build} {target:?} {assumptions:?} {content} {clips} {recipes}").as_bytes())
    }

    fn make(
        &self,
        model: &Input,
        asset: Imported,
        source: &Source,
        settings: &ModelSettings,
        meter: Meter,
    ) -> Result<Made> {
        let Cooked { bytes, products, see_through, notes, mut warnings, shortfalls } =
            with_settings(&asset, source, settings, self.clips, meter)?;
        let mut files = Vec::new();
        if let Some(dialect) = settings.dialect(None) {
            let stem = model.name.file_stem().unwrap_or_default().to_string_lossy();
            let cooked = Imported::from_gltf(&bytes, source)?;
            files =
                beside(model, description::write_plain(&cooked, dialect, &stem)?, &mut warnings);
        }
        files.push((model.cooked_name(), bytes));
        let report = Report {
            names: ModelNames::of(&asset),
            see_through,
            is_avatar: asset.avatar.is_some(),
            is_robot: false,
            warnings: [asset.asset.warnings, warnings].concat(),
            shortfalls,
        };
        let notes = forge_cook::describe(&products).into_iter().chain(notes).collect();
        Ok(Made { files, notes, report })
    }

    fn make_robot(
        &self,
        model: &Input,
        robot: &Robot,
        source: &Source,
        settings: &ModelSettings,
        meter: Meter,
    ) -> Result<Made> {
        let Some(dialect) = settings.dialect(Some(robot.dialect)) else {
            let mut made = self.make(model, robot.import_still()?, source, settings, meter)?;
            let lost = "its art is cooked at rest, without its joints and shapes; --target mujoco and urdf keep those";
            made.report.warnings.push(lost.into());
            return Ok(made);
        };
        let name = settings.output_name(model);
        let name = name.file_name().unwrap_or_default().to_string_lossy();
        let (written, Cooked { products, notes, warnings, shortfalls, .. }) =
            robot::cook(robot, (dialect, &name), source, settings, meter)?;
        let mut warnings = [robot.warnings.clone(), warnings].concat();
        let files = beside(model, written, &mut warnings);
        let names = ModelNames::of_robot(robot);
        let report = Report { names, is_robot: true, warnings, shortfalls, ..Report::default() };
        Ok(Made {
            files,
            notes: forge_cook::describe(&products).into_iter().chain(notes).collect(),
            report,
        })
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

fn flag_of_key(key: &str) -> String {
    format!("--{}", key.replace('_', "-"))
}
