//! Bytes to text, for every file that forge reads.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use forge_asset::{Result, require};

use crate::files::refuse_lfs_pointer;

/// UTF-8, or what a byte-order mark says. A byte that is no part of a character becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// For a format whose line ends matter. Classic Mac OS ends a line with a carriage return alone.
pub fn decode_lines(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode(bytes);
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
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
