//! Folders that hold models in several formats, and files that only look like models.

use std::fmt::Write;

use forge_fixtures::{Scene, props};

use crate::support::{FORGE, Run, Sandbox, assert_near};

/// A box from the origin, 1 wide, 2 long in y and 3 in z.
const CORNERS: [[u8; 3]; 8] =
    [[0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 2, 0], [0, 0, 3], [1, 0, 3], [1, 2, 3], [0, 2, 3]];
const QUADS: [[usize; 4]; 6] =
    [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [2, 3, 7, 6], [1, 2, 6, 5], [0, 4, 7, 3]];

/// The start of a compiler's object file, whose extension is .obj too.
const OBJECT_CODE: &[u8] = b"\x64\x86\x03\0\0\0\0\0\xf4\x01\0\0.text\0\0\0";
const RED: &str = "newmtl paint\nKd 1 0 0\n";

fn obj() -> String {
    let mut text = String::from("o Box\n");
    for [x, y, z] in CORNERS {
        writeln!(text, "v {x} {y} {z}").unwrap();
    }
    for [a, b, c, d] in QUADS.map(|quad| quad.map(|corner| corner + 1)) {
        writeln!(text, "f {a} {b} {c} {d}").unwrap();
    }
    text
}

fn painted_obj(library: &str) -> String {
    format!("mtllib {library}\nusemtl paint\n{}", obj())
}

fn stl() -> String {
    let mut text = String::from("solid Box\n");
    for triangle in QUADS.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]) {
        text += "facet normal 0 0 0\nouter loop\n";
        for [x, y, z] in triangle.map(|corner| CORNERS[corner]) {
            writeln!(text, "vertex {x} {y} {z}").unwrap();
        }
        text += "endloop\nendfacet\n";
    }
    text + "endsolid Box\n"
}

fn glb() -> Vec<u8> {
    Scene::of("Cube", &props::cube()).glb()
}

/// The `file` column of `forge measure`.
fn models_in(sandbox: &Sandbox, inputs: &str) -> Vec<String> {
    let run = sandbox.forge(&format!("measure {inputs} --csv -")).exits(0);
    run.rows_where("quantity", "triangles").iter().map(|row| row.text("file").into()).collect()
}

fn height(sandbox: &Sandbox, arguments: &str) -> f64 {
    let run = sandbox.forge(&format!("measure {arguments} --csv -")).exits(0);
    run.row("quantity", "max_y").number("value")
}

#[test]
fn every_format_in_a_folder_becomes_a_glb_whatever_the_case_of_its_extension() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.OBJ", obj());
    sandbox.write("in/deep/b.v2.Stl", stl());
    sandbox.write("in/c.GLB", glb());
    sandbox.forge("cook in -o out").exits(0).says("3 cooked");
    assert_eq!(models_in(&sandbox, "out"), ["a.glb", "c.glb", "deep/b.v2.glb"]);
    sandbox.forge("audit out").exits(0).says("3 of 3 files pass");
    sandbox.forge("cook in -o out").exits(0).says("0 cooked, 3 up to date");
}

#[test]
fn gltf_wins_over_its_namesakes() {
    let sandbox = Sandbox::new();
    sandbox.write("in/chair.glb", glb());
    sandbox.forge("cook in -o alone").exits(0);
    sandbox.write("in/chair.obj", obj());
    sandbox.write("in/Chair.stl", stl());
    sandbox.write("elsewhere/chair.stl", stl());
    sandbox
        .forge("cook in elsewhere -o out")
        .exits(0)
        .says("in/chair.obj: passed over for in/chair.glb")
        .says("in/Chair.stl: passed over for in/chair.glb")
        .says("elsewhere/chair.stl: passed over for in/chair.glb")
        .says("1 cooked");
    assert_eq!(sandbox.read("out/chair.glb"), sandbox.read("alone/chair.glb"));
    assert_eq!(models_in(&sandbox, "in elsewhere"), ["chair.glb", "chair.stl"]);
    // What is named is wanted.
    sandbox.forge("cook in in/chair.obj -o out").exits(2).says("would both be written");
}

