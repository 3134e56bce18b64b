//! The project: forge.toml, if there is one, with its paths resolved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use forge_asset::skeleton::BoneNames;
use forge_audit::Waiver;
use forge_formats::Standing;
use forge_sim::crowd::CrowdSettings;

use super::rule::Rule;
use super::schema;
use super::text::Text;
use crate::error::{Cause, Error, InFile, Result};
use crate::files;
use crate::inputs::{Input, Inputs, Places};
use crate::ownership::{ReportFile, check_reports};
use crate::paths::{folder_of, relative, resolved};
use crate::progress::{Progress, Silent};

pub const FILE_NAME: &str = "forge.toml";
/// A short, commented forge.toml to start from.
pub const TEMPLATE: &str = include_str!("template.toml");

const DEFAULT_BASELINE_DIR: &str = "baselines";

/// It searches its inputs only once, so load it afresh for each call.
#[derive(Default)]
pub struct Project {
    pub(crate) file: Option<PathBuf>,
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) output: Option<PathBuf>,
    pub(crate) clips: Vec<PathBuf>,
    /// What the clips' skeletons call their bones.
    pub(crate) bones: BoneNames,
    pub(crate) baseline_dir: PathBuf,
    pub(crate) envelope: Option<f64>,
    pub(crate) records_crowds: bool,
    pub(crate) crowd: CrowdSettings,
    /// Where models may refer to files, beside their own input folder.
    pub(crate) readable_folders: Vec<PathBuf>,
    /// forge.toml's folder, resolved.
    pub(super) root: PathBuf,
    /// The defaults, then the rules in order.
    pub(super) rules: Vec<Rule>,
    /// Each with its file's path from the root.
    pub(super) waivers: Vec<(String, Waiver)>,
    /// Files that forge did not write may be replaced, whatever the rules say.
    pub may_overwrite: bool,
    /// A hash of forge.toml.
    pub(crate) fingerprint: String,
    sources: OnceLock<Sources>,
}

/// The paths of the project's models from its root, by the name of their cooked copy less its extension.
type Sources = BTreeMap<PathBuf, Vec<String>>;

