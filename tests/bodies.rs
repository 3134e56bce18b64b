//! How cooked bodies are laid out, which meshes move together, and what a second cook undoes.

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Shape};
use forge_fixtures::{Scene, engines, props};
use forge_formats::Imported;
use glam::{DAffine3, DMat3, DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_near, collider_surface};

fn cooked_json(sandbox: &Sandbox) -> Value {
    Scene::from_glb(&sandbox.read("out/model.glb")).json
}

fn count(asset: &Asset, kind: BodyKind) -> usize {
    asset.bodies.iter().filter(|body| body.kind == kind).count()
}

/// Cooks, passes the audit as Godot reads it, and gives the same bytes when it is cooked again.
fn cook_for_godot(scene: &Scene, flags: &str) -> (Sandbox, Imported) {
    let sandbox = Sandbox::with(scene);
    let cooked = sandbox.cook(flags);
    sandbox.forge("audit out --target godot").exits(0);
    sandbox.forge(format!("cook out -o again {flags}").trim()).exits(0);
    assert!(sandbox.read("again/model.glb") == sandbox.read("out/model.glb"));
    (sandbox, cooked)
}

/// A ramp, turned under a parent whose uneven scale shears it.
fn sheared(parent_scale: [f64; 3]) -> Scene {
    let mut scene = Scene::default();
    let parent =
        scene.root(json!({"name": "Parent", "scale": parent_scale, "translation": [1, 2, 3]}));
    let mesh = scene.mesh(&props::ramp());
    scene.child(parent, json!({"name": "Ramp", "mesh": mesh, "rotation": [0, 0, 0.6, 0.8]}));
    scene
}

#[test]
fn a_body_has_no_mesh_and_no_scale_and_the_art_stays_where_it_was() {
    let scenes = [
        engines::centimetres(),
        engines::scaled_ramp(dvec3(-1.0, 2.0, 0.5)),
        engines::scaled_ramp(dvec3(1.0, 1.0, 0.0)),
        engines::skinned_cube(),
        sheared([2.0, 1.0, 1.0]),
        sheared([-2.0, 1.0, 0.5]),
    ];
    for scene in scenes {
        for body in ["static", "kinematic", "dynamic"] {
            let (sandbox, cooked) = cook_for_godot(&scene, &format!("--body {body}"));
            let [body] = &cooked.bodies[..] else { panic!("{} bodies", cooked.bodies.len()) };
            let axes = cooked.nodes[body.node].world.matrix3;
            assert!(axes.abs_diff_eq(DMat3::from_quat(cooked.nodes[body.node].orientation), 1e-9));
            assert!(cooked_json(&sandbox)["nodes"][body.node]["mesh"].is_null());
            assert!(
                cooked.colliders.iter().all(|it| cooked.nodes[it.node].parent == Some(body.node))
            );
            let source = sandbox.asset("model.glb");
            for (before, after) in source.nodes.iter().zip(&cooked.nodes) {
                assert!(before.name == after.name && before.world.abs_diff_eq(after.world, 1e-9));
            }
        }
    }
}

#[test]
fn a_second_cook_puts_back_what_the_first_moved_and_keeps_an_edit() {
    let scene = sheared([2.0, 1.0, 1.0]);
    let sandbox = Sandbox::with(&scene);
    let body = sandbox.cook("--body dynamic").bodies[0].node;
    sandbox.write("forge.toml", "[defaults]\ncollider = false");
    sandbox.forge("cook out -o bare").exits(0);
    assert_eq!(Scene::from_glb(&sandbox.read("bare/model.glb")).json["nodes"], scene.json["nodes"]);

    let mut edited = Scene::from_glb(&sandbox.read("out/model.glb"));
    edited.json["nodes"][body]["translation"] = json!([7, 0, 0]);
    let sandbox = Sandbox::with(&edited);
    let moved = sandbox.asset("model.glb").pieces[0].world;
    assert!(sandbox.cook("").pieces[0].world.abs_diff_eq(moved, 1e-9));
}

#[test]
fn the_meshes_of_a_prop_are_one_body_and_things_apart_or_stacked_are_not() {
    let slab = |height: f64| props::cuboid(dvec3(2.0, 0.1, 2.0), DVec3::Y * height);
    let pair = |second| {
        let mut scene = engines::cube_named("Leg");
        scene.art("Other", &second);
        scene
    };
    let stacked = props::cube().transformed(DAffine3::from_translation(DVec3::Y));
    for (scene, bodies) in [
        (engines::nested_meshes(), 1),
        (engines::sibling_meshes(), 1),
        (pair(slab(0.55)), 1),
        (pair(slab(2.0)), 2),
        (pair(stacked), 2),
    ] {
        let (_, cooked) = cook_for_godot(&scene, "--body dynamic");
        assert_eq!((count(&cooked, BodyKind::Dynamic), cooked.bodies.len()), (bodies, bodies));
    }
}

