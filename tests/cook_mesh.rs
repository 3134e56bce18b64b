//! `forge cook --shape mesh`.

use forge_fixtures::oracle::{File, Soup};
use forge_fixtures::{Scene, props};
use forge_formats::Imported;
use forge_geometry::Mesh;
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, collider_surface};

fn cook(mesh: &Mesh, flags: &str) -> Imported {
    Sandbox::with(&Scene::of("Part", mesh)).cook(format!("--shape mesh {flags}").trim())
}

fn cook_for_oracle(mesh: &Mesh, flags: &str) -> File {
    Sandbox::with(&Scene::of("Part", mesh)).cook_for_oracle(format!("--shape mesh {flags}").trim())
}

/// By plain sampling, which shares nothing with the proof.
fn sampled_error(file: &File) -> f64 {
    let one_way = |from: &Soup, to: &Soup| to.farthest(from.samples(4).map(|(point, _)| point));
    let art = file.art();
    let collider = file.colliders().mesh;
    one_way(&art, &collider).max(one_way(&collider, &art))
}

#[test]
fn a_scan_is_simplified_within_its_tolerance() {
    let cooked = cook_for_oracle(&props::scan(20_000), "--tolerance 8mm");
    assert!(cooked.colliders().mesh.triangles().len() < 3000);
    assert!((0.004..=0.008).contains(&sampled_error(&cooked)));
}

#[test]
fn doors_windows_holes_and_bores_keep_their_size() {
    let wall = cook_for_oracle(&props::wall(), "");
    let plate = cook_for_oracle(&props::plate(), "");
    let tube = cook_for_oracle(&props::tube(), "");
    let through = |file: &File, centre: DVec3, axis: DVec3| {
        file.colliders().clearance(centre - axis, centre + axis)
    };
    assert_near(through(&wall, dvec3(-1.0, 1.0, 0.0), DVec3::Z), 0.45, 0.01);
    assert_near(through(&wall, dvec3(1.0, 1.5, 0.0), DVec3::Z), 0.5, 0.01);
    assert_near(through(&plate, dvec3(0.25, 0.0, 0.0), DVec3::Y), 0.05, 1e-4);
    assert_near(through(&plate, dvec3(-0.25, 0.0, 0.0), DVec3::Y), 0.05, 1e-4);
    assert_near(through(&tube, DVec3::ZERO, DVec3::Y), 0.06, 0.0014);
}

#[test]
fn a_hole_smaller_than_the_tolerance_stays_open() {
    let collider = collider_surface(&cook(&props::torus(16), "--tolerance 2m"));
    let corners =
        collider.triangles().iter().flat_map(|t| t.0).map(|v| v.to_array().map(f64::to_bits));
    let vertices = corners.collect::<std::collections::BTreeSet<_>>().len();
    assert_eq!(2 * vertices, collider.triangles().len(), "a torus has Euler characteristic 0");
}

#[test]
fn an_open_box_with_split_vertices_is_welded_and_not_grown() {
    let cooked = cook(&props::unwelded(&props::cube().part(0..10)), "");
    let forge_asset::Shape::Mesh(mesh) = &cooked.colliders[0].shape else { panic!("not a mesh") };
    assert_eq!((mesh.vertices.len(), mesh.faces.len()), (8, 10));
    assert_eq!(mesh.bounds(), props::cube().bounds());
}

#[test]
fn a_fine_flat_floor_becomes_two_triangles() {
    let floor = props::grid(40, 40, |u, v| dvec3(10.0 * u, 0.0, 10.0 * v));
    let collider = collider_surface(&cook(&floor, ""));
    assert_eq!((collider.triangles().len(), collider.bounds()), (2, floor.bounds()));
}

#[test]
fn doubled_faces_are_kept_once_and_face_outward() {
    let mut inverted = props::cube();
    inverted.faces.iter_mut().for_each(|face| face.swap(0, 1));
    let collider = collider_surface(&cook(&props::joined([inverted, props::cube()]), ""));
    assert_eq!(collider.triangles().len(), 12);
    assert!(
        collider.triangles().iter().all(|triangle| triangle.normal().dot(triangle.centre()) > 0.0)
    );
}

#[test]
fn tiny_huge_distant_and_non_manifold_meshes_hold_their_tolerance() {
    let fin = props::grid(20, 20, |u, v| dvec3(u, v, 0.02 * (9.0 * u).sin() * v));
    let fins = props::joined(
        [0.0, 2.0, 4.0].map(|turn| fin.clone().transformed(DAffine3::from_rotation_x(turn))),
    );
    for (mesh, scale, offset) in [
        (&fins, 1.0, 0.0),
        (&props::scan(2000), 1e-5, 0.0),
        (&fins, 1e4, 0.0),
        (&props::scan(2000), 1.0, 3e4),
    ] {
        let mesh = mesh.clone().transformed(
            DAffine3::from_translation(DVec3::splat(offset))
                * DAffine3::from_scale(DVec3::splat(scale)),
        );
        let cooked = cook_for_oracle(&mesh, "--tolerance 1%");
        assert!(cooked.colliders().mesh.triangles().len() < mesh.faces.len() / 2);
        assert!(sampled_error(&cooked) <= 0.01 * cooked.art().diagonal());
    }
}

