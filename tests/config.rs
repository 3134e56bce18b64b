//! forge.toml: rules, mistakes and waivers.

use forge_fixtures::{Scene, props};
use glam::{DVec3, dvec3};

use crate::support::Sandbox;

const HEAD: &str = "inputs = [\"assets\"]\noutput = \"cooked\"\n";

fn project(rest: &str) -> Sandbox {
    let (sandbox, mut scene) = (Sandbox::new(), Scene::of("Tube", &props::tube()));
    scene.art("Leaves", &props::cube());
    sandbox.write("game/assets/props/tree.glb", scene.glb());
    sandbox.write("game/assets/wall.glb", Scene::of("Wall", &props::wall()).glb());
    sandbox.write("game/forge.toml", format!("{HEAD}{rest}"));
    sandbox
}

fn budget(sandbox: &Sandbox, flags: &str, subject: &str) -> f64 {
    let run = sandbox.forge(&format!("audit --config game/forge.toml --csv -{flags}"));
    run.rows_where("subject", subject)[0].number("budget")
}

#[test]
fn rules_beat_defaults_and_flags_beat_rules() {
    let sandbox = project(
        "[defaults]\ntolerance = \"2cm\"\n\
         [[rule]]\nfiles = 'assets\\props\\*.glb'\ntolerance = 0.003\nbudgets = { phantom = \"4mm\" }\n\
         [[rule]]\nnodes = [\"Leav*\"]\ncollider = false\n",
    );
    sandbox.forge("cook --config game/forge.toml").exits(0);
    let owners: Vec<_> =
        sandbox.asset("game/cooked/props/tree.glb").colliders.iter().map(|c| c.owner).collect();
    assert_eq!(owners, [Some(0)]);
    sandbox.forge("audit game/cooked --config game/forge.toml").exits(0);
    assert_eq!([budget(&sandbox, "", "Wall"), budget(&sandbox, "", "Tube")], [0.02, 0.004]);
    assert_eq!(budget(&sandbox, " --tolerance 1cm", "Tube"), 0.01);
}

#[test]
fn mistakes_are_reported_with_their_line_and_the_nearest_name() {
    let cook = |rest| project(rest).forge("cook --config game/forge.toml");
    cook("[defaults]\ntolerence = \"1mm\"")
        .exits(2)
        .says("forge.toml:4")
        .says("did you mean `tolerance`");
    cook("[defaults]\nshape = \"mseh\"").exits(2).says("did you mean `mesh`");
    cook("[defaults]\ntolerance = \"1,5mm\"").exits(2).says("forge.toml:4").says("comma");
    cook("[[rule]]\nfiles = \"assets/wal.glb\"")
        .says("forge.toml:4")
        .says("did you mean `assets/wall.glb`");
    cook("[[rule]]\nnodes = \"Leafs\"").says("forge.toml:4").says("did you mean `Leaves`");
    let one_file = project("[[rule]]\nnodes = \"Leaves\"")
        .forge("cook game/assets/wall.glb --config game/forge.toml");
    assert!(!one_file.exits(0).stderr.contains("matches no"));
}

#[test]
fn the_file_from_init_works_as_windows_saves_it() {
    let sandbox = Sandbox::new();
    sandbox.write("assets/cube.glb", Scene::of("Cube", &props::cube()).glb());
    sandbox.forge("init").exits(0);
    sandbox.forge("init").exits(2).says("already exists");
    let text = format!("\u{feff}{}", sandbox.text("forge.toml").replace('\n', "\r\n"));
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        sandbox.write("forge.toml", bytes);
        sandbox.forge("cook").exits(0);
        sandbox.forge("audit").exits(0).says("1 of 1 files pass");
    }
}

#[test]
fn a_waiver_fails_when_it_is_outgrown_or_stale() {
    let sandbox = Sandbox::new();
    let waiver = "[[waiver]]\nfile = \"assets/crate.glb\"\ncheck = \"phantom\"\nceiling = \"6cm\"\nreason = \"stacks\"";
    sandbox.write("forge.toml", format!("{HEAD}{waiver}"));
    let audit = |height: f64| {
        let mut scene = Scene::of("Crate", &props::cube());
        scene.art("UCX_Crate", &props::cuboid(dvec3(1.0, height, 1.0), DVec3::ZERO));
        sandbox.write("assets/crate.glb", scene.glb());
        sandbox.forge("cook").exits(0);
        sandbox.forge("audit cooked --csv -")
    };
    assert_eq!(audit(1.1).exits(0).row("check", "phantom").text("verdict"), "waived");
    audit(1.1).says("waived: crate.glb");
    audit(1.2).exits(1).says("worse than the ceiling");
    audit(1.0).exits(1).says("stale waiver at forge.toml:3");
    sandbox.remove("assets/crate.glb");
    sandbox.forge("audit cooked").exits(1).says("there is no file");
}