#[test]
fn a_dynamic_body_has_its_arts_axes_and_plays_under_its_arts_name() {
    let (sandbox, cooked) = cook_for_godot(&engines::tilted_plank(), "--body dynamic");
    let body = &cooked.bodies[0];
    assert_eq!(cooked.nodes[body.node].world.matrix3, DMat3::IDENTITY);
    assert!(body.inertia.unwrap().axes.abs_diff_eq(engines::plank_tilt(), 1e-6));
    let start = sandbox.forge("sim out/model.glb --frames 1 --csv -").exits(0).row("frame", "0");
    assert_eq!((start.text("node"), start.text("name")), ("0", cooked.nodes[0].name.as_str()));
    assert_near(start.number("qw"), 1.0, 1e-6);
}

#[test]
fn what_an_animation_moves_is_kinematic_and_is_not_merged() {
    for mut scene in [engines::door(), engines::carried_platform(), engines::lift_on_carriage()] {
        scene.art("Floor", &props::cuboid(dvec3(9.0, 1.0, 9.0), DVec3::Y * -5.0));
        let (_, cooked) = cook_for_godot(&scene, "--merge");
        assert_eq!((count(&cooked, BodyKind::Kinematic), count(&cooked, BodyKind::Static)), (1, 1));
        let merged = cooked.colliders.iter().find(|it| it.owner.is_none()).unwrap();
        assert_eq!(merged.shape.bounds().max.y, -4.5);
    }
    let mut still = engines::lift();
    still.json["animations"][0]["samplers"][0]["output"] = still.floats(&[0.0; 6], "VEC3").into();
    assert_eq!(count(&cook_for_godot(&still, "").1, BodyKind::Kinematic), 0);
}

#[test]
fn a_side_that_is_drawn_and_open_gets_a_front_and_a_closed_solid_no_more() {
    let fronts = |scene: &Scene| {
        let surface = collider_surface(&cook_for_godot(scene, "--shape mesh").1);
        [1.0, -1.0]
            .map(|way| surface.triangles().iter().filter(|t| t.normal().y * way > 0.0).count())
    };
    for scene in [engines::double_sided_dish(), engines::doubled_dish()] {
        let [up, down] = fronts(&scene);
        assert!(up > 0 && up == down);
    }
    assert_eq!(fronts(&engines::mirrored_dishes())[1], 0);
    let mut solid = engines::cube_named("Crate");
    solid.paint(0, json!({"doubleSided": true}));
    assert_eq!(fronts(&solid), [2, 2]);
}

#[test]
fn the_godot_target_keeps_suffixes_for_static_art_alone() {
    let (_, fixed) = cook_for_godot(&engines::cube_named("Crate"), "--target godot");
    assert_eq!(
        (fixed.colliders[0].label.as_str(), fixed.bodies.len()),
        ("Crate_00-convcolonly", 0)
    );
    let (_, dynamic) = cook_for_godot(&engines::nested_meshes(), "--target godot --body dynamic");
    assert_eq!(count(&dynamic, BodyKind::Dynamic), 1);
    assert!(dynamic.colliders.iter().all(|it| matches!(it.shape, Shape::Primitive(_))));
}

#[test]
fn a_suffix_that_would_add_a_body_is_defused_and_reports_keep_the_name() {
    for (name, dynamic) in [("Stone_Col_01", 0), ("Crate-rigid", 1), ("Toy_Vehicle", 0)] {
        let (sandbox, cooked) = cook_for_godot(&engines::cube_named(name), "");
        assert_eq!((cooked.colliders.len(), count(&cooked, BodyKind::Dynamic)), (1, dynamic));
        assert_eq!(cooked_json(&sandbox)["nodes"][0]["name"], format!("{name}_art"));
        assert_eq!(
            sandbox.forge("audit out --csv -").row("check", "missing").text("subject"),
            name
        );
    }
    let mut by_mesh = engines::cube_named("Rock");
    by_mesh.json["meshes"][0]["name"] = "Rock-col".into();
    assert!(!cook_for_godot(&by_mesh, "").1.is_cooked());
}

#[test]
fn each_hull_for_unreal_can_belong_to_one_mesh_only() {
    let mut scene = Scene::of("Wall", &props::wall());
    let mesh = scene.mesh(&props::cube());
    scene.json["meshes"][mesh]["name"] = "Rock".into();
    for (x, name) in [(5, "Wall_01"), (7, ""), (9, ""), (11, "wall")] {
        scene.root(json!({"name": name, "mesh": mesh, "translation": [x, 0, 0]}));
    }
    let sandbox = Sandbox::with(&scene);
    let cooked = sandbox.cook("--target unreal");
    sandbox.forge("audit out --target unreal").exits(0);
    let has = |name: &str| cooked.colliders.iter().any(|collider| collider.label == name);
    assert!(has("UBX_Wall_02") && !has("UBX_Wall_01") && has("UBX_Rock_00"));
}
