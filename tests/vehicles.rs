//! Rules for groups, for some of a body's meshes, and for wheels that are bodies of their own.

use forge_asset::Asset;
use forge_fixtures::{Scene, props};
use forge_geometry::Primitive;
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, collider_surface};

/// A cab and a bed, and a group of four wheels.
fn truck(rule: &str) -> Sandbox {
    let mut scene = Scene::of("Spare", &props::cuboid(DVec3::ONE, DVec3::X * 20.0));
    let cab = scene.mesh(&props::cuboid(dvec3(1.0, 1.6, 1.6), dvec3(1.5, 1.3, 0.0)));
    let bed = scene.mesh(&props::cuboid(dvec3(3.0, 0.4, 1.6), dvec3(-0.5, 0.7, 0.0)));
    let tyre =
        Primitive::Cylinder { height: 0.3, radius_bottom: 0.4, radius_top: 0.4 }.tessellate(0.02).0;
    let tyre =
        scene.mesh(&tyre.transformed(DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2)));

    let root = scene.root(json!({"name": "Truck"}));
    scene.child(root, json!({"name": "Bed", "mesh": bed}));
    scene.child(root, json!({"name": "Cab", "mesh": cab}));
    let wheels = scene.child(root, json!({"name": "Running gear"}));
    for (number, [x, z]) in
        [[1.4, 0.9], [1.4, -0.9], [-1.4, 0.9], [-1.4, -0.9]].into_iter().enumerate()
    {
        scene.child(
            wheels,
            json!({"name": format!("Tyre{number}"), "mesh": tyre, "translation": [x, 0.4, z]}),
        );
    }
    let sandbox = Sandbox::with(&scene);
    let shared = "[[rule]]\nnodes = \"Spare\"\ncollider = false\n[[rule]]\nnodes = \"Truck\"\nbody = \"dynamic\"\n";
    sandbox.write("forge.toml", format!("{shared}{rule}"));
    sandbox
}

fn count(asset: &Asset, kind: &str) -> usize {
    asset.colliders.iter().filter(|collider| collider.shape.name() == kind).count()
}

#[test]
fn a_rule_that_names_a_group_reaches_its_meshes_and_the_body_goes_by_its_root() {
    let sandbox = truck("");
    let run = sandbox
        .forge("cook model.glb -o out")
        .exits(0)
        .says("Truck has a proven error")
        .says("Truck weighs");
    assert!(!run.stderr.contains("matches no node"));

    let bare = truck("[[rule]]\nnodes = \"Running gear\"\ncollider = false\n");
    assert_eq!(count(&bare.cook(""), "box"), 2);
    bare.forge("audit out").exits(0);
}

#[test]
fn a_rule_for_the_wheels_does_not_reshape_the_rest() {
    let sandbox = truck("[[rule]]\nnodes = \"Tyre*\"\nshape = \"primitive\"\nhulls = 1\n");
    let cooked = sandbox.cook("--hulls 8");
    assert_eq!(cooked.bodies.len(), 1);
    let cooked = sandbox.cook("");
    assert_eq!((cooked.bodies.len(), count(&cooked, "box"), count(&cooked, "cylinder")), (1, 2, 4));
    assert!(collider_surface(&cooked).cast(dvec3(-0.5, 3.0, 0.0), DVec3::NEG_Y, 2.0).is_none());
}

#[test]
fn wheels_with_bodies_of_their_own_are_cylinders() {
    let sandbox = truck("[[rule]]\nnodes = \"Running gear\"\nown_body = true\n");
    let cooked = sandbox.cook("");
    assert_eq!((cooked.bodies.len(), count(&cooked, "box"), count(&cooked, "cylinder")), (5, 2, 4));
    sandbox.forge("cook out/model.glb -o again").exits(0);
    assert_eq!(sandbox.read("again/model.glb"), sandbox.read("out/model.glb"));
}
