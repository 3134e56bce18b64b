//! An XML tree that can be edited and written again, with its comments.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use forge_asset::Provenance;

use super::attributes::Attributes;

pub(super) const COMMENT: &str = "#comment";
pub(super) const TEXT: &str = "#text";
/// Starts the comment that says what a link's shapes were cooked for.
const PROVENANCE_MARK: &str = "forge:";

#[derive(Clone, Default)]
pub struct Element {
    pub tag: String,
    pub attributes: Attributes,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Of a comment or a text, without its markup.
    pub(super) text: String,
    /// From the model's folder. Empty for the model itself.
    pub file: Arc<str>,
    pub(super) line: usize,
    pub(super) bytes: usize,
}

/// The root is element 0.
#[derive(Clone, Default)]
pub struct Tree {
    pub(super) elements: Vec<Element>,
    /// The comments before the root, such as a licence.
    pub(super) preface: Vec<String>,
}

impl Tree {
    pub const ROOT: usize = 0;

    pub fn new(tag: &str, attributes: Attributes) -> Self {
        let root = Element { tag: tag.into(), attributes, ..Element::default() };
        Self { elements: vec![root], preface: Vec::new() }
    }

    pub(super) fn push(&mut self, parent: Option<usize>, element: Element) -> usize {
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

    /// Of all its files, in the order in which they were read.
    pub fn all(&self) -> &[Element] {
        &self.elements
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
        let text = format!(" {PROVENANCE_MARK} {} ", serde_json::json!(provenance));
        let comment =
            self.push(Some(link), Element { tag: COMMENT.into(), text, ..Element::default() });
        self.move_to(comment, 0);
    }
}

impl Element {
    fn provenance(&self) -> Option<Provenance> {
        let comment = Some(&self.text).filter(|_| self.tag == COMMENT)?;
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
