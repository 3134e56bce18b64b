//! Lanes: measured, cooked, merged and audited.

use std::f64::consts::{FRAC_PI_2, TAU};

use forge_asset::{Asset, Shape};
use forge_fixtures::track::{
    self, BALL, BORE_RADIUS, FLOOR_WIDTH, RIM_HEIGHT, RIM_WIDTH, Rib, with_collider,
};
use forge_fixtures::{Scene, props};
use forge_geometry::Mesh;
use glam::{DAffine3, DQuat, DVec3, dvec3};
use serde_json::json;

use crate::support::{Run, Sandbox, assert_near, collider_surface};

const TRACK: &str = "--shape track --ball 0.1";

fn measure(scene: &Scene) -> Run {
    Sandbox::with(scene).forge("measure model.glb --ball 10cm --csv -").exits(0)
}

fn values(run: &Run, quantity: &str) -> Vec<f64> {
    run.rows_where("quantity", quantity).iter().map(|row| row.number("value")).collect()
}

#[track_caller]
fn assert_all_near(run: &Run, quantity: &str, expected: f64) {
    let values = values(run, quantity);
    assert!(!values.is_empty(), "no {quantity} in:\n{}", run.stdout);
    values.iter().for_each(|&value| assert_near(value, expected, 0.003));
}

fn mesh_of(asset: &Asset) -> &Mesh {
    let [collider] = &asset.colliders[..] else { panic!("not one collider") };
    let Shape::Mesh(mesh) = &collider.shape else { panic!("not a mesh") };
    mesh
}

#[test]
fn lanes_measure_the_same_however_they_lie_and_are_wound() {
    let s_bend = track::sweep(40, |along| {
        let (sine, cosine) = libm::sincos(std::f64::consts::PI * along);
        let yaw = libm::atan(0.25 * std::f64::consts::PI * sine / 2.0);
        Rib { yaw, ..Rib::at(dvec3(0.25 * (1.0 - cosine), 0.0, 2.0 * along)) }
    });
    let pieces = [
        (track::straight(), 1.0),
        (track::slope(1.0), 2.0_f64.sqrt()),
        (track::bend(32, FRAC_PI_2, 0.0), FRAC_PI_2),
        (track::bend(192, 1.5 * TAU, 1.2), libm::hypot(1.5 * TAU, 1.2)),
        (s_bend, 2.075),
    ];
    let away =
        DAffine3::from_rotation_translation(DQuat::from_rotation_y(0.7), dvec3(30.0, -4.0, 9.0));
    for (mesh, length) in pieces {
        let flipped =
            Mesh { faces: mesh.faces.iter().map(|&[a, b, c]| [a, c, b]).collect(), ..mesh.clone() };
        let uncapped = mesh.part(0..mesh.faces.len() - 12);
        for mesh in [mesh.clone().transformed(away), props::joined([mesh, flipped]), uncapped] {
            let run = measure(&Scene::of("Piece", &mesh));
            assert_eq!(
                (values(&run, "lanes"), values(&run, "ports")),
                (vec![1.0], vec![2.0]),
                "{length} m"
            );
            assert_near(values(&run, "lane_length")[0], length, 0.005);
            assert_all_near(&run, "rim_height", RIM_HEIGHT);
            assert_all_near(&run, "rim_width", RIM_WIDTH);
            assert_all_near(&run, "floor_width", FLOOR_WIDTH);
        }
    }
}

#[test]
fn funnels_junctions_bores_dead_ends_and_roofs_are_found() {
    let funnel = values(&measure(&Scene::of("Funnel", &track::funnel())), "floor_width");
    let [one, other] = [funnel[0], funnel[funnel.len() - 1]];
    assert_near(one.min(other), FLOOR_WIDTH, 0.002);
    assert_near(one.max(other), FLOOR_WIDTH + 0.4, 0.002);

    let crossing = measure(&Scene::of("Crossing", &track::crossing()));
    assert_eq!(
        (values(&crossing, "ports"), values(&crossing, "junctions")),
        (vec![4.0], vec![1.0])
    );

    let bored = measure(&Scene::of("Bored", &track::bored()));
    assert_all_near(&bored, "bore_radius", BORE_RADIUS);
    assert_all_near(&bored, "lane_length", 1.0);

    let dead_end = measure(&Scene::of("End", &track::dead_end(false)));
    assert_eq!(values(&dead_end, "ports"), [1.0]);
    assert_all_near(&dead_end, "lane_length", 0.65);

    let helix = measure(&Scene::of("Helix", &track::bend(192, 1.5 * TAU, 1.2)));

    assert_all_near(&helix, "roof_clearance", 0.8 - track::THICKNESS);
}

