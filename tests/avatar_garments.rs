//! Skirts and coats as character makers export them: the area that sinks, and its cure by weights and joints.

use forge_fixtures::Scene;
use forge_fixtures::avatar::{Figure, Hem, clip};
use glam::DVec3;

use crate::support::{Row, Sandbox};

fn stage(scene: &Scene) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", scene.glb());
    let knee_up = |_| (DVec3::ZERO, vec![("leftUpperLeg", DVec3::X * -70.0)]);
    sandbox.write("knee.vrma", clip(&Figure::bare(), knee_up).glb());
    sandbox
}

fn sunk_area(sandbox: &Sandbox, arguments: &str) -> Row {
    let rows =
        sandbox.forge(&format!("audit {arguments} --csv -")).rows_where("check", "sunk_area");
    rows.into_iter().find(|row| row.text("subject") == "Skirt").unwrap()
}

#[test]
fn the_sample_dress_fails_its_audit_until_it_is_cooked() {
    let sandbox = stage(&Figure::dressed().vrm1());
    let report = sandbox.forge("audit a.vrm").exits(1);
    let before = sunk_area(&sandbox, "a.vrm");
    assert_eq!((before.text("verdict"), before.text("unit")), ("fail", "m2"));
    let text = report.stdout + &report.stderr;
    assert!(text.find("sunk_area").unwrap() < text.find(": clipping").unwrap(), "{text}");

    sandbox.forge("cook a.vrm -o out").exits(0).says("vertices reweighted").says("joints added");
    sandbox.forge("audit out").exits(0);
    let after = sunk_area(&sandbox, "out");
    assert!(
        after.number("samples") > 0.9 * before.number("samples"),
        "a reweighted skirt is still tested"
    );
    assert!(after.number("value") < 0.7 * before.number("value"), "{before:?} {after:?}");
}

#[test]
fn a_coat_is_covered_rests_as_it_did_and_cooks_again_to_the_same_bytes() {
    let source = Figure::slender().wearing(Hem::COAT).vrm0();
    let sandbox = stage(&source);
    sandbox.forge("cook a.vrm -o out --jobs 2").exits(0).says("toward leftUpperLeg");
    let [before, after] =
        ["a.vrm", "out"].map(|file| sunk_area(&sandbox, &format!("{file} --clip knee.vrma")));
    assert!(after.number("value") < 0.5 * before.number("value"), "{before:?} {after:?}");

    let [authored, cooked] = ["a.vrm", "out/a.vrm"].map(|file| sandbox.asset(file).asset);
    for (old, new) in authored.pieces.iter().zip(&cooked.pieces) {
        let mut pairs = old.mesh.vertices.iter().zip(&new.mesh.vertices);
        assert!(pairs.all(|(old, new)| old.distance(*new) < 1e-5));
    }
    let written = Scene::from_glb(&sandbox.read("out/a.vrm"));
    assert!(written.json["materials"] == source.json["materials"]);
    assert!(written.binary.starts_with(&source.binary));

    sandbox.forge("cook out -o again --jobs 3").exits(0);
    assert!(sandbox.read("out/a.vrm") == sandbox.read("again/a.vrm"));
}

#[test]
fn a_clip_that_is_given_comes_out_no_worse_than_without_it() {
    let sandbox = stage(&Figure::slender().wearing(Hem::SKIRT).vrm1());
    sandbox.forge("cook a.vrm -o plain --vary none").exits(0);
    sandbox.forge("cook a.vrm -o given --vary none --clip knee.vrma").exits(0).says("in the clips");
    let [plain, given] = ["plain", "given"]
        .map(|file| sunk_area(&sandbox, &format!("{file} --clip knee.vrma")).number("value"));
    assert!(given <= plain, "{given} from {plain}");
}

#[test]
fn a_chain_without_a_name_is_called_by_its_first_bone() {
    let mut scene = Figure::slender().wearing(Hem::SKIRT).vrm1();
    for spring in scene.json["extensions"]["VRMC_springBone"]["springs"].as_array_mut().unwrap() {
        spring.as_object_mut().unwrap().remove("name");
    }
    let rows =
        stage(&scene).forge("audit a.vrm --pose rest --csv -").rows_where("check", "clipping");
    assert_eq!(rows.len(), 6);
    assert!(rows.iter().all(|row| row.text("subject").starts_with("Skirt")), "{rows:?}");
}

#[test]
fn a_clip_for_a_file_that_is_no_avatar_is_an_error() {
    let sandbox = stage(&Figure::bare().vrm1());
    sandbox.write("wall.glb", Scene::of("Wall", &forge_fixtures::props::wall()).glb());
    for command in ["cook wall.glb -o out", "audit wall.glb"] {
        sandbox
            .forge(&format!("{command} --clip knee.vrma"))
            .exits(2)
            .says("wall.glb")
            .says("clip");
    }
}
