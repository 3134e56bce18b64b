//! Many copies of a mesh: one is cooked and measured, and the result holds for each.

use forge_fixtures::{Scene, levels, props};
use forge_geometry::Mesh;
use glam::{DAffine3, DVec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near};

/// Unit cubes, 30 m apart, at these scales. Each has a collider that is `margins` wider on every side.
fn padded_cubes(scales: &[[f64; 3]], margins: impl Fn(usize) -> f64) -> Scene {
    let mut scene = Scene::default();
    let mesh = scene.mesh(&props::cube());
    for (number, scale) in scales.iter().enumerate() {
        let node = json!({"name": format!("Cube{number}"), "mesh": mesh, "scale": scale, "translation": [30 * number, 0, 0]});
        let node = scene.root(node);
        let size = [1.0 + 2.0 * margins(number), 1.0, 1.0];
        let extensions = scene.implicit_collider(json!({"type": "box", "box": {"size": size}}));
        scene.child(node, json!({"extensions": extensions}));
    }
    scene
}

/// The verdict and the value of `phantom` for each cube, with a budget of 25 mm.
fn phantoms(scene: &Scene) -> Vec<(bool, f64)> {
    let run = Sandbox::with(scene).forge("audit model.glb --tolerance 25mm --csv -");
    let rows = run.rows_where("check", "phantom");
    rows.iter().map(|row| (row.text("verdict") == "pass", row.number("value"))).collect()
}

#[test]
fn each_copy_gets_its_own_value_and_verdict() {
    let scales = Vec::from_iter((0..40).map(|number| [0.55 + 0.1 * f64::from(number); 3]));
    let found = phantoms(&padded_cubes(&scales, |_| 0.01));
    assert_eq!(found.len(), 40);
    for ((passes, value), [scale, ..]) in found.into_iter().zip(scales) {
        assert_near(value, 0.01 * scale, 0.001);
        assert!(passes == (scale < 2.5) || (scale - 2.5).abs() < 0.1, "at {scale}");
    }
}

#[test]
fn unevenly_stretched_copies_get_the_right_verdict_and_no_value_under_the_truth() {
    let scales =
        Vec::from_iter((0..40).map(|it| [f64::from(1 + it % 4), 1.0 + 0.2 * f64::from(it), 1.0]));
    for ((passes, value), [scale, ..]) in
        phantoms(&padded_cubes(&scales, |_| 0.01)).into_iter().zip(scales)
    {
        assert!(value >= 0.0099 * scale && passes == (scale < 2.5), "{value} at {scale}");
    }
}

#[test]
fn one_bad_collider_among_many_copies_is_found() {
    let found =
        phantoms(&padded_cubes(&[[1.0; 3]; 40], |number| if number == 27 { 0.1 } else { 0.0 }));
    assert_eq!(Vec::from_iter((0..40).filter(|&number| !found[number].0)), [27]);
}

#[test]
fn meshes_that_share_accessors_share_a_collider() {
    let mut scene = Scene::of("First", &props::scan(2000));
    let twin = scene.push("meshes", scene.json["meshes"][0].clone());
    scene.paint(twin, json!({"name": "Gold"}));
    scene.root(json!({"name": "Second", "mesh": twin, "translation": [5, 0, 0]}));
    let sandbox = Sandbox::with(&scene);
    assert_eq!(sandbox.cook("--shape mesh").colliders.len(), 2);
    let cooked = Scene::from_glb(&sandbox.read("out/model.glb"));
    assert_eq!(cooked.json["meshes"].as_array().unwrap().len(), 3);
}

#[test]
fn more_instances_than_are_read_back_at_once_each_get_a_collider() {
    let sandbox = Sandbox::with(&levels::gpu_instanced(&props::cube(), 50_500));
    sandbox.forge("cook model.glb -o out").exits(0);
    assert_eq!(sandbox.asset("out/model.glb").colliders.len(), 50_500);
}

#[test]
fn open_ground_of_any_size_gets_a_collider_for_a_ball() {
    let slab: Mesh = props::cube().transformed(DAffine3::from_scale(DVec3::new(500.0, 1.0, 500.0)));
    for floor in [levels::sheet([0.0, 500.0], [0.0, 500.0], 0.0), slab] {
        assert_eq!(
            Sandbox::with(&Scene::of("Floor", &floor)).cook("--ball 0.2").colliders.len(),
            1
        );
    }
}
