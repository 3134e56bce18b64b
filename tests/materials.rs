//! Rules by material, what colliders are made of, and levels of detail.

use forge_asset::{Asset, Collider};
use forge_fixtures::{Scene, levels, props};
use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near};

const RULES: &str = r#"
[[rule]]
materials = ["Leaves", "Dec*"]
collider = false

[[rule]]
materials = "Water"
trigger = true

[[rule]]
materials = "Ice"
friction = 0.02

[[rule]]
materials = "Mud"
friction = 0.9
restitution = 0.25
"#;

fn ruled(scene: &Scene, rules: &str) -> Sandbox {
    let sandbox = Sandbox::with(scene);
    sandbox.write("forge.toml", rules);
    sandbox
}

fn colliders_of<'a>(asset: &'a Asset, node: &str) -> Vec<&'a Collider> {
    let is_its = |collider: &&Collider| collider.owner.is_some_and(|it| asset.label(it) == node);
    asset.colliders.iter().filter(is_its).collect()
}

/// A unit crate, `height` over a floor that is tilted about Z.
fn crate_on_floor(tilt: f64, height: f64) -> Scene {
    let mut scene = Scene::default();
    let rotation = glam::DQuat::from_rotation_z(tilt).to_array();
    let floor = scene.mesh(&props::cuboid(dvec3(40.0, 1.0, 4.0), -DVec3::Y));
    let block = scene.mesh(&props::cuboid(DVec3::ONE, DVec3::Y * height));
    scene.root(json!({"name": "Floor", "mesh": floor, "rotation": rotation}));
    scene.root(json!({"name": "Crate", "mesh": block, "rotation": rotation}));
    scene
}

/// Where the crate's node is after a second. `floor` and `block` are the keys of their rules.
fn crate_after_a_second(scene: &Scene, floor: &str, block: &str) -> DVec3 {
    let rules = format!(
        "[[rule]]\nnodes = 'Floor'\n{floor}\n[[rule]]\nnodes = 'Crate'\nbody = 'dynamic'\n{block}"
    );
    let sandbox = ruled(scene, &rules);
    sandbox.forge("cook model.glb -o out").exits(0);
    sandbox.forge("sim out/model.glb --frames 60 --csv -").exits(0).row("frame", "60").point()
}

#[test]
fn a_tree_collides_by_its_trunk_and_water_is_a_trigger() {
    let cooked = ruled(&levels::world(), RULES).cook("");
    let [trunk] = colliders_of(&cooked, "Tree")[..] else { panic!("not one collider") };
    let size = trunk.shape.bounds().transformed(trunk.world).size();
    assert!(size.abs_diff_eq(dvec3(0.3, 2.0, 0.3), 0.01), "{size}");
    assert!(colliders_of(&cooked, "Stain").is_empty());
    assert!(colliders_of(&cooked, "Pond").is_empty());
    let [pond] = &cooked.triggers[..] else { panic!("not one trigger") };
    assert_eq!(cooked.label(pond.owner.unwrap()), "Pond");
}

#[test]
fn each_material_of_a_mesh_has_its_own_friction() {
    let cooked = ruled(&levels::world(), RULES).cook("");
    let surface = |collider: &&Collider| {
        let centre = collider.shape.bounds().transformed(collider.world).centre();
        (centre.x.round(), collider.material.dynamic_friction, collider.material.restitution)
    };
    let surfaces: Vec<_> = colliders_of(&cooked, "Ground").iter().map(surface).collect();
    assert_eq!(surfaces, [(-5.0, 0.02, 0.0), (5.0, 0.9, 0.25)]);
}

#[test]
fn an_audit_without_the_rules_misses_the_leaves() {
    let sandbox = ruled(&levels::world(), RULES);
    sandbox.cook("");
    sandbox.remove("forge.toml");
    let failed = sandbox.forge("audit out --csv -").exits(1).rows_where("verdict", "fail");
    let failed: Vec<_> = failed.iter().map(|row| row.text("subject")).collect();
    assert!(failed.contains(&"Tree") && !failed.contains(&"Ground"), "{failed:?}");
}

#[test]
fn see_through_materials_are_named_once_with_a_rule_that_drops_them() {
    let sandbox = Sandbox::with(&levels::world());
    sandbox.write("other.glb", levels::world().glb());
    let said = sandbox.forge("cook model.glb other.glb -o out").exits(0).stderr;
    assert_eq!(said.matches("[[rule]]").count(), 1, "{said}");
    let rule: Vec<&str> = said[said.find("[[rule]]").unwrap()..].lines().take(3).collect();
    sandbox.write("forge.toml", rule.join("\n"));
    let said = sandbox.forge("cook model.glb -o out").exits(0).stderr;
    assert!(!said.contains("[[rule]]"), "{said}");
    let cooked = sandbox.asset("out/model.glb");
    let counts = ["Stain", "Pond", "Tree"].map(|node| colliders_of(&cooked, node).len());
    assert_eq!(counts, [0, 0, 1]);
}

