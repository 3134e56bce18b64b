//! The best collider for a number of hulls or triangles.

use forge_asset::{Asset, Length, Shape, readable};
use forge_fixtures::oracle::{Soup, Space, Truth};
use forge_fixtures::{Scene, props, solids};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, clearance, collider_surface};

fn ring() -> Sandbox {
    Sandbox::with(&Scene::of("Ring", &props::torus(24)))
}

/// The error that the file records.
fn recorded(asset: &Asset) -> f64 {
    match asset.colliders[0].provenance.as_ref().unwrap().tolerance {
        Some(Length::Metres(metres)) => metres,
        other => panic!("{other:?} is no length in metres"),
    }
}

fn triangles(asset: &Asset) -> usize {
    let count = |shape: &Shape| if let Shape::Mesh(mesh) = shape { mesh.faces.len() } else { 0 };
    asset.colliders.iter().map(|collider| count(&collider.shape)).sum()
}

fn kinds(asset: &Asset) -> Vec<&'static str> {
    asset.colliders.iter().map(|collider| collider.shape.name()).collect()
}

fn moved(mesh: Mesh, by: DVec3) -> Mesh {
    mesh.transformed(DAffine3::from_translation(by))
}

/// By the oracle: the farthest that the art is from the colliders, and they from it.
fn sampled_errors(sandbox: &Sandbox) -> (f64, f64) {
    let file = sandbox.oracle("out/model.glb");
    let space = |at: DVec3| match (at.with_y(0.0).length() - 0.7).hypot(at.y) {
        ..0.29 => Space::Solid,
        0.3.. => Space::Air,
        _ => Space::Either,
    };
    let errors = Truth { art: file.art(), undrawn: Soup::from_iter([]), space: &space }
        .errors(&file.colliders());
    (errors.missing, errors.phantom.max(errors.filled))
}

#[test]
fn a_budget_of_hulls_prints_and_records_an_error_that_the_audit_holds_it_to() {
    let sandbox = ring();
    let run = sandbox.forge("cook model.glb -o out --hulls 6").exits(0);
    let cooked = sandbox.asset("out/model.glb");
    let error = recorded(&cooked);
    run.says(&format!("Ring has a proven error of {}", readable(error)));
    assert_eq!(kinds(&cooked), ["hull"; 6]);

    let (missing, phantom) = sampled_errors(&sandbox);
    assert!(missing.max(phantom) <= error && missing.max(phantom) > 0.7 * error);
    let row = sandbox.forge("audit out --csv -").exits(0).row("check", "phantom");
    assert_near(row.number("budget"), error, 1e-9);
    sandbox.forge(&format!("audit out --tolerance {}", error / 2.0)).exits(1);
}

#[test]
fn hulls_share_their_error_unless_they_must_enclose() {
    let sandbox = ring();
    let shared = recorded(&sandbox.cook("--hulls 6"));
    assert!(sampled_errors(&sandbox).0 > 0.3 * shared);
    let enclosed = recorded(&sandbox.cook("--hulls 6 --enclose"));
    assert!(sampled_errors(&sandbox).0 < 1e-4);
    assert!(shared < 0.8 * enclosed, "{shared} against {enclosed}");
}

#[test]
fn a_tolerance_stops_a_budget_at_the_cheapest_collider_or_fails_it() {
    let sandbox = ring();
    let of_six = recorded(&sandbox.cook("--hulls 6"));
    let cheapest = sandbox.cook(&format!("--hulls 20 --tolerance {of_six}"));
    assert!((2..=6).contains(&cheapest.colliders.len()));
    let run = sandbox.forge(&format!("cook model.glb -o out --hulls 3 --tolerance {of_six}"));
    run.exits(1).says("3 convex parts reach an error of").says("--hulls");

    let count = triangles(&sandbox.cook("--shape mesh --tolerance 5cm"));
    assert_eq!(triangles(&sandbox.cook("--triangles 5000 --tolerance 5cm")), count);
    let run = sandbox.forge("cook model.glb -o out --triangles 100 --tolerance 1mm");
    run.exits(1).says("triangles reach an error of").says("--triangles");
}

#[test]
fn the_curve_falls_and_is_what_a_cook_records() {
    let sandbox = ring();
    let run = sandbox.forge("measure model.glb --curve --csv -").exits(0);
    let error = |count: usize| run.row("quantity", &format!("hull_error_{count}")).number("value");
    let errors = [1, 2, 4, 8, 16, 32, 64].map(error);
    // Half a ring spans the hole just as the whole does. So the first two are bounds on one distance, each within 2% of it.
    assert_near(errors[1] / errors[0], 1.0, 0.02);
    assert!(errors[1..].is_sorted_by(|a, b| a > b) && errors[6] < errors[0] / 10.0, "{errors:?}");
    for count in [4, 16] {
        assert_near(recorded(&sandbox.cook(&format!("--hulls {count}"))), error(count), 1e-9);
    }
}

