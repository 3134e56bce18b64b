//! Godot 4, through the editor's importer and at run time, with Jolt and with Godot Physics.

mod cases;
mod harness;
mod walks;

use forge_asset::physics::DENSITY;
use forge_fixtures::engines::{PLANK_SIZE, plank_tilt};
use forge_fixtures::levels::{GOING, RISE, STAIRS_X, STEPS};
use glam::{DMat3, DVec3, dvec3};

use crate::support::assert_near;
use cases::VISITOR_SIZE;
use harness::{Outcome, check};

/// In metres: the default tolerance of a unit cube, 4.3 mm, and a millimetre for Jolt's hulls.
const SURFACE_ERROR: f64 = 0.0055;
/// In metres. Jolt lets a body at rest sink by its penetration slop, 2 cm.
const REST_ERROR: f64 = 0.02 + SURFACE_ERROR;
/// In metres. A rider slides v² / 2μg, 5 cm, when a platform starts at 1 m/s, and again when it stops.
const RIDER_ERROR: f64 = 0.1;

#[track_caller]
fn assert_bodies(outcome: &Outcome, expected: &[&str]) {
    let classes: Vec<&str> = outcome.bodies.iter().map(|body| body.class.as_str()).collect();
    assert_eq!(classes, expected);
}

#[track_caller]
fn assert_heights(outcome: &Outcome, expected: &[Option<f64>]) {
    assert_eq!(outcome.heights.len(), expected.len());
    for (height, expected) in outcome.heights.iter().zip(expected) {
        match (height, expected) {
            (Some(height), Some(expected)) => assert_near(*height, *expected, SURFACE_ERROR),
            _ => assert_eq!(height, expected),
        }
    }
}

#[track_caller]
fn assert_point(point: DVec3, expected: DVec3, within: f64) {
    assert!(point.distance(expected) <= within, "{point} is not within {within} of {expected}");
}

fn assert_solid_unit_cube(outcome: &Outcome) {
    assert_near(outcome.art_before.area, 6.0, 0.01);
    assert_eq!(outcome.art_before.materials, ["Wood"]);
    assert_eq!(outcome.shapes.len(), 1);
    assert_heights(outcome, &[Some(0.5)]);
}

/// It is one body with the mass of `volume`, which has kept its size and lies on its art.
fn check_dropped_prop(case: &str, size: DVec3, volume: f64) {
    check(case, |outcome| {
        assert_bodies(outcome, &["RigidBody3D"]);
        assert_point(outcome.art_before.size(), size, 0.002);
        assert_near(outcome.art_after.area / outcome.art_before.area, 1.0, 0.001);
        assert_point(outcome.art_after.size(), size, 0.05);
        assert_near(outcome.art_after.min[1], outcome.floor.unwrap(), REST_ERROR);
        assert_near(outcome.bodies[0].mass.unwrap() / (DENSITY * volume), 1.0, 0.01);
    });
}

/// The art ends with its least corner at `corner`, and the soundings find the shapes there too.
fn assert_arrived(outcome: &Outcome, corner: DVec3, heights: &[Option<f64>]) {
    assert_point(outcome.art_after.min.into(), corner, 0.002);
    assert_heights(outcome, heights);
}

/// One animatable body has brought its rider to stand on this point.
fn assert_carried_to(outcome: &Outcome, point: DVec3) {
    assert_bodies(outcome, &["AnimatableBody3D"]);
    assert_point(outcome.visitors[0].into(), point + DVec3::Y * VISITOR_SIZE / 2.0, RIDER_ERROR);
}

#[test]
fn no_error_is_printed() {
    assert!(harness::errors().is_empty(), "{:#?}", harness::errors());
}

#[test]
fn static_art_is_drawn_and_solid() {
    check("crate", |outcome| {
        assert_solid_unit_cube(outcome);
        assert_bodies(outcome, &["StaticBody3D"]);
    });
}

#[test]
fn skinned_art_keeps_its_skin() {
    check("skinned", |outcome| {
        assert_solid_unit_cube(outcome);
        assert_eq!(outcome.art_before.skins, 1);
    });
}

