//! Text to a [`Tree`].
//!
//! It is as lenient as TinyXML-2, which MuJoCo and urdfdom read with: `--` may stand in a comment, and a bare `&`
//! in a name. Like that, it expands no entity that a file declares.

use std::sync::Arc;

use forge_asset::{Error, Locate, OrInvalid, Result, decline, limits, reject};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::attributes::Attributes;
use super::tree::{COMMENT, Element, TEXT, Tree};
use crate::text;

impl Tree {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut tree = Self::default();
        tree.load(bytes, "")?;
        Ok(tree)
    }

    /// Adds a file's elements, and returns its root, which has no parent. After an error, those that came before it are there.
    pub fn load(&mut self, bytes: &[u8], file: &str) -> Result<usize> {
        text::refuse_placeholder(bytes)?;
        let text = text::decode(bytes);
        let mut reader = quick_xml::Reader::from_str(&text);
        reader.config_mut().allow_dangling_amp = true;
        let root = self.elements.len();
        let file: Arc<str> = file.into();
        // Each with the offset at which it starts.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut line = 1;
        let mut has_entities = false;
        // The parser gives a text in pieces, one for each character reference in it.
        let mut content = String::new();
        loop {
            let start = reader.buffer_position() as usize;
            let place = move || format!("line {line}");
            let event = reader.read_event().or_invalid(|| "the XML is damaged").at(place)?;
            let source = text.get(start..reader.buffer_position() as usize).unwrap_or_default();
            let blank =
                Element { file: file.clone(), line, bytes: source.len(), ..Element::default() };
            let parent = open.last().map(|&(element, _)| element);
            line += source.matches('\n').count();
            if !matches!(event, Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)) {
                let text = std::mem::take(&mut content);
                if parent.is_some() && !text.trim().is_empty() {
                    self.push(parent, Element { tag: TEXT.into(), text, ..blank.clone() });
                }
            }
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    limits::XML_DEPTH.check(open.len() as u64)?;
                    let attributes = attributes_of(tag, has_entities).at(place)?;
                    let tag = tag.name().as_ref().to_owned();
                    let element = self.push(parent, Element { tag, attributes, ..blank });
                    open.extend(matches!(event, Event::Start(_)).then_some((element, start)));
                }
                Event::End(_) => {
                    if let Some((element, opened)) = open.pop() {
                        self[element].bytes = start + source.len() - opened;
                    }
                }
                Event::Text(piece) => content += piece,
                Event::CData(piece) => content += piece,
                Event::GeneralRef(_) => content += &unescaped(source, has_entities).at(place)?,
                Event::Comment(comment) if parent.is_some() => {
                    self.push(
                        parent,
                        Element { tag: COMMENT.into(), text: comment.to_string(), ..blank },
                    );
                }
                Event::Comment(comment) if root == Self::ROOT => {
                    self.preface.push(comment.to_string())
                }
                Event::DocType(_) => has_entities = source.contains("<!ENTITY"),
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
                Event::Eof => match parent {
                    Some(parent) => reject!(
                        "the XML is damaged: it ends inside <{}>; copy it again",
                        self[parent].tag
                    ),
                    None => reject!("it holds no XML element"),
                },
            }
            limits::XML_NODES.check(self.elements.len() as u64)?;
            if open.is_empty() && self.elements.len() > root {
                return Ok(root);
            }
        }
    }
}

fn attributes_of(tag: &BytesStart, has_entities: bool) -> Result<Attributes> {
    let mut pairs = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(Error::invalid)?;
        pairs.push((attribute.key.as_ref().to_owned(), unescaped(&attribute.value, has_entities)?));
    }
    Ok(pairs.into_iter().collect())
}

/// An `&` that starts no known reference is itself, unless the file declares entities.
fn unescaped(written: &str, has_entities: bool) -> Result<String> {
    match unescape(written) {
        Ok(text) => Ok(text.into()),
        Err(_) if has_entities => decline!(
            "`{written}` uses one of the XML entities that the file declares, which forge does not expand; write its value out"
        ),
        Err(_) => Ok(written.into()),
    }
}