#[test]
fn the_meshes_of_a_body_share_its_budget_by_need() {
    let mut scene = Scene::of("Ring", &props::torus(24));
    let mesh = scene.mesh(&props::cuboid(dvec3(0.3, 2.0, 0.3), dvec3(0.7, 1.2, 0.0)));
    scene.child(0, json!({"name": "Post", "mesh": mesh}));
    let sandbox = Sandbox::with(&scene);
    for flags in ["--body dynamic", "--body kinematic", "--body dynamic --target mujoco"] {
        let cooked = sandbox.cook(&format!("--hulls 7 {flags}"));
        let is_post = |collider: &&forge_asset::Collider| {
            collider.shape.bounds().transformed(collider.world).max.y > 1.0
        };
        assert_eq!((cooked.bodies.len(), cooked.colliders.len()), (1, 7));
        assert_eq!(cooked.colliders.iter().filter(is_post).count(), 1);
    }
    sandbox.cook("--hulls 7 --body dynamic");
    sandbox.forge("cook out/model.glb -o again --hulls 7 --body dynamic").exits(0);
    assert_eq!(sandbox.read("again/model.glb"), sandbox.read("out/model.glb"));

    let mut stretched = Scene::from_glb(&sandbox.read("out/model.glb"));
    stretched.json["nodes"][1]["scale"] = json!([1.0, 1.5, 1.0]);
    sandbox.write("stale.glb", stretched.glb());
    let failed = sandbox.forge("audit stale.glb --csv -").exits(1).rows_where("verdict", "fail");
    assert!(
        failed.iter().any(|row| (row.text("subject"), row.text("check")) == ("Post", "missing"))
    );
}

#[test]
fn each_instance_records_the_error_at_its_own_size() {
    let mut scene = Scene::of("Ring", &props::torus(12));
    scene.root(json!({"name": "Large", "mesh": 0, "scale": [3, 3, 3], "translation": [9, 0, 0]}));
    let sandbox = Sandbox::with(&scene);
    for flags in ["--hulls 4", "--triangles 60"] {
        sandbox.cook(flags);
        let rows = sandbox.forge("audit out --csv -").rows_where("check", "phantom");
        assert_near(rows[1].number("budget") / rows[0].number("budget"), 3.0, 0.05);
    }
}

#[test]
fn a_table_is_five_boxes_at_any_tolerance() {
    let lines: [&[f64]; 3] = [&[0.0, 0.1, 1.1, 1.2], &[0.0, 0.7, 0.75], &[0.0, 0.1, 0.7, 0.8]];
    let is_solid = |p: DVec3| p.y > 0.7 || ((p.x - 0.6).abs() > 0.5 && (p.z - 0.4).abs() > 0.3);
    let sandbox = Sandbox::with(&Scene::of("Table", &props::lattice(lines, is_solid)));
    for flags in ["--tolerance 0.02mm", "--tolerance 3mm", "--tolerance 2cm", "--hulls 8"] {
        assert_eq!(kinds(&sandbox.cook(&format!("--body dynamic {flags}"))), ["box"; 5], "{flags}");
    }
}

#[test]
fn a_sphere_is_preferred_to_a_hull_unless_hulls_are_asked_for() {
    let ball = Primitive::Sphere { radius: 0.5 }.tessellate(2e-3).0;
    let sandbox = Sandbox::with(&Scene::of("Ball", &ball));
    assert_eq!(kinds(&sandbox.cook("--hulls 4")), ["sphere"]);
    for most in [4, 12] {
        let cooked = sandbox.cook(&format!("--hulls 2 --shape convex --hull-vertices {most}"));
        for collider in &cooked.colliders {
            let Shape::Hull(hull) = &collider.shape else { panic!("it is no hull") };
            assert!(hull.written.vertices.len() <= most);
        }
    }
}

#[test]
fn a_prop_stands_where_its_art_does_however_coarse_its_hulls() {
    for (art, hulls) in [(props::chair(), 2), (props::tube(), 3), (solids::bucket(), 4)] {
        let sandbox = Sandbox::with(&Scene::of("Prop", &art));
        let cooked = sandbox.cook(&format!("--body dynamic --hulls {hulls}"));
        assert!(recorded(&cooked) > 1e-3);
        assert_near(collider_surface(&cooked).bounds().min.y, art.bounds().min.y, 1e-6);
        let drop = sandbox.forge("audit out --csv -").row("check", "drop");
        assert_near(drop.number("value"), 0.0, 1e-4);
    }
}

