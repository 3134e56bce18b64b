//! A record, and the values in it.

pub const THIS_RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The input's path from the baseline folder.
    pub source: String,
    /// The version of the forge that made it.
    pub release: String,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// `measure`, `collider`, `physics`, `audit` or `trace`.
    pub section: String,
    pub subject: String,
    pub quantity: String,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// In metres. An envelope applies to these alone.
    Lengths(Vec<f64>),
    Numbers(Vec<f64>),
    Word(String),
    /// A hash of many floats, which only a bit-exact comparison can use.
    Digest(String),
}

impl Value {
    /// The first 64 bits of BLAKE3, which is ample against chance.
    pub fn digest(numbers: impl IntoIterator<Item = f64>) -> Self {
        let bytes: Vec<u8> = numbers.into_iter().flat_map(f64::to_le_bytes).collect();
        Self::Digest(blake3::hash(&bytes).to_hex()[..16].into())
    }
}

impl Record {
    pub fn new(source: String) -> Self {
        Self { source, release: THIS_RELEASE.into(), entries: Vec::new() }
    }

    pub fn push(&mut self, section: &str, subject: &str, quantity: &str, value: Value) {
        self.entries.push(Entry {
            section: section.into(),
            subject: subject.into(),
            quantity: quantity.into(),
            value,
        });
    }
}
