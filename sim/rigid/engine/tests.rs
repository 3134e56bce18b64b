//! Scenes that must hold. They run once in each precision.

use std::sync::Arc;

use forge_asset::Shape;
use forge_asset::physics::Material;
use forge_fixtures::physics::jittered_stack;
use forge_fixtures::props::grid;
use forge_geometry::{Primitive, Surface};
use glam::{DAffine3, DQuat, DVec3, dvec3};

use super::math::Real;
use super::tick::Engine;
use crate::rigid::{GRAVITY, Scene, Settings, State, World};

const SLOP: f64 = 0.005;
const CUBE: Primitive = Primitive::Box { size: DVec3::ONE };
const BALL: Primitive = Primitive::Sphere { radius: 0.5 };

fn settings() -> Settings {
    Settings { damping: 0.05, may_sleep: false, ..Settings::default() }
}

fn undamped() -> Settings {
    Settings { damping: 0.0, ..settings() }
}

fn noise(coordinate: f64) -> f64 {
    16.0 * f64::from(Real::EPSILON) * coordinate.max(1.0)
}

fn add_box(scene: &mut Scene, size: DVec3, at: DVec3, material: Material) {
    scene.add_collider(
        Scene::GROUND,
        &Shape::Primitive(Primitive::Box { size }),
        DAffine3::from_translation(at),
        material,
        None,
    );
}

/// Its top is at `y`.
fn floor(y: f64) -> Scene {
    let mut scene = Scene::default();
    add_box(&mut scene, dvec3(200.0, 1.0, 200.0), DVec3::Y * (y - 0.5), Material::PLAIN);
    scene
}

fn fine_floor() -> Scene {
    let mut scene = Scene::default();
    let mesh = grid(1700, 10, |u, v| dvec3(170.0 * u - 5.0, 0.0, 2.0 * v - 1.0));
    scene.add_surface(Arc::new(Surface::new(mesh.triangles())));
    scene
}

fn at(y: f64) -> State {
    State { position: DVec3::Y * y, ..State::default() }
}

fn with(mut scene: Scene, shape: Primitive, start: State) -> Scene {
    scene.add_solid(shape, 1.0, start, Material::PLAIN);
    scene
}

fn stack(base: f64, cubes: &[(u32, f64)]) -> Scene {
    let mut scene = floor(base);
    for &(level, mass) in cubes {
        scene.add_solid(CUBE, mass, at(base + 0.5 + f64::from(level)), Material::PLAIN);
    }
    scene
}

fn run(scene: &Scene, settings: Settings, ticks: u32) -> Engine<'_> {
    let mut engine = Engine::new(scene, settings);
    (0..ticks).for_each(|_| engine.step().unwrap());
    engine
}

fn sink(engine: &Engine, scene: &Scene, body: usize) -> f64 {
    scene.bodies[body].start.position.y - engine.state(body).position.y
}

#[test]
fn a_dropped_box_rests_within_the_slop() {
    let scene = with(floor(0.0), CUBE, at(1.5));
    for is_speculative in [true, false] {
        let engine = run(&scene, Settings { is_speculative, ..settings() }, 300);
        let depth = 0.5 - engine.state(1).position.y;
        assert!((-1e-4..=SLOP + noise(1.0)).contains(&depth), "{depth}");
        assert_eq!(engine.stats().position_corrections > 0, !is_speculative);
    }
}

#[test]
fn without_the_position_pass_a_box_keeps_its_impact_depth() {
    let scene = with(floor(0.0), CUBE, at(1.5));
    let off = Settings { is_speculative: false, position_iterations: 0, ..settings() };
    let [early, late] = [40, 300].map(|ticks| 0.5 - run(&scene, off, ticks).state(1).position.y);
    assert!(early > 0.01 && (late - early).abs() < 0.001, "{early} {late}");
}

