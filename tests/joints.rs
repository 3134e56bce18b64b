//! Joints, infinite masses and animated bodies, played from files.

use forge_fixtures::physics::floor;
use forge_fixtures::{Scene, append};
use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, assert_near};

const KHR: &str = "KHR_physics_rigid_bodies";

fn play(scene: &Scene, flags: &str) -> Run {
    Sandbox::with(scene)
        .forge(format!("sim model.glb --frames 240 --csv - {flags}").trim())
        .exits(0)
}

fn path(run: &Run, name: &str) -> Vec<DVec3> {
    run.rows_where("name", name).iter().map(|row| row.point()).collect()
}

fn lock(kind: &str, axes: &[usize]) -> Value {
    json!({kind: axes, "min": 0, "max": 0})
}

fn ball() -> Value {
    lock("linearAxes", &[0, 1, 2])
}

/// Each end is a body, or the world, and a place in it. Returns the joint's node.
fn join(scene: &mut Scene, ends: [(Option<usize>, DVec3); 2], settings: Value) -> usize {
    let [first, second] = ends.map(|(body, at)| {
        let node = json!({"translation": at.to_array()});
        match body {
            Some(body) => scene.child(body, node),
            None => scene.root(node),
        }
    });
    let all = &mut scene.json["extensions"][KHR]["physicsJoints"];
    append(all, settings);
    let index = all.as_array().unwrap().len() - 1;
    scene.json["nodes"][first]["extensions"] =
        json!({KHR: {"joint": {"connectedNode": second, "joint": index}}});
    first
}

/// A cube of 2 kg at y = 5, whose centre is joined to the world there.
fn held(motion: Value, settings: Value) -> Scene {
    let mut scene = floor();
    let cube = scene.body("Cube", "box", json!({}), DVec3::Y * 5.0, motion);
    scene.json["nodes"][cube]["extensions"][KHR]["motion"]["mass"] = json!(2);
    join(&mut scene, [(None, DVec3::Y * 5.0), (Some(cube), DVec3::ZERO)], settings);
    scene
}

#[test]
fn ten_light_links_hold_a_heavy_load_hanging_or_swinging() {
    for (along, precision) in
        [(DVec3::NEG_Y, "f32"), (DVec3::X, "f32"), (dvec3(0.6, -0.8, 0.0), "f64")]
    {
        let mut scene = Scene::default();
        let mut upper = (None, DVec3::ZERO);
        for index in 0..11 {
            let (name, mass) =
                if index < 10 { (format!("Link{index}"), 0.1) } else { ("Load".into(), 100.0) };
            let at = along * 0.2 * (f64::from(index) + 0.5);
            let link =
                scene.body(&name, "sphere", json!({"radius": 0.04}), at, json!({"mass": mass}));
            join(&mut scene, [upper, (Some(link), -0.1 * along)], json!({"limits": [ball()]}));
            upper = (Some(link), 0.1 * along);
        }
        let load = path(&play(&scene, &format!("--precision {precision}")), "Load");
        let longest = load.iter().map(|at| at.length()).fold(0.0, f64::max);
        assert!(longest < 2.101, "{along}: {longest}");
        assert!(load.iter().any(|at| at.y < -2.09) && load.iter().all(|at| at.y < 0.01), "{along}");
        // It swings up the other side.
        assert!(load.iter().any(|at| at.x <= -1.5 * along.x), "{along}");
    }
}

#[test]
fn a_door_does_not_sag_and_stops_at_its_limit() {
    let mut scene = floor();
    let motion = json!({"mass": 40, "linearVelocity": [0, 0, -1], "angularVelocity": [0, 2, 0]});
    let door =
        scene.body("Door", "box", json!({"size": [1, 2, 0.05]}), dvec3(0.5, 1.1, 0.0), motion);
    let swing = json!({"angularAxes": [1], "min": -1, "max": 2});
    let limits =
        json!({"limits": [ball(), lock("angularAxes", &[0]), lock("angularAxes", &[2]), swing]});
    join(&mut scene, [(None, DVec3::Y * 2.0), (Some(door), dvec3(-0.5, 0.9, 0.0))], limits);
    let path = path(&play(&scene, ""), "Door");
    assert!(path.iter().all(|at| (at.y - 1.1).abs() < 1e-4));
    assert_near(f64::atan2(-path[240].z, path[240].x), 2.0, 1e-3);
}

#[test]
fn limits_springs_and_drives_come_to_what_their_formulas_give() {
    let end = |settings: Value| path(&play(&held(json!({}), settings), ""), "Cube")[240].y - 5.0;
    let weight = 2.0 * 9.81;
    assert_near(end(json!({"limits": [{"linearAxes": [1], "min": -0.5}]})), -0.5, 1e-4);
    assert_near(end(json!({"limits": [{"linearAxes": [0, 1, 2], "max": 0.7}]})), -0.7, 1e-4);
    let soft = json!({"linearAxes": [1], "min": -0.5, "stiffness": 200, "damping": 40});
    assert_near(end(json!({"limits": [soft]})), -0.5 - weight / 200.0, 1e-3);
    let drive = |mode: &str, most: f64| json!({"drives": [{"type": "linear", "mode": mode, "axis": 1, "positionTarget": 1, "stiffness": 100, "damping": 25, "maxForce": most}]});
    assert_near(end(drive("force", 1e3)), 1.0 - weight / 100.0, 1e-3);
    assert_near(end(drive("acceleration", 1e3)), 1.0 - 9.81 / 100.0, 1e-3);
    // Too weak to hold it, and the floor is no part of the joint.
    assert_near(end(drive("force", 10.0)), -4.5, 0.006);
}

