//! Colliders as teams have them: tagged by their extras, or thick on purpose.

use forge_fixtures::solids::block;
use forge_fixtures::{Scene, levels, props};
use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near};

const RULE: &str = "[[rule]]\nextras = { data = \"collision\" }\nrole = \"collider\"\n";

/// A unit crate, and a box of `size` that is tagged as its collider.
fn tagged(size: f64) -> Sandbox {
    let mut scene = Scene::of("Crate", &props::cube());
    let mesh = scene.mesh(&props::cuboid(DVec3::splat(size), props::cube().bounds().centre()));
    scene.child(
        0,
        json!({"name": "Cube.006", "mesh": mesh, "extras": {"data": "collision", "order": 2.0}}),
    );
    let sandbox = Sandbox::with(&scene);
    sandbox.write("forge.toml", RULE);
    sandbox
}

#[test]
fn a_tagged_mesh_is_audited_as_a_collider() {
    tagged(1.0).forge("audit model.glb").exits(0);
    let run = tagged(1.2).forge("audit model.glb --csv -").exits(1);
    assert_eq!(run.row("check", "phantom").text("subject"), "Crate");
    assert_near(run.row("check", "phantom").number("value"), 0.1 * 3_f64.sqrt(), 0.004);
}

#[test]
fn a_cook_keeps_a_tagged_collider_or_moves_it_into_a_body() {
    let sandbox = tagged(1.0);
    assert!(sandbox.cook("").colliders.is_empty());
    let moving = sandbox.cook("--body dynamic");
    assert_eq!((moving.colliders.len(), moving.pieces.len()), (1, 1));
    assert!(moving.colliders[0].is_authored());
}

#[test]
fn a_rule_needs_all_its_extras_and_says_when_one_matches_nothing() {
    let sandbox = tagged(1.0);
    sandbox.write("forge.toml", RULE.replace("\"collision\"", "\"coll*\", order = 2"));
    sandbox.forge("audit model.glb").exits(0);
    sandbox.write("forge.toml", RULE.replace("\"collision\"", "\"collision\", order = 3"));
    sandbox.forge("audit model.glb").exits(1).says("`order=3` matches no node's extras");
}

#[test]
fn the_properties_of_an_fbx_node_are_its_extras() {
    let fbx = "; FBX 7.4.0 project file\nFBXHeaderExtension:  {\n FBXVersion: 7400\n}\nObjects:  {\n\
        Geometry: 1, \"Geometry::Sign\", \"Mesh\" {\n Vertices: *9 {\n a: 0,0,0,100,0,0,0,100,0\n }\n PolygonVertexIndex: *3 {\n a: 0,1,-3\n }\n}\n\
        Model: 2, \"Model::Sign\", \"Mesh\" {\n Properties70:  {\n P: \"data\", \"KString\", \"\", \"U\", \"collision\"\n\
        P: \"UDP3DSMAX\", \"KString\", \"\", \"U\", \"shape = box&cr;&lf;solid = 1&cr;&lf;\"\n }\n}\n}\n\
        Connections:  {\n C: \"OO\",2,0\n C: \"OO\",1,2\n}\n";
    let sandbox = Sandbox::holding(vec![("sign.fbx", fbx.into())]);
    sandbox.forge("cook sign.fbx -o out").exits(0);
    let mut extras = sandbox.asset("out/sign.glb").nodes[0].extras.clone();
    extras.sort();
    assert_eq!(extras, ["data=collision", "shape=box", "solid=1"]);
}

/// A sheet of ground of this width, on a box of 3 m whose top is at `top`.
fn ground(width: f64, top: f64) -> Scene {
    let mut scene = Scene::default();
    let slab = props::cuboid(dvec3(width, 3.0, width), dvec3(width / 2.0, top - 1.5, width / 2.0));
    scene.art("Ground", &levels::sheet([0.0, width], [0.0, width], 0.0));
    scene.art("Ground-convcolonly", &slab);
    scene
}

#[test]
fn ground_may_be_thick_where_nothing_can_reach() {
    let audit = |scene: &Scene| Sandbox::with(scene).forge("audit model.glb --csv -");
    let run = audit(&ground(40.0, 0.0)).exits(0);
    assert!(run.row("check", "phantom").text("context").contains("the ground may be thick"));

    let raised = audit(&ground(40.0, 0.2)).exits(1);
    assert_near(raised.row("check", "phantom").number("value"), 0.2, 0.005);
    let prop = audit(&ground(2.0, 0.0)).exits(1);
    assert_near(prop.row("check", "phantom").number("value"), 3.0, 0.06);

    let mut over_cellar = ground(40.0, 0.0);
    over_cellar.art("Cellar-col", &levels::sheet([5.0, 8.0], [5.0, 8.0], -2.5));
    audit(&over_cellar).exits(1).says("Ground: phantom");

    let mut over_crawl_space = ground(40.0, 0.0);
    over_crawl_space.art("Earth-col", &levels::sheet([5.0, 8.0], [5.0, 8.0], -0.7));
    let joists = block(dvec3(5.0, -0.1, 5.0), dvec3(8.0, -0.01, 8.0));
    over_crawl_space.art("Joists-col", &joists);
    audit(&over_crawl_space).exits(1).says("Ground: phantom");
}

#[test]
fn a_hull_that_seals_a_large_tilted_room_is_no_ground() {
    let mut room = props::cuboid(dvec3(12.0, 4.0, 12.0), DVec3::ZERO);
    room.faces.iter_mut().for_each(|face| face.reverse());
    let tilt = glam::DAffine3::from_rotation_z(0.4);
    for size in [1.0, 1.02] {
        let mut scene = Scene::of("Room", &room.clone().transformed(tilt));
        let hull = props::cuboid(size * dvec3(12.0, 4.0, 12.0), DVec3::ZERO);
        scene.art("Room-convcolonly", &hull.transformed(tilt));
        let run = Sandbox::with(&scene).forge("audit model.glb --tolerance 0.2 --csv -").exits(1);
        assert_near(run.row("check", "filled").number("value"), 2.0, 0.05);
    }
}

#[test]
fn colliders_with_more_triangles_than_their_art_are_said() {
    let cook = |scene: &Scene| Sandbox::with(scene).forge("cook model.glb -o out").exits(0);
    let mut leaves = Scene::default();
    let mesh =
        leaves.painted(&[(json!({"name": "Leaf", "doubleSided": true}), levels::foliage(50))]);
    leaves.root(json!({"name": "Crown", "mesh": mesh}));
    cook(&leaves).says("more triangles than its art").says("collider = false");
    assert!(!cook(&Scene::of("Scan", &props::scan(2000))).stderr.contains("more triangles"));
}