#[test]
fn five_flush_cubes_stand_and_replay_in_any_order() {
    let scene = stack(0.0, &[0, 1, 2, 3, 4].map(|level| (level, 1.0)));
    let engine = run(&scene, settings(), 1800);
    let again = run(&scene, settings(), 1800);
    let reversed = stack(0.0, &[4, 3, 2, 1, 0].map(|level| (level, 1.0)));
    let reversed = run(&reversed, settings(), 1800);
    assert_eq!(engine.stats().contact_points, 20);
    for body in 1..=5 {
        assert!(
            sink(&engine, &scene, body).abs() <= body as f64 * SLOP
                && engine.state(body).linear.length() < 0.001
        );
        assert_eq!(engine.state(body), again.state(body));
        assert!((engine.state(body).position.y - reversed.state(6 - body).position.y).abs() < 1e-4);
    }
}

#[test]
fn a_heavy_cube_and_a_stack_far_from_the_origin_hardly_sink() {
    for (base, cubes) in
        [(0.0, &[(0, 1.0), (1, 10.0)][..]), (5000.0, &[(0, 1.0), (1, 1.0), (2, 1.0)])]
    {
        let scene = stack(base, cubes);
        let engine = run(&scene, settings(), 600);
        assert_eq!(engine.stats().contact_points, 4 * cubes.len());
        (1..=cubes.len()).for_each(|body| {
            assert!(sink(&engine, &scene, body).abs() <= (body + 1) as f64 * SLOP + noise(base))
        });
    }
}

#[test]
fn a_tilted_plank_comes_to_lie_flat() {
    let start = State { rotation: DQuat::from_rotation_z(0.15), ..at(1.0) };
    let scene = with(floor(0.0), Primitive::Box { size: dvec3(4.0, 0.2, 0.5) }, start);
    let [early, late] = [300, 600].map(|ticks| run(&scene, settings(), ticks).state(1));
    assert!(
        (late.rotation * DVec3::Y).y > 0.99999
            && (late.position.y - 0.1).abs() <= SLOP + noise(1.0)
    );
    assert!(early.position.distance(late.position) < 0.001);
}

#[test]
fn a_lying_capsule_has_two_points() {
    let capsule = Primitive::Capsule { height: 1.0, radius_bottom: 0.25, radius_top: 0.25 };
    let start = State { rotation: DQuat::from_rotation_z(std::f64::consts::FRAC_PI_2), ..at(0.4) };
    let mut scene = with(Scene::default(), capsule, start);
    add_box(&mut scene, dvec3(20.0, 1.0, 20.0), DVec3::Y * -0.5, Material::PLAIN);
    let engine = run(&scene, settings(), 300);
    assert_eq!(engine.stats().contact_points, 2);
    assert!((engine.state(1).position.y - 0.25).abs() <= SLOP);
}

#[test]
fn jittered_stacks_stand_still() {
    let mixed = [1.0, 50.0, 0.2, 8.0, 300.0, 1.0, 20.0];
    for (masses, seed) in [&[1.0; 20][..], &[1.0, 1000.0], &mixed]
        .into_iter()
        .flat_map(|m| (0..4).map(move |seed| (m, seed)))
    {
        let mut scene = floor(0.0);
        for (&mass, (position, rotation)) in masses.iter().zip(jittered_stack(seed)) {
            scene.add_solid(
                CUBE,
                mass,
                State { position, rotation, ..State::default() },
                Material::PLAIN,
            );
        }
        let engine = run(&scene, undamped(), 1800);
        let moved =
            engine.state(masses.len()).position.distance(scene.bodies[masses.len()].start.position);
        assert!(moved <= 1e-4, "{moved} m, seed {seed}, {masses:?}, {:?}", engine.stats());
        assert!(engine.stats().direct_steps > 0);
    }
}

#[test]
fn nothing_trips_on_the_inner_edges_of_a_floor() {
    let mut tiles = Scene::default();
    (-2..40)
        .for_each(|x| add_box(&mut tiles, DVec3::ONE, dvec3(x.into(), -0.5, 0.0), Material::PLAIN));
    let rolling = State { linear: DVec3::X * 5.0, angular: DVec3::Z * -10.0, ..at(0.5) };
    let sliding = State { linear: DVec3::X * 8.0, ..at(0.5) };
    for (floor, shape, start, ticks) in [
        (fine_floor(), BALL, rolling, 1800),
        (tiles.clone(), BALL, rolling, 400),
        (fine_floor(), CUBE, sliding, 60),
        (tiles, CUBE, sliding, 60),
    ] {
        let scene = with(floor, shape, start);
        let mut engine = Engine::new(&scene, undamped());
        for tick in 0..ticks {
            engine.step().unwrap();

            assert!(
                engine.state(1).linear.y.abs() <= 0.001,
                "{shape:?}, tick {tick}: {:?}",
                engine.state(1)
            );
        }
        assert!(
            engine.stats().ghosts > 0 && engine.state(1).linear.x > 3.0,
            "{shape:?} {:?}",
            engine.state(1)
        );
    }
}

