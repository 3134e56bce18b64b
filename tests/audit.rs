//! `phantom` and `missing`, on anyone's colliders.

use forge_fixtures::{Scene, props};
use forge_geometry::Mesh;
use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::{Row, Run, Sandbox, assert_near};

fn audit(scene: &Scene) -> Run {
    Sandbox::with(scene).forge("audit model.glb --csv -")
}

#[track_caller]
fn assert_bounds(row: &Row, truth: f64) {
    let (value, room) = (row.number("value"), (0.02 * truth).max(0.01 * row.number("budget")));
    assert!(value >= truth - 1e-6 && value <= truth + room, "{value} does not bound {truth}");
}

#[test]
fn every_convention_is_read_and_measured() {
    let (tall, corners) = (props::cuboid(dvec3(1.0, 1.2, 1.0), DVec3::ZERO), json!([1, 1.2, 1]));
    let mut scenes = Vec::new();
    for name in ["Crate-colonly", "Crate-convcolonly", "UCX_Crate_00", "UBX_Crate"] {
        let mut scene = Scene::of("Crate", &props::cube());
        scene.art(name, &tall);
        scenes.push(scene);
    }
    for kind in 0..5 {
        let mut scene = Scene::of("Crate", &props::cube());
        let extensions = match kind {
            0 | 1 => scene.mesh_collider(&tall, kind == 1),
            2 => scene.implicit_collider(json!({"type": "box", "box": {"size": corners}})),
            3 => {
                let mesh = scene.mesh(&tall);
                let node = scene.push("nodes", json!({"mesh": mesh}));
                json!({"KHR_physics_rigid_bodies": {"collider": {"geometry": {"node": node}}}})
            }
            _ => {
                scene.json["extensions"]["OMI_physics_shape"] =
                    json!({"shapes": [{"type": "box", "box": {"size": corners}}]});
                json!({"OMI_physics_body": {"collider": {"shape": 0}}})
            }
        };
        scene.child(0, json!({"extensions": extensions}));
        scenes.push(scene);
    }
    for scene in scenes {
        let row = audit(&scene).exits(1).says("try:").row("check", "phantom");
        assert_eq!(
            (row.text("subject"), row.text("verdict"), row.text("severity")),
            ("Crate", "fail", "high")
        );
        assert_bounds(&row, 0.1);
        assert_near(row.point().y.abs(), 0.6, 0.002);
    }
}

#[test]
fn round_shapes_are_bounded_both_ways() {
    let corner = 0.75_f64.sqrt();
    let round = json!({"height": 1, "radiusTop": 0.5, "radiusBottom": 0.5});
    for (shape, phantom, missing) in [
        (json!({"type": "sphere", "sphere": {"radius": 0.6}}), 0.1, corner - 0.6),
        (json!({"type": "cylinder", "cylinder": round}), 0.0, 0.5_f64.sqrt() - 0.5),
        (json!({"type": "capsule", "capsule": round}), 0.5, 0.5_f64.sqrt() - 0.5),
    ] {
        let mut scene = Scene::of("Crate", &props::cube());
        scene.json["nodes"][0]["extensions"] = scene.implicit_collider(shape);
        let run = audit(&scene).exits(1);
        assert_bounds(&run.row("check", "phantom"), phantom);
        assert_bounds(&run.row("check", "missing"), missing);
    }
}

#[test]
fn a_leftover_box_a_concave_hull_and_a_bare_prop_get_one_finding_each() {
    let mut leftover = Scene::of("Crate", &props::cube());
    leftover.art("UCX_Crate", &props::cube());
    leftover.art("Other-convcol", &props::cuboid(DVec3::ONE, DVec3::X * 2.0));
    let extensions = leftover.implicit_collider(json!({"type": "box"}));
    leftover.root(json!({"name": "Cube.001", "translation": [0, 3, 0], "extensions": extensions}));
    let row = audit(&leftover).exits(1).row("verdict", "fail");
    assert_eq!((row.text("subject"), row.text("check")), ("Cube.001", "phantom"));
    assert_bounds(&row, 3.0);

    let mut concave = Scene::of(
        "Ramp",
        &props::joined([props::cube(), props::cuboid(dvec3(1.0, 2.0, 1.0), dvec3(1.0, 0.5, 0.0))]),
    );
    concave.json["nodes"][0]["name"] = json!("Step");
    concave.root(json!({"name": "UCX_Step_01", "mesh": 0}));
    assert_bounds(&audit(&concave).exits(1).row("verdict", "fail"), 0.5);

    let row = audit(&Scene::of("Bare", &props::cube())).exits(1).row("verdict", "fail");
    assert_eq!((row.text("check"), row.text("severity")), ("missing", "critical"));
}