#[test]
fn only_the_finest_level_of_detail_gets_a_collider() {
    let cooked = Sandbox::with(&levels::world()).cook("");
    let has_one =
        ["Rock_LOD0", "Rock_LOD1", "Rock_LOD2"].map(|it| !colliders_of(&cooked, it).is_empty());
    assert_eq!(has_one, [true, false, false]);

    let mut scene = Scene::of("Near", &levels::boulder(24));
    let far = scene.art("Far", &levels::boulder(6));
    scene.declare("MSFT_lod");
    scene.json["nodes"][0]["extensions"] = json!({"MSFT_lod": {"ids": [far]}});
    scene.art("Lonely_LOD1", &props::cube());
    let cooked = Sandbox::with(&scene).cook("");
    let has_one = ["Near", "Far", "Lonely_LOD1"].map(|it| !colliders_of(&cooked, it).is_empty());
    assert_eq!(has_one, [true, false, true]);
}

#[test]
fn explain_names_the_rule_that_decides_each_material() {
    let sandbox = ruled(&levels::world(), RULES);
    // The second cook has nothing to do, and must still explain.
    for _ in 0..2 {
        let listing = sandbox.forge("cook model.glb -o out --explain").exits(0).stdout;
        let line = |text: &str| listing.lines().find(|line| line.contains(text)).expect(&listing);
        assert!(
            line("Leaves").contains("Tree")
                && line("Leaves").contains("collider = false (forge.toml:2"),
            "{listing}"
        );
        assert!(line("Ice").contains("friction = 0.02 (forge.toml:10"), "{listing}");
        assert!(line("Bark").contains("no rule"), "{listing}");
    }
}

#[test]
fn a_target_warns_once_of_all_that_it_cannot_hold() {
    let said = ruled(&levels::world(), RULES)
        .forge("cook model.glb -o out --target mujoco")
        .exits(0)
        .stderr;
    assert_eq!(said.matches("takes no").count(), 1, "{said}");
    assert!(said.contains("takes no `restitution`, `trigger`"), "{said}");
}

#[test]
fn density_and_mass_set_the_mass_of_a_body() {
    for (key, expected) in [("density = 500", 500.0), ("mass = 12", 12.0)] {
        let sandbox = ruled(&Scene::of("Crate", &props::cube()), &format!("[defaults]\n{key}"));
        let [body] = &sandbox.cook_for_oracle("--body dynamic").masses()[..] else {
            panic!("not one body")
        };
        assert_near(body.mass, expected, 0.001 * expected);
    }
}

#[test]
fn a_crate_slides_on_ice_and_stays_on_mud() {
    let tilt = 0.3;
    let slide = |friction: f64| {
        let key = format!("friction = {friction}");
        crate_after_a_second(&crate_on_floor(tilt, 0.0), &key, &key).length()
    };
    assert_near(slide(0.9), 0.0, 0.01);
    assert_near(slide(0.02), 9.81 * (tilt.sin() - 0.02 * tilt.cos()) / 2.0, 0.05);
}

#[test]
fn a_crate_bounces_by_its_restitution() {
    // It lands after half a second, and a full bounce takes it back in as long.
    let height = 9.81 / 8.0;
    let after = |key: &str| crate_after_a_second(&crate_on_floor(0.0, height), key, key).y;
    assert_near(after("restitution = 0"), -height, 0.02);
    assert_near(after("restitution = 1"), 0.0, 0.15);
}

#[test]
fn a_crate_falls_through_a_trigger_and_through_a_layer_that_it_ignores() {
    let falls =
        |floor, block| crate_after_a_second(&crate_on_floor(0.0, 0.0), floor, block).y < -4.0;
    assert!(falls("trigger = true", ""));
    assert!(falls("layer = 'ghost'", "collides_with = ['world']"));
    assert!(!falls("layer = 'world'", "collides_with = ['world']"));
}

#[test]
fn bad_values_and_patterns_that_match_nothing_are_named() {
    let cook = |rules: &str| ruled(&levels::world(), rules).forge("cook model.glb -o out");
    cook("[defaults]\nrestitution = 2").exits(2).says("forge.toml:2").says("write 0 to 1");
    cook("[defaults]\nmaterials = 'Ice'").exits(2).says("belong in a [[rule]]");
    cook("[[rule]]\nmaterials = 'Lava'\ntrigger = true").says("Lava");
}
