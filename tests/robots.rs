//! MJCF and URDF, read and cooked back. `in_engines` holds both to MuJoCo.

use forge_fixtures::{Scene, props, robots};

use crate::support::{Row, Sandbox, assert_near};

fn failures(sandbox: &Sandbox, model: &str) -> Vec<Row> {
    sandbox.forge(&format!("audit {model} --csv -")).exits(1).rows_where("verdict", "fail")
}

#[test]
fn each_link_is_held_to_its_own_art_in_the_files_axes() {
    let sandbox = Sandbox::holding(robots::arm());
    for (model, slot_top) in [("arm/arm.xml", 0.4), ("arm/urdf/arm.urdf", 0.3)] {
        let rows = failures(&sandbox, model);
        assert!(rows.iter().all(|row| row.text("subject") != "base"), "{rows:?}");
        let is_wanted =
            |row: &&Row| (row.text("subject"), row.text("check")) == ("upper", "phantom");
        let filled_slot = rows.iter().find(is_wanted).unwrap();
        assert_near(filled_slot.number("value"), 0.1, 0.003);
        assert!(
            (slot_top - 0.06..slot_top + 1e-6).contains(&filled_slot.number("z")),
            "{filled_slot:?}"
        );
        assert!(rows.iter().any(|row| row.text("subject") == "hand"));
    }
    let measured = sandbox.forge("measure arm/urdf/arm.urdf --csv -").exits(0);
    assert_near(measured.row("quantity", "min_z").number("value"), -0.05, 1e-6);
}