#[test]
fn hulls_that_fill_the_art_together_pass() {
    let mut scene = Scene::of("Beam", &props::cuboid(dvec3(2.0, 1.0, 1.0), DVec3::ZERO));
    for x in [-0.4, 0.4] {
        let extensions =
            scene.mesh_collider(&props::cuboid(dvec3(1.2, 1.0, 1.0), DVec3::X * x), true);
        scene.root(json!({"extensions": extensions}));
    }
    for row in audit(&scene).exits(0).rows_where("unit", "m") {
        assert_bounds(&row, 0.0);
    }
}

#[test]
fn a_body_answers_for_all_its_meshes() {
    let mut scene = Scene::default();
    let body = scene
        .root(json!({"name": "Body", "extensions": {"KHR_physics_rigid_bodies": {"motion": {}}}}));
    let mesh = scene.mesh(&props::cube());
    for x in [-0.5, 0.5] {
        scene.child(body, json!({"mesh": mesh, "translation": [x, 0, 0]}));
    }
    let extensions = scene.implicit_collider(json!({"type": "box", "box": {"size": [2, 1, 1]}}));
    scene.child(body, json!({"extensions": extensions}));
    let checks = Vec::from_iter(
        audit(&scene).exits(0).rows().iter().map(|row| row.text("check").to_owned()),
    );
    assert_eq!(checks, ["phantom", "filled", "missing", "missing", "drop"]);
    assert_eq!(Sandbox::with(&scene).cook("").colliders.len(), 1);
}

#[test]
fn a_separate_file_can_hold_the_colliders() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    sandbox.write("low.glb", Scene::of("Proxy", &props::cube().part(0..10)).glb());
    let run = sandbox.forge("audit model.glb --collider low.glb --csv -").exits(1);
    assert_bounds(&run.row("check", "missing"), 0.5);
    assert_bounds(&run.row("check", "phantom"), 0.0);
}

#[test]
fn a_collider_without_surface_is_not_evaluable() {
    let mut scene = Scene::of("Crate", &props::cube());
    let line =
        Mesh { vertices: vec![DVec3::ZERO, DVec3::X, DVec3::X * 2.0], faces: vec![[0, 1, 2]] };
    scene.json["nodes"][0]["extensions"] = scene.mesh_collider(&line, true);
    let row = audit(&scene).exits(1).row("check", "phantom");
    assert_eq!(
        (row.text("verdict"), row.text("severity"), row.text("value")),
        ("not-evaluable", "blocker", "")
    );
}

#[test]
fn the_budget_is_the_flag_then_the_cook_and_claims_are_not_believed() {
    let sandbox = Sandbox::with(&Scene::of("Scan", &props::scan(2000)));
    sandbox.cook("--shape mesh --tolerance 5cm");
    assert_eq!(sandbox.forge("audit out --csv -").row("check", "phantom").number("budget"), 0.05);
    sandbox.forge("audit out --tolerance 1mm").exits(1);
    let mut tampered = Scene::from_glb(&sandbox.read("out/model.glb"));
    tampered.json["nodes"][1]["translation"] = json!([0, 0.2, 0]);
    tampered.json["nodes"][1]["extras"]["forge"]["error"] = json!(0);
    assert!(audit(&tampered).exits(1).row("check", "phantom").number("value") > 0.15);
}

#[test]
fn names_stay_text_in_every_report() {
    let names = ["a,b", "say \"hi\"", "椅子", "=1+1", "<script>", "bell\u{7}"];
    let mut scene = Scene::default();
    names.iter().for_each(|name| _ = scene.art(name, &props::cube()));
    let sandbox = Sandbox::with(&scene);
    let run = sandbox.forge("audit model.glb --csv - --junit report.xml").exits(1);
    let subjects: Vec<String> = run.rows().iter().map(|row| row.text("subject").into()).collect();
    assert_eq!(subjects, names.map(|name| name.replace('=', "'=")));
    let xml = sandbox.text("report.xml");
    assert!(
        xml.contains("&lt;script&gt;") && xml.contains("failures=\"6\"") && !xml.contains('\u{7}')
    );
    assert!(!run.stderr.contains('\u{7}'));
}