#[test]
fn slopes_give_the_analytic_accelerations() {
    for (shape, angle) in [(CUBE, 0.45), (CUBE, 0.48), (CUBE, 0.6), (BALL, 0.3)] {
        let (sine, cosine) = libm::sincos(angle);
        let downhill = dvec3(0.6, 0.0, 0.8);
        let tilted =
            Settings { gravity: (downhill * sine - DVec3::Y * cosine) * GRAVITY, ..undamped() };
        let scene = with(floor(0.0), shape, at(0.5));
        let expected =
            if shape == BALL { 5.0 / 7.0 * sine } else { (sine - 0.5 * cosine).max(0.0) } * GRAVITY;
        let speed = run(&scene, tilted, 120).state(1).linear;
        assert!(
            speed.distance(downhill * 2.0 * expected) < 0.002,
            "{angle}: {speed}, not {}",
            2.0 * expected
        );
    }
}

#[test]
fn twist_friction_stops_a_spinning_box() {
    let scene = with(floor(0.0), CUBE, State { angular: DVec3::Y * 10.0, ..at(0.5) });
    let slowing = 0.5 * GRAVITY * std::f64::consts::FRAC_1_SQRT_2 * 6.0;
    assert!((run(&scene, undamped(), 15).state(1).angular.y - (10.0 - slowing / 4.0)).abs() < 0.01);
    assert!(run(&scene, undamped(), 60).state(1).angular.length() < 1e-4);
}

#[test]
fn a_ball_bounces_to_the_analytic_height() {
    let mut scene = Scene::default();
    let bouncy = Material { restitution: 0.8, ..Material::PLAIN };
    add_box(&mut scene, dvec3(9.0, 1.0, 9.0), DVec3::Y * -0.5, bouncy);
    scene.add_solid(BALL, 1.0, at(2.5), bouncy);
    let mut engine = run(&scene, undamped(), 45);
    let height = |_| engine.step().map(|()| engine.state(1).position.y - 0.5).unwrap();
    let apex = (0..50).map(height).fold(0.0, f64::max);
    assert!((apex - 0.64 * 2.0).abs() < 0.005, "{apex}");
}

#[test]
fn a_fast_ball_does_not_pass_a_thin_wall() {
    let mut scene = Scene::default();
    add_box(&mut scene, dvec3(0.002, 20.0, 20.0), DVec3::X * 5.5, Material::PLAIN);
    let scene = with(
        scene,
        Primitive::Sphere { radius: 0.04 },
        State { linear: DVec3::X * 60.0, ..at(0.0) },
    );
    let [held, passed] = [true, false]
        .map(|is_speculative| run(&scene, Settings { is_speculative, ..settings() }, 20).state(1));
    assert!(held.position.x < 5.5 && passed.position.x > 10.0);
}

#[test]
fn a_stack_sleeps_until_it_is_hit() {
    let mut scene = stack(0.0, &[(0, 1.0), (1, 1.0)]);
    scene.add_solid(
        BALL,
        5.0,
        State {
            position: dvec3(-9.0, 0.5, 0.0),
            linear: DVec3::X * 5.0,
            angular: DVec3::Z * -10.0,
            ..at(0.0)
        },
        Material::PLAIN,
    );
    assert_eq!(run(&scene, Settings::default(), 60).stats().sleeping, 2);
    assert!(run(&scene, Settings::default(), 180).state(1).position.x > 0.2);
}