#[test]
fn a_cook_replaces_what_fails_and_needs_nothing_of_its_source() {
    let sandbox = Sandbox::holding(robots::arm());
    sandbox
        .forge("cook arm/arm.xml arm/urdf/arm.urdf -o out --hulls 3")
        .exits(0)
        .says("1 of the links keep");
    sandbox.forge("cook arm/arm.xml arm/urdf/arm.urdf -o out --hulls 3").says("2 up to date");
    sandbox.forge("cook arm/arm.xml -o other --replace").exits(0);
    std::fs::remove_dir_all(sandbox.path("arm")).unwrap();
    sandbox.forge("audit out --tolerance 1mm").exits(0).says("2 of 2 files pass");

    let [mjcf, urdf] = ["out/arm.xml", "out/arm.urdf"].map(|name| sandbox.text(name));
    assert!(mjcf.contains(r#"<geom name="base_box" size=".2 .2 .05" class="collision"/>"#));
    assert!(!sandbox.text("other/arm.xml").contains(r#"<geom name="base_box" size"#));
    assert_eq!(mjcf.matches(r#"friction="1.3 0.01""#).count(), 3, "{mjcf}");
    assert_eq!(mjcf.matches("<pair ").count(), 3);
    assert_eq!(urdf.matches(r#"<contact_coefficients mu="1.3"/>"#).count(), 3);
    assert!(urdf.contains("<type>transmission_interface/SimpleTransmission</type>"));
    assert!(
        urdf.contains(r#"<collision name="upper_box">"#)
            && sandbox.has("out/arm_meshes/meshes/fork.mtl")
    );

    sandbox.forge("cook out -o again --hulls 1").exits(0);
    sandbox.forge("audit again").exits(0);
    assert_eq!(sandbox.text("again/arm.urdf").matches("<contact_coefficients").count(), 1);
}

#[test]
fn either_format_becomes_the_other_in_the_same_place() {
    let sandbox = Sandbox::holding(robots::arm());
    let bounds = |model: &str| {
        let rows =
            sandbox.forge(&format!("measure {model} --csv -")).exits(0).rows_where("unit", "m");
        let of_art = rows.iter().filter(|row| row.text("quantity") != "mean_error");
        Vec::from_iter(of_art.map(|row| row.number("value")))
    };
    for (source, target, cooked) in
        [("arm/arm.xml", "urdf", "out/arm.urdf"), ("arm/urdf/arm.urdf", "mujoco", "out/arm.xml")]
    {
        sandbox
            .forge(&format!("cook {source} -o out --target {target}"))
            .exits(0)
            .says("not carried over");
        sandbox.forge(&format!("audit {cooked}")).exits(0);
        bounds(source).into_iter().zip(bounds(cooked)).for_each(|(a, b)| assert_near(a, b, 1e-6));
    }
    sandbox.forge("cook arm/arm.xml -o plain --target godot").exits(0).says("without its joints");
    sandbox.forge("audit plain/arm.glb").exits(0);
}

#[test]
fn a_plain_model_becomes_one_link_with_the_arts_mass() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    sandbox.cook("--target urdf");
    sandbox.forge("audit out").says("2 of 2 files pass");
    let urdf = sandbox.text("out/model.urdf");
    assert!(urdf.matches("<link ").count() == 1 && !urdf.contains("<joint"));
    let mass = urdf.split("<mass value=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_near(mass.parse().unwrap(), 1000.0, 1e-6);
}

#[test]
fn a_part_gives_way_to_a_link_that_it_did_not_touch() {
    let sandbox = Sandbox::holding(robots::ball_in_fork());
    sandbox
        .forge("cook arm/ball.xml -o out --hulls 1 --enclose")
        .exits(1)
        .says("cut back so as not to touch ball, and so its art sticks out")
        .says("lies 1.0");
    sandbox.forge("audit out").exits(0);
}

#[test]
fn a_folder_yields_its_robots_and_not_their_parts_or_meshes() {
    let sandbox = Sandbox::holding(robots::arm());
    sandbox.write("arm/package.xml", "<package/>");
    let rows = sandbox.forge("measure arm --csv -").exits(0).rows_where("quantity", "triangles");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|it| it.text("file"))),
        ["arm.xml", "shapes.xml", "urdf/arm.urdf"]
    );
}

#[test]
fn a_robot_plays_limp_on_its_joints_with_z_up() {
    let sandbox = Sandbox::holding(robots::arm());
    let trace = sandbox.forge("sim arm/urdf/arm.urdf --frames 120 --csv -").exits(0).says("limp");
    let [upper, hand] = ["upper", "hand"].map(|name| trace.rows_where("name", name));
    assert_near(hand[0].number("z"), 0.4, 1e-6);
    assert!(hand[120].number("z") < 0.39);
    for frame in 0..=120 {
        assert!(upper[frame].point().distance(upper[0].point()) < 1e-3);
        assert_near(hand[frame].point().distance(upper[frame].point()), 0.3, 1e-3);
        assert!(
            hand[frame].number("y").abs() < 1e-3
                && upper[frame].number("qy").abs() < 0.5_f64.sin() + 0.01
        );
    }
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let world = |content: &str| format!("<mujoco><worldbody>\n{content}</worldbody></mujoco>");
    let link = |content: &str| {
        format!(
            "<robot><link name='a'><visual><geometry>{content}</geometry></visual></link></robot>"
        )
    };
    let laughs = "<!DOCTYPE m [<!ENTITY a SYSTEM 'secret.txt'><!ENTITY b '&a;&a;'>]>";
    let cycle = "<robot><link name='a'/><joint type='fixed'><parent link='a'/><child link='a'/></joint></robot>";
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (world("<composite type='cable'/>"), "line 2: forge does not read <composite>"),
        (world("<geom size='1' rpy='0 0 1'/>"), "`rpy` on <geom>"),
        (world("<geom type='sdf'/>"), "type=\"sdf\""),
        (world("<geom size='1' pos='0,5 0 0'/>"), "`pos` holds `0,5`"),
        (world("<geom size='1' class='lost'/>"), "no defaults class `lost`"),
        (
            world("<replicate count='9999'><replicate count='9999'/></replicate>"),
            "past forge's limit",
        ),
        (world(&"<body>".repeat(600)), "past forge's limit"),
        (world("<include file='model.xml'/>"), "included twice"),
        (world("<include file='../outside.xml'/>"), "outside the project"),
        (format!("{laughs}{}", world("<body name='&b;'/>")), "XML entities"),
        (link("<xacro:wheel/>"), "xacro robot.urdf.xacro -o robot.urdf"),
        (link("<box size='${side} 1 1'/>"), "this is a xacro file"),
        (link("<mesh filename='package://gone/a.stl'/>"), "--allow-path"),
        (link("<cone/>"), "<cone>"),
        (cycle.into(), "form a loop"),
    ] {
        sandbox.write("model.xml", text);
        sandbox.forge("audit model.xml").exits(2).says(cause);
    }
}

#[test]
fn a_ghost_of_primitives_gets_no_collider_unless_asked() {
    let ghost = r#"<body name="target"><geom size=".1" contype="0" conaffinity="0"/></body>"#;
    let sandbox = Sandbox::new();
    sandbox.write("a.xml", format!("<mujoco><worldbody>{ghost}</worldbody></mujoco>"));
    for (flags, geoms) in [("-o out", 1), ("-o out --replace", 2)] {
        sandbox.forge(&format!("cook a.xml {flags}")).exits(0);
        assert_eq!(sandbox.text("out/a.xml").matches("<geom").count(), geoms);
    }
}