#[test]
fn degenerate_art_gets_a_result_or_a_note() {
    let triangle =
        |apex| Mesh { vertices: vec![DVec3::ZERO, DVec3::X, apex], faces: vec![[0, 1, 2]] };
    for apex in [DVec3::Y, dvec3(0.5, 1e-4, 0.0), dvec3(1.0, 1e-7, 0.0)] {
        assert_eq!(collider_surface(&cook(&triangle(apex), "")).triangles().len(), 1);
    }
    let collinear = Sandbox::with(&Scene::of("Line", &triangle(DVec3::X * 2.0)));
    collinear.forge("cook model.glb -o out").exits(0).says("Line has no triangle with area");
}

#[test]
fn instances_share_a_collider_where_their_scales_allow() {
    let mut scene = Scene::default();
    let mesh = scene.mesh(&props::scan(2000));
    let sheared = scene.root(json!({"scale": [2, 1, 1]}));
    scene.child(sheared, json!({"mesh": mesh, "rotation": [0, 0, 0.3, 0.954]}));
    for (index, scale) in [[1, 1, 1], [-1, 1, 1], [1, 2, 1], [40, 40, 40]].iter().enumerate() {
        scene.root(json!({"mesh": mesh, "scale": scale, "translation": [100 * (index + 1), 0, 0]}));
    }
    let sandbox = Sandbox::with(&scene);
    let cooked = sandbox.cook("--shape mesh --tolerance 5cm");
    assert!(sampled_error(&sandbox.oracle("out/model.glb")) <= 0.05);
    assert_eq!(cooked.colliders.len(), 5);
    sandbox.forge("cook model.glb -o out --shape mesh --tolerance 5cm --force").says("2 meshes");
    // The art, the two that were cooked, and a sheared and a mirrored copy of the smaller.
    assert_eq!(
        Scene::from_glb(&sandbox.read("out/model.glb")).json["meshes"].as_array().unwrap().len(),
        5
    );
}

#[test]
fn authored_colliders_are_kept_and_not_doubled() {
    let mut scene = Scene::of("Crate", &props::cube());
    let extensions = scene.implicit_collider(json!({"type": "box"}));
    scene.child(0, json!({"extensions": extensions}));
    let far = props::cuboid(DVec3::ONE, DVec3::X * 3.0);
    scene.art("Wall", &far);
    scene.art("UCX_Wall_00", &far);
    scene.art("Plain", &props::cuboid(DVec3::ONE, DVec3::X * 6.0));
    let cooked = Sandbox::with(&scene).cook("");
    let made: Vec<_> =
        cooked.colliders.iter().filter(|c| c.provenance.is_some()).map(|c| &c.label).collect();
    assert_eq!((cooked.pieces.len(), cooked.colliders.len()), (3, 3));
    assert_eq!(made, ["Plain_collider"]);
}

#[test]
fn colliders_are_written_in_both_extension_families() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    sandbox.cook("--shape mesh");
    let json = Scene::from_glb(&sandbox.read("out/model.glb")).json;
    assert_eq!(json["nodes"][0]["children"], json!([1]));
    assert_eq!(json["nodes"][1]["children"], json!([2]));
    assert_eq!(json["nodes"][1]["extensions"]["OMI_physics_body"]["motion"]["type"], "static");
    let collider = json!({
        "OMI_physics_body": {"collider": {"shape": 0}},
        "KHR_physics_rigid_bodies": {"collider": {"geometry": {"mesh": 1, "convexHull": false}}},
    });
    assert_eq!(
        (&json["nodes"][2]["extensions"], &json["nodes"][2]["mesh"]),
        (&collider, &json!(null))
    );
    assert_eq!(json["extensions"]["OMI_physics_shape"]["shapes"][0]["trimesh"]["mesh"], 1);
    assert!(json["extensionsRequired"].is_null());
}

#[test]
fn bytes_depend_on_neither_threads_nor_an_earlier_cook() {
    let mut scene = Scene::of("Scan", &props::scan(8000));
    scene.art("Wall", &props::wall());
    let sandbox = Sandbox::with(&scene);
    for command in [
        "model.glb -o a --jobs 1",
        "model.glb -o b --jobs 5",
        "model.glb -o coarse --tolerance 5cm",
        "coarse -o c",
        "a -o d",
    ] {
        sandbox.forge(&format!("cook {command}")).exits(0);
    }
    for folder in ["b", "c", "d"] {
        assert!(
            sandbox.read("a/model.glb") == sandbox.read(&format!("{folder}/model.glb")),
            "{folder}"
        );
    }
}

#[test]
fn a_node_added_after_a_cook_keeps_its_index() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    sandbox.cook("");
    let mut edited = Scene::from_glb(&sandbox.read("out/model.glb"));
    let added = edited.art("Wall", &props::wall());
    let cooked = Sandbox::with(&edited).cook("--shape mesh");
    assert_eq!((cooked.nodes[added].name.as_str(), cooked.colliders.len()), ("Wall", 2));
}

#[test]
fn outputs_never_replace_inputs_or_each_other() {
    let (sandbox, scene) = (Sandbox::new(), Scene::of("Cube", &props::cube()));
    for name in ["a/same.glb", "b/same.glb", "b/other.glb"] {
        sandbox.write(name, scene.glb());
    }
    sandbox.forge("cook a b -o out").exits(2).says("would both be written");
    assert!(sandbox.has("out/other.glb") && !sandbox.has("out/same.glb"));
    sandbox.forge("cook a -o a").exits(2).says("never overwritten");
    assert_eq!(sandbox.read("a/same.glb"), scene.glb());
    sandbox.forge("cook b -o b/cooked").exits(0);
    sandbox.forge("cook b -o b/cooked").exits(0).says("0 cooked, 2 up to date");
}
