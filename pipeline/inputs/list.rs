//! The models of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use forge_formats::Standing;

use super::folder;
use super::input::{Input, Root};
use super::places::Places;
use super::shard::Shard;
use crate::error::Error;
use crate::files;
use crate::paths::{caseless_key, relative, resolved, slashed};
use crate::progress::{Notice, Progress};
use crate::status::Status;

pub struct Inputs {
    pub models: Vec<Input>,
    /// The folders that were named, resolved.
    pub folders: Vec<PathBuf>,
    /// `Error` if something that was named had to be left out.
    pub status: Status,
    /// Each such thing, and what was said of it.
    pub problems: Vec<(String, String)>,
    pub is_sharded: bool,
    /// Whether two models have one name under their roots.
    has_ambiguous_names: bool,
}

impl Inputs {
    pub fn find(named: &[PathBuf], places: Places, progress: &dyn Progress) -> Self {
        let mut models = Vec::new();
        let mut folders = Vec::new();
        let mut problems = Vec::new();
        for path in named {
            match path.metadata() {
                Ok(metadata) if metadata.is_dir() => {
                    folders.push(resolved(path));
                    models.extend(folder::search(path, places, &mut problems));
                }
                Ok(_) => models.push(Input::of_file(path)),
                Err(error) => problems.push(Error::from(error).at(path.display())),
            }
        }
        if named.len() > 1 {
            merge_repeats(&mut models);
            models.sort_by_cached_key(|model| (model.name.clone(), model.absolute()));
        }
        let mut inputs = Self {
            models,
            folders,
            status: Status::Success,
            problems: Vec::new(),
            is_sharded: false,
            has_ambiguous_names: false,
        };
        problems.into_iter().for_each(|problem| inputs.fail(problem, progress));
        inputs.pass_over(|model| model.absolute().with_extension(""), progress);
        inputs.has_ambiguous_names =
            inputs.models.windows(2).any(|pair| pair[0].name == pair[1].name);
        inputs
    }

    pub fn fail(&mut self, error: Error, progress: &dyn Progress) {
        self.problems.push((error.place.first().cloned().unwrap_or_default(), error.to_string()));
        progress.notice(Notice::Error(error));
        self.status = Status::Error;
    }

    /// Leaves out each optional file for which `identity` gives what it does for a preferred model.
    pub fn pass_over(&mut self, identity: impl Fn(&Input) -> PathBuf, progress: &dyn Progress) {
        if !self.models.iter().any(|model| model.is_optional) {
            return;
        }
        let key = |model: &Input| caseless_key(&identity(model));
        let preferred = self.models.iter().filter(|model| model.standing() == Standing::Preferred);
        let winners: BTreeMap<u64, PathBuf> =
            preferred.map(|model| (key(model), model.path())).collect();
        self.models.retain(|model| {
            let winner = winners.get(&key(model)).filter(|_| model.is_optional);
            if let Some(winner) = winner {
                let text =
                    format!("{}: passed over for {}", model.path().display(), winner.display());
                progress.notice(Notice::Note(text));
            }
            winner.is_none()
        });
    }

    /// Puts the cooked copy under `output` in the place of each model that has one.
    pub fn prefer_cooked_copies(&mut self, output: &Path, name: impl Fn(&Input) -> PathBuf) {
        let root = Root::new(output);
        for model in &mut self.models {
            let copy = Input::new(root.clone(), name(model));
            if copy.path().exists() {
                *model = Input { source: Some(Box::new(model.clone())), ..copy };
            }
        }
    }

    /// Adds the MJCF or URDF file that a cook wrote beside each glTF model of a folder.
    pub fn add_descriptions(&mut self) {
        for model in std::mem::take(&mut self.models) {
            let is_searched = model.standing() == Standing::Preferred
                && self.folders.contains(&model.root.resolved);
            let beside = [("xml", "<mujoco"), ("urdf", "<robot")].map(|(extension, start)| {
                let beside = Input { name: model.name.with_extension(extension), ..model.clone() };
                let is_one = |bytes: Vec<u8>| bytes.starts_with(start.as_bytes());
                (is_searched && files::read(&beside.path()).is_ok_and(is_one)).then_some(beside)
            });
            self.models.extend([model].into_iter().chain(beside.into_iter().flatten()));
        }
    }

    pub fn keep_shard(&mut self, shard: Option<Shard>) {
        if let Some(shard) = shard {
            self.models.retain(|model| shard.holds(model));
            self.is_sharded = true;
        }
    }

    /// Leaves out the models at these places in the list.
    pub fn remove(&mut self, indices: &BTreeSet<usize>) {
        let numbered = std::mem::take(&mut self.models).into_iter().enumerate();
        let kept = numbered.filter(|(index, _)| !indices.contains(index));
        self.models = kept.map(|(_, model)| model).collect();
    }

    /// The model's name in reports: its path under its folder or, where that would be ambiguous, under
    /// the working directory.
    pub fn label(&self, model: &Input) -> String {
        match self.has_ambiguous_names {
            true => relative(&model.absolute(), &resolved(Path::new("."))),
            false => slashed(&model.name),
        }
    }
}

/// Keeps the first mention of each file. One that was named is not optional, even if a search found it too.
fn merge_repeats(models: &mut Vec<Input>) {
    let required: BTreeSet<PathBuf> =
        models.iter().filter(|model| !model.is_optional).map(Input::absolute).collect();
    let mut seen = BTreeSet::new();
    models.retain_mut(|model| {
        let path = model.absolute();
        model.is_optional &= !required.contains(&path);
        seen.insert(path)
    });
}
