//! The bytes of buffer views.

use std::borrow::Cow;

use forge_asset::{Locate, OrInvalid, Result, limits};
use serde::Deserialize;

use super::file::Document;
use super::meshopt::{self, Encoding, MESHOPT};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: Option<usize>,
}

#[derive(Deserialize)]
struct Compressed {
    #[serde(flatten)]
    span: Span,
    #[serde(flatten)]
    encoding: Encoding,
}

impl Document {
    /// A buffer view's bytes, decompressed, and its stride.
    pub fn view(&self, index: usize) -> Result<(Cow<'_, [u8]>, Option<usize>)> {
        let pointer = format!("/bufferViews/{index}");
        let span: Span = self.parse(&pointer)?;
        let bytes = match meshopt_view(self, &pointer).at(|| &pointer)? {
            Some(decoded) => Cow::Owned(decoded),
            None => Cow::Borrowed(self.span(&span).at(|| &pointer)?),
        };
        Ok((bytes, span.byte_stride))
    }

    /// A span that runs past its buffer is cut short, since runtimes play such files.
    fn span(&self, span: &Span) -> Result<&[u8]> {
        let buffer = self.buffers.get(span.buffer).and_then(Option::as_deref);
        let buffer = buffer.or_invalid(|| format!("buffer {} has no data", span.buffer))?;
        let rest = buffer.get(span.byte_offset..).unwrap_or_default();
        Ok(&rest[..span.byte_length.min(rest.len())])
    }
}

/// The decoded bytes of the buffer view at `pointer`, if it is compressed.
fn meshopt_view(document: &Document, pointer: &str) -> Result<Option<Vec<u8>>> {
    for name in MESHOPT {
        if let Some(view) =
            document.parse_optional::<Compressed>(&format!("{pointer}/extensions/{name}"))?
        {
            let stride =
                view.span.byte_stride.or_invalid(|| "its compressed data has no byteStride")?;
            limits::DECODED_BYTES.check(view.encoding.count.saturating_mul(stride) as u64)?;
            return meshopt::decode(&view.encoding, stride, document.span(&view.span)?).map(Some);
        }
    }
    Ok(None)
}
