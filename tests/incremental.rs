//! What a second cook rewrites, and what it leaves.

use std::collections::BTreeSet;

use forge_fixtures::{Scene, props};
use serde_json::json;

use crate::support::{FORGE, Sandbox};

fn library() -> Sandbox {
    let (sandbox, mut scene) = (Sandbox::new(), Scene::of("Tube", &props::tube()));
    sandbox.write("in/deep/plain.glb", scene.glb());
    scene.json["images"] = json!([{"uri": "skin.png"}]);
    sandbox.write("in/linked.gltf", scene.gltf("linked.bin"));
    sandbox.write("in/linked.bin", &scene.binary);
    sandbox.forge("cook in -o out").exits(0).says("2 cooked");
    sandbox
}

#[test]
fn only_a_real_change_cooks_again() {
    let sandbox = library();
    let cooks = |flags: &str, count| {
        _ = sandbox
            .forge(&format!("cook in -o out{flags}"))
            .exits(0)
            .says(&format!("{count} cooked"))
    };
    sandbox.write("in/linked.bin", sandbox.read("in/linked.bin"));
    cooks("", 0);
    sandbox.write("in/skin.png", b"\x89PNG one");
    cooks("", 1);
    sandbox.write("in/skin.png", b"\x89PNG two");
    cooks("", 1);
    let whole = sandbox.read("out/linked.glb");
    sandbox.write("out/linked.glb", vec![0; whole.len()]);
    cooks("", 1);
    assert_eq!(sandbox.read("out/linked.glb"), whole);
    sandbox.remove("out/deep/plain.glb");
    cooks("", 1);
    cooks(" --force", 2);
    sandbox.write("forge.toml", "[[rule]]\nfiles = \"plain.glb\"\ntolerance = \"1cm\"");
    cooks("", 1);
    cooks(" --tolerance 2mm", 2);
}

#[test]
fn prune_removes_only_what_forge_wrote() {
    let sandbox = library();
    sandbox.write("in/kept.glb", Scene::of("Cube", &props::cube()).glb());
    sandbox.write("out/mine.glb", "mine");
    sandbox.forge("cook in/kept.glb -o out --prune").exits(0);
    assert!(sandbox.has("out/linked.glb"));
    sandbox.write("out/linked.glb", "edited by hand");
    ["in/deep/plain.glb", "in/linked.gltf"].iter().for_each(|name| sandbox.remove(name));
    sandbox.forge("cook in -o out").exits(0).says("plain.glb: its source is gone");
    assert!(sandbox.has("out/deep/plain.glb"));
    sandbox.forge("cook in -o out --prune").exits(0).says("edited");
    assert!(
        !sandbox.has("out/deep") && sandbox.has("out/mine.glb") && sandbox.has("out/linked.glb")
    );
}

#[test]
fn cooks_that_race_leave_a_cache_that_tells_the_truth() {
    let sandbox = library();
    let start = |tolerance| {
        sandbox
            .command(FORGE)
            .args(["cook", "in", "-qo", "out", "--force", "--tolerance", tolerance])
            .spawn()
    };
    for mut cook in ["1mm", "9mm", "1mm", "9mm"].map(|tolerance| start(tolerance).unwrap()) {
        assert!(cook.wait().unwrap().success());
    }
    sandbox.forge("cook in -o out --tolerance 1mm").exits(0);
    sandbox.forge("cook in -o fresh --tolerance 1mm").exits(0);
    assert_eq!(sandbox.read("out/linked.glb"), sandbox.read("fresh/linked.glb"));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_output() {
    let sandbox = library();
    let before = sandbox.read("out/linked.glb");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" cook in -o out --tolerance 1cm";
    crate::support::Run::from(sandbox.command("sh").args(["-c", script, FORGE]).output().unwrap())
        .exits(2)
        .says("cannot write");
    assert_eq!(sandbox.read("out/linked.glb"), before);
    sandbox.forge("cook in -o out").exits(0).says("0 cooked");
}

#[test]
fn shards_split_a_library_without_overlap() {
    let sandbox = Sandbox::new();
    (0..20).for_each(|n| {
        sandbox.write(&format!("in/{n}.glb"), Scene::of("Cube", &props::cube()).glb())
    });
    let mut cooked = Vec::new();
    for shard in 1..=3 {
        sandbox.forge(&format!("cook in -o out{shard} --shard {shard}/3")).exits(0);
        let part: Vec<_> =
            (0..20).filter(|n| sandbox.has(&format!("out{shard}/{n}.glb"))).collect();
        assert!(!part.is_empty());
        cooked.extend(part);
    }
    assert_eq!((cooked.len(), BTreeSet::from_iter(&cooked).len()), (20, 20));
    sandbox.forge("cook in -o out --shard 0/3").exits(2);
}
