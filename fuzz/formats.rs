//! Any bytes, as OBJ with its MTL, STL, FBX and COLLADA, and as changes to sound files of each.
//! What imports must export, and import again.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use forge_fixtures::formats::{damaged, seeds};
use forge_formats::gltf::Output;
use forge_formats::{Assumptions, Imported, NoFiles};

static SEEDS: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(seeds);

fn read(name: &str, bytes: &[u8]) {
    let files = |_: &str| Ok(bytes.to_vec());
    if let Ok(asset) = forge_formats::read(Path::new(name), bytes, &files, &Assumptions::default())
    {
        let glb = Output::of(&asset, &NoFiles).and_then(Output::finish).expect("it exports");
        Imported::from_gltf(&glb, &NoFiles).expect("the copy imports");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["any.obj", "any.stl", "any.fbx", "any.dae"] {
        read(name, bytes);
    }
    if let Some((&first, choices)) = bytes.split_first() {
        let (name, seed) = &SEEDS[usize::from(first) % SEEDS.len()];
        read(name, &damaged(seed, choices));
    }
});
