//! The data behind a URI: inline, or in a file that the caller reads.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use forge_asset::{Locate, OrInvalid, Result, decline};
use percent_encoding::percent_decode_str;

use crate::files::Files;
use crate::paths::{first_found, spellings};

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
    let paths = spellings(uri);
    if paths.iter().any(|path| path.contains("://") || path.starts_with("//")) {
        decline!(
            "`{uri}` is on the network, which forge never uses; put the file beside the model"
        );
    }
    let (_, data) = first_found(&paths, files).at(|| format!("cannot read `{}`", paths[0]))?;
    Ok(data)
}
