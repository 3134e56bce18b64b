//! Any bytes, as a model, a clip and a robot.
#![no_main]

use forge_formats::{Assumptions, Imported, description, read_clips};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = |_: &str| Ok(bytes.to_vec());
    let _ = Imported::from_gltf(bytes, &files);
    let _ = description::read(bytes, &files, &Assumptions::default());
    for name in ["clip.vrma", "clip.bvh", "clip.fbx"] {
        let _ = read_clips(name.as_ref(), bytes, &files, &Default::default());
    }
});