impl Project {
    /// From the file that is `named`, or else the nearest forge.toml in or above the working directory.
    /// Models may also refer to files in the `allowed` folders.
    pub fn load(named: Option<&Path>, allowed: &[PathBuf]) -> Result<Self> {
        let here = resolved(Path::new("."));
        let nearest =
            || here.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file());
        let file = named
            .map(PathBuf::from)
            .or_else(|| nearest().map(|file| relative(&file, &here).into()));
        let mut project = match file {
            Some(file) => Self::parse(&file, &files::read_text(&file).in_file(&file)?)?,
            None => Self {
                root: here.clone(),
                baseline_dir: DEFAULT_BASELINE_DIR.into(),
                ..Self::default()
            },
        };
        project.readable_folders.extend(allowed.iter().map(|folder| resolved(folder)));
        project.readable_folders.extend([here, project.root.clone()]);
        Ok(project)
    }

    /// From `text`, as if it were the content of `file`.
    pub fn parse(file: &Path, text: &str) -> Result<Self> {
        let name = file.display().to_string();
        let text = Text { name: &name, text };
        let written: schema::File = text.parse()?;
        let folder = file.parent().unwrap_or(Path::new(""));
        let path = |written: &str| folder.join(written.replace('\\', "/"));
        let root = resolved(folder_of(file));
        let tables: schema::Tables = text.parse()?;
        let mut rules = vec![Rule::defaults(written.defaults, tables.defaults, &text)?];
        for (rule, table) in written.rules.into_iter().zip(tables.rule) {
            rules.push(Rule::new(rule, table, &text)?);
        }
        let mut waivers = Vec::new();
        for waiver in written.waivers {
            let place = text.place(waiver.span().start);
            let schema::Waiver { file, subject, check, ceiling, reason } = waiver.into_inner();
            if reason.trim().is_empty() {
                return Err(Error::config(&place, "a waiver needs a reason"));
            }
            let waiver = Waiver { subject, check, ceiling: ceiling.0, reason, place };
            waivers.push((relative(&resolved(&path(&file)), &root), waiver));
        }
        let allowed = written.allow_paths.0.iter();
        Ok(Self {
            file: Some(file.into()),
            inputs: written.inputs.0.iter().map(|input| path(input)).collect(),
            clips: written.clips.0.iter().map(|clip| path(clip)).collect(),
            bones: written.bones.into_iter().map(|(bone, name)| (bone.0, name)).collect(),
            output: written.output.as_deref().map(path),
            baseline_dir: path(written.baseline.dir.as_deref().unwrap_or(DEFAULT_BASELINE_DIR)),
            envelope: written.baseline.envelope.map(|envelope| envelope.0),
            records_crowds: written.baseline.crowd,
            crowd: written.crowd,
            readable_folders: allowed.map(|folder| resolved(&path(folder))).collect(),
            root,
            rules,
            waivers,
            may_overwrite: false,
            fingerprint: files::hash(text.text.as_bytes()),
            sources: OnceLock::new(),
        })
    }

    /// `named`, or else the project's inputs.
    pub(crate) fn inputs_or_own<'a>(&'a self, named: &'a [PathBuf]) -> Result<&'a [PathBuf]> {
        let inputs = if named.is_empty() { &self.inputs } else { named };
        if inputs.is_empty() { Err(Cause::NoInputs.into()) } else { Ok(inputs) }
    }

    /// The models in `named`, or else the project's. Its output folder is not searched.
    pub(crate) fn find_models(&self, named: &[PathBuf], progress: &dyn Progress) -> Result<Inputs> {
        let places = Places { output: self.output.as_deref(), records: &self.baseline_dir };
        Ok(Inputs::find(self.inputs_or_own(named)?, places, progress))
    }

    /// Refuses reports that would replace a model, one of the `others` that the run reads, or a file that is not forge's.
    pub(crate) fn check_reports(
        &self,
        reports: &[ReportFile],
        models: &[Input],
        others: &[PathBuf],
    ) -> Result<()> {
        let others = others.iter().chain(&self.clips).chain(&self.file).cloned();
        check_reports(
            reports,
            models.iter().map(Input::path).chain(others),
            self.overwrites_reports(),
        )
    }

    pub(crate) fn overwrites_reports(&self) -> bool {
        self.may_overwrite
            || self.rules.first().is_some_and(|it| it.settings.overwrite == Some(true))
    }

    /// Whether anything beyond `[defaults]` is set.
    pub(crate) fn tells_models_apart(&self) -> bool {
        self.rules.len() > 1 || !self.waivers.is_empty()
    }

    /// The paths by which rules and waivers may know a model: its own and, for a cooked copy, its source's.
    pub(super) fn paths_of(&self, model: &Input) -> Vec<String> {
        if !self.tells_models_apart() {
            return Vec::new();
        }
        let own = model.absolute();
        let mut paths = vec![relative(&own, &self.root)];
        let under_output =
            self.output.as_ref().and_then(|output| own.strip_prefix(resolved(output)).ok());
        let is_own_input = || self.inputs.iter().any(|input| own.starts_with(resolved(input)));
        // No cook writes a fallback format.
        let is_source =
            model.standing() == Standing::Fallback || (under_output.is_none() && is_own_input());
        if !is_source {
            let stem = under_output.unwrap_or(&model.name).with_extension("");
            paths.extend(self.sources().get(&stem).into_iter().flatten().cloned());
        }
        paths
    }

    /// The paths of all the project's models, from its root.
    pub(super) fn source_paths(&self) -> impl Iterator<Item = &String> {
        self.sources().values().flatten()
    }

    fn sources(&self) -> &Sources {
        self.sources.get_or_init(|| {
            let mut sources = Sources::new();
            // One at a time, since a file under two of them has a cooked name under each.
            for input in self.inputs.chunks(1) {
                let places = Places { output: self.output.as_deref(), records: &self.baseline_dir };
                for model in Inputs::find(input, places, &Silent).models {
                    let paths = sources.entry(model.name.with_extension("")).or_default();
                    paths.push(relative(&model.absolute(), &self.root));
                }
            }
            sources
        })
    }
}
