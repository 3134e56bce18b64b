use std::sync::Arc;

use forge_fixtures::formats::collada::{file, geometry, geometry_of, node, paint};
use forge_fixtures::formats::images;
use forge_formats::{self, Assumptions, UpAxis};
use glam::DVec3;

use super::reading::*;

fn one_brick(asset: &str, transforms: &str) -> String {
    file(asset, &geometry("brick", &brick()), &node("Brick", transforms, "brick"))
}

#[test]
fn the_files_units_and_axes_win_over_assumptions() {
    let assumptions = Assumptions { unit: Some(10.0), up: UpAxis::Z };
    let cases = [
        (r#"<unit meter="0,5"/><up_axis>Y_UP</up_axis>"#, [0.0; 3], [0.5, 1.0, 1.5]),
        (r#"<unit meter="1"/><up_axis>Z_UP</up_axis>"#, [0.0, 0.0, -2.0], [1.0, 3.0, 0.0]),
        (r#"<unit meter="1"/><up_axis>X_UP</up_axis>"#, [-2.0, 0.0, 0.0], [0.0, 1.0, 3.0]),
        ("", [0.0, 0.0, -20.0], [10.0, 30.0, 0.0]),
    ];
    for (asset, least, most) in cases {
        let asset = try_read("A.DAE", one_brick(asset, ""), &[], assumptions).unwrap();
        assert_spans(piece(&asset, "Brick"), least, most);
    }
    let plain =
        forge_formats::collada::mesh(one_brick(r#"<unit meter="2"/>"#, "").as_bytes()).unwrap();
    assert_eq!(plain.bounds().max, DVec3::new(2.0, 4.0, 6.0));
}

#[test]
fn transforms_come_out_in_place() {
    let cases = [
        ("<translate>5 0 0</translate><rotate>0 0 1 90</rotate>", [3.0, 0.0, 0.0], [5.0, 1.0, 3.0]),
        ("<scale>-1 1 1</scale>", [-1.0, 0.0, 0.0], [0.0, 2.0, 3.0]),
        ("<matrix>1 1 0 5 0 1 0 0 0 0 1 0 0 0 0 1</matrix>", [5.0, 0.0, 0.0], [8.0, 2.0, 3.0]),
        ("<skew>45 0 1 0 1 0 0</skew>", [0.0; 3], [3.0, 2.0, 3.0]),
        ("<lookat>0 0 0 -1 0 0 0 1 0</lookat>", [0.0, 0.0, -1.0], [3.0, 2.0, 0.0]),
    ];
    for (transforms, least, most) in cases {
        assert_spans(piece(&read("a.dae", one_brick("", transforms)), "Brick"), least, most);
    }
}

#[test]
fn every_kind_of_primitive_is_read() {
    let points = "0 0 0  3 0 0  3 3 0  0 3 0  1 1 0  1 2 0  2 2 0  2 1 0";
    let cases = [
        ("<triangles>INPUT<p>0 1 2 0 2 3</p></triangles>", 9.0),
        ("<polylist>INPUT<vcount>4 3</vcount><p>1 4 3 0 1 2 3</p></polylist>", 7.5),
        ("<polygons>INPUT<p>0 1 2 3</p></polygons>", 9.0),
        ("<polygons>INPUT<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>", 8.0),
        ("<tristrips>INPUT<p>0 1 3 2</p></tristrips>", 9.0),
        ("<trifans>INPUT<p>0 1 2 3</p></trifans>", 9.0),
    ];
    for (primitive, area) in cases {
        let text = file("", &geometry_of("sheet", points, primitive), &node("Sheet", "", "sheet"));
        assert_eq!(areas(&read("a.dae", text).pieces[0]), (DVec3::Z * area, area), "{primitive}");
    }
}

#[test]
fn instanced_nodes_share_their_mesh() {
    let part = format!("<library_nodes>{}</library_nodes>", node("Part", "", "brick"));
    let holder = |name: &str, x: f64| {
        format!(
            r##"<node name="{name}"><translate>{x} 0 0</translate><instance_node url="#Part-node"/></node>"##
        )
    };
    let nodes = holder("Left", 0.0) + &holder("Right", 4.0) + &holder("UCX_Part", 0.0);
    let asset = read("a.dae", file("", &(geometry("brick", &brick()) + &part), &nodes));
    assert_eq!(names(&asset)[..4], ["Left", "Part", "Right", "Part"]);
    assert_spans(&asset.pieces[1], [4.0, 0.0, 0.0], [5.0, 2.0, 3.0]);
    assert!(Arc::ptr_eq(&asset.pieces[0].mesh, &asset.pieces[1].mesh));
    assert_eq!((asset.pieces.len(), asset.colliders.len()), (2, 1));
}

#[test]
fn a_skin_is_taken_in_its_bind_shape() {
    let skin = r##"<library_controllers><controller id="skin"><skin source="#brick">
        <bind_shape_matrix>1 0 0 7 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>
        </skin></controller></library_controllers>"##;
    let nodes = r##"<node name="Body"><translate>7 0 0</translate><instance_controller url="#skin"/></node>"##;
    let asset = read("a.dae", file("", &(geometry("brick", &brick()) + skin), nodes));
    assert_spans(piece(&asset, "Body"), [7.0, 0.0, 0.0], [8.0, 2.0, 3.0]);
    assert_eq!(asset.warnings, ["not carried over: skins (their meshes are in the rest pose)"]);

    let blender = "<contributor><authoring_tool>Blender 4.2.0</authoring_tool></contributor>";
    let body = r##"<node name="Body"><instance_controller url="#skin"/></node>"##;
    let nodes = format!("<node><translate>0 5 0</translate>{body}</node>");
    let asset = read("a.dae", file(blender, &(geometry("brick", &brick()) + skin), &nodes));
    assert_spans(piece(&asset, "Body"), [7.0, 5.0, 0.0], [8.0, 7.0, 3.0]);
}

#[test]
fn a_texture_is_found_by_its_uri() {
    let libraries = geometry("brick", &brick()) + &paint("file:///C:/Art/oak%20bark.png");
    let text = file("", &libraries, &node("Brick", "", "brick"));
    let asset = read_with("a.dae", text, &[("oak bark.png", &images::png())]);
    let material = &json(&asset)["materials"][0];
    assert_eq!(material["name"], "Paint");
    assert_eq!(material["pbrMetallicRoughness"]["baseColorFactor"][3], 0.5);
    assert!(holds(&asset, &images::png()));
}

#[test]
fn faults_are_named_with_their_line() {
    let sound = one_brick("", "");
    assert_refused("a.dae", &sound[..sound.len() / 2], "XML is damaged");
    assert_refused("a.dae", "<svg/>", "not COLLADA");
    assert_refused("a.dae", sound.replace("<p>", "<p>99 0 0 "), "line 8: a face uses a vertex");
    assert_refused("a.dae", sound.replace("url=\"#brick", "url=\"#gone"), "no <geometry> `#gone`");
    assert_refused("a.dae", one_brick(r#"<unit meter="0"/>"#, ""), "line 3");
}

#[test]
fn nothing_expands_without_limit() {
    let entities = r#"<!DOCTYPE COLLADA [<!ENTITY a "aaaa">]><COLLADA>&a;</COLLADA>"#;
    assert_refused("a.dae", entities, "entities");
    assert_refused(
        "a.dae",
        one_brick("", r##"<instance_node url="#Brick-node"/>"##),
        "limit of 4096",
    );
    let level = |level: usize| {
        let instance = format!(r##"<instance_node url="#n{}"/>"##, level + 1);
        format!(r#"<node id="n{level}">{}</node>"#, instance.repeat(10))
    };
    let levels: String = (0..12).map(level).collect();
    assert_refused("a.dae", file("", "", &(levels + r#"<node id="n12"/>"#)), "limit of 1000000");
}
