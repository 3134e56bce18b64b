//! The JSON and the buffers of a glTF file, and typed access to that JSON.

use std::sync::atomic::{AtomicU64, Ordering};

use forge_asset::{Locate, OrInvalid, Result, limits, reject, require};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::uri::read_uri;
use super::{container, meshopt};
use crate::Files;

/// The key in `extras` that marks what forge added or changed.
pub const MARK: &str = "forge";

pub struct Document {
    pub json: Value,
    /// `None` for a buffer with no data, such as a meshopt fallback.
    pub buffers: Vec<Option<Vec<u8>>>,
    decoded_bytes: AtomicU64,
}

impl Document {
    pub fn read(bytes: &[u8], files: &dyn Files) -> Result<Self> {
        let (json, mut embedded) = container::read(bytes)?;
        let mut buffers = Vec::new();
        for (index, buffer) in entries(&json["buffers"]).iter().enumerate() {
            require!(buffer.is_object(), "/buffers/{index} is not an object");
            let data = match buffer["uri"].as_str().filter(|uri| !uri.is_empty()) {
                _ if meshopt::is_fallback(buffer) => None,
                Some(uri) => Some(read_uri(uri, files).at(|| format!("/buffers/{index}"))?),
                None => embedded.take().map(<[u8]>::to_vec),
            };
            buffers.push(data);
            limits::FILE_BYTES.check(buffers.iter().flatten().map(|b| b.len() as u64).sum())?;
        }
        Ok(Self { json, buffers, decoded_bytes: AtomicU64::new(0) })
    }

    /// A copy for a second pass over the data, against which nothing has been [reserved](Self::reserve).
    pub fn with_new_budget(&self) -> Self {
        let decoded_bytes = AtomicU64::new(0);
        Self { json: self.json.clone(), buffers: self.buffers.clone(), decoded_bytes }
    }

    pub fn required_extensions(&self) -> Vec<&str> {
        entries(&self.json["extensionsRequired"]).iter().filter_map(Value::as_str).collect()
    }

    pub fn count(&self, table: &str) -> usize {
        entries(&self.json[table]).len()
    }

    /// The typed value at a JSON pointer.
    pub fn parse<T: DeserializeOwned>(&self, pointer: &str) -> Result<T> {
        let found = self.parse_optional(pointer)?;
        found.or_invalid(|| format!("{pointer} is referred to but does not exist; export again"))
    }

    pub fn parse_optional<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        match self.json.pointer(pointer) {
            None | Some(Value::Null) => Ok(None),
            Some(value) => match serde_json::from_value(sanitised(value)) {
                Ok(typed) => Ok(Some(typed)),
                Err(error) => reject!("{pointer} is not valid glTF: {error}"),
            },
        }
    }

    /// Counts memory that the file makes forge take, before it is taken.
    pub fn reserve(&self, bytes: u64) -> Result<()> {
        let before = self.decoded_bytes.fetch_add(bytes.min(u64::MAX >> 8), Ordering::Relaxed);
        limits::DECODED_BYTES.check(before.saturating_add(bytes))
    }
}

pub fn is_marked(entry: &Value) -> bool {
    entry["extras"][MARK].is_object()
}

/// The items of an array, or none.
pub fn entries(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A copy in which exporters' ways to say "none" are gone, and `3.0` can be read as a count.
fn sanitised(value: &Value) -> Value {
    const INDEX_KEYS: [&str; 8] = [
        "bufferView",
        "collisionFilter",
        "indices",
        "inverseBindMatrices",
        "mesh",
        "physicsMaterial",
        "shape",
        "skin",
    ];
    let is_none = |key: &str, value: &Value| {
        let is_attribute = key.starts_with(|first: char| first.is_ascii_uppercase());
        value.is_null()
            || (value == -1 && (is_attribute || INDEX_KEYS.contains(&key)))
            || (value == 0 && key == "byteStride")
    };
    match value {
        Value::Object(members) => members
            .iter()
            .filter(|(key, member)| *key != "extras" && !is_none(key, member))
            .map(|(key, member)| (key.clone(), sanitised(member)))
            .collect(),
        Value::Array(items) => items.iter().map(sanitised).collect(),
        _ => match value.as_f64() {
            Some(number) if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
            _ => value.clone(),
        },
    }
}
