//! Sound models with changed values. What imports must export, and import again.
#![no_main]

use std::sync::LazyLock;

use forge_fixtures::{Scene, damage};
use forge_formats::gltf::Output;
use forge_formats::{Imported, NoFiles};

static SEEDS: LazyLock<Vec<Scene>> = LazyLock::new(damage::seeds);

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let files = NoFiles;
    if let Ok(asset) = Imported::from_gltf(&damage::damaged(&SEEDS, choices).glb(), &files) {
        let bytes = Output::of(&asset, &files).and_then(Output::finish).expect("it exports");
        Imported::from_gltf(&bytes, &files).expect("the copy imports");
    }
});