#[test]
fn a_piece_without_a_lane_says_so() {
    let run = measure(&Scene::of("Block", &props::cube())).says("Block has no lane");
    assert_eq!(values(&run, "lanes"), [0.0]);
}

#[test]
fn a_lane_may_be_built_of_separate_nodes() {
    let mut scene =
        Scene::of("Floor", &props::cuboid(dvec3(1.0, 0.1, 2.0), dvec3(0.0, -0.05, 0.0)));
    for x in [-0.3, 0.3] {
        scene.art("Wall", &props::cuboid(dvec3(0.1, 0.3, 2.0), dvec3(x, 0.05, 0.0)));
    }
    let run = measure(&scene);
    assert_all_near(&run, "floor_width", 0.5);
    assert_all_near(&run, "rim_height", 0.2);
}

#[test]
fn a_dense_bend_gets_few_triangles_and_keeps_its_ports() {
    let art = track::bend(400, FRAC_PI_2, 0.3);
    let cooked = Sandbox::with(&Scene::of("Bend", &art)).cook(TRACK);
    let collider = mesh_of(&cooked);
    assert!(collider.faces.len() < art.faces.len() / 15, "{} triangles", collider.faces.len());
    for port in art.vertices[..8].iter().chain(&art.vertices[art.vertices.len() - 8..]) {
        assert!(collider.vertices.contains(&port.as_vec3().as_dvec3()), "{port} has moved");
    }
    let coarse = track::bend(3, FRAC_PI_2, 0.0);
    let cooked = Sandbox::with(&Scene::of("Bend", &coarse)).cook(TRACK);
    assert!(mesh_of(&cooked).faces.len() <= coarse.faces.len());
}

#[test]
fn smooth_art_rolls_as_well_when_it_is_simplified() {
    let gutter = |bend: f64, hill: f64| {
        props::grid(32, 300, |across, along| {
            let (out, down) = libm::sincos(std::f64::consts::PI * (across - 0.5));
            let (sine, cosine) = libm::sincos(bend * along);
            let (radius, rise) = (3.0 / bend - 0.18 * out, hill * libm::cos(TAU * along));
            dvec3(3.0 / bend - radius * cosine, rise - 0.18 * down - 0.3 * along, radius * sine)
        })
    };
    let hills =
        track::sweep(300, |along| Rib::at(dvec3(0.0, 0.2 * libm::cos(TAU * along), 3.0 * along)));
    for art in [
        hills,
        gutter(0.01, 0.0),
        gutter(3.0, 0.0),
        gutter(2.0, 0.1),
        track::bend(400, 1.5 * TAU, 1.2),
    ] {
        let sandbox = Sandbox::with(&Scene::of("Piece", &art));
        let cooked = sandbox.cook(TRACK);
        assert!(mesh_of(&cooked).faces.len() < art.faces.len() / 2);
        assert!(sandbox.forge("audit out --csv -").row("check", "roll").number("samples") > 3.0);
    }
}

#[test]
fn a_track_needs_a_ball() {
    Sandbox::with(&track::row(&[0.0]))
        .forge("cook model.glb -o out --shape track")
        .exits(2)
        .says("--ball");
}

#[test]
fn the_underside_has_its_own_budget() {
    let moved = |is_moved: fn(DVec3) -> bool, by: f64| {
        let mut collider = track::straight();
        collider.vertices.iter_mut().filter(|v| is_moved(**v)).for_each(|v| v.y -= by);
        Sandbox::with(&with_collider("Piece", &track::straight(), &collider))
            .forge("audit model.glb --ball 0.1 --csv -")
    };
    moved(|v| v.y < 0.0, 0.015).exits(0);
    assert_eq!(moved(|v| v.y < 0.0, 0.03).exits(1).row("check", "floor").text("verdict"), "pass");
    assert_near(
        moved(|v| v.y == 0.0, 0.005).exits(1).row("check", "floor").number("value"),
        -0.005,
        1e-6,
    );
}

#[test]
fn each_hand_made_fault_gets_its_check_and_severity() {
    let expected = [
        ("rim", "high", RIM_HEIGHT),
        ("opening", "critical", BORE_RADIUS),
        ("wall", "high", -0.2),
        ("opening", "critical", BALL),
    ];
    for ((name, art, collider), (check, severity, value)) in
        track::faulty().into_iter().zip(expected)
    {
        let sandbox = Sandbox::with(&with_collider(name, &art, &collider));
        let run = sandbox.forge("audit model.glb --ball 0.1 --csv -").exits(1);
        let row = run.row("check", check);
        assert_eq!((name, row.text("severity")), (name, severity));
        assert_near(row.number("value"), value, 0.02);
        assert_eq!(
            run.row("check", "roll").text("severity") == "critical",
            severity == "critical",
            "{name}"
        );
        Sandbox::with(&Scene::of(name, &art)).cook(TRACK);
    }
}

