//! Depfiles, in real GNU make and ninja.

use std::fs::File;
use std::time::{Duration, SystemTime};

use forge_fixtures::{Scene, props};

use crate::support::{FORGE, Run, Sandbox};

const BUFFER: &str = "in/my #1 $ale.bin";
/// No spelling of it is read by both tools.
const ODD_NAME: &str = "Tom's 50% R&D";

/// `tool` must run forge, then rest, then run it again once the buffer has changed.
fn assert_rebuilds(tool: &str, script_name: &str, script: &str) {
    assert_rebuilds_model("a b", tool, script_name, script);
}

/// And again once the model has.
fn assert_rebuilds_model(stem: &str, tool: &str, script_name: &str, script: &str) {
    let model = format!("in/{stem}.gltf");
    let (sandbox, scene) = (Sandbox::new(), Scene::of("Cube", &props::cube()));
    sandbox.write(&model, scene.gltf("my%20%231%20$ale.bin"));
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
    for changed in [BUFFER, &model] {
        let file = File::options().write(true).open(sandbox.path(changed)).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(500)).unwrap();
        assert!(runs_forge());
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(500)).unwrap();
        runs_forge();
    }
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
fn both_rest_with_a_target_whose_name_is_odd() {
    let command = "FORGE cook in -o out --depfile deps.d";
    let rule = format!(
        "rule cook\n  command = {command}\n  depfile = deps.d\n  deps = gcc\n  restat = 1\n"
    );
    let ninja = format!("{rule}build out/{}.glb: cook\n", ODD_NAME.replace(' ', "$ "));
    assert_rebuilds_model(ODD_NAME, "ninja", "build.ninja", &ninja);
    let target = ODD_NAME.replace(' ', "\\ ").replace('%', "\\%");
    let make = format!(
        "all: out/{}.glb\nout/{target}.glb:\n\t{command}\n-include deps.d\n",
        target.replace("\\%", "%")
    );
    assert_rebuilds_model(ODD_NAME, "make", "Makefile", &make);
}

#[test]
fn a_name_that_make_would_run_is_kept_out_of_the_depfile() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a;touch b.glb", Scene::of("Cube", &props::cube()).glb());
    sandbox.forge("cook in -o out --depfile deps.d --depfile-target stamp").exits(0);
    assert!(!sandbox.text("deps.d").contains(';'));
    sandbox.forge("cook in -o out --depfile deps.d").exits(0).says("cannot both read");
    assert!(!sandbox.text("deps.d").contains(';'));
}
