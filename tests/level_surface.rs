//! The new surface that a level gets for a walker, its audit, and levels for engines that take no mesh.

use forge_asset::{Asset, Shape};
use forge_fixtures::levels::{self, CORRIDOR};
use forge_fixtures::solids::block;
use forge_fixtures::{Scene, props};
use forge_geometry::{Mesh, Triangle, quasirandom};
use glam::{DAffine3, DQuat, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, collider_surface};

const WALKER: &str = "--walker 0.3x1.7";

fn triangles(asset: &Asset) -> usize {
    collider_surface(asset).triangles().len()
}

fn art_triangles(asset: &Asset) -> usize {
    asset.pieces.iter().map(|piece| piece.mesh.faces.len()).sum()
}

/// The contexts of the rows of a check that fail, for the scene with a mesh that claims to be a walker's surface.
fn failures(mut scene: Scene, mesh: &Mesh, check: &str) -> Vec<String> {
    let walker = json!({"radius": 0.3, "height": 1.7, "step": 0.3, "slope": 45});
    let claim = json!({"tolerance": "0.15m", "walker": walker, "merged": true, "contact": true, "release": "0.3.0"});
    let extensions = scene.mesh_collider(mesh, false);
    scene.root(json!({"name": "Surface", "extensions": extensions, "extras": {"forge": claim}}));
    let rows = Sandbox::with(&scene).forge("audit model.glb --csv -").rows_where("check", check);
    assert!(!rows.is_empty());
    let failed = rows.iter().filter(|row| row.text("verdict") != "pass");
    failed.map(|row| row.text("context").to_owned()).collect()
}

/// A floor, and across it a wall with a slot of this width.
fn slotted(width: f64) -> Mesh {
    props::joined([levels::slab([-4.0, 4.0], 0.0), levels::doorway(width, 2.5)])
}

#[test]
fn pipes_and_bolts_merge_into_the_wall_and_floors_stay_exact() {
    let sandbox = Sandbox::with(&levels::corridor(4));
    let cooked = sandbox.cook(WALKER);
    assert_eq!(cooked.colliders.len(), 1);
    assert!(50 * triangles(&cooked) < art_triangles(&cooked), "{}", triangles(&cooked));
    sandbox.forge("audit out --target godot").exits(0);

    let file = sandbox.oracle("out/model.glb");
    let (colliders, art) = (file.colliders(), file.art());
    for step in 1..160 {
        let x = 0.1 * f64::from(step);
        assert_near(colliders.distance(dvec3(x, 0.05, 0.3)), 0.05, 3e-4);
        let [by_pipes, by_plain_wall] =
            [-1.0, 1.0].map(|side| dvec3(x, 0.6, side * (CORRIDOR.z - 0.4)));
        assert_near(colliders.distance(by_pipes), art.distance(by_pipes), 0.15);
        assert_near(colliders.distance(by_plain_wall), art.distance(by_plain_wall), 0.02);
    }
    let behind_duct = dvec3(6.0, 2.0, -CORRIDOR.z - 0.3);
    assert_near(art.distance(behind_duct), 0.0, 1e-3);
    assert!(colliders.distance(behind_duct) > 0.05, "{}", colliders.distance(behind_duct));
}

#[test]
fn the_surface_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::with(&levels::corridor(3));
    let bytes = [1, 3].map(|jobs| {
        sandbox.forge(&format!("cook model.glb -o out{jobs} {WALKER} --jobs {jobs}")).exits(0);
        sandbox.read(&format!("out{jobs}/model.glb"))
    });
    assert!(bytes[0] == bytes[1]);
}

#[test]
fn a_gap_between_posts_stays_open_or_shut_as_it_is_drawn() {
    for gap in [0.45, 0.57, 0.63, 0.75] {
        let post = |side: f64| {
            let round =
                levels::boulder(24).transformed(glam::DAffine3::from_scale(dvec3(1.0, 3.0, 1.0)));
            round.transformed(glam::DAffine3::from_translation(DVec3::Z * side * (0.6 + gap / 2.0)))
        };
        let art = props::joined([levels::slab([-6.0, 6.0], 0.0), post(-1.0), post(1.0)]);
        let sandbox = Sandbox::with(&Scene::of("Gate", &art));
        let colliders = sandbox.cook_for_oracle(WALKER).colliders();
        let room = |z: f64| {
            let heights = (0..=8).map(|step| 0.6 + 0.1 * f64::from(step));
            let along = |y: f64| colliders.clearance(dvec3(-0.6, y, z), dvec3(0.6, y, z));
            heights.map(along).fold(f64::MAX, f64::min)
        };
        let widest = (-40..=40).map(|step| room(0.005 * f64::from(step))).fold(0.0, f64::max);
        assert_eq!(widest >= 0.299, gap > 0.6, "{gap}: {widest}");
    }
}

#[test]
fn a_grille_of_thin_slats_holds_the_walker_in() {
    let slat = |number: u32| {
        let z = 0.1 * f64::from(number) - 2.0;
        props::grid(1, 1, |u, v| dvec3(0.4 * u, 3.0 * v, z))
    };
    let art = props::joined((0..=40).map(slat).chain([levels::slab([-4.0, 4.0], 0.0)]));
    let colliders = Sandbox::with(&Scene::of("Grille", &art)).cook_for_oracle(WALKER).colliders();
    for z in (-15..=15).map(|step| 0.1 * f64::from(step)) {
        assert!(colliders.clearance(dvec3(-1.0, 1.0, z), dvec3(1.0, 1.0, z)) < 0.3, "{z}");
    }
}