#[test]
fn a_motor_turns_a_wheel_at_its_speed_through_whole_turns() {
    let motor =
        json!({"type": "angular", "mode": "force", "axis": 0, "velocityTarget": 3, "damping": 1e4});
    let settings = json!({"limits": [ball(), lock("angularAxes", &[1, 2])], "drives": [motor]});
    let run = play(&held(json!({"angularVelocity": [0, 1, 1]}), settings), "");
    let last = run.row("frame", "240");
    assert_near(last.number("qx"), 6_f64.sin(), 0.01);
    assert!(last.number("qy").abs() < 1e-4 && last.number("qz").abs() < 1e-4);
}

#[test]
fn joined_bodies_collide_only_on_request_in_either_extension() {
    for (has_collision, is_omi, height) in
        [(false, false, 0.5), (true, false, 1.5), (true, true, 1.5)]
    {
        let mut scene = floor();
        let [lower, upper] = [("Lower", 0.5), ("Upper", 2.0)]
            .map(|(name, y)| Some(scene.body(name, "box", json!({}), DVec3::Y * y, json!({}))));
        let settings =
            json!({"limits": [lock("linearAxes", &[0, 2]), lock("angularAxes", &[0, 1, 2])]});
        let node =
            join(&mut scene, [(lower, DVec3::ZERO), (upper, DVec3::X * -0.2)], settings.clone());
        let mut joint = scene.json["nodes"][node]["extensions"][KHR]["joint"].take();
        joint["enableCollision"] = json!(has_collision);
        scene.json["extensions"]["OMI_physics_joint"] = json!({"physicsJoints": [settings]});
        scene.json["nodes"][node]["extensions"] = if is_omi {
            json!({"OMI_physics_joint": joint})
        } else {
            json!({KHR: {"joint": joint}})
        };
        let run = play(&scene, "");
        let [lower, upper] = ["Lower", "Upper"].map(|name| path(&run, name)[240]);
        assert_near(upper.y, height, 0.011);
        assert_near(upper.x - lower.x, 0.2, 1e-3);
    }
}

#[test]
fn a_broken_joint_is_named_and_left_out() {
    let scene = held(json!({}), json!({"limits": [lock("linearAxes", &[1, 3])]}));
    let run = play(&scene, "").says("is not simulated").says("physicsJoints/0 names an axis");
    assert!(path(&run, "Cube")[240].y < 0.51);
}

#[test]
fn a_wheel_of_infinite_mass_turns_on_the_spot_under_a_load() {
    let mut scene = floor();
    let motion = json!({"mass": 0, "inertiaDiagonal": [0, 1e6, 0], "angularVelocity": [0, 0.5, 0]});
    scene.body(
        "Wheel",
        "cylinder",
        json!({"height": 1, "radiusTop": 2, "radiusBottom": 2}),
        DVec3::Y,
        motion,
    );
    scene.body("Load", "box", json!({"size": [0.2, 0.2, 0.2]}), dvec3(1.0, 1.6, 0.0), json!({}));
    let run = play(&scene, "");
    assert!(path(&run, "Wheel")[240].distance(DVec3::Y) < 1e-9);
    assert!(path(&run, "Load")[240].distance(dvec3(2_f64.cos(), 1.6, -(2_f64.sin()))) < 0.05);
}

#[test]
fn an_animated_lift_plays_alone_and_carries_a_box() {
    let mut scene = Scene::default();
    let lift = scene.body(
        "Lift",
        "box",
        json!({"size": [3, 1, 3]}),
        DVec3::ZERO,
        json!({"isKinematic": true}),
    );
    let input = scene.floats(&[0.0, 3.0], "SCALAR");
    let output = scene.floats(&[0.0, 0.0, 0.0, 1.5, 0.6, 0.0], "VEC3");
    let channel = json!({"sampler": 0, "target": {"node": lift, "path": "translation"}});
    scene.push(
        "animations",
        json!({"samplers": [{"input": input, "output": output}], "channels": [channel]}),
    );
    assert!(path(&play(&scene, ""), "Lift")[90].distance(dvec3(0.75, 0.3, 0.0)) < 1e-4);
    scene.body("Box", "box", json!({}), DVec3::Y, json!({}));
    assert!(path(&play(&scene, ""), "Box")[240].distance(dvec3(1.5, 1.6, 0.0)) < 0.02);
}

#[test]
fn a_link_without_a_shape_swings_a_cube_that_carries_a_loose_one() {
    let mut scene = floor();
    let link =
        scene.root(json!({"translation": [0, 5, 0], "extensions": {KHR: {"motion": {"mass": 1}}}}));
    let cube = scene.body("Cube", "box", json!({}), dvec3(2.0, 5.0, 0.0), json!({"mass": 1}));
    scene.body("Loose", "box", json!({}), dvec3(2.0, 6.0, 0.0), json!({"mass": 1}));
    let settings = json!({"limits": [ball()]});
    join(&mut scene, [(None, DVec3::Y * 5.0), (Some(link), DVec3::ZERO)], settings.clone());
    join(&mut scene, [(Some(link), DVec3::ZERO), (Some(cube), DVec3::X * -2.0)], settings);
    let swing = path(&play(&scene, ""), "Cube");
    assert!(swing.iter().any(|at| at.x < -1.0));
    swing.iter().for_each(|at| assert_near(at.distance(DVec3::Y * 5.0), 2.0, 1e-3));
}
