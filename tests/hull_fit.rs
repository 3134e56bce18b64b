//! Convex parts where things touch them, the parts of a default cook, and spheres.

use forge_asset::{Asset, Length, Shape};
use forge_fixtures::{Scene, props};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, clearance, collider_surface};

fn recorded(asset: &Asset) -> f64 {
    match asset.colliders[0].provenance.as_ref().unwrap().tolerance {
        Some(Length::Metres(metres)) => metres,
        other => panic!("{other:?} is no length in metres"),
    }
}

fn mean_error(sandbox: &Sandbox, file: &str) -> f64 {
    sandbox
        .forge(&format!("measure {file} --csv -"))
        .exits(0)
        .row("quantity", "mean_error")
        .number("value")
}

/// A seat between two arms and before a back, on four legs.
fn armchair() -> Mesh {
    let lines: [&[f64]; 3] =
        [&[-0.4, -0.3, 0.3, 0.4], &[0.0, 0.3, 0.4, 0.6, 0.9], &[0.0, 0.1, 0.6, 0.7]];
    props::lattice(lines, |at| {
        let (is_side, is_back) = (at.x.abs() > 0.3, at.z < 0.1);
        match at.y {
            ..0.3 => is_side && (is_back || at.z > 0.6),
            ..0.4 => true,
            ..0.6 => is_side || is_back,
            _ => is_back,
        }
    })
}

#[test]
fn a_cup_sits_on_the_seat_although_the_parts_are_too_few() {
    let cooked = Sandbox::with(&Scene::of("Chair", &armchair())).cook("--body dynamic --hulls 6");
    assert!(recorded(&cooked) > 0.02);
    let surface = collider_surface(&cooked);
    for (x, z) in [(0.0, 0.4), (-0.2, 0.6), (0.2, 0.25)] {
        assert_near(surface.cast(dvec3(x, 2.0, z), DVec3::NEG_Y, 2.0).unwrap().point.y, 0.4, 0.005);
    }
}

#[test]
fn the_mean_error_is_printed_and_measured() {
    let mut scene = Scene::of("Crate", &props::cube());
    scene.json["nodes"][0]["extensions"] =
        scene.implicit_collider(json!({"type": "box", "box": {"size": [1.02, 1.02, 1.02]}}));
    assert_near(mean_error(&Sandbox::with(&scene), "model.glb"), 0.01, 1e-4);

    let sandbox = Sandbox::with(&Scene::of("Ring", &props::torus(24)));
    let run = sandbox.forge("cook model.glb -o out --hulls 8").exits(0);
    let (_, printed) = run.stderr.split_once("a mean error of ").unwrap();
    let millimetres: f64 = printed.split(' ').next().unwrap().parse().unwrap();
    let fitted = mean_error(&sandbox, "out/model.glb");
    assert_near(millimetres / 1e3, fitted, 0.02 * fitted);
    sandbox.cook("--hulls 8 --enclose");
    assert!(fitted < 0.7 * mean_error(&sandbox, "out/model.glb"));
}

#[test]
fn a_budget_is_spent_and_is_no_worse_than_the_tolerance_that_gives_as_many_parts() {
    let sandbox = Sandbox::with(&Scene::of("Scan", &props::scan(3000)));
    let count = sandbox.cook("--body dynamic --tolerance 4cm").colliders.len();
    let cooked = sandbox.cook(&format!("--body dynamic --hulls {count}"));
    // A recorded error has a hundredth added, and is rounded up.
    assert!(count > 2 && recorded(&cooked) <= 0.0412, "{count} parts, {}", recorded(&cooked));
    assert_eq!(sandbox.cook("--body dynamic --hulls 24").colliders.len(), 24);
}

#[test]
fn a_recorded_error_is_within_a_tenth_of_what_the_audit_finds() {
    let sandbox = Sandbox::with(&Scene::of("Ring", &props::torus(24)));
    let error = recorded(&sandbox.cook("--hulls 5"));
    let run = sandbox.forge("audit out --csv -").exits(0);
    let found =
        ["phantom", "missing", "filled"].map(|check| run.row("check", check).number("value"));
    assert!(found.iter().any(|&value| value > 0.9 * error), "{found:?} of {error}");
}