/// The row is longer than the front of `front.rs`, whose fixed sleepers would stop the blow like a wall.
#[test]
fn a_long_sleeping_row_on_ice_takes_a_blow_as_a_whole() {
    const ROW: u32 = 40;
    let ice = Material { static_friction: 0.0, dynamic_friction: 0.0, ..Material::PLAIN };
    let mut scene = Scene::default();
    add_box(&mut scene, dvec3(200.0, 1.0, 200.0), DVec3::Y * -0.5, ice);
    for place in 0..ROW {
        scene.add_solid(
            CUBE,
            1.0,
            State { position: dvec3(place.into(), 0.5, 0.0), ..at(0.0) },
            ice,
        );
    }
    let thrown = State { position: dvec3(-5.0, 0.5, 0.0), linear: DVec3::X * 2.0, ..at(0.0) };
    scene.add_solid(CUBE, ROW.into(), thrown, ice);
    assert_eq!(run(&scene, Settings::default(), 90).stats().sleeping, ROW as usize);
    let engine = run(&scene, Settings::default(), 150);
    for body in 1..scene.bodies.len() {
        let speed = engine.state(body).linear.x;
        assert!((speed - 1.0).abs() < 0.01, "body {body} has {speed} m/s");
    }
}

/// Sleepers are passed over, so they must be found again from the side of what moves.
#[test]
fn a_ball_that_crosses_a_field_of_sleepers_wakes_the_one_that_it_hits() {
    const FIELD: u32 = 40;
    let mut scene = Scene::default();
    add_box(&mut scene, dvec3(200.0, 1.0, 200.0), DVec3::Y * -0.5, Material::PLAIN);
    let resting = |x: f64, z: f64| State { position: dvec3(x, 0.5, z), ..at(0.0) };
    let target = scene.add_solid(CUBE, 1.0, resting(10.0, 0.0), Material::PLAIN);
    for place in 0..FIELD {
        scene.add_solid(CUBE, 1.0, resting(2.0 * f64::from(place), 3.0), Material::PLAIN);
    }
    let rolling = State { linear: DVec3::X * 5.0, angular: DVec3::Z * -10.0, ..resting(0.0, 0.0) };
    let ball = scene.add_solid(BALL, 5.0, rolling, Material::PLAIN);
    assert_eq!(run(&scene, Settings::default(), 60).stats().sleeping, FIELD as usize + 1);
    let engine = run(&scene, Settings::default(), 130);
    assert_eq!(engine.stats().sleeping, FIELD as usize);
    assert!(engine.state(target).position.x > 10.2);
    assert!(engine.state(ball).position.x < engine.state(target).position.x - 0.9);
}

/// Bodies that are thrown and spun inside a closed room of triangles, or of thin plates, stay in it.
#[test]
fn nothing_leaves_a_closed_room() {
    let mut random = fastrand::Rng::with_seed(1);
    for trial in 0..24 {
        let side = [2.0, 30.0, 1000.0][trial % 3];
        let mut scene = Scene::default();
        if trial % 2 == 0 {
            let room = forge_fixtures::props::cuboid(DVec3::splat(side), DVec3::Y * side / 2.0);
            scene.add_surface(Arc::new(Surface::new(room.triangles())));
        } else {
            for outward in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                let size = DVec3::splat(1.1 * side) - outward.abs() * (1.1 * side - 0.002);
                add_box(&mut scene, size, (DVec3::Y + outward) * side / 2.0, Material::PLAIN);
            }
        }
        let mut signed = || DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0));
        for index in 0..12 {
            let size = signed().abs().powf(3.0) * 0.2 + 0.001;
            let (height, radius_bottom) = (size.y, size.x / 2.0);
            let shapes = [
                Primitive::Box { size },
                Primitive::Sphere { radius: radius_bottom },
                Primitive::Capsule { height, radius_bottom, radius_top: radius_bottom },
                Primitive::Cylinder { height, radius_bottom, radius_top: size.z / 2.0 },
            ];
            let start = State {
                position: DVec3::Y + signed() * 0.7,
                rotation: DQuat::from_scaled_axis(signed() * 3.0),
                linear: signed().powf(3.0) * 80.0,
                angular: signed().powf(3.0) * 100.0,
            };
            scene.add_solid(shapes[index % 4], 0.01, start, Material::PLAIN);
        }
        let engine = run(&scene, Settings::default(), 120);
        for body in 1..scene.bodies.len() {
            let position = engine.state(body).position;
            let from_middle = (position - DVec3::Y * side / 2.0).abs().max_element();
            assert!(from_middle < side / 2.0, "trial {trial}: body {body} is at {position}");
        }
    }
}
