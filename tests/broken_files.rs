//! Bad input gets a cause and status 2, and does not stop the rest.

use forge_fixtures::{Scene, damage, props};
use serde_json::{Value, json};

use crate::support::Sandbox;

fn cube() -> Scene {
    Scene::of("Cube", &props::cube())
}

fn edited(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut scene = cube();
    edit(&mut scene.json);
    scene.glb()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("in/bad.glb", bytes);
    sandbox.write("in/good.glb", cube().glb());
    let run = sandbox.forge("cook in -o out --quiet").exits(2).says("bad.glb").says(cause);
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert!(sandbox.has("out/good.glb") && !sandbox.has("out/bad.glb"));
}

#[test]
fn things_that_are_not_models_say_what_they_are() {
    assert_refused("", "empty");
    assert_refused(
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
        "git lfs pull",
    );
    assert_refused("<!DOCTYPE html><html></html>", "web page");
    assert_refused("{\"name\": 1}", "not glTF");
    let whole = cube().glb();
    for length in [6, 30, whole.len() - 245, whole.len() - 10] {
        assert_refused(&whole[..length], "truncated");
    }
}

#[test]
fn damage_is_named_with_its_place() {
    assert_refused(
        edited(|json| json["nodes"][0]["children"] = json!([0])),
        "/nodes/0 is its own ancestor",
    );
    assert_refused(edited(|json| json["nodes"][0]["children"] = json!([7])), "child 7");
    assert_refused(edited(|json| json["nodes"][0]["mesh"] = json!(3)), "/meshes/3");
    assert_refused(edited(|json| json["nodes"][0]["scale"] = json!([1e300, 1, 1])), "overflows");
    assert_refused(edited(|json| json["accessors"][0]["count"] = json!(4)), "out of range");
    assert_refused(edited(|json| json["accessors"][0]["count"] = json!(800)), "/bufferViews/0");
    assert_refused(edited(|json| json["buffers"][0]["uri"] = json!("gone.bin")), "gone.bin");
    let mut scene = cube();
    scene.binary[..4].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_refused(scene.glb(), "not a finite number");
}

#[test]
fn limits_are_named() {
    let claims = json!({"componentType": 5126, "type": "VEC3", "count": 4_000_000_000_u64});
    assert_refused(edited(|json| json["accessors"][0] = claims), "limit of 60000000");
    let mut deep = cube();
    (0..5000).fold(0, |parent, _| deep.child(parent, json!({})));
    assert_refused(deep.glb(), "limit of 4096");
}

#[test]
fn a_uri_cannot_leave_the_project() {
    let (outside, mut scene) = (Sandbox::new(), cube());
    outside.write("secret.png", b"\x89PNG secret");
    outside.write("cube.bin", &scene.binary);
    assert_refused(scene.gltf(outside.path("cube.bin").to_str().unwrap()), "outside the project");
    assert_refused(scene.gltf("https://example.invalid/cube.bin"), "network");
    assert_refused(scene.gltf("."), "not a regular file");

    scene.json["images"] = json!([{"uri": outside.path("secret.png")}]);
    let sandbox = Sandbox::with(&scene);
    let is_embedded =
        || sandbox.read("out/model.glb").windows(10).any(|bytes| bytes == b"PNG secret");
    sandbox.forge("cook model.glb -o out").exits(0).says("--allow-path");
    assert!(!is_embedded());
    sandbox
        .forge(&format!("cook model.glb -o out --allow-path {}", outside.path("").display()))
        .exits(0);
    assert!(is_embedded());
}

#[cfg(unix)]
#[test]
fn a_symlink_loop_ends() {
    let sandbox = Sandbox::with(&cube());
    std::os::unix::fs::symlink(".", sandbox.path("again")).unwrap();
    sandbox.forge("cook . -o out").exits(0).says("1 cooked");
}

#[test]
fn nothing_to_do_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.forge("cook . -o out").exits(2).says("no .glb");
    sandbox.forge("audit gone.glb").exits(2).says("gone.glb");
    sandbox.forge("audit").exits(2).says("name a model");
}

#[test]
fn damaged_files_get_an_answer_and_never_a_panic() {
    let cases = std::env::var("FORGE_DAMAGED_FILES").map_or(210, |count| count.parse().unwrap());
    let (sandbox, seeds) = (Sandbox::new(), damage::seeds());
    for case in 0..cases {
        let mut choices = vec![0; 4 + 3 * (case as usize % 3)];
        fastrand::Rng::with_seed(case).fill(&mut choices);
        sandbox.write(&format!("in/{case}.glb"), damage::damaged(&seeds, &choices).glb());
    }
    sandbox.write("forge.toml", "[[rule]]\nnodes = \"Hair*\"\ncollider = false");
    let commands = [
        "measure in --ball 0.1 --csv sizes.csv",
        "cook in -o out",
        "cook in -o convex --body dynamic --target mujoco --tolerance 2%",
        "cook in -o merged --merge --ball 0.1",
        "audit in --ball 0.1 --pose seated --html report.html",
        "audit convex --pose rest",
    ];
    for command in commands {
        let stderr = sandbox.forge(command).stderr;
        let bugs: Vec<&str> = stderr
            .lines()
            .filter(|line| line.contains("panicked") || line.contains("has a bug"))
            .collect();
        assert!(bugs.is_empty(), "{command}: {bugs:#?}");
    }
    assert!(std::fs::read_dir(sandbox.path("out")).unwrap().count() as u64 > cases / 5);
}
