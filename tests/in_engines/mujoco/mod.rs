//! MuJoCo, through its Python package. Every point here is in its axes, with Z up.

mod robots;

use std::f64::consts::TAU;

use forge_asset::physics::DENSITY;
use forge_fixtures::engines::{self, FAR_AWAY, PLANK_SIZE, plank_tilt};
use forge_fixtures::{Scene, props};
use glam::{DMat3, DVec2, DVec3, dvec3};
use serde::Deserialize;

use crate::support::{Sandbox, assert_near};
use crate::{engine, run};

const Y_TO_Z: DMat3 = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);

#[derive(Deserialize)]
struct Outcome {
    distances: Vec<Option<f64>>,
    bodies: Vec<Body>,
}

#[derive(Deserialize)]
struct Body {
    name: String,
    is_mocap: bool,
    mass: f64,
    centre_of_mass: [f64; 3],
    /// In the world's axes.
    inertia: [[f64; 3]; 3],
}

impl Outcome {
    #[track_caller]
    fn body(&self, name_end: &str) -> &Body {
        self.bodies.iter().find(|body| body.name.ends_with(name_end)).unwrap()
    }
}

/// Casts the rays, each an origin and a direction, and then plays the model.
fn play(sandbox: &Sandbox, model: &str, seconds: f64, rays: &[[DVec3; 2]]) -> Outcome {
    sandbox.write("probe.py", include_str!("probe.py"));
    let text = |[from, along]: &[DVec3; 2]| {
        format!("{},{},{},{},{},{}", from.x, from.y, from.z, along.x, along.y, along.z)
    };
    let mut command = engine("MUJOCO_PYTHON", sandbox);
    // Given a relative path with a folder in it, MuJoCo 4.2 misses the meshes of included files.
    command.arg("probe.py").arg(sandbox.path(model));
    command.arg(seconds.to_string()).args(rays.iter().map(text));
    serde_json::from_str(&run(&mut command).stdout).unwrap()
}

/// Holds the result as `out/model.xml`.
fn cooked(scene: &Scene, flags: &str) -> Sandbox {
    let sandbox = Sandbox::with(scene);
    sandbox.forge(format!("cook model.glb -o out --target mujoco {flags}").trim()).exits(0);
    sandbox
}

/// Writes `scene.xml`, with the cooked model and these further children of the world.
fn surround(sandbox: &Sandbox, world: &str) {
    let include = r#"<include file="out/model.xml"/>"#;
    sandbox.write("scene.xml", format!("<mujoco>{include}<worldbody>{world}</worldbody></mujoco>"));
}

#[test]
fn the_bound_holds_4000_km_from_the_origin() {
    const TOLERANCE: f64 = 0.002;
    // The tube's 48 flat sides lie up to this far inside its radius.
    const FACETING: f64 = 0.00022;
    let sandbox = cooked(&engines::far_tube(), "--tolerance 2mm");
    let middle = Y_TO_Z * FAR_AWAY + 0.2 * DVec3::Z;
    let mut rays = Vec::new();
    for step in 0..37 {
        let outward = DVec2::from_angle(TAU * (f64::from(step) + 0.3) / 37.0).extend(0.0);
        rays.extend([[middle, outward], [middle + outward, -outward]]);
    }
    let outcome = play(&sandbox, "out/model.xml", 0.0, &rays);
    assert_eq!(outcome.distances.len(), rays.len());
    for [to_bore, to_outside] in outcome.distances.as_chunks().0 {
        assert_near(to_bore.unwrap(), 0.06, TOLERANCE + FACETING);
        assert_near(to_outside.unwrap(), 0.9, TOLERANCE + FACETING);
    }
}

