//! Depfiles, in real GNU make and ninja.

use std::fs::File;
use std::time::{Duration, SystemTime};

use forge_fixtures::{Scene, props};

use crate::support::{FORGE, Run, Sandbox};

const BUFFER: &str = "in/my #1 $ale.bin";

/// `tool` must run forge, then rest, then run it again once the buffer has changed.
fn assert_rebuilds(tool: &str, script_name: &str, script: &str) {
    let (sandbox, scene) = (Sandbox::new(), Scene::of("Cube", &props::cube()));
    sandbox.write("in/a b.gltf", scene.gltf("my%20%231%20$ale.bin"));
    sandbox.write(BUFFER, &scene.binary);
    sandbox.write(script_name, script.replace("FORGE", FORGE));
    let runs_forge = || {
        let output =
            sandbox.command(tool).output().unwrap_or_else(|_| panic!("this test needs {tool}"));
        let run = Run::from(output).exits(0);
        (run.stdout + &run.stderr).contains(" cooked, ")
    };
    assert!(runs_forge());
    assert!(!runs_forge());
    let later = SystemTime::now() + Duration::from_secs(5);
    File::options().write(true).open(sandbox.path(BUFFER)).unwrap().set_modified(later).unwrap();
    assert!(runs_forge());
}

#[test]
fn make_follows_the_depfile() {
    assert_rebuilds(
        "make",
        "Makefile",
        "out/a\\ b.glb:\n\tFORGE cook in -o out --depfile deps.d\n-include deps.d\n",
    );
    let stamped = "stamp:\n\tFORGE cook in -o out --depfile deps.d --depfile-target $@\n\ttouch $@\n-include deps.d\n";
    assert_rebuilds("make", "Makefile", stamped);
}

#[test]
fn ninja_follows_the_depfile() {
    let rule = "rule cook\n  command = FORGE cook in -o out --depfile deps.d\n  depfile = deps.d\n  restat = 1\n";
    assert_rebuilds("ninja", "build.ninja", &format!("{rule}build out/a$ b.glb: cook\n"));
}

#[test]
fn a_name_that_make_would_run_is_kept_out_of_the_depfile() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a;touch b.glb", Scene::of("Cube", &props::cube()).glb());
    sandbox
        .forge("cook in -o out --depfile deps.d --depfile-target stamp")
        .exits(0)
        .says("cannot both read");
    assert!(!sandbox.text("deps.d").contains(';'));
}