#[test]
fn the_audit_finds_a_leak_a_floor_that_is_off_and_a_wall_that_is_gone() {
    let scene = || Scene::of("Level", &slotted(0.5));
    for check in ["leak", "missing", "walk"] {
        assert_eq!(failures(scene(), &slotted(0.5), check), [""; 0]);
    }
    let leaks = failures(scene(), &slotted(0.7), "leak");
    assert!(leaks.len() == 1 && leaks[0].contains("leaves it 250 mm"), "{leaks:?}");

    let raised = props::joined([levels::slab([-4.0, 4.0], 0.01), levels::doorway(0.5, 2.5)]);
    assert!(failures(scene(), &raised, "missing")[0].contains("floors"));
    let open = levels::slab([-4.0, 4.0], 0.0);
    assert!(!failures(scene(), &open, "missing").is_empty());
}

#[test]
fn a_budget_holds_for_the_whole_level() {
    let sandbox = Sandbox::with(&levels::corridor(4));
    for (flags, most) in [(WALKER, 600), (WALKER, 150), ("--merge", 600), ("--merge", 150)] {
        let cooked = sandbox.cook(&format!("{flags} --triangles {most}"));
        assert!(cooked.colliders.len() == 1 && (most / 2..=most).contains(&triangles(&cooked)));
    }
    sandbox
        .forge(&format!("cook model.glb -o out {WALKER} --triangles 4"))
        .exits(1)
        .says("raise --triangles");
}

#[test]
fn a_mesh_for_each_node_can_still_be_asked_for() {
    let cooked = Sandbox::with(&levels::corridor(2)).cook(&format!("{WALKER} --shape mesh"));
    assert_eq!(cooked.colliders.len(), 4);
}

#[test]
fn without_a_walker_faces_inside_the_solid_get_nothing() {
    let inner = block(DVec3::splat(-0.3), DVec3::splat(0.3));
    let art = props::joined([props::cuboid(DVec3::ONE, DVec3::ZERO), inner]);
    let cooked = Sandbox::with(&Scene::of("Nested", &art)).cook("--shape mesh");
    let is_outer = |face: &Triangle| face.centre().abs().max_element() > 0.49;
    assert!(triangles(&cooked) == 12 && collider_surface(&cooked).triangles().iter().all(is_outer));
}

#[test]
fn rough_ground_for_an_engine_without_meshes_is_slabs_that_keep_its_floors() {
    let height = |u: f64, v: f64| 0.2 * libm::sin(9.0 * u) * libm::cos(7.0 * v);
    let ground = props::grid(8, 8, |u, v| dvec3(12.0 * u, height(u, v), 12.0 * v));
    for target in ["unreal", "mujoco"] {
        let sandbox = Sandbox::with(&Scene::of("Ground", &ground));
        let cooked = sandbox.cook(&format!("{WALKER} --target {target}"));
        assert!(cooked.colliders.iter().all(|it| !matches!(it.shape, Shape::Mesh(_))));
        let surface = collider_surface(&cooked);
        for point in ground.triangles().map(|face| face.centre()) {
            assert_near(
                surface.cast(point + DVec3::Y, DVec3::NEG_Y, 2.0).unwrap().distance,
                1.0,
                6e-4,
            );
        }
    }
}

#[test]
fn unreal_gets_a_mesh_for_complex_collision_if_one_is_asked_for() {
    let sandbox = Sandbox::with(&levels::corridor(2));
    for (flags, name) in [("--merge", "merged_00"), ("--shape mesh", "Bay0_00")] {
        let cooked = sandbox.cook(&format!("{WALKER} --target unreal {flags}"));
        let collider = &cooked.colliders[0];
        assert!(matches!(collider.shape, Shape::Mesh(_)));
        assert_eq!(collider.label, format!("{name}_ComplexCollision"));
        sandbox.forge("audit out --target unreal").exits(0);
    }
}

#[test]
fn slabs_leave_open_a_way_with_less_to_spare_than_their_thickness() {
    let wall = |x: f64| props::grid(12, 12, move |u, v| dvec3(x, 2.5 * u, 4.0 * v - 2.0));
    let floor = levels::sheet([-4.0, 4.0], [-4.0, 4.0], 0.0);
    let art = props::joined([floor, wall(-0.302), wall(0.302)]);
    let sandbox = Sandbox::with(&Scene::of("Alley", &art));
    let cooked = sandbox.cook(&format!("{WALKER} --target unreal"));
    let surface = collider_surface(&cooked);
    for side in [DVec3::X, DVec3::NEG_X] {
        assert!(surface.cast(DVec3::Y, side, 1.0).unwrap().distance > 0.3);
    }
    sandbox.forge("audit out --target unreal").exits(0);
}

#[test]
fn rubble_of_many_nodes_gets_no_step_or_shut_way_as_a_surface_or_as_convex_pieces() {
    let rock = props::scan(600);
    let rock = rock.clone().transformed(DAffine3::from_scale(rock.bounds().size().recip()));
    let mut scene = Scene::of("Floor", &levels::slab([-4.0, 4.0], 0.0));
    for index in 8..20 {
        let random = quasirandom(index);
        let size = 0.3 + random.y;
        let height = if index % 3 == 0 { 2.0 } else { 0.1 * size };
        let place = DAffine3::from_scale_rotation_translation(
            DVec3::splat(size),
            DQuat::from_rotation_y(index as f64),
            dvec3(6.0 * random.x - 3.0, height, 3.0 * random.z - 1.5),
        );
        scene.art(&format!("Rock{index}"), &rock.clone().transformed(place));
    }
    let sandbox = Sandbox::with(&scene);
    for target in ["gltf", "unreal"] {
        sandbox.forge(&format!("cook model.glb -o out {WALKER} --target {target}")).exits(0);
        sandbox.forge("audit out").exits(0);
    }
}
