//! Any bytes, as a model, a clip and MJCF.
#![no_main]

use forge_asset::Asset;
use forge_asset::clip::Clip;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = |_: &str| Ok(bytes.to_vec());
    let _ = Asset::import(bytes, &files);
    let _ = Asset::import_mjcf(bytes, &files);
    let _ = Clip::import("clip", bytes, &files);
});