#[test]
fn other_formats_that_clash_are_an_error_and_stop_no_other_model() {
    let sandbox = Sandbox::new();
    sandbox.write("in/gear.obj", obj());
    sandbox.write("in/gear.stl", stl());
    sandbox.write("in/other.stl", stl());
    let message = "in/gear.obj and in/gear.stl would both be written to out/gear.glb";
    sandbox.forge("cook in -o out").exits(2).says(message);
    assert!(sandbox.has("out/other.glb") && !sandbox.has("out/gear.glb"));
    sandbox.write("in/gear.obj", OBJECT_CODE);
    sandbox.forge("cook in -o out").exits(0).says("warning: in/gear.obj: passed over");
    assert!(sandbox.has("out/gear.glb"));
}

#[test]
fn an_unreadable_file_is_a_warning_if_it_was_found_and_an_error_if_it_was_named() {
    let sandbox = Sandbox::with(&Scene::of("Cube", &props::cube()));
    sandbox.forge("cook model.glb -o in").exits(0);
    sandbox.write("in/main.obj", OBJECT_CODE);
    for command in ["cook -o out", "audit --junit junit.xml", "baseline --update", "measure"] {
        sandbox.forge(&format!("{command} in/main.obj")).exits(2).says("error: in/main.obj");
        sandbox.forge(&format!("{command} in in/main.obj")).exits(2).says("error: in/main.obj");
        let run = sandbox.forge(&format!("{command} in")).exits(0).says("warning: in/main.obj");
        assert!(!run.stderr.contains("error"), "{}", run.stderr);
    }
    assert!(sandbox.text("junit.xml").contains(r#"failures="0" errors="0" skipped="1""#));
    sandbox.forge("cook in -o out --depfile deps.d").exits(0);
    assert!(!sandbox.text("deps.d").contains("main"));
    sandbox.remove("in/model.glb");
    sandbox.forge("cook in -o out").exits(2).says("no file that was found could be read");
}

#[cfg(unix)]
#[test]
fn a_dangling_link_fails_a_folder_only_if_it_is_named_as_gltf() {
    let sandbox = Sandbox::new();
    sandbox.write("in/cube.glb", glb());
    std::os::unix::fs::symlink("gone", sandbox.path("in/link.obj")).unwrap();
    sandbox.forge("cook in -o out").exits(0).says("warning: in/link.obj");
    std::os::unix::fs::symlink("gone", sandbox.path("in/other.glb")).unwrap();
    sandbox.forge("cook in -o out").exits(2).says("other.glb");
}

#[test]
fn the_meshes_of_a_cook_for_mujoco_are_no_models() {
    let sandbox = Sandbox::new();
    sandbox.write("in/ramp.glb", Scene::of("Ramp", &props::ramp()).glb());
    sandbox.forge("cook in -o out --target mujoco").exits(0);
    assert!(sandbox.path("out/ramp_meshes").read_dir().unwrap().count() > 0);
    assert_eq!(models_in(&sandbox, "out"), ["ramp.glb"]);
    sandbox.forge("audit out").exits(0).says("2 of 2 files pass");
    sandbox.forge("cook out/ramp.xml -o again").exits(0);
    sandbox.forge("audit again").exits(0).says("1 of 1 files pass");
}

#[test]
fn the_meshes_of_any_mjcf_file_are_no_models() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in/robot/scene.xml",
        r#"<?xml version="1.0"?><!-- A robot -->
        <mujoco><compiler meshdir="assets"/><include file="parts/arm.xml"/></mujoco>"#,
    );
    sandbox.write(
        "in/robot/parts/arm.xml",
        r#"<mujocoinclude><include file="scene.xml"/><asset>
        <mesh file="arm &amp; hand.STL"/><mesh file="../../base.obj"/></asset></mujocoinclude>"#,
    );
    sandbox.write("in/notes.xml", r#"<notes><mesh file="free.obj"/></notes>"#);
    sandbox.write("in/robot/assets/arm & hand.STL", stl());
    sandbox.write("in/robot/assets/spare.stl", stl());
    sandbox.write("in/base.obj", obj());
    sandbox.write("in/free.obj", obj());
    assert_eq!(models_in(&sandbox, "in"), ["free.obj", "robot/assets/spare.stl"]);
    assert_eq!(models_in(&sandbox, "in/base.obj"), ["base.obj"]);
}

#[test]
fn unit_and_up_come_from_flags_then_rules_then_defaults() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.obj", obj());
    sandbox.write("in/b.stl", stl());
    sandbox.write("cube.glb", glb());
    assert_near(height(&sandbox, "in/a.obj"), 2.0, 1e-6);
    assert_near(height(&sandbox, "in/a.obj --unit 1cm --up z"), 0.03, 1e-6);
    assert_eq!(height(&sandbox, "cube.glb --unit 1cm --up z"), height(&sandbox, "cube.glb"));
    let rules = "[defaults]\nunit = \"10cm\"\n[[rule]]\nfiles = \"*.stl\"\nup = \"z\"";
    sandbox.write("forge.toml", rules);
    assert_near(height(&sandbox, "in/a.obj"), 0.2, 1e-6);
    assert_near(height(&sandbox, "in/b.stl"), 0.3, 1e-6);
    assert_near(height(&sandbox, "in/b.stl --up y --unit 2"), 4.0, 1e-6);

    sandbox.forge("cook in -o out").exits(0).says("2 cooked");
    sandbox.forge("cook in -o out --up z").exits(0).says("1 cooked");
    sandbox.forge("cook in -o out --up z --unit 1cm").exits(0).says("2 cooked");
    assert_near(height(&sandbox, "out/a.glb"), 0.03, 1e-6);
}