#[test]
fn morphed_art_keeps_its_target_and_the_animation_of_its_weight() {
    check("morphed", |outcome| {
        assert_near(outcome.art_before.area, 6.0, 0.01);
        assert_eq!(outcome.shapes.len(), 1);
        assert_eq!(outcome.art_before.morph_weights, [0.0]);
        assert_near(outcome.art_after.morph_weights[0], 1.0, 0.001);
    });
}

#[test]
fn a_can_and_a_pill_have_their_radius_and_length() {
    let round = [("can", "CylinderShape3D", 0.03, 0.12), ("pill", "CapsuleShape3D", 0.1, 0.8)];
    for (case, class, radius, length) in round {
        check(case, |outcome| {
            let [shape] = &outcome.shapes[..] else { panic!("not one shape") };
            assert_eq!(shape.class, class);
            assert_near(shape.radius.unwrap(), radius, 0.01 * radius);
            assert_near(shape.height.unwrap(), length, 0.01 * length);
        });
    }
}

#[test]
fn a_dynamic_crate_rests_on_its_art() {
    check_dropped_prop("dynamic_crate", DVec3::ONE, 1.0);
}

#[test]
fn nested_meshes_are_one_body() {
    check_dropped_prop("nested", dvec3(1.0, 1.2, 1.0), 1.2);
}

#[test]
fn sibling_meshes_are_one_body() {
    check_dropped_prop("siblings", dvec3(1.0, 1.2, 1.0), 1.2);
}

#[test]
fn a_prop_in_centimetres_keeps_its_size() {
    check_dropped_prop("centimetres", DVec3::ONE, 1.0);
}

#[test]
fn an_unevenly_scaled_prop_keeps_its_size() {
    check_dropped_prop("uneven", dvec3(1.0, 0.75, 2.0), 0.75);
}

#[test]
fn a_mirrored_prop_stays_mirrored() {
    check_dropped_prop("mirrored", dvec3(2.0, 1.0, 1.0), 1.0);
    check("mirrored", |outcome| assert_near(outcome.art_after.min[0], -2.0, 0.05));
}

#[test]
fn a_tilted_plank_has_its_arts_axes_and_its_moments_about_them() {
    let mass = DENSITY * PLANK_SIZE.element_product();
    let moments = mass / 12.0 * (PLANK_SIZE.length_squared() - PLANK_SIZE * PLANK_SIZE);
    let expected = plank_tilt() * DMat3::from_diagonal(moments) * plank_tilt().transpose();
    check("plank", |outcome| {
        assert_bodies(outcome, &["RigidBody3D"]);
        assert_near(outcome.bodies[0].mass.unwrap(), mass, 0.01 * mass);
        let tensor = DMat3::from_cols_array_2d(&outcome.bodies[0].inertia.unwrap());
        let within = 0.01 * moments.max_element();
        let expected = DMat3::from_diagonal(expected.diagonal());
        assert_point(outcome.bodies[0].up.into(), DVec3::Y, 1e-5);
        assert!(tensor.abs_diff_eq(expected, within), "{tensor} is not {expected}");
    });
}

#[test]
fn a_sheet_that_is_drawn_from_both_sides_stops_a_ball_from_both() {
    for case in ["double_sided", "doubled"] {
        check(case, |outcome| {
            assert!(outcome.visitors[0][1] > 0.0, "the ball from above went through");
            assert!(outcome.visitors[1][1] < 0.0, "the ball from below went through");
        });
    }
}

#[test]
fn a_sheet_and_its_mirror_image_both_stop_a_ball() {
    check("mirrored_dishes", |outcome| {
        assert!(outcome.visitors[0][1] > 0.0, "the ball went through the sheet");
        assert!(outcome.visitors[1][1] > 0.0, "the ball went through its mirror image");
    });
}

#[test]
fn a_door_swings_its_shape_and_carries_a_box() {
    check("door", |outcome| {
        assert_arrived(outcome, dvec3(-0.15, 0.0, -1.0), &[Some(2.0), None]);
        assert_carried_to(outcome, dvec3(0.0, 2.0, -0.6));
    });
}

#[test]
fn a_lift_raises_its_shape_and_carries_a_box() {
    check("lift", |outcome| {
        assert_arrived(outcome, dvec3(-1.0, 0.8, -0.5), &[Some(1.0)]);
        assert_carried_to(outcome, DVec3::Y);
    });
}

