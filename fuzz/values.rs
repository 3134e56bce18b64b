//! Sound models with changed values. What imports must export, and import again.
#![no_main]

use std::sync::LazyLock;

use forge_asset::Asset;
use forge_asset::export::Output;
use forge_fixtures::{Scene, damage};

static SEEDS: LazyLock<Vec<Scene>> = LazyLock::new(damage::seeds);

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let files = |path: &str| anyhow::bail!("{path} is not there");
    if let Ok(asset) = Asset::import(&damage::damaged(&SEEDS, choices).glb(), &files) {
        let bytes = Output::of(&asset, &files).and_then(Output::finish).expect("it exports");
        Asset::import(&bytes, &files).expect("the copy imports");
    }
});
