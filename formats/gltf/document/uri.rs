//! The data behind a URI: inline, or in a file that the caller reads.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use forge_asset::{Error, Locate, OrInvalid, Result, decline};
use percent_encoding::percent_decode_str;

use crate::files::{Files, refuse_lfs_pointer};

pub fn read_uri(uri: &str, files: &dyn Files) -> Result<Vec<u8>> {
    if let Some(inline) = uri.strip_prefix("data:") {
        let (kind, data) = inline.split_once(',').or_invalid(|| "its data URI has no comma")?;
        let mut data: Vec<u8> = percent_decode_str(data).collect();
        if !kind.ends_with(";base64") {
            return Ok(data);
        }
        data.retain(|byte| !byte.is_ascii_whitespace());
        return STANDARD_PAD_INDIFFERENT
            .decode(data)
            .or_invalid(|| "its data URI is not valid base64");
    }
    let written = uri.strip_prefix("file://").unwrap_or(uri).replace('\\', "/");
    if written.contains("://") || written.starts_with("//") {
        decline!(
            "`{uri}` is on the network, which forge never uses; put the file beside the model"
        );
    }
    let decoded = percent_decode_str(&written).decode_utf8_lossy();
    let data = match files.read(&decoded) {
        // Some exporters write a name that holds `%` without escaping it.
        Err(error) if decoded != written => files.read(&written).map_err(|_| error),
        found => found,
    };
    let data = data.map_err(Error::from).and_then(|data| refuse_lfs_pointer(&data).map(|()| data));
    data.at(|| format!("cannot read `{decoded}`"))
}
