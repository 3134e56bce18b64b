//! An element of a [`Tree`] that is only read.

use super::tree::{TEXT, Tree};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tree: &'a Tree,
    pub index: usize,
}

impl<'a> Cursor<'a> {
    pub fn root_of(tree: &'a Tree) -> Self {
        Self { tree, index: Tree::ROOT }
    }

    /// Without the prefix of its namespace.
    pub fn tag(self) -> &'a str {
        let tag = &self.tree[self.index].tag;
        tag.split_once(':').map_or(tag, |(_, local)| local)
    }

    pub fn has_tag_name(self, name: &str) -> bool {
        self.tag() == name
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.tree[self.index].attributes.get(name)
    }

    /// Its length in the file, with all that is under it.
    pub fn bytes(self) -> usize {
        self.tree[self.index].bytes
    }

    /// For an error.
    pub fn place(self) -> String {
        self.tree.place(self.index)
    }

    pub fn parent(self) -> Option<Self> {
        Some(Self { index: self.tree[self.index].parent?, ..self })
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.tree.children(self.index).map(move |index| Self { index, ..self })
    }

    /// With itself first.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.tree.subtree(self.index).into_iter().map(move |index| Self { index, ..self })
    }

    /// There are several where comments or elements part them.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        let children = self.tree[self.index].children.iter().map(move |&child| &self.tree[child]);
        children.filter(|child| child.tag == TEXT).map(|child| child.text.as_str())
    }
}

/// Of one tree.
impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}
