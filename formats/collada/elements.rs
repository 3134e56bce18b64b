//! Finding elements, following references, and reading lists of numbers.

use std::str::FromStr;

use forge_asset::{Locate, OrInvalid, Result};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;

pub use crate::xml::Cursor;

pub fn children<'a>(parent: Cursor<'a>, name: &str) -> impl Iterator<Item = Cursor<'a>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

pub fn child<'a>(parent: Cursor<'a>, name: &str) -> Option<Cursor<'a>> {
    children(parent, name).next()
}

pub fn descendant<'a>(above: Cursor<'a>, name: &str) -> Option<Cursor<'a>> {
    above.descendants().find(|below| below.has_tag_name(name))
}

pub fn text(element: Cursor<'_>) -> &str {
    element.texts().next().unwrap_or_default().trim()
}

/// Its name, or else its id.
pub fn name(element: Cursor<'_>) -> &str {
    let name = element.attribute("name").filter(|name| !name.is_empty());
    name.or(element.attribute("id")).unwrap_or_default()
}

/// Also with the decimal commas, and the `1.#QNAN`, that some exporters on Windows write.
pub fn number<T: FromStr>(word: &str) -> Result<T> {
    let repaired = || if word.contains('#') { "nan".into() } else { word.replace(',', ".") };
    let value = word.parse().ok().or_else(|| repaired().parse().ok());
    value.or_invalid(|| format!("`{word}` is not a number that can stand here; export it again"))
}

pub fn numbers<T: FromStr>(element: Cursor) -> Result<Vec<T>> {
    let values = element.texts().flat_map(str::split_ascii_whitespace).map(number);
    values.collect::<Result<_>>().at(|| element.place())
}

/// An attribute that is a count or an offset.
pub fn count(element: Cursor, attribute: &str) -> Result<Option<usize>> {
    let value = element.attribute(attribute).map(|word| number::<u32>(word.trim()));
    Ok(value.transpose().at(|| element.place())?.map(|value| value as usize))
}

/// Elements by tag and id. Exporters give one id to elements of different kinds.
pub struct Ids<'a>(FxHashMap<(&'a str, &'a str), Cursor<'a>>);

impl<'a> Ids<'a> {
    pub fn of(root: Cursor<'a>) -> Self {
        let mut ids = FxHashMap::default();
        for element in root.descendants() {
            if let Some(id) = element.attribute("id") {
                ids.entry((element.tag(), id)).or_insert(element);
            }
        }
        Self(ids)
    }

    /// `url` is an id, with or without `#`.
    pub fn find(&self, kind: &str, url: &str) -> Option<Cursor<'a>> {
        let id = url.strip_prefix('#').unwrap_or(url);
        let decoded = percent_decode_str(id).decode_utf8_lossy();
        let by_id: &FxHashMap<(&str, &str), Cursor<'a>> = &self.0;
        [id, &decoded].into_iter().find_map(|id| by_id.get(&(kind, id)).copied())
    }

    /// The element of this kind that an attribute refers to.
    pub fn follow(&self, from: Cursor, attribute: &str, kind: &str) -> Result<Cursor<'a>> {
        let url = from.attribute(attribute).unwrap_or_default();
        let missing = || format!("there is no <{kind}> `{url}`; export the model again");
        self.find(kind, url).or_invalid(missing).at(|| from.place())
    }
}