#[test]
fn a_unit_is_a_positive_length_for_whole_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.obj", obj());
    for command in ["cook -o out", "audit", "baseline", "measure", "sim"] {
        for flag in ["--unit=1%", "--unit=0", "--unit=-1mm", "--up=x"] {
            sandbox.forge(&format!("{command} a.obj {flag}")).exits(2).says("invalid value");
        }
    }
    sandbox.write("forge.toml", "[defaults]\nunit = \"1%\"");
    sandbox.forge("measure a.obj").exits(2).says("forge.toml:2");
    sandbox.write("forge.toml", "[[rule]]\nnodes = \"Box\"\nup = \"z\"");
    sandbox.forge("measure a.obj").exits(2).says("`up` is for whole files");
}

#[test]
fn an_audit_finds_the_cooked_copy_and_holds_it_to_the_rules_of_its_source() {
    let sandbox = Sandbox::new();
    sandbox.write("in/gear.Stl", stl());
    let rule =
        "[[rule]]\nfiles = \"in/gear.Stl\"\ntolerance = \"7mm\"\nbudgets = { phantom = \"9mm\" }";
    sandbox.write("forge.toml", format!("inputs = \"in\"\noutput = \"out\"\n{rule}"));
    sandbox.forge("cook").exits(0);
    for command in ["audit --csv -", "audit out --csv -"] {
        let row = sandbox.forge(command).exits(0).row("check", "phantom");
        assert_eq!((row.text("file"), row.number("budget")), ("gear.glb", 0.009));
    }
}

#[test]
fn an_output_is_pruned_once_it_has_no_source_in_any_format() {
    let sandbox = Sandbox::new();
    sandbox.write("in/kept.glb", glb());
    sandbox.write("in/gear.obj", obj());
    sandbox.forge("cook in -o out").exits(0);
    sandbox.remove("in/gear.obj");
    sandbox.write("in/gear.stl", stl());
    sandbox.forge("cook in -o out --prune").exits(0).says("1 cooked");
    assert!(sandbox.has("out/gear.glb"));
    sandbox.remove("in/gear.stl");
    sandbox.forge("cook in -o out --prune").exits(0).says("removed out/gear.glb");
    assert!(!sandbox.has("out/gear.glb"));
}

