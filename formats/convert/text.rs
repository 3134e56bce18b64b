//! Bytes to text, for formats that do not fix an encoding.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};
use forge_asset::{Result, require};

use crate::files::refuse_lfs_pointer;

/// By the byte-order mark, else as UTF-8, else as Latin-1.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    encoding.decode(bytes).0
}

/// Names the things that get saved in place of a model.
pub fn refuse_placeholder(bytes: &[u8]) -> Result<()> {
    let start = bytes.trim_ascii_start();
    require!(!start.is_empty(), "the file is empty; export it again");
    let starts_with =
        |tag: &[u8]| start.get(..tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag));
    require!(
        !starts_with(b"<!doctype html") && !starts_with(b"<html"),
        "this is a web page, not a model; download the raw file"
    );
    refuse_lfs_pointer(bytes)
}