#[test]
fn a_ridge_kicks_the_ball_and_a_lid_is_a_roof() {
    let audit = |extra: Mesh| {
        let collider = props::joined([track::straight(), extra]);
        let sandbox = Sandbox::with(&with_collider("Piece", &track::straight(), &collider));
        sandbox.forge("audit model.glb --ball 0.1 --csv -").exits(1)
    };
    let ridge = audit(props::cuboid(dvec3(0.3, 0.0036, 0.01), dvec3(0.0, 0.0, 0.5)));
    assert_eq!(ridge.row("check", "floor").text("verdict"), "pass");
    assert_eq!(ridge.row("check", "roll").text("verdict"), "fail");
    let lid = audit(props::cuboid(dvec3(0.5, 0.01, 0.4), dvec3(0.0, 0.18, 0.5)));
    assert_eq!(lid.row("check", "roof").text("severity"), "critical");
}

#[test]
fn a_raised_piece_is_reported_merged_or_not() {
    for merge in ["", " --merge"] {
        let seams = |heights: &[f64], status| {
            let sandbox = Sandbox::with(&track::row(heights));
            sandbox.forge(&format!("cook model.glb -o out {TRACK}{merge}")).exits(0);
            let rows = sandbox.forge("audit out --csv -").exits(status).rows_where("check", "seam");
            assert_eq!(rows.len(), 6);
            rows.iter().map(|row| row.number("value")).fold(0.0, f64::max)
        };
        assert!(seams(&[0.0; 6], 0) < 1e-4);
        assert_near(seams(&[0.0, 0.0, 0.01, 0.0, 0.0, 0.0], 1), 0.01, 1e-5);
    }
}

#[test]
fn merging_takes_out_buried_faces_and_keeps_steps() {
    let side_road = props::cuboid(dvec3(1.0, 0.5, 0.4), dvec3(1.0, 0.25, 0.1));
    let raised = props::cuboid(DVec3::ONE, dvec3(1.0, 0.001, 0.0));
    for (other, step) in
        [(props::cuboid(DVec3::ONE, DVec3::X), 0.0), (side_road, 0.0), (raised, 0.001)]
    {
        let mut scene = Scene::of("Road", &props::cube());
        scene.art("Other", &other);
        let sandbox = Sandbox::with(&scene);
        let cooked = sandbox.cook("--merge");
        let mesh = mesh_of(&cooked);
        assert!(collider_surface(&cooked).nearest(dvec3(0.5, 0.25, 0.1), 0).distance > 0.19);
        let edges: Vec<[u32; 2]> =
            mesh.faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        assert!(edges.iter().all(|&[a, b]| edges.contains(&[b, a])), "not welded: {step}");
        let seam = sandbox.forge("audit out --csv -").rows_where("check", "seam");
        assert_near(seam[0].number("value"), step, 1e-6);
        sandbox.forge("cook out/model.glb -o again --merge").exits(0);
        assert_eq!(sandbox.read("again/model.glb"), sandbox.read("out/model.glb"));
    }
}

#[test]
fn a_ball_falls_through_the_stack_and_leaves_by_its_exit() {
    let mut scene = track::drop_stack();
    let mut extensions =
        scene.implicit_collider(json!({"type": "sphere", "sphere": {"radius": BALL}}));
    extensions["KHR_physics_rigid_bodies"]["motion"] = json!({"mass": 1});
    scene.root(json!({"name": "Ball", "translation": [0.0, 0.7, -1.0], "extensions": extensions}));
    let sandbox = Sandbox::with(&scene);
    sandbox.forge(&format!("cook model.glb -o out {TRACK}")).exits(0);
    let path = sandbox.forge("sim out/model.glb --frames 400 --csv -").exits(0).rows();
    let exit = dvec3(1.0, -0.4 + BALL, 2.0);
    assert!(path.iter().any(|row| row.point().distance(exit) < 0.1));

    let sandbox = Sandbox::with(&track::drop_stack());
    sandbox.cook(TRACK);
    let run = sandbox.forge("audit out --csv -").says("fit 4, opening 4, roll 4, seam 4, track 4");
    assert!(run.row("check", "roof").text("context").contains("least clearance 400 mm"));
}

#[test]
fn a_fast_ball_stays_in_a_thin_tube_and_the_audit_warns_of_plain_engines() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    sandbox.cook("--shape track --ball 4cm");
    let roll = sandbox.forge("audit out --speed 60 --csv -").exits(0).row("check", "roll");
    assert!(
        roll.text("context").contains("tunnels above 2.40 m/s, and a contact margin of 1.00 m")
    );
}
