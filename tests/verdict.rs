//! The verdict never flatters: every file counts, and a stale copy fails.

use forge_fixtures::avatar::Figure;
use forge_fixtures::{Scene, props, track};

use crate::support::{Run, Sandbox};

const PROJECT: &str = "inputs = ['assets']\noutput = 'cooked'\n";

fn cooked_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("forge.toml", PROJECT);
    sandbox.write("assets/wall.glb", Scene::of("Wall", &props::wall()).glb());
    sandbox.forge("cook").exits(0);
    sandbox
}

/// The terminal, the page and JUnit must agree.
#[track_caller]
fn audit(sandbox: &Sandbox, inputs: &str, headline: &str, counts: &str) -> Run {
    let run = sandbox.forge(format!("audit --html a.html --junit a.xml {inputs}").trim());
    let page = sandbox.text("a.html");
    assert!(page.contains(&format!(r#""headline":"{headline}"#)), "{}", run.stderr);
    assert!(page.contains(r#""doAllPass":false"#));
    let junit = sandbox.text("a.xml");
    assert!(junit.lines().nth(1).unwrap().contains(counts), "{junit}");
    run.says(headline)
}

#[track_caller]
fn staleness(sandbox: &Sandbox) -> String {
    let row = sandbox.forge("audit --csv -").row("check", "stale");
    format!("{}: {}", row.text("verdict"), row.text("context"))
}

#[test]
fn a_file_that_is_missing_or_unreadable_does_not_pass() {
    let sandbox = cooked_project();
    sandbox.write("broken.glb", "glTF");
    for bad in ["broken.glb", "absent.glb"] {
        let inputs = format!("cooked/wall.glb {bad}");
        let run = audit(&sandbox, &inputs, "1 of 2 files pass", r#"errors="1""#).exits(2);
        let error = run.stderr.lines().find_map(|line| line.strip_prefix("error: ")).unwrap();
        assert!(sandbox.text("a.html").contains(&serde_json::to_string(error).unwrap()));
        run.says(&format!("unreadable: {bad}"));
    }
}

#[test]
fn a_file_with_nothing_to_test_is_listed_as_that() {
    let sandbox = cooked_project();
    sandbox.write("assets/bald.vrm", Figure::bare().vrm1().glb());
    sandbox.forge("cook").exits(0);
    audit(&sandbox, "", "1 of 2 files pass", r#"failures="0" errors="0" skipped="1""#)
        .exits(0)
        .says("nothing to test: bald.vrm");
}

#[test]
fn a_stale_waiver_counts() {
    let sandbox = cooked_project();
    for (file, headline) in [("gone", "1 of 2 files pass"), ("wall", "0 of 1 files pass")] {
        let waiver = format!("file = 'assets/{file}.glb'\ncheck = 'phantom'\nceiling = '1m'");
        sandbox.write("forge.toml", format!("{PROJECT}[[waiver]]\n{waiver}\nreason = 'Old'"));
        audit(&sandbox, "", headline, r#"failures="1""#).exits(1).says("stale waiver");
    }
}

#[test]
fn a_copy_is_stale_from_a_change_of_its_source_until_the_next_cook() {
    let sandbox = cooked_project();
    assert_eq!(staleness(&sandbox), "pass: ");
    sandbox.write("assets/wall.glb", Scene::of("Wall", &props::plate()).glb());
    assert_eq!(staleness(&sandbox), "fail: changed since its cook: wall.glb");
    audit(&sandbox, "", "0 of 1 files pass", r#"failures="1""#).exits(1).says("run `forge cook`");
    sandbox.forge("audit cooked").exits(1).says("stale");
    sandbox.forge("cook").exits(0);
    sandbox.forge("audit").exits(0);

    sandbox.remove("cooked/wall.glb");
    assert!(sandbox.forge("audit --csv -").exits(1).rows_where("check", "stale").is_empty());
}

#[test]
fn a_buffer_that_the_source_refers_to_makes_it_stale() {
    let sandbox = Sandbox::new();
    sandbox.write("forge.toml", PROJECT);
    let wall = Scene::of("Wall", &props::wall());
    sandbox.write("assets/wall.gltf", wall.gltf("wall.bin"));
    sandbox.write("assets/wall.bin", &wall.binary);
    sandbox.forge("cook").exits(0);
    sandbox.write("assets/wall.bin", [wall.binary.as_slice(), &[0; 4]].concat());
    assert_eq!(staleness(&sandbox), "fail: changed since its cook: wall.bin");
}

#[test]
fn only_settings_that_bear_on_its_cook_make_it_stale() {
    let sandbox = cooked_project();
    sandbox.forge("cook --shape convex").exits(0);
    let rules = "[[rule]]\nnodes = 'Other'\nhulls = 2\n[defaults]\nbudgets = { phantom = '1m' }\n";
    sandbox.write("forge.toml", format!("{PROJECT}{rules}"));
    assert_eq!(staleness(&sandbox), "pass: ");

    sandbox.write("forge.toml", format!("{PROJECT}{rules}friction = 0.1"));
    assert_eq!(staleness(&sandbox), "fail: changed since its cook: its settings in forge.toml");
    sandbox.forge("audit").says("run `forge cook`, with the --shape of its last cook");
    // Even a cook that has nothing to write cures it.
    sandbox.forge("cook").exits(0);
    sandbox.write("forge.toml", format!("{PROJECT}{rules}friction = 0.1\nshape = 'auto'"));
    sandbox.forge("cook").exits(0).says("1 up to date");
    assert_eq!(staleness(&sandbox), "pass: ");
}

#[test]
fn a_copy_without_its_receipt_is_held_to_its_sources_art() {
    let sandbox = cooked_project();
    std::fs::remove_dir_all(sandbox.path("cooked/.forge")).unwrap();
    assert!(staleness(&sandbox).starts_with("pass: its cook left no record here"));
    sandbox.forge("audit").exits(0).says("1 may have been cooked with other settings");
    let sealed = track::with_collider("Wall", &props::wall(), &props::cube());
    sandbox.write("assets/wall.glb", sealed.glb());
    assert!(staleness(&sandbox).ends_with("the authored colliders of wall.glb"));

    let mut narrowed = props::wall();
    narrowed.vertices.iter_mut().filter(|it| it.x == -0.55).for_each(|it| it.x = -0.56);
    sandbox.write("assets/wall.glb", Scene::of("Wall", &narrowed).glb());
    assert_eq!(staleness(&sandbox), "fail: changed since its cook: the art of wall.glb");
    sandbox.write("assets/wall.glb", "");
    assert!(staleness(&sandbox).starts_with("not-evaluable: assets/wall.glb"));
}
