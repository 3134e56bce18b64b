//! Files are read as engines read them, and `forge audit --target` finds where an engine would not.

use forge_fixtures::{Scene, append, engines, props};
use forge_geometry::Mesh;
use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_near};

/// A node's OMI collider.
fn omi_shape(scene: &mut Scene, shape: Value) -> Value {
    scene.declare("OMI_physics_body");
    let index = append(&mut scene.json["extensions"]["OMI_physics_shape"]["shapes"], shape);
    json!({"OMI_physics_body": {"collider": {"shape": index}}})
}

fn omi_mesh(scene: &mut Scene, mesh: &Mesh) -> Value {
    let mesh = scene.mesh(mesh);
    omi_shape(scene, json!({"type": "trimesh", "trimesh": {"mesh": mesh}}))
}

/// Node 0 is the body, 1 its art and 2 its shape: Godot's usual layout.
fn crate_body(motion: Value) -> Scene {
    let mut scene = Scene::default();
    let body =
        scene.root(json!({"name": "Body", "extensions": {"OMI_physics_body": {"motion": motion}}}));
    let mesh = scene.mesh(&props::cube());
    scene.child(body, json!({"name": "Art", "mesh": mesh}));
    let extensions = omi_shape(&mut scene, json!({"type": "box"}));
    scene.child(body, json!({"name": "Shape", "extensions": extensions}));
    scene
}

fn edited(mut scene: Scene, edit: impl FnOnce(&mut Scene)) -> Scene {
    edit(&mut scene);
    scene
}

fn with_child(mut scene: Scene, extensions: impl FnOnce(&mut Scene) -> Value) -> Scene {
    let extensions = extensions(&mut scene);
    scene.child(0, json!({"name": "Shape", "extensions": extensions}));
    scene
}

#[track_caller]
fn assert_misread(scene: &Scene, target: &str, reading: &str) {
    let sandbox = Sandbox::with(scene);
    sandbox.forge("audit model.glb").exits(0);
    let run = sandbox.forge(&format!("audit model.glb --target {target} --csv -")).exits(1);
    let failures = run.rows_where("verdict", "fail");
    let is_it = |row: &&crate::support::Row| row.text("context").contains(reading);
    let row =
        failures.iter().find(is_it).unwrap_or_else(|| panic!("no `{reading}` in {failures:?}"));
    assert!(row.text("check") == "engine" && !row.text("fix").is_empty());
}

#[test]
fn godots_usual_layout_passes_with_one_mesh_or_several() {
    let mut scene = crate_body(json!({"type": "dynamic"}));
    Sandbox::with(&scene).forge("audit model.glb --target godot").exits(0);
    let mesh = scene.mesh(&props::cube());
    scene.child(0, json!({"name": "Lid", "mesh": mesh, "translation": [0, 1, 0]}));
    let shape = scene.json["nodes"][2]["extensions"].clone();
    scene.child(0, json!({"extensions": shape, "translation": [0, 1, 0], "extras": {"forge": {}}}));
    Sandbox::with(&scene).forge("audit model.glb --target godot").exits(0);
}