#[test]
fn the_child_of_an_animated_node_moves_its_shape_and_carries_a_box() {
    check("carried", |outcome| {
        assert_arrived(outcome, dvec3(1.0, -0.2, -0.5), &[Some(0.0), None]);
        assert_carried_to(outcome, 2.0 * DVec3::X);
    });
}

#[test]
fn a_shape_follows_a_node_that_both_moves_and_turns() {
    check("turning_lift", |outcome| {
        assert_arrived(outcome, dvec3(-0.5, 0.8, -1.0), &[Some(1.0), None]);
        assert_bodies(outcome, &["CharacterBody3D"]);
    });
}

#[test]
fn a_shape_follows_nested_animations() {
    check("lift_on_carriage", |outcome| {
        assert_arrived(outcome, dvec3(1.0, 0.8, -0.5), &[Some(1.0), None]);
        assert_bodies(outcome, &["CharacterBody3D"]);
    });
}

#[test]
fn a_kinematic_body_is_animatable() {
    check("kinematic", |outcome| {
        assert_solid_unit_cube(outcome);
        assert_bodies(outcome, &["AnimatableBody3D"]);
    });
}

#[test]
fn a_name_that_reads_as_a_suffix_gets_no_second_shape() {
    check("column", assert_solid_unit_cube);
}

#[test]
fn the_rigid_suffix_makes_one_dynamic_body() {
    check_dropped_prop("rigid_by_name", DVec3::ONE, 1.0);
}

#[test]
fn the_godot_target_makes_static_art_solid() {
    check("suffixed", |outcome| {
        assert_solid_unit_cube(outcome);
        assert_bodies(outcome, &["StaticBody3D"]);
    });
}

#[test]
fn the_godot_target_keeps_a_prop_dynamic() {
    check_dropped_prop("suffixed_dynamic", dvec3(1.0, 1.2, 1.0), 1.2);
}

#[test]
fn the_godot_target_makes_a_quantized_mesh_readable() {
    check("quantized", assert_solid_unit_cube);
}

#[test]
fn the_godot_target_shows_every_gpu_instance() {
    check("instanced", |outcome| {
        assert_near(outcome.art_before.area, 18.0, 0.03);
        assert_heights(outcome, &[Some(0.5), Some(0.5), Some(0.5), None]);
    });
}

#[test]
fn a_character_walks_across_tiles_through_a_door_and_up_a_ramp() {
    const STRIDE: f64 = 2.5 / 60.0;
    for case in ["hallway", "hallway_convex", "hallway_merged"] {
        check(case, |outcome| {
            let on_tiles =
                outcome.trail.windows(2).filter(|pair| pair[1][0] < STAIRS_X - 2.0 * GOING);
            on_tiles.for_each(|pair| assert_near(pair[1][0] - pair[0][0], STRIDE, 0.05 * STRIDE));
            let [x, y, z] = *outcome.trail.last().unwrap();
            assert!(x > STAIRS_X + GOING * f64::from(STEPS), "it ended at x = {x}");
            assert_near(y, RISE * f64::from(STEPS), SURFACE_ERROR);
            assert_near(z, 0.0, 0.05);
        });
    }
}

#[test]
fn without_a_ramp_the_character_stops_at_the_first_step() {
    check("hallway_steps", |outcome| {
        assert_near(outcome.trail.last().unwrap()[0], STAIRS_X - 0.3, 0.05)
    });
}

#[test]
fn a_trigger_is_an_area_that_stops_nothing() {
    check("pond", |outcome| {
        assert_bodies(outcome, &["Area3D"]);
        assert_eq!(outcome.shapes.len(), 1);
        assert!(outcome.visitors[0][1] < -1.0, "the ball was stopped");
    });
}

#[test]
fn a_character_that_carries_hitboxes_stands_still_and_a_ray_hits_each() {
    for case in ["hitboxes", "godot_hitboxes"] {
        check(case, |outcome| {
            assert_point(outcome.carrier.unwrap().into(), DVec3::ZERO, 0.01);
            assert_eq!(outcome.areas_hit, 16);
        });
    }
}

#[test]
fn an_authored_hull_falls_with_its_prop() {
    check_dropped_prop("authored_hull", DVec3::ONE, 1.0);
}
