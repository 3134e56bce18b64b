//! `--walker`: what a cook keeps for a character, and the `walk` check.

use forge_fixtures::levels::{self, GOING, RISE, STEPS};
use forge_fixtures::solids::block;
use forge_fixtures::{Scene, props};
use forge_geometry::Mesh;
use glam::{DAffine3, DQuat, DVec3, dvec3};

use crate::support::{Row, Sandbox, assert_near, collider_surface};

const WALKER: &str = "--walker 0.3x1.7";
/// In metres: a thousandth of the walker's radius.
const EXACT: f64 = 0.0003;

/// The `walk` rows that do not pass. There must be some rows.
fn faults(scene: &Scene, flags: &str) -> Vec<Row> {
    let run =
        Sandbox::with(scene).forge(format!("audit model.glb --csv - {WALKER} {flags}").trim());
    let mut rows = run.rows_where("check", "walk");
    assert!(!rows.is_empty(), "{}", run.stderr);
    rows.retain(|row| row.text("verdict") != "pass");
    rows
}

#[track_caller]
fn the_fault(scene: &Scene, context: &str) -> Row {
    let mut rows = faults(scene, "");
    assert!(rows.len() == 1 && rows[0].text("context").contains(context), "{rows:#?}");
    rows.remove(0)
}

fn on_floor(name: &str, art: &Mesh, collider: &Mesh) -> Scene {
    let floor = levels::slab([-3.0, 3.0], 0.0);
    let mut scene = Scene::default();
    scene.authored("Floor", &floor, &floor);
    scene.authored(name, art, collider);
    scene
}

/// The height of the cooked colliders at each point's x and z.
fn heights(scene: &Scene, flags: &str, points: &[DVec3]) -> Vec<f64> {
    let surface = collider_surface(&Sandbox::with(scene).cook(&format!("{WALKER} {flags}")));
    let height =
        |point: &DVec3| surface.cast(point.with_y(9.0), DVec3::NEG_Y, 20.0).unwrap().point.y;
    points.iter().map(height).collect()
}

#[test]
fn a_door_that_is_sealed_narrowed_or_lowered_stops_the_walker() {
    let door = levels::doorway(0.9, 2.0);
    let sealed = block(dvec3(-0.1, 0.0, -2.0), dvec3(0.1, 3.0, 2.0));
    for collider in [sealed, levels::doorway(0.55, 2.0), levels::doorway(0.9, 1.6)] {
        let row = the_fault(&on_floor("Wall", &door, &collider), "is stopped");
        assert_eq!([row.text("subject"), row.text("severity")], ["Wall", "critical"]);
        assert!(row.point().x.abs() <= 0.11 && row.point().z.abs() <= 0.46, "{row:?}");
    }
    let row = the_fault(&on_floor("Wall", &door, &levels::doorway(0.5, 2.0)), "is stopped");
    assert_near(row.number("value"), 0.2, 0.005);
}

#[test]
fn a_door_that_it_still_fits_or_never_did_is_no_fault() {
    let sealed = block(dvec3(-0.1, 0.0, -2.0), dvec3(0.1, 3.0, 2.0));
    let narrowed = on_floor("Wall", &levels::doorway(0.9, 2.0), &levels::doorway(0.65, 1.8));
    for scene in [narrowed, on_floor("Wall", &levels::doorway(0.5, 2.0), &sealed)] {
        assert!(faults(&scene, "").is_empty());
    }
}

#[test]
fn the_walker_falls_through_a_hole_and_not_through_a_crack() {
    let with_gap = |width: f64| {
        let halves = [[-3.0, 0.0], [width, 3.0]].map(|span| levels::slab(span, 0.0));
        let mut scene = Scene::default();
        scene.authored("Floor", &levels::slab([-3.0, 3.0], 0.0), &props::joined(halves));
        scene
    };
    let row = the_fault(&with_gap(1.0), "falls through");
    assert!((0.0..1.0).contains(&row.point().x), "{row:?}");
    assert!(faults(&with_gap(0.05), "").is_empty());
}

