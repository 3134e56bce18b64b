//! Playing physics scenes from files.

use forge_fixtures::Scene;
use forge_fixtures::physics::{dominoes, floor, tower};
use forge_geometry::{Mesh, Primitive};
use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, assert_near};

const KHR: &str = "KHR_physics_rigid_bodies";

fn play(scene: &Scene, flags: &str) -> Run {
    Sandbox::with(scene).forge(format!("sim model.glb --frames 180 --csv - {flags}").trim())
}

fn end(run: &Run, name: &str) -> DVec3 {
    run.rows_where("name", name).last().unwrap().point()
}

/// Each is 1 m tall about its origin.
fn solids(scene: &mut Scene) -> Vec<Value> {
    let cube = Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0;
    let implicit = [
        ("sphere", json!({})),
        ("box", json!({})),
        ("capsule", json!({"height": 0.2, "radiusBottom": 0.4, "radiusTop": 0.4})),
        ("cylinder", json!({"height": 1, "radiusBottom": 0.5, "radiusTop": 0.5})),
        ("cylinder", json!({"height": 1, "radiusBottom": 0.6, "radiusTop": 0.3})),
    ];
    let mut all = Vec::from(
        implicit.map(|(kind, size)| scene.implicit_collider(json!({"type": kind, kind: size}))),
    );
    all.extend([true, false].map(|is_hull| scene.mesh_collider(&cube, is_hull)));
    all
}

#[test]
fn dominoes_sleep_behind_the_wave_and_all_fall() {
    let sandbox = Sandbox::with(&dominoes(120));
    let midway = sandbox.forge("sim model.glb --frames 700").exits(0);
    let (before, _) = midway.stderr.split_once(" sleep").unwrap();
    let asleep: u32 = before.rsplit(' ').next().unwrap().parse().unwrap();
    assert!((80..120).contains(&asleep), "{asleep}");

    let run = sandbox.forge("sim model.glb --frames 1200 --csv -").exits(0).says("120 sleep");
    let end = run.rows_where("frame", "1200");
    assert_eq!(end.len(), 120);
    assert!(end.iter().all(|row| (0.01..0.07).contains(&row.number("y"))), "{end:?}");
}

#[test]
fn every_shape_rests_on_every_other() {
    let mut scene = Scene::default();
    let solids = solids(&mut scene);
    let mut supports = Vec::from_iter(solids.iter().map(|solid| (solid.clone(), -0.5)));
    supports.push((scene.mesh_collider(&Mesh::rectangle(2.0, 2.0), false), 0.0));
    for (row, (support, y)) in supports.iter().enumerate() {
        for (column, solid) in solids.iter().enumerate() {
            scene.root(json!({"translation": [3 * column, y, 3 * row], "extensions": support}));
            let mut falling = solid.clone();
            falling[KHR]["motion"] = json!({"mass": 2});
            scene.root(json!({"name": format!("{column} on {row}"), "translation": [3 * column, 0.6, 3 * row], "extensions": falling}));
        }
    }
    for precision in ["f32", "f64"] {
        let run = Sandbox::with(&scene)
            .forge(&format!("sim model.glb --frames 30 --csv - --precision {precision}"));
        let rows = run.exits(0).says("collides as its convex hull").rows_where("frame", "30");
        assert_eq!(rows.len(), 56);
        rows.iter().for_each(|row| assert!((row.number("y") - 0.5).abs() < 0.006, "{row:?}"));
    }
}

