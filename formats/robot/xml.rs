//! An XML tree that can be edited and written again, with its comments.
//!
//! It is as lenient as TinyXML-2, which MuJoCo and urdfdom read with: `--` may stand in a comment, and a bare `&`
//! in a name. Like that, it expands no entity that a file declares.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use forge_asset::{Error, Locate, OrInvalid, Provenance, Result, decline, limits, reject};
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};

use super::attributes::{Attributes, printable};
use crate::convert;

const COMMENT: &str = "#comment";
const TEXT: &str = "#text";
/// Starts the comment that says what a link's shapes were cooked for.
const PROVENANCE_MARK: &str = "forge:";

#[derive(Clone, Default)]
pub struct Element {
    pub tag: String,
    pub attributes: Attributes,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Of a comment or a text, as it was written.
    text: String,
    /// From the model's folder. Empty for the model itself.
    pub file: Arc<str>,
    line: usize,
}

/// The root is element 0.
#[derive(Clone, Default)]
pub struct Tree {
    elements: Vec<Element>,
    /// The comments before the root, such as a licence.
    preface: Vec<String>,
}

impl Tree {
    pub const ROOT: usize = 0;

    pub fn new(tag: &str, attributes: Attributes) -> Self {
        let root = Element { tag: tag.into(), attributes, ..Element::default() };
        Self { elements: vec![root], preface: Vec::new() }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut tree = Self::default();
        tree.load(bytes, "")?;
        Ok(tree)
    }

    /// Adds a file's elements, and returns its root, which has no parent.
    pub fn load(&mut self, bytes: &[u8], file: &str) -> Result<usize> {
        convert::refuse_placeholder(bytes)?;
        let text = convert::decode(bytes);
        let mut reader = quick_xml::Reader::from_str(&text);
        reader.config_mut().allow_dangling_amp = true;
        let root = self.elements.len();
        let file: Arc<str> = file.into();
        let mut open: Vec<usize> = Vec::new();
        let mut line = 1;
        let mut has_entities = false;
        loop {
            let start = reader.buffer_position() as usize;
            let place = move || format!("line {line}");
            let event = reader.read_event().or_invalid(|| "it is not well-formed XML").at(place)?;
            let source = text.get(start..reader.buffer_position() as usize).unwrap_or_default();
            let blank = Element { file: file.clone(), line, ..Element::default() };
            let parent = open.last().copied();
            line += source.matches('\n').count();
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    limits::XML_DEPTH.check(open.len() as u64)?;
                    let attributes = attributes_of(tag, has_entities).at(place)?;
                    let tag = tag.name().as_ref().to_owned();
                    let element = self.push(parent, Element { tag, attributes, ..blank });
                    open.extend(matches!(event, Event::Start(_)).then_some(element));
                }
                Event::End(_) => _ = open.pop(),
                Event::DocType(_) => has_entities = source.contains("<!ENTITY"),
                Event::GeneralRef(_) if has_entities => refuse_entities(source).at(place)?,
                Event::Comment(_) if parent.is_none() && root == Self::ROOT => {
                    self.preface.push(source.into());
                }
                Event::Eof if parent.is_some() => {
                    reject!("it ends inside <{}>; copy it again", self[open[open.len() - 1]].tag)
                }
                Event::Eof => reject!("it holds no XML element"),
                _ if parent.is_none() => {}
                Event::Comment(_) => {
                    self.push(
                        parent,
                        Element { tag: COMMENT.into(), text: source.into(), ..blank },
                    );
                }
                _ if source.trim().is_empty() => {}
                _ => {
                    _ = self
                        .push(parent, Element { tag: TEXT.into(), text: source.into(), ..blank })
                }
            }
            limits::ROBOT_ELEMENTS.check(self.elements.len() as u64)?;
            if open.is_empty() && self.elements.len() > root {
                return Ok(root);
            }
        }
    }

    fn push(&mut self, parent: Option<usize>, element: Element) -> usize {
        let index = self.elements.len();
        self.elements.push(Element { parent, ..element });
        parent.into_iter().for_each(|parent| self[parent].children.push(index));
        index
    }

    /// As the last child.
    pub fn add(&mut self, parent: usize, tag: &str, attributes: impl Into<Attributes>) -> usize {
        let element =
            Element { tag: tag.into(), attributes: attributes.into(), ..Element::default() };
        self.push(Some(parent), element)
    }

    /// With all that is under it, as the last child of `parent`.
    pub fn copy(&mut self, element: usize, parent: usize) -> usize {
        let copy = self.push(Some(parent), Element { children: vec![], ..self[element].clone() });
        for child in self[element].children.clone() {
            self.copy(child, copy);
        }
        copy
    }

    /// Moves an element among its siblings.
    pub fn move_to(&mut self, element: usize, position: usize) {
        self.detach(element);
        if let Some(parent) = self[element].parent {
            self[parent].children.insert(position, element);
        }
    }

    pub fn detach(&mut self, element: usize) {
        if let Some(parent) = self[element].parent {
            self[parent].children.retain(|&child| child != element);
        }
    }

    /// Without comments and texts.
    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        self[parent].children.iter().copied().filter(|&child| !self[child].tag.starts_with('#'))
    }

    pub fn tagged(&self, parent: usize, tag: &str) -> impl Iterator<Item = usize> {
        self.children(parent).filter(move |&child| self[child].tag == tag)
    }

    pub fn child(&self, parent: usize, tag: &str) -> Option<&Element> {
        self.tagged(parent, tag).next().map(|child| &self[child])
    }

    /// The children of all the root's children with this tag.
    pub fn section(&self, tag: &str) -> impl Iterator<Item = usize> {
        self.tagged(Self::ROOT, tag).flat_map(|section| self.children(section))
    }

    /// The element and all under it, in the order of the file.
    pub fn subtree(&self, top: usize) -> Vec<usize> {
        let mut found = Vec::new();
        let mut pending = vec![top];
        while let Some(element) = pending.pop() {
            found.push(element);
            pending.extend(Vec::from_iter(self.children(element)).into_iter().rev());
        }
        found
    }

    /// For an error.
    pub fn place(&self, element: usize) -> String {
        let Element { file, line, .. } = &self[element];
        if file.is_empty() { format!("line {line}") } else { format!("{file}: line {line}") }
    }

    pub fn provenance(&self, link: usize) -> Option<Provenance> {
        self[link].children.iter().find_map(|&child| self[child].provenance())
    }

    /// It stands in a comment, which changes nothing that an engine compiles.
    pub fn set_provenance(&mut self, link: usize, provenance: &Provenance) {
        let children = self[link].children.iter().copied();
        self[link].children = children.filter(|&it| self[it].provenance().is_none()).collect();
        let text = format!("<!-- {PROVENANCE_MARK} {} -->", serde_json::json!(provenance));
        let comment =
            self.push(Some(link), Element { tag: COMMENT.into(), text, ..Element::default() });
        self.move_to(comment, 0);
    }

    pub fn text(&self) -> String {
        let mut text: String = self.preface.iter().map(|it| strict_comment(it) + "\n").collect();
        self.write(Self::ROOT, 0, &mut text);
        text
    }

    fn write(&self, element: usize, depth: usize, out: &mut String) {
        let Element { tag, attributes, children, text, .. } = &self[element];
        let indent = "  ".repeat(depth);
        match tag.as_str() {
            COMMENT => return *out += &format!("{indent}{}\n", strict_comment(text)),
            TEXT => return *out += &format!("{indent}{}\n", text.trim()),
            _ => *out += &format!("{indent}<{tag}"),
        }
        for (name, value) in attributes.iter() {
            *out += &format!(" {name}=\"{}\"", escape(printable(value)));
        }
        if children.is_empty() {
            *out += "/>\n";
        } else if children.iter().all(|&child| self[child].tag == TEXT) {
            let content: String = children.iter().map(|&it| self[it].text.as_str()).collect();
            *out += &format!(">{content}</{tag}>\n");
        } else {
            *out += ">\n";
            children.iter().for_each(|&child| self.write(child, depth + 1, out));
            *out += &format!("{indent}</{tag}>\n");
        }
    }
}