#[test]
fn a_scaled_model_and_a_copy_get_the_same_parts() {
    let cook = |scale: f64, has_child: bool| {
        let mut scene = Scene::of("Scan", &props::scan(1500));
        if has_child {
            let mesh = scene.mesh(&props::torus(12));
            scene.child(0, json!({"name": "Ring", "mesh": mesh, "translation": [0.1, 0.3, 0.7]}));
        }
        scene.json["nodes"][0]["scale"] = json!([scale, scale, scale]);
        scene.json["nodes"][0]["translation"] = json!([scale, 0.0, 0.0]);
        let cooked = Sandbox::with(&scene).cook("--body dynamic --hulls 7");
        let volumes = cooked
            .colliders
            .iter()
            .map(|it| it.shape.bounds().transformed(it.world).size().element_product());
        (Vec::from_iter(volumes.map(|volume| volume / scale.powi(3))), recorded(&cooked) / scale)
    };
    for has_child in [false, true] {
        let ((volumes, error), (scaled_volumes, scaled_error)) =
            (cook(1.0, has_child), cook(1.001, has_child));
        assert_eq!(volumes.len(), scaled_volumes.len());
        volumes.into_iter().zip(scaled_volumes).for_each(|(a, b)| assert_near(a, b, 1e-5));
        assert_near(scaled_error, error, 0.02 * error);
    }
}

#[test]
fn symmetric_art_gets_symmetric_parts() {
    for (art, hulls) in [(armchair(), 5), (props::torus(24), 7), (props::torus(24), 12)] {
        let surface = collider_surface(
            &Sandbox::with(&Scene::of("Prop", &art)).cook(&format!("--hulls {hulls}")),
        );
        for corner in surface.triangles().iter().flat_map(|face| face.0) {
            assert_near(surface.nearest(corner * dvec3(-1.0, 1.0, 1.0), 0).distance, 0.0, 1e-4);
        }
    }
}

#[test]
fn a_dynamic_body_gets_few_parts_keeps_its_opening_and_passes_its_audit() {
    let ring = Sandbox::with(&Scene::of("Ring", &props::torus(48)));
    let cooked = ring.cook("--body dynamic");
    assert!((4..=16).contains(&cooked.colliders.len()), "{}", cooked.colliders.len());
    assert!(clearance(&collider_surface(&cooked), DVec3::NEG_Y, DVec3::Y) > 0.33);
    ring.forge("audit out").exits(0);
    assert!(ring.cook("--body dynamic --tolerance 0.25%").colliders.len() > 32);

    let mut heap = Scene::of("Ring", &props::torus(12));
    let mesh = heap.mesh(&props::torus(12));
    for number in 1..12 {
        heap.child(0, json!({"name": format!("Ring{number}"), "mesh": mesh, "translation": [number, number % 3, 0]}));
    }
    assert!(Sandbox::with(&heap).cook("--body dynamic").colliders.len() <= 32);
}

#[test]
fn a_cupboard_that_a_hull_would_fill_is_seen() {
    let lines: [&[f64]; 3] =
        [&[0.0, 0.05, 0.95, 1.0], &[0.0, 0.05, 0.5, 2.0], &[0.0, 0.05, 0.95, 1.0]];
    let is_solid = |at: DVec3| {
        !(0.05..0.5).contains(&at.y) || (at.x - 0.5).abs() > 0.45 || (at.z - 0.5).abs() > 0.45
    };
    let cooked =
        Sandbox::with(&Scene::of("Cupboard", &props::lattice(lines, is_solid))).cook("--hulls 8");
    assert!(recorded(&cooked) < 0.001, "{}", recorded(&cooked));
}

#[test]
fn spheres_enclose_the_art_within_their_recorded_overshoot() {
    let art = armchair();
    let sandbox = Sandbox::with(&Scene::of("Chair", &art));
    let mut last = f64::MAX;
    for most in [1, 8, 40] {
        let cooked = sandbox.cook(&format!("--body dynamic --spheres {most}"));
        let sphere = |collider: &forge_asset::Collider| match collider.shape {
            Shape::Primitive(Primitive::Sphere { radius }) => {
                (collider.world.translation, radius * collider.world.x_axis.length())
            }
            _ => panic!("it is no sphere"),
        };
        let spheres = Vec::from_iter(cooked.colliders.iter().map(sphere));
        for (point, _) in
            forge_geometry::spread_over(Vec::from_iter(art.triangles()).into_iter(), 20_000)
        {
            assert!(
                spheres.iter().any(|(centre, radius)| centre.distance(point) <= *radius),
                "{point} is outside"
            );
        }
        assert!(spheres.len() <= most && recorded(&cooked) < 0.8 * last);
        last = recorded(&cooked);
    }
    sandbox.forge("cook model.glb -o out --spheres 4 --hulls 4").exits(2).says("both asked for");
    sandbox
        .forge("cook model.glb -o out --spheres 4 --target godot")
        .exits(2)
        .says("no spheres for Godot");
}