#[test]
fn a_baseline_records_each_format_under_its_own_name() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.obj", obj());
    sandbox.write("in/b.stl", stl());
    sandbox.forge("baseline in --update").exits(0);
    assert!(sandbox.has("baselines/in/a.obj.baseline"));
    sandbox.forge("baseline in").exits(0).says("2 records match");
    sandbox.forge("baseline in --up z").exits(1).says("2 do not");
    sandbox.remove("in/b.stl");
    sandbox.forge("baseline in").exits(1).says("orphaned record");
}

#[test]
fn a_material_or_a_texture_that_appears_or_changes_cooks_again() {
    let sandbox = Sandbox::new();
    let cook = || sandbox.forge("cook in -o out --depfile deps.d").exits(0);
    sandbox.write("in/a.obj", painted_obj("a.mtl"));
    cook().says("1 cooked");
    cook().says("0 cooked");
    assert!(!sandbox.text("deps.d").contains("a.mtl"));
    sandbox.write("in/a.mtl", RED);
    cook().says("1 cooked");
    assert!(sandbox.text("deps.d").contains("in/a.mtl"));
    sandbox.write("in/a.mtl", format!("{RED}map_Kd maps\\skin.png\n"));
    cook().says("1 cooked");
    sandbox.write("in/maps/skin.png", b"\x89PNG\r\n\x1a\n");
    cook().says("1 cooked");
    cook().says("0 cooked");
    assert!(sandbox.text("deps.d").contains("in/maps/skin.png"));
}

#[test]
fn make_and_ninja_rest_while_a_material_is_missing_and_cook_when_it_appears() {
    let command = format!("{FORGE} cook in/a.obj -o out --depfile deps.d");
    let makefile = format!("out/a.glb:\n\t{command}\n-include deps.d\n");
    let ninja = format!(
        "rule cook\n  command = {command}\n  depfile = deps.d\n  restat = 1\nbuild out/a.glb: cook\n"
    );
    for (tool, name, script) in [("make", "Makefile", makefile), ("ninja", "build.ninja", ninja)] {
        let sandbox = Sandbox::new();
        sandbox.write("in/a.obj", painted_obj("a.mtl"));
        sandbox.write(name, script);
        let build = || {
            let output = sandbox.command(tool).output();
            let run = Run::from(output.unwrap_or_else(|_| panic!("this test needs {tool}")));
            let run = run.exits(0);
            run.stdout + &run.stderr
        };
        assert!(build().contains("1 cooked"));
        assert!(!build().contains(" cooked, "));
        // Past the tick of the file system's clock in which the output was written.
        std::thread::sleep(std::time::Duration::from_millis(50));
        sandbox.write("in/a.mtl", RED);
        assert!(build().contains("1 cooked"));
    }
}

#[test]
fn a_material_outside_the_project_is_read_only_if_its_folder_is_allowed() {
    let sandbox = Sandbox::new();
    sandbox.write("game/a.obj", painted_obj("../library/a.mtl"));
    sandbox.write("library/a.mtl", RED);
    let cook = |flags: &[&str]| {
        let mut command = sandbox.command(FORGE);
        command.current_dir(sandbox.path("game"));
        command.args(["cook", "a.obj", "-o", "out", "--depfile", "deps.d"]).args(flags);
        Run::from(command.output().unwrap())
    };
    cook(&[]).exits(0).says("outside the project");
    assert!(!sandbox.text("game/deps.d").contains("library"));
    let unpainted = sandbox.read("game/out/a.glb");
    cook(&["--allow-path", "../library"]).exits(0).says("1 cooked");
    assert!(sandbox.text("game/deps.d").contains("../library/a.mtl"));
    assert_ne!(sandbox.read("game/out/a.glb"), unpainted);
}