#[test]
fn a_scaled_compound_and_an_omi_body_land_on_a_plane() {
    let mut scene = Scene::default();
    scene.body("Ground", "plane", json!({}), DVec3::ZERO, Value::Null);
    let bell = scene.root(json!({"name": "Bell", "translation": [0, 3, 0], "scale": [2, 2, 2], "extensions": {KHR: {"motion": {}}}}));
    for (x, scale) in [(-1, [1.0, 1.0, 1.0]), (1, [0.5, 1.0, 2.0])] {
        let extensions = scene.implicit_collider(json!({"type": "sphere", "sphere": {}}));
        scene.child(
            bell,
            json!({"translation": [x, 0, 0], "scale": scale, "extensions": extensions}),
        );
    }
    scene.json["extensions"]["OMI_physics_shape"] =
        json!({"shapes": [{"type": "box", "box": {"size": [1, 0.4, 1]}}]});
    let body = json!({"motion": {"type": "dynamic"}, "collider": {"shape": 0}});
    scene.root(json!({"name": "Omi", "translation": [9, 1, 0], "extensions": {"OMI_physics_body": body, "OMI_physics_joint": {}}}));
    let run = play(&scene, "").exits(0).says("the joint on Omi is not simulated");
    assert_near(end(&run, "Bell").y, 1.0, 0.01);
    assert_near(end(&run, "Omi").y, 0.2, 0.005);
}

#[test]
fn materials_filters_masses_and_kinematic_bodies_act() {
    let mut scene = floor();
    scene.json["extensions"][KHR] = json!({
        "physicsMaterials": [{"staticFriction": 0, "dynamicFriction": 0, "frictionCombine": "minimum"}],
        "collisionFilters": [{"collideWithSystems": ["ghosts"]}],
    });
    let mut cube =
        |name: &str, at: DVec3, motion: Value| scene.body(name, "box", json!({}), at, motion);
    let ice = cube("Ice", dvec3(0.0, 0.5, 0.0), json!({"linearVelocity": [2, 0, 0]}));
    let ghost = cube("Ghost", dvec3(0.0, 0.5, 3.0), json!({}));
    cube("Lift", dvec3(0.0, 0.5, 6.0), json!({"isKinematic": true, "linearVelocity": [0, 1, 0]}));
    cube("Load", dvec3(0.0, 1.5, 6.0), json!({}));
    cube("Leaning", dvec3(0.0, 0.5, 9.0), json!({"centerOfMass": [0.6, 0.3, 0]}));
    cube(
        "Locked",
        dvec3(0.0, 0.5, 12.0),
        json!({"centerOfMass": [0.6, 0.3, 0], "inertiaDiagonal": [0, 0, 0]}),
    );
    cube("Balloon", dvec3(0.0, 5.0, 15.0), json!({"gravityFactor": 0}));
    scene.json["nodes"][ice]["extensions"][KHR]["collider"]["physicsMaterial"] = json!(0);
    scene.json["nodes"][ghost]["extensions"][KHR]["collider"]["collisionFilter"] = json!(0);
    let run = play(&scene, "").exits(0);
    assert_near(end(&run, "Ice").x, 6.0, 1e-3);
    assert_near(end(&run, "Load").y, 4.5, 0.005);
    assert!(
        end(&run, "Ghost").y < -10.0
            && end(&run, "Leaning").x > 0.5
            && end(&run, "Locked").x.abs() < 1e-4
    );
    assert!(end(&run, "Balloon").y == 5.0 && run.rows_where("name", "Lift").is_empty());
}

#[test]
fn the_position_pass_lifts_a_sunken_box_unless_it_is_off() {
    let mut scene = floor();
    scene.body("Box", "box", json!({}), DVec3::Y * 0.4, json!({}));
    assert_near(end(&play(&scene, "--no-sleep"), "Box").y, 0.495, 1e-4);
    assert_near(end(&play(&scene, "--no-sleep --position-iterations 0"), "Box").y, 0.4, 1e-5);
}

/// Each layer is `ratio` times as heavy as the one under it.
fn pile(ratio: f64) -> Scene {
    let mut scene = floor();
    for index in 0..400 {
        let cell = dvec3((index % 8).into(), (index / 64).into(), (index / 8 % 8).into());
        let at = cell * 1.05 + dvec3(0.4, 0.0, 0.3) * (cell.y % 2.0) + DVec3::Y;
        scene.body("Box", "box", json!({}), at, json!({"mass": ratio.powf(cell.y)}));
    }
    scene
}