#[test]
fn two_balls_are_two_spheres() {
    let ball = |x: f64| {
        Primitive::Sphere { radius: 0.5 }
            .tessellate(1e-3)
            .0
            .transformed(DAffine3::from_translation(DVec3::X * x))
    };
    let sandbox = Sandbox::with(&Scene::of("Dumbbell", &props::joined([ball(0.0), ball(0.8)])));
    assert!(recorded(&sandbox.cook("--spheres 2")) < 0.02);
    assert_eq!(sandbox.cook("--spheres 16 --tolerance 3cm").colliders.len(), 2);
}

#[test]
fn a_lid_with_an_upright_skirt_weighs_the_same_however_it_is_turned() {
    // Its rim is folded up inside it, so the skirt reaches below the opening.
    let profile =
        [[0.25, 0.1], [0.25, 0.0], [0.3, 0.0], [0.3, 0.4], [0.0, 0.4]].map(glam::DVec2::from);
    let masses = [0.0, 0.5, 1.0, 1.5, 0.3].map(|half_turns: f64| {
        let turned = Mesh::revolved(&profile, 40)
            .transformed(DAffine3::from_rotation_y(half_turns * std::f64::consts::PI));
        Sandbox::with(&Scene::of("Lid", &turned)).cook("--body dynamic").bodies[0].mass.unwrap()
    });
    masses.iter().for_each(|&mass| assert_near(mass, masses[0], 1e-3 * masses[0]));
}

#[test]
fn a_room_is_not_the_mirror_image_of_a_block() {
    let block = |x: f64| props::cuboid(DVec3::splat(3.0), DVec3::X * x);
    let room = Mesh {
        faces: block(-2.0).faces.iter().map(|&[a, b, c]| [a, c, b]).collect(),
        ..block(-2.0)
    };
    let sandbox = Sandbox::with(&Scene::of("Yard", &props::joined([block(2.0), room])));
    assert_eq!(sandbox.cook("--shape convex --tolerance 1cm").colliders.len(), 7);
}

#[test]
fn the_curve_of_a_scaled_node_is_in_metres() {
    let mut scene = Scene::of("Chair", &armchair());
    scene.json["nodes"][0]["scale"] = json!([10, 10, 10]);
    let sandbox = Sandbox::with(&scene);
    let row = sandbox
        .forge("measure model.glb --body dynamic --curve --csv -")
        .row("quantity", "hull_error_2");
    assert_near(row.number("value"), recorded(&sandbox.cook("--body dynamic --hulls 2")), 1e-9);
}

#[test]
fn a_cube_takes_few_hulls_however_few_vertices_they_may_have() {
    for vertices in [4, 5, 6] {
        let flags = format!("--shape convex --tolerance 2cm --hull-vertices {vertices}");
        let count = Sandbox::with(&Scene::of("Cube", &props::cube())).cook(&flags).colliders.len();
        assert!(count <= 12, "{count} hulls of {vertices} vertices");
    }
}

#[test]
fn spheres_stay_spheres_on_a_robot_and_under_a_tolerance() {
    let sandbox = Sandbox::holding(forge_fixtures::robots::arm());
    sandbox
        .forge("cook arm/arm.xml -o out --spheres 4")
        .exits(0)
        .says("8 spheres")
        .says("hand has the parts of upper")
        .says("base and upper; base and hand");
    assert_eq!(sandbox.text("out/arm.xml").matches("type=\"sphere\"").count(), 12);
    sandbox.forge("audit out").exits(0);

    let sandbox = Sandbox::with(&Scene::of("Cube", &props::cube()));
    sandbox
        .forge("cook model.glb -o out --spheres 8 --tolerance 5mm")
        .exits(1)
        .says("raise --spheres");
}
