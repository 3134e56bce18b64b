//! Convex parts, primitives and dynamic bodies, and the checks that judge them.

use forge_asset::{Asset, Shape};
use forge_fixtures::{Scene, props};
use forge_formats::Imported;
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DQuat, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, clearance, collider_surface};

fn cook(mesh: &Mesh, flags: &str) -> Imported {
    let cooked = Sandbox::with(&Scene::of("Prop", mesh)).cook(flags);
    for collider in &cooked.colliders {
        if let Shape::Hull(hull) = &collider.shape {
            assert!(hull.written.vertices.len() <= 32 && hull.boundary.volume() > 0.0);
        }
    }
    cooked
}

fn kinds(asset: &Asset) -> Vec<&'static str> {
    asset.colliders.iter().map(|collider| collider.shape.name()).collect()
}

fn tilted(mesh: Mesh) -> Mesh {
    let rotation = DQuat::from_euler(glam::EulerRot::XYZ, 0.3, 0.9, -0.5);
    mesh.transformed(DAffine3::from_rotation_translation(rotation, dvec3(1.0, 2.0, 3.0)))
}

#[test]
fn doors_holes_and_bores_keep_their_clear_size() {
    let through = |mesh: Mesh, ways: &[(DVec3, DVec3, f64)]| {
        for shape in ["convex", "primitive"] {
            let surface =
                collider_surface(&cook(&mesh, &format!("--shape {shape} --tolerance 5mm")));
            for &(middle, way, radius) in ways {
                assert_near(clearance(&surface, middle - way, middle + way), radius, 0.0052);
            }
        }
    };
    through(
        props::wall(),
        &[(dvec3(-1.0, 1.0, 0.0), DVec3::Z, 0.45), (dvec3(1.0, 1.5, 0.0), DVec3::Z, 0.5)],
    );
    through(
        props::plate(),
        &[(DVec3::X * 0.25, DVec3::Y, 0.05), (DVec3::X * -0.25, DVec3::Y, 0.05)],
    );
    through(props::tube(), &[(DVec3::Y * 0.2, DVec3::Y, 0.06)]);
    assert!(cook(&props::wall(), "--shape convex").colliders.len() <= 6);
    assert_eq!(cook(&props::chair(), "--shape convex").colliders.len(), 6);
}

#[test]
fn untidy_meshes_are_decomposed_and_not_grown() {
    let flipped = |mesh: &Mesh| Mesh {
        faces: mesh.faces.iter().map(|&[a, b, c]| [a, c, b]).collect(),
        ..mesh.clone()
    };
    let cube = props::cube();
    let open_box = props::unwelded(
        &cube.part((0..12).filter(|&face| cube.triangle(cube.faces[face]).normal().y < 0.5)),
    );
    let cooked = cook(&open_box, "--shape convex");
    assert_eq!(cooked.colliders.len(), 5);
    assert_near(collider_surface(&cooked).bounds().size().x, 1.0, 1e-6);
    let wall = props::wall();
    // Standing still, a shell that faces inward is a room.
    assert!(
        cook(&flipped(&wall), "--shape convex --tolerance 1% --body dynamic").colliders.len() <= 6
    );
    let crossed = props::joined([
        cube.clone(),
        tilted(cube).transformed(DAffine3::from_translation(dvec3(-0.6, -2.0, -3.0))),
    ]);
    for (mesh, most) in
        [(props::joined([flipped(&wall), wall]), 12), (crossed, 2), (props::scan(4000), 80)]
    {
        let count = cook(&mesh, "--shape convex --tolerance 1%").colliders.len();
        assert!(count <= most, "{count} hulls, not {most}");
    }
}

#[test]
fn a_quad_is_thickened_behind_its_face() {
    let sandbox = Sandbox::with(&Scene::of("Quad", &Mesh::rectangle(10.0, 10.0)));
    sandbox.forge("cook model.glb -o out --shape convex").exits(0).says("thickened");
    let bounds = collider_surface(&sandbox.cook("--shape convex")).bounds();
    assert!(bounds.max.y == 0.0 && bounds.min.y < -0.001);
    assert_eq!(kinds(&sandbox.cook("")), ["mesh"]);
}

#[test]
fn a_floor_stays_flat_beside_its_kerb() {
    let lines: [&[f64]; 3] = [&[0.0, 0.2, 1.0, 2.0, 4.0], &[-0.2, 0.0, 0.03], &[0.0, 2.0, 4.0]];
    let room = props::lattice(lines, |p| p.y < 0.0 || p.x < 0.2);
    let surface = collider_surface(&cook(&room, "--shape convex --tolerance 5cm"));
    for step in 1..38 {
        let top =
            surface.cast(dvec3(0.2 + f64::from(step) / 10.0, 1.0, 1.7), DVec3::NEG_Y, 2.0).unwrap();
        assert_near(top.point.y, 0.0, 0.0011);
    }
}

#[test]
fn a_cap_holds_and_the_failure_gives_the_error() {
    let sandbox = Sandbox::with(&Scene::of("Ring", &props::torus(24)));
    let run = sandbox
        .forge("cook model.glb -o out --shape convex --tolerance 1cm --max-hulls 3")
        .exits(1);
    let run = run.says("3 convex parts reach an error of");
    assert_eq!(sandbox.asset("out/model.glb").colliders.len(), 3);
    let reached =
        sandbox.forge("audit out --csv -").exits(1).row("check", "phantom").number("value");
    let (_, printed) = run.stderr.split_once("an error of ").unwrap();
    let millimetres: f64 = printed.split(' ').next().unwrap().parse().unwrap();
    assert!((reached..1.05 * reached).contains(&(millimetres / 1e3)), "{millimetres} {reached}");
}

