//! A [`Tree`] as text, indented by two spaces.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesComment, BytesStart, BytesText, Event};

use super::attributes::printable;
use super::tree::{COMMENT, TEXT, Tree};

impl Tree {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        let preface = self.preface.iter().try_for_each(|it| write_comment(it, &mut writer));
        preface
            .and_then(|()| self.write(Self::ROOT, &mut writer))
            .expect("a vector takes any bytes");
        let mut bytes = writer.into_inner();
        bytes.push(b'\n');
        bytes
    }

    fn write(&self, index: usize, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let element = &self[index];
        let mut start = match element.tag.as_str() {
            COMMENT => return write_comment(&element.text, writer),
            TEXT => return writer.write_event(Event::Text(BytesText::new(&element.text))),
            tag => BytesStart::new(tag),
        };
        for (name, value) in element.attributes.iter() {
            start.push_attribute((name, printable(value).as_str()));
        }
        if element.children.is_empty() {
            return writer.write_event(Event::Empty(start));
        }
        writer.write_event(Event::Start(start.borrow()))?;
        element.children.iter().try_for_each(|&child| self.write(child, writer))?;
        writer.write_event(Event::End(start.to_end()))
    }
}

/// Python's XML parser, and so robosuite, refuses two hyphens in a comment.
fn write_comment(content: &str, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
    let mut content = content.replace("--", "- -").replace("--", "- -");
    if content.ends_with('-') {
        content.push(' ');
    }
    let comment = BytesComment::new(&content).expect("no two hyphens are left together");
    writer.write_event(Event::Comment(comment))
}
