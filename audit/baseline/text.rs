//! A record as text: a header, then one tab-separated entry a line.

use std::fmt;
use std::num::ParseFloatError;
use std::str::FromStr;

use super::record::{Record, Value};
use super::release::FIRST_RELEASE;
use crate::baseline::Entry;

const MAGIC: &str = "forge-baseline";
const VERSION: u32 = 1;
/// Of the one entry that is about the record itself, and gives its release.
const OWN_SECTION: &str = "record";

/// Why a text is no record that this forge can read.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("line 1: this is not a forge baseline record")]
    NotARecord,
    #[error("its format version {0} is newer than this forge reads ({VERSION}); upgrade forge")]
    NewerFormat(u32),
    #[error("line 2: the record names no source")]
    NoSource,
    #[error("line {line} is damaged: {cause}")]
    Damaged { line: usize, cause: EntryError },
}

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("it is not five fields between tabs")]
    FieldCount,
    #[error("`{0}` is not a kind of value")]
    UnknownKind(String),
    #[error(transparent)]
    Number(#[from] ParseFloatError),
    #[error(transparent)]
    Subject(#[from] serde_json::Error),
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // As JSON strings, names cannot hold a tab or a line end.
        let quoted = |name: &str| serde_json::Value::from(name);
        writeln!(f, "{MAGIC} {VERSION}\nsource\t{}", quoted(&self.source))?;
        let release = Entry {
            section: OWN_SECTION.into(),
            subject: "forge".into(),
            quantity: "release".into(),
            value: Value::Word(self.release.clone()),
        };
        [&release].into_iter().chain(&self.entries).try_for_each(|entry| {
            let subject = quoted(&entry.subject);
            let kind = entry.value.kind();
            writeln!(f, "{}\t{subject}\t{}\t{kind}\t{}", entry.section, entry.quantity, entry.value)
        })
    }
}

impl Value {
    fn kind(&self) -> &'static str {
        match self {
            Self::Lengths(_) => "m",
            Self::Numbers(_) => "number",
            Self::Word(_) => "word",
            Self::Digest(_) => "digest",
        }
    }
}

/// Each float is the shortest text that reads back to its bits.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Lengths(numbers) | Self::Numbers(numbers) => {
                let texts: Vec<String> =
                    numbers.iter().map(|number| format!("{number:?}")).collect();
                let short: Vec<&str> =
                    texts.iter().map(|t| t.strip_suffix(".0").unwrap_or(t)).collect();
                f.write_str(&short.join(" "))
            }
            Self::Word(text) | Self::Digest(text) => f.write_str(text),
        }
    }
}

impl FromStr for Record {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty());
        let header = lines.next().and_then(|(_, line)| line.strip_prefix(MAGIC));
        let version = header.and_then(|version| version.trim().parse::<u32>().ok());
        let version = version.ok_or(ParseError::NotARecord)?;
        if version > VERSION {
            return Err(ParseError::NewerFormat(version));
        }
        let source = lines.next().and_then(|(_, line)| line.strip_prefix("source\t"));
        let source = source.and_then(|quoted| serde_json::from_str(quoted).ok());
        let mut record = Self::new(source.ok_or(ParseError::NoSource)?);
        for (number, line) in lines {
            read_entry(line, &mut record)
                .map_err(|cause| ParseError::Damaged { line: number, cause })?;
        }
        let release = record.entries.extract_if(.., |entry| entry.section == OWN_SECTION).last();
        record.release = release.map_or(FIRST_RELEASE.into(), |entry| entry.value.to_string());
        Ok(record)
    }
}

impl Record {
    /// Whether `text` is a record, even one that is cut short or holds the marks of a merge.
    pub fn is_begun_in(text: &str) -> bool {
        text.contains(MAGIC) || MAGIC.starts_with(text)
    }

    /// Whether `text` is a record that a later forge wrote, which this one must not replace.
    pub fn is_newer(text: &str) -> bool {
        let version =
            text.lines().next().and_then(|line| line.strip_prefix(MAGIC)?.trim().parse().ok());
        version.is_some_and(|version: u32| version > VERSION)
    }
}

fn read_entry(line: &str, record: &mut Record) -> Result<(), EntryError> {
    let [section, subject, quantity, kind, value] = line.split('\t').collect::<Vec<_>>()[..] else {
        return Err(EntryError::FieldCount);
    };
    let numbers = || value.split(' ').map(str::parse).collect::<Result<Vec<f64>, _>>();
    let value = match kind {
        "m" => Value::Lengths(numbers()?),
        "number" => Value::Numbers(numbers()?),
        "word" => Value::Word(value.into()),
        "digest" => Value::Digest(value.into()),
        _ => return Err(EntryError::UnknownKind(kind.into())),
    };
    record.push(section, &serde_json::from_str::<String>(subject)?, quantity, value);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back_to_the_bit_after_crlf() {
        let mut record = Record::new("../a b.glb".into());
        let numbers = vec![0.1 + 0.2, -0.0, 5e-324, 1e300, 12.0];
        record.push("measure", "tab\there\n椅子", "size", Value::Lengths(numbers));
        let read: Record = record.to_string().replace('\n', "\r\n").parse().unwrap();
        assert_eq!(read.source, record.source);
        assert_eq!(read.release, record.release);
        assert!(read.difference(&record, None).is_none());
    }

    #[test]
    fn a_text_that_is_no_record_says_where_and_why() {
        let error = |text: &str| text.parse::<Record>().unwrap_err();
        assert!(matches!(error("notes"), ParseError::NotARecord));
        assert!(matches!(error("forge-baseline 2"), ParseError::NewerFormat(2)));
        assert!(matches!(error("forge-baseline 1"), ParseError::NoSource));
        let damaged = error("forge-baseline 1\nsource\t\"a.glb\"\naudit\t\"A\"\trim\tfeet\t1");
        assert_eq!(damaged.to_string(), "line 3 is damaged: `feet` is not a kind of value");
    }
}
