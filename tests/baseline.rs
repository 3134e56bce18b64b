//! `forge baseline`.

use forge_fixtures::{Scene, props};
use glam::{DVec3, dvec3};

use crate::support::{FORGE, Run, Sandbox};

const RECORD: &str = "baselines/in/crate.glb.baseline";

fn write_crate(sandbox: &Sandbox, height: f64) {
    sandbox.write(
        "in/crate.glb",
        Scene::of("Crate", &props::cuboid(dvec3(1.0, height, 1.0), DVec3::ZERO)).glb(),
    );
}

fn recorded() -> Sandbox {
    let sandbox = Sandbox::new();
    write_crate(&sandbox, 1.0);
    sandbox.write("in/deep/tube.glb", Scene::of("Tube", &props::tube()).glb());
    sandbox.forge("baseline in").exits(1).says("missing");
    assert!(!sandbox.has("baselines"));
    sandbox
        .forge("baseline in --update")
        .exits(0)
        .says("new record (of a cook with default settings");
    sandbox
}

#[test]
fn a_change_names_its_first_divergence() {
    let sandbox = recorded();
    let stored = sandbox.text(RECORD);
    sandbox.forge("baseline in/deep/tube.glb in/crate.glb").exits(0);
    write_crate(&sandbox, 1.0 + 1.0 / 1024.0);
    let run = sandbox.forge("baseline in --junit report.xml").exits(1);
    run.says("crate.glb: measure scene: min_y was -0.5, now -0.50048828125 (0.488 mm apart); ");
    assert!(sandbox.text("report.xml").contains("tests=\"2\" failures=\"1\""));
    assert_eq!(sandbox.text(RECORD), stored);
    sandbox.forge("baseline in --envelope 1mm").exits(0);
    sandbox.forge("baseline in --envelope 0.1mm").exits(1);
    sandbox.forge("baseline in --update").exits(0).says("updated crate.glb");
    sandbox.forge("baseline in").exits(0);
}

#[test]
fn a_record_is_an_orphan_only_under_a_folder_that_was_named() {
    let sandbox = recorded();
    sandbox.remove("in/crate.glb");
    sandbox.forge("baseline in/deep --update").exits(0);
    sandbox.forge("baseline in/deep/tube.glb").exits(0);
    sandbox.forge("baseline in").exits(1).says("orphaned");
    sandbox.forge("baseline in --update").exits(0).says("removed");
    assert!(!sandbox.has(RECORD));
}

#[test]
fn ci_does_not_update_unless_forced() {
    let sandbox = recorded();
    let in_ci = |args: &[&str]| {
        Run::from(sandbox.command(FORGE).env("CI", "true").args(args).output().unwrap())
    };
    in_ci(&["baseline", "in", "--update"]).exits(2).says("CI is set");
    in_ci(&["baseline", "in", "--update", "--force"]).exits(0);
}

#[test]
fn crlf_is_read_and_a_newer_format_is_refused() {
    let sandbox = recorded();
    sandbox.write(RECORD, sandbox.text(RECORD).replace('\n', "\r\n"));
    sandbox.forge("baseline in").exits(0);
    sandbox.write(RECORD, sandbox.text(RECORD).replace("forge-baseline 1", "forge-baseline 2"));
    sandbox.forge("baseline in").exits(2).says("upgrade forge");
    sandbox.forge("baseline in --update").exits(2).says("upgrade forge");
}

#[test]
fn a_cooked_file_is_recorded_as_it_is() {
    let sandbox = recorded();
    sandbox.forge("cook in -o out --shape mesh --tolerance 1mm").exits(0);
    sandbox.forge("baseline out --update").exits(0);
    sandbox.forge("cook in -o out --shape mesh --tolerance 9mm").exits(0);
    sandbox.forge("baseline out").exits(1).says("collider Tube_collider: triangles");
}
