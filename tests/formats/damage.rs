//! Files that are not what they claim get an error, and never a panic.

use forge_fixtures::formats::{damaged, seeds};
use forge_formats::{Assumptions, Imported, NoFiles};

use super::reading::*;

#[test]
fn things_that_are_not_models_say_what_they_are() {
    for name in ["a.obj", "a.stl", "a.fbx", "a.dae"] {
        assert_refused(name, "", "empty");
        assert_refused(
            name,
            "version https://git-lfs.github.com/spec/v1\nsize 9\n",
            "git lfs pull",
        );
        assert_refused(name, "<!DOCTYPE html><html></html>", "web page");
    }
}

#[test]
fn damaged_files_are_refused_or_give_a_sound_glb() {
    let cases = std::env::var("FORGE_DAMAGED_FILES").map_or(1000, |count| count.parse().unwrap());
    for (name, seed) in seeds() {
        read(name, &seed);
        let mut accepted = 0;
        for case in 0..cases {
            let mut choices = vec![0; 3 + 3 * (case as usize % 3)];
            fastrand::Rng::with_seed(case).fill(&mut choices);
            let bytes = damaged(&seed, &choices);
            if let Ok(asset) =
                try_read(name, &bytes, &[("paint.mtl", &bytes)], Assumptions::default())
            {
                Imported::from_gltf(&glb(&asset), &NoFiles).unwrap();
                accepted += 1;
            }
        }
        assert!(accepted > cases / 20 && accepted < cases, "{name}: {accepted} of {cases}");
    }
}