#[test]
fn bodies_that_godot_misreads_are_found() {
    let dynamic = || crate_body(json!({"type": "dynamic"}));
    let turned = json!({"type": "dynamic", "inertiaDiagonal": [1, 2, 3], "inertiaOrientation": [0, 0, 0.6, 0.8]});
    let on_art = |scene: &mut Scene| {
        let shape = scene.json["nodes"][2]["extensions"].clone();
        scene.json["nodes"][1]["extensions"] = shape;
    };
    let under_art = |scene: &mut Scene| {
        scene.json["nodes"][0]["children"] = json!([1]);
        scene.json["nodes"][1]["children"] = json!([2]);
    };
    let boxed = |size: [f64; 3], at: [f64; 3]| {
        move |scene: &mut Scene| {
            let extensions = omi_shape(scene, json!({"type": "box", "box": {"size": size}}));
            scene.child(0, json!({"extensions": extensions, "translation": at}));
        }
    };
    let platform = || boxed([2.0, 0.2, 1.0], [0.0, -0.1, 0.0]);
    let kinematic = |scene: &mut Scene| {
        scene.json["nodes"][0]["extensions"] =
            json!({"OMI_physics_body": {"motion": {"type": "kinematic"}}});
    };
    for (scene, reading) in [
        (edited(dynamic(), on_art), "loses its mesh"),
        (edited(dynamic(), under_art), "static body inside a moving one"),
        (
            edited(dynamic(), |it| it.json["nodes"][0]["scale"] = json!([0.01, 0.01, 0.01])),
            "loses its scale",
        ),
        (crate_body(turned), "inertiaOrientation"),
        (edited(engines::lift(), platform()), "static although it is animated"),
        (edited(edited(engines::turning_lift(), platform()), kinematic), "follows one channel"),
        (
            edited(dynamic(), |it| it.json["nodes"][1]["name"] = "Stone_Col_01".into()),
            "second body",
        ),
    ] {
        assert_misread(&scene, "godot", reading);
    }
}

#[test]
fn shapes_that_godot_misreads_are_found() {
    let capsule = json!({"type": "capsule", "capsule": {"height": 0.6, "radiusTop": 0.1, "radiusBottom": 0.1}});
    let pill = with_child(engines::pill(), |scene| omi_shape(scene, capsule));
    assert_misread(&pill, "godot", "gets a radius of 300 mm");

    let sheet = Mesh::rectangle(2.0, 2.0);
    let pane = with_child(Scene::of("Pane", &sheet), |scene| omi_mesh(scene, &sheet));
    Sandbox::with(&pane).forge("audit model.glb --target godot").exits(0);
    let mirrored = edited(pane.clone(), |it| it.json["nodes"][0]["scale"] = json!([-1, 1, 1]));
    assert_misread(&mirrored, "godot", "is mirrored");
    assert_misread(
        &edited(pane, |it| it.paint(0, json!({"doubleSided": true}))),
        "godot",
        "stops nothing",
    );

    let khr =
        with_child(engines::cube_named("Crate"), |it| it.implicit_collider(json!({"type": "box"})));
    assert_misread(&khr, "godot", "KHR collider alone");
    let quantized = Sandbox::with(&engines::quantized_cube());
    quantized.cook("");
    quantized.forge("audit out --target godot").exits(1).says("cannot read KHR_mesh_quantization");
}

#[test]
fn what_other_engines_misread_is_found() {
    let omi = crate_body(json!({"type": "static"}));
    assert_misread(&omi, "gltf", "OMI collider alone");
    assert_misread(&omi, "unreal", "only a name such as UCX_");
    let mut walls = engines::cube_named("Wall");
    let other = props::cuboid(DVec3::ONE, DVec3::X * 3.0);
    walls.art("Wall_01", &other);
    walls.art("UCX_Wall_01", &props::cube());
    walls.art("UCX_Wall_01_00", &other);
    assert_misread(&walls, "unreal", "goes to another mesh");
    assert_misread(&walls, "godot", "is drawn, and does not collide");
    let tube =
        with_child(Scene::of("Tube", &props::tube()), |it| it.mesh_collider(&props::tube(), false));
    assert_misread(&tube, "mujoco", "collides as its hull");
}

#[test]
fn a_configured_target_judges_new_cooks_only() {
    let sandbox = Sandbox::with(&crate_body(json!({"type": "static"})));
    sandbox.write("forge.toml", "[defaults]\ntarget = 'unreal'");
    assert!(
        sandbox.forge("audit model.glb --csv -").exits(0).rows_where("check", "engine").is_empty()
    );
    sandbox.write("model.glb", engines::cube_named("Crate").glb());
    sandbox.cook("");
    assert_eq!(sandbox.forge("audit out --csv -").row("check", "engine").text("verdict"), "pass");
}

