//! The MJCF that a cook writes, and what the audit reads of it. `in_engines` loads it in MuJoCo.

use std::collections::BTreeSet;

use forge_fixtures::{Scene, engines, props};
use forge_geometry::{Aabb, convex_hull};
use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::Sandbox;

/// The boxes are mirrored, and share a name that XML must escape.
fn tube_and_boxes() -> Scene {
    let mut scene = Scene::of("Tube", &props::tube());
    let mesh = scene.mesh(&props::cube());
    for x in [3, 5] {
        scene.root(json!({
            "name": "Box <1>", "mesh": mesh,
            "translation": [x, 0, 0], "rotation": [0.0, 0.6, 0.0, 0.8], "scale": [1, 2, -1],
        }));
    }
    scene
}

/// Every value of the attribute, in order.
fn values_of(attribute: &str, xml: &str) -> Vec<String> {
    let value = |rest: &str| rest.split('"').next().unwrap().to_owned();
    xml.split(&format!(" {attribute}=\"")).skip(1).map(value).collect()
}

/// Of each OBJ file that `out/model.xml` names, rounded to f32 as MuJoCo does.
fn mesh_vertices(sandbox: &Sandbox) -> Vec<Vec<DVec3>> {
    let vertex = |line: &str| {
        let numbers = line.strip_prefix("v ")?.split(' ').map(|word| word.parse::<f32>().unwrap());
        Some(DVec3::from_slice(&numbers.map(f64::from).collect::<Vec<_>>()))
    };
    let vertices = |file| sandbox.text(&format!("out/{file}")).lines().filter_map(vertex).collect();
    values_of("file", &sandbox.text("out/model.xml")).into_iter().map(vertices).collect()
}

#[test]
fn mjcf_is_z_up_and_the_audit_reads_it_back() {
    let sandbox = Sandbox::with(&tube_and_boxes());
    sandbox.cook("--target mujoco --body dynamic --tolerance 5mm");
    let text = sandbox.text("out/model.xml");
    assert!(
        text.contains("Box &lt;1&gt;")
            && text.contains("<freejoint/>")
            && text.contains("type=\"box\"")
    );
    let tube = mesh_vertices(&sandbox).remove(0);
    assert!(Aabb::around(tube).size().abs_diff_eq(dvec3(0.2, 0.2, 0.4), 1e-6));
    let rows = sandbox.forge("audit out --csv -").exits(0).rows_where("file", "model.xml");
    assert!(rows.iter().any(|row| row.text("check") == "opening" && row.number("budget") == 0.005));

    sandbox.write("out/model.xml", text.replacen("size=\"0.5", "size=\"0.7", 1));
    sandbox.forge("audit out/model.xml").exits(1).says("phantom 200 mm");
    sandbox.write("out/model.xml", text);
    sandbox.cook("");
    assert!(!sandbox.has("out/model_meshes"));
}

#[test]
fn the_bound_holds_4000_km_from_the_origin() {
    let sandbox = Sandbox::with(&engines::far_tube());
    sandbox.cook("--target mujoco --tolerance 2mm");
    let meshes = mesh_vertices(&sandbox);
    assert!(meshes.len() > 4 && meshes.iter().flatten().all(|vertex| vertex.length() < 0.3));

    // The audit sees a centimetre out there.
    let text = sandbox.text("out/model.xml");
    let art_position = format!("pos=\"{}\" contype", values_of("pos", &text)[1]);
    sandbox.write("out/model.xml", text.replace(&art_position, "pos=\"0 0 0.21\" contype"));
    sandbox.forge("audit out/model.xml").exits(1).says("phantom 10");
}

#[test]
fn flat_and_tiny_hulls_get_a_volume() {
    let sandbox = Sandbox::with(&engines::slivers());
    sandbox
        .forge("cook model.glb -o out --target mujoco --shape convex")
        .exits(0)
        .says("too small for MuJoCo");
    let text = sandbox.text("out/model.xml");
    let is_art = text.lines().filter(|line| line.contains("<mesh ")).map(|l| l.contains("shell"));
    let meshes = mesh_vertices(&sandbox).into_iter().zip(is_art);
    let hulls: Vec<_> = meshes.filter(|(_, is_art)| !is_art).map(|(hull, _)| hull).collect();
    assert!(hulls.len() >= 4);
    assert!(hulls.iter().all(|hull| convex_hull(hull).unwrap().volume() > 1e-15));
}

#[test]
fn models_of_one_name_share_no_mesh_name_and_no_path() {
    let [first, second] = [props::ramp(), props::tube()].map(|mesh| {
        let sandbox = Sandbox::with(&Scene::of("Prop", &mesh));
        sandbox.cook("--target mujoco");
        let text = sandbox.text("out/model.xml");
        assert!(!text.contains("meshdir") && text.contains("<body name=\"model/Prop\""));
        BTreeSet::from_iter([values_of("mesh", &text), values_of("file", &text)].concat())
    });
    assert!(first.len() >= 4 && first.is_disjoint(&second));
}

#[test]
fn a_kinematic_body_is_a_mocap_body_with_its_art() {
    let sandbox = Sandbox::with(&engines::authored_kinematic());
    sandbox.cook("--target mujoco");
    let text = sandbox.text("out/model.xml");
    assert_eq!(text.matches("<body ").count(), 1);
    assert!(text.contains("mocap=\"true\"") && !text.contains("freejoint"));
}

#[test]
fn meshes_in_world_space_under_a_meshdir_are_read_as_release_0_1_wrote_them() {
    let sandbox = Sandbox::new();
    let faces = "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
    sandbox.write("old_meshes/mesh0.obj", format!("v 5 0 0\nv 6 0 0\nv 5 1 0\nv 5 0 1\n{faces}"));
    sandbox
        .write("old_meshes/mesh1.obj", format!("v 5 0 0\nv 6 0 0\nv 5 1 0\nv 5 0 1.02\n{faces}"));
    let model = r#"<mujoco model="old">
      <compiler meshdir="old_meshes"/>
      <asset>
        <mesh name="mesh0" file="mesh0.obj" inertia="shell"/>
        <mesh name="mesh1" file="mesh1.obj"/>
      </asset>
      <worldbody>
        <body name="Corner">
          <geom type="mesh" mesh="mesh0" contype="0" conaffinity="0" group="2" density="0"/>
          <geom type="mesh" mesh="mesh1" group="3"/>
        </body>
      </worldbody>
      <custom><text name="forge:Corner" data="{&quot;tolerance&quot;:&quot;3cm&quot;}"/></custom>
    </mujoco>"#;
    sandbox.write("old.xml", model);
    sandbox.forge("audit old.xml").exits(0);
    sandbox.write("old.xml", model.replace("3cm", "1cm"));
    sandbox.forge("audit old.xml").exits(1).says("phantom 20");
}