#[test]
fn a_tile_whose_collider_stands_proud_is_a_step_of_that_height() {
    let mut scene = Scene::default();
    let [near, far] = [[-3.0, 0.0], [0.0, 3.0]];
    scene.authored("Near", &levels::slab(near, 0.0), &levels::slab(near, 0.0));
    scene.authored("Far", &levels::slab(far, 0.0), &levels::slab(far, 0.04));
    let row = the_fault(&scene, "a step");
    assert_eq!(row.text("subject"), "Far");
    assert_near(row.number("value"), 0.04, 0.001);
    assert_near(row.point().x, 0.0, 0.001);
}

#[test]
fn the_rim_of_a_thin_hull_is_no_step_where_a_thick_one_is() {
    let with_hull = |thickness: f64| {
        let sheet = props::grid(1, 1, |u, v| dvec3(0.0, 0.2 * u, 2.0 * v - 1.0));
        let mut scene = Scene::default();
        scene.authored("Floor", &levels::slab([-3.0, 3.0], 0.0), &levels::slab([-3.0, 3.0], 0.0));
        scene.art("Kerb", &sheet);
        scene.art("UCX_Kerb_00", &block(dvec3(0.0, 0.0, -1.0), dvec3(thickness, 0.2, 1.0)));
        scene
    };
    assert!(faults(&with_hull(0.003), "").is_empty());
    assert_near(the_fault(&with_hull(0.1), "a step").number("value"), 0.2, 0.001);
}

#[test]
fn steps_under_a_cooked_ramp_are_no_side_that_godot_leaves_open() {
    let mut scene = Scene::of("Floor", &levels::slab([-3.0, 6.0], 0.0));
    let step = |at: f64| {
        block(dvec3(0.28 * at, 0.0, 0.0), dvec3(0.28 * (at + 1.0), 0.18 * (at + 1.0), 1.0))
    };
    scene.art("Stairs", &props::joined((0..6).map(|it| step(f64::from(it)))));
    scene.art("Wall", &block(dvec3(-3.0, 0.0, 1.0), dvec3(6.0, 2.5, 1.2)));
    let sandbox = Sandbox::with(&scene);
    sandbox.cook(&format!("{WALKER} --stairs ramp"));
    sandbox.forge("audit out --target godot").exits(0);
}

#[test]
fn steps_and_an_authored_ramp_over_them_both_pass() {
    for collider in [levels::flight(), levels::ramp_over_flight()] {
        let mut scene = levels::stairwell();
        scene.authored("Stairs", &levels::flight(), &collider);
        Sandbox::with(&scene).forge(&format!("audit model.glb {WALKER}")).exits(0);
    }
}

#[test]
fn a_cook_keeps_an_authored_ramp_and_its_audit_needs_no_flag() {
    let mut scene = Scene::of("Floor", &levels::slab([-3.0, 3.0], 0.0));
    scene.authored("Stairs", &levels::flight(), &levels::ramp_over_flight());
    assert_eq!(Sandbox::with(&scene).cook(WALKER).colliders.len(), 2);
}

#[test]
fn a_sofa_is_no_flight() {
    let seat = block(DVec3::ZERO, dvec3(0.6, 0.23, 1.0));
    let back = block(dvec3(0.32, 0.23, 0.0), dvec3(0.6, 0.46, 1.0));
    let sofa = Scene::of("Sofa", &props::joined([seat, back]));
    assert_near(heights(&sofa, "--stairs ramp", &[dvec3(0.25, 0.0, 0.5)])[0], 0.23, EXACT);
}

#[test]
fn a_box_over_stairs_stops_the_walker_and_so_does_a_ramp_that_is_too_steep() {
    let size = dvec3(GOING, RISE, 0.0) * f64::from(STEPS);
    let side = DVec3::Z * levels::HALF_WIDTH;
    for (collider, flags) in
        [(block(-side, size + side), ""), (levels::ramp_over_flight(), "--max-slope 20")]
    {
        let mut scene = levels::stairwell();
        scene.authored("Stairs", &levels::flight(), &collider);
        let rows = faults(&scene, flags);
        assert!(
            rows.iter().any(|row| row.text("context").contains("is stopped")),
            "{flags}: {rows:#?}"
        );
    }
}