#[test]
fn hidden_branches_triggers_and_helpers_are_not_art() {
    let mut scene = engines::cube_named("Crate");
    let trigger = json!({"KHR_physics_rigid_bodies": {"trigger": {"geometry": {"mesh": 0}}}});
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    for (name, extensions) in [("Zone", trigger), ("Hidden", hidden), ("Draft-noimp", json!({}))] {
        let parent = scene.root(
            json!({"name": name, "mesh": 0, "translation": [5, 0, 0], "extensions": extensions}),
        );
        scene.child(parent, json!({"mesh": 0}));
    }
    for name in ["Floor-navmesh.001", "Block_occonly"] {
        scene.root(json!({"name": name, "mesh": 0, "translation": [9, 0, 0]}));
    }
    let cooked = Sandbox::with(&scene).cook("");
    assert_eq!((cooked.pieces.len(), cooked.colliders.len()), (1, 1));

    // An invisible wall is still held to its mesh.
    let wall = scene.implicit_collider(json!({"type": "box"}));
    scene.child(3, json!({"extensions": wall}));
    assert_eq!(Sandbox::with(&scene).cook("").colliders.len(), 2);
}

#[test]
fn a_duplicates_number_does_not_part_a_collider_from_its_node() {
    let mut scene = Scene::default();
    let mesh = scene.mesh(&props::cube());
    let pairs = [
        ("Wall", "Wall-colonly"),
        ("Wall.001", "Wall-colonly.001"),
        ("Door.001", "UCX_Door_00.001"),
        ("Door", "UCX_Door"),
    ];
    for ((art, collider), x) in pairs.into_iter().zip([0, 3, 6, 9]) {
        for name in [art, collider] {
            scene.root(json!({"name": name, "mesh": mesh, "translation": [x, 0, 0]}));
        }
    }
    let sandbox = Sandbox::with(&scene);
    sandbox.forge("audit model.glb").exits(0);
    let owners: Vec<_> =
        sandbox.asset("model.glb").colliders.iter().map(|it| it.owner.unwrap()).collect();
    assert_eq!(owners, [0, 2, 4, 6]);
}

#[test]
fn the_older_omi_collider_is_read_and_keeps_its_index_in_godot() {
    let mut scene = engines::pill();
    scene.json["extensions"]["OMI_collider"]["colliders"] = json!([{"type": "box", "isTrigger": true}, {"type": "capsule", "radius": 0.1, "height": 0.8}]);
    scene.declare("OMI_collider");
    for collider in 0..2 {
        scene.child(0, json!({"extensions": {"OMI_collider": {"collider": collider}}}));
    }
    scene.art("Crate", &props::cuboid(DVec3::ONE, DVec3::X * 3.0));
    let sandbox = Sandbox::with(&scene);
    assert_eq!(sandbox.cook("").colliders.len(), 2);
    sandbox.forge("audit out --target godot").exits(0);
    let json = Scene::from_glb(&sandbox.read("out/model.glb")).json;
    assert_eq!(json["extensions"]["OMI_physics_shape"]["shapes"][1]["radius"], 0.1);
}

#[test]
fn a_skinned_mesh_ignores_its_own_transform() {
    let plain = Sandbox::with(&engines::skinned_cube()).cook("");
    let node = plain.pieces[0].node;
    for scale in [[0, 0, 0], [5, 1, 1]] {
        let mut scene = engines::skinned_cube();
        scene.json["nodes"][node]["scale"] = json!(scale);
        scene.json["nodes"][node]["translation"] = json!([9, 9, 9]);
        let cooked = Sandbox::with(&scene).cook("");
        assert!(cooked.colliders[0].world.abs_diff_eq(plain.colliders[0].world, 1e-9));
        assert_near(
            cooked.colliders[0].shape.bounds().size().distance(dvec3(1.0, 1.0, 1.0)),
            0.0,
            1e-6,
        );
    }
}
