//! Simplified meshes that an engine can stand on: no folds, no crossings, no cracks between tiles.

use forge_fixtures::{Scene, props};
use forge_geometry::{Mesh, Primitive, Surface, Triangle};
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, collider_surface};

fn cook(scene: &Scene, tolerance: &str) -> Surface {
    collider_surface(&Sandbox::with(scene).cook(&format!("--shape mesh --tolerance {tolerance}")))
}

fn hills(x: f64, z: f64) -> f64 {
    (0.9 * x + 0.4 * z).sin() * (0.7 * z).cos() + 0.3 * (2.3 * x).cos() * (2.9 * z).sin()
}

/// A square of the hills, with four quads to the metre.
fn ground(x: f64, z: f64, size: u32) -> Mesh {
    props::grid(4 * size, 4 * size, |u, v| {
        let x = x + f64::from(size) * u;
        let z = z + f64::from(size) * v;
        dvec3(x, hills(x, z), z)
    })
}

/// The same ground as a closed block, with upright sides.
fn block(x: f64, z: f64, size: u32) -> Mesh {
    let lines = |from: f64| Vec::from_iter((0..=4 * size).map(|i| from + f64::from(i) / 4.0));
    let mut block = props::lattice([&lines(x), &[-3.0, 0.0], &lines(z)], |_| true);
    for vertex in block.vertices.iter_mut().filter(|vertex| vertex.y > -1.0) {
        vertex.y = hills(vertex.x, vertex.z);
    }
    block
}

fn height(surface: &Surface, x: f64, z: f64) -> f64 {
    surface.cast(dvec3(x, 10.0, z), DVec3::NEG_Y, 20.0).expect("a floor").point.y
}

#[test]
fn no_face_of_a_terrain_points_down() {
    let terrain = ground(0.0, 0.0, 16);
    let z_up = terrain.clone().transformed(DAffine3::from_rotation_x(90_f64.to_radians()));
    let mut turned = Scene::default();
    let mesh = turned.mesh(&z_up);
    let half = 0.5_f64.sqrt();
    turned.root(json!({"mesh": mesh, "rotation": [-half, 0, 0, half]}));
    let upright = Scene::of("Terrain", &terrain);
    let lying = Scene::of("Terrain", &z_up);
    for (scene, up) in [(upright, DVec3::Y), (turned, DVec3::Y), (lying, DVec3::Z)] {
        for tolerance in ["1%", "3%", "10%"] {
            let collider = cook(&scene, tolerance);
            assert!(collider.triangles().len() < terrain.faces.len() / 4);
            assert!(collider.triangles().iter().all(|face| face.normal().dot(up) > 0.0));
        }
    }
}

#[test]
fn the_sides_of_a_thin_wall_do_not_cross() {
    let mut outer = Primitive::Sphere { radius: 1.0 }.tessellate(0.002).0;
    outer
        .vertices
        .iter_mut()
        .for_each(|it| *it *= 1.0 + 0.1 * (*it * 4.0).map(libm::sin).element_product());
    let mut inner = outer.clone().transformed(DAffine3::from_scale(DVec3::splat(0.98)));
    inner.faces.iter_mut().for_each(|face| face.swap(1, 2));
    let sheet = ground(0.0, 0.0, 8);
    let mut below = sheet.clone().transformed(DAffine3::from_translation(DVec3::Y * -0.05));
    below.faces.iter_mut().for_each(|face| face.swap(1, 2));
    let pierces = |a: &Triangle, b: &Triangle| {
        let is_met = |[from, to]: [DVec3; 2]| b.cast(from, to - from).is_some_and(|at| at < 1.0);
        !a.0.iter().any(|corner| b.0.contains(corner)) && a.edges().into_iter().any(is_met)
    };
    for wall in [props::joined([outer, inner]), props::joined([sheet, below])] {
        let collider = cook(&Scene::of("Wall", &wall), "3%");
        let faces = collider.triangles();
        assert!(faces.len() < wall.faces.len());
        for face in faces {
            assert!(!collider.slots_in(face.bounds()).any(|slot| pierces(face, &faces[slot])));
        }
    }
}

#[test]
fn tiles_of_different_sizes_from_separate_files_meet() {
    for tile in [ground, block] {
        let large = cook(&Scene::of("Large", &tile(0.0, 0.0, 8)), "2%");
        // Each small tile is stored turned or mirrored, and its node puts it back.
        let turn = DAffine3::from_rotation_y(0.6);
        let mirror = DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0));
        let unturn = json!({"rotation": [0, -0.3_f64.sin(), 0, 0.3_f64.cos()]});
        let unmirror = json!({"scale": [-1, 1, 1]});
        for (z, stored, mut node) in [(0.0, turn, unturn), (4.0, mirror, unmirror)] {
            let art = tile(8.0, z, 4);
            let mut scene = Scene::default();
            node["mesh"] = scene.mesh(&art.clone().transformed(stored)).into();
            scene.root(node);
            let small = cook(&scene, "2%");
            assert!(small.triangles().len() < art.faces.len() / 2);
            for z in (0..80).map(|step| z + (f64::from(step) + 0.5) / 20.0) {
                let step = height(&large, 8.0 - 1e-5, z) - height(&small, 8.0 + 1e-5, z);
                assert!(step.abs() < 1e-3, "a step of {step} at {z}");
            }
        }
    }
}
