//! A baseline sees all that changes collision, and does no work twice.

use std::fs;

use forge_fixtures::formats::obj;
use forge_fixtures::physics::floor;
use forge_fixtures::{Scene, props, robots};
use glam::DVec3;
use serde_json::json;

use crate::support::Sandbox;

const KHR: &str = "KHR_physics_rigid_bodies";

#[test]
fn each_rule_that_changes_collision_changes_the_record() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    for (before, after) in [
        ("", "body = 'kinematic'"),
        ("", "friction = 0.1"),
        ("", "restitution = 0.9"),
        ("layer = 1", "layer = 2"),
        ("layer = 1", "layer = 1\ncollides_with = []"),
        ("", "trigger = true"),
        ("body = 'dynamic'\nmass = 1", "body = 'dynamic'\nmass = 2"),
    ] {
        sandbox.write("forge.toml", format!("[defaults]\n{before}"));
        sandbox.forge("baseline model.glb --update").exits(0);
        sandbox.write("forge.toml", format!("[defaults]\n{after}"));
        sandbox.forge("baseline model.glb --envelope 1m").exits(1);
    }
}

#[test]
fn a_joints_limit_and_an_artists_trigger_are_held() {
    let scene = |limit: f64, trigger_at: f64| {
        let mut scene = floor();
        let door = scene.body(
            "Door",
            "box",
            json!({"size": [1, 1, 1]}),
            DVec3::Y * 2.0,
            json!({"mass": 1}),
        );
        let held = json!({"linearAxes": [0, 1, 2], "min": 0, "max": 0});
        scene.json["extensions"][KHR]["physicsJoints"] =
            json!([{"limits": [held, {"angularAxes": [1], "max": limit}]}]);
        let pivot = scene.child(door, json!({}));
        scene.root(json!({"name": "Hinge", "translation": [0, 2, 0], "extensions": {KHR: {"joint": {"connectedNode": pivot, "joint": 0}}}}));
        scene.root(json!({"name": "Goal", "translation": [trigger_at, 0, 0], "extensions": {KHR: {"trigger": {"geometry": {"shape": 1}}}}}));
        scene
    };
    let sandbox = Sandbox::with(&scene(1.0, 5.0));
    sandbox.forge("baseline model.glb --update").exits(0);
    for (changed, text) in
        [(scene(2.0, 5.0), "physics Hinge: limit"), (scene(1.0, 6.0), "physics Goal: position")]
    {
        sandbox.write("model.glb", changed.glb());
        sandbox.forge("baseline model.glb").exits(1).says(text);
    }
}

#[test]
fn a_robots_masks_ranges_and_masses_are_held() {
    let sandbox = Sandbox::holding(robots::arm());
    let source = sandbox.text("arm/arm.xml");
    sandbox.forge("baseline arm/arm.xml --update").exits(0);
    for (old, new, text) in [
        ("name=\"base_box\"", "name=\"base_box\" contype=\"2\"", "masks"),
        ("-90 90", "-90 45", "joint range"),
        ("friction=\"1.3\"", "friction=\"1.3\" mass=\"9\"", "mass"),
        ("condim=\"4\"", "condim=\"1\"", "contact"),
        ("<contact>", "<contact><exclude body1=\"base\" body2=\"hand\"/>", "exclude"),
        ("<asset>", "<option><flag contact=\"disable\"/></option><asset>", "flag"),
    ] {
        sandbox.write("arm/arm.xml", source.replace(old, new));
        sandbox.forge("baseline arm/arm.xml").exits(1).says(text);
    }
}

#[test]
fn a_known_model_that_can_no_longer_be_read_is_an_error() {
    let robot = "<mujoco><worldbody><body><geom size='1'/></body></worldbody></mujoco>";
    for (name, text) in
        [("in/gear.obj", obj("Gear", &props::cube())), ("in/robot.xml", robot.into())]
    {
        let sandbox = Sandbox::holding(vec![
            ("in/crate.glb", Scene::of("Crate", &props::cube()).glb()),
            (name, text.into()),
        ]);
        sandbox.forge("baseline in --update").exits(0);
        sandbox.forge("cook in -o out").exits(0);
        sandbox.write(name, "version https://git-lfs.github.com/spec/v1\n");

        sandbox.forge("baseline in -q --junit baseline.xml").exits(2).says(name);
        assert!(sandbox.text("baseline.xml").contains("errors=\"1\""));
        fs::remove_dir_all(sandbox.path("baselines")).unwrap();
        fs::remove_dir_all(sandbox.path("out/.forge")).unwrap();
        sandbox.forge("cook in -o out -q --prune").exits(2).says(name);
        sandbox.forge("cook in -o fresh").exits(0);
    }
}

#[test]
fn a_match_is_remembered_until_anything_that_decides_it_changes() {
    let scene = Scene::of("Crate", &props::cube());
    let sandbox = Sandbox::holding(vec![
        ("in/crate.gltf", scene.gltf("crate.bin")),
        ("in/crate.bin", scene.binary.clone()),
    ]);
    sandbox.forge("baseline in --update").exits(0);
    let matches = || {
        fs::read_dir(sandbox.path("baselines/.forge/matches")).unwrap().map(|it| it.unwrap().path())
    };
    let written =
        || Vec::from_iter(matches().map(|path| path.metadata().unwrap().modified().unwrap()));
    let before = written();
    sandbox.forge("baseline in").exits(0).says("1 records match");
    assert_eq!(written(), before, "it was worked out again");

    sandbox.write(
        "in/crate.bin",
        Scene::of("Crate", &props::cuboid(DVec3::splat(2.0), DVec3::ZERO)).binary,
    );
    sandbox.forge("baseline in").exits(1);
    sandbox.write("in/crate.bin", &scene.binary);
    sandbox.write("forge.toml", "[defaults]\nfriction = 0");
    sandbox.forge("baseline in").exits(1);
    sandbox.remove("forge.toml");
    let record = "baselines/in/crate.gltf.baseline";
    sandbox.write(record, sandbox.text(record).replace("\t12\n", "\t13\n"));
    sandbox.forge("baseline in").exits(1);
}

#[test]
fn a_copy_that_was_cooked_with_other_flags_does_not_stand_in_for_the_source() {
    let sandbox = Sandbox::with(&Scene::of("Wall", &props::wall()));
    sandbox.write("forge.toml", "inputs = ['model.glb']\noutput = 'out'");
    sandbox.forge("baseline --update").exits(0);
    for flags in ["", " --hulls 1"] {
        sandbox.forge(&format!("cook{flags}")).exits(0);
        sandbox.forge("baseline").exits(0);
        fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}