#[test]
fn a_level_without_colliders_is_not_evaluable() {
    let rows = faults(&levels::hallway(), "");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.text("verdict"))), ["not-evaluable"]);
}

#[test]
fn floors_stay_exact_and_doors_open_at_any_tolerance() {
    let scene = levels::hallway();
    let art = Sandbox::with(&scene).oracle("model.glb").art();
    for flags in ["", "--shape convex", "--shape mesh", "--merge"] {
        let sandbox = Sandbox::with(&scene);
        let colliders = sandbox
            .cook_for_oracle(format!("{WALKER} --tolerance 20cm {flags}").trim())
            .colliders();
        let [from, to] = [-1.0, 1.0].map(|x| dvec3(levels::DOOR_X + x, 1.0, 0.0));
        assert!(colliders.clearance(from, to) >= 0.3, "{flags}");
        for step in 0..300 {
            let over_tiles = dvec3(0.01 * f64::from(step), 0.05, 0.2);
            assert_near(colliders.distance(over_tiles), art.distance(over_tiles), 2.0 * EXACT);
        }
    }
}

#[test]
fn a_flight_in_any_direction_becomes_a_slope() {
    let tread = |step: u32| {
        let corner = dvec3(GOING, RISE, 0.0) * f64::from(step);
        block(corner.with_z(-0.6), (corner + dvec3(GOING, RISE, 0.0)).with_z(0.6))
    };
    for (angle, flags) in [(0.0, ""), (2.0, ""), (4.0, "--shape convex"), (5.5, "--merge")] {
        let turn = DAffine3::from_rotation_translation(
            DQuat::from_rotation_y(angle),
            dvec3(3.0, 1.0, -2.0),
        );
        let whole = Scene::of("Stairs", &levels::flight().transformed(turn));
        let mut loose = Scene::default();
        for step in 0..STEPS {
            loose.art(&format!("Step{step}"), &tread(step).transformed(turn));
        }
        let on_slope =
            |goings: f64| turn.transform_point3(dvec3(GOING * goings, RISE * (goings + 1.0), 0.1));
        let points = [-0.5, 0.3, 2.5, 6.9].map(on_slope);
        for scene in [whole, loose] {
            let found = heights(&scene, format!("--stairs ramp {flags}").trim(), &points);
            found
                .iter()
                .zip(points)
                .for_each(|(height, point)| assert_near(*height, point.y, 2.0 * EXACT));
        }
    }
}

#[test]
fn a_winding_stair_becomes_a_slope() {
    let at =
        |steps: f64| DQuat::from_rotation_y(std::f64::consts::TAU / 16.0 * steps) * DVec3::X * 1.1;
    let points = Vec::from_iter((0..70).map(|tenths| at(0.1 * f64::from(tenths) + 0.05)));
    let found = heights(&Scene::of("Spiral", &levels::spiral()), "--stairs ramp", &points);
    let highest_step = found.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    assert!(highest_step < RISE / 4.0, "{found:?}");
}

#[test]
fn stairs_keep_their_steps_unless_a_ramp_is_asked_for_and_can_be_climbed() {
    let scene = Scene::of("Stairs", &levels::flight());
    for flags in ["--stairs steps", "--stairs ramp --max-slope 20"] {
        assert_near(heights(&scene, flags, &[DVec3::X * 2.5 * GOING])[0], 3.0 * RISE, EXACT);
    }
    let cook = format!("cook model.glb -o out {WALKER} --stairs ramp --max-slope 20");
    Sandbox::with(&scene).forge(&cook).exits(0).says("raise max_slope");
}

#[test]
fn a_walker_that_is_badly_written_is_explained() {
    let sandbox = Sandbox::with(&levels::hallway());
    sandbox.forge("cook model.glb -o out --walker 1.7x0.3").exits(2).says("radius first");
    sandbox.forge("cook model.glb -o out --walker 0.3").exits(2).says("such as 0.3x1.7");
    sandbox.forge("cook model.glb -o out --stairs ramp").exits(2).says("walker");
}
