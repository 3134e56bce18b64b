//! `--ball` as a promise: where the ball passes the art, it passes the collider.

use forge_fixtures::{Scene, props, solids};
use glam::{DAffine3, DVec3, dvec3};

use crate::support::{Sandbox, clearance, collider_surface};

/// The widest ball that goes straight through the cooked scene, near the line from one point to the other.
fn cooked_clearance(scene: &Scene, flags: &str, [from, to]: [DVec3; 2]) -> f64 {
    clearance(&collider_surface(&Sandbox::with(scene).cook(flags)), from, to)
}

#[test]
fn a_bore_stays_open_at_a_tolerance_that_could_close_it() {
    let turn = DAffine3::from_axis_angle(dvec3(0.6, 0.0, 0.8), 0.7);
    let axis = [-0.2, 0.6].map(|y| turn.transform_point3(DVec3::Y * y));
    let scene = Scene::of("Tube", &props::tube().transformed(turn));
    for shape in ["mesh", "convex", "primitive", "auto"] {
        let flags = format!("--shape {shape} --tolerance 12% --ball 0.055");
        assert!(cooked_clearance(&scene, &flags, axis) >= 0.0545, "{shape}");
    }
    let sandbox = Sandbox::with(&scene);
    sandbox.forge("cook model.glb -o out --shape convex --tolerance 12%").exits(0);
    assert!(clearance(&collider_surface(&sandbox.asset("out/model.glb")), axis[0], axis[1]) < 0.05);
}

#[test]
fn a_hole_in_a_thin_plate_stays_open() {
    let scene = Scene::of("Plate", &props::plate());
    for shape in ["mesh", "convex", "primitive"] {
        let flags = format!("--shape {shape} --tolerance 10% --ball 0.045");
        let through = [dvec3(0.25, -0.3, 0.0), dvec3(0.25, 0.3, 0.0)];
        assert!(cooked_clearance(&scene, &flags, through) >= 0.0445, "{shape}");
    }
}

#[test]
fn a_gap_between_two_pieces_stays_open() {
    // Two brackets, whose hollows face each other and together make a square of 0.2 m.
    let mut scene = Scene::default();
    for (name, side) in [("Left", -1.0), ("Right", 1.0)] {
        let lines: [&[f64]; 3] = [&[0.0, 0.1, 0.3], &[-0.3, -0.1, 0.1, 0.3], &[-0.2, 0.2]];
        let bracket = props::lattice(lines, |p| p.x > 0.1 || p.y.abs() > 0.1);
        scene.art(name, &bracket.transformed(DAffine3::from_scale(dvec3(side, 1.0, 1.0))));
    }
    let through = [DVec3::Z * -0.5, DVec3::Z * 0.5];
    assert!(
        cooked_clearance(&scene, "--shape convex --tolerance 0.15 --ball 0.09", through) >= 0.089
    );
    assert!(cooked_clearance(&scene, "--shape convex --tolerance 0.15", through) < 0.01);
}

#[test]
fn a_passage_stays_open_round_a_corner() {
    let lines: [&[f64]; 3] =
        [&[-1.0, -0.1, 0.1, 0.4], &[-0.4, -0.1, 0.1, 0.4], &[-1.0, -0.1, 0.1, 0.4]];
    let is_duct = |p: DVec3| p.y.abs() < 0.1 && p.x.max(p.z).abs() < 0.1;
    let scene = Scene::of("Duct", &props::lattice(lines, |p| !is_duct(p)));
    let cooked = Sandbox::with(&scene).cook("--shape convex --tolerance 0.3 --ball 0.09");
    for mouth in [DVec3::NEG_X, DVec3::NEG_Z] {
        assert!(clearance(&collider_surface(&cooked), mouth * 1.3, DVec3::ZERO) >= 0.085);
    }
}

#[test]
fn a_cap_that_would_close_a_passage_fails_the_cook() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    sandbox
        .forge("cook model.glb -o out --shape convex --tolerance 20% --ball 0.055 --max-hulls 1")
        .exits(1)
        .says("keep out of the ball's way");
    let surface = collider_surface(&sandbox.asset("out/model.glb"));
    assert!(clearance(&surface, DVec3::NEG_Y, DVec3::Y) >= 0.055);
}

#[test]
fn the_audit_catches_a_stopped_ball_within_the_budget() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    sandbox.cook("--shape convex --body dynamic --tolerance 4%");
    sandbox.forge("audit out --tolerance 5%").exits(0);
    let run = sandbox.forge("audit out --tolerance 5% --ball 0.058 --csv -").exits(1);
    assert!(run.row("check", "opening").text("context").contains("no longer passes"));
}

#[test]
fn the_ball_that_a_file_names_does_not_lift_the_opening_check() {
    let sandbox = Sandbox::with(&Scene::of("Plate", &props::plate()));
    sandbox.cook("--shape convex --ball 2");
    let run = sandbox.forge("audit out --tolerance 0.005 --csv -").exits(1);
    assert_eq!(run.row("check", "opening").text("verdict"), "fail");
}

#[test]
fn a_room_of_sheets_takes_a_hull_for_each_wall() {
    let room = solids::inverted(solids::block(dvec3(-3.0, 0.0, -2.0), dvec3(3.0, 3.0, 2.0)));
    let turned = room.transformed(DAffine3::from_rotation_y(0.4));
    assert_eq!(
        Sandbox::with(&Scene::of("Room", &turned)).cook("--shape convex").colliders.len(),
        6
    );
}
