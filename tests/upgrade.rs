//! What earlier releases left in a project, and what any other build did.

use std::fs;
use std::path::Path;

use forge_fixtures::Scene;
use forge_fixtures::avatar::Figure;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{FORGE, Run, Sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const RECORD: &str = "baselines/cooked/wall.glb.baseline";

/// Each model that 0.1 cooked: its source, its output, and the flags that it had.
const COOKS: [(&str, &str, &str); 7] = [
    ("assets/wall.glb", "cooked/wall.glb", ""),
    ("assets/chairs.glb", "cooked/chairs.glb", ""),
    ("assets/run.glb", "cooked/run.glb", ""),
    ("assets/figure.vrm", "cooked/figure.vrm", ""),
    ("assets/wall.glb", "godot/wall.glb", " --target godot"),
    ("assets/wall.glb", "unreal/wall.glb", " --target unreal"),
    ("assets/wall.glb", "mujoco/wall.glb", " --target mujoco"),
];

/// A copy of the project that 0.1 made.
fn released() -> Sandbox {
    let sandbox = project_of("0.1");
    sandbox.write("assets/figure.vrm", Figure::default().vrm1().glb());
    sandbox
}

fn project_of(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/released").join(release);
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            sandbox.write(name, fs::read(&path).unwrap());
        }
    }
    sandbox
}

#[test]
fn a_project_of_0_2_passes_its_audit_and_is_not_stale() {
    let sandbox = project_of("0.2");
    sandbox.forge("audit").exits(0).says("7 of 7 files pass");
    sandbox.forge("audit mujoco").exits(0);
    sandbox.write("forge.toml", sandbox.text("forge.toml").replace("5mm", "6mm"));
    sandbox.forge("audit").exits(1).says("its settings in forge.toml");
}

#[test]
fn records_of_0_2_match_although_they_lack_the_physics() {
    let sandbox = project_of("0.2");
    let baseline = "baseline cooked/wall.glb cooked/tube.glb cooked/arm/arm.xml";
    sandbox.forge(baseline).exits(0).says("3 records match");
    sandbox
        .forge(&format!("{baseline} --update"))
        .exits(0)
        .says("lacked: physics")
        .says("3 updated");
}

#[test]
fn files_of_0_2_are_known_without_their_receipts_and_cook_again_to_the_same() {
    let sandbox = project_of("0.2");
    fs::remove_dir_all(sandbox.path("cooked/.forge")).unwrap();
    sandbox.forge("cook cooked/wall.glb cooked/tube.glb -o again").exits(0);
    sandbox.forge("cook").exits(0);
    sandbox.forge("cook assets/tube.glb -o mujoco --target mujoco").exits(0);
    for name in ["wall.glb", "tube.glb"] {
        let json = |folder| Scene::from_glb(&sandbox.read(&format!("{folder}/{name}"))).json;
        assert_eq!(json("again"), json("cooked"));
    }
}

#[test]
fn cooked_files_open_whole_and_pass_their_audit() {
    let sandbox = released();
    for (source, output, _) in COOKS {
        let cooked = sandbox.asset(output);
        assert!(cooked.is_cooked(), "{output}");
        assert!(cooked.warnings.is_empty(), "{output}: {:?}", cooked.warnings);
        assert_eq!(cooked.pieces.len(), sandbox.asset(source).pieces.len(), "{output}");
        let failures =
            sandbox.forge(&format!("audit {output} --csv -")).rows_where("verdict", "fail");
        // Release 0.1 fitted avatars to three-vrm alone, and forge.toml's `target` is not that of the other folders.
        let is_for_another_engine =
            |check: &str| check == "engine" && !output.starts_with("cooked/");
        assert!(
            failures.iter().all(|row| row.text("context").contains("in UniVRM")
                || is_for_another_engine(row.text("check"))),
            "{failures:?}"
        );
        sandbox.forge(&format!("audit {output}")).exits(i32::from(!failures.is_empty()));
    }
    sandbox.forge("audit mujoco/wall.xml --target mujoco").exits(0);
}

#[test]
fn cooking_an_old_output_leaves_nothing_of_the_old_cook() {
    let sandbox = released();
    let json = |folder: &str, output: &str| -> Value {
        let name = Path::new(output).file_name().unwrap().to_str().unwrap();
        let mut json = Scene::from_glb(&sandbox.read(&format!("{folder}/{name}"))).json;
        // The sample avatar's licence has changed since.
        json.pointer_mut("/extensions/VRMC_vrm/meta").map(Value::take);
        json
    };
    for (source, output, flags) in COOKS {
        sandbox.forge(&format!("cook {source} -o fresh{flags}")).exits(0);
        sandbox.forge(&format!("cook {output} -o again{flags}")).exits(0);
        assert_eq!(json("again", output), json("fresh", output), "{output}");
    }
}

#[test]
fn old_receipts_are_not_believed_but_still_prune() {
    let sandbox = released();
    sandbox.remove("assets/figure.vrm");
    sandbox.forge("cook --prune").exits(0).says("3 cooked, 0 up to date");
    assert!(!sandbox.has("cooked/figure.vrm"));
    sandbox.forge("cook").exits(0).says("0 cooked, 3 up to date");
}

#[cfg(target_os = "linux")]
#[test]
fn another_build_cooks_again_and_a_copy_of_this_one_does_not() {
    let sandbox = released();
    let script = "cp \"$0\" copy && cp \"$0\" other && echo >> other";
    assert!(sandbox.command("sh").args(["-c", script, FORGE]).status().unwrap().success());
    let cook_with = |name: &str| {
        let mut command = sandbox.command(sandbox.path(name).to_str().unwrap());
        Run::from(command.args(["cook", "assets/wall.glb"]).output().unwrap()).exits(0)
    };
    sandbox.forge("cook assets/wall.glb").exits(0).says("1 cooked");
    cook_with("copy").says("0 cooked");
    cook_with("other").says("1 cooked");
}

#[test]
fn another_target_cooks_again_even_without_colliders() {
    let sandbox = released();
    sandbox.write("forge.toml", "[defaults]\ncollider = false");
    sandbox.forge("cook assets/wall.glb -o out").exits(0);
    sandbox.forge("cook assets/wall.glb -o out --target godot").exits(0).says("1 cooked");
}

#[test]
fn old_records_that_agree_match() {
    let sandbox = released();
    let stored = sandbox.text(RECORD);
    sandbox.forge("baseline cooked/wall.glb cooked/chairs.glb").exits(0).says("2 records match");
    assert_eq!(sandbox.text(RECORD), stored);
}

#[test]
fn a_difference_says_when_another_release_made_the_record() {
    let sandbox = released();
    let spoil =
        || sandbox.write(RECORD, sandbox.text(RECORD).replace("min_x\tm\t-2", "min_x\tm\t-3"));
    let compare = || sandbox.forge("baseline cooked/wall.glb");
    spoil();
    compare()
        .exits(1)
        .says(&format!("another release recorded it: forge 0.1, and this is {VERSION}"));
    sandbox.forge("baseline cooked/wall.glb --update").exits(0);
    let current = sandbox.text(RECORD);
    spoil();
    assert!(!compare().exits(1).stderr.contains("release"));

    let from_later = current.replace(&format!("word\t{VERSION}"), "word\t9.0.0");
    sandbox.write(RECORD, &from_later);
    sandbox.forge("baseline cooked/wall.glb --update").exits(0).says("1 records unchanged");
    assert_eq!(sandbox.text(RECORD), from_later);
    spoil();
    compare().exits(1).says("forge 9.0.0");
}