#[test]
fn flat_and_tiny_hulls_load_and_a_flat_one_holds_a_ball() {
    let sandbox = cooked(&engines::slivers(), "");
    surround(&sandbox, r#"<body name="ball" pos="0 0 0.2"><freejoint/><geom size="0.1"/></body>"#);
    let outcome = play(&sandbox, "scene.xml", 1.0, &[]);
    assert_eq!(outcome.bodies.len(), 7);
    assert_near(outcome.body("ball").centre_of_mass[2], 0.1, 0.005);
}

#[test]
fn flat_and_tiny_dynamic_bodies_load() {
    let sandbox = cooked(&engines::slivers(), "--body dynamic");
    let outcome = play(&sandbox, "out/model.xml", 0.0, &[]);
    assert_eq!(outcome.bodies.len(), 6);
    assert!(outcome.bodies.iter().all(|body| body.mass > 0.0));
}

#[test]
fn two_models_of_one_name_keep_their_own_meshes_in_one_scene() {
    let sandbox = Sandbox::new();
    for (folder, side) in [("east", 1.0), ("west", -2.0)] {
        let mut ramp = engines::scaled_ramp(DVec3::splat(side).with_y(side.abs()));
        ramp.json["nodes"][0]["name"] = folder.into();
        sandbox.write(&format!("{folder}/ramp.glb"), ramp.glb());
        sandbox.forge(&format!("cook {folder} -o out/{folder} --target mujoco")).exits(0);
    }
    let scene = r#"<mujoco><include file="ramp.xml"/><include file="../west/ramp.xml"/></mujoco>"#;
    sandbox.write("out/east/scene.xml", scene);
    let rays = [1.0, -1.0].map(|x| [dvec3(x, 0.1, 3.0), DVec3::NEG_Z]);
    let outcome = play(&sandbox, "out/east/scene.xml", 0.0, &rays);
    assert_near(outcome.distances[0].unwrap(), 2.5, 0.01);
    assert_near(outcome.distances[1].unwrap(), 1.5, 0.01);
}

#[test]
fn names_with_markup_stay_text() {
    let name = "<a b=\"c\"/> & 'd'";
    let sandbox = Sandbox::new();
    sandbox.write("R&D's.glb", Scene::of(name, &props::ramp()).glb());
    sandbox.forge("cook R&D's.glb -o out --target mujoco").exits(0);
    let outcome = play(&sandbox, "out/R&D's.xml", 0.0, &[]);
    assert!(outcome.body(name).name.starts_with("R&D's/"));
}

#[test]
fn a_dynamic_prop_comes_to_rest_on_a_floor() {
    let sandbox = cooked(&engines::centimetres(), "--body dynamic");
    surround(&sandbox, r#"<geom type="plane" size="5 5 1" pos="0 0 -0.3"/>"#);
    let outcome = play(&sandbox, "scene.xml", 2.0, &[]);
    let [body] = &outcome.bodies[..] else { panic!("not one body") };
    assert_near(body.mass, DENSITY, 1.0);
    assert_near(body.centre_of_mass[2], 0.2, 0.005);
}

#[test]
fn a_tilted_plank_has_its_inertia_tensor() {
    let mass = DENSITY * PLANK_SIZE.element_product();
    let moments = mass / 12.0 * (PLANK_SIZE.length_squared() - PLANK_SIZE * PLANK_SIZE);
    let axes = Y_TO_Z * plank_tilt();
    let expected = axes * DMat3::from_diagonal(moments) * axes.transpose();
    let sandbox = cooked(&engines::tilted_plank(), "--body dynamic");
    let outcome = play(&sandbox, "out/model.xml", 0.0, &[]);
    let tensor = DMat3::from_cols_array_2d(&outcome.body("/Plank").inertia);
    assert!(tensor.abs_diff_eq(expected, 0.01), "{tensor} is not {expected}");
}

#[test]
fn a_kinematic_body_is_a_mocap_body() {
    let sandbox = cooked(&engines::authored_kinematic(), "");
    let outcome = play(&sandbox, "out/model.xml", 0.5, &[[DVec3::Z, DVec3::NEG_Z]]);
    assert!(outcome.body("/Pusher").is_mocap);
    assert_near(outcome.distances[0].unwrap(), 0.5, 0.005);
}

#[test]
fn a_crate_slides_on_ice_stays_on_mud_and_falls_through_a_layer_that_it_ignores() {
    let mut scene = Scene::of("Floor", &props::cuboid(dvec3(40.0, 1.0, 4.0), -DVec3::Y));
    scene.art("Crate", &props::cube());
    let tilt = 0.3;
    for node in 0..2 {
        scene.json["nodes"][node]["rotation"] =
            glam::DQuat::from_rotation_z(tilt).to_array().into();
    }
    let travel = |floor: &str, block: &str| {
        let sandbox = Sandbox::with(&scene);
        sandbox.write("forge.toml", format!("[[rule]]\nnodes = 'Floor'\n{floor}\n[[rule]]\nnodes = 'Crate'\nbody = 'dynamic'\n{block}"));
        sandbox.forge("cook model.glb -o out --target mujoco").exits(0);
        DVec3::from(play(&sandbox, "out/model.xml", 1.0, &[]).body("/Crate").centre_of_mass)
            .length()
    };
    assert_near(travel("friction = 0.02", ""), 9.81 * (tilt.sin() - 0.02 * tilt.cos()) / 2.0, 0.05);
    assert_near(travel("friction = 0.9\nlayer = 'world'", "collides_with = 'world'"), 0.0, 0.02);
    assert_near(
        travel("friction = 0.9\nlayer = 'ghost'", "collides_with = 'world'"),
        9.81 / 2.0,
        0.05,
    );
}