#[test]
fn what_a_ball_cannot_reach_may_be_filled() {
    assert_eq!(
        cook(&props::tube(), "--shape convex --tolerance 8mm --ball 0.5").colliders.len(),
        1
    );
    let open = collider_surface(&cook(&props::tube(), "--shape convex --tolerance 3mm --ball 4cm"));
    // The bore has flat sides, which are 0.0599 from its axis.
    assert!(clearance(&open, DVec3::NEG_Y, DVec3::Y) >= 0.0598 - 0.003);
}

#[test]
fn auto_takes_the_cheapest_shape_that_holds() {
    let round = |primitive: Primitive| tilted(primitive.tessellate(5e-4).0);
    let (radius_bottom, radius_top) = (0.3, 0.3);
    let expected = [
        (tilted(props::cuboid(dvec3(1.0, 2.0, 3.0), DVec3::ZERO)), "box"),
        (round(Primitive::Sphere { radius: 0.5 }), "sphere"),
        (round(Primitive::Capsule { height: 1.0, radius_bottom, radius_top }), "capsule"),
        (round(Primitive::Cylinder { height: 1.0, radius_bottom, radius_top }), "cylinder"),
        (props::ramp(), "hull"),
        (props::chair(), "mesh"),
    ];
    for (mesh, kind) in expected {
        assert_eq!(kinds(&cook(&mesh, "")), [kind]);
    }
    assert_eq!(kinds(&cook(&props::chair(), "--body dynamic")), ["box"; 6]);
    assert_eq!(kinds(&cook(&props::chair(), "--shape primitive")), ["box"; 6]);
}

#[test]
fn a_scaled_cube_is_one_exact_box() {
    let mut scene = Scene::of("Slab", &props::cube());
    scene.json["nodes"][0]["scale"] = json!([4.0, 0.2, 1.0]);
    let cooked = Sandbox::with(&scene).cook("");
    assert_eq!(kinds(&cooked), ["box"]);
    assert!(collider_surface(&cooked).bounds().size().abs_diff_eq(dvec3(4.0, 0.2, 1.0), 1e-9));
}

#[test]
fn a_dynamic_body_has_the_mass_of_its_art_and_settles() {
    let sandbox = Sandbox::with(&Scene::of("Ramp", &props::ramp()));
    let cooked = sandbox.cook("--body dynamic");
    let body = &cooked.bodies[0];
    let centre = cooked.nodes[body.node].world.transform_point3(body.centre_of_mass.unwrap());
    assert_near(body.mass.unwrap(), 1000.0, 1e-6);
    assert!(centre.abs_diff_eq(dvec3(2.0 / 3.0, 1.0 / 3.0, 0.0), 1e-9));
    assert_near(
        body.inertia.unwrap().moments.element_sum(),
        2000.0 * (5.0 / 18.0 + 1.0 / 12.0),
        1e-6,
    );
    assert_near(sandbox.forge("audit out --csv -").row("check", "drop").number("value"), 0.0, 1e-6);
    sandbox.forge("cook out/model.glb -o again --body dynamic").exits(0);
    assert_eq!(sandbox.read("again/model.glb"), sandbox.read("out/model.glb"));
}

#[test]
fn art_that_floats_or_sinks_is_found() {
    for (height, error) in [(1.1, 0.05), (0.9, -0.05)] {
        let mut scene = Scene::of("Crate", &props::cube());
        let mut extensions =
            scene.implicit_collider(json!({"type": "box", "box": {"size": [1.0, height, 1.0]}}));
        extensions["KHR_physics_rigid_bodies"]["motion"] = json!({"mass": 1});
        scene.json["nodes"][0]["extensions"] = extensions;
        let row =
            Sandbox::with(&scene).forge("audit model.glb --csv -").exits(1).row("check", "drop");
        assert_eq!(row.text("verdict"), "fail");
        assert_near(row.number("value"), error, 1e-4);
    }
}

#[test]
fn a_sealed_opening_is_critical_however_the_prop_lies() {
    for (art, radius) in [(props::wall(), 0.5), (tilted(props::tube()), 0.06)] {
        let mut scene = Scene::of("Prop", &art);
        scene.json["nodes"][0]["extensions"] = scene.mesh_collider(&art, true);
        let run = Sandbox::with(&scene).forge("audit model.glb --csv -").exits(1);
        assert_eq!(run.row("check", "opening").text("severity"), "critical");
        assert_near(run.row("check", "opening").number("value"), radius, 0.002);
        assert!(
            run.row("check", "phantom").text("context").contains("marked convex, but is concave")
        );
    }
}

#[test]
fn a_concave_or_huge_hull_is_a_finding() {
    let audit = |art: &Mesh, hull: &Mesh, check: &str| {
        let mut scene = Scene::of("Prop", art);
        scene.art("UCX_Prop_00", hull);
        Sandbox::with(&scene)
            .forge("audit model.glb --csv -")
            .exits(1)
            .row("verdict", "fail")
            .text("check")
            == check
    };
    let ball = Primitive::Sphere { radius: 1.0 }.tessellate(0.005).0;
    assert!(audit(&ball, &ball, "hull_size"));
    let wall = props::wall();
    assert!(audit(
        &props::cuboid(wall.bounds().size(), wall.bounds().centre()),
        &wall,
        "convexity"
    ));
}
