//! Gathers what each output depends on, for the depfile.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::cache::Receipt;
use super::depfile::Depfile;
use super::request::DepfileRequest;
use crate::config::Project;
use crate::inputs::Input;
use crate::paths::{folder_of, resolved};
use crate::progress::{Notice, Progress};
use crate::source::Source;

pub struct Dependencies<'a> {
    request: &'a DepfileRequest,
    project: &'a Project,
    output: &'a Path,
    clips: &'a [PathBuf],
    /// The resolved folders that the build itself writes to. What depended on one would never be up to date.
    written_folders: Vec<PathBuf>,
    /// Each output, with its prerequisites.
    rules: Vec<(PathBuf, Vec<PathBuf>)>,
}

impl<'a> Dependencies<'a> {
    pub fn new(
        request: &'a DepfileRequest,
        project: &'a Project,
        output: &'a Path,
        clips: &'a [PathBuf],
    ) -> Self {
        let mut written = vec![Path::new("."), folder_of(&request.path)];
        written.extend(request.target.as_deref().map(folder_of));
        let written_folders = written.into_iter().map(resolved).collect();
        Self { request, project, output, clips, written_folders, rules: Vec::new() }
    }

    /// `name` is that of its output. A model that failed has no receipt.
    pub fn add(&mut self, model: &Input, name: &Path, receipt: Option<&Receipt>) {
        let path = model.path();
        let mut needs = vec![path.clone()];
        if let Some(receipt) = receipt {
            let mut watched = BTreeSet::new();
            for (name, hash) in &receipt.references {
                let file = folder_of(&path).join(name);
                match hash {
                    Some(_) => needs.push(file),
                    None => watched.extend(self.folder_to_watch(model, &file)),
                }
            }
            needs.extend(watched);
            if receipt.report.is_avatar {
                needs.extend_from_slice(self.clips);
            }
        }
        needs.extend(self.project.file.clone());
        self.rules.push((self.output.join(name), needs));
    }

    /// A missing prerequisite would have its target built on every run. So the folder that changes when the
    /// file appears stands in for it.
    fn folder_to_watch(&self, model: &Input, missing: &Path) -> Option<PathBuf> {
        let folder = missing.ancestors().skip(1).find(|folder| folder.is_dir())?;
        let real = resolved(folder);
        let is_written =
            self.written_folders.contains(&real) || real.starts_with(resolved(self.output));
        let is_allowed = Source::new(model, self.project).may_refer_to(&real);
        (is_allowed && !is_written).then(|| folder.into())
    }

    /// `named` are the inputs of the cook, and `unreadable` the files in them that were passed over.
    pub fn into_text(
        self,
        named: &[PathBuf],
        unreadable: &[&Input],
        progress: &dyn Progress,
    ) -> String {
        let mut depfile = Depfile::new(&self.request.path);
        match &self.request.target {
            Some(target) => {
                let needs = self.rules.into_iter().flat_map(|(_, needs)| needs);
                let files = needs.chain(unreadable.iter().map(|model| model.path()));
                depfile.add(target, &with_searched_folders(files.collect(), named));
            }
            None => self.rules.iter().for_each(|(target, needs)| depfile.add(target, needs)),
        }
        let text = depfile.text();
        depfile.warnings.into_iter().for_each(|warning| progress.notice(Notice::Warning(warning)));
        text
    }
}

/// A folder changes when a model is added to it.
fn with_searched_folders(mut files: BTreeSet<PathBuf>, named: &[PathBuf]) -> Vec<PathBuf> {
    let is_searched = |folder: &&Path| named.iter().any(|named| folder.starts_with(named));
    let above = files.iter().flat_map(|file| file.ancestors().skip(1));
    let folders: Vec<PathBuf> = above.filter(is_searched).map(PathBuf::from).collect();
    files.extend(folders);
    files.into_iter().collect()
}