impl Element {
    fn provenance(&self) -> Option<Provenance> {
        let comment = self.text.strip_prefix("<!--")?.strip_suffix("-->")?;
        serde_json::from_str(comment.trim().strip_prefix(PROVENANCE_MARK)?).ok()
    }
}

impl Index<usize> for Tree {
    type Output = Element;

    fn index(&self, element: usize) -> &Element {
        &self.elements[element]
    }
}

impl IndexMut<usize> for Tree {
    fn index_mut(&mut self, element: usize) -> &mut Element {
        &mut self.elements[element]
    }
}

fn attributes_of(tag: &BytesStart, has_entities: bool) -> Result<Attributes> {
    let mut pairs = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(Error::invalid)?;
        let written = &attribute.value;
        if has_entities {
            refuse_entities(written)?;
        }
        let value = unescape(written).map_or_else(|_| written.to_string(), String::from);
        pairs.push((attribute.key.as_ref().to_owned(), value));
    }
    Ok(pairs.into_iter().collect())
}

fn refuse_entities(text: &str) -> Result<()> {
    if unescape(text).is_err() {
        decline!("`{text}` uses an XML entity, which forge does not expand; write its value out");
    }
    Ok(())
}

/// Python's XML parser, and so robosuite, refuses two hyphens in a comment.
fn strict_comment(comment: &str) -> String {
    let content = comment.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"));
    let content = content.unwrap_or_default().replace("--", "- -").replace("--", "- -");
    format!("<!--{content}{}-->", if content.ends_with('-') { " " } else { "" })
}
