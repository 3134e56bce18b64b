//! What simulators other than MuJoCo read of a URDF, MJCF's `<attach>`, and plain models for both.

use forge_fixtures::formats::images::png;
use forge_fixtures::formats::{binary_stl, obj};
use forge_fixtures::solids::block;
use forge_fixtures::{Scene, props, robots};
use glam::{DVec3, dvec3};

use crate::support::{Sandbox, assert_near};

fn link(content: &str) -> String {
    format!(r#"<robot name="r"><link name="a">{content}</link></robot>"#)
}

fn shape(tag: &str, file: &str) -> String {
    let name = tag.split(' ').next().unwrap();
    format!(r#"<{tag}><geometry><mesh filename="{file}"/></geometry></{name}>"#)
}

fn far_corner(sandbox: &Sandbox, model: &str) -> DVec3 {
    let run = sandbox.forge(&format!("measure {model} --csv -")).exits(0);
    DVec3::from(["max_x", "max_y", "max_z"].map(|it| run.row("quantity", it).number("value")))
}

const BRICK: DVec3 = dvec3(0.1, 0.2, 0.3);
const TETRAHEDRON: &str = "ply\r\nformat ascii 1.0\r\ncomment by hand\r\nelement vertex 4\r\nproperty double x\r\n\
    property double y\r\nproperty double z\r\nelement face 4\r\nproperty list uchar int vertex_indices\r\nend_header\r\n\
    0 0 0\r\n0.1 0 0\r\n0 0.2 0\r\n0 0 0.3\r\n3 0 2 1\r\n3 0 1 3\r\n3 0 3 2\r\n3 1 2 3\r\n";

#[test]
fn meshes_of_every_format_stand_in_their_own_axes_wherever_their_paths_once_led() {
    let sandbox = Sandbox::new();
    let brick = block(DVec3::ZERO, BRICK);
    sandbox.write("bot/meshes/a.glb", Scene::of("Brick", &brick).glb());
    sandbox.write("bot/meshes/a.ply", TETRAHEDRON);
    sandbox.write("bot/meshes/a.stl", binary_stl("", &brick));
    for file in ["../meshes/a.glb", "../meshes/a.ply", "file:///home/me/install/bot/meshes/a.stl"] {
        sandbox.write("bot/urdf/r.urdf", link(&shape("visual", file)));
        assert!(far_corner(&sandbox, "bot/urdf/r.urdf").abs_diff_eq(BRICK, 1e-6), "{file}");
        sandbox.forge("cook bot/urdf/r.urdf -o out").exits(0);
        sandbox.forge("audit out/r.urdf").exits(0);
    }
    assert!(far_corner(&sandbox, "bot/meshes/a.ply").abs_diff_eq(BRICK, 1e-6));
    sandbox.write("short.ply", &TETRAHEDRON[..TETRAHEDRON.len() - 12]);
    sandbox.forge("measure short.ply").exits(2).says("truncated");

    let turned = r#"<collision><origin xyz=".05 -.15 .1"/><geometry><box size=".1 .3 .2"/></geometry></collision>"#;
    sandbox.write("bot/urdf/r.urdf", link(&(shape("visual", "../meshes/a.glb") + turned)));
    sandbox.forge("audit bot/urdf/r.urdf --tolerance 1mm").exits(0);
}

#[test]
fn quaternions_misplaced_materials_and_vast_or_locked_limits_are_read() {
    let sandbox = Sandbox::new();
    let visual = r#"<visual><origin quat_xyzw="0 0 .7071068 .7071068"/>
        <geometry><box size="2 4 6"/><material name="red"/></geometry></visual>"#;
    for (limits, range) in [
        (r#"lower="-1e+16" upper="1e+16""#, None),
        (r#"lower="0" upper="0""#, Some("0 0.000000001")),
    ] {
        let joint = format!(
            r#"<link name="b"/><joint name="j" type="revolute"><parent link="b"/><child link="a"/><limit {limits}/></joint></robot>"#
        );
        sandbox.write("r.urdf", link(visual).replace("</robot>", &joint));
        assert!(far_corner(&sandbox, "r.urdf").abs_diff_eq(dvec3(2.0, 1.0, 3.0), 1e-5));
        let run = sandbox.forge("cook r.urdf -o out --target mujoco").exits(0);
        assert!(!run.stderr.contains("texture"));
        let cooked = sandbox.text("out/r.xml");
        assert_eq!(cooked.split(" range=\"").nth(1).and_then(|it| it.split('"').next()), range);
    }
}

#[test]
fn slips_that_pybullet_reads_past_give_what_was_meant() {
    let sandbox = Sandbox::new();
    for place in ["1, 0, 0.5", "1 0 0.5.", "1 0 0.5 0", "$(optenv PLACE 1 0 0.5)"] {
        let visual = format!(
            r#"<visual><origin xyz="{place}"/><geometry><box size="2 2 2"/></geometry></visual>"#
        );
        sandbox.write("r.urdf", link(&visual));
        assert_eq!(far_corner(&sandbox, "r.urdf"), dvec3(2.0, 1.0, 1.5), "{place}");
    }
}

#[test]
fn each_object_of_an_obj_is_a_hull_and_a_concave_mesh_is_itself() {
    let sandbox = Sandbox::new();
    let [floor, wall] =
        [dvec3(0.3, 0.3, 0.02), dvec3(0.02, 0.3, 0.3)].map(|it| block(DVec3::ZERO, it));
    let corners = |mesh: &forge_geometry::Mesh, name: &str| {
        let vertices = mesh.vertices.iter().map(|it| format!("v {} {} {}\n", it.x, it.y, it.z));
        let faces = mesh.faces.iter().map(|face| face.map(|it| i64::from(it) - 8));
        let faces = faces.map(|[a, b, c]| format!("f {a} {b} {c}\n"));
        format!("o {name}\n") + &String::from_iter(vertices.chain(faces))
    };
    sandbox.write("parts.obj", corners(&floor, "floor") + &corners(&wall, "wall"));
    sandbox.write("one.obj", obj("Tray", &props::joined([floor, wall])));
    let write = |collision: String| {
        sandbox.write("r.urdf", link(&(shape("visual", "one.obj") + &collision)))
    };

    write(shape("collision", "parts.obj"));
    sandbox.forge("audit r.urdf").exits(0);
    sandbox.forge("audit r.urdf --target mujoco").exits(1).says("MuJoCo makes one hull");
    write(shape(r#"collision concave="yes""#, "one.obj"));
    sandbox.forge("audit r.urdf").exits(0);
    write(shape("collision", "one.obj"));
    assert!(!sandbox.forge("audit r.urdf").exits(1).stderr.contains("marked convex"));
    sandbox.forge("cook r.urdf -o out --triangles 40").exits(0);
    assert!(sandbox.text("out/r.urdf").contains(r#"concave="yes""#));
    sandbox.forge("audit out").exits(0);
}

#[test]
fn an_attached_model_is_read_and_cooked_in_each_of_its_places() {
    let sandbox = Sandbox::holding(robots::arm());
    sandbox.write("scene.xml", robots::TWO_ARMS);
    let rows = sandbox.forge("audit scene.xml --csv -").exits(1).rows_where("check", "travel");
    assert_eq!(rows[0].text("subject"), "left/shoulder");
    assert_near(rows[2].number("x") - rows[0].number("x"), 2.0, 1e-9);
    sandbox.forge("cook scene.xml -o out").exits(0);
    std::fs::remove_dir_all(sandbox.path("arm")).unwrap();
    sandbox.forge("audit out/scene.xml").exits(0);

    sandbox
        .write("loop.xml", r#"<mujoco><asset><model name="a" file="loop.xml"/></asset></mujoco>"#);
    sandbox.forge("audit loop.xml").exits(2).says("in a circle");
}

#[test]
fn a_format_that_forge_does_not_read_is_named() {
    let sandbox = Sandbox::new();
    for (name, text, cause) in [("a.usda", "#usda 1.0", "USD"), ("a.xml", "<sdf/>", "SDFormat")] {
        sandbox.write(name, text);
        sandbox.forge(&format!("audit {name}")).exits(2).says(cause);
    }
}

#[test]
fn a_scan_keeps_its_texture_its_axes_and_a_name_of_its_own() {
    let sandbox = Sandbox::new();
    let corners = "v 0 0 0\nv 0.1 0 0\nv 0 0.2 0\nv 0 0 0.3\nvt 0.25 0.125\nvt 1 0\nvt 0 1\n";
    let faces = "f 1/1 3/2 2/3\nf 1/1 2/2 4/3\nf 1/1 4/2 3/3\nf 2/1 3/2 4/3\n";
    for object in ["cup", "can"] {
        sandbox.write(
            &format!("in/{object}/textured.obj"),
            format!("mtllib a.mtl\nusemtl a\n{corners}{faces}"),
        );
        sandbox.write(&format!("in/{object}/a.mtl"), "newmtl a\nmap_Kd a.png\n");
        sandbox.write(&format!("in/{object}/a.png"), png());
    }
    for (target, model) in [("mujoco", "cup/textured.xml"), ("urdf", "cup/textured.urdf")] {
        sandbox.forge(&format!("cook in -o {target} --target {target}")).exits(0);
        assert!(far_corner(&sandbox, &format!("{target}/{model}")).abs_diff_eq(BRICK, 1e-6));
        let text = sandbox.text(&format!("{target}/{model}"));
        assert!(text.contains("<texture ") && text.contains(r#"="cup/textured""#), "{text}");
        let files =
            std::fs::read_dir(sandbox.path(&format!("{target}/cup/textured_meshes"))).unwrap();
        let files = Vec::from_iter(files.map(|it| std::fs::read(it.unwrap().path()).unwrap()));
        assert!(files.contains(&png()));
        assert!(files.iter().any(|it| String::from_utf8_lossy(it).contains("vt 0.25 0.125")));
    }
    sandbox.forge("cook in -o turned --target MuJoCo --up Y --unit inch").exits(0);
    assert_near(far_corner(&sandbox, "turned/cup/textured.xml").z, 0.2 * 0.0254, 1e-6);
}
