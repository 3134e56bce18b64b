//! An FBX file is a tree of records, each with a name and some values. Its text and its binary form hold the same tree.

use std::collections::BTreeSet;

use fbxcel::low::v7400::AttributeValue as Value;
use glam::DVec3;

#[derive(Clone)]
pub struct Record {
    pub name: &'static str,
    pub values: Vec<Value>,
    pub children: Vec<Self>,
}

/// What is done to a file.
#[derive(Default)]
pub struct Edit {
    /// The ids of the objects to take out, with their connections.
    pub removed: BTreeSet<i64>,
    pub objects: Vec<Record>,
    pub connections: Vec<Record>,
}

/// Between an object's name and its class, in the binary form.
pub const CLASS_SEPARATOR: &str = "\u{0}\u{1}";

pub fn text(text: impl Into<String>) -> Value {
    Value::String(text.into())
}

impl Record {
    pub fn new(name: &'static str, values: impl IntoIterator<Item = Value>) -> Self {
        Self { name, values: values.into_iter().collect(), children: Vec::new() }
    }

    pub fn number(name: &'static str, number: i32) -> Self {
        Self::new(name, [Value::I32(number)])
    }

    pub fn holding(name: &'static str, children: impl IntoIterator<Item = Self>) -> Self {
        Self::new(name, []).with(children)
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// `class` is also the record's name.
    pub fn object(class: &'static str, id: i64, name: &str, kind: &str) -> Self {
        Self::new(
            class,
            [Value::I64(id), text(format!("{name}{CLASS_SEPARATOR}{class}")), text(kind)],
        )
    }

    /// The scene's root has the id 0.
    pub fn connection(child: i64, parent: i64) -> Self {
        Self::new("C", [text("OO"), Value::I64(child), Value::I64(parent)])
    }

    /// `labels` are its name, its type, its subtype and its flags.
    pub fn property(labels: [&str; 4], values: impl IntoIterator<Item = Value>) -> Self {
        Self::new("P", labels.map(text).into_iter().chain(values))
    }

    pub fn vector(name: &str, vector: DVec3) -> Self {
        Self::property([name, name, "", "A"], vector.to_array().map(Value::F64))
    }
}
