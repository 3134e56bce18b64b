//! Entries of the JSON that are kept as text from the moment that they are added.
//!
//! A level may get a million collider nodes, and as a `Value` each takes many times its text.

use std::collections::BTreeMap;

use serde_json::Value;

/// The keys that lead to a list.
pub type Path = &'static [&'static str];

#[derive(Default)]
pub struct Sealed(BTreeMap<Path, Entries>);

#[derive(Default)]
struct Entries {
    /// End to end.
    text: Vec<u8>,
    /// For each: its index in the list, and where its text ends.
    places: Vec<(usize, usize)>,
}

impl Sealed {
    /// The list must hold a stand-in at `index`, which is past those of its other sealed entries.
    pub fn insert(&mut self, list: Path, index: usize, entry: &Value) {
        let entries = self.0.entry(list).or_default();
        append(&mut entries.text, entry);
        entries.places.push((index, entries.text.len()));
    }

    /// The text of `root`, with each entry in the place of its stand-in.
    pub fn into_text(self, root: Value) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(&root, &[], &mut text);
        text
    }

    fn write(&self, value: &Value, path: &[&str], text: &mut Vec<u8>) {
        let on_the_way = self.0.iter().find(|(list, _)| list.starts_with(path));
        match (value, on_the_way) {
            (Value::Array(items), Some((list, entries))) if *list == path => {
                entries.write_among(items, text)
            }
            (Value::Object(members), Some(_)) => {
                text.push(b'{');
                for (number, (key, member)) in members.iter().enumerate() {
                    text.extend((number > 0).then_some(b','));
                    append(text, &key.as_str().into());
                    text.push(b':');
                    self.write(member, &[path, &[key.as_str()]].concat(), text);
                }
                text.push(b'}');
            }
            _ => append(text, value),
        }
    }
}

impl Entries {
    fn write_among(&self, items: &[Value], text: &mut Vec<u8>) {
        let mut places = self.places.iter().peekable();
        let mut start = 0;
        text.push(b'[');
        for (index, item) in items.iter().enumerate() {
            text.extend((index > 0).then_some(b','));
            match places.next_if(|(sealed, _)| *sealed == index) {
                Some(&(_, end)) => text.extend(&self.text[std::mem::replace(&mut start, end)..end]),
                None => append(text, item),
            }
        }
        text.push(b']');
    }
}

fn append(text: &mut Vec<u8>, value: &Value) {
    serde_json::to_writer(text, value).expect("a vector takes any JSON");
}
