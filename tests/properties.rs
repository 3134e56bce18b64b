//! What must hold of any model, tried on seeded random ones.

mod damage;
mod runner;
mod trial;

use forge_fixtures::oracle::{Soup, Space, Truth};
use forge_fixtures::{Scene, props, track};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DQuat, DVec3};
use serde_json::json;

use crate::support::Sandbox;

const SEEDS: u64 = 12;

fn vector(random: &mut fastrand::Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0))
}

fn motion(random: &mut fastrand::Rng, reach: f64) -> (DQuat, DVec3) {
    (DQuat::from_scaled_axis(vector(random) * 2.0), vector(random) * reach)
}

/// Up to three shapes that pass through each other, some of them open. Whether those have an inside is
/// a close call, so with them comes a test for the box round each, beyond which all is air.
fn clutter(random: &mut fastrand::Rng) -> (Mesh, Vec<impl Fn(DVec3) -> bool + use<>>) {
    let mut boxes = vec![];
    let mesh = props::joined((0..random.usize(1..=3)).map(|_| {
        let mut mesh = match random.u8(..5) {
            0 => props::cube(),
            1 => props::torus(8),
            2 => props::ramp(),
            3 => Primitive::Sphere { radius: 0.6 }.tessellate(0.02).0,
            _ => props::grid(6, 6, |u, v| DVec3::new(u, 0.3 * (u * u - v * v), v)),
        };
        mesh.faces.truncate(mesh.faces.len() - random.usize(..2));
        let ((rotation, place), scale) = (motion(random, 0.5), vector(random).abs() + 0.3);
        let world = DAffine3::from_scale_rotation_translation(scale, rotation, place);
        let bounds = mesh.bounds();
        let to_local = world.inverse();
        boxes.push(move |point| {
            let local = to_local.transform_point3(point);
            local.cmpgt(bounds.min).all() && local.cmplt(bounds.max).all()
        });
        mesh.transformed(world)
    }));
    (mesh, boxes)
}

/// `FORGE_PROPERTY_SEEDS=FROM..TO` tries other seeds, and `FORGE_KEEP_FAILURES=DIR` saves those that fail.
#[test]
fn random_solids_and_sheets_agree_with_the_oracle() {
    runner::run();
}

/// Lanes inside closed solids that are drawn from one side or from both, a wall that is out of the ball's reach, and hulls that seal large tilted rooms.
#[test]
fn rare_seeds_agree_with_the_oracle() {
    for seed in [2114, 1824, 4244, 7984, 5014, 803, 1354] {
        trial::Trial::new(seed).check().unwrap();
    }
}

#[test]
fn a_cook_holds_its_tolerance_and_a_second_changes_nothing() {
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let (art, boxes) = clutter(&mut random);
        let tolerance = 0.02 + 0.05 * random.f64();
        let space = |point| {
            let is_in_a_box = boxes.iter().any(|holds| holds(point));
            if is_in_a_box { Space::Either } else { Space::Air }
        };
        for shape in ["mesh", "convex", "auto"] {
            let (sandbox, flags) = (
                Sandbox::with(&Scene::of("Clutter", &art)),
                format!("--shape {shape} --tolerance {tolerance}"),
            );
            let cooked = sandbox.cook_for_oracle(&flags);
            let truth = Truth { art: cooked.art(), undrawn: Soup::default(), space: &space };
            let errors = truth.errors(&cooked.colliders());
            assert!(errors.worst() <= tolerance, "seed {seed}, {shape}: {errors:?}");
            sandbox.forge(&format!("cook out -o again {flags}")).exits(0);
            assert!(
                sandbox.read("again/model.glb") == sandbox.read("out/model.glb"),
                "seed {seed}, {shape}"
            );
        }
    }
}

#[test]
fn a_rigid_motion_changes_no_verdict() {
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut rotation, place) = motion(&mut random, 50.0);
        let (mut scene, flags) = if seed % 3 == 0 {
            // Gravity tells a track which way is up, so it may only turn about that.
            rotation = DQuat::from_rotation_y(rotation.x * 3.0);
            let (name, art, collider) = &track::faulty()[seed as usize / 3 % 4];
            (track::with_collider(name, art, collider), "--ball 0.1")
        } else {
            let (art, _) = clutter(&mut random);
            let shift = DAffine3::from_translation(vector(&mut random) * 0.02);
            (
                track::with_collider("Clutter", &art, &art.clone().transformed(shift)),
                "--tolerance 2cm",
            )
        };
        let verdicts = |scene: &Scene| {
            let rows =
                Sandbox::with(scene).forge(&format!("audit model.glb --csv - {flags}")).rows();
            Vec::from_iter(
                rows.iter().map(|row| format!("{} {}", row.text("check"), row.text("verdict"))),
            )
        };
        let before = verdicts(&scene);
        scene.json["nodes"][0]["rotation"] = json!(rotation.to_array());
        scene.json["nodes"][0]["translation"] = json!(place.to_array());
        assert!(!before.is_empty());
        assert_eq!(verdicts(&scene), before, "seed {seed}");
    }
}