#[test]
fn a_ball_s_openings_come_before_the_error() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    let way = |flags| clearance(&collider_surface(&sandbox.cook(flags)), DVec3::NEG_Y, DVec3::Y);
    assert!(way("--hulls 3") < 0.055);
    assert!(way("--hulls 3 --ball 55mm") >= 0.055);
}

#[test]
fn a_budget_of_triangles_is_as_good_as_the_tolerance_that_gives_them() {
    let sandbox = Sandbox::with(&Scene::of("Scan", &props::scan(6000)));
    let count = triangles(&sandbox.cook("--shape mesh --tolerance 2cm"));
    let cooked = sandbox.cook(&format!("--triangles {count}"));
    assert!((count * 8 / 10..=count).contains(&triangles(&cooked)));
    assert!(recorded(&cooked) <= 1.1 * 0.02, "{}", recorded(&cooked));
}

#[test]
fn too_few_triangles_for_the_topology_still_make_a_collider() {
    let pebbles = (0..30).map(|at| moved(props::cube(), DVec3::X * 1.1 * f64::from(at)));
    let sandbox = Sandbox::with(&Scene::of("Pebbles", &props::joined(pebbles)));
    sandbox.forge("cook model.glb -o out --triangles 24").exits(0).says("gives up some");
    let cooked = sandbox.cook("--triangles 24");
    // A box round them all leaves the middles of their facing sides half a metre inside it.
    assert!(triangles(&cooked) <= 24 && recorded(&cooked) < 0.52, "{}", recorded(&cooked));
}

#[test]
fn a_merged_level_has_one_budget_of_triangles() {
    let mut scene = Scene::of("Near", &props::torus(24));
    scene.art("Far", &moved(props::torus(24), DVec3::X * 3.0));
    let cooked = Sandbox::with(&scene).cook("--merge --triangles 400");
    assert_eq!(kinds(&cooked), ["mesh"]);
    assert!((300..=400).contains(&triangles(&cooked)));
}

#[test]
fn many_parts_are_said_to_be_dear_and_a_hopeless_search_gives_up() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    let run = sandbox.forge("cook model.glb -o out --body dynamic --tolerance 0.05mm").exits(0);
    run.says("convex parts. An engine tests each").says("--hulls 8");
    assert!(!sandbox.forge("cook model.glb -o out --hulls 40").stderr.contains("An engine"));

    let sandbox = Sandbox::with(&Scene::of("Scan", &props::scan(40_000)));
    let run = sandbox.forge("cook model.glb -o out --shape convex --tolerance 0.01mm");
    run.exits(1).says("would take thousands");
}

#[test]
fn the_upper_layer_decides_between_a_mesh_and_hulls() {
    let sandbox = Sandbox::with(&Scene::of("Ring", &props::torus(12)));
    sandbox
        .write("forge.toml", "[defaults]\ntriangles = 80\n[[rule]]\nnodes = \"Ring\"\nhulls = 3\n");
    assert_eq!(kinds(&sandbox.cook("")), ["hull"; 3]);
    assert_eq!(kinds(&sandbox.cook("--shape mesh")), ["mesh"]);
    assert!(triangles(&sandbox.cook("--triangles 50")) <= 50);
    sandbox.forge("cook model.glb -o out --shape mesh --hulls 3").exits(2).says("both asked for");
    sandbox.forge("cook model.glb -o out --hull-vertices 3").exits(2).says("from 4 to 255");
    sandbox.write("forge.toml", "[defaults]\ntriangles = 0\n");
    sandbox.forge("cook model.glb -o out").exits(2).says("forge.toml");
}

#[test]
fn hulls_that_are_cut_back_for_a_ball_stay_over_the_ground_and_say_what_they_leave_out() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    let run = sandbox.forge("cook model.glb -o out --hulls 1 --ball 55mm --enclose");
    run.exits(0).says("sticks out of its parts");
    assert!(collider_surface(&sandbox.asset("out/model.glb")).bounds().min.y > -1e-6);
    let run = sandbox.forge("cook model.glb -o out --hulls 1 --ball 55mm --shape primitive");
    run.exits(1).says("stops the ball").says("raise --hulls");
}

#[test]
fn merging_leaves_a_budget_of_hulls_to_what_moves() {
    let mut scene = Scene::of("Floor", &props::plate());
    scene.art("Ring", &moved(props::torus(12), DVec3::Y * 3.0));
    let sandbox = Sandbox::with(&scene);
    let settings = "[defaults]\nhulls = 2\n[[rule]]\nnodes = \"Ring\"\nbody = \"dynamic\"\n";
    sandbox.write("forge.toml", settings);
    let cooked = sandbox.cook("--merge --hulls 3");
    assert_eq!(kinds(&cooked), ["hull", "hull", "hull", "mesh"]);
}
