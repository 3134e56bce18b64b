//! A layer of settings, and the files, nodes and materials that it covers.

use forge_asset::NodeName;
use globset::{GlobBuilder, GlobMatcher};
use toml::{Spanned, Table};

use super::settings::{Settings, WrittenRule};
use super::text::Text;
use super::values::Names;
use crate::error::{Error, Result};

/// A list of patterns that is empty covers everything.
pub struct Rule {
    pub files: Vec<Pattern>,
    pub nodes: Vec<Pattern>,
    pub materials: Vec<Pattern>,
    pub settings: Settings,
    /// Where it is in forge.toml, and its keys as they stand there.
    pub place: String,
    pub written: Table,
}

pub struct Pattern {
    pub text: String,
    pub place: String,
    glob: GlobMatcher,
}

impl Rule {
    pub(super) fn defaults(parsed: WrittenRule, written: Table, text: &Text) -> Result<Self> {
        if let Some(key) =
            [&parsed.files, &parsed.nodes, &parsed.materials].into_iter().flatten().next()
        {
            let place = text.place(key.span().start);
            return Err(Error::config(
                &place,
                "`files`, `nodes` and `materials` belong in a [[rule]]",
            ));
        }
        Ok(Self {
            files: Vec::new(),
            nodes: Vec::new(),
            materials: Vec::new(),
            settings: parsed.into_settings(),
            place: format!("{}, [defaults]", text.name),
            written,
        })
    }

    pub(super) fn new(parsed: Spanned<WrittenRule>, written: Table, text: &Text) -> Result<Self> {
        let place = text.place(parsed.span().start);
        let parsed = parsed.into_inner();
        let files = patterns(
            &parsed.files,
            text,
            |glob| {
                let glob = glob.replace('\\', "/");
                glob.trim_start_matches("./").trim_end_matches('/').into()
            },
            true,
        )?;
        let nodes = patterns(&parsed.nodes, text, str::to_owned, true)?;
        let materials = patterns(&parsed.materials, text, str::to_owned, false)?;
        let settings = parsed.into_settings();
        let is_for_parts = !nodes.is_empty() || !materials.is_empty();
        if files.is_empty() && !is_for_parts {
            return Err(Error::config(&place, "a [[rule]] needs `files`, `nodes` or `materials`"));
        }
        if let Some(key) = settings.whole_file_key().filter(|_| is_for_parts) {
            let text = format!("`{key}` is for whole files, not `nodes` or `materials`");
            return Err(Error::config(&place, text));
        }
        Ok(Self { files, nodes, materials, settings, place, written })
    }

    /// Whether it holds for all of a file that it covers.
    pub fn is_for_whole_files(&self) -> bool {
        self.nodes.is_empty() && self.materials.is_empty()
    }

    pub fn covers_file(&self, paths: &[String]) -> bool {
        self.files.is_empty()
            || self.files.iter().any(|pattern| paths.iter().any(|p| pattern.matches_path(p)))
    }

    /// A pattern that matches a group matches all that is in it. Faces without a material match no pattern.
    pub fn covers(&self, node: &NodeName, material: Option<&str>) -> bool {
        (self.nodes.is_empty()
            || self.nodes.iter().any(|pattern| node.all().any(|name| pattern.matches(name))))
            && (self.materials.is_empty() || material.is_some_and(|it| self.names_material(it)))
    }

    pub fn names_material(&self, label: &str) -> bool {
        self.materials.iter().any(|pattern| pattern.matches(label))
    }
}

fn patterns(
    names: &Option<Spanned<Names>>,
    text: &Text,
    tidy: fn(&str) -> String,
    stops_at_slash: bool,
) -> Result<Vec<Pattern>> {
    let Some(names) = names else { return Ok(Vec::new()) };
    let place = text.place(names.span().start);
    let pattern = |written: &String| {
        let text = tidy(written);
        let glob = GlobBuilder::new(&text)
            .literal_separator(stops_at_slash)
            .allow_unclosed_class(true)
            .build();
        let glob = glob.map_err(|error| Error::config(&place, error))?.compile_matcher();
        Ok(Pattern { text, place: place.clone(), glob })
    };
    names.get_ref().0.iter().map(pattern).collect()
}

impl Pattern {
    /// A name that holds `[` or `{` matches itself as well.
    pub fn matches(&self, name: &str) -> bool {
        self.text == name || self.glob.is_match(name)
    }

    /// A pattern matches a file or any folder above it. One without `/` may match the file's name.
    pub fn matches_path(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let name = path.rsplit('/').next().filter(|_| !self.text.contains('/'));
        folders.chain([path]).chain(name).any(|candidate| self.matches(candidate))
    }
}
