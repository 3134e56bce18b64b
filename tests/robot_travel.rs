//! Robots that still move after a cook, and the `travel` check.

use forge_fixtures::formats::obj;
use forge_fixtures::solids::block;
use forge_fixtures::{props, robots};
use forge_formats::description::describe;
use forge_formats::robot::Link;
use glam::{DAffine3, DVec3, dvec3};

use crate::support::{Sandbox, assert_near};

/// The corners of the collision shapes of each link that has some, in its own axes.
fn corners(sandbox: &Sandbox, model: &str) -> Vec<Vec<DVec3>> {
    let files = |name: &str| std::fs::read(sandbox.path(model).with_file_name(name));
    let robot = describe(&sandbox.read(model), &files).unwrap();
    let of_link = |link: &Link| Vec::from_iter(link.solids().flat_map(|it| it.drawn().vertices));
    robot.links.iter().map(of_link).filter(|it| !it.is_empty()).collect()
}

#[test]
fn travel_finds_a_slide_that_a_filled_slot_stops_and_a_cook_frees_it() {
    let sandbox = Sandbox::holding(robots::plunger(r#"type="mesh" mesh="fork""#));
    let row = sandbox.forge("audit plunger.xml --csv -").exits(1).row("check", "travel");
    assert_near(row.number("value"), 0.11, 0.002);
    assert_eq!(
        [row.text("subject"), row.text("unit"), row.text("verdict")],
        ["plunge", "m", "fail"]
    );
    assert!(row.text("context").contains("fork meets rod"));

    for flags in ["", "--hulls 1"] {
        sandbox.forge(format!("cook plunger.xml -o out {flags}").trim()).exits(0);
        let row = sandbox.forge("audit out --csv -").row("check", "travel");
        assert_eq!(row.text("verdict"), "pass");
        assert!(!sandbox.text("out/plunger.xml").contains("<exclude"));
    }
}

#[test]
fn a_keyframe_gains_no_contact_and_a_tolerance_is_not_broken_in_silence() {
    let sandbox = Sandbox::holding(robots::plunger(r#"type="box" size=".15 .05 .01""#));
    sandbox
        .forge("cook plunger.xml -o out --hulls 1")
        .exits(0)
        .says("cut back so as not to touch rod");
    let row = sandbox.forge("audit out --csv -").row("check", "travel");
    assert_eq!(row.number("value"), 0.0);
    sandbox.forge("cook plunger.xml -o out --hulls 1 --enclose").exits(0).says("excluded");
}

#[test]
fn links_that_overlap_at_their_joint_are_excluded_and_keep_their_art() {
    let sandbox = Sandbox::holding(robots::knuckle(-0.004));
    sandbox.forge("cook hand.xml -o out --hulls 4").exits(0).says("palm and finger");
    sandbox.forge("audit out --tolerance 0.1mm").exits(0);
    let cooked = sandbox.text("out/hand.xml");
    let exclusion = r#"<exclude body1="palm" body2="finger"/>"#;
    assert!(cooked.contains(exclusion));

    sandbox.write("out/hand.xml", cooked.replace(exclusion, ""));
    let row = sandbox.forge("audit out --csv -").exits(1).row("check", "travel");
    assert!(row.number("value") > 1.0 && row.text("unit") == "rad");

    sandbox.forge("cook hand.xml -o urdf --target urdf --hulls 4").exits(0);
    assert!(sandbox.text("urdf/hand.srdf").contains(r#"link1="palm" link2="finger""#));
}

/// A body for each of `bodies`, with that content, far from the others. The meshes `left` and `right` are mirror images.
fn loose_bodies(bodies: [&str; 2]) -> Sandbox {
    let left = props::joined([props::mug(), block(dvec3(0.0, 0.0, 0.03), dvec3(0.02, 0.03, 0.09))]);
    let sandbox = Sandbox::new();
    sandbox.write("left.obj", obj("Left", &left));
    sandbox.write(
        "right.obj",
        obj("Right", &left.transformed(DAffine3::from_scale(dvec3(1.0, 1.0, -1.0)))),
    );
    let [first, second] = bodies;
    sandbox.write(
        "pair.xml",
        format!(
            r#"<mujoco><asset><mesh file="left.obj"/><mesh file="right.obj"/></asset><worldbody>
               <body name="a"><joint/>{first}</body><body name="b" pos="1 0 0"><joint/>{second}</body>
               </worldbody></mujoco>"#
        ),
    );
    sandbox
}

#[test]
fn left_and_right_get_mirrored_parts_and_a_flat_face_stays_in_place() {
    let sandbox =
        loose_bodies([r#"<geom type="mesh" mesh="left"/>"#, r#"<geom type="mesh" mesh="right"/>"#]);
    sandbox.forge("cook pair.xml -o out --hulls 2").exits(0).says("b has the parts of a");
    let [left, right] = &corners(&sandbox, "out/pair.xml")[..] else { panic!() };
    assert_eq!(left.len(), right.len());
    let mirrored = |it: &DVec3| right.iter().any(|other| other.distance(it.with_z(-it.z)) < 1e-6);
    assert!(left.iter().all(mirrored));
    let lowest = left.iter().map(|it| it.y).fold(f64::MAX, f64::min);
    assert_near(lowest, 0.0, 2e-5);
    assert!(left.iter().filter(|it| it.y.abs() < 2e-5).count() >= 3);
}

#[test]
fn a_link_that_its_author_left_bare_stays_so_unless_asked() {
    let art = r#"<geom type="mesh" mesh="right" contype="0" conaffinity="0"/>"#;
    let sandbox = loose_bodies([r#"<geom size=".1"/>"#, art]);
    sandbox.forge("audit pair.xml").exits(1).says("no collider");
    for (flags, links) in
        [("pair.xml -o out", 1), ("out -o again", 1), ("pair.xml -o asked --replace", 2)]
    {
        sandbox.forge(&format!("cook {flags}")).exits(0);
        let folder = flags.split(' ').nth(2).unwrap();
        assert_eq!(corners(&sandbox, &format!("{folder}/pair.xml")).len(), links);
        sandbox.forge(&format!("audit {folder}")).exits(0);
    }
}

#[test]
fn art_inside_the_next_links_shape_is_not_missing() {
    let robot = |radius: f64| {
        format!(
            r#"<mujoco><worldbody><body name="upper">
               <geom type="box" size=".1 .01 .01" contype="0" conaffinity="0"/>
               <geom type="box" size=".075 .01 .01" pos="-.025 0 0" group="3"/>
               <body name="ball" pos=".1 0 0"><joint type="ball"/><geom size="{radius}"/></body>
               </body></worldbody></mujoco>"#
        )
    };
    let sandbox = Sandbox::new();
    for (radius, status) in [(0.055, 0), (0.005, 1)] {
        sandbox.write("arm.xml", robot(radius));
        sandbox.forge("audit arm.xml").exits(status);
    }
}
