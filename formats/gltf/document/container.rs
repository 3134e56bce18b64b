//! The two containers, `.gltf` and `.glb`, and the things that get saved in their place.

use std::borrow::Cow;

use forge_asset::{Error, OrInvalid, Result, decline, reject, require};
use gltf::binary::{Glb, Header};
use serde_json::Value;

use crate::files::refuse_lfs_pointer;

const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// The JSON, and the binary chunk if there is one.
pub fn read(bytes: &[u8]) -> Result<(Value, Option<&[u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
    let text = crate::text::decode(text);
    let text = text.trim_matches(|c: char| c == '\0' || c.is_whitespace());
    require!(!text.is_empty(), "the file is empty; export it again");
    refuse_lfs_pointer(text.as_bytes())?;
    require!(
        !text.starts_with('<'),
        "this is a web page or XML, not a model; download the raw file"
    );
    require!(text.starts_with('{'), "this is not a glTF file; export it as .glb or .gltf");
    let json: Value = match serde_json::from_str(text) {
        Ok(json) => json,
        Err(error) if error.is_eof() => reject!("the file is truncated ({error}); copy it again"),
        Err(error) => reject!("the JSON is damaged ({error}); export it again"),
    };
    let version = &json["asset"]["version"];
    require!(!version.is_null(), "this JSON is not glTF: it has no /asset/version");
    let is_two = version.to_string().trim_matches('"').split('.').next() == Some("2");
    if !is_two {
        decline!("this is glTF {version}; export it as glTF 2.0");
    }
    let least = &json["asset"]["minVersion"];
    if !least.is_null() && !["2", "2.0"].contains(&least.to_string().trim_matches('"')) {
        decline!(
            "it needs glTF {} (/asset/minVersion), and forge reads 2.0; export it as glTF 2.0",
            least.to_string().trim_matches('"')
        );
    }
    Ok((json, binary))
}

/// Unlike `gltf::Glb`, passes over unknown chunks and trailing bytes, as the specification asks.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = |needed: usize| {
        format!("the file is truncated: it has {} of {needed} bytes; copy it again", bytes.len())
    };
    let word = |at: usize| {
        let found = bytes.get(at..).and_then(<[u8]>::first_chunk).or_invalid(|| truncated(at + 4));
        found.map(|word| u32::from_le_bytes(*word) as usize)
    };
    require!(word(4)? == 2, "this is GLB version {}; export it as glTF 2.0", word(4)?);
    let chunk = |at: usize| -> Result<&[u8]> {
        let end = at + CHUNK_HEADER_BYTES + word(at)?;
        let declared = word(8)?.max(end);
        bytes.get(at + CHUNK_HEADER_BYTES..end).or_invalid(|| truncated(declared))
    };
    let json = chunk(HEADER_BYTES)?;
    let json_end = HEADER_BYTES + CHUNK_HEADER_BYTES + json.len();
    // Some writers pad a chunk but leave the padding out of its length.
    let mut starts = [json_end, json_end.next_multiple_of(4)].into_iter();
    match starts.find(|at| bytes.get(at + 4..at + 8) == Some(b"BIN\0")) {
        Some(at) => Ok((json, Some(chunk(at)?))),
        None if word(8)? > bytes.len() + 3 => Err(Error::invalid(truncated(word(8)?))),
        None => Ok((json, None)),
    }
}

pub fn write_glb(text: Vec<u8>, binary: &[u8]) -> Result<Vec<u8>> {
    let fits = u32::try_from(text.len() + binary.len() + 64).is_ok();
    require!(fits, "the output would pass the 4 GiB that a GLB can hold; split the model");
    let header = Header { magic: *b"glTF", version: 2, length: 0 };
    let bin = (!binary.is_empty()).then_some(Cow::Borrowed(binary));
    Glb { header, json: text.into(), bin }.to_vec().map_err(Error::invalid)
}
