//! A layer of settings, and the files, nodes and materials that it covers.

use forge_asset::NodeName;
use globset::{GlobBuilder, GlobMatcher};
use toml::{Spanned, Table, Value};

use super::settings::{Settings, WrittenRule};
use super::text::Text;
use super::values::Names;
use crate::error::{Error, Result};

/// A list of patterns that is empty covers everything.
pub struct Rule {
    pub files: Vec<Pattern>,
    pub nodes: Vec<Pattern>,
    pub materials: Vec<Pattern>,
    /// Each is for a `key=value`, and a node must match them all.
    pub extras: Vec<Pattern>,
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
        let lists = [&parsed.files, &parsed.nodes, &parsed.materials]
            .into_iter()
            .flatten()
            .map(Spanned::span);
        if let Some(span) = lists.chain(parsed.extras.iter().map(Spanned::span)).next() {
            let place = text.place(span.start);
            return Err(Error::config(
                &place,
                "`files`, `nodes`, `materials` and `extras` belong in a [[rule]]",
            ));
        }
        Ok(Self {
            files: Vec::new(),
            nodes: Vec::new(),
            materials: Vec::new(),
            extras: Vec::new(),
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
        let extras = extras(&parsed.extras, text)?;
        let settings = parsed.into_settings();
        let is_for_parts = !nodes.is_empty() || !materials.is_empty() || !extras.is_empty();
        if files.is_empty() && !is_for_parts {
            return Err(Error::config(
                &place,
                "a [[rule]] needs `files`, `nodes` or `materials`, or `extras`",
            ));
        }
        if settings.role.is_some() && !materials.is_empty() {
            return Err(Error::config(&place, "`role` is for whole nodes, not `materials`"));
        }
        if let Some(key) = settings.whole_file_key().filter(|_| is_for_parts) {
            let text = format!("`{key}` is for whole files, not `nodes`, `materials` or `extras`");
            return Err(Error::config(&place, text));
        }
        Ok(Self { files, nodes, materials, extras, settings, place, written })
    }

    /// Whether it holds for all of a file that it covers.
    pub fn is_for_whole_files(&self) -> bool {
        self.nodes.is_empty() && self.materials.is_empty() && self.extras.is_empty()
    }

    pub fn covers_file(&self, paths: &[String]) -> bool {
        self.files.is_empty()
            || self.files.iter().any(|pattern| paths.iter().any(|p| pattern.matches_path(p)))
    }

    /// A pattern that matches a group matches all that is in it. Faces without a material match no pattern.
    pub fn covers(&self, node: &NodeName, material: Option<&str>) -> bool {
        (self.nodes.is_empty()
            || self.nodes.iter().any(|pattern| node.all().any(|name| pattern.matches(name))))
            && self
                .extras
                .iter()
                .all(|pattern| node.extras.iter().any(|extra| pattern.matches(extra)))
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
    names
        .get_ref()
        .0
        .iter()
        .map(|written| Pattern::new(tidy(written), &place, stops_at_slash))
        .collect()
}

fn extras(table: &Option<Spanned<Table>>, text: &Text) -> Result<Vec<Pattern>> {
    let Some(table) = table else { return Ok(Vec::new()) };
    let place = text.place(table.span().start);
    let pattern = |(key, value): (&String, &Value)| {
        let value = match value {
            Value::String(text) => text.clone(),
            Value::Float(number) => number.to_string(),
            Value::Integer(_) | Value::Boolean(_) => value.to_string(),
            _ => {
                return Err(Error::config(
                    &place,
                    format!("the extra `{key}` must be a text, a number, true or false"),
                ));
            }
        };
        Pattern::new(format!("{key}={value}"), &place, false)
    };
    table.get_ref().iter().map(pattern).collect()
}

impl Pattern {
    fn new(text: String, place: &str, stops_at_slash: bool) -> Result<Self> {
        let glob = GlobBuilder::new(&text)
            .literal_separator(stops_at_slash)
            .allow_unclosed_class(true)
            .build();
        let glob = glob.map_err(|error| Error::config(place, error))?.compile_matcher();
        Ok(Self { text, place: place.into(), glob })
    }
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
