//! Finds rules and waivers that match nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::names::ModelNames;
use super::project::Project;
use super::rule::{Pattern, Rule};
use super::text::suggestion;
use crate::inputs::Input;
use crate::progress::{Notice, Progress};

/// Watches a run. A pattern is judged against all the project's files, not only those of the run.
pub struct RuleUse<'a> {
    project: &'a Project,
    files: BTreeSet<String>,
    /// Files whose nodes this run has not seen.
    unseen: BTreeSet<String>,
    waiting: Vec<Unmatched<'a>>,
}

/// What a pattern can be for, besides files.
const KINDS: [&str; 3] = ["node", "material", "node's extras"];

/// Such a pattern that has not matched yet.
struct Unmatched<'a> {
    rule: &'a Rule,
    pattern: &'a Pattern,
    /// An index into [`KINDS`].
    kind: usize,
    /// Of the names so far. `None` until a model that it covers is seen, and empty if that had no name.
    nearest: Option<String>,
}

impl<'a> RuleUse<'a> {
    pub fn new(project: &'a Project, models: &[Input]) -> Self {
        let mut files = BTreeSet::new();
        if project.tells_models_apart() {
            files.extend(project.source_paths().cloned());
            files.extend(models.iter().flat_map(|model| project.paths_of(model)));
        }
        let mut waiting = Vec::new();
        for rule in &project.rules {
            for (kind, patterns) in
                [&rule.nodes, &rule.materials, &rule.extras].into_iter().enumerate()
            {
                let unmatched = |pattern| Unmatched { rule, pattern, kind, nearest: None };
                waiting.extend(patterns.iter().map(unmatched));
            }
        }
        Self { project, unseen: files.clone(), files, waiting }
    }

    pub fn saw(&mut self, model: &Input, names: &ModelNames) {
        if self.waiting.is_empty() {
            return;
        }
        let paths = self.project.paths_of(model);
        paths.iter().for_each(|path| _ = self.unseen.remove(path));
        let of_each_kind = [names.nodes(), names.materials(), names.extras()];
        self.waiting.retain_mut(|Unmatched { rule, pattern, kind, nearest }| {
            if !rule.covers_file(&paths) {
                return true;
            }
            let names = &of_each_kind[*kind];
            if names.iter().any(|name| pattern.matches(name)) {
                return false;
            }
            let known = names.iter().copied().chain(nearest.as_deref().filter(|it| !it.is_empty()));
            let distance = |name: &&str| strsim::damerau_levenshtein(&pattern.text, name);
            *nearest = Some(known.min_by_key(distance).unwrap_or_default().into());
            true
        });
    }

    pub fn report_rules(&self, progress: &dyn Progress) {
        for pattern in self.project.rules.iter().flat_map(|rule| &rule.files) {
            if !self.files.iter().any(|file| pattern.matches_path(file)) {
                let Pattern { place, text, .. } = pattern;
                let hint = self.nearest_file(text);
                progress
                    .notice(Notice::UnusedRule(format!("{place}: `{text}` matches no file{hint}")));
            }
        }
        for Unmatched { rule, pattern, kind, nearest } in &self.waiting {
            let Pattern { place, text, .. } = pattern;
            let may_match = |file: &String| rule.covers_file(std::slice::from_ref(file));
            if nearest.is_some() && !self.unseen.iter().any(may_match) {
                let kind = KINDS[*kind];
                let hint = suggestion(text, nearest.as_deref().filter(|it| !it.is_empty()));
                let text = format!("{place}: `{text}` matches no {kind}{hint}");
                progress.notice(Notice::UnusedRule(text));
            }
        }
    }

    /// For each file that is gone and still has waivers, what to say of them.
    pub fn waivers_of_gone_files(&self) -> BTreeMap<&'a str, String> {
        let is_gone = |file: &str| !self.project.root.join(file).exists();
        let mut places: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (file, waiver) in self.project.waivers.iter().filter(|(file, _)| is_gone(file)) {
            places.entry(file).or_default().push(&waiver.place);
        }
        let describe = |(file, places): (&'a str, Vec<&str>)| {
            let (places, hint) = (places.join(", "), self.nearest_file(file));
            (file, format!("{places}: stale waiver: there is no file `{file}`{hint}"))
        };
        places.into_iter().map(describe).collect()
    }

    fn nearest_file(&self, wrong: &str) -> String {
        suggestion(wrong, self.files.iter().map(String::as_str))
    }
}