#[test]
fn a_pile_has_the_same_bits_on_any_thread_count_and_no_warning() {
    let sandbox = Sandbox::with(&pile(1.0));
    let [one, three] = [1, 3].map(|jobs| {
        sandbox.forge(&format!("sim model.glb --frames 90 --csv - --jobs {jobs}")).exits(0)
    });
    assert!(one.stdout == three.stdout && !one.stderr.contains("converge"));
    assert!(one.rows_where("frame", "90").iter().all(|row| row.number("y") > 0.48));
}

#[test]
fn a_pile_that_is_crushed_says_what_to_do() {
    let run = Sandbox::with(&pile(30.0)).forge("sim model.glb --frames 120").exits(0);
    run.says("did not converge").says("raise --hz");
}

#[test]
fn pencils_and_coins_come_to_lie_on_two_large_triangles() {
    let mut scene = Scene::default();
    let floor = scene.mesh_collider(&Mesh::rectangle(400.0, 400.0), false);
    scene.root(json!({"extensions": floor}));
    for index in 0..60 {
        let (kind, height, radius) =
            [("capsule", 0.17, 0.004), ("cylinder", 0.002, 0.012)][index % 2];
        let size = json!({"height": height, "radiusTop": radius, "radiusBottom": radius});
        let step = index as f64;
        let body = scene.body(kind, kind, size, dvec3(step - 30.0, 1.5, 0.3 * step), json!({}));
        let turn = glam::DQuat::from_scaled_axis(dvec3(0.5 + 0.37 * step, 1.0, 0.11 * step));
        scene.json["nodes"][body]["rotation"] = json!(turn.to_array());
    }
    for precision in ["f32", "f64"] {
        for row in play(&scene, &format!("--precision {precision}")).rows_where("frame", "180") {
            let least = if row.text("name") == "capsule" { 0.0029 } else { 0.0007 };
            assert!((least..0.013).contains(&row.number("y")), "{row:?}");
        }
    }
}

#[test]
fn a_broken_body_is_named() {
    let broken = [
        (json!({"size": [1, 0, 1]}), json!({}), "no volume"),
        (json!({}), json!({"mass": -1}), "mass of -1 kg"),
        (json!({}), json!({"linearVelocity": [1e300, 0, 0]}), "blew up"),
    ];
    for (size, motion, cause) in broken {
        let mut scene = floor();
        scene.body("Culprit", "box", size, DVec3::Y, motion);
        assert!(!play(&scene, "").exits(2).says("Culprit").says(cause).stdout.contains("NaN"));
    }
    let mut scene = floor();
    scene.root(json!({"name": "Bare", "extensions": {KHR: {"motion": {}}}}));
    play(&scene, "").exits(2).says("Bare: it has no shape");
    play(&floor(), "").exits(2).says("no dynamic body");
}

#[test]
fn a_scene_bakes_and_is_held_by_a_baseline() {
    let mut scene = tower();
    let sandbox = Sandbox::with(&scene);
    sandbox.forge("sim model.glb --frames 60 --glb baked.glb").exits(0).says("6 dynamic bodies");
    assert_eq!(
        Scene::from_glb(&sandbox.read("baked.glb")).json["animations"][0]["channels"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
    sandbox.forge("baseline model.glb --update").exits(0);
    sandbox.forge("baseline model.glb").exits(0);
    scene.json["nodes"][6]["extensions"][KHR]["motion"]["mass"] = json!(6);
    sandbox.write("model.glb", scene.glb());
    sandbox.forge("baseline model.glb").exits(1).says("physics Ball: mass was 5, now 6");
    assert!(sandbox.text("baselines/model.glb.baseline").contains("trace\t\"f32\"\tframe 120"));
}
